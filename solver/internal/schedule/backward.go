package schedule

// orderBackward looks for an order in which the tasks can run one at a time, by undoing
// them from the last. That is easy where the passes fail: when nodes end fuller than they
// start. It then has those that take a resource for good start in that order, in place
// of any delays so far. It reports whether it found one.
func (s *Scheduler) orderBackward() bool {
	order := s.undoAll()
	if len(order) < len(s.tasks) {
		return false
	}
	s.edges = s.edges[:0]
	for i := range s.plans {
		s.plans[i].firstEdge, s.plans[i].predecessors = none, 0
	}
	s.link()
	for i := range s.resources {
		s.resources[i].waiter = none
	}
	for _, task := range order {
		leader := s.plans[task].leader
		for _, c := range s.claimsOf(task) {
			if r := &s.resources[c.resource]; c.take > c.give {
				if r.waiter != none && r.waiter != leader {
					s.addEdge(leader, r.waiter, 0)
				}
				r.waiter = leader
			}
		}
	}
	return true
}

// undoAll lists, from the last, the tasks that it can undo.
func (s *Scheduler) undoAll() (undone []int32) {
	takers := make([]int32, len(s.resources))
	for i := range s.resources {
		r := &s.resources[i]
		r.load, r.waiting, takers[i] = r.initial, r.waiting[:0], r.takers
	}
	for _, c := range s.claims {
		s.resources[c.resource].load += c.take - c.give
	}
	pending := make(queue, len(s.tasks))
	for i := range pending {
		pending[i].task = int32(i)
	}
next:
	for len(pending) > 0 && !s.stopped {
		e := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		claims := s.claimsOf(e.task)
		s.spend(2 + len(claims)/claimsPerWork)
		for _, c := range claims {
			// What it frees may be over the limit before it, but not while an earlier task needs some.
			if r := &s.resources[c.resource]; c.give > c.take && takers[c.resource] > 0 && r.load+c.give-c.take > r.limit {
				r.waiting = append(r.waiting, e)
				continue next
			}
		}
		undone = append(undone, e.task)
		for _, c := range claims {
			r := &s.resources[c.resource]
			r.load += c.give - c.take
			if c.checks {
				takers[c.resource]--
				pending, r.waiting = append(pending, r.waiting...), r.waiting[:0]
			}
		}
	}
	return undone
}
