package search

import "github.com/reseat-go/reseat/solver/internal/spec"

// culpritsListed bounds the VMs that are looked at for a term that spans many.
const culpritsListed = 64

// accuse lists the VMs and the toggles that could help a broken term.
func (s *State) accuse(t term) {
	if guard := s.guard(t); guard != spec.True {
		s.toggles = append(s.toggles, toggle(guard.Atom()))
	}
	switch {
	case t < s.firstPool:
		s.accuseNode(spec.Node(t))
	case t < s.firstApart:
		s.accusePool(int32(t - s.firstPool))
	case t < s.firstTogether:
		s.accuseApart(int32(t - s.firstApart))
	case t < s.firstSum:
		s.accuseTogether(int32(t - s.firstTogether))
	default:
		s.accuseSum(&s.p.Sums[t-s.firstSum])
	}
}

// suspect lists v, whose leaving would take relief off the harm of t.
func (s *State) suspect(t term, v spec.VM, relief float64) {
	tr := &s.p.VMs[v]
	if relief <= 0 || s.host[v] == spec.NoNode || s.stays(v) && tr.Methods == 0 {
		return
	}
	// Small VMs find a host more easily, and those that move already cost nothing more.
	promise := times(relief, s.weight[t]) - 0.3*s.bulk(v)/float64(max(1, len(s.perUnit))) + times(0.5, s.rng.Float64())
	if s.stays(v) {
		duration := float64(tr.Duration)
		if len(s.traffic) > 0 {
			duration = s.moveTime
		}
		promise -= times(duration, s.moveWorth)
	}
	s.steps++
	s.culprits = append(s.culprits, culprit{v, promise})
}

// around visits the indexes below count from a random one on, until there are enough culprits.
func (s *State) around(count int, visit func(i int)) {
	first := s.rng.IntN(max(1, count))
	for k := range count {
		if len(s.culprits)+len(s.toggles) >= culpritsListed {
			s.steps += k / 4
			return
		}
		if k += first; k >= count {
			k -= count
		}
		visit(k)
	}
	s.steps += count / 4
}

func (s *State) accuseNode(n spec.Node) {
	if !s.online[n] && s.p.Nodes[n].MayBeOn {
		s.toggles = append(s.toggles, switchPower(n))
	}
	slot, harm := s.p.Slot(n), s.harm[n]
	s.listed = s.appendGuests(s.listed[:0], n)
	s.around(len(s.listed), func(i int) {
		v, over := s.listed[i], 0.0
		for d, dimension := range s.p.Dimensions {
			over += times(max(0, -s.room[slot+d]-dimension.After[v]), s.perUnit[d])
		}
		left := overflow(over)
		if !s.online[n] {
			left += float64(s.guests[n] - 1)
		}
		s.suspect(term(n), v, harm-left)
	})
}

func (s *State) accusePool(i int32) {
	pool, t := &s.p.Pools[i], s.firstPool+term(i)
	nodes, sizes := pool.Nodes.Elements(), s.p.Dimensions[pool.Dimension].After
	s.around(len(nodes), func(k int) {
		s.listed = s.appendGuests(s.listed[:0], nodes[k])
		for _, v := range s.listed {
			s.suspect(t, v, s.poolHarm(i, 0)-s.poolHarm(i, -sizes[v]))
		}
	})
}

func (s *State) accuseApart(i int32) {
	a, t := &s.p.Aparts[i], s.firstApart+term(i)
	s.around(len(a.Members), func(k int) {
		m := a.Members[k]
		n := s.host[m.VM]
		if n == spec.NoNode {
			return
		}
		rivals := s.rivals(spec.Membership{Term: i, Class: m.Class}, n)
		if s.suspect(t, m.VM, float64(rivals)); rivals == 0 || !a.Exclusive {
			return
		}
		s.listed = s.appendGuests(s.listed[:0], n)
		for _, v := range s.listed {
			if class, _ := s.p.ClassOf(v, i); class == spec.Outsiders {
				s.suspect(t, v, float64(s.guests[n]-rivals))
			}
		}
	})
}

func (s *State) accuseTogether(i int32) {
	together, g := &s.p.Togethers[i], &s.groupings[i]
	s.around(len(together.VMs), func(k int) {
		v := together.VMs[k]
		// A zone that ties with the first one left out may as well be that one.
		rank, limit := g.find(together.Zones.Zone(s.host[v])), int(together.Max)
		if rank < 0 || limit < len(g.zones) && g.zones[rank].count <= g.zones[limit].count {
			s.suspect(s.firstTogether+term(i), v, 1)
		}
	})
}

func (s *State) accuseSum(sum *spec.Sum) {
	s.around(len(sum.Lits), func(k int) {
		if lit := sum.Lits[k].Lit; lit.Holds(s.truth) {
			switch c := s.overturn(lit.Atom()); c.kind {
			case relocation:
				s.culprits = append(s.culprits, culprit{c.vm, s.rng.Float64() * float64(sum.Lits[k].Weight)})
			case switching, choosing:
				s.toggles = append(s.toggles, c)
			case noChange:
			}
		}
	})
}

// overturn returns the change that decides an atom. For a VM's, it has no spot yet.
func (s *State) overturn(atom int32) change {
	switch a := &s.p.Atoms[atom]; {
	case a.Kind == spec.Choice:
		return toggle(atom)
	case a.Kind == spec.Online && s.p.Nodes[a.Node].Free():
		return switchPower(a.Node)
	case a.AboutVM() && s.host[a.VM] != spec.NoNode:
		return relocate(a.VM, nowhere())
	default:
		return change{}
	}
}

// Trouble returns VMs and nodes of the terms that the placement breaks.
func (s *State) Trouble() (vms []spec.VM, nodes []spec.Node) {
	vms = append(vms, s.stranded...)
	for _, t := range s.broken.list[:min(len(s.broken.list), 4)] {
		s.culprits, s.toggles = s.culprits[:0], s.toggles[:0]
		s.accuse(t)
		for _, c := range s.culprits {
			vms = append(vms, c.vm)
		}
		for _, c := range s.toggles {
			if c.kind == switching {
				nodes = append(nodes, c.node)
			}
		}
		if t < s.firstPool {
			nodes = append(nodes, spec.Node(t))
		}
	}
	return vms, nodes
}
