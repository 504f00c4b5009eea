package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A gauge is anything that tasks fill and drain over time: a node's room, a
// link, the VMs of a class in a zone, a node that is not ready yet.
type gauge struct {
	level, limit int64
	// demand is all that tasks take of it, and so tells whether it can block any.
	demand         int64
	takers, givers int32
	// leastTake is the least that a waiter needs left, to be worth waking.
	leastTake int64
	waiting   queue
}

// A claim is what a task does to a gauge.
type claim struct {
	gauge int32
	// own is the gauge of the part of the level that does not count against this
	// task, or 0. It gets the same amounts.
	own        int32
	take, give int64 // at the start, and at the end
	// checks has the task wait until the gauge, with its take, is within the limit.
	checks bool
}

// gaugeKey identifies the gauges that are too many to number in advance.
type gaugeKey struct {
	term  int32
	zone  spec.Zone
	class int32
}

// allClasses is the class of the gauge that counts every VM of an Apart term.
const allClasses int32 = -2

// numbered holds the gauges of one kind that a run has made, by index.
type numbered struct {
	gauges []int32
	used   []int32
}

func (n *numbered) reset() {
	for _, i := range n.used {
		n.gauges[i] = 0
	}
	n.used = n.used[:0]
}

func (s *Scheduler) newGauge(level, limit int64) int32 {
	var waiting queue
	if i := len(s.gauges); i < cap(s.gauges) {
		waiting = s.gauges[:i+1][i].waiting[:0]
	}
	s.gauges = append(s.gauges, gauge{level: level, limit: limit, leastTake: spec.Unlimited, waiting: waiting})
	return int32(len(s.gauges) - 1)
}

// gaugeOf returns gauge i of a kind that has size of them. It makes it if need be.
func (s *Scheduler) gaugeOf(kind *numbered, size, i int, level, limit int64) int32 {
	if kind.gauges == nil {
		kind.gauges = make([]int32, size)
	}
	if kind.gauges[i] == 0 {
		kind.gauges[i] = s.newGauge(level, limit)
		kind.used = append(kind.used, int32(i))
	}
	return kind.gauges[i]
}

func (n *numbered) find(i int) int32 {
	if n.gauges == nil {
		return 0
	}
	return n.gauges[i]
}

// collectClaims lists what each task does to each gauge. A gauge exists only if
// some task may have to wait for it.
func (s *Scheduler) collectClaims() {
	usual := len(s.tasks) * (1 + len(s.p.Dimensions))
	s.gauges, s.claims = slices.Grow(s.gauges[:0], usual), slices.Grow(s.claims[:0], 2*usual)
	s.newGauge(0, spec.Unlimited) // so that 0 is no gauge
	for _, kind := range []*numbered{&s.rooms, &s.pools, &s.powers, &s.levels, &s.channels} {
		kind.reset()
	}
	clear(s.zones)
	clear(s.exclusive)
	s.stopsOver = slices.ContainsFunc(s.tasks, func(t spec.Task) bool { return t.Leg != spec.Whole })
	for i := range s.tasks {
		s.openGauges(&s.tasks[i])
	}
	for i := range s.tasks {
		t := &s.tasks[i]
		s.states[i].firstClaim = int32(len(s.claims))
		if t.VM == spec.NoVM {
			s.claimPower(t)
		} else {
			s.claimRoom(t)
			s.claimHosts(t)
			s.claimZones(t)
			s.claimChannels(t)
		}
		s.claimLevels(t)
		s.states[i].endClaim = int32(len(s.claims))
	}
}

func (s *Scheduler) openGauges(t *spec.Task) {
	p := s.p
	if t.VM == spec.NoVM {
		// A booting node is 1 too high until it is up; one that shuts down, until it is empty.
		g := s.gaugeOf(&s.powers, len(p.Nodes), int(t.Node), 0, 0)
		if !p.Nodes[t.Node].Online {
			s.gauges[g].level = 1
		}
	}
	if t.To == spec.NoNode {
		return
	}
	slot := p.Slot(t.To)
	for i, d := range p.Dimensions {
		if d.Capacity[t.To] != spec.Unlimited {
			s.gaugeOf(&s.rooms, len(p.StartRoom), slot+i, 0, p.StartRoom[slot+i])
		}
	}
	for _, i := range p.PoolsAt.Of(t.To) {
		if pool := &p.Pools[i]; pool.Continuous && pool.Guard.Holds(s.truth) {
			s.gaugeOf(&s.pools, len(p.Pools), int(i), s.poolLoads[i], pool.Limit)
		}
	}
	s.openZones(t)
}

func (s *Scheduler) claim(c claim) {
	g := &s.gauges[c.gauge]
	g.demand += c.take
	if c.checks {
		g.takers++
		g.leastTake = min(g.leastTake, c.take)
		if c.own != 0 {
			g.leastTake = -spec.Unlimited // what is left depends on who asks
		}
	}
	if c.give > 0 {
		g.givers++
	}
	s.claims = append(s.claims, c)
}

func (s *Scheduler) claimRoom(t *spec.Task) {
	p, from := s.p, s.p.Vacates(t)
	for i, d := range p.Dimensions {
		frees, takes := p.Sizes(t, d)
		if frees > 0 {
			s.eachRoom(from, i, func(g int32) {
				s.gauges[g].level += p.Unshrunk(t, d)
				s.claim(claim{gauge: g, give: frees})
			})
		}
		if takes > 0 {
			s.eachRoom(t.To, i, func(g int32) { s.claim(claim{gauge: g, take: takes, checks: true}) })
		}
	}
}

// eachRoom visits the gauges that a VM on n fills in a dimension.
func (s *Scheduler) eachRoom(n spec.Node, dimension int, visit func(int32)) {
	if g := s.rooms.find(s.p.Slot(n) + dimension); g != 0 {
		visit(g)
	}
	for _, i := range s.p.PoolsAt.Of(n) {
		if g := s.pools.find(int(i)); g != 0 && s.p.Pools[i].Dimension == dimension {
			visit(g)
		}
	}
}

func (s *Scheduler) claimPower(t *spec.Task) {
	if g := s.powers.find(int(t.Node)); s.p.Nodes[t.Node].Online {
		s.claim(claim{gauge: g, checks: true})
	} else {
		s.claim(claim{gauge: g, give: 1})
	}
}

func (s *Scheduler) claimHosts(t *spec.Task) {
	if t.From != spec.NoNode && s.p.Nodes[t.From].Online {
		if g := s.powers.find(int(t.From)); g != 0 {
			s.gauges[g].level++
			s.claim(claim{gauge: g, give: 1})
		}
	}
	if t.To != spec.NoNode && !s.p.Nodes[t.To].Online {
		// With no task to boot the node, this gauge stays too high for good.
		s.claim(claim{gauge: s.gaugeOf(&s.powers, len(s.p.Nodes), int(t.To), 1, 0), checks: true})
	}
}

func (s *Scheduler) claimChannels(t *spec.Task) {
	if len(s.p.Carriers) == 0 || t.Copies() || !s.p.VMs[t.VM].Keeps() {
		return
	}
	if _, err := s.ways.Migration(t.VM, t.From, t.To); err != nil {
		s.claim(claim{gauge: s.newGauge(1, 0), checks: true})
		return
	}
	for _, load := range s.ways.Loads {
		if c := s.ways.Channels[load.Channel]; c.Guard.Holds(s.truth) {
			g := s.gaugeOf(&s.channels, len(s.ways.Channels), int(load.Channel), 0, c.Limit)
			s.claim(claim{gauge: g, take: load.Amount, give: load.Amount, checks: true})
		}
	}
}

func (s *Scheduler) claimLevels(t *spec.Task) {
	for _, use := range s.uses.Of(s.actorIndex(t.Actor)) {
		if level := &s.p.Cumulatives[use.level]; level.Guard.Holds(s.truth) {
			g := s.gaugeOf(&s.levels, len(s.p.Cumulatives), int(use.level), level.Initial, level.Limit)
			s.claim(claim{gauge: g, take: use.raise, give: use.lower, checks: use.raise > 0})
		}
	}
}
