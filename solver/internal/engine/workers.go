package engine

import (
	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A strategy is what sets one searcher apart from the others.
type strategy struct {
	// temperature is that of the walk over the operators.
	temperature float64
	// heat multiplies the temperature at which an annealing starts.
	heat float64
	// packing is how it makes do with fewer nodes.
	packing search.Packing
}

// A searcher is a local search of its own. What it does in a step depends on the first
// open level of the cost, and it always goes on from the best plan of all.
type searcher struct {
	*optimizing
	strategy
	number int
	own    *search.Search

	annealer *search.Annealer
	// annealed is the cycle that the annealer is for.
	annealed int
	packer   *search.Packer
}

func (s *searcher) Step(work int) finding {
	if s.own == nil {
		s.own, s.annealed = s.newSearch(uint64(s.number)), -1
	}
	rank := s.openRank()
	switch {
	case s.anneals(rank):
		return finding{solution: s.anneal(rank, work)}
	case s.packs(rank):
		if solution, packing := s.packer.Pack(s.Solution, work); packing {
			return finding{solution: solution}
		}
	}
	return finding{solution: s.own.Improve(s.Solution, &s.Bound, work, s.temperature)}
}

// packs reports whether the step goes to emptying a node. Some are kept for the later
// levels, since nothing may tell that the last node is spared already.
func (s *searcher) packs(rank spec.Rank) bool {
	if rank >= s.p.Objective.TimeRank() || s.own.Gradual(rank) || s.cycle.progress > 1 || s.Steps%8 == 0 {
		return false
	}
	if s.packer == nil || s.packer.Rank() != rank {
		s.packer = s.own.NewPacker(s.packing, s.Solution, rank)
	}
	return s.packer != nil
}

// anneals reports whether the cycle is at its annealing, or has just passed it with a
// placement that was never brought to an end.
func (s *searcher) anneals(rank spec.Rank) bool {
	if rank >= s.p.Objective.TimeRank() || !s.own.Gradual(rank) {
		s.annealer = nil
		return false
	}
	if s.annealer == nil && s.annealed != s.cycle.number && s.cycle.progress <= 1 {
		s.annealer, s.annealed = s.own.NewAnnealer(s.Solution, rank), s.cycle.number
	}
	return s.annealer != nil
}

func (s *searcher) anneal(rank spec.Rank, work int) *spec.Solution {
	annealer := s.annealer
	if s.cycle.progress < 1 && s.annealed == s.cycle.number && annealer.Rank() == rank {
		annealer.Cool(s.cycle.progress, s.heat, work)
		return nil
	}
	solution, done := annealer.Finish(s.Solution, work)
	if done {
		s.annealer = nil
	}
	return solution
}

func (s *searcher) trace() {
	if s.own != nil {
		s.traceOperators(s.number, s.own)
	}
}

// scaled gives a worker a multiple of the others' work.
type scaled struct {
	worker
	factor int
}

func (s scaled) Step(work int) finding { return s.worker.Step(s.factor * work) }
