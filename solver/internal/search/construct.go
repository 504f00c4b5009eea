package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Construct places every VM that must go somewhere, the largest first. It also
// moves those that the bound expects to, if that does no harm. Wishes that are
// then broken are left for Improve to win, so no plan is worse than the least effort.
// It returns how many VMs had to give up their room.
func (s *State) Construct(stop func() bool) (ejected int) {
	forced, expected := s.bound.Forced, s.bound.Expected
	rationed := s.margin != nil && !s.affords(slices.Concat(forced, expected))
	if rationed {
		expected = nil
	}
	s.lifted = append(append(s.lifted[:0], forced...), expected...)
	for _, v := range s.lifted {
		s.lift(v)
	}
	for s.sortLifted(0); len(s.lifted) > 0; s.journal = s.journal[:0] {
		if stop() {
			return ejected
		}
		v := s.lifted[len(s.lifted)-1]
		if home := s.p.VMs[v].Home(); s.foreseen[v] && home != spec.NoNode && s.p.Allows(v, home) {
			s.evict(s.popLifted())
		} else {
			waiting := len(s.lifted) - 1
			s.insert(true, 0)
			ejected += len(s.lifted) - waiting
		}
	}
	for _, t := range slices.Clone(s.broken.list) {
		if guard := s.guard(t); guard != spec.True && s.feeStake(guard.Atom()) < 0 {
			s.waive(t)
		}
	}
	if s.chain = (chain{}); rationed && s.Placed() {
		s.ration(stop)
	}
	return ejected
}

// evict places a lifted VM that the bound expects to move. If that would do harm it
// goes home: another VM of its node may move more easily.
func (s *State) evict(v spec.VM) {
	q := s.ask(v)
	q.harmless = true
	if q.effort *= 16; s.margin == nil {
		q.barred = s.p.VMs[v].Home()
	}
	at := s.find(q)
	if at.node == spec.NoNode {
		at = s.home(v)
	}
	s.commit(relocate(v, at))
}

// settle places a lifted VM. If a quest found no spot, which a sample of the
// nodes may cause, it takes the first that is allowed.
func (s *State) settle(v spec.VM, at spot) {
	for _, n := range s.p.Candidates(v) {
		if at.node != spec.NoNode {
			break
		}
		if n == s.p.VMs[v].Home() && s.p.Allows(v, n) {
			at = s.home(v)
		} else if s.p.Allows(v, n) {
			if way, err := s.ways.Quickest(v, n); err == nil {
				at = spot{node: n, via: spec.NoNode, way: way}
			}
		}
	}
	if at.node == spec.NoNode {
		s.stranded = append(s.stranded, v)
	}
	s.commit(relocate(v, at))
}

// sortLifted puts the largest VMs last, give or take a share of noise.
func (s *State) sortLifted(noise float64) {
	s.culprits = s.culprits[:0]
	for _, v := range s.lifted {
		s.culprits = append(s.culprits, culprit{v, s.bulk(v) * (1 + times(noise, s.rng.Float64()))})
	}
	s.sortCulprits()
	for i, c := range s.culprits {
		s.lifted[len(s.lifted)-1-i] = c.vm
	}
}
