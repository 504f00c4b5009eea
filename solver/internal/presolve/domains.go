package presolve

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

type narrowing struct {
	domain  int32
	nodes   spec.NodeSet
	exclude bool
}

// restrict has v end on one of the nodes.
func (s *propagator) restrict(v spec.VM, nodes spec.NodeSet) { s.narrow(v, nodes, false) }

// exclude has v end on none of the nodes.
func (s *propagator) exclude(v spec.VM, nodes spec.NodeSet) { s.narrow(v, nodes, true) }

func (s *propagator) narrow(v spec.VM, nodes spec.NodeSet, exclude bool) {
	if host := s.FixedHost(v); host != spec.NoNode {
		if nodes.Contains(host) == exclude {
			s.refute(s.RefuteHost(v))
		}
		return
	}
	domain := s.narrowed(narrowing{s.VMs[v].Domain, nodes, exclude})
	if domain == s.VMs[v].Domain {
		return
	}
	s.transition(v).Domain = domain
	if len(s.Candidates(v)) == 0 {
		s.refute(s.RefuteHost(v))
	}
}

// narrowed returns the index of a narrowed domain, which is the same if it loses no node.
func (s *propagator) narrowed(key narrowing) int32 {
	if index, known := s.narrowings[key]; known {
		return index
	}
	index, old := key.domain, &s.Domains[key.domain]
	s.work += key.nodes.Len() + old.Only.Len()
	if !key.exclude || slices.ContainsFunc(key.nodes.Elements(), old.Contains) {
		if d := old.Narrowed(key.nodes, key.exclude); !old.Limited || d.Only.Len() < old.Only.Len() {
			index, s.Domains = int32(len(s.Domains)), append(s.Domains, d)
		}
	}
	if s.narrowings == nil {
		s.narrowings = map[narrowing]int32{}
	}
	s.narrowings[key] = index
	return index
}

// transition returns that of v, to be changed.
func (s *propagator) transition(v spec.VM) *spec.Transition {
	s.VMs, s.changed = own(s.VMs, s.original.VMs), true
	return &s.VMs[v]
}

// power returns that of n, to be changed.
func (s *propagator) power(n spec.Node) *spec.Power {
	s.Nodes, s.changed = own(s.Nodes, s.original.Nodes), true
	return &s.Nodes[n]
}
