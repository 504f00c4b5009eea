package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A resource is anything cumulative that tasks fill and drain over time: a node's
// room, a link, the VMs of a class in a zone, a node that is not ready yet.
type resource struct {
	initial, load, limit int64
	// demand is all that tasks take of it.
	demand         int64
	takers, givers int32
	// leastTake is the least that a waiter needs left, to be worth waking.
	leastTake int64
	waiting   queue
	// holder is the task that gave some back last, or, once a run has ended, one that never did.
	holder int32
	// Between passes: a stuck task that waits for it, and the earliest due date of the urgent ones that did.
	waiter int32
	due    int
	spill  spill
}

// scarce reports whether the resource can ever block a task.
func (r *resource) scarce() bool { return r.initial+r.demand > r.limit }

// A claim is what a task does to a resource.
type claim struct {
	resource int32
	// own is the resource of the part of the load that does not count against this
	// task, or 0. It gets the same amounts.
	own int32
	// through, unless it is 0, gets the amounts in the resource's stead, and spills into it.
	through    int32
	take, give int64 // at the start, and at the end
	// checks has the task wait until the resource, with its take, is within the limit.
	checks bool
	// waited tells that the task has had to, in some pass.
	waited bool
}

// claimsPerWork is how many claims are looked at in a step of Work.
const claimsPerWork = 8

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

func (s *Scheduler) newResource(initial, limit int64) int32 {
	var waiting queue
	if i := len(s.resources); i < cap(s.resources) {
		waiting = s.resources[:i+1][i].waiting[:0]
	}
	s.resources = append(s.resources, resource{initial: initial, limit: limit, leastTake: spec.Unlimited, waiting: waiting})
	return int32(len(s.resources) - 1)
}

// resourceOf returns resource i of a kind that has size of them. It makes it if need be.
func (s *Scheduler) resourceOf(kind *numbered, size, i int, initial, limit int64) int32 {
	if kind.resources == nil {
		kind.resources = make([]int32, size)
	}
	if kind.resources[i] == 0 {
		kind.resources[i] = s.newResource(initial, limit)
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

// sampledTasks is how many tasks tell how many claims to expect.
const sampledTasks = 128

// collectClaims lists what each task does to each scarce resource.
func (s *Scheduler) collectClaims() {
	s.resources, s.claims = slices.Grow(s.resources[:0], min(len(s.ways.Channels), 2*len(s.tasks))), s.claims[:0]
	s.newResource(0, spec.Unlimited) // so that 0 is no resource
	for _, kind := range [...]*numbered{&s.pools, &s.powers, &s.cumulatives, &s.channels, &s.crowdings} {
		kind.reset()
	}
	clear(s.zones)
	clear(s.exclusive)
	s.stopsOver = slices.ContainsFunc(s.tasks, func(t spec.Task) bool { return t.Leg != spec.Whole })
	s.openRooms()
	s.openCrowdings()
	for i := range s.tasks {
		if t := &s.tasks[i]; t.VM == spec.NoVM {
			s.openPower(t.Node)
		} else if t.To != spec.NoNode {
			s.openPools(t.To)
			s.openZones(t)
		}
	}
	for i := 0; i < len(s.tasks) && !s.stopped; i++ {
		if i == sampledTasks {
			// Long routes make millions of claims, which append would copy over and over.
			s.claims = slices.Grow(s.claims, len(s.claims)*(len(s.tasks)/sampledTasks)*9/8)
		}
		t, p := &s.tasks[i], &s.plans[i]
		p.firstClaim = int32(len(s.claims))
		if t.VM == spec.NoVM {
			s.claimPower(t)
		} else {
			s.claimRoom(t)
			s.claimHosts(t)
			s.claimZones(t)
			s.eachCell(t, s.claim)
			s.claimChannels(t)
		}
		s.claimCumulatives(t)
		p.endClaim = int32(len(s.claims))
		s.spend(int(p.endClaim - p.firstClaim))
	}
	s.dropIdleClaims()
}

func (s *Scheduler) claim(c claim) {
	r := &s.resources[c.resource]
	r.demand += c.take
	if c.checks {
		r.takers++
		r.leastTake = min(r.leastTake, c.take)
		if c.own != 0 || c.through != 0 {
			r.leastTake = -spec.Unlimited // what is left depends on who asks
		}
	}
	if c.give > 0 {
		r.givers++
	}
	s.claims = append(s.claims, c)
}

// dropIdleClaims forgets the claims on resources that turn out not to be scarce.
func (s *Scheduler) dropIdleClaims() {
	kept := s.claims[:0]
	for i := range s.plans {
		first := int32(len(kept))
		for _, c := range s.claimsOf(int32(i)) {
			if s.resources[c.resource].scarce() {
				kept = append(kept, c)
			}
		}
		s.plans[i].firstClaim, s.plans[i].endClaim = first, int32(len(kept))
	}
	s.claims = kept
}

func (s *Scheduler) claimsOf(task int32) []claim {
	return s.claims[s.plans[task].firstClaim:s.plans[task].endClaim]
}

func (s *Scheduler) openPower(n spec.Node) {
	// A booting node is 1 too high until it is up; one that shuts down, until it is empty.
	var initial int64
	if !s.p.Nodes[n].Online {
		initial = 1
	}
	s.resourceOf(&s.powers, len(s.p.Nodes), int(n), initial, 0)
}

func (s *Scheduler) claimPower(t *spec.Task) {
	if r := s.powers.find(int(t.Node)); s.p.Nodes[t.Node].Online {
		s.claim(claim{resource: r, checks: true})
	} else {
		s.claim(claim{resource: r, give: 1})
	}
}

func (s *Scheduler) claimHosts(t *spec.Task) {
	if t.From != spec.NoNode && s.p.Nodes[t.From].Online {
		if r := s.powers.find(int(t.From)); r != 0 {
			s.resources[r].initial++
			s.claim(claim{resource: r, give: 1})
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
			r := s.resourceOf(&s.channels, len(s.ways.Channels), int(load.Channel), 0, c.Limit-c.Slack.Withheld(s.truth))
			s.claim(claim{resource: r, take: load.Amount, give: load.Amount, checks: true})
		}
	}
}

// A cumulativeUse is what an actor does to one Cumulative.
type cumulativeUse struct {
	term         int32
	raise, lower int64
}

func (s *Scheduler) claimCumulatives(t *spec.Task) {
	for _, use := range s.uses.Of(s.actorIndex(t.Actor)) {
		if c := &s.p.Cumulatives[use.term]; c.Guard.Holds(s.truth) {
			r := s.resourceOf(&s.cumulatives, len(s.p.Cumulatives), int(use.term), c.Initial, c.Limit-c.Slack.Withheld(s.truth))
			s.claim(claim{resource: r, take: use.raise, give: use.lower, checks: use.raise > 0})
		}
	}
}
