// Package bound finds what every plan must do and cost, and refutes by counting
// the problems that have none.
package bound

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Bound is what holds for every plan of single moves.
type Bound struct {
	// Cost is at most that of any plan, compared level by level in order.
	Cost spec.Cost
	// Floor is at most the cost of any plan on each level by itself.
	Floor spec.Cost
	// Forced lists the VMs that need a new host.
	Forced []spec.VM
	// Expected lists the cheapest VMs whose leaving relieves each overloaded node.
	Expected []spec.VM
}

type analysis struct {
	p    *spec.Problem
	ways *spec.Ways
	// stopOvers has refutations cover plans with stop-overs too.
	stopOvers bool
	// countsMoves prices each move at 1, and not at its time.
	countsMoves bool
	// persistent tries every route of as many VMs as the work allows, even if that is not all.
	persistent bool

	forced []bool  // by VM
	ends   []int32 // by forced VM: the earliest at which it has its host
	// cursor is where the last VM found a host.
	cursor int
	// soonest is the least wait for any node to be online.
	soonest int
	// untimed tells that no carrier changes the length of a migration.
	untimed    bool
	departures []departure // scratch
	work
	Bound
}

// work is what is left for each part of the analysis, in looks at a node or a VM.
// A part that has used its share up goes on with a weaker, cheaper argument.
type work struct{ hosts, waits, routes, branches int }

func newAnalysis(p *spec.Problem, stopOvers bool) *analysis {
	return &analysis{
		p: p, ways: p.NewWays(), stopOvers: stopOvers,
		forced: make([]bool, len(p.VMs)), ends: make([]int32, len(p.VMs)),
		soonest: soonest(p), untimed: len(p.Carriers) == 0,
		work:  work{hosts: 1 << 21, waits: 1 << 17, routes: 1 << 19, branches: 1 << 25},
		Bound: Bound{Floor: p.Objective.Base},
	}
}

// Compute returns the bound, or a proof that no plan exists. With stopOvers the
// proof covers them, but the cost still is that of plans of single moves.
//
// Past a fixed amount of work, it takes time in proportion to the problem's size.
func Compute(p *spec.Problem, stopOvers bool) (*Bound, *spec.Refutation) {
	if p.Refuted != nil {
		return nil, p.Refuted
	}
	a := newAnalysis(p, stopOvers)
	for _, step := range []func() *spec.Refutation{a.transitions, a.timing, a.totals, a.otherMoves} {
		if refutation := step(); refutation != nil {
			return nil, refutation
		}
	}
	return &a.Bound, nil
}

// transitions prices those of VMs that happen for sure, each by itself, and the fees that are sure.
func (a *analysis) transitions() *spec.Refutation {
	p := a.p
	for i := range p.VMs {
		v, t := spec.VM(i), &p.VMs[i]
		if !t.Runs() && t.Changes() {
			a.Floor[p.Objective.Ends] += int64(t.Duration)
		}
		if !p.NeedsHost(v) {
			continue
		}
		a.forced[v], a.Forced = true, append(a.Forced, v)
		least, refutation := a.leastMove(v)
		if refutation != nil {
			return refutation
		}
		a.ends[v] = int32(least.end)
		a.Floor[p.Objective.Ends] += int64(least.end)
		if t.Keeps() && p.Objective.MoveTime != 0 {
			a.Floor[p.Objective.MoveTime] += int64(least.time)
		}
	}
	a.priceFees()
	return nil
}

// totals spares a search that more load than room would make long and vain.
func (a *analysis) totals() *spec.Refutation {
	p := a.p
	for i, d := range p.Dimensions {
		var left int64
		for _, n := range p.AllNodes {
			if p.Nodes[n].MayBeOn {
				left = min(spec.Unlimited, left+p.HomeRoom[p.Slot(n)+i])
			} else {
				left -= p.HomeLoad(n, i)
			}
		}
		for _, v := range p.Changing {
			if p.VMs[v].Runs() {
				left -= d.After[v]
			}
		}
		if left < 0 {
			load, room := totalLoad(p, d), totalRoom(p, d, p.AllNodes)
			return spec.Refute(nil, "the VMs need %d of %s", load, d.Name).Against(room)
		}
	}
	return nil
}

// otherMoves prices the moves that some VMs must make, though no one of them has to.
func (a *analysis) otherMoves() *spec.Refutation {
	sure, ideal, refutation := a.repairCosts()
	if refutation != nil {
		return refutation
	}
	o := &a.p.Objective
	a.priceMoves()
	a.Cost = a.Floor
	for _, rank := range []spec.Rank{o.Ends, o.MoveTime} {
		if rank == 0 {
			continue
		}
		a.Floor[rank] += sure
		if slices.ContainsFunc(o.Excesses, func(e spec.Excess) bool { return e.Rank >= rank }) {
			a.Cost[rank] += sure
		} else {
			a.Cost[rank] += ideal
		}
	}
	return nil
}

// priceMoves serves an objective that counts moves before their time. It expects the
// fewest VMs to leave, and not the quickest, and charges for them if each has a fee.
func (a *analysis) priceMoves() {
	p := a.p
	rank, counted := p.MovesRank()
	if !counted {
		return
	}
	counting := *a
	counting.countsMoves, counting.Expected = true, nil
	moves, _, _ := counting.repairCosts() // what fails was refuted with their times
	a.Expected = counting.Expected
	lightest := spec.Unlimited
	for v := 0; v < len(p.VMs) && moves > 0; v++ {
		if a.couldStay(spec.VM(v)) && p.VMs[v].Methods != 0 {
			lightest = min(lightest, feeToMove(p, spec.VM(v), rank))
		}
	}
	a.Floor[rank] += moves * lightest
}

func feeToMove(p *spec.Problem, v spec.VM, rank spec.Rank) (total int64) {
	for _, atom := range p.AtomsOf.Of(v) {
		for _, fee := range p.FeesOf.Of(atom) {
			if p.Atoms[atom].Kind == spec.Moves && fee.Rank == rank && !fee.Lit.Negated() {
				total += fee.Weight
			}
		}
	}
	return total
}

func totalLoad(p *spec.Problem, d *spec.Dimension) (load int64) {
	for v := range p.VMs {
		if p.VMs[v].Runs() {
			load += d.After[v]
		}
	}
	return load
}

// totalRoom returns what some nodes may hold at the end, up to Unlimited.
func totalRoom(p *spec.Problem, d *spec.Dimension, nodes []spec.Node) (room int64) {
	for _, n := range nodes {
		if p.Nodes[n].MayBeOn {
			room = min(spec.Unlimited, room+d.Final[n])
		}
	}
	return room
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
