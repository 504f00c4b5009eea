package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Start returns the plan in which no VM moves, if variables alone can make it valid.
// The search must not have begun, and is left as it was.
func (s *Search) Start() *spec.Solution {
	if len(s.a.Unplaced()) > 0 || slices.ContainsFunc(s.a.Violated(), s.needsMoves) {
		return nil
	}
	defer s.a.Rollback(0)
	s.waiveBroken()
	if !s.mendVariables() {
		return nil
	}
	s.tightenVariables()
	if !s.schedule().Valid() {
		return nil
	}
	return s.snapshot()
}

func (s *Search) needsMoves(t eval.Term) bool {
	return s.a.ViolatedNode(t) != spec.NoNode && s.a.Guard(t) == spec.True
}

// mendVariables repairs the violated terms by flips alone, and reports whether it could.
func (s *Search) mendVariables() bool {
	for steps := variableSteps * len(s.a.Violated()); len(s.a.Violated()) > 0 && steps > 0; steps-- {
		t := s.nextTerm()
		s.openRemedy(t)
		if len(s.candidates.Flips) == 0 && s.oneIn(4) {
			break
		}
		s.tryFlips(t)
		s.applyRemedy(t)
	}
	s.tabu.clear()
	s.a.ResetWeights()
	return s.a.Valid()
}

// tightenVariables stops paying for those that others can replace for less, as when a
// number in binary need only cover some quantity.
func (s *Search) tightenVariables() {
	for lowered := true; lowered; {
		lowered = false
		for x := range s.a.PaidVariables(spec.FirstObjective) {
			mark, before := s.a.Mark(), s.a.Cost()
			s.commitFor(eval.Flip(x), untilCleared)
			valid := s.mendVariables()
			if after := s.a.Cost(); valid && after.Less(&before) {
				lowered = !s.stop()
			} else {
				s.a.Rollback(mark)
			}
		}
	}
}

// follow takes each VM to the host that a hint gives it, if it may go there.
func (s *Search) follow(hint []spec.Node) {
	for i, n := range hint {
		v := spec.VM(i)
		if n == spec.NoNode || n == s.a.Host(v) || !s.p.VMs[v].Runs() {
			continue
		}
		if at, possible := s.spotOn(v, n); possible {
			s.a.Commit(eval.Move(v, at))
		}
	}
}
