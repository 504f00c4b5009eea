package presolve

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// limitNodesByPools lets no node end with more than a pool of it may hold in
// all. It reports whether that lowers any limit.
func (s *propagator) limitNodesByPools() bool {
	lowered := map[int]bool{}
	for i := range s.Pools {
		pool := &s.Pools[i]
		if pool.Guard != spec.True {
			continue
		}
		for _, n := range pool.Nodes.Elements() {
			d := s.Dimensions[pool.Dimension]
			if pool.Limit >= d.Final[n] {
				continue
			}
			if !lowered[pool.Dimension] {
				lowered[pool.Dimension] = true
				d = s.ownFinal(pool.Dimension)
			}
			d.Final[n] = pool.Limit
		}
	}
	return len(lowered) > 0
}

// ownFinal returns a dimension whose Final may be written to.
func (s *propagator) ownFinal(dimension int) *spec.Dimension {
	d := *s.Dimensions[dimension]
	d.Final = slices.Clone(d.Final)
	s.Dimensions = slices.Clone(s.Dimensions)
	s.Dimensions[dimension] = &d
	return &d
}

// excludeEmptyNodes takes out of every domain the nodes on which a limit leaves
// no room for the smallest VM.
func (s *propagator) excludeEmptyNodes() {
	var empty []spec.Node
	for _, d := range s.Dimensions {
		smallest := int64(-1)
		for n, final := range d.Final {
			if final == d.Capacity[n] {
				continue
			}
			if smallest < 0 {
				smallest = s.smallest(d)
			}
			if final < smallest {
				empty = append(empty, spec.Node(n))
			}
		}
	}
	if len(empty) == 0 {
		return
	}
	nodes := model.SetOf(empty...)
	for v := range s.VMs {
		if s.VMs[v].Runs() && !s.done() {
			s.exclude(spec.VM(v), nodes)
		}
	}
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
