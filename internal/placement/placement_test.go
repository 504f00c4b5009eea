package placement_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// drawCluster has room for any placement. Its VMs mostly start with their neighbours in the list,
// so that rules about stretches of it hold, or nearly.
func drawCluster(t *rapid.T) (m *model.Model, nodes []model.Node, vms []model.VM) {
	m, mem := model.New(), view.NewResource("mem", 0, 0)
	m.Attach(mem)
	for range rapid.IntRange(3, 7).Draw(t, "nodes") {
		nodes = append(nodes, m.AddNode())
		mem.SetCapacity(nodes[len(nodes)-1], 1000)
	}
	host := nodes[0]
	for range rapid.SampledFrom([]int{3, 6, 40}).Draw(t, "vms") {
		if rapid.IntRange(0, 5).Draw(t, "stays") == 5 {
			host = rapid.SampledFrom(nodes).Draw(t, "host")
		}
		vms = append(vms, m.AddRunningVM(host))
		mem.SetConsumption(vms[len(vms)-1], rapid.Int64Range(1, 9).Draw(t, "mem"))
	}
	return m, nodes, vms
}

func drawRule(t *rapid.T, nodes []model.Node, vms []model.VM) constraint.Constraint {
	from, third := rapid.IntRange(0, len(vms)/3).Draw(t, "from"), len(vms)/3
	some, others := vms[from:][:third], vms[from+third:][:third]
	parts := [][]model.Node{nodes[:1], nodes[1 : len(nodes)/2+1]} // which leave nodes out
	return rapid.SampledFrom([]constraint.Constraint{
		constraint.Spread(some...), constraint.SpreadAcross(some, 2, parts...), constraint.Gather(some...),
		constraint.Among(some, parts...), constraint.Lonely(some...), constraint.Lonely(others...), constraint.Split(some, others),
		constraint.SplitAmong([][]model.VM{some, others}, parts),
		constraint.RunningCapacity(int64(third), parts[1]...), constraint.ResourceCapacity("mem", int64(len(vms)), nodes[:2]...),
	}).Draw(t, "rule")
}

func timelineOf(t *rapid.T, m *model.Model) *plan.Timeline {
	timeline, err := plan.NewTimeline(&plan.Plan{Origin: m.Clone()})
	require.NoError(t, err)
	return timeline
}

func TestAStartIsAdmittedJustIfNoDegreePassesThatOfTheLastMove(t *testing.T) {
	answers := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		m, nodes, vms := drawCluster(t)
		rules := []constraint.Constraint{drawRule(t, nodes, vms), drawRule(t, nodes, vms)}
		p := placement.Of(timelineOf(t, m), rules).Clone()
		require.False(t, p.Foreign)
		for range rapid.IntRange(0, 4).Draw(t, "moves") {
			vm, n := rapid.SampledFrom(vms).Draw(t, "moved"), rapid.SampledFrom(nodes).Draw(t, "to")
			p.Move(placement.VM(vm), p.Node(n))
			m.SetRunning(vm, n)
		}
		settled, lifted := timelineOf(t, m), rapid.SliceOfNDistinct(rapid.SampledFrom(vms), 1, len(vms), rapid.ID).Draw(t, "lifted")
		for _, vm := range lifted {
			p.Lift(placement.VM(vm))
			m.SetReady(vm)
		}
		for _, vm := range lifted {
			var takers []model.Node
			for _, n := range nodes {
				m.SetRunning(vm, n)
				after, allowed := timelineOf(t, m), true
				for _, rule := range rules {
					allowed = allowed && constraint.DegreeOf(rule, after) <= constraint.DegreeOf(rule, settled)
				}
				require.Equal(t, allowed, p.Admits(placement.VM(vm), p.Node(n)), "%v on %v", vm, n)
				if answers[allowed]++; allowed {
					takers = append(takers, n)
				}
			}
			if m.SetReady(vm); takers != nil {
				n := rapid.SampledFrom(takers).Draw(t, "taker")
				p.Put(placement.VM(vm), p.Node(n))
				m.SetRunning(vm, n)
			}
		}
	})
	require.Positive(t, answers[true])
	require.Positive(t, answers[false])
}

func TestAPlanMayLeaveALimitAsBrokenAsAMigrationUnderWayHasIt(t *testing.T) {
	m := model.New()
	m.Attach(view.NewResource("mem", 100, 4))
	limited, other := m.AddNode(), m.AddNode()
	leaving, second := m.AddRunningVM(limited), m.AddRunningVM(other)
	migration := plan.Action{Kind: plan.MigrateVM, End: 1, VM: leaving, From: limited, To: other, UnderWay: true}
	start, err := plan.NewTimeline(&plan.Plan{Origin: m, Actions: []plan.Action{migration}})
	require.NoError(t, err)
	p := placement.Of(start, []constraint.Constraint{constraint.Keep(constraint.Continuous(constraint.ResourceCapacity("mem", 0, limited)))})
	p.LiftAll([]placement.VM{placement.VM(leaving), placement.VM(second)})
	require.False(t, p.Admits(placement.VM(second), p.Node(limited)))
	p.Loosen()
	require.True(t, p.Admits(placement.VM(second), p.Node(limited)))
	p.Put(placement.VM(second), p.Node(limited))
	require.False(t, p.Admits(placement.VM(leaving), p.Node(limited)))
}

func TestABrokenLimitIsForeignOnceTheUnitOfItsDegreeChanges(t *testing.T) {
	m, mem := model.New(), view.NewResource("mem", 100, 4)
	m.Attach(mem)
	limited, other := m.AddNode(), m.AddNode()
	m.AddRunningVM(limited)
	small, large := m.AddRunningVM(other), m.AddRunningVM(other)
	mem.SetConsumption(large, 40)
	kill, err := plan.NewTimeline(&plan.Plan{Origin: m, Actions: []plan.Action{{Kind: plan.KillVM, End: 1, VM: large, Node: other}}})
	require.NoError(t, err)
	for amount, broken := range map[int64]bool{3: true, 4: false} {
		p := placement.Of(kill, []constraint.Constraint{constraint.ResourceCapacity("mem", amount, limited)})
		p.Lift(placement.VM(small))
		require.Equal(t, broken, p.Foreign)
		require.Equal(t, broken, p.Admits(placement.VM(small), p.Node(limited)), "only a foreign rule lets all pass")
	}
}
