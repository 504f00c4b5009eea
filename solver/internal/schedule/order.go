package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An edge has a bundle start at least lag after another.
type edge struct {
	to, next int32
	lag      int
}

// A mark is an instant of a task that happens, or of the origin.
type mark struct {
	task  int32 // none for the origin
	delay int   // from the task's start
}

// mark finds an instant. Of a stop-over, the start is the first leg's unless lastLeg is set.
func (s *Scheduler) mark(i spec.Instant, lastLeg bool) (m mark, happens bool) {
	if i.Actor == spec.Origin() {
		return mark{task: none}, true
	}
	if m.task, happens = s.taskOf[i.Actor]; !happens {
		return m, false
	}
	if s.tasks[m.task].Leg == spec.ToStop && (lastLeg || i.End) {
		m.task++
	}
	if i.End {
		m.delay = s.tasks[m.task].Length
	}
	return m, true
}

func (s *Scheduler) eachOrder(visit func(earlier, later mark, gap int)) {
	for i := range s.p.Orders {
		o := &s.p.Orders[i]
		earlier, first := s.mark(o.Earlier, false)
		later, second := s.mark(o.Later, false)
		if first && second && o.Guard.Holds(s.truth) {
			visit(earlier, later, o.Gap)
		}
	}
}

// eachSync visits pairs of instants that must coincide.
func (s *Scheduler) eachSync(visit func(a, b mark)) {
	for i := range s.p.Syncs {
		sync := &s.p.Syncs[i]
		if !sync.Guard.Holds(s.truth) {
			continue
		}
		var first mark
		found := false
		for _, instant := range sync.Instants {
			if m, happens := s.mark(instant, true); happens && found {
				visit(first, m)
			} else if happens {
				first, found = m, true
			}
		}
	}
}

// bundle joins the tasks that must coincide. A bundle takes all that it needs
// when its first task starts: that is safe, though it may miss a schedule.
func (s *Scheduler) bundle() {
	s.eachSync(func(a, b mark) {
		if a.task == none || b.task == none || s.states[a.task].leader == s.states[b.task].leader {
			return
		}
		if s.inBundle(a) < s.inBundle(b) {
			a, b = b, a // the bundle that starts first leads
		}
		leader, follower, shift := s.states[a.task].leader, s.states[b.task].leader, s.inBundle(a)-s.inBundle(b)
		last := follower
		for task := follower; task != none; task = s.states[task].nextInBundle {
			s.states[task].leader, last = leader, task
			s.states[task].offset += shift
		}
		s.states[last].nextInBundle, s.states[leader].nextInBundle = s.states[leader].nextInBundle, follower
	})
}

// inBundle returns the time from the start of a mark's bundle to the mark.
func (s *Scheduler) inBundle(m mark) int {
	if m.task == none {
		return 0
	}
	return s.states[m.task].offset + m.delay
}

// link turns orders into edges, releases and latest starts.
func (s *Scheduler) link() {
	for i := range s.tasks {
		t := &s.tasks[i]
		s.order(mark{task: none}, mark{task: int32(i)}, t.Lead)
		if t.Leg == spec.FromStop {
			s.order(mark{int32(i - 1), s.tasks[i-1].Length}, mark{task: int32(i)}, 0)
		}
	}
	s.eachOrder(s.order)
	// What an urgent task waits for is as urgent.
	for changed, passes := true, 0; changed && len(s.edges) > 0 && passes < 16; passes++ {
		changed = false
		for i := range slices.Backward(s.states) {
			st := &s.states[i]
			for e := st.firstEdge; e != none; e = s.edges[e].next {
				if due := s.states[s.edges[e].to].due; due != spec.Never && due-s.edges[e].lag < st.due {
					st.due, changed = due-s.edges[e].lag, true
				}
			}
		}
	}
}

func (s *Scheduler) order(earlier, later mark, gap int) {
	lag := s.inBundle(earlier) + gap - s.inBundle(later)
	switch {
	case earlier.task == none && later.task == none:
	case earlier.task == none:
		to := &s.states[s.states[later.task].leader]
		to.release = max(to.release, lag)
	case later.task == none:
		from := &s.states[s.states[earlier.task].leader]
		from.due = min(from.due, -lag)
	case s.states[earlier.task].leader != s.states[later.task].leader:
		from, to := &s.states[s.states[earlier.task].leader], s.states[later.task].leader
		s.edges = append(s.edges, edge{to, from.firstEdge, lag})
		from.firstEdge = int32(len(s.edges) - 1)
		s.states[to].predecessors++
	}
}
