package restart

import (
	"context"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
)

// examined is how many fatal losses Doomed looks into.
const examined = 8

// Doomed returns a domain whose loss is fatal wherever the VMs are moved first, and why. The
// reason is empty if it finds none.
func Doomed(ctx context.Context, p *placement.Placement, domains []model.NodeSet, words Wording) (_ model.NodeSet, why string) {
	m := newMender(ctx, p, Means{})
	m.domains = p.Domains(domains)
	failing := m.failing()
	for _, d := range failing[:min(examined, len(failing))] {
		if why := m.clone().doom(m.domains[d], words); why != "" {
			return domains[d], why
		}
	}
	return model.NodeSet{}, ""
}

// doom rests on this: a loss that is survived leaves all VMs on the other nodes. So it looks
// for VMs that do not fit there even with every move allowed. It spoils the placement.
func (s *Search) doom(domain []node, words Wording) string {
	s.lose(domain)
	suspects := slices.Clone(s.vms)
	for i := range s.VMIDs {
		v := vm(i)
		if s.Host(v) == placement.Nowhere || s.Pinned(v) {
			continue
		}
		// A VM that may stay where it could not arrive is left out, and so is one that may die with the domain.
		home := s.Lift(v)
		if _, barred := s.Objector(v, home); !barred && !s.tied[v] {
			s.vms = append(s.vms, v)
		}
	}
	s.Refresh()
	s.SortLargestFirst(s.vms, s.weights)
	var o Outcome
	if s.refute(s.vms, &o.Proof) {
		return s.explain(o.Proof, words)
	}
	toPlace := make([]bool, len(s.VMIDs))
	for _, v := range s.vms {
		toPlace[v] = true
	}
	for _, v := range suspects {
		for peers := range s.Peers(v) {
			peers = slices.DeleteFunc(slices.Clone(peers), func(u vm) bool { return !toPlace[u] })
			s.exhaust(&backtracking{order: peers, effort: Thorough / Effort(len(suspects))}, &o)
			if o.Verdict == Fatal {
				return s.explain(o.Proof, words)
			}
		}
	}
	return ""
}
