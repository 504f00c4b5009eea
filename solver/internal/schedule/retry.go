package schedule

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// retries is how many passes may follow the first. More meet few more limits.
const retries = 4

// retry follows a pass that is not valid with a few more, and keeps the best.
func (s *Scheduler) retry(last Outcome) (best Outcome) {
	s.explainStuck(last)
	best, s.best = last, append(s.best[:0], s.states...)
	for range retries {
		if last.Lateness > 0 {
			s.promoteLate()
		}
		delayed := last.Stuck > 0 && s.delayTakers()
		if !delayed && last.Lateness == 0 || s.stopped {
			break
		}
		s.run()
		last = s.judge()
		if last.Valid() {
			return last
		}
		if last.less(best) {
			s.explainStuck(last)
			best, s.best = last, append(s.best[:0], s.states...)
		}
	}
	if best.Stuck > 0 && !s.stopped && s.orderBackward() {
		s.run()
		if last = s.judge(); last.Stuck == 0 {
			return last
		}
	}
	s.states, s.best = s.best, s.states
	return s.judge()
}

// delayTakers has the tasks that took for good what a stuck task waits for start
// after it, and reports whether there are any.
func (s *Scheduler) delayTakers() (delayed bool) {
	for i := range s.resources {
		s.resources[i].waiter = none
	}
	for _, i := range s.faulty {
		if st := &s.states[i]; st.start == spec.Unscheduled && st.blocker != 0 {
			s.resources[st.blocker].waiter = i
		}
	}
	for i := range s.tasks {
		if s.states[i].start == spec.Unscheduled {
			continue
		}
		for _, c := range s.claimsOf(int32(i)) {
			if waiter := s.resources[c.resource].waiter; waiter != none && c.take > c.give {
				s.addEdge(waiter, s.plans[i].leader, 0)
				delayed = true
				break
			}
		}
	}
	s.spend(len(s.tasks) + (len(s.resources)+len(s.claims))/claimsPerWork)
	return delayed
}

// urgency is taken off a due date to make a priority that precedes all others.
const urgency = 1 << 40

// promoteLate makes urgent the bundles that started after their due date, and
// passes that date back to what they waited for. Urgent bundles go first, by due
// date. The others keep the order that serves the sum of ends.
func (s *Scheduler) promoteLate() {
	for i := range s.resources {
		s.resources[i].due = spec.Never
	}
	for _, leader := range s.lastToFirst() {
		p, st := &s.plans[leader], &s.states[leader]
		p.due = s.dueDate(leader)
		if lateness := st.start - p.due; lateness > 0 {
			if p.urgent && st.late {
				p.due -= lateness // it must overtake other urgent bundles
			}
			p.urgent = true
		}
		if !p.urgent {
			continue
		}
		p.priority = float64(p.due) - urgency
		for task := leader; task != none; task = s.plans[task].nextInBundle {
			for _, c := range s.claimsOf(task) {
				if r := &s.resources[c.resource]; c.waited {
					r.due = min(r.due, p.due)
				}
			}
		}
	}
	s.spend(4*len(s.tasks) + (len(s.resources)+2*len(s.claims))/claimsPerWork)
}

// lastToFirst lists the bundles that have started, each before those that it waited for.
func (s *Scheduler) lastToFirst() []int32 {
	s.byStart = s.byStart[:0]
	for i := range s.plans {
		if s.plans[i].leader == int32(i) && s.states[i].start != spec.Unscheduled {
			s.byStart = append(s.byStart, int32(i))
		}
	}
	slices.SortFunc(s.byStart, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.states[b].start, s.states[a].start), cmp.Compare(a, b))
	})
	return s.byStart
}

// dueDate returns the latest start at which a bundle is in time, for itself and for the bundles that wait for it.
func (s *Scheduler) dueDate(leader int32) int {
	due := s.plans[leader].due
	for e := s.plans[leader].firstEdge; e != none; e = s.edges[e].next {
		due = min(due, s.plans[s.edges[e].to].due-s.edges[e].lag)
	}
	for task := leader; task != none; task = s.plans[task].nextInBundle {
		end := s.p.MaxEnd
		for _, c := range s.claimsOf(task) {
			if c.give > c.take {
				end = min(end, s.resources[c.resource].due)
			}
		}
		due = min(due, end-s.plans[task].offset-s.tasks[task].Length)
	}
	return due
}
