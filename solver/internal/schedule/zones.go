package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// zoneKey identifies the resources that are too many to number in advance.
type zoneKey struct {
	term  int32
	zone  spec.Zone
	class int32
}

// allClasses is the class of the resource that counts every VM of an Apart term.
const allClasses int32 = -2

// openZones makes a resource for each continuous Apart term that the arrival of a
// task could break. The final placement respects the term, so that takes a VM
// that is in the zone only for a while.
func (s *Scheduler) openZones(t *spec.Task) {
	p := s.p
	for _, m := range p.ApartsOf.Of(t.VM) {
		if a := &p.Aparts[m.Term]; a.Continuous && a.Zones.Zone(t.To) != a.Zones.Zone(p.Vacates(t)) {
			s.openZone(m.Term, a.Zones.Zone(t.To))
		}
	}
	if len(s.isolating) == 0 {
		return
	}
	if s.stopsOver {
		for _, term := range s.isolating {
			s.openZone(term, spec.Zone(t.To))
		}
		return
	}
	for _, v := range p.Residents.Of(t.To) {
		for _, m := range p.ApartsOf.Of(v) {
			if a := &p.Aparts[m.Term]; a.Exclusive && a.Continuous {
				s.openZone(m.Term, spec.Zone(t.To))
			}
		}
	}
}

func (s *Scheduler) openZone(term int32, zone spec.Zone) {
	a, key := &s.p.Aparts[term], zoneKey{term, zone, allClasses}
	if zone == spec.NoZone || !a.Guard.Holds(s.truth) || s.zones[key] != 0 {
		return
	}
	s.classes = s.classes[:0]
	if a.Zones == nil {
		for _, v := range s.p.Residents.Of(spec.Node(zone)) {
			if class, counts := s.p.ClassOf(v, term); counts && s.p.VMs[v].Ran() {
				s.classes = append(s.classes, class)
			}
		}
	} else {
		for _, m := range a.Members {
			if t := &s.p.VMs[m.VM]; t.Ran() && a.Zones.Zone(t.Source) == zone {
				s.classes = append(s.classes, m.Class)
			}
		}
	}
	if len(s.classes) == 0 && !s.stopsOver {
		return
	}
	// The limit is on the VMs of other classes, hence one less than Max.
	s.zones[key] = s.newResource(int64(len(s.classes)), int64(a.Max)-1)
	for _, class := range s.classes {
		s.resources[s.classResource(term, zone, class)].initial++
	}
	if a.Exclusive {
		s.exclusive[spec.Node(zone)] = append(s.exclusive[spec.Node(zone)], term)
	}
}

func (s *Scheduler) classResource(term int32, zone spec.Zone, class int32) int32 {
	key := zoneKey{term, zone, class}
	if s.zones[key] == 0 {
		s.zones[key] = s.newResource(0, spec.Unlimited)
	}
	return s.zones[key]
}

func (s *Scheduler) claimZones(t *spec.Task) {
	if len(s.zones) == 0 {
		return
	}
	from, memberships := s.p.Vacates(t), s.p.ApartsOf.Of(t.VM)
	for _, m := range memberships {
		if zones := s.p.Aparts[m.Term].Zones; zones.Zone(from) != zones.Zone(t.To) {
			s.claimZone(m, zones.Zone(from), claim{give: 1})
			s.claimZone(m, zones.Zone(t.To), claim{take: 1, checks: true})
		}
	}
	asOutsider := func(n spec.Node, c claim) {
		for _, term := range s.exclusive[n] {
			if !slices.ContainsFunc(memberships, func(m spec.Membership) bool { return m.Term == term }) {
				s.claimZone(spec.Membership{Term: term, Class: spec.Outsiders}, spec.Zone(n), c)
			}
		}
	}
	asOutsider(from, claim{give: 1})
	asOutsider(t.To, claim{take: 1, checks: true})
}

func (s *Scheduler) claimZone(m spec.Membership, zone spec.Zone, c claim) {
	if c.resource = s.zones[zoneKey{m.Term, zone, allClasses}]; c.resource != 0 {
		c.own = s.classResource(m.Term, zone, m.Class)
		s.claim(c)
	}
}
