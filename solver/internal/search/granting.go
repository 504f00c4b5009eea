package search

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// waiveBroken turns off the guards of the violated terms, where that helps. It returns
// those terms, the least violated first.
func (s *Search) waiveBroken() (waived []eval.Term) {
	for _, t := range slices.Clone(s.a.Violated()) {
		if s.waive(t) {
			waived = append(waived, t)
		}
	}
	slices.SortStableFunc(waived, func(a, b eval.Term) int { return cmp.Compare(s.a.Violation(a), s.a.Violation(b)) })
	return waived
}

// grant turns their guards on again, one by one, wherever a few repair steps then lower the
// cost. It goes before any random change, which would lower a degree by many small moves
// where one large one does. Those that one move mends go first, since that may mend others too.
func (s *Search) grant(waived []eval.Term) {
	for failures := 0; len(waived) > 0 && failures < grantFailures && s.a.Valid() && !s.stop(); waived = waived[1:] {
		guard, before := s.a.Guard(waived[0]), s.a.Cost()
		if guard.Holds(s.a.Truth()) {
			continue
		}
		s.a.Keep()
		s.commitFor(eval.Flip(s.a.Choice(guard.Atom())), untilCleared)
		valid := s.mend(&before, mendSteps)
		if after := s.a.Cost(); valid && after.Less(&before) {
			failures = 0
		} else {
			s.a.Rollback(0)
			failures++
		}
	}
	s.a.Keep()
}

// MayGrant reports whether a solution pays more for wishes than the bound does.
func (s *Search) MayGrant(solution *spec.Solution) bool {
	rank := s.p.Objective.WishRank
	return s.uses(Granting) && solution.Cost[rank] > s.bound.Floor[rank]
}
