package solver_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func TestAPlanPastTheLatestTimeNamesTheDurations(t *testing.T) {
	s := newSite(0, 0)
	var vms []model.VM
	for range plan.MaxTime/plan.MaxDuration + 1 {
		vms = append(vms, s.vm("", 1, 0))
		s.lasts(vms[len(vms)-1], "migrate", plan.MaxDuration)
	}
	_, err := solver.Solve(t.Context(), s.with(constraint.Offline(s.n[1]), constraint.Serialize(vms...)))
	var invalid *solver.InvalidError
	require.ErrorAs(t, err, &invalid)
	assert.ErrorContains(t, err, "the durations are too long")
}

func TestTheCostsOfALargeBalanceAreInRange(t *testing.T) {
	inst := generated(t, "balance", 5000)
	result, err := solver.Solve(t.Context(), inst)
	require.NoError(t, err)
	assert.Contains(t, inst.Legend().Describe(result.Cost), "imbalance under 0.1 points (was 26.5)")
}

func TestTheBoundOfALargeDrainCountsTheWaitForBoots(t *testing.T) {
	const nodes, perNode = 1000, 4
	s := newSite(slices.Repeat([]int64{perNode}, 2*nodes)...)
	inst := s.with()
	for n := 1; n <= nodes; n++ {
		for range perNode {
			s.vm("", n, 1)
		}
		s.SetOnline(s.n[nodes+n], false)
		inst.Constraints = append(inst.Constraints, constraint.Offline(s.n[n]))
	}
	_, err := solver.Solve(t.Context(), inst, solver.StepLimit(0))
	var undecided *solver.UndecidedError
	require.ErrorAs(t, err, &undecided)
	// Each VM waits for a boot, and each shutdown for the VMs.
	assert.Equal(t, constraint.Cost{nodes * (2*perNode + 3)}, undecided.Bound)
}

func TestTheBoundGivesUpOnHostsThatAreHardToFind(t *testing.T) {
	const nodes, boot = 3000, 5
	s := newSite(make([]int64, nodes)...)
	// Each VM has one host, half the cluster away from that of the VM before it.
	bans := []model.NodeSet{model.SetOf(s.n[2:]...), model.SetOf(slices.Concat(s.n[1:nodes/2], s.n[nodes/2+1:])...)}
	inst := s.with()
	for i := range nodes {
		vm := s.vm("", 0, 0)
		s.lasts(vm, "boot", boot)
		inst.Constraints = append(inst.Constraints, constraint.Running(vm), constraint.BanRule{VM: vm, Nodes: bans[i%2]})
	}
	_, err := solver.Solve(t.Context(), inst, solver.StepLimit(0))
	var undecided *solver.UndecidedError
	require.ErrorAs(t, err, &undecided)
	assert.Greater(t, undecided.Bound[0], int64(nodes))
	assert.Less(t, undecided.Bound[0], int64(nodes*boot))
}

func TestWishesOnTimingThatCannotHoldDoNotHoldUpAPlan(t *testing.T) {
	for name, wishes := range map[string]func(a, b model.VM) []constraint.Constraint{
		"noDelay": func(a, b model.VM) []constraint.Constraint {
			return []constraint.Constraint{constraint.NoDelay(a), constraint.NoDelay(b)}
		},
		"sync": func(a, b model.VM) []constraint.Constraint { return []constraint.Constraint{constraint.Sync(a, b)} },
		"precedence": func(a, b model.VM) []constraint.Constraint {
			return []constraint.Constraint{constraint.Precedence(a, b), constraint.Precedence(b, a)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			const drained = 60
			s := newSite(make([]int64, 4*drained)...)
			inst := s.with(constraint.ConcurrentMigrations(1, constraint.NoLimit))
			for n := 1; n <= drained; n++ {
				inst.Constraints = append(inst.Constraints, constraint.Offline(s.n[n]))
				for _, wish := range wishes(s.vm("", n, 0), s.vm("", n, 0)) {
					inst.Constraints = append(inst.Constraints, constraint.Soft(1, wish))
				}
			}
			result, err := solver.Solve(t.Context(), inst, solver.StepLimit(20))
			require.NoError(t, err)
			assert.Len(t, result.Broken, drained)
		})
	}
}
