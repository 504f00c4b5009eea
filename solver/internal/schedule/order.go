package schedule

import "github.com/reseat-go/reseat/solver/internal/spec"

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

// indexTasks fills taskOf.
func (s *Scheduler) indexTasks() {
	if len(s.p.Orders) == 0 && len(s.p.Syncs) == 0 {
		return
	}
	if s.taskOf == nil {
		s.taskOf = make([]int32, len(s.p.VMs)+len(s.p.Nodes))
	}
	for _, actor := range s.actors {
		s.taskOf[actor] = 0
	}
	s.actors = s.actors[:0]
	for i := range s.tasks {
		if actor := s.actorIndex(s.tasks[i].Actor); s.tasks[i].Leg != spec.FromStop {
			s.taskOf[actor], s.actors = int32(i+1), append(s.actors, actor)
		}
	}
}

// mark finds an instant. Of a stop-over, the start is the first leg's unless lastLeg is set.
func (s *Scheduler) mark(i spec.Instant, lastLeg bool) (m mark, happens bool) {
	if i.Actor == spec.Origin() {
		return mark{task: none}, true
	}
	if m.task = s.taskOf[s.actorIndex(i.Actor)] - 1; m.task == none {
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
	s.spend(len(s.p.Orders) / 2)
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
		s.spend(len(sync.Instants) / 2)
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
		if a.task == none || b.task == none || s.plans[a.task].leader == s.plans[b.task].leader {
			return
		}
		if s.inBundle(a) < s.inBundle(b) {
			a, b = b, a // the bundle that starts first leads
		}
		leader, follower, shift := s.plans[a.task].leader, s.plans[b.task].leader, s.inBundle(a)-s.inBundle(b)
		last := follower
		for task := follower; task != none; task = s.plans[task].nextInBundle {
			s.plans[task].leader, last = leader, task
			s.plans[task].offset += shift
		}
		s.plans[last].nextInBundle, s.plans[leader].nextInBundle = s.plans[leader].nextInBundle, follower
	})
}

// inBundle returns the time from the start of a mark's bundle to the mark.
func (s *Scheduler) inBundle(m mark) int {
	if m.task == none {
		return 0
	}
	return s.plans[m.task].offset + m.delay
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
}

func (s *Scheduler) order(earlier, later mark, gap int) {
	lag := s.inBundle(earlier) + gap - s.inBundle(later)
	switch {
	case earlier.task == none && later.task == none:
	case earlier.task == none:
		to := &s.plans[s.plans[later.task].leader]
		to.earliest = max(to.earliest, lag)
	case later.task == none:
		from := &s.plans[s.plans[earlier.task].leader]
		from.due = min(from.due, -lag)
	case s.plans[earlier.task].leader != s.plans[later.task].leader:
		s.addEdge(s.plans[earlier.task].leader, s.plans[later.task].leader, lag)
	}
}

func (s *Scheduler) addEdge(from, to int32, lag int) {
	s.edges = append(s.edges, edge{to, s.plans[from].firstEdge, lag})
	s.plans[from].firstEdge = int32(len(s.edges) - 1)
	s.plans[to].predecessors++
}
