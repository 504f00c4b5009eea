package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A resource is anything that tasks fill and drain over time: a node's room, a
// link, the VMs of a class in a zone, a node that is not ready yet.
type resource struct {
	load, limit int64
	// demand is all that tasks take of it, and so tells whether it can block any.
	demand         int64
	takers, givers int32
	// leastTake is the least that a waiter needs left, to be worth waking.
	leastTake int64
	waiting   queue
	// holder is the task that gave some back last, or, once a run has ended, one that never did.
	holder int32
}

// A claim is what a task does to a resource.
type claim struct {
	resource int32
	// own is the resource of the part of the load that does not count against this
	// task, or 0. It gets the same amounts.
	own        int32
	take, give int64 // at the start, and at the end
	// checks has the task wait until the resource, with its take, is within the limit.
	checks bool
}

// zoneKey identifies the resources that are too many to number in advance.
type zoneKey struct {
	term  int32
	zone  spec.Zone
	class int32
}

// allClasses is the class of the resource that counts every VM of an Apart term.
const allClasses int32 = -2

// numbered holds the resources of one kind that a run has made, by index.
type numbered struct {
	resources []int32
	used      []int32
}

func (n *numbered) reset() {
	for _, i := range n.used {
		n.resources[i] = 0
	}
	n.used = n.used[:0]
}

func (s *Scheduler) newResource(load, limit int64) int32 {
	var waiting queue
	if i := len(s.resources); i < cap(s.resources) {
		waiting = s.resources[:i+1][i].waiting[:0]
	}
	s.resources = append(s.resources, resource{load: load, limit: limit, leastTake: spec.Unlimited, waiting: waiting, holder: none})
	return int32(len(s.resources) - 1)
}

// resourceOf returns resource i of a kind that has size of them. It makes it if need be.
func (s *Scheduler) resourceOf(kind *numbered, size, i int, load, limit int64) int32 {
	if kind.resources == nil {
		kind.resources = make([]int32, size)
	}
	if kind.resources[i] == 0 {
		kind.resources[i] = s.newResource(load, limit)
		kind.used = append(kind.used, int32(i))
	}
	return kind.resources[i]
}

func (n *numbered) find(i int) int32 {
	if n.resources == nil {
		return 0
	}
	return n.resources[i]
}

// collectClaims lists what each task does to each resource. A resource exists only if
// some task may have to wait for it.
func (s *Scheduler) collectClaims() {
	usual := len(s.tasks) * (1 + len(s.p.Dimensions))
	s.resources, s.claims = slices.Grow(s.resources[:0], usual), slices.Grow(s.claims[:0], 2*usual)
	s.newResource(0, spec.Unlimited) // so that 0 is no resource
	for _, kind := range []*numbered{&s.rooms, &s.pools, &s.powers, &s.cumulatives, &s.channels} {
		kind.reset()
	}
	clear(s.zones)
	clear(s.exclusive)
	s.stopsOver = slices.ContainsFunc(s.tasks, func(t spec.Task) bool { return t.Leg != spec.Whole })
	for i := range s.tasks {
		s.openResources(&s.tasks[i])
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
		s.claimCumulatives(t)
		s.states[i].endClaim = int32(len(s.claims))
	}
}

func (s *Scheduler) openResources(t *spec.Task) {
	p := s.p
	if t.VM == spec.NoVM {
		// A booting node is 1 too high until it is up; one that shuts down, until it is empty.
		g := s.resourceOf(&s.powers, len(p.Nodes), int(t.Node), 0, 0)
		if !p.Nodes[t.Node].Online {
			s.resources[g].load = 1
		}
	}
	if t.To == spec.NoNode {
		return
	}
	slot := p.Slot(t.To)
	for i, d := range p.Dimensions {
		if d.Capacity[t.To] != spec.Unlimited {
			s.resourceOf(&s.rooms, len(p.StartRoom), slot+i, 0, p.StartRoom[slot+i])
		}
	}
	for _, i := range p.PoolsAt.Of(t.To) {
		if pool := &p.Pools[i]; pool.Continuous && pool.Guard.Holds(s.truth) {
			s.resourceOf(&s.pools, len(p.Pools), int(i), s.poolLoads[i], pool.Limit)
		}
	}
	s.openZones(t)
}

func (s *Scheduler) claim(c claim) {
	g := &s.resources[c.resource]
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
				s.resources[g].load += p.Unshrunk(t, d)
				s.claim(claim{resource: g, give: frees})
			})
		}
		if takes > 0 {
			s.eachRoom(t.To, i, func(g int32) { s.claim(claim{resource: g, take: takes, checks: true}) })
		}
	}
}

// eachRoom visits the resources that a VM on n fills in a dimension.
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
		s.claim(claim{resource: g, checks: true})
	} else {
		s.claim(claim{resource: g, give: 1})
	}
}

func (s *Scheduler) claimHosts(t *spec.Task) {
	if t.From != spec.NoNode && s.p.Nodes[t.From].Online {
		if g := s.powers.find(int(t.From)); g != 0 {
			s.resources[g].load++
			s.claim(claim{resource: g, give: 1})
		}
	}
	if t.To != spec.NoNode && !s.p.Nodes[t.To].Online {
		// With no task to boot the node, this resource stays too high for good.
		s.claim(claim{resource: s.resourceOf(&s.powers, len(s.p.Nodes), int(t.To), 1, 0), checks: true})
	}
}

func (s *Scheduler) claimChannels(t *spec.Task) {
	if len(s.p.Carriers) == 0 || t.Copies() || !s.p.VMs[t.VM].Keeps() {
		return
	}
	if _, err := s.ways.Migration(t.VM, t.From, t.To); err != nil {
		s.claim(claim{resource: s.newResource(1, 0), checks: true})
		return
	}
	for _, load := range s.ways.Loads {
		if c := s.ways.Channels[load.Channel]; c.Guard.Holds(s.truth) {
			g := s.resourceOf(&s.channels, len(s.ways.Channels), int(load.Channel), 0, c.Limit)
			s.claim(claim{resource: g, take: load.Amount, give: load.Amount, checks: true})
		}
	}
}

func (s *Scheduler) claimCumulatives(t *spec.Task) {
	for _, use := range s.uses.Of(s.actorIndex(t.Actor)) {
		if c := &s.p.Cumulatives[use.term]; c.Guard.Holds(s.truth) {
			g := s.resourceOf(&s.cumulatives, len(s.p.Cumulatives), int(use.term), c.Initial, c.Limit)
			s.claim(claim{resource: g, take: use.raise, give: use.lower, checks: use.raise > 0})
		}
	}
}
