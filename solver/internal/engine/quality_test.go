//go:build !race

package engine

import (
	"math"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A quality is an instance, the effort that it gets, and what its plans may cost.
type quality struct {
	name   string
	sample sampler
	goal   Goal
	steps  int
	// cost is the most that one level of the objective may add up to, over three seeds. It
	// is about 1% more than it came to when recorded.
	level int
	cost  int64
	// needs has the heuristics without any one of which the plans cost more.
	needs search.Heuristic
}

func qualities() []quality {
	type P = generate.Params
	var (
		even       = objective(constraint.Balance{Resources: []string{"cpu", "mem"}})
		migrations = objective(constraint.MinimizeMigrations{})
		onePerNode = rule(constraint.ConcurrentMigrations(1, constraint.NoLimit))
		talking    = func(fill float64) sampler {
			return generated("boot-one", P{Nodes: 100, Fill: fill}, onlyDrains, objective(talks{}))
		}
	)
	return []quality{
		{"growth", generated("growth", P{Nodes: 1000}), GoodPlan, 1, 0, 1270, search.BoundEvictions},
		{"tight", generated("tight", P{Nodes: 200, Fill: 0.965}), GoodPlan, 12, 0, 1431, search.Ejection | search.Scarcity | search.Targeting},
		{"tight, at length", generated("tight", P{Nodes: 100, Fill: 0.97}), BestPlan, 19, 0, 729, search.Temperature | search.Reorder},
		{"fewest migrations", generated("tight", P{Nodes: 400, Fill: 0.96}, migrations), GoodPlan, 12, 0, 1706, 0},
		{"snug", snug(100, 0.975), AnyPlan, 12, 0, 477, search.ChainRollback | search.SwapRepair},
		{"snug, at length", snug(100, 0.97), BestPlan, 16, 0, 315, search.ExactNeighbourhood},
		{
			"shuffled", generated("boot-one", P{Nodes: 100, Fill: 0.88}, shuffled), GoodPlan, 24, 0, 2895,
			search.BestFit | search.WaitEstimates | search.Eject | search.Return | search.RuinAndRecreate,
		},
		{"network", generated("network", P{Nodes: 108}), GoodPlan, 8, 0, 378340, 0},
		{"one at a time", generated("tight", P{Nodes: 200, Fill: 0.93}, onePerNode), GoodPlan, 8, 0, 3420, 0},
		{"gathers", generated("drain-grow", P{Nodes: 200, Fill: 0.85}, onlyDrains, gathers(60)), GoodPlan, 12, 0, 3186, search.GroupRepair | search.MoveGroup},
		{"wishes", generated("drain-grow", P{Nodes: 200}, onlyDrains, wishes(40)), GoodPlan, 12, 0, 3, search.FlipVariable},
		{"tenants", generated("boot-one", P{Nodes: 1000, Fill: 0.6}, onlyDrains, tenants), GoodPlan, 2, 0, 10423, search.Attraction},
		{"stop-overs", swaps(30), GoodPlan, 30, 0, 454, 0},
		{"balance", generated("balance", P{Nodes: 300}), GoodPlan, 3, 1, 4803, 0},
		{"balance, exactly", generated("balance", P{Nodes: 100}, even), GoodPlan, 12, 0, 1.68e7, search.Adaptation | search.Swap},
		{"balance, in few moves", generated("balance", P{Nodes: 1000}, rule(constraint.MigrationBudget(400))), GoodPlan, 2, 0, 4.32e10, search.Evening},
		{"overloads", generated("boot-one", P{Nodes: 1000, Fill: 0.7}, overloaded), GoodPlan, 2, 1, 306, search.Granting},
		{"consolidate", generated("consolidate", P{Nodes: 300}), GoodPlan, 12, 0, 530, search.EmptyNode},
		{"packing", items(120, 3, 200, 450), BestPlan, 16, 0, 121, 0},
		{"pairs", talking(0.85), BestPlan, 22, 0, 2108, search.Overloads | search.TradeNodes},
		// These placements can be timed only in an order that is found from the end, or in part.
		{"pairs, nearly full", talking(0.9), BestPlan, 22, 0, 2547, search.Shift},
	}
}

// total returns what the level adds up to, or the largest number if a run finds no plan.
func (q quality) total(t *testing.T, p *spec.Problem, without search.Heuristic) (sum int64) {
	for seed := range uint64(3) {
		outcome, err := Run(t.Context(), p, Config{Goal: q.goal, Seed: seed, StepLimit: q.steps, Trace: discard(), Without: without})
		require.NoError(t, err)
		if outcome.Solution == nil {
			return math.MaxInt64
		}
		sum += levels(p, outcome.Solution.Cost)[q.level]
	}
	return sum
}

func TestPlansKeepTheirCostAndNeedEachHeuristic(t *testing.T) {
	needed := search.Cooling // which changes no cost, and has the test below
	for _, q := range qualities() {
		needed |= q.needs
		t.Run(q.name, func(t *testing.T) {
			t.Parallel()
			p := q.sample(t).problem(t).Spec
			assert.LessOrEqual(t, q.total(t, p, 0), q.cost)
			for h := search.Heuristic(1); h <= q.needs; h <<= 1 {
				if q.needs&h != 0 {
					assert.Greater(t, q.total(t, p, h), q.cost, "without heuristic %d", bits.Len32(uint32(h)))
				}
			}
		})
	}
	assert.Equal(t, search.Heuristics, needed, "a heuristic that no instance needs should go")
}

func TestCoolingLowersTheHottestReceiver(t *testing.T) {
	p := generated("drain-grow", generate.Params{Nodes: 200, Fill: 0.5}, onlyDrains)(t).problem(t).Spec
	hottest := func(without search.Heuristic) (share float64) {
		outcome, err := Run(t.Context(), p, Config{Goal: GoodPlan, StepLimit: 2, Trace: discard(), Without: without})
		require.NoError(t, err)
		for _, d := range p.Dimensions {
			loads := map[spec.Node]int64{}
			for _, task := range outcome.Solution.Tasks {
				if task.VM != spec.NoVM {
					loads[task.To] += d.After[task.VM]
				}
			}
			for v, vm := range p.VMs {
				if _, receives := loads[vm.Source]; receives {
					loads[vm.Source] += d.After[v]
				}
			}
			for n, load := range loads {
				share = max(share, float64(load)/float64(d.Final[n]))
			}
		}
		return share
	}
	assert.Less(t, hottest(0), 0.65)
	assert.Greater(t, hottest(search.Cooling), 0.9)
}
