// Package schedule gives times to the tasks of a placement.
//
// It is a list scheduler: time advances from event to event, and each task
// starts as soon as everything that it needs is there, the most useful first.
// A task that cannot start waits on the one resource that stopped it, so the work
// follows the number of tasks and not the size of the cluster.
//
// The first pass ignores deadlines and aims at a low sum of ends. If it leaves
// tasks late or stuck, a few more passes put those and what they wait for first.
// The last resort is an order that is found from the end.
package schedule

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Scheduler schedules task lists of one problem. It serves one goroutine.
type Scheduler struct {
	p    *spec.Problem
	ways *spec.Ways
	stop func() bool

	uses      spec.Lists[int32, cumulativeUse] // by actorIndex
	poolLoads []int64
	isolating []int32 // the continuous exclusive Apart terms

	tasks     []spec.Task
	truth     []bool
	plans     []plan  // by task
	states    []state // by task
	stopsOver bool

	resources                                       []resource
	claims                                          []claim
	pools, powers, cumulatives, channels, crowdings numbered
	rooms                                           rooms
	zones                                           map[zoneKey]int32
	exclusive                                       map[spec.Node][]int32
	classes                                         []int32
	cells                                           map[zoneKey]int32     // of Crowdings
	isolated                                        map[spec.Node][]int32 // the exclusive Crowdings that have a cell there

	taskOf []int32 // by actorIndex, one more than the first task; nil if no term asks
	actors []int32 // the entries of taskOf that are set
	edges  []edge

	events, ready queue
	parked        []int32
	byStart       []int32
	best          []state // of the best pass, if another has followed it
	replayed      []spec.Task
	faulty        []int32

	// Work counts the steps of all runs so far.
	Work int
	// stopped tells that stop has returned true; it is asked again once Work reaches nextPoll.
	stopped  bool
	nextPoll int
}

// A plan is what every pass knows of a task.
type plan struct {
	firstClaim, endClaim int32
	// Tasks that a Sync binds start as one bundle. Only its leader is queued.
	leader, nextInBundle int32
	offset               int // from the start of the bundle

	// These are the leader's, for the whole bundle.
	earliest, due int // starts
	predecessors  int32
	firstEdge     int32
	priority      float64
	urgent        bool
}

// state is what one pass knows of a task.
type state struct {
	start int
	late  bool
	// These are the leader's, for the whole bundle.
	release      int
	predecessors int32 // that have not started
	blocker      int32 // the resource on which it waited last
	cause        int32
}

const none = -1

// New returns a scheduler that finds routes through ways. Soon after stop returns
// true, it leaves the tasks that it has not timed yet stuck.
func New(p *spec.Problem, ways *spec.Ways, stop func() bool) *Scheduler {
	s := &Scheduler{
		p: p, ways: ways, stop: stop, poolLoads: make([]int64, len(p.Pools)),
		zones: map[zoneKey]int32{}, exclusive: map[spec.Node][]int32{},
		cells: map[zoneKey]int32{}, isolated: map[spec.Node][]int32{},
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
	s.run()
	outcome := s.judge()
	if !outcome.Valid() {
		outcome = s.retry(outcome)
	}
	return outcome
}

// Holds reports whether the tasks, which must reach a placement that respects
// every term, can run at the times that they have. It leaves them unchanged.
func (s *Scheduler) Holds(tasks []spec.Task, truth []bool) bool {
	s.replayed = append(s.replayed[:0], tasks...)
	s.begin(s.replayed, truth)
	for i := range tasks {
		if tasks[i].Start < tasks[i].Lead || tasks[i].Leg == spec.FromStop && tasks[i].Start < tasks[i-1].End() {
			return false
		}
		s.plans[i].earliest = tasks[i].Start
	}
	s.run()
	return s.judge().Valid() && slices.Equal(s.tasks, tasks)
}

func (s *Scheduler) begin(tasks []spec.Task, truth []bool) {
	s.tasks, s.truth, s.edges, s.stopped = tasks, truth, s.edges[:0], false
	s.plans = slices.Grow(s.plans[:0], len(tasks))
	for i := range tasks {
		s.plans = append(s.plans, plan{leader: int32(i), nextInBundle: none, firstEdge: none, due: spec.Never})
	}
	s.indexTasks()
	s.collectClaims()
	s.spend(2 * len(tasks))
}

// pollWork is the work between two calls of stop.
const pollWork = 1 << 14

// spend counts work, and heeds stop.
func (s *Scheduler) spend(work int) {
	if s.Work += work; s.Work >= s.nextPoll {
		s.nextPoll, s.stopped = s.Work+pollWork, s.stopped || s.stop()
	}
}
