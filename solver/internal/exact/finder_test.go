package exact

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func TestNeighbourhoodsGrowToTheAnswerOfTheWholeProblem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wild := rapid.IntRange(0, 2).Draw(t, "wild")
		inst, _ := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 20).Draw(t, "nodes"), wild)
		d := newDriver(t, inst)
		if d.p.Refuted != nil {
			t.Skip("nothing to encode")
		}
		if solution, _ := d.find(0, 50_000_000); solution != nil || wild == 0 {
			d.verify(solution)
			return
		}
		e := d.checker.open(sat.New(never), whole(d.p), options{timed: true, stopOvers: d.p.StopOvers, horizon: 30})
		defer e.f.Close()
		e.encodeRules()
		e.f.Start()
		assert.NotEqual(t, sat.Satisfiable, e.f.Run(1_000_000), "a problem that has a plan was refuted")
	})
}

// lined has nodes with room for so many VMs of size 1. VM i is alone on node i.
func lined(nodes int, capacity int64) *cluster {
	c := emptyCluster(nodes, capacity)
	for n := range nodes {
		c.run(n, 1, 1)
	}
	return c
}

func TestAGroupJoinsItsRootedMemberAndNothingElseMoves(t *testing.T) {
	c := newCluster(1, 30, 0.5)
	group := []model.VM{c.run(0, 4, 4), c.run(1, 4, 4), c.run(2, 4, 4)}
	c.add(constraint.Gather(group...), constraint.Root(group[2]))
	d := newDriver(t, c.Instance)
	solution, _ := d.find(0, 100_000)
	assert.Len(t, d.verify(solution).Actions, 2)
}

func TestTightClustersWithRootedGroupsGetPlansOfFewMoves(t *testing.T) {
	moves, work := 0, 0
	for seed := range uint64(6) {
		c := newCluster(seed, 30, 0.94)
		racks := slices.Collect(slices.Chunk(c.nodes, 5))
		c.add(constraint.Offline(c.nodes[29]), constraint.Root(c.vms[0]), constraint.Root(c.vms[50]))
		c.add(constraint.Gather(c.vms[0], c.vms[20], c.vms[40]), constraint.Among([]model.VM{c.vms[50], c.vms[100], c.vms[150]}, racks...))
		d := newDriver(t, c.Instance)
		solution, spent := d.find(seed, 20_000_000)
		moves, work = moves+len(d.verify(solution).Actions), work+spent
	}
	assert.Less(t, moves, 110)
	assert.Less(t, work, 1_000_000)
}

func TestIndependentFaultsAreMendedAFewAtATime(t *testing.T) {
	const faults = 100
	c := lined(1000, 2)
	for i := range faults {
		c.add(constraint.Gather(c.vms[2*i], c.vms[2*i+1]))
	}
	d := newDriver(t, c.Instance)
	x := NewFinder(d.p, false, 0, never)
	defer x.Close()
	base, steps := &spec.Solution{}, 0
	for ; !d.placed(base); steps++ {
		require.Less(t, steps, faults)
		if candidate, _ := x.Step(10_000, func() Trouble { return Trouble{Base: base} }); candidate != nil {
			require.GreaterOrEqual(t, len(candidate.Tasks), len(base.Tasks))
			base = candidate
		}
	}
	assert.Greater(t, steps, 3)
	assert.Len(t, d.verify(d.realize(base)).Actions, faults)
}

func TestALaterStepAsksForTheSearchsPlacementAgain(t *testing.T) {
	c := lined(200, 2)
	for i := range 100 {
		c.add(constraint.Gather(c.vms[2*i], c.vms[2*i+1]))
	}
	x, asked := NewFinder(newDriver(t, c.Instance).p, false, 0, never), 0
	defer x.Close()
	for range 6 {
		x.Step(3000, func() Trouble { asked++; return Trouble{Base: &spec.Solution{}} })
	}
	assert.GreaterOrEqual(t, asked, 3)
}

// firstCandidate returns the work after which the Finder has mended something.
func firstCandidate(t *testing.T, c *cluster, named ...spec.VM) int {
	x := NewFinder(newDriver(t, c.Instance).p, false, 0, never)
	defer x.Close()
	for x.budget.spent() < 1_000_000 {
		if candidate, _ := x.Step(100, func() Trouble { return Trouble{Base: &spec.Solution{}, VMs: named} }); candidate != nil {
			return x.budget.spent()
		}
	}
	require.Fail(t, "the Finder gave no answer")
	return 0
}

func TestNamedVMsSpareTheSearchForAFault(t *testing.T) {
	c := lined(3000, 2)
	c.add(constraint.Gather(c.vms[7], c.vms[70]))
	assert.Less(t, firstCandidate(t, c, 7), firstCandidate(t, c)*2/3)
}

func TestAFencedVMIsOfferedTheNodesOfItsFence(t *testing.T) {
	banned, fenced := lined(3000, 2), lined(3000, 2)
	banned.add(constraint.Ban(banned.vms[7], banned.nodes[7]))
	fenced.add(constraint.Fence(fenced.vms[7], fenced.nodes[70]))
	assert.LessOrEqual(t, firstCandidate(t, fenced), firstCandidate(t, banned))
}

func TestAWishIsGivenUpOnlyIfItIsInTheWay(t *testing.T) {
	c := lined(40, 2)
	c.add(constraint.Gather(c.vms[0], c.vms[1]), constraint.Gather(c.vms[2], c.vms[3]))
	for i := range 3 {
		c.add(constraint.Soft(1, constraint.Root(c.vms[i])))
	}
	d := newDriver(t, c.Instance)
	for seed := range uint64(10) {
		x := NewFinder(d.p, false, seed, never)
		candidate, _ := x.Step(1_000_000, func() Trouble {
			return Trouble{Base: &spec.Solution{Truth: slices.Repeat([]bool{true}, len(d.p.Atoms))}}
		})
		x.Close()
		require.NotNil(t, candidate)
		assert.Equal(t, int64(1), d.cost(candidate)[spec.Wishes])
	}
}

// swapped has the VMs of two full nodes change places. The last node has room for one more.
func swapped(nodes int) *cluster {
	c := lined(nodes, 1)
	c.cpu.SetCapacity(c.nodes[nodes-1], 2)
	c.mem.SetCapacity(c.nodes[nodes-1], 2)
	c.add(constraint.Fence(c.vms[0], c.nodes[1], c.nodes[nodes-1]), constraint.Fence(c.vms[1], c.nodes[0]))
	c.add(constraint.RunningCapacity(1, c.nodes[nodes-1]), constraint.Root(c.vms[nodes-1]))
	return c
}

func TestADeadlockIsRefutedOrBrokenByOneStopOver(t *testing.T) {
	c := swapped(20)
	solution, _ := newDriver(t, c.Instance).find(0, 10_000_000)
	assert.Nil(t, solution)

	c.StopOvers = true
	d := newDriver(t, c.Instance)
	solution, _ = d.find(0, 10_000_000)
	assert.Len(t, d.verify(solution).Actions, 3)
}

func TestAnotherHostIsPreferredToAStopOver(t *testing.T) {
	c := lined(2, 1)
	c.addNodes(10, 1)
	c.StopOvers = true
	c.add(constraint.Ban(c.vms[0], c.nodes[0]), constraint.Ban(c.vms[1], c.nodes[1]))
	d := newDriver(t, c.Instance)
	swap := d.timed(&spec.Solution{Truth: []bool{true}, Tasks: []spec.Task{d.move(0, 1), d.move(1, 0)}})
	for seed := range uint64(20) {
		x := NewFinder(d.p, true, seed, never)
		candidate, _ := x.Step(1_000_000, func() Trouble { return Trouble{Base: swap, Placed: true} })
		x.Close()
		assert.Len(t, d.verify(candidate).Actions, 2)
	}
}

func TestNoNodeIsSwitchedForNothing(t *testing.T) {
	c := lined(8, 2)
	c.addNodes(8, 2)
	for _, n := range c.nodes[12:] {
		c.Model.SetOnline(n, false)
	}
	c.add(constraint.Ban(c.vms[0], c.nodes[0]), constraint.Ban(c.vms[1], c.nodes[1]), constraint.MaxOnline(13, c.nodes...))
	d := newDriver(t, c.Instance)
	for seed := range uint64(10) {
		solution, _ := d.find(seed, 1_000_000)
		assert.Len(t, d.verify(solution).Actions, 2)
	}
}

func TestANeighbourhoodGrowsToTheOnlyRoomThereIs(t *testing.T) {
	c := lined(100, 1)
	c.addNodes(1, 1)
	c.add(constraint.Offline(c.nodes[0]))
	d := newDriver(t, c.Instance)
	for seed := range uint64(5) {
		solution, _ := d.find(seed, 5_000_000)
		d.verify(solution)
	}
}

func TestAProofThatOutlastsARepairIsFoundByALaterOne(t *testing.T) {
	c := lined(6, 1)
	c.add(constraint.Offline(c.nodes[0]))
	x := NewFinder(newDriver(t, c.Instance).p, false, 0, never)
	defer x.Close()
	x.repairWork = 10
	_, refutation := x.Step(1_000_000, func() Trouble { return Trouble{Base: &spec.Solution{}} })
	require.NotNil(t, refutation)
	assert.Len(t, refutation.VMs, 6)
}

func TestAStepKeepsToItsWorkAndHeedsStop(t *testing.T) {
	c := lined(2000, 1)
	c.add(constraint.Offline(c.nodes[0]))
	p, polls, limit := newDriver(t, c.Instance).p, 0, 1<<30
	x := NewFinder(p, false, 0, func() bool { polls++; return polls > limit })
	defer x.Close()
	step := func(work int) {
		candidate, refutation := x.Step(work, func() Trouble { return Trouble{Base: &spec.Solution{}} })
		assert.Nil(t, candidate)
		assert.Nil(t, refutation)
	}
	step(500_000)
	assert.InEpsilon(t, 500_000, x.budget.spent(), 0.2)
	limit = polls + 10
	step(1 << 30)
	assert.Less(t, x.budget.spent(), 1_000_000)
}
