package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// run is one pass. An event is the release of a bundle, or the end of a task,
// whose index it holds as a complement.
func (s *Scheduler) run() {
	s.events, s.ready, s.states = s.events[:0], s.ready[:0], slices.Grow(s.states[:0], len(s.plans))
	for i := range s.plans {
		p := &s.plans[i]
		s.states = append(s.states, state{start: spec.Unscheduled, release: p.earliest, predecessors: p.predecessors, cause: none})
	}
	for i := range s.resources {
		r := &s.resources[i]
		r.load, r.holder, r.waiting = r.initial, none, r.waiting[:0]
	}
	s.spend(len(s.tasks) + len(s.resources)/claimsPerWork)
	for i := range s.plans {
		if p := &s.plans[i]; p.leader == int32(i) && p.predecessors == 0 && !s.stopped {
			s.release(int32(i), 0)
		}
	}
	for now := 0; ; {
		s.startReady(now)
		if len(s.events) == 0 || s.stopped {
			return
		}
		now = int(s.events[0].key)
		for len(s.events) > 0 && int(s.events[0].key) == now {
			if task := s.events.pop().task; task < 0 {
				s.finish(^task)
			} else {
				s.release(task, now)
			}
		}
	}
}

func (s *Scheduler) release(leader int32, now int) {
	p := &s.plans[leader]
	if release := s.states[leader].release; release > now {
		s.events.push(entry{float64(release), leader})
		return
	}
	// A task that takes nothing scarce is in nobody's way, and needs no queue.
	if p.priority == 0 && p.firstEdge == none {
		if blocker := s.take(leader); blocker == 0 {
			s.start(leader, now)
			return
		}
	}
	s.ready.push(entry{p.priority, leader})
}

func (s *Scheduler) startReady(now int) {
	for len(s.ready) > 0 && !s.stopped {
		leader := s.ready.pop().task
		st := &s.states[leader]
		woken, blocker := st.blocker, s.take(leader)
		if blocker != 0 {
			st.blocker, s.parked = blocker, append(s.parked, leader)
		} else {
			if woken != 0 {
				st.cause = s.resources[woken].holder
			}
			s.start(leader, now)
		}
		// A resource wakes its waiters one by one, for as long as it has anything left.
		if woken != 0 {
			s.wake(woken)
		}
	}
	for _, leader := range s.parked {
		s.resources[s.states[leader].blocker].waiting.push(entry{s.plans[leader].priority, leader})
	}
	s.parked = s.parked[:0]
}

func (s *Scheduler) wake(index int32) {
	if r := &s.resources[index]; len(r.waiting) > 0 && r.load+r.leastTake <= r.limit {
		s.ready.push(r.waiting.pop())
	}
}

// take has a bundle fill its resources, or returns the one that cannot hold it.
func (s *Scheduler) take(leader int32) (blocker int32) {
	for task := leader; task != none; task = s.plans[task].nextInBundle {
		claims := s.claimsOf(task)
		for i := range claims {
			c := &claims[i]
			s.fill(c, c.take)
			if r := &s.resources[c.resource]; c.checks && r.load-s.resources[c.own].load > r.limit {
				c.waited = true
				s.untake(claims[:i+1])
				for earlier := leader; earlier != task; earlier = s.plans[earlier].nextInBundle {
					s.untake(s.claimsOf(earlier))
				}
				return c.resource
			}
		}
		s.spend(1 + len(claims)/claimsPerWork)
	}
	return 0
}

func (s *Scheduler) untake(claims []claim) {
	for i := range claims {
		s.fill(&claims[i], -claims[i].take)
	}
	s.spend(1 + 2*len(claims)/claimsPerWork)
}

func (s *Scheduler) fill(c *claim, amount int64) {
	if c.through != 0 {
		s.pour(c.through, amount)
		return
	}
	s.resources[c.resource].load += amount
	if c.own != 0 {
		s.resources[c.own].load += amount
	}
}

func (s *Scheduler) start(leader int32, now int) {
	for task := leader; task != none; task = s.plans[task].nextInBundle {
		s.states[task].start = now + s.plans[task].offset
		if s.gives(task) {
			s.events.push(entry{float64(s.states[task].start + s.tasks[task].Length), ^task})
		}
	}
	for i := s.plans[leader].firstEdge; i != none; i = s.edges[i].next {
		e := &s.edges[i]
		successor := &s.states[e.to]
		if now+e.lag > successor.release {
			successor.release, successor.cause = now+e.lag, leader
		}
		if successor.predecessors--; successor.predecessors == 0 {
			s.release(e.to, now)
		}
	}
}

func (s *Scheduler) gives(task int32) bool {
	for _, c := range s.claimsOf(task) {
		if c.give > 0 {
			return true
		}
	}
	return false
}

func (s *Scheduler) finish(task int32) {
	claims := s.claimsOf(task)
	s.spend(1 + len(claims)/claimsPerWork)
	for i := range claims {
		if c := &claims[i]; c.give > 0 {
			s.fill(c, -c.give)
			s.resources[c.resource].holder = task
			s.wake(c.resource)
		}
	}
}
