// Package search finds and improves placements by local search.
//
// It starts from the cluster as it is and touches only what must change. Every
// term is evaluated incrementally and has a weight. A step repairs one broken
// term by its cheapest move, even if that breaks another: the term's weight then
// rises to what the move cost, as in an auction, and ejection chains form by
// themselves. To improve a plan, the search undoes a small part of it and repairs.
package search

import (
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// State is a placement under search. It serves one goroutine.
type State struct {
	p         *spec.Problem
	ways      *spec.Ways
	scheduler *schedule.Scheduler
	rng       *rand.Rand
	*scales
	bound    *bound.Bound
	foreseen []bool // by VM: whether the bound has it move

	host     []spec.Node // NoNode for a VM that does not run, or is lifted
	movers   indexSet[spec.VM]
	spots    []spot // of the movers, in their order
	arrivals [][]spec.VM
	guests   []int32
	stops    map[spec.Node]int // how many VMs stop over on each node
	online   []bool
	switched indexSet[spec.Node]
	truth    []bool

	// room is what each node has left at the end, and spare what it would have
	// at time 0 if every arrival started then. Both are indexed by Slot.
	room, spare []int64
	traffic     []traffic
	terms

	// cost is that of the placement if no task had to wait.
	cost spec.Cost
	// energy is the cost plus the weighted harm, in one number. Only its changes count.
	energy float64

	// stranded lists the VMs that no single move takes anywhere that they may be.
	stranded []spec.VM

	tangle  *spec.Solution
	tangled int // how many of its tasks are stuck

	journal []change
	chain   chain
	// A VM or a variable is left alone until the step that it is frozen to.
	step                         int32
	vmThaw, nodeThaw, choiceThaw []int32

	quest quest
	tasks []spec.Task
	bias  map[spec.VM]float64
	roam
	scratch
	steps int
}

// A spot is where a VM ends, and how it gets there.
type spot struct {
	node, via spec.Node
	way       spec.Way // of both legs together, for a stop-over
}

func nowhere() spot { return spot{node: spec.NoNode, via: spec.NoNode} }

func (s *State) home(v spec.VM) spot { return spot{node: s.p.VMs[v].Home(), via: spec.NoNode} }

// traffic is what the movers put on a channel.
type traffic struct{ amount, time int64 }

// scratch holds lists that are reused from call to call.
type scratch struct {
	culprits          []culprit
	toggles           []change
	lifted            []spec.VM // the smallest first, once sorted
	listed            []spec.VM
	ejected, covering []spec.VM
	offers            []offer
	need              []int64
	leavers           []leaver
	waitingOn         []spec.Node
	visits            int // left to the estimate under way
	onNode            []spec.VM
}

// New returns the state in which nothing moves and no VM has arrived yet.
func New(p *spec.Problem, b *bound.Bound, seed, stream uint64) *State {
	s := &State{
		p: p, ways: p.NewWays(), rng: rand.New(rand.NewPCG(seed, stream)),
		host: make([]spec.Node, len(p.VMs)), movers: newIndexSet[spec.VM](len(p.VMs)),
		arrivals: make([][]spec.VM, len(p.Nodes)), guests: make([]int32, len(p.Nodes)),
		online: make([]bool, len(p.Nodes)), switched: newIndexSet[spec.Node](len(p.Nodes)),
		truth: make([]bool, len(p.Atoms)),
		room:  slices.Clone(p.HomeRoom), spare: slices.Clone(p.StartRoom),
		vmThaw: make([]int32, len(p.VMs)), nodeThaw: make([]int32, len(p.Nodes)), choiceThaw: make([]int32, len(p.Atoms)),
		cost: p.Objective.Base, stops: map[spec.Node]int{}, bias: map[spec.VM]float64{}, roam: roam{reordered: spec.NoVM},
	}
	s.scheduler, s.scales = schedule.New(p, s.ways), measure(p, s.ways)
	s.bound, s.foreseen = b, make([]bool, len(p.VMs))
	for _, v := range slices.Concat(b.Forced, b.Expected) {
		s.foreseen[v] = true
	}
	s.traffic = make([]traffic, len(s.ways.Channels))
	for v := range p.VMs {
		if s.host[v] = p.VMs[v].Home(); s.host[v] != spec.NoNode {
			s.guests[s.host[v]]++
		}
	}
	for _, v := range p.Changing {
		if !p.VMs[v].Runs() {
			s.pay(p.Objective.Ends, int64(p.VMs[v].Duration))
		}
	}
	for n := range p.Nodes {
		if s.online[n] = p.Nodes[n].Default(); s.online[n] != p.Nodes[n].Online {
			s.switched.add(spec.Node(n))
			s.pay(p.Objective.Ends, int64(p.Nodes[n].Duration))
		}
	}
	s.evaluateAtoms()
	s.evaluateTerms()
	return s
}

// evaluateAtoms gives each variable the value that costs least by itself.
func (s *State) evaluateAtoms() {
	for i := range s.p.Atoms {
		switch a := &s.p.Atoms[i]; a.Kind {
		case spec.Constant:
			s.truth[i] = true
		case spec.Online:
			s.truth[i] = s.online[a.Node]
		case spec.Choice:
			s.truth[i] = s.feeStake(int32(i)) < 0
		default:
			s.truth[i] = a.OfVM(s.p.VMs[a.VM].Source, spec.NoNode, s.host[a.VM])
		}
	}
	for _, fee := range s.p.Objective.Fees {
		if fee.Lit.Holds(s.truth) {
			s.pay(fee.Rank, fee.Weight)
		}
	}
	for i := range s.p.Objective.Excesses {
		e := &s.p.Objective.Excesses[i]
		s.pay(e.Rank, e.Of(s.load(e.Node, e.Dimension)))
	}
}

// Work returns the effort spent so far, in steps of some ten nanoseconds.
func (s *State) Work() int { return s.steps + 4*s.scheduler.Work }

func (s *State) pay(rank spec.Rank, amount int64) {
	s.cost[rank] += amount
	s.energy += times(amount, s.worth[rank])
}

func (s *State) load(n spec.Node, dimension int) int64 {
	return s.p.Dimensions[dimension].Final[n] - s.room[s.p.Slot(n)+dimension]
}

func (s *State) spotOf(v spec.VM) spot {
	if i, moves := s.movers.index(v); moves {
		return s.spots[i]
	}
	return spot{node: s.host[v], via: spec.NoNode}
}

// stays reports whether v is at home, with no task.
func (s *State) stays(v spec.VM) bool { return s.host[v] != spec.NoNode && !s.movers.has(v) }

// appendGuests lists the VMs that end on n.
func (s *State) appendGuests(list []spec.VM, n spec.Node) []spec.VM {
	for _, v := range s.p.Residents.Of(n) {
		if s.stays(v) {
			list = append(list, v)
		}
	}
	return append(list, s.arrivals[n]...)
}

// indexSet is a set of small integers with constant-time changes and a dense list.
type indexSet[T ~int32] struct {
	list  []T
	place []int32 // one more than the index in list
}

func newIndexSet[T ~int32](size int) indexSet[T] { return indexSet[T]{place: make([]int32, size)} }

func (x *indexSet[T]) has(item T) bool { return x.place[item] != 0 }

func (x *indexSet[T]) index(item T) (int, bool) { return int(x.place[item]) - 1, x.has(item) }

func (x *indexSet[T]) add(item T) {
	if !x.has(item) {
		x.list = append(x.list, item)
		x.place[item] = int32(len(x.list))
	}
}

// remove puts the last item in the place of the removed one.
func (x *indexSet[T]) remove(item T) {
	if i, ok := x.index(item); ok {
		last := x.list[len(x.list)-1]
		x.list[i], x.place[last] = last, int32(i+1)
		x.list, x.place[item] = x.list[:len(x.list)-1], 0
	}
}
