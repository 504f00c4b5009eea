package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/exact"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// neighbourhoods has the exact engine improve a few nodes at a time.
type neighbourhoods struct {
	improver *exact.Improver
	// size is how many nodes to free. It grows while the exact engine searches them in
	// full, and shrinks when it cannot.
	size float64
}

// solveNeighbourhood proposes the cheapest placement that the exact engine finds for
// some VMs of a few nodes.
func (s *Search) solveNeighbourhood() bool {
	x := &s.walk.exact
	v, found := s.drawCostly()
	if !found {
		return false
	}
	if x.improver == nil {
		x.improver, x.size = exact.NewImprover(s.p), fewestFreedNodes
	}
	vms, nodes := s.neighbourhoodOf(v, int(x.size))
	s.timing.tasks = s.a.AppendTasks(s.timing.tasks[:0])
	candidate, exhausted, spent := x.improver.Improve(s.snapshot(), vms, nodes, neighbourhoodWork/PropagationWork, s.stop)
	s.a.Work += PropagationWork * spent
	if exhausted {
		x.size = min(x.size+0.25, mostFreedNodes)
	} else {
		x.size = max(x.size-0.5, fewestFreedNodes)
	}
	if candidate != nil {
		s.a.Adopt(candidate)
	}
	return candidate != nil
}

// neighbourhoodOf follows the moves to and from v's host up to so many nodes, adding
// other nodes where they end. It frees their movers, and a few VMs that stay.
func (s *Search) neighbourhoodOf(v spec.VM, size int) (vms []spec.VM, nodes []spec.Node) {
	const moversPerNode, stayersPerNode = 4, 2
	addNode := func(n spec.Node) {
		if n != spec.NoNode && len(nodes) < size && s.p.Nodes[n].MayBeOn && !slices.Contains(nodes, n) {
			nodes = append(nodes, n)
		}
	}
	addVM := func(v spec.VM) {
		if s.a.Movable(v) && !slices.Contains(vms, v) {
			vms = append(vms, v)
			addNode(s.a.Host(v))
			addNode(s.p.VMs[v].Source)
		}
	}
	addVM(v)
	for i, draws := 0, 0; i < size && draws < 4*size; draws++ {
		if i == len(nodes) {
			if movers := s.a.Movers(); len(movers) > 0 && s.oneIn(2) {
				addNode(s.a.Host(draw(s, movers)))
			} else {
				addNode(draw(s, s.p.Candidates(v)))
			}
			continue
		}
		related := slices.Concat(s.a.Guests(nodes[i]), s.p.Residents.Of(nodes[i]))
		s.rng.Shuffle(len(related), func(i, j int) { related[i], related[j] = related[j], related[i] })
		movers, stayers := 0, 0
		for _, v := range related {
			switch {
			case s.a.Moves(v) && movers < moversPerNode:
				movers++
				addVM(v)
			case s.a.Stays(v) && stayers < stayersPerNode:
				stayers++
				addVM(v)
			}
		}
		i++
	}
	return vms, nodes
}
