// Package search finds and improves placements by local search. It knows no kind
// of term or cost: package eval prices its changes and names its candidates.
//
// It starts from the cluster as it is, and has three phases. Construction inserts
// the VMs that need a host. Repair mends the violated terms, raising their weights
// until a remedy pays. Improvement anneals over a table of operators.
package search

import (
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Config says how to search.
type Config struct {
	// Seed and Stream decide every random choice.
	Seed, Stream uint64
	// Stop is asked often, and ends the call under way once it returns true.
	Stop func() bool
	// Without switches heuristics off, so that a test can show what each is worth.
	Without Heuristic
}

// Search is one local search. It serves one goroutine.
type Search struct {
	p       *spec.Problem
	bound   *bound.Bound
	a       *eval.Assignment
	ways    *spec.Ways
	rng     *rand.Rand
	stop    func() bool
	without Heuristic

	// waived has the wishes that Construct gave up.
	waived []eval.Term
	// cooled has the hosts that insertCool chose.
	cooled map[spec.VM]spec.Node
	// foreseen tells, by VM, whether the bound has it move.
	foreseen []bool
	bulks    bulks
	tabu     tabu
	chain    chain
	timing   timing
	walk     walk

	// These are reused from call to call.
	insertion  insertion
	ejection   ejection
	candidates eval.Candidates
	ranked     []rankedVM
	pending    []rankedVM // the VMs that wait to be inserted, the largest last
	remedy     remedy
	cursors    []heatCursor
	guests     []spec.VM
}

// New returns a search from the placement in which nothing moves.
func New(p *spec.Problem, b *bound.Bound, config Config) *Search {
	return newSearch(p, b, config, repairOverflow)
}

func newSearch(p *spec.Problem, b *bound.Bound, config Config, leastOverflow eval.Violation) *Search {
	s := &Search{
		p: p, bound: b, ways: p.NewWays(), rng: rand.New(rand.NewPCG(config.Seed, config.Stream)),
		stop: config.Stop, without: config.Without, foreseen: make([]bool, len(p.VMs)),
	}
	s.a = eval.New(p, s.ways, s.rng, leastOverflow)
	s.bulks, s.tabu = newBulks(p, s.a), newTabu(p, s.a)
	s.timing = timing{scheduler: schedule.New(p, s.ways, func() bool { return s.stop() }), bias: map[spec.VM]float64{}}
	for _, v := range slices.Concat(b.Forced, b.Expected) {
		s.foreseen[v] = true
	}
	return s
}

// Work returns the effort spent so far, in units of about ten nanoseconds.
func (s *Search) Work() int { return s.a.Work + schedulerWork*s.timing.scheduler.Work }

// Violation returns about how many VMs must still move for the terms to hold.
func (s *Search) Violation() float64 { return s.a.TotalRemaining() }

// Gradual reports whether single moves change a level of the cost, so that it can be annealed.
func (s *Search) Gradual(rank spec.Rank) bool { return s.a.Gradual(rank) }

func (s *Search) uses(h Heuristic) bool { return s.without&h == 0 }

// within reports whether the search may go on towards a limit on its Work.
func (s *Search) within(limit int) bool { return s.Work() < limit && !s.stop() }

// oneIn returns true once in so many calls, on average.
func (s *Search) oneIn(n int) bool { return s.rng.IntN(n) == 0 }

func draw[T any](s *Search, items []T) T { return items[s.rng.IntN(len(items))] }

// mayStay reports whether v can do without a move, whatever the other VMs do.
func (s *Search) mayStay(v spec.VM) bool {
	home := s.p.VMs[v].Home()
	return home != spec.NoNode && s.p.Allows(v, home)
}

// spotOn returns the quickest way for v to end on n, if it may.
func (s *Search) spotOn(v spec.VM, n spec.Node) (at eval.Spot, possible bool) {
	switch {
	case !s.p.Allows(v, n):
		return at, false
	case n == s.p.VMs[v].Home():
		return s.a.Home(v), true
	}
	way, err := s.ways.Quickest(v, n)
	s.a.Work += len(s.ways.Loads)
	return eval.Direct(n, way), err == nil
}
