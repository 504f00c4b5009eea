package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// togethers evaluates the limits on how many zones a group spans. A term's
// violation is its strays: the VMs outside the Max fullest zones.
type togethers struct {
	a     *Assignment
	first Term
	terms []spec.Together
	spans []span
}

// span counts the VMs of a term by zone, the fullest first.
type span []zoneCount

type zoneCount struct {
	zone  spec.Zone
	count int32
}

// Togethers implements spec.TermVisitor.
func (b builder) Togethers(terms []spec.Together) {
	if len(terms) == 0 {
		return
	}
	e := &togethers{a: b.Assignment, terms: terms, spans: make([]span, len(terms))}
	e.first = b.addTerms(e, len(terms), func(i int) (spec.Lit, Violation) {
		t, strays := &terms[i], Violation(0)
		for _, v := range t.VMs {
			if n := b.host[v]; n != spec.NoNode {
				e.spans[i].add(t.Zones.Zone(n), 1)
				strays++
			}
		}
		for _, z := range e.spans[i].fullest(t.Max) {
			strays -= Violation(z.count)
		}
		return t.Guard, OneVM * strays
	})
}

func (s span) find(zone spec.Zone) int {
	return slices.IndexFunc(s, func(z zoneCount) bool { return z.zone == zone })
}

func (s span) fullest(limit int32) span { return s[:min(len(s), int(limit))] }

func (s *span) add(zone spec.Zone, sign int32) {
	if zone == spec.NoZone {
		return
	}
	z, i := *s, s.find(zone)
	if i < 0 {
		i, z = len(z), append(z, zoneCount{zone: zone})
	}
	z[i].count += sign
	for ; i > 0 && z[i-1].count < z[i].count; i-- {
		z[i-1], z[i] = z[i], z[i-1]
	}
	for ; i+1 < len(z) && z[i+1].count > z[i].count; i++ {
		z[i+1], z[i] = z[i], z[i+1]
	}
	if z[i].count == 0 {
		z = z[:i]
	}
	*s = z
}

// admits reports whether one more VM in a zone would be no stray.
func (s span) admits(zone spec.Zone, limit int32) bool {
	if int(limit) > len(s) {
		return zone != spec.NoZone
	}
	i := s.find(zone)
	return i >= 0 && limit > 0 && s[i].count >= s[limit-1].count
}

func (e *togethers) Delta(v spec.VM, n spec.Node, d *Delta) {
	for _, i := range e.a.p.TogethersOf.Of(v) {
		e.a.Work += 1 + len(e.spans[i])/8
		if t := &e.terms[i]; !e.spans[i].admits(t.Zones.Zone(n), t.Max) {
			d.violate(e.first+Term(i), OneVM)
		}
	}
}

func (e *togethers) Count(v spec.VM, n spec.Node, sign int64) {
	for _, i := range e.a.p.TogethersOf.Of(v) {
		e.spans[i].add(e.terms[i].Zones.Zone(n), int32(sign))
	}
}

func (e *togethers) Owner(i int) spec.Owner { return e.terms[i].Owner }

func (e *togethers) Candidates(i int, c *Candidates) {
	t, s := &e.terms[i], e.spans[i]
	for k := range c.sample(len(t.VMs)) {
		// A zone that ties with the first one left out may as well be that one.
		rank := s.find(t.Zones.Zone(e.a.host[t.VMs[k]]))
		if rank < 0 || int(t.Max) < len(s) && s[rank].count <= s[t.Max].count {
			c.addVM(t.VMs[k])
		}
	}
	e.regroup(i, c)
}

// regroup proposes to bring a small term into one zone: any that it is in, since its
// fullest may lack the room or be closed to one VM, and the best other.
func (e *togethers) regroup(i int, c *Candidates) {
	const zonesTried = 3
	t, s := &e.terms[i], e.spans[i]
	if t.Max != 1 || len(t.VMs) > enoughCandidates {
		return
	}
	propose := func(zone spec.Zone) {
		outside := slices.DeleteFunc(slices.Clone(t.VMs), func(v spec.VM) bool { return t.Zones.Zone(e.a.host[v]) == zone })
		c.addGroup(outside, e.a.nodesOf(t.Zones, zone))
	}
	first, before := e.a.rng.IntN(max(1, len(s))), len(c.Groups)
	for k := 0; k < len(s) && len(c.Groups) < before+zonesTried; k++ {
		propose(s[(first+k)%len(s)].zone)
	}
	c.addGroup(t.VMs, nil)
}

func (e *togethers) Groups(v spec.VM, c *Candidates) {
	for _, i := range e.a.p.TogethersOf.Of(v) {
		t := &e.terms[i]
		if !t.Guard.Holds(e.a.truth) || len(t.VMs) > enoughCandidates {
			continue
		}
		// Back to where one of them comes from, or to wherever suits the largest.
		if zone := t.Zones.Zone(e.a.p.VMs[v].Home()); zone != spec.NoZone && zone != t.Zones.Zone(e.a.host[v]) {
			c.addGroup(t.VMs, e.a.nodesOf(t.Zones, zone))
		}
		c.addGroup(t.VMs, nil)
	}
}

func (e *togethers) Attract(v spec.VM, visit func([]spec.Node)) {
	for _, i := range e.a.p.TogethersOf.Of(v) {
		t, s := &e.terms[i], e.spans[i]
		switch {
		case int(t.Max) <= len(s):
			for _, z := range s {
				if !s.admits(z.zone, t.Max) {
					break
				}
				visit(e.a.nodesOf(t.Zones, z.zone))
			}
		case t.Zones != nil && len(t.Zones.Nodes) < len(e.a.p.Nodes):
			visit(t.Zones.Nodes)
		}
	}
}
