package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An Apart with more members than this keeps a tally; a smaller one is scanned.
const scanLimit = 24

type zoneClass struct {
	zone  spec.Zone
	class int32
}

// anyClass tallies all the members in a zone.
const anyClass int32 = -1

func (s *State) evaluateZones() {
	p := s.p
	s.conflicts, s.tallies = make([]int64, len(p.Aparts)), make([]map[zoneClass]int32, len(p.Aparts))
	for i := range p.Aparts {
		a := &p.Aparts[i]
		if a.Exclusive && s.isolated == nil {
			s.isolated = make([]int32, len(p.Nodes))
		}
		if a.Exclusive {
			s.evaluateExclusive(int32(i))
		} else if a.Crowded {
			s.conflicts[i] = s.tally(int32(i))
		}
	}
	s.groupings = make([]grouping, len(p.Togethers))
	for i := range p.Togethers {
		for _, v := range p.Togethers[i].VMs {
			if n := s.host[v]; n != spec.NoNode {
				s.groupings[i].add(p.Togethers[i].Zones.Zone(n), 1)
			}
		}
	}
}

func (s *State) evaluateExclusive(i int32) {
	for _, m := range s.p.Aparts[i].Members {
		if n := s.host[m.VM]; n != spec.NoNode {
			s.isolated[n]++
			s.conflicts[i] += int64(s.rivals(spec.Membership{Term: i, Class: m.Class}, n))
		}
	}
}

// tally counts the members of an Apart by zone and class, and returns its conflicts.
func (s *State) tally(i int32) (conflicts int64) {
	a, tally := &s.p.Aparts[i], map[zoneClass]int32{}
	for _, m := range a.Members {
		if zone := a.Zones.Zone(s.host[m.VM]); zone != spec.NoZone {
			all, own := zoneClass{zone, anyClass}, zoneClass{zone, m.Class}
			conflicts += int64(max(0, tally[all]-tally[own]-(a.Max-1)))
			tally[all]++
			tally[own]++
		}
	}
	if len(a.Members) > scanLimit {
		s.tallies[i] = tally
	}
	return conflicts
}

// rivals returns the conflicts that a lifted member would add to an Apart on n.
func (s *State) rivals(m spec.Membership, n spec.Node) int32 {
	a := &s.p.Aparts[m.Term]
	zone := a.Zones.Zone(n)
	if zone == spec.NoZone {
		return 0
	}
	var all, own int32
	if len(a.Members) > scanLimit {
		if s.tallies[m.Term] == nil {
			s.tally(m.Term)
		}
		if all = s.tallies[m.Term][zoneClass{zone, anyClass}]; all > 0 {
			own = s.tallies[m.Term][zoneClass{zone, m.Class}]
		}
	} else {
		for _, other := range a.Members {
			if a.Zones.Zone(s.host[other.VM]) == zone {
				if all++; other.Class == m.Class {
					own++
				}
			}
		}
	}
	if a.Exclusive {
		all = s.guests[n]
	}
	return max(0, all-own-(a.Max-1))
}

// eachIsolated visits an exclusive Apart once for each of its members on n, if
// the lifted VM v is an outsider to it.
func (s *State) eachIsolated(v spec.VM, n spec.Node, visit func(apart int32)) {
	if s.isolated == nil || s.isolated[n] == 0 {
		return
	}
	var buffer [32]spec.VM
	for _, guest := range s.appendGuests(buffer[:0], n) {
		for _, m := range s.p.ApartsOf.Of(guest) {
			if class, _ := s.p.ClassOf(v, m.Term); s.p.Aparts[m.Term].Exclusive && class == spec.Outsiders {
				visit(m.Term)
			}
		}
	}
}

// shiftZones counts v, which is lifted, in or out of the zones of n.
func (s *State) shiftZones(v spec.VM, n spec.Node, sign int32) {
	for _, m := range s.p.ApartsOf.Of(v) {
		a, tally := &s.p.Aparts[m.Term], s.tallies[m.Term]
		count := func(tally map[zoneClass]int32) {
			if zone := a.Zones.Zone(n); tally != nil && zone != spec.NoZone {
				tally[zoneClass{zone, anyClass}] += sign
				tally[zoneClass{zone, m.Class}] += sign
			}
		}
		if sign < 0 {
			count(tally)
		}
		s.conflicts[m.Term] += int64(sign * s.rivals(m, n))
		if sign > 0 {
			count(s.tallies[m.Term])
		}
		if a.Exclusive {
			s.isolated[n] += sign
		}
		s.refresh(s.firstApart + term(m.Term))
	}
	s.eachIsolated(v, n, func(i int32) {
		s.conflicts[i] += int64(sign)
		s.refresh(s.firstApart + term(i))
	})
	for _, i := range s.p.TogethersOf.Of(v) {
		s.groupings[i].add(s.p.Togethers[i].Zones.Zone(n), sign)
		s.refresh(s.firstTogether + term(i))
	}
}

// grouping counts the VMs of a Together by zone.
type grouping struct {
	zones []zoneCount // fullest first
	total int32
}

type zoneCount struct {
	zone  spec.Zone
	count int32
}

func (g *grouping) find(zone spec.Zone) int {
	return slices.IndexFunc(g.zones, func(z zoneCount) bool { return z.zone == zone })
}

func (g *grouping) add(zone spec.Zone, sign int32) {
	if g.total += sign; zone == spec.NoZone {
		return
	}
	i := g.find(zone)
	if i < 0 {
		i, g.zones = len(g.zones), append(g.zones, zoneCount{zone: zone})
	}
	z := g.zones
	z[i].count += sign
	for ; i > 0 && z[i-1].count < z[i].count; i-- {
		z[i-1], z[i] = z[i], z[i-1]
	}
	for ; i+1 < len(z) && z[i+1].count > z[i].count; i++ {
		z[i+1], z[i] = z[i], z[i+1]
	}
	if z[i].count == 0 {
		g.zones = z[:i]
	}
}

// strays returns how many VMs are outside the fullest zones.
func (g *grouping) strays(limit int32) int32 {
	strays := g.total
	for _, z := range g.zones[:min(len(g.zones), int(limit))] {
		strays -= z.count
	}
	return strays
}

// welcoming returns the zones in which one more VM would not be a stray. If any
// would do, it reports that instead.
func (g *grouping) welcoming(limit int32) (zones []zoneCount, anyZone bool) {
	end := int(limit)
	if end > len(g.zones) {
		return nil, true
	}
	for end > 0 && end < len(g.zones) && g.zones[end].count == g.zones[end-1].count {
		end++
	}
	return g.zones[:end], false
}

func (g *grouping) welcomes(zone spec.Zone, limit int32) bool {
	if int(limit) > len(g.zones) {
		return zone != spec.NoZone
	}
	i := g.find(zone)
	return i >= 0 && limit > 0 && g.zones[i].count >= g.zones[limit-1].count
}
