package failover_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// doomed returns a model whose node 0 runs VMs of those sizes, beside empty nodes with that much room.
func doomed(sizes []int64, rooms ...int64) *model.Model {
	m, mem := model.New(), view.NewResource("mem", 1000, 0)
	m.Attach(mem)
	first := m.AddNode()
	for _, size := range sizes {
		mem.SetConsumption(m.AddRunningVM(first), size)
	}
	for _, room := range rooms {
		mem.SetCapacity(m.AddNode(), room)
	}
	return m
}

func lose(t *testing.T, m *model.Model, rules ...constraint.Constraint) failover.Loss {
	losses, err := failover.Analyze(t.Context(), constraint.Instance{Model: m, Constraints: rules}, failover.Options{})
	require.NoError(t, err)
	return losses[0]
}

func TestEachNoHasItsProof(t *testing.T) {
	for want, loss := range map[string]failover.Loss{
		"vm#0 needs 30 of mem, and the most that a node has free is 11 of mem, on node#1":  lose(t, doomed([]int64{30}, 11, 11, 11)),
		"no other node takes VMs, so none takes vm#0":                                      lose(t, doomed([]int64{1})),
		"each node that has room for vm#0 is barred: ban(vm#0, {node#2})":                  lose(t, doomed([]int64{30}, 11, 40), constraint.Ban(0, 2)),
		"vm#0, vm#1 need 16 of mem, and the nodes that could take one have 10 of mem free": lose(t, doomed([]int64{8, 8}, 10, 7)),
		"vm#0, vm#1, vm#2 need 3 times 8 of mem in one piece, and the nodes that could take one have that 2 times": lose(t,
			doomed([]int64{8, 8, 8}, 15, 15)),
		"every way to place vm#0, vm#1 runs out of room or is barred: spreadAcross({vm#0, vm#1}, [{node#1, node#2}], max 1)": lose(t,
			doomed([]int64{8, 8}, 20, 20), constraint.SpreadAcross([]model.VM{0, 1}, 1, []model.Node{1, 2})),
		"vm#0, vm#1 need 16 of mem, and the nodes that could take one have 12 of mem free, given resourceCapacity({node#1, node#2}, mem, 12)": lose(t,
			doomed([]int64{8, 8}, 20, 20), constraint.ResourceCapacity("mem", 12, 1, 2)),
		"vm#1, vm#2 need 16 of mem, and the nodes that could take one have 10 of mem free, given ban(vm#2, {node#2})": lose(t,
			doomed([]int64{9, 8, 8}, 10, 40), constraint.Ban(1, 2), constraint.Ban(2, 2)),
		"vm#0, vm#1, vm#2 need 12 of mem, and the nodes that could take one have 10 of mem free, given among({vm#0, vm#1, vm#2}, [{node#0, node#1}])": lose(t,
			doomed([]int64{4, 4, 4}, 10, 40), constraint.Ban(2, 2), constraint.Among([]model.VM{0, 1, 2}, []model.Node{0, 1})),
	} {
		assert.Equal(t, failover.Fatal, loss.Verdict, want)
		assert.Equal(t, want, loss.Reason)
		assert.Len(t, loss.Stranded, 1, want)
	}
}

func TestRestartsThatNoGreedyOrderFinds(t *testing.T) {
	loss := lose(t, doomed([]int64{11, 10, 9, 8, 7, 6, 5, 4, 3}, 21, 21, 21))
	assert.Equal(t, failover.Survived, loss.Verdict)
	assert.Len(t, loss.Restarts, 9)
}

// These are too large to search in full.
func TestRestartsOfManyVMs(t *testing.T) {
	many := func(amounts ...int64) []int64 { return slices.Repeat(amounts, 40) }
	assert.Equal(t, failover.Survived, lose(t, doomed(many(6, 5, 5), many(10, 6)...)).Verdict, "each 6 must take the tightest node")
	assert.Equal(t, failover.Survived, lose(t, doomed(append(many(5, 5), 4), append(many(10), 5)...), constraint.Fence(80, 0, 20)).Verdict,
		"the smallest VM must choose first")
	assert.Equal(t, failover.Fatal, lose(t, doomed(slices.Repeat([]int64{7, 4}, 7), slices.Repeat([]int64{10}, 9)...)).Verdict,
		"VMs of one size need not trade places")
}

// alone is a plugin's rule: its VMs share no node.
type alone struct{ constraint.SpreadRule }

func TestAPluginsRuleIsAskedVMByVM(t *testing.T) {
	m := doomed(slices.Repeat([]int64{1}, 12), slices.Repeat([]int64{100}, 12)...)
	var vms []model.VM
	for vm := range m.VMs() {
		m.SetRunning(vm, m.AddNode())
		vms = append(vms, vm)
	}
	hosts := []model.Node{0}
	for _, vm := range vms {
		hosts = append(hosts, m.Host(vm))
	}
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{alone{constraint.Spread(vms...)}}}
	losses, err := failover.Analyze(t.Context(), inst, failover.Options{Domains: model.GroupsOf(model.SetOf(hosts...))})
	require.NoError(t, err)
	assert.Equal(t, failover.Survived, losses[0].Verdict)
}

// uncopied is a plugin's rule that cannot follow a copy.
type uncopied struct{ constraint.SpreadRule }

func (uncopied) Substitute(func(model.VM) model.VM) constraint.Constraint { panic("not supported") }

func TestALossIsJudgedUnderARuleWhoseSubstitutePanics(t *testing.T) {
	m := doomed([]int64{1}, 100, 10)
	loss := lose(t, m, uncopied{constraint.Spread(0, m.AddRunningVM(1))})
	assert.Equal(t, []failover.Restart{{VM: 0, Node: 2}}, loss.Restarts)
}

func TestTiedVMsNeedNoHost(t *testing.T) {
	m := doomed([]int64{30, 30, 5}, 11)
	m.VMAttributes().Set(1, failover.Local, model.Bool(true))
	loss := lose(t, m, constraint.Root(0))
	assert.Equal(t, failover.Survived, loss.Verdict)
	assert.Equal(t, []model.VM{0, 1}, loss.Tied)
	assert.Equal(t, []failover.Restart{{VM: 2, Node: 1}}, loss.Restarts)
}

func TestWishesDoNotBindARestart(t *testing.T) {
	assert.Equal(t, failover.Survived, lose(t, doomed([]int64{5}, 11), constraint.Soft(9, constraint.Ban(0, 1))).Verdict)
}

func TestALargeSpreadIsKept(t *testing.T) {
	m := model.New()
	var vms []model.VM
	for range 40 {
		vms = append(vms, m.AddRunningVM(m.AddNode()))
	}
	assert.Equal(t, failover.Fatal, lose(t, m, constraint.Spread(vms...)).Verdict)
	spare := m.AddNode()
	assert.Equal(t, []failover.Restart{{VM: 0, Node: spare}}, lose(t, m, constraint.Spread(vms...)).Restarts)
}

func TestAnEndedContextLeavesLossesUndecided(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	losses, err := failover.Analyze(ctx, constraint.Instance{Model: doomed([]int64{5}, 11)}, failover.Options{})
	require.NoError(t, err)
	require.Len(t, losses, 2)
	assert.Equal(t, failover.Undecided, losses[0].Verdict)
}

func TestAnEndedContextGivesNoVerdictOnARule(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rule := failover.AnyNode()
	for _, c := range []constraint.Constraint{rule, constraint.Keep(rule), constraint.Soft(1, rule), constraint.Soft(1, constraint.Keep(rule))} {
		inst := constraint.Instance{Model: doomed([]int64{5}, 11), Constraints: []constraint.Constraint{c}}
		_, err := failover.Judge(ctx, inst, inst.Baseline())
		require.ErrorIs(t, err, failover.ErrUnfinished)
	}
	inst := constraint.Instance{Model: doomed([]int64{5}, 11)}
	_, err := failover.Judge(ctx, inst, inst.Baseline())
	require.NoError(t, err, "with no rule there is nothing to give up")
}

func TestTheRuleKeepsTheOtherRulesOfItsInstance(t *testing.T) {
	inst := constraint.Instance{Model: doomed([]int64{5}, 11), Constraints: []constraint.Constraint{failover.AnyNode()}}
	require.NoError(t, constraint.Verify(inst, inst.Baseline()))
	inst.Constraints = append(inst.Constraints, constraint.Cordon(1))
	require.EqualError(t, constraint.Verify(inst, inst.Baseline()),
		"failover(any node) is broken: the loss of node#0 is not survived: no other node takes VMs, so none takes vm#0")
}

func ExampleAnalyze() {
	m, mem := model.New(), view.NewResource("mem", 32, 0)
	m.Attach(mem)
	for _, size := range []int64{30, 21, 8} {
		mem.SetConsumption(m.AddRunningVM(m.AddNode()), size)
	}
	losses, _ := failover.Analyze(context.Background(), constraint.Instance{Model: m}, failover.Options{})
	for _, loss := range losses {
		if loss.Verdict == failover.Survived {
			fmt.Println(loss.Nodes.Elements(), "restarts:", loss.Restarts)
		} else {
			fmt.Println(loss.Nodes.Elements(), loss.Reason)
		}
	}
	// Output:
	// [0] vm#0 needs 30 of mem, and the most that a node has free is 24 of mem, on node#2
	// [1] restarts: [{1 2}]
	// [2] restarts: [{2 1}]
}
