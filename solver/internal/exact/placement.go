package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// finalLoad returns the sizes of the stays that last.
func finalLoad(stays []stay, d *spec.Dimension) (load []sat.Number) {
	for i := range stays {
		if s := &stays[i]; s.final() {
			load = append(load, sat.Weigh(s.present, d.After[s.vm]))
		}
	}
	return load
}

func holdingsOf(stays []stay, d *spec.Dimension) (holdings []holding) {
	for i := range stays {
		s := &stays[i]
		holdings = append(holdings, holding{s.present, s.size(d), s.from, s.until, i})
	}
	return holdings
}

func (e *encoding) limitRooms() {
	for _, n := range e.nodes {
		stays, actors := e.staysOn(n)
		excuses, _ := e.excuses(spec.True, append(actors, spec.NodeActor(n)))
		for _, s := range stays {
			if !e.freeVM[s.vm] && (s.final() || !e.p.Nodes[n].Online) {
				e.require(excuses, e.power(n).online)
			}
		}
		for _, d := range e.p.Dimensions {
			if e.f.AtMost(finalLoad(stays, d), d.Final[n], excuses...); e.timed {
				e.within(holdingsOf(stays, d), d.Capacity[n], excuses)
			}
		}
	}
}

func (e *encoding) limitPools() {
	for i := range e.p.Pools {
		pool := &e.p.Pools[i]
		nodes := pool.Nodes.Elements()
		if pool.Guard == spec.True && !slices.ContainsFunc(nodes, func(n spec.Node) bool { return e.freeNode[n] }) {
			continue
		}
		stays, actors := e.staysOn(nodes...)
		if excuses, relevant := e.excuses(pool.Guard, actors); relevant {
			d := e.p.Dimensions[pool.Dimension]
			if e.f.AtMost(finalLoad(stays, d), pool.Limit, excuses...); e.timed && pool.Continuous {
				e.within(holdingsOf(stays, d), pool.Limit, excuses)
			}
		}
	}
}

func (e *encoding) separate() {
	for i := range e.p.Aparts {
		a := &e.p.Aparts[i]
		actors := actorsOf(a.Members, func(m spec.Member) spec.Actor { return spec.ActorOf(m.VM) })
		if e.f.Void() || a.Guard == spec.True && !a.Exclusive && !slices.ContainsFunc(actors, e.free) {
			continue
		}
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
			for _, s := range e.journey(m.VM).stays {
				add(s, m.Class)
			}
		}
		for i := 0; a.Exclusive && i < len(zones); i++ {
			stays, others := e.staysOn(spec.Node(zones[i]))
			actors = append(actors, others...)
			for _, s := range stays {
				if !slices.ContainsFunc(e.p.ApartsOf.Of(s.vm), func(m spec.Membership) bool { return &e.p.Aparts[m.Term] == a }) {
					add(s, spec.Outsiders)
				}
			}
		}
		excuses, relevant := e.excuses(a.Guard, actors)
		for _, zone := range zones {
			if !relevant {
				break
			}
			if e.endWithin(holdings[zone], int64(a.Max), excuses); e.timed && a.Continuous {
				e.within(holdings[zone], int64(a.Max), excuses)
			}
		}
	}
}

func (e *encoding) gather() {
	for i := range e.p.Togethers {
		t := &e.p.Togethers[i]
		excuses, relevant := e.excuses(t.Guard, actorsOf(t.VMs, spec.ActorOf))
		if !relevant {
			continue
		}
		var used []holding
		for _, v := range t.VMs {
			for _, s := range e.journey(v).stays {
				if zone := t.Zones.Zone(s.node); s.final() && zone == spec.NoZone {
					e.require(excuses, s.present.Not())
				} else if s.final() {
					used = append(used, holding{present: s.present, amount: 1, group: int(zone)})
				}
			}
		}
		e.endWithin(used, int64(t.Max), excuses)
	}
}

func (e *encoding) limitSums() {
	for i := range e.p.Sums {
		sum := &e.p.Sums[i]
		var held []spec.Actor
		relevant := sum.Guard != spec.True
		for _, w := range sum.Lits {
			switch a := &e.p.Atoms[w.Lit.Atom()]; {
			case a.AboutVM() && !e.freeVM[a.VM]:
				held = append(held, spec.ActorOf(a.VM))
			case a.Kind == spec.Online && !e.freeNode[a.Node]:
				held = append(held, spec.NodeActor(a.Node))
			default:
				relevant = true
			}
		}
		if !relevant || e.f.Void() {
			continue
		}
		numbers := make([]sat.Number, len(sum.Lits))
		for j, w := range sum.Lits {
			numbers[j] = sat.Weigh(e.lit(w.Lit), w.Weight)
		}
		e.f.AtMost(numbers, sum.Limit, e.excusesOf(sum.Guard, held)...)
	}
}
