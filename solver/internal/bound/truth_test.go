package bound_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/presolve"
	"github.com/reseat-go/reseat/solver/internal/spec"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

// requireTrue holds the bound and every refutation against the cost of a valid
// plan, both with and without propagation.
func requireTrue(t *rapid.T, inst constraint.Instance, cost constraint.Cost, stopsOver bool) {
	original := problemOf(t, inst)
	propagated, refutation := presolve.Propagate(original)
	require.Nil(t, refutation)
	for _, p := range []*spec.Problem{original, propagated} {
		require.Nil(t, bound.Count(p, func() bool { return false }))
		b, refutation := bound.Compute(p, stopsOver)
		require.Nil(t, refutation)
		if stopsOver {
			continue
		}
		last := p.Objective.Last + 1
		first := last - spec.Rank(len(cost))
		require.LessOrEqual(t, constraint.Cost(b.Cost[first:last]).Compare(cost), 0, "bound %v, cost %v", b.Cost, cost)
		for i, level := range cost {
			require.LessOrEqual(t, b.Floor[first+spec.Rank(i)], level)
		}
	}
}

func TestNoPlantedPlanBeatsTheBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, known := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 10).Draw(t, "nodes"), 0)
		inst.MaxEnd = known.Length()
		verdict, err := constraint.Judge(inst, known)
		require.NoError(t, err)
		requireTrue(t, inst, verdict.Cost, false)
	})
}

func TestBruteForceDoesNotBeatTheBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst := tiny(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		require.NoError(t, inst.Validate())
		if best := (solvertest.Kit{}).BruteForce(inst); best.Plan != nil {
			// The plan's own length is the tightest limit that must not be refuted.
			inst.MaxEnd = best.Plan.Length()
			requireTrue(t, inst, best.Cost, best.StopOvers > 0)
		}
	})
}

// tiny draws four VMs that have queues to wait in, or groups to mend.
func tiny(r *rand.Rand) constraint.Instance {
	c := planted.NewCluster(2+r.Int64N(6), 2+r.Int64N(6), 2+r.Int64N(6), 2+r.Int64N(6))
	crowded := 1 + r.IntN(3)
	for range 4 {
		c.Run(model.Node(r.IntN(crowded)), 1+r.Int64N(2), 1+r.IntN(3))
	}
	if r.IntN(3) == 0 {
		c.Racks(2, 900*(1+r.Int64N(2)), 900*(1+r.Int64N(3)))
		network, _ := view.FindNetwork(c.Model)
		network.Connect(1, 3, 450) // a slower way in, for the routes that find it first
	}
	if r.IntN(4) == 0 {
		c.Model.VMAttributes().Set(0, "clone", model.Bool(true))
		c.Model.VMAttributes().Set(0, "template", model.String("small"))
	}
	c.Model.SetOnline(3, r.IntN(4) > 0)
	c.StopOvers = r.IntN(8) == 0
	if r.IntN(4) == 0 {
		c.Objective = constraint.MinimizeMigrations{}
	}
	for range 1 + r.IntN(4) {
		c.Add(tinyRule(r))
	}
	return c.Instance
}

func tinyRule(r *rand.Rand) constraint.Constraint {
	var vms []model.VM
	for _, i := range r.Perm(4)[:2+r.IntN(2)] {
		vms = append(vms, model.VM(i))
	}
	node := model.Node(r.IntN(4))
	rules := []constraint.Constraint{
		constraint.Offline(0), constraint.Offline(0), constraint.Offline(1),
		constraint.ConcurrentMigrations(1+r.Int64N(2), constraint.NoLimit), constraint.ConcurrentMigrations(1, 1+r.Int64N(2)),
		constraint.Serialize(vms...), constraint.NoDelay(vms[0]), constraint.Deadline(vms[0], fmt.Sprint("+00:00:0", 2+r.IntN(4))),
		constraint.Fence(vms[0], node), constraint.Root(vms[0]), constraint.MigrationBudget(r.Int64N(4)),
		constraint.Gather(vms...), constraint.Among(vms, []model.Node{0, 2}, []model.Node{1}), constraint.Lonely(vms[1:]...),
		constraint.SpreadRule{VMs: model.SetOf(vms...)}, constraint.Split(vms[:1], vms[1:]),
		constraint.RunningCapacity(r.Int64N(3), 0, node), constraint.ResourceCapacity("mem", r.Int64N(5), 0, 1),
		constraint.Preserve(vms[0], "mem", r.Int64N(4)),
	}
	return rules[r.IntN(len(rules))]
}
