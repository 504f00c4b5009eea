package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Aparts implements spec.TermVisitor.
func (c *encoder) Aparts(aparts []spec.Apart) {
	for i := range aparts {
		a := &aparts[i]
		c.addRule(
			rule{guard: a.Guard, encode: func(e *encoding, relaxation []sat.Lit) { e.apart(a, int32(i), relaxation) }},
			subject{vms: collect(a.Members, func(m spec.Member) spec.VM { return m.VM }), neighbours: a.Exclusive})
	}
}

func (e *encoding) apart(a *spec.Apart, term int32, relaxation []sat.Lit) {
	var zones []spec.Zone
	holdings := map[spec.Zone][]holding{}
	add := func(s stay, class int32) {
		if zone := a.Zones.Zone(s.node); zone != spec.NoZone {
			if holdings[zone] == nil {
				zones = append(zones, zone)
			}
			holdings[zone] = append(holdings[zone], holding{s.present, 1, s.from, s.until, int(class)})
		}
	}
	for _, m := range a.Members {
		for _, s := range e.transition(m.VM).stays {
			add(s, m.Class)
		}
	}
	for _, zone := range zones {
		if e.f.Void() {
			return
		}
		if a.Exclusive {
			for _, s := range e.staysOn(spec.Node(zone)) {
				if class, _ := e.p.ClassOf(s.vm, term); class == spec.Outsiders {
					add(s, class)
				}
			}
		}
		e.endWithin(holdings[zone], int64(a.Max), relaxation)
		if e.timed && a.Continuous {
			e.within(holdings[zone], int64(a.Max), relaxation)
		}
	}
}
