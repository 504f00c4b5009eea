package presolve

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// sharesOneZone reports whether a term has its VMs end in a single zone, for sure.
func sharesOneZone(t *spec.Together) bool { return t.Guard == spec.True && t.Max == 1 }

// mergeGroups makes one term of those that put a common VM in one of the same
// zones. It reports whether there were any.
func (s *propagator) mergeGroups() bool {
	var merged []spec.Together
	seen := make([]bool, len(s.Togethers))
	for i, t := range s.Togethers {
		if seen[i] {
			continue
		}
		seen[i] = true
		if sharesOneZone(&t) {
			t = s.component(t, seen)
		}
		merged = append(merged, t)
	}
	fewer := len(merged) < len(s.Togethers)
	if fewer {
		s.Togethers = merged
	}
	return fewer
}

// component adds to a term all those that overlap it, directly or not, and marks them as seen.
func (s *propagator) component(t spec.Together, seen []bool) spec.Together {
	size := len(t.VMs)
	t.VMs = slices.Clip(t.VMs)
	for next := 0; next < len(t.VMs) && !s.done(); next++ {
		terms := s.TogethersOf.Of(t.VMs[next])
		s.work += len(terms)
		for _, i := range terms {
			if other := &s.Togethers[i]; !seen[i] && sharesOneZone(other) && other.Zones == t.Zones {
				seen[i], t.VMs = true, append(t.VMs, other.VMs...)
				if other.Owner != t.Owner {
					t.Owner = spec.NoOwner
				}
			}
		}
	}
	if len(t.VMs) > size {
		slices.Sort(t.VMs)
		t.VMs = slices.Compact(t.VMs)
	}
	return t
}

// narrowGroups keeps the VMs of each Together to the zones that the group can use.
func (s *propagator) narrowGroups() {
	for i := range s.Togethers {
		t := &s.Togethers[i]
		if s.done() || !s.holds(t.Guard) {
			continue
		}
		zones, limited := s.usableZones(t)
		if !limited {
			continue
		}
		if len(zones) == 0 {
			s.refute(s.RefuteGroup(t.Owner, t.VMs, "has no place left for all of its VMs"))
			return
		}
		nodes := s.nodesOf(t.Zones, zones)
		for _, v := range t.VMs {
			s.restrict(v, nodes)
		}
	}
}

// usableZones returns the zones that a group may end in, if some VM of it limits them.
func (s *propagator) usableZones(t *spec.Together) (zones []spec.Zone, limited bool) {
	var hosts []spec.Node
	narrowest := s.AllNodes
	for _, v := range t.VMs {
		if host := s.FixedHost(v); host != spec.NoNode {
			hosts = append(hosts, host)
		} else if nodes := s.Candidates(v); len(nodes) < len(narrowest) {
			narrowest = nodes
		}
	}
	zones = s.zonesOf(t.Zones, hosts)
	switch {
	case len(zones) > int(t.Max):
		return nil, true
	case len(zones) == int(t.Max):
	case t.Max == 1 && len(narrowest) < len(s.AllNodes):
		zones = s.zonesOf(t.Zones, narrowest)
	default:
		return nil, false
	}
	if t.Max == 1 {
		zones = slices.DeleteFunc(zones, func(zone spec.Zone) bool {
			return !s.done() && slices.ContainsFunc(t.VMs, func(v spec.VM) bool { return !s.mayEndIn(v, t.Zones, zone) })
		})
	}
	return zones, true
}

func (s *propagator) mayEndIn(v spec.VM, zones *spec.Zones, zone spec.Zone) bool {
	allows := func(n spec.Node) bool {
		s.work++
		return s.Allows(v, n)
	}
	if zones == nil {
		return allows(spec.Node(zone))
	}
	return slices.ContainsFunc(zones.Groups[zone].Elements(), allows)
}

// zonesOf returns the distinct zones of some nodes, in order.
func (s *propagator) zonesOf(zones *spec.Zones, nodes []spec.Node) (list []spec.Zone) {
	s.work += len(nodes)
	for _, n := range nodes {
		if zone := zones.Zone(n); zone != spec.NoZone {
			list = append(list, zone)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// nodesOf returns the nodes of some zones.
func (s *propagator) nodesOf(zones *spec.Zones, list []spec.Zone) spec.NodeSet {
	if zones != nil && len(list) == 1 {
		return zones.Groups[list[0]] // a set that is shared narrows each domain only once
	}
	var nodes []spec.Node
	for _, zone := range list {
		if zones == nil {
			nodes = append(nodes, spec.Node(zone))
		} else {
			nodes = append(nodes, zones.Groups[zone].Elements()...)
		}
	}
	s.work += len(nodes)
	return model.SetOf(nodes...)
}
