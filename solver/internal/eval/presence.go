package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// presences evaluates the terms about which zones have some VM of a group. A Span's
// violation is the zones that it lacks, and a Follow's the zones that have the follower alone.
type presences struct {
	a     *Assignment
	first Term // the spans come first, and then the follows
	*spec.Presences
	groups   []groupPresence
	groupsOf spec.Lists[spec.VM, int32]
	// These list, by group, indexes of the terms in which it has that part.
	spans, asFollower, asLeader spec.Lists[int32, int32]
}

type groupPresence struct {
	*tally       // by zone
	zones  int32 // that have any
	// entering tells that the VM in hand would be the first in its zone.
	entering bool
}

// Presences implements spec.TermVisitor.
func (b builder) Presences(terms *spec.Presences) {
	if len(terms.Spans)+len(terms.Follows) == 0 {
		return
	}
	e := &presences{a: b.Assignment, Presences: terms, groups: make([]groupPresence, len(terms.Groups))}
	e.index()
	for i, g := range terms.Groups {
		e.groups[i].tally = newTally(b.p.ZoneCount(g.Zones), len(g.VMs))
		for _, v := range g.VMs {
			e.countIn(int32(i), b.host[v], 1)
		}
	}
	e.first = b.addTerms(e, len(terms.Spans)+len(terms.Follows), func(i int) (spec.Lit, Violation) {
		if i < len(terms.Spans) {
			span := &terms.Spans[i]
			return span.Guard, OneVM * Violation(max(0, span.Min-e.groups[span.Group].zones))
		}
		follow, alone := &terms.Follows[i-len(terms.Spans)], map[spec.Zone]bool{}
		for _, v := range terms.Groups[follow.Follower].VMs {
			if zone := e.zoneOf(follow.Follower, b.host[v]); e.lacks(follow.Leader, zone) {
				alone[zone] = true
			}
		}
		return follow.Guard, OneVM * Violation(len(alone))
	})
}

func (e *presences) index() {
	e.groupsOf = spec.ListsOf(len(e.a.p.VMs), func(add func(spec.VM, int32)) {
		for i, g := range e.Groups {
			for _, v := range g.VMs {
				add(v, int32(i))
			}
		}
	})
	byGroup := func(count int, group func(i int) int32) spec.Lists[int32, int32] {
		return spec.ListsOf(len(e.Groups), func(add func(int32, int32)) {
			for i := range count {
				add(group(i), int32(i))
			}
		})
	}
	e.spans = byGroup(len(e.Spans), func(i int) int32 { return e.Spans[i].Group })
	e.asFollower = byGroup(len(e.Follows), func(i int) int32 { return e.Follows[i].Follower })
	e.asLeader = byGroup(len(e.Follows), func(i int) int32 { return e.Follows[i].Leader })
}

func (e *presences) zoneOf(group int32, n spec.Node) spec.Zone { return e.Groups[group].Zones.Zone(n) }

// lacks reports whether a zone, which may be NoZone, is one with no VM of the group.
func (e *presences) lacks(group int32, zone spec.Zone) bool {
	return zone != spec.NoZone && e.groups[group].of(int(zone)) == 0
}

func (e *presences) followTerm(i int32) Term { return e.first + Term(len(e.Spans)) + Term(i) }

// Delta takes two passes, since v may be in both groups of a Follow.
func (e *presences) Delta(v spec.VM, n spec.Node, d *Delta) {
	groups := e.groupsOf.Of(v)
	for _, g := range groups {
		e.groups[g].entering = e.lacks(g, e.zoneOf(g, n))
	}
	for _, g := range groups {
		if e.groups[g].entering {
			e.enter(g, e.zoneOf(g, n), d)
		}
	}
	for _, g := range groups {
		e.groups[g].entering = false
	}
	e.a.Work += len(groups)
}

func (e *presences) enter(g int32, zone spec.Zone, d *Delta) {
	for _, i := range e.spans.Of(g) {
		if e.groups[g].zones < e.Spans[i].Min {
			d.violate(e.first+Term(i), -OneVM)
		}
	}
	for _, i := range e.asFollower.Of(g) {
		if leader := e.Follows[i].Leader; e.lacks(leader, zone) && !e.groups[leader].entering {
			d.violate(e.followTerm(i), OneVM)
		}
	}
	for _, i := range e.asLeader.Of(g) {
		if !e.lacks(e.Follows[i].Follower, zone) {
			d.violate(e.followTerm(i), -OneVM)
		}
	}
	e.a.Work += (len(e.asFollower.Of(g)) + len(e.asLeader.Of(g))) / 2
}

func (e *presences) Count(v spec.VM, n spec.Node, sign int64) {
	for _, g := range e.groupsOf.Of(v) {
		e.countIn(g, n, int32(sign))
	}
}

func (e *presences) countIn(g int32, n spec.Node, sign int32) {
	zone := e.zoneOf(g, n)
	if zone == spec.NoZone {
		return
	}
	group := &e.groups[g]
	before := group.of(int(zone))
	group.add(int(zone), sign)
	if before == 0 || before+sign == 0 {
		group.zones += sign
	}
}

func (e *presences) MayRelieve(v spec.VM) bool {
	for _, g := range e.groupsOf.Of(v) {
		for _, i := range e.spans.Of(g) {
			if e.a.IsViolated(e.first + Term(i)) {
				return true
			}
		}
		for _, i := range e.asLeader.Of(g) {
			if e.a.IsViolated(e.followTerm(i)) {
				return true
			}
		}
	}
	return false
}

func (e *presences) Owner(i int) spec.Owner {
	if i < len(e.Spans) {
		return e.Spans[i].Owner
	}
	return e.Follows[i-len(e.Spans)].Owner
}

func (e *presences) Candidates(i int, c *Candidates) {
	if i < len(e.Spans) {
		e.addSpare(e.Spans[i].Group, c)
		return
	}
	follow := &e.Follows[i-len(e.Spans)]
	followers, lonely := e.Groups[follow.Follower].VMs, spec.NoZone
	var stranded []spec.VM // those of one zone
	for k := range c.sample(len(followers)) {
		v := followers[k]
		zone := e.zoneOf(follow.Follower, e.a.host[v])
		if !e.lacks(follow.Leader, zone) {
			continue
		}
		c.addVM(v)
		if lonely == spec.NoZone || lonely == zone {
			lonely, stranded = zone, append(stranded, v)
		}
	}
	// Any but the last to leave a zone changes nothing by itself.
	if len(stranded) > 1 {
		c.addGroup(stranded, nil)
	}
	e.addSpare(follow.Leader, c)
}

// addSpare lists the VMs of a group whose leaving takes it out of no zone.
func (e *presences) addSpare(g int32, c *Candidates) {
	vms := e.Groups[g].VMs
	for k := range c.sample(len(vms)) {
		if zone := e.zoneOf(g, e.a.host[vms[k]]); zone == spec.NoZone || e.groups[g].of(int(zone)) > 1 {
			c.addVM(vms[k])
		}
	}
}

// Attract visits a zone in which v would join a leader, and one in which a follower waits for it.
func (e *presences) Attract(v spec.VM, visit func([]spec.Node)) {
	visitSome := func(g int32, unless int32) {
		vms := e.Groups[g].VMs
		for range min(len(vms), 4) {
			zone := e.zoneOf(g, e.a.host[vms[e.a.rng.IntN(len(vms))]])
			if zone != spec.NoZone && (unless < 0 || e.lacks(unless, zone)) {
				visit(e.a.nodesOf(e.Groups[g].Zones, zone))
				return
			}
		}
	}
	for _, g := range e.groupsOf.Of(v) {
		if follows := e.asFollower.Of(g); len(follows) > 0 {
			visitSome(e.Follows[follows[e.a.rng.IntN(len(follows))]].Leader, -1)
		}
		for _, i := range e.asLeader.Of(g) {
			if e.a.IsViolated(e.followTerm(i)) {
				visitSome(e.Follows[i].Follower, g)
			}
		}
	}
}
