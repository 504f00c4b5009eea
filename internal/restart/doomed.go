package restart

import (
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
)

// Doomed returns why the loss of a domain is fatal wherever the VMs are moved first, or ""
// if it cannot tell. A loss that is survived leaves all VMs on the other nodes, so it looks
// for VMs that do not fit there even with every move allowed. It spoils the placement.
func Doomed(p *placement.Placement, domain []node, amount Amount) string {
	s := NewSearch(p)
	suspects := s.Lose(domain, Quick).VMs
	s.lose(domain)
	for i := range s.VMIDs {
		v := vm(i)
		if s.Host(v) == placement.Nowhere || s.Pinned(v) {
			continue
		}
		// A VM that may stay where it could not arrive is left out, and so is one that may die with the domain.
		if home := s.Lift(v); !s.tied[v] && s.Objector(v, home) == nil {
			s.vms = append(s.vms, v)
		}
	}
	s.Refresh()
	slices.SortFunc(s.vms, s.LargestFirst(s.weights))
	var o Outcome
	if s.refute(s.vms, &o.Proof) {
		return s.explain(o.Proof, amount)
	}
	for _, v := range suspects {
		for peers := range s.Peers(v) {
			peers = slices.DeleteFunc(slices.Clone(peers), func(u vm) bool { return !slices.Contains(s.vms, u) })
			s.exhaust(&backtracking{order: peers, effort: Thorough / Effort(len(suspects))}, &o)
			if o.Verdict == Fatal {
				return s.explain(o.Proof, amount)
			}
		}
	}
	return ""
}
