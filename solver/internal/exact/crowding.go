package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func (c *encoder) addCrowdings() {
	for i := range c.p.Crowdings {
		term := &c.p.Crowdings[i]
		about := subjectOfCrowd(&term.Crowd)
		about.lits = litsOf(term.Slack)
		c.addRule(rule{guard: term.Guard, timed: true, encode: func(e *encoding, relaxation []sat.Lit) { e.crowding(term, relaxation) }}, about)
	}
}

func subjectOfCrowd(crowd *spec.Crowd) subject {
	return subject{vms: collect(crowd.Members, func(m spec.Member) spec.VM { return m.VM }), neighbours: crowd.Exclusive}
}

func (e *encoding) crowding(term *spec.Crowding, relaxation []sat.Lit) {
	cells, holdings := e.crowdCells(&term.Crowd)
	allowed := e.f.Largest(sat.Linear{Constant: term.Limit}, e.finalCrowding(&term.Crowd, cells, holdings))
	for _, w := range term.Slack {
		allowed.Add(e.lit(w.Lit).Not(), w.Weight)
	}
	e.beforeEachEnd(holdings, false, func(held []share, lits []sat.Lit, unless []sat.Lit) {
		excess := e.crowdingOf(&term.Crowd, cells, held, lits)
		excess.AddTimes(allowed, -1)
		excess.Merge()
		e.f.AtMost(excess.Numbers(), 0, append(unless, relaxation...)...)
	})
}

// A cell is a class in a zone.
type cell struct {
	zone  spec.Zone
	class int32
}

// crowdCells lists the stays that count in a crowd. The group of each indexes its cell.
func (e *encoding) crowdCells(crowd *spec.Crowd) (cells []cell, holdings []holding) {
	indexes := map[cell]int{}
	add := func(s stay, class int32) {
		c := cell{crowd.Zones.Zone(s.node), class}
		if c.zone == spec.NoZone {
			return
		}
		if _, known := indexes[c]; !known {
			indexes[c], cells = len(cells), append(cells, c)
		}
		holdings = append(holdings, holding{s.present, 1, s.from, s.until, indexes[c]})
	}
	members := map[spec.VM]bool{}
	for _, m := range crowd.Members {
		members[m.VM] = true
		for _, s := range e.transition(m.VM).stays {
			add(s, m.Class)
		}
	}
	for _, c := range slices.Clone(cells) {
		if !crowd.Exclusive {
			break
		}
		for _, s := range e.staysOn(spec.Node(c.zone)) {
			if !members[s.vm] {
				add(s, spec.Outsiders)
			}
		}
	}
	e.f.Spend(len(holdings))
	return cells, holdings
}

func (e *encoding) finalCrowding(crowd *spec.Crowd, cells []cell, holdings []holding) sat.Linear {
	var final grouped[share]
	for _, h := range holdings {
		if h.until == nil {
			final.add(share{h.group, 1}, h.present)
		}
	}
	return e.crowdingOf(crowd, cells, final.keys, collect(final.keys, func(s share) sat.Lit { return e.f.Or(final.lits[s]...) }))
}

// crowdingOf returns the classes beyond Max in each zone, given a literal for each cell that may be in use.
func (e *encoding) crowdingOf(crowd *spec.Crowd, cells []cell, used []share, lits []sat.Lit) (crowding sat.Linear) {
	var zones grouped[spec.Zone]
	for i, s := range used {
		zones.add(cells[s.group].zone, lits[i])
	}
	for _, zone := range zones.keys {
		beyond := sat.Linear{Constant: -int64(crowd.Max)}
		for _, l := range zones.lits[zone] {
			beyond.Add(l, 1)
		}
		crowding.AddTimes(e.f.Largest(beyond, sat.Linear{}), 1)
	}
	return crowding
}

// zonesUsed returns the value of a quantity of that kind.
func (e *encoding) zonesUsed(q *spec.Quantity) (count sat.Linear) {
	var zones grouped[spec.Zone]
	for _, n := range q.Nodes.Elements() {
		zones.add(q.Crowd.Zones.ZoneOrOwn(n), sat.True)
	}
	for _, m := range q.Crowd.Members {
		for n, present := range e.finalStays(m.VM) {
			e.f.Spend(1)
			zones.add(q.Crowd.Zones.ZoneOrOwn(n), present)
		}
	}
	for _, zone := range zones.keys {
		count.Add(e.f.Or(zones.lits[zone]...), 1)
	}
	return count
}
