package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/exact"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// First searches for any plan, for about that much work. It returns nil if it
// finds none; a later call goes on from there.
func (s *Search) First(work int, stopOvers bool) *spec.Solution {
	limit := s.Work() + work
	for s.repair(limit) {
		outcome := s.schedule()
		s.noteIfNearest(outcome)
		if outcome.Stuck > 0 && stopOvers {
			outcome = s.addStopOvers(outcome, limit)
		}
		if outcome.Stuck == 0 && outcome.Lateness > 0 {
			outcome = s.hasten(outcome, limit)
		}
		for !outcome.Valid() && s.Work() >= limit && !s.stop() && s.waiveTiming() {
			outcome = s.schedule()
		}
		if outcome.Valid() {
			return s.snapshot()
		}
		if !s.within(limit) {
			break
		}
		s.breakDeadlocks()
	}
	return nil
}

// noteIfNearest keeps the last schedule if it is the nearest to a valid one so far.
func (s *Search) noteIfNearest(outcome schedule.Outcome) {
	t, faulty := &s.timing, s.timing.scheduler.Faulty()
	if outcome.Valid() || t.nearest != nil && len(faulty) > t.faults || s.a.Cost()[spec.StopOvers] > 0 {
		return
	}
	t.nearest, t.faults = s.snapshot(), len(faulty)
	for _, i := range faulty {
		t.nearest.Tasks[i].Start = spec.Unscheduled
	}
}

// HasPlaced reports whether First has met a valid placement, though it could not time it.
func (s *Search) HasPlaced() bool { return s.timing.nearest != nil }

// waiveTiming gives up the wishes that bear on the faulty tasks of the last schedule,
// and reports whether there were any. Improve wins back those that it can.
func (s *Search) waiveTiming() (waived bool) {
	for _, guard := range s.timing.scheduler.Guards() {
		mark := s.a.Mark()
		s.a.Commit(eval.Flip(s.a.Choice(guard.Atom())))
		if s.a.Valid() {
			waived = true
		} else {
			s.a.Rollback(mark)
		}
	}
	return waived
}

// Trouble tells the exact engine where the search is stuck.
func (s *Search) Trouble() exact.Trouble {
	const termsNamed = 4
	if s.HasPlaced() {
		return exact.Trouble{Base: s.timing.nearest, Placed: true}
	}
	if s.chain.steps > 0 {
		s.abandonChain()
	}
	s.timing.tasks = s.a.AppendTasks(s.timing.tasks[:0])
	trouble := exact.Trouble{Base: s.snapshot(), VMs: slices.Clone(s.a.Unplaced())}
	violated := s.a.Violated()
	for _, t := range violated[:min(len(violated), termsNamed)] {
		s.a.CandidatesOf(t, &s.candidates)
		trouble.VMs, trouble.Nodes = append(trouble.VMs, s.candidates.VMs...), append(trouble.Nodes, s.candidates.Nodes...)
		for _, g := range s.candidates.Groups {
			trouble.VMs = append(trouble.VMs, g.VMs...)
		}
	}
	return trouble
}
