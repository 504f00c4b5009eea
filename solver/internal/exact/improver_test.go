package exact

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// plantedPlan returns any plan of a drawn instance.
func plantedPlan(t *rapid.T, fewest, most int) (*driver, *spec.Solution) {
	inst, _ := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(fewest, most).Draw(t, "nodes"), 0)
	inst.StopOvers = false
	d := newDriver(t, inst)
	solution, _ := d.find(0, 50_000_000)
	require.NotNil(t, solution)
	return d, solution
}

// untimedCost leaves out the levels that depend on the schedule, and those after them.
func (d *driver) untimedCost(s *spec.Solution) spec.Cost {
	cost := d.cost(s)
	clear(cost[d.p.Objective.Ends:])
	return cost
}

// eachPlacement visits every way to put the VMs on the nodes, the others being as in base.
func (d *driver) eachPlacement(base *spec.Solution, vms []spec.VM, nodes []spec.Node, visit func(*spec.Solution)) {
	if len(vms) == 0 {
		b := &d.checker.base
		b.load(base)
		b.complete()
		visit(b.snapshot())
		return
	}
	v, ways := vms[0], d.p.NewWays()
	for _, n := range nodes {
		next := &spec.Solution{Truth: base.Truth}
		for _, t := range base.Tasks {
			if t.VM != v {
				next.Tasks = append(next.Tasks, t)
			}
		}
		if n != d.p.VMs[v].Home() {
			way, err := ways.Quickest(v, n)
			if err != nil || !d.p.Allows(v, n) {
				continue
			}
			next.Tasks = append(next.Tasks, spec.Task{Actor: spec.ActorOf(v), From: d.p.VMs[v].Source, To: n, Way: way})
		}
		d.eachPlacement(next, vms[1:], nodes, visit)
	}
}

func TestImproveDoesAsWellAsEveryPlacementOfItsNeighbourhood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, best := plantedPlan(t, 3, 10)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "neighbourhood"), 0))
		var vms []spec.VM
		for _, v := range shuffled(random, upTo[spec.VM](len(d.p.VMs))) {
			if d.p.VMs[v].Runs() && len(vms) < 3 {
				vms = append(vms, v)
			}
		}
		nodes, base := shuffled(random, upTo[spec.Node](len(d.p.Nodes)))[:3], best

		candidate, exhausted, _ := NewImprover(d.p).Improve(base, vms, nodes, 1<<30, never)
		require.True(t, exhausted)
		if candidate != nil {
			require.True(t, d.placed(candidate))
			require.Equal(t, d.checker.base.Truth, candidate.Truth)
			best = candidate
		}
		want := d.untimedCost(best)
		d.eachPlacement(base, vms, nodes, func(other *spec.Solution) {
			cost := d.untimedCost(other)
			assert.False(t, cost.Less(&want) && d.placed(other), "%v is cheaper than %v", cost, want)
		})
	})
}

func TestImprovingEverythingReachesTheProvedOptimum(t *testing.T) {
	for _, objective := range []constraint.Objective{
		constraint.MinimizeMTTR{}, constraint.MinimizeMigrations{}, constraint.MinimizeOnlineNodes{},
		constraint.Balance{Resources: []string{"cpu"}, Tolerance: 0.05},
	} {
		improved := 0
		for seed := range uint64(8) {
			c := newCluster(seed, 4, 0.35)
			c.Objective = objective
			c.add(constraint.Ban(c.vms[0], c.Model.Host(c.vms[0])), constraint.Soft(2, constraint.Gather(c.vms[1], c.vms[len(c.vms)-1])))
			d := newDriver(t, c.Instance)
			first, _ := d.find(seed, 1_000_000)
			candidate, exhausted, _ := NewImprover(d.p).Improve(first, whole(d.p).vms, d.p.AllNodes, 1<<30, never)
			require.True(t, exhausted)
			best := first
			if candidate != nil {
				best = d.realize(candidate)
				improved++
			}
			d.verify(best)
			assert.Zero(t, best.Cost.Compare(&d.prove(first).Cost, d.p.Objective.Last), "%T, seed %d", objective, seed)
		}
		assert.Greater(t, improved, 4)
	}
}

// scatter returns a large cluster, and a plan in which a VM of each node moves for nothing.
func scatter(t require.TestingT, nodes, moves int) (*driver, *spec.Solution) {
	d := newDriver(t, newCluster(1, nodes, 0.5).Instance)
	placement := &spec.Solution{Truth: []bool{true}}
	for n := range spec.Node(moves) {
		placement.Tasks = append(placement.Tasks, d.move(d.p.Residents.Of(n)[0], n+1))
	}
	return d, d.realize(placement)
}

func TestImproveMendsALargePlanPieceByPiece(t *testing.T) {
	d, best := scatter(t, 1000, 400)
	x := NewImprover(d.p)
	for range 40 {
		vms := collect(best.Tasks[:10], func(t spec.Task) spec.VM { return t.VM })
		candidate, exhausted, _ := x.Improve(best, vms, nil, 100_000, never)
		require.True(t, exhausted)
		require.NotNil(t, candidate)
		best = d.realize(candidate)
	}
	assert.Empty(t, d.verify(best).Actions)
}

func TestImproveTakesTheSameWorkOnAnyClusterAndKeepsToItsBudget(t *testing.T) {
	improve := func(nodes, work int) (exhausted bool, spent int) {
		d, base := scatter(t, nodes, 20)
		_, exhausted, spent = NewImprover(d.p).Improve(base, upTo[spec.VM](40), d.p.AllNodes[:20], work, never)
		return exhausted, spent
	}
	_, small := improve(30, 1<<30)
	_, large := improve(1000, 1<<30)
	assert.Equal(t, small, large)

	exhausted, spent := improve(1000, small/10)
	assert.False(t, exhausted)
	assert.Less(t, spent, small/5)
}

func BenchmarkImprove(b *testing.B) {
	d, base := scatter(b, 1000, 400)
	x, total := NewImprover(d.p), 0
	vms := collect(base.Tasks[:8], func(t spec.Task) spec.VM { return t.VM })
	for b.Loop() {
		_, _, spent := x.Improve(base, vms, d.p.AllNodes[500:504], 1<<30, never)
		total += spent
	}
	b.ReportMetric(float64(b.Elapsed())/float64(total), "ns/work")
}

func TestImproveWinsBackAWish(t *testing.T) {
	c := lined(50, 2)
	c.add(constraint.Soft(1, constraint.Gather(c.vms[3], c.vms[30])))
	d := newDriver(t, c.Instance)
	base, _ := d.find(0, 100_000)
	require.Equal(t, int64(1), base.Cost[spec.Wishes])
	candidate, _, _ := NewImprover(d.p).Improve(base, []spec.VM{3}, []spec.Node{30}, 100_000, never)
	require.NotNil(t, candidate)
	assert.Zero(t, d.cost(candidate)[spec.Wishes])
	assert.Len(t, d.verify(d.realize(candidate)).Actions, 1)
}

func TestALevelThatIsHardToProveLeavesWorkForTheNext(t *testing.T) {
	c := lined(14, 1) // that no node can be spared is a pigeonhole problem
	c.Objective = constraint.MinimizeOnlineNodes{}
	d := newDriver(t, c.Instance)
	rotation := &spec.Solution{Truth: slices.Repeat([]bool{true}, len(d.p.Atoms))}
	for n := range spec.Node(14) {
		rotation.Tasks = append(rotation.Tasks, d.move(spec.VM(n), (n+1)%14))
	}
	candidate, exhausted, _ := NewImprover(d.p).Improve(rotation, whole(d.p).vms, nil, 300_000, never)
	assert.False(t, exhausted)
	require.NotNil(t, candidate)
	assert.Empty(t, candidate.Tasks)
}

func TestImproveLeavesAStopOverAlone(t *testing.T) {
	c := swapped(3)
	c.StopOvers, c.Objective = true, constraint.MinimizeMigrations{}
	d := newDriver(t, c.Instance)
	base, _ := d.find(0, 1_000_000)
	candidate, exhausted, _ := NewImprover(d.p).Improve(base, whole(d.p).vms, nil, 1_000_000, never)
	assert.Nil(t, candidate)
	assert.True(t, exhausted)
}

func TestImproveLeavesAloneWhatItCannotJudgeOrDoesNotFree(t *testing.T) {
	for name, rule := range map[string]func(*cluster) constraint.Constraint{
		"a wish about times": func(c *cluster) constraint.Constraint { return constraint.Soft(1, constraint.NoDelay(c.vms[0])) },
		"a lonely VM that is held": func(c *cluster) constraint.Constraint {
			c.Objective = constraint.MinimizeOnlineNodes{}
			return constraint.Lonely(c.vms[1])
		},
	} {
		c := lined(2, 2)
		c.add(rule(c))
		d := newDriver(t, c.Instance)
		base, _ := d.find(0, 100_000)
		candidate, exhausted, _ := NewImprover(d.p).Improve(base, []spec.VM{0}, d.p.AllNodes, 100_000, never)
		assert.Nil(t, candidate, name)
		assert.True(t, exhausted, name)
	}
}
