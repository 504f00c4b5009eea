package presolve

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// separateFromFixed bars the zones that fixed VMs fill to the other classes of
// their Apart terms.
func (s *propagator) separateFromFixed() {
	if len(s.Aparts) == 0 || !s.MayFixHosts() {
		return
	}
	var seen []bool
	for i := range s.VMs {
		v := spec.VM(i)
		if s.FixedHost(v) == spec.NoNode {
			continue
		}
		if seen == nil {
			seen = make([]bool, len(s.Aparts))
		}
		for _, m := range s.ApartsOf.Of(v) {
			if a := &s.Aparts[m.Term]; !seen[m.Term] && !s.done() && s.holds(a.Guard) {
				seen[m.Term] = true
				s.separate(a)
			}
		}
	}
}

// An occupant is a class that ends in a zone for sure.
type occupant struct {
	zone  spec.Zone
	class int32
}

func (s *propagator) separate(a *spec.Apart) {
	occupants, classes := map[occupant]bool{}, map[spec.Zone]int32{}
	var full []spec.Zone
	var fixed []spec.VM
	for _, m := range a.Members {
		o := occupant{a.Zones.Zone(s.FixedHost(m.VM)), m.Class}
		if o.zone == spec.NoZone || occupants[o] {
			continue
		}
		occupants[o], fixed = true, append(fixed, m.VM)
		classes[o.zone]++
		if classes[o.zone] == a.Max {
			full = append(full, o.zone)
		} else if classes[o.zone] > a.Max {
			s.refute(s.RefuteGroup(a.Owner, fixed, "cannot keep %s apart from the others", s.VMName(m.VM)))
			return
		}
	}
	if len(full) == 0 {
		return
	}
	// The members come by class, and only a class of several can have both a fixed VM and a free one.
	all := s.nodesOf(a.Zones, full)
	barred, class := all, spec.Outsiders
	for _, m := range a.Members {
		if s.done() || !s.VMs[m.VM].Runs() || s.FixedHost(m.VM) != spec.NoNode {
			continue
		}
		if m.Class != class {
			s.work += len(full)
			occupied := func(zone spec.Zone) bool { return occupants[occupant{zone, m.Class}] }
			barred, class = all, m.Class
			if slices.ContainsFunc(full, occupied) {
				barred = s.nodesOf(a.Zones, slices.DeleteFunc(slices.Clone(full), occupied))
			}
		}
		s.exclude(m.VM, barred)
	}
}
