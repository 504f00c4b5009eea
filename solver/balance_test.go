package solver_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func (s *site) balancing(change func(*constraint.Balance)) constraint.Instance {
	inst, balance := s.with(), constraint.Balance{Resources: []string{"mem"}, Tolerance: 0.05}
	if change != nil {
		change(&balance)
	}
	inst.Objective = balance
	return inst
}

// siteOf has a node of 100 for each list, with VMs of those sizes.
func siteOf(nodes ...[]int64) *site {
	s := newSite(slices.Repeat([]int64{100}, len(nodes))...)
	for i, sizes := range nodes {
		for _, size := range sizes {
			s.vm("", i+1, size)
		}
	}
	return s
}

func spreadOf(loads []float64) float64 { return slices.Max(loads) - slices.Min(loads) }

func TestBalanceFillsANewNode(t *testing.T) {
	s := siteOf(append(slices.Repeat([][]int64{slices.Repeat([]int64{5}, 12)}, 12), nil)...)
	p := solve(t, s.balancing(nil)).Plan
	assert.Len(t, p.Actions, 11) // the fewest that bring it past 50.4%
	assert.LessOrEqual(t, spreadOf(s.loadsAfter(t, p)), 0.1)
}

func TestBalanceMovesLargeVMsOnlyWhereThatHelps(t *testing.T) {
	for _, test := range []struct {
		nodes [][]int64
		want  []float64
	}{
		{[][]int64{{47, 47}, nil, nil}, []float64{0.47, 0.47, 0}},
		{[][]int64{{90}, {10}, {10}}, []float64{0.9, 0.1, 0.1}},
		{[][]int64{{90}, nil, nil}, []float64{0.9, 0, 0}},
		{[][]int64{{80, 10}, {10}, {10}}, []float64{0.8, 0.2, 0.1}},
	} {
		s := siteOf(test.nodes...)
		before, result := s.loadsAfter(t, s.with().Baseline()), optimum(t, s.balancing(nil))
		assert.ElementsMatch(t, test.want, s.loadsAfter(t, result.Plan), test.nodes)
		assert.Equal(t, slices.Equal(before, test.want), len(result.Plan.Actions) == 0, test.nodes)
	}
}

func TestBalanceEvensAnyClusterAndThenRests(t *testing.T) {
	for _, nodes := range []int{8, 60, 1000} {
		for _, tolerance := range []float64{0.05, 0.01, 0} {
			t.Run(fmt.Sprint(nodes, " nodes within ", tolerance), func(t *testing.T) {
				s := mixedSite(uint64(nodes), nodes, 0.9, 0.55, 0.85, 0.3, 0.6, 0)
				inst := s.balancing(func(b *constraint.Balance) { b.Tolerance = tolerance })
				p := solve(t, inst).Plan
				assert.LessOrEqual(t, spreadOf(s.loadsAfter(t, p)), max(2*tolerance+0.0001, 0.045)) // a VM is up to 25 points

				after, err := inst.After(p)
				require.NoError(t, err)
				assert.Empty(t, solve(t, after).Plan.Actions)
			})
		}
	}
}

func TestALeastGainSparesTheSmallMoves(t *testing.T) {
	s := siteOf([]int64{30, 30, 2, 2, 2}, nil)
	moves := func(gain float64) int {
		return len(optimum(t, s.balancing(func(b *constraint.Balance) { b.Tolerance, b.LeastGain = 0, gain })).Plan.Actions)
	}
	assert.Equal(t, []int{2, 1, 0}, []int{moves(0), moves(0.1), moves(0.9)})
	assert.Equal(t, "imbalance plus the price of moves", constraint.Balance{LeastGain: 0.1}.Levels()[0].Name)
}

func TestWeightsChooseWhichMeasureIsEvened(t *testing.T) {
	// No placement evens both: a and b differ in memory, and b and c in usage.
	s := newSite(100, 100)
	a, b, c := s.vm("a", 1, 40), s.vm("b", 1, 20), s.vm("c", 1, 20)
	usage := view.NewUsage("busy", 10, 6)
	usage.SetConsumption(c, 12) // more than a node has, which a usage may be
	s.Attach(usage)
	alone := func(memory, busy float64) model.VM {
		inst := s.balancing(func(b *constraint.Balance) { b.Resources, b.Weights = []string{"mem", "busy"}, []float64{memory, busy} })
		after, err := optimum(t, inst).Plan.Result()
		require.NoError(t, err)
		return slices.MinFunc([][]model.VM{after.VMsOn(s.n[1]), after.VMsOn(s.n[2])}, func(x, y []model.VM) int { return len(x) - len(y) })[0]
	}
	assert.Equal(t, a, alone(100, 1))
	assert.Equal(t, c, alone(1, 100))
	assert.NotEqual(t, b, alone(1, 1))

	_, err := solver.Solve(t.Context(), s.with(constraint.ResourceCapacity("busy", 1, s.n[1])))
	assert.ErrorContains(t, err, `"busy" is a measured usage`)
}

func TestBalanceLeavesExceptedNodesOutOfTheMean(t *testing.T) {
	s := siteOf([]int64{20, 20}, []int64{20, 20}, nil)
	assert.Empty(t, solve(t, s.balancing(func(b *constraint.Balance) { b.Except = model.SetOf(s.n[3]) })).Plan.Actions)
}
