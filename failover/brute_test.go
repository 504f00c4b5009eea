package failover_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// evenly is a plugin's rule that no partial placement can be judged by: a node runs none of its VMs, or two.
type evenly struct{ vms []model.VM }

func (c evenly) Describe(*model.Model) string { return "evenly" }

func (c evenly) Check(t *plan.Timeline) error {
	counts := map[model.Node]int{}
	for _, vm := range c.vms {
		if n, runs := t.Host(vm); runs {
			counts[n]++
		}
	}
	for _, n := range slices.Sorted(maps.Keys(counts)) {
		if counts[n] != 2 {
			return fmt.Errorf("node %d runs %d of them", n, counts[n])
		}
	}
	return nil
}

// drawInstance draws a tiny cluster with kept rules of every kind, which need not hold.
func drawInstance(t *rapid.T) (constraint.Instance, []model.Node) {
	m, cpu, mem := model.New(), view.NewResource("cpu", 0, 0), view.NewResource("mem", 0, 0)
	m.Attach(cpu)
	m.Attach(mem)
	var nodes []model.Node
	var vms []model.VM
	for range rapid.IntRange(2, 5).Draw(t, "nodes") {
		n := m.AddNode()
		cpu.SetCapacity(n, rapid.Int64Range(4, 9).Draw(t, "cpu"))
		mem.SetCapacity(n, rapid.Int64Range(5, 12).Draw(t, "mem"))
		nodes = append(nodes, n)
	}
	for range rapid.IntRange(2, 8).Draw(t, "vms") {
		vm := m.AddRunningVM(rapid.SampledFrom(nodes).Draw(t, "host"))
		cpu.SetConsumption(vm, rapid.Int64Range(1, 3).Draw(t, "cpu"))
		mem.SetConsumption(vm, rapid.Int64Range(1, 5).Draw(t, "mem"))
		vms = append(vms, vm)
	}
	inst := constraint.Instance{Model: m}
	for range rapid.IntRange(0, 3).Draw(t, "rules") {
		inst.Constraints = append(inst.Constraints, constraint.Keep(drawRule(t, rapid.Permutation(vms).Draw(t, "vms"), rapid.Permutation(nodes).Draw(t, "nodes"))))
	}
	return inst, nodes
}

func drawRule(t *rapid.T, vms []model.VM, nodes []model.Node) constraint.Constraint {
	some, left, right := vms[:min(len(vms), rapid.IntRange(2, 4).Draw(t, "size"))], nodes[:len(nodes)/2], nodes[len(nodes)/2:]
	return rapid.SampledFrom([]constraint.Constraint{
		constraint.Spread(some...), constraint.SpreadAcross(some, 1, left, right), constraint.SpreadAcross(some, 2, right),
		constraint.Gather(some...), constraint.Among(some, left, right), constraint.Lonely(some[:2]...),
		constraint.Split(some[:1], some[1:]), constraint.SplitAmong([][]model.VM{some[:1], some[1:]}, [][]model.Node{left, right}),
		constraint.Continuous(constraint.Ban(vms[0], left...)), constraint.Continuous(constraint.Fence(vms[0], right...)),
		constraint.Root(vms[0]), constraint.Cordon(nodes[0]),
		constraint.RunningCapacity(3, left...), constraint.ResourceCapacity("mem", 9, right...), evenly{some},
	}).Draw(t, "rule")
}

// restartable tries every host for every VM of the lost nodes.
func restartable(t require.TestingT, inst constraint.Instance, lost model.NodeSet) bool {
	intact, err := inst.Timeline(inst.Baseline())
	require.NoError(t, err)
	p := &plan.Plan{Origin: inst.Model.Clone()}
	for _, n := range lost.Elements() {
		for _, vm := range inst.Model.VMsOn(n) {
			p.Origin.SetReady(vm)
			if !slices.ContainsFunc(inst.Constraints, func(c constraint.Constraint) bool {
				root, ok := c.(constraint.KeepRule).Constraint.(constraint.RootRule)
				return ok && root.VM == vm
			}) {
				p.Actions = append(p.Actions, plan.Action{Kind: plan.BootVM, End: 1, VM: vm})
			}
		}
		p.Origin.SetOnline(n, false)
	}
	var try func(i int) bool
	try = func(i int) bool {
		if i == len(p.Actions) {
			return i == 0 || valid(t, inst, intact, p)
		}
		for n, online := range p.Origin.Nodes() {
			if p.Actions[i].Node = n; online && try(i+1) {
				return true
			}
		}
		return false
	}
	return try(0)
}

func valid(t require.TestingT, inst constraint.Instance, intact *plan.Timeline, p *plan.Plan) bool {
	after, err := plan.NewTimeline(p)
	require.NoError(t, err)
	for _, a := range p.Actions {
		for _, resource := range []string{"cpu", "mem"} {
			if after.Load(resource, a.Node).Final() > after.Capacity(resource, a.Node) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(inst.Constraints, func(c constraint.Constraint) bool {
		rule := c.(constraint.KeepRule).Constraint
		ceiling := constraint.DegreeOf(rule, intact)
		switch rule.(type) {
		case constraint.BanRule, constraint.FenceRule: // no VM starts where it may not be
			ceiling = min(ceiling, constraint.DegreeOf(rule, after.Baseline()))
		}
		return constraint.DegreeOf(rule, after) > ceiling
	})
}

func TestAnalyzeAgainstBruteForce(t *testing.T) {
	verdicts := map[failover.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		inst, nodes := drawInstance(t)
		domains := []model.NodeSet{model.SetOf(nodes[:2]...)}
		for _, n := range nodes {
			domains = append(domains, model.SetOf(n))
		}
		losses, err := failover.Analyze(t.Context(), inst, failover.Options{Domains: model.GroupsOf(domains...)})
		require.NoError(t, err)
		for _, loss := range losses {
			verdicts[loss.Verdict]++
			if restartable(t, inst, loss.Nodes) {
				require.Equal(t, failover.Survived, loss.Verdict, "%v: %s", loss.Nodes.Elements(), loss.Reason)
				require.Empty(t, loss.Stranded)
			} else {
				require.Equal(t, failover.Fatal, loss.Verdict, "%v", loss.Nodes.Elements())
				require.NotEmpty(t, loss.Stranded)
				require.NotEmpty(t, loss.Reason)
			}
		}
	})
	require.Positive(t, verdicts[failover.Survived])
	require.Positive(t, verdicts[failover.Fatal])
}

func TestJudgeAgreesWithThatOfPackageConstraint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, nodes := drawInstance(t)
		rule := failover.AnyNode()
		inst.Constraints = append(inst.Constraints, constraint.AllowOverload(nodes...), rapid.SampledFrom([]constraint.Constraint{
			rule, constraint.Keep(rule), constraint.Soft(3, rule), constraint.Soft(3, constraint.Keep(rule)),
		}).Draw(t, "failover"))
		p := inst.Baseline()
		if from, to := inst.Model.Host(0), rapid.SampledFrom(nodes).Draw(t, "to"); from != to {
			p.Actions = []plan.Action{{Kind: plan.MigrateVM, End: 1, VM: 0, From: from, To: to}}
		}
		want, wantErr := constraint.Judge(inst, p)
		got, err := failover.Judge(t.Context(), inst, p)
		if wantErr != nil {
			require.EqualError(t, err, wantErr.Error())
			return
		}
		require.NoError(t, err)
		require.Equal(t, want.Cost, got.Cost)
		require.Equal(t, want.Broken, got.Broken)
	})
}
