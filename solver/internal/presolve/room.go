package presolve

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// limitNodesByPools lets no node end with more than a pool of it may hold in all.
func (s *propagator) limitNodesByPools() {
	for i := range s.Pools {
		if pool := &s.Pools[i]; pool.Guard == spec.True {
			s.limitNodes(pool.Dimension, pool.Nodes, pool.Limit)
		}
	}
}

// limitNodes has each of the nodes end with at most an amount of a dimension.
func (s *propagator) limitNodes(dimension int, nodes spec.NodeSet, limit int64) {
	d := s.Dimensions[dimension]
	for _, n := range nodes.Elements() {
		if limit >= d.Final[n] {
			continue
		}
		if !slices.Contains(s.lowered, d) {
			clone := *d
			d, clone.Final = &clone, slices.Clone(d.Final)
			s.Dimensions, s.lowered = slices.Clone(s.Dimensions), append(s.lowered, d)
			s.Dimensions[dimension] = d
		}
		d.Final[n] = limit
	}
}

// excludeEmptyNodes takes out of every domain the nodes on which a limit leaves
// no room for the smallest VM. What they have of other dimensions is then no room either.
func (s *propagator) excludeEmptyNodes() {
	nodes := s.emptyNodes()
	if nodes.Len() == 0 {
		return
	}
	for dimension := range s.Dimensions {
		s.limitNodes(dimension, nodes, 0)
	}
	for v := range s.VMs {
		if s.VMs[v].Runs() && !s.done() {
			s.exclude(spec.VM(v), nodes)
		}
	}
}

func (s *propagator) emptyNodes() spec.NodeSet {
	var empty []spec.Node
	for _, d := range s.Dimensions {
		if slices.Equal(d.Final, d.Capacity) {
			continue
		}
		smallest := s.smallest(d)
		for n, final := range d.Final {
			if final < min(smallest, d.Capacity[n]) {
				empty = append(empty, spec.Node(n))
			}
		}
	}
	return model.SetOf(empty...)
}

func (s *propagator) smallest(d *spec.Dimension) int64 {
	least := spec.Unlimited
	for v, size := range d.After {
		if s.VMs[v].Runs() {
			least = min(least, size)
		}
	}
	return least
}
