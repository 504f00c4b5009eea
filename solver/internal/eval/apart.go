package eval

import (
	"slices"
	"sort"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// aparts evaluates the limits on who shares a zone. A term's violation is its
// conflicts: the pairs of VMs of different classes in a zone, beyond those that Max allows.
type aparts struct {
	a       *Assignment
	first   Term
	terms   []spec.Apart
	tallies []*zoneTallies // by term; made when first needed
	// isolated has, by node, its guests that exclusive terms list. It is nil if there is no such term.
	isolated [][]presence
}

// A term of up to this many members is scanned, and a larger one is tallied.
const scannedMembers = 12

type zoneTallies struct {
	all *tally // by zone
	own *tally // by class and zone; nil if each class is one VM
}

type presence struct{ term, count int32 }

// Aparts implements spec.TermVisitor.
func (b builder) Aparts(terms []spec.Apart) {
	if len(terms) == 0 {
		return
	}
	e := &aparts{a: b.Assignment, terms: terms, tallies: make([]*zoneTallies, len(terms))}
	e.first = b.addTerms(e, len(terms), func(i int) (spec.Lit, Violation) {
		switch t := &terms[i]; {
		case t.Exclusive:
			return t.Guard, OneVM * e.measureExclusive(int32(i))
		case t.Crowded || len(b.movers.list) > 0:
			return t.Guard, OneVM * e.measure(int32(i))
		default:
			return t.Guard, 0
		}
	})
}

// measure tallies a term, and returns its conflicts.
func (e *aparts) measure(i int32) (conflicts Violation) {
	t := &e.terms[i]
	zones, classes := e.a.p.ZoneCount(t.Zones), int(t.Members[len(t.Members)-1].Class)+1
	tallies := &zoneTallies{all: newTally(zones, len(t.Members))}
	if hasClassmates(t) {
		tallies.own = newTally(zones*classes, len(t.Members))
	}
	e.tallies[i] = tallies
	for _, m := range t.Members {
		if zone := t.Zones.Zone(e.a.host[m.VM]); zone != spec.NoZone {
			conflicts += conflictsWith(t, e.tallied(i, m.Class, zone))
			e.tally(i, m.Class, zone, 1)
		}
	}
	return conflicts
}

func hasClassmates(t *spec.Apart) bool {
	for k := 1; k < len(t.Members); k++ {
		if t.Members[k].Class == t.Members[k-1].Class {
			return true
		}
	}
	return false
}

func (e *aparts) measureExclusive(i int32) (conflicts Violation) {
	if e.isolated == nil {
		e.isolated = make([][]presence, len(e.a.p.Nodes))
	}
	members := e.terms[i].Members
	for _, m := range members {
		if n := e.a.host[m.VM]; n != spec.NoNode {
			e.isolate(i, n, 1)
		}
	}
	for _, m := range members {
		if n := e.a.host[m.VM]; n != spec.NoNode {
			conflicts += e.conflicts(i, m.Class, n)
		}
	}
	return conflicts
}

func (e *aparts) tally(i, class int32, zone spec.Zone, sign int32) {
	t := e.tallies[i]
	t.all.add(int(zone), sign)
	if t.own != nil {
		t.own.add(int(class)*e.a.p.ZoneCount(e.terms[i].Zones)+int(zone), sign)
	}
}

// tallied returns how many members of other classes are in a zone.
func (e *aparts) tallied(i, class int32, zone spec.Zone) int32 {
	t := e.tallies[i]
	others := t.all.of(int(zone))
	if others > 0 && t.own != nil {
		others -= t.own.of(int(class)*e.a.p.ZoneCount(e.terms[i].Zones) + int(zone))
	}
	return others
}

func (e *aparts) isolate(i int32, n spec.Node, sign int32) {
	list := e.isolated[n]
	k := slices.IndexFunc(list, func(p presence) bool { return p.term == i })
	if k < 0 {
		k, list = len(list), append(list, presence{term: i})
	}
	list[k].count += sign
	if list[k].count == 0 {
		list = slices.Delete(list, k, k+1)
	}
	e.isolated[n] = list
}

func conflictsWith(t *spec.Apart, others int32) Violation { return Violation(max(0, others-t.Max+1)) }

// conflicts returns those that a VM of a class has on n.
func (e *aparts) conflicts(i, class int32, n spec.Node) Violation {
	t := &e.terms[i]
	zone := t.Zones.Zone(n)
	var others int32
	switch {
	case zone == spec.NoZone:
		return 0
	case t.Exclusive:
		others = int32(len(e.a.Guests(n)))
		for _, p := range e.isolated[n] {
			if p.term == i {
				others -= p.count
			}
		}
	case len(t.Members) <= scannedMembers:
		for _, m := range t.Members {
			if t.Zones.Zone(e.a.host[m.VM]) == zone && m.Class != class {
				others++
			}
		}
	default:
		if e.tallies[i] == nil {
			e.measure(i)
		}
		others = e.tallied(i, class, zone)
	}
	return conflictsWith(t, others)
}

func (e *aparts) Delta(v spec.VM, n spec.Node, d *Delta) {
	for _, m := range e.a.p.ApartsOf.Of(v) {
		e.a.Work++
		d.violate(e.first+Term(m.Term), OneVM*e.conflicts(m.Term, m.Class, n))
	}
	if e.isolated == nil {
		return
	}
	for _, p := range e.isolated[n] {
		if e.isOutsider(v, p.term) {
			d.violate(e.first+Term(p.term), OneVM*Violation(p.count))
		}
	}
}

func (e *aparts) isOutsider(v spec.VM, i int32) bool {
	class, _ := e.a.p.ClassOf(v, i)
	return class == spec.Outsiders
}

func (e *aparts) Count(v spec.VM, n spec.Node, sign int64) {
	for _, m := range e.a.p.ApartsOf.Of(v) {
		e.countMember(m.Term, m.Class, n, int32(sign))
	}
}

func (e *aparts) countMember(i, class int32, n spec.Node, sign int32) {
	t := &e.terms[i]
	switch zone := t.Zones.Zone(n); {
	case t.Exclusive:
		e.isolate(i, n, sign)
	case zone != spec.NoZone && e.tallies[i] != nil:
		e.tally(i, class, zone, sign)
	}
}

func (e *aparts) Owner(i int) spec.Owner { return e.terms[i].Owner }

func (e *aparts) Candidates(i int, c *Candidates) {
	t := &e.terms[i]
	for k := range c.sample(len(t.Members)) {
		m := t.Members[k]
		n := e.a.host[m.VM]
		if n == spec.NoNode || !e.inConflict(int32(i), m, n) {
			continue
		}
		c.addVM(m.VM)
		if t.Exclusive {
			for _, v := range e.a.Guests(n) {
				if e.isOutsider(v, int32(i)) {
					c.addVM(v)
				}
			}
		}
	}
}

// inConflict reports whether a member that is placed on n has any.
func (e *aparts) inConflict(i int32, m spec.Member, n spec.Node) bool {
	e.countMember(i, m.Class, n, -1)
	defer e.countMember(i, m.Class, n, 1)
	conflicts := e.conflicts(i, m.Class, n)
	// It is still a guest of n, and so an outsider to an exclusive term.
	return conflicts > 1 || conflicts == 1 && !e.terms[i].Exclusive
}

// Attract visits the hosts of some of v's classmates, which may be the only ones open to it.
func (e *aparts) Attract(v spec.VM, visit func([]spec.Node)) {
	const classmatesDrawn = 32
	for _, m := range e.a.p.ApartsOf.Of(v) {
		t := &e.terms[m.Term]
		if t.Zones != nil || len(t.Members) <= scannedMembers && !t.Exclusive {
			continue
		}
		from := func(class int32) int {
			return sort.Search(len(t.Members), func(k int) bool { return t.Members[k].Class >= class })
		}
		class := t.Members[from(m.Class):from(m.Class+1)]
		for range min(2*(len(class)-1), classmatesDrawn) {
			if n := e.a.host[class[e.a.rng.IntN(len(class))].VM]; n != spec.NoNode {
				visit(e.a.p.AllNodes[n : n+1])
			}
		}
	}
}

func (e *aparts) Blocks(resident, v spec.VM) bool {
	for _, m := range e.a.p.ApartsOf.Of(v) {
		if t := &e.terms[m.Term]; t.Continuous && t.Zones == nil && t.Max == 1 && t.Guard.Holds(e.a.truth) {
			if class, counts := e.a.p.ClassOf(resident, m.Term); counts && class != m.Class {
				return true
			}
		}
	}
	return false
}
