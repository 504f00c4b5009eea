package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Togethers implements spec.TermVisitor.
func (c *encoder) Togethers(togethers []spec.Together) {
	for i := range togethers {
		t := &togethers[i]
		c.addRule(rule{guard: t.Guard, encode: func(e *encoding, relaxation []sat.Lit) { e.together(t, relaxation) }}, subject{vms: t.VMs})
	}
}

func (e *encoding) together(t *spec.Together, relaxation []sat.Lit) {
	var used []holding
	for _, v := range t.VMs {
		for n, present := range e.finalStays(v) {
			if zone := t.Zones.Zone(n); zone == spec.NoZone {
				e.f.AddUnless(relaxation, present.Not())
			} else {
				used = append(used, holding{present: present, amount: 1, group: int(zone)})
			}
		}
	}
	e.endWithin(used, int64(t.Max), relaxation)
}
