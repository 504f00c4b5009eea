package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Construct places every VM that must go somewhere, the largest first. It also
// moves those that the bound expects to, if that does no harm. Wishes that are
// then broken are left for Improve to win, so no plan is worse than the least effort.
func (s *State) Construct(stop func() bool) {
	forced, expected := s.bound.Forced, s.bound.Expected
	rationed := s.margin != nil && !s.affords(slices.Concat(forced, expected))
	if rationed {
		expected = nil
	}
	s.lifted = append(append(s.lifted[:0], forced...), expected...)
	for _, v := range s.lifted {
		s.lift(v)
	}
	s.sortByBulk(s.lifted, 0)
	for _, v := range s.lifted {
		if stop() {
			return
		}
		q := s.ask(v)
		q.effort *= 16
		home := s.p.VMs[v].Home()
		q.harmless = home != spec.NoNode && s.p.Allows(v, home)
		if q.harmless && s.margin == nil {
			q.barred = home
		}
		at := s.find(q)
		if at.node == spec.NoNode && q.harmless {
			at = s.home(v)
		}
		s.settle(v, at)
		s.journal = s.journal[:0]
	}
	for _, t := range slices.Clone(s.broken.list) {
		if guard := s.guard(t); guard != spec.True && s.feeStake(guard.Atom()) < 0 {
			s.waive(t)
		}
	}
	if s.chain = (chain{}); rationed && s.Placed() {
		s.ration(stop)
	}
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

// sortByBulk puts the largest VMs first, give or take a share of noise.
func (s *State) sortByBulk(vms []spec.VM, noise float64) {
	s.culprits = s.culprits[:0]
	for _, v := range vms {
		bulk := s.bulk(v)
		if noise > 0 {
			bulk *= 1 + noise*s.rng.Float64()
		}
		s.culprits = append(s.culprits, culprit{v, bulk})
	}
	s.sortCulprits()
	for i, c := range s.culprits {
		vms[i] = c.vm
	}
}
