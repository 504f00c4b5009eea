package solver_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func (s *site) replicas(count, host int, size int64) (vms []model.VM) {
	for range count {
		vms = append(vms, s.vm("", host, size))
	}
	return vms
}

func TestAWishThatCannotHoldIsGrantedInPart(t *testing.T) {
	// The larger sizes are beyond the exact engine.
	for _, nodes := range []int{3, 30, 300} {
		for _, mode := range []constraint.Mode{{}, {Continuous: true}} {
			t.Run(fmt.Sprint(nodes, mode), func(t *testing.T) {
				s := newSite(slices.Repeat([]int64{1000}, nodes)...)
				spread := constraint.SpreadRule{VMs: model.SetOf(s.replicas(nodes+1, 1, 1)...), Mode: mode}
				result := solve(t, s.with(constraint.Soft(3, spread)))
				assert.Equal(t, constraint.Cost{3, int64(nodes - 1)}, result.Cost)
				assert.Equal(t, []int{0}, result.Broken)
			})
		}
	}
}

// brokenAtTheStart returns rules that five VMs on n1 and three on n2 break by several VMs, and that a plan can mend.
func brokenAtTheStart(s *site) map[string]constraint.Constraint {
	first, second := s.replicas(5, 1, 1), s.replicas(3, 2, 1)
	mixed := []model.VM{first[0], first[1], second[0]}
	racks := [][]model.Node{s.n[1:2], s.n[2:3], s.n[3:]}
	return map[string]constraint.Constraint{
		"spread":           constraint.Spread(first...),
		"spreadAcross":     constraint.SpreadAcross(first, 2, racks...),
		"lonely":           constraint.Continuous(constraint.Lonely(mixed...)),
		"split":            constraint.Continuous(constraint.Split(first[:2], first[2:4], first[4:])),
		"gather":           constraint.Continuous(constraint.Gather(mixed...)),
		"among":            constraint.Continuous(constraint.Among(mixed, racks...)),
		"splitAmong":       constraint.Continuous(constraint.SplitAmong([][]model.VM{mixed, second[1:]}, racks)),
		"ban":              constraint.Continuous(constraint.Ban(first[0], s.n[1])),
		"fence":            constraint.Continuous(constraint.Fence(first[0], s.n[4])),
		"resourceCapacity": constraint.Continuous(constraint.ResourceCapacity("mem", 2, s.n[1])),
		"maxOnline":        constraint.Continuous(constraint.MaxOnline(3, s.n[1:]...)),
	}
}

func TestAContinuousRuleThatStartsBroken(t *testing.T) {
	s := newSite(slices.Repeat([]int64{20}, 40)...)
	for name, rule := range brokenAtTheStart(s) {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, conflictOf(t, s.with(rule)).String(), "keep(…)", "as it is, it has no plan")
			assert.Empty(t, solve(t, s.with(constraint.Keep(rule))).Plan.Actions, "kept, it blocks nothing and is not mended")
			for _, inst := range []constraint.Instance{s.with(constraint.Soft(2, rule)), s.with(constraint.Keep(rule), constraint.Soft(2, rule))} {
				result := solve(t, inst)
				assert.Zero(t, result.Cost[0], "wished for, it is mended")
				assert.Empty(t, result.Broken)
			}
		})
	}
}

func TestKeepCountsTheDegreeOverAllNodes(t *testing.T) {
	s := newSite(10, 10, 10)
	peers := constraint.Keep(constraint.Spread(s.vm("a", 1, 1), s.vm("b", 1, 1), s.vm("c", 2, 1)))
	// The second to leave n1 may join a peer, but only once the first has gone.
	assert.Equal(t, "0-1 migrateVM, 1-2 migrateVM", outline(optimum(t, s.with(peers, constraint.Drain(s.n[1]))).Plan))
	assert.Equal(t, [][]int{{}, {0}}, solve(t, s.with(peers, constraint.Drain(s.n[1]))).Plan.Dependencies)
	assert.Len(t, conflictOf(t, s.with(peers, constraint.Drain(s.n[1]), constraint.Cordon(s.n[3]))).Indexes, 3)
}

func TestBytesDoNotOutweighVMs(t *testing.T) {
	costIn := func(unit int64) constraint.Cost {
		s := newSite(100*unit, 100*unit)
		vms := s.replicas(6, 1, 10*unit)
		inst := s.with(constraint.Soft(1, constraint.ResourceCapacity("mem", 25*unit, s.n[1])), constraint.MigrationBudget(1))
		inst.Constraints = append(inst.Constraints, constraint.Soft(3, constraint.Gather(vms...)))
		return optimum(t, inst).Cost
	}
	assert.Equal(t, constraint.Cost{4, 0}, costIn(1))
	assert.Equal(t, costIn(1), costIn(1<<30))
}

func TestWeightsTimesDegreesNeverOverflow(t *testing.T) {
	s := newSite(view.MaxAmount, view.MaxAmount)
	vms := s.replicas(40, 1, 1)
	heavy := s.with(constraint.Soft(view.MaxAmount, constraint.Spread(vms...)))
	assert.Equal(t, 38*view.MaxAmount, solve(t, heavy).Cost[0])

	// Beside VMs this small, one that grows is worth 10¹² of them.
	absurd := s.with(constraint.Preserve(vms[0], "mem", view.MaxAmount-40), constraint.Soft(view.MaxAmount, constraint.ResourceCapacity("mem", 0, s.n[1:]...)))
	_, err := solver.Solve(t.Context(), absurd)
	var invalid *solver.InvalidError
	require.ErrorAs(t, err, &invalid)
	require.ErrorContains(t, err, "the wishes are too heavy")
	grow := plan.Action{Kind: plan.Allocate, VM: vms[0], Node: s.n[1], Resource: "mem", Amount: view.MaxAmount - 40}
	verdict, err := constraint.Judge(absurd, &plan.Plan{Actions: []plan.Action{grow}})
	require.NoError(t, err)
	assert.Greater(t, verdict.Cost[0], view.MaxAmount)
}

func TestAnOverloadCanBeLeftOrRelievedInPart(t *testing.T) {
	s := newSite(10, 4, 10, 10)
	s.replicas(5, 1, 4)
	s.vm("", 3, 1)
	rules := []constraint.Constraint{constraint.Drain(s.n[3]), constraint.Cordon(s.n[4])}
	assert.NotEmpty(t, conflictOf(t, s.with(rules...)).Indexes)

	rules = append(rules, constraint.AllowOverload(s.n[1:]...))
	assert.Equal(t, []float64{2, 0.25, 0, 0}, s.loadsAfter(t, solve(t, s.with(rules...)).Plan))

	relief := s.with(rules[1], rules[2], constraint.Soft(1, constraint.ResourceCapacity("mem", 10, s.n[1])), constraint.Cordon(s.n[3]))
	assert.Equal(t, []float64{1.6, 1, 0.1, 0}, s.loadsAfter(t, solve(t, relief).Plan))
}

func TestObjectivesCountInTheirOrder(t *testing.T) {
	s := newSite(10, 10, 10)
	leaver, peer := s.vm("leaver", 1, 1), s.vm("peer", 2, 1)
	inst := s.with(constraint.Fence(leaver, s.n[2]), constraint.Soft(1, constraint.Discrete(constraint.Spread(leaver, peer))))
	bystanders := constraint.MinimizeMoves{Except: model.SetOf(leaver)}

	inst.Objective = constraint.InOrder(bystanders, constraint.Wishes{}, constraint.MinimizeMTTR{})
	result := optimum(t, inst)
	assert.Equal(t, "number of other VMs moved 0, weight of broken wishes 1 (was 0), sum of end times 1 s", inst.Legend().Describe(result.Cost))

	inst.Objective = constraint.InOrder(bystanders, constraint.MinimizeMTTR{})
	assert.Equal(t, constraint.Cost{0, 1, 2}, optimum(t, inst).Cost)
}
