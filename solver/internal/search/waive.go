package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// waiveHindrances gives up the wishes that bear on the timing of a task that the
// last schedule left stuck, and reports whether there were any. Improve wins back
// those that it can.
func (s *State) waiveHindrances() (waived bool) {
	p := s.p
	waive := func(guard spec.Lit, hinders bool) {
		if atom := guard.Atom(); hinders && guard != spec.True && s.truth[atom] && s.feeStake(atom) < 0 {
			s.apply(toggle(atom))
			waived = true
		}
	}
	stuck := map[spec.Actor]bool{}
	for i := range s.tasks {
		t := &s.tasks[i]
		if t.Start != spec.Unscheduled {
			continue
		}
		if stuck[t.Actor] = true; t.To == spec.NoNode {
			continue
		}
		for _, m := range p.ApartsOf.Of(t.VM) {
			waive(p.Aparts[m.Term].Guard, p.Aparts[m.Term].Continuous)
		}
		for _, pool := range p.PoolsAt.Of(t.To) {
			waive(p.Pools[pool].Guard, p.Pools[pool].Continuous)
		}
	}
	for _, o := range p.Orders {
		waive(o.Guard, stuck[o.Earlier.Actor] || stuck[o.Later.Actor])
	}
	for _, sync := range p.Syncs {
		waive(sync.Guard, slices.ContainsFunc(sync.Instants, func(i spec.Instant) bool { return stuck[i.Actor] }))
	}
	for _, level := range p.Cumulatives {
		waive(level.Guard, slices.ContainsFunc(level.Uses, func(use spec.Use) bool { return stuck[use.Actor] }))
	}
	// Channels may hinder any task, and so come last.
	last := !waived
	for _, carrier := range p.Carriers {
		waive(carrier.Guard, last)
	}
	return waived
}
