package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Outcome says how far a schedule is from being valid.
type Outcome struct {
	// Stuck counts the tasks that wait for ever, and so are left Unscheduled.
	Stuck int
	// Lateness is the total time by which the others miss MaxEnd, orders and syncs.
	Lateness int
}

// Valid reports whether the schedule respects every term.
func (o Outcome) Valid() bool { return o == Outcome{} }

func (o Outcome) less(other Outcome) bool {
	return o.Stuck < other.Stuck || o.Stuck == other.Stuck && o.Lateness < other.Lateness
}

// Faulty returns the indexes of the tasks that the last schedule left stuck or
// late, in order. The next schedule overwrites them.
func (s *Scheduler) Faulty() []int32 { return s.faulty }

// Cause returns the task whose end let a task of the last schedule start or, if
// it is stuck, one that holds what it waits for. It returns -1 if there is none.
// The causes of stuck tasks may form a cycle.
func (s *Scheduler) Cause(task int32) int32 { return s.states[s.plans[task].leader].cause }

// judge gives the tasks the times of the last pass, measures them, and lists the faulty tasks.
func (s *Scheduler) judge() (o Outcome) {
	for i := range s.tasks {
		s.tasks[i].Start = s.states[i].start
	}
	require := func(earlier, later mark, gap int) {
		a, first := s.time(earlier)
		b, second := s.time(later)
		if miss := a + gap - b; first && second && miss > 0 {
			o.Lateness += miss
			s.markLate(earlier.task)
			s.markLate(later.task)
		}
	}
	s.eachOrder(require)
	s.eachSync(func(a, b mark) {
		require(a, b, 0)
		require(b, a, 0)
	})
	s.faulty = s.faulty[:0]
	for i := range s.tasks {
		t := &s.tasks[i]
		if t.Start == spec.Unscheduled {
			o.Stuck++
		} else if miss := t.End() - s.p.MaxEnd; miss > 0 {
			o.Lateness += miss
			s.markLate(int32(i))
		}
		if t.Start == spec.Unscheduled || s.states[i].late {
			s.faulty = append(s.faulty, int32(i))
		}
	}
	return o
}

func (s *Scheduler) markLate(task int32) {
	if task != none {
		s.states[task].late = true
	}
}

func (s *Scheduler) time(m mark) (time int, scheduled bool) {
	if m.task == none {
		return 0, true
	}
	start := s.tasks[m.task].Start
	return start + m.delay, start != spec.Unscheduled
}

// explainStuck gives each stuck bundle its cause: a stuck task that it must follow
// or that would make room for it, or else one that took the room for good.
func (s *Scheduler) explainStuck(o Outcome) {
	if o.Stuck == 0 {
		return
	}
	for i := range s.resources {
		s.resources[i].holder = none
	}
	for i := range s.tasks {
		stuck := s.tasks[i].Start == spec.Unscheduled
		for _, c := range s.claimsOf(int32(i)) {
			if r := &s.resources[c.resource]; stuck && c.give > c.take || !stuck && c.take > c.give && r.holder == none {
				r.holder = int32(i)
			}
		}
	}
	s.spend(len(s.tasks) + (len(s.resources)+len(s.claims))/claimsPerWork)
	for _, i := range s.faulty {
		if st := &s.states[i]; s.tasks[i].Start == spec.Unscheduled {
			if st.predecessors == 0 {
				st.cause = s.resources[st.blocker].holder
			}
			for e := s.plans[i].firstEdge; e != none; e = s.edges[e].next {
				s.states[s.edges[e].to].cause = i
			}
		}
	}
}

// Guards returns the guards, all of which hold, of the conditional terms that bear
// on the timing of the faulty tasks, and the next literal of their slack. Those of channels, which may hinder any
// task, come last.
func (s *Scheduler) Guards() (guards []spec.Lit) {
	if len(s.faulty) == 0 {
		return nil
	}
	p, listed := s.p, map[spec.Lit]bool{spec.True: true}
	add := func(guard spec.Lit, bears bool) {
		if bears && guard.Holds(s.truth) && !listed[guard] {
			guards, listed[guard] = append(guards, guard), true
		}
	}
	faulty := map[spec.Actor]bool{}
	for _, i := range s.faulty {
		t := &s.tasks[i]
		faulty[t.Actor] = true
		for _, use := range s.uses.Of(s.actorIndex(t.Actor)) {
			add(p.Cumulatives[use.term].Guard, true)
			add(p.Cumulatives[use.term].Slack.Cheapest(s.truth), true)
		}
		if t.To == spec.NoNode {
			continue
		}
		for _, m := range p.ApartsOf.Of(t.VM) {
			add(p.Aparts[m.Term].Guard, p.Aparts[m.Term].Continuous)
		}
		for _, term := range s.exclusive[t.To] {
			add(p.Aparts[term].Guard, true)
		}
		for _, pool := range p.PoolsAt.Of(t.To) {
			add(p.Pools[pool].Guard, p.Pools[pool].Continuous)
			add(p.Pools[pool].Slack.Cheapest(s.truth), true)
		}
		addCrowding := func(term int32) {
			add(p.Crowdings[term].Guard, true)
			add(p.Crowdings[term].Slack.Cheapest(s.truth), true)
		}
		for _, m := range p.CrowdingsOf.Of(t.VM) {
			addCrowding(m.Term)
		}
		for _, term := range s.isolated[t.To] {
			addCrowding(term)
		}
	}
	for _, o := range p.Orders {
		add(o.Guard, faulty[o.Earlier.Actor] || faulty[o.Later.Actor])
	}
	for _, sync := range p.Syncs {
		add(sync.Guard, slices.ContainsFunc(sync.Instants, func(i spec.Instant) bool { return faulty[i.Actor] }))
	}
	for _, carrier := range p.Carriers {
		add(carrier.Guard, true)
		add(carrier.Slack.Cheapest(s.truth), true)
	}
	s.Work += len(s.faulty) + len(p.Orders) + len(p.Syncs)
	return guards
}
