// Package schedule gives times to the tasks of a placement.
//
// It is a list scheduler: time advances from event to event, and each task
// starts as soon as everything that it needs is there, the most useful first.
// A task that cannot start waits on the one resource that stopped it, so the work
// follows the number of tasks and not the size of the cluster.
package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Scheduler schedules task lists of one problem. It serves one goroutine.
type Scheduler struct {
	p    *spec.Problem
	ways *spec.Ways

	uses      spec.Lists[int32, cumulativeUse] // by actorIndex
	poolLoads []int64
	isolating []int32 // the continuous exclusive Apart terms

	tasks     []spec.Task
	truth     []bool
	states    []state
	stopsOver bool

	resources                                   []resource
	claims                                      []claim
	rooms, pools, powers, cumulatives, channels numbered
	zones                                       map[zoneKey]int32
	exclusive                                   map[spec.Node][]int32
	classes                                     []int32

	taskOf map[spec.Actor]int32
	edges  []edge

	events, ready queue
	parked        []int32
	taken         []*claim
	replayed      []spec.Task
	faulty        []int32
	// Work counts the steps of all runs so far.
	Work int
}

type cumulativeUse struct {
	term         int32
	raise, lower int64
}

// state is what a run knows of a task.
type state struct {
	firstClaim, endClaim int32
	// Tasks that a Sync binds start as one bundle. Only its leader is queued.
	leader, nextInBundle int32
	offset               int // from the start of the bundle
	// These are the leader's, for the whole bundle.
	release, due int
	predecessors int32
	firstEdge    int32
	priority     float64
	wokenBy      int32 // the resource on which it waited last
	cause        int32
	// lateness is the most by which the task misses a term.
	lateness int
}

const none = -1

// New returns a scheduler that finds routes through ways.
func New(p *spec.Problem, ways *spec.Ways) *Scheduler {
	s := &Scheduler{
		p: p, ways: ways, poolLoads: make([]int64, len(p.Pools)),
		zones: map[zoneKey]int32{}, exclusive: map[spec.Node][]int32{}, taskOf: map[spec.Actor]int32{},
	}
	s.uses = spec.ListsOf(len(p.VMs)+len(p.Nodes), func(add func(int32, cumulativeUse)) {
		for i := range p.Cumulatives {
			for _, use := range p.Cumulatives[i].Uses {
				add(s.actorIndex(use.Actor), cumulativeUse{int32(i), use.Raise, use.Lower})
			}
		}
	})
	for i := range p.Pools {
		if p.Pools[i].Continuous {
			s.poolLoads[i] = p.StartLoad(&p.Pools[i])
		}
	}
	for i := range p.Aparts {
		if p.Aparts[i].Exclusive && p.Aparts[i].Continuous {
			s.isolating = append(s.isolating, int32(i))
		}
	}
	return s
}

func (s *Scheduler) actorIndex(a spec.Actor) int32 {
	if a.VM != spec.NoVM {
		return int32(a.VM)
	}
	return int32(len(s.p.VMs)) + int32(a.Node)
}

// Schedule sets the start of the tasks, which must reach a placement that
// respects every term. Bias, unless nil, multiplies each task's priority, the
// least of which goes first.
func (s *Scheduler) Schedule(tasks []spec.Task, truth []bool, bias func(*spec.Task) float64) Outcome {
	s.begin(tasks, truth)
	s.bundle()
	s.link()
	s.prioritize(bias)
	for i := range tasks {
		tasks[i].Start = spec.Unscheduled
	}
	s.run()
	return s.judge()
}

// Holds reports whether the tasks, which must reach a placement that respects
// every term, can run at the times that they have. It leaves them unchanged.
func (s *Scheduler) Holds(tasks []spec.Task, truth []bool) bool {
	s.begin(append(s.replayed[:0], tasks...), truth)
	s.replayed = s.tasks
	for i := range tasks {
		if tasks[i].Start < tasks[i].Lead || tasks[i].Leg == spec.FromStop && tasks[i].Start < tasks[i-1].End() {
			return false
		}
		s.states[i].release, s.tasks[i].Start = tasks[i].Start, spec.Unscheduled
	}
	s.run()
	return slices.Equal(s.tasks, tasks) && s.judge().Valid()
}

func (s *Scheduler) begin(tasks []spec.Task, truth []bool) {
	s.tasks, s.truth, s.edges, s.states = tasks, truth, s.edges[:0], slices.Grow(s.states[:0], len(tasks))
	for i := range tasks {
		s.states = append(s.states, state{leader: int32(i), nextInBundle: none, firstEdge: none, cause: none, due: spec.Never})
	}
	clear(s.taskOf)
	if len(s.p.Orders) > 0 || len(s.p.Syncs) > 0 {
		for i := range tasks {
			if tasks[i].Leg != spec.FromStop {
				s.taskOf[tasks[i].Actor] = int32(i)
			}
		}
	}
	s.collectClaims()
	s.Work += 4*len(tasks) + len(s.claims) + len(s.p.Orders)
}

func (s *Scheduler) claimsOf(task int32) []claim {
	return s.claims[s.states[task].firstClaim:s.states[task].endClaim]
}

// prioritize puts first the tasks that take little, for a short time, and
// unblock many others.
func (s *Scheduler) prioritize(bias func(*spec.Task) float64) {
	for i := range s.tasks {
		var hogs, unblocks float64
		for _, c := range s.claimsOf(int32(i)) {
			g := &s.resources[c.resource]
			if g.load+g.demand <= g.limit {
				continue
			}
			share := float64(c.take) / float64(max(g.limit, g.demand/int64(max(1, g.takers)), 1))
			switch {
			case c.give > 0 && c.take > 0:
				// The conversion forbids a fused multiply-add, which would round otherwise on some processors.
				hogs += float64(share * float64(s.tasks[i].Length))
			case c.give > 0:
				unblocks += float64(g.takers) / float64(g.givers)
			default:
				hogs += share
			}
		}
		if s.states[i].firstEdge != none {
			unblocks++
		}
		priority := hogs / (1 + unblocks)
		if bias != nil {
			priority *= bias(&s.tasks[i])
		}
		s.states[s.states[i].leader].priority += priority
	}
	for i := range s.states {
		if st := &s.states[i]; st.due != spec.Never {
			st.priority = -1 / float64(1+max(0, st.due))
		}
	}
}

// An event is the release of a bundle, or the end of a task, whose index it
// holds as a complement.
func (s *Scheduler) run() {
	s.events, s.ready = s.events[:0], s.ready[:0]
	for i := range s.states {
		if st := &s.states[i]; st.leader == int32(i) && st.predecessors == 0 {
			s.release(int32(i), 0)
		}
	}
	for now := 0; ; {
		s.startReady(now)
		if len(s.events) == 0 {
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
	switch st := &s.states[leader]; {
	case st.release > now:
		s.events.push(entry{float64(st.release), leader})
	case st.priority == 0 && st.firstEdge == none && s.take(leader) == 0:
		s.start(leader, now) // it is in nobody's way
	default:
		s.ready.push(entry{st.priority, leader})
	}
}

func (s *Scheduler) startReady(now int) {
	for len(s.ready) > 0 {
		s.Work++
		leader := s.ready.pop().task
		st := &s.states[leader]
		woken, blocker := st.wokenBy, s.take(leader)
		if blocker == 0 {
			if woken != 0 {
				st.cause = s.resources[woken].holder
			}
			s.start(leader, now)
		} else {
			st.wokenBy = blocker
			s.parked = append(s.parked, leader)
		}
		// A resource wakes its waiters one by one, for as long as it has anything left.
		if woken != 0 {
			s.wake(woken)
		}
	}
	for _, leader := range s.parked {
		st := &s.states[leader]
		s.resources[st.wokenBy].waiting.push(entry{st.priority, leader})
	}
	s.parked = s.parked[:0]
}

func (s *Scheduler) wake(index int32) {
	if g := &s.resources[index]; len(g.waiting) > 0 && g.load+g.leastTake <= g.limit {
		s.ready.push(g.waiting.pop())
	}
}

// take has a bundle fill its resources, or returns the one that cannot hold it.
func (s *Scheduler) take(leader int32) (blocker int32) {
	s.taken = s.taken[:0]
	for task := leader; task != none; task = s.states[task].nextInBundle {
		claims := s.claimsOf(task)
		for i := range claims {
			c := &claims[i]
			s.fill(c, c.take)
			s.taken = append(s.taken, c)
			if g := &s.resources[c.resource]; c.checks && g.load-s.resources[c.own].load > g.limit {
				for _, undone := range s.taken {
					s.fill(undone, -undone.take)
				}
				return c.resource
			}
		}
	}
	return 0
}

func (s *Scheduler) fill(c *claim, amount int64) {
	s.resources[c.resource].load += amount
	if c.own != 0 {
		s.resources[c.own].load += amount
	}
}

func (s *Scheduler) start(leader int32, now int) {
	for task := leader; task != none; task = s.states[task].nextInBundle {
		t := &s.tasks[task]
		t.Start = now + s.states[task].offset
		if s.gives(task) {
			s.events.push(entry{float64(t.End()), ^task})
		}
	}
	for i := s.states[leader].firstEdge; i != none; i = s.edges[i].next {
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
	for i := range claims {
		if c := &claims[i]; c.give > 0 {
			s.fill(c, -c.give)
			s.resources[c.resource].holder = task
			s.wake(c.resource)
		}
	}
}
