package bound

import (
	"fmt"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// countMoves compares each Sum that limits all moves with those that it takes to
// mend the broken terms, or to make room.
func (c *counter) countMoves() *spec.Refutation {
	p := c.p
	var needed int64
	known := false
	for i := range p.Sums {
		sum := &p.Sums[i]
		spare, limitsAll := spareMoves(p, sum)
		if !limitsAll {
			continue
		}
		if !known {
			needed, known = max(repairMoves(p), c.packingMoves(), emptyingMoves(p)), true
		}
		if needed > spare {
			return &spec.Refutation{Subject: sum.Owner, Claim: fmt.Sprint("is exceeded by at least ", needed-spare)}
		}
	}
	return nil
}

// spareMoves returns how many VMs that could stay a Sum lets move, if it counts all that can.
func spareMoves(p *spec.Problem, sum *spec.Sum) (spare int64, limitsAll bool) {
	if sum.Guard != spec.True {
		return 0, false
	}
	slack, lightest, counted := sum.Limit, spec.Unlimited, map[spec.VM]bool{}
	for _, w := range sum.Lits {
		if atom := &p.Atoms[w.Lit.Atom()]; p.Certain(w.Lit) {
			slack -= w.Weight
		} else if atom.Kind == spec.Moves && !w.Lit.Negated() {
			counted[atom.VM], lightest = true, min(lightest, w.Weight)
		}
	}
	for v := range p.VMs {
		if len(counted) == 0 || p.VMs[v].Methods != 0 && !counted[spec.VM(v)] && !p.NeedsHost(spec.VM(v)) {
			return 0, false
		}
	}
	return slack / lightest, len(counted) > 0
}

// repairMoves returns the fewest VMs that could stay, and must move to mend the broken terms.
func repairMoves(p *spec.Problem) int64 {
	a := newAnalysis(p, p.StopOvers)
	a.countsMoves = true
	if a.transitions() != nil {
		return 0
	}
	moves, _, _ := a.repairCosts() // Compute has refuted what fails
	return moves
}

// emptyingMoves returns the fewest VMs that could stay, and must leave the nodes that a Sum keeps off.
func emptyingMoves(p *spec.Problem) (moves int64) {
	for i := range p.Sums {
		var staying []int64
		for n := range limitedOnline(p, &p.Sums[i]) {
			var count int64
			for _, v := range p.Residents.Of(n) {
				if p.VMs[v].Keeps() && !p.NeedsHost(v) {
					count++
				}
			}
			staying = append(staying, count)
		}
		moves = max(moves, largest(staying, int64(len(staying)))-largest(staying, max(0, p.Sums[i].Limit)))
	}
	return moves
}

// packingMoves returns the fewest that must move to make room for those that need
// a host. Counted in blocks of any size, a move gathers at most one from the scraps.
func (c *counter) packingMoves() (moves int64) {
	p := c.p
	var arriving []spec.VM
	for v := range p.VMs {
		if p.NeedsHost(spec.VM(v)) {
			arriving = append(arriving, spec.VM(v))
		}
	}
	rooms := make([]int64, len(p.Nodes))
	for i := 0; i < len(p.Dimensions) && !c.stop(); i++ {
		d := p.Dimensions[i]
		for _, n := range p.AllNodes {
			rooms[n] = p.HomeRoom[p.Slot(n)+i]
		}
		for _, v := range arriving {
			if n := p.VMs[v].Home(); n != spec.NoNode {
				rooms[n] += d.After[v]
			}
		}
		sizes := histogramOf(arriving, func(v spec.VM) int64 { return d.After[v] })
		for _, block := range sizes[:min(len(sizes), sizesTried)] {
			lacking := sizes.blocks(block.amount)
			for n := 0; n < len(rooms) && lacking > -spec.Unlimited; n++ {
				if p.Nodes[n].MayBeOn {
					lacking -= divideDown(rooms[n], block.amount)
				}
			}
			moves = max(moves, lacking)
		}
	}
	return moves
}

func divideDown(a, b int64) int64 {
	if a < 0 {
		return -divideUp(-a, b)
	}
	return a / b
}
