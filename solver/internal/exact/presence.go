package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Presences implements spec.TermVisitor.
func (c *encoder) Presences(terms *spec.Presences) {
	for _, span := range terms.Spans {
		g := &terms.Groups[span.Group]
		c.addRule(rule{guard: span.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			zones := e.byZone(g)
			absences := collect(zones.keys, func(z spec.Zone) sat.Number { return sat.Weigh(e.f.Or(zones.lits[z]...).Not(), 1) })
			e.f.AtMost(absences, int64(len(absences))-int64(span.Min), relaxation...)
		}}, subject{vms: g.VMs})
	}
	for _, follow := range terms.Follows {
		follower, leader := &terms.Groups[follow.Follower], &terms.Groups[follow.Leader]
		c.addRule(rule{guard: follow.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			followers, leaders := e.byZone(follower), e.byZone(leader)
			for _, z := range followers.keys {
				e.f.AddUnless(relaxation, append(slices.Clip(leaders.lits[z]), e.f.Or(followers.lits[z]...).Not())...)
			}
		}}, subject{vms: slices.Concat(follower.VMs, leader.VMs)})
	}
}

// byZone lists, for each zone, the literals that have a VM of the group end there.
func (e *encoding) byZone(g *spec.Group) (zones grouped[spec.Zone]) {
	for _, v := range g.VMs {
		for n, present := range e.finalStays(v) {
			e.f.Spend(1)
			if zone := g.Zones.Zone(n); zone != spec.NoZone {
				zones.add(zone, present)
			}
		}
	}
	return zones
}
