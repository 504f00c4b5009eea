package restart

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
)

// examined is how many losses Doomed looks into: those that are fatal now, and then the largest.
const examined = 8

// Doomed returns a domain whose loss is fatal wherever the VMs are moved first, and why. Those
// of offline nodes must be. The reason is empty if it finds none.
func Doomed(ctx context.Context, p *placement.Placement, domains []model.NodeSet, words Wording) (_ model.NodeSet, why string) {
	m := newMender(ctx, p, Means{})
	m.domains = p.Domains(domains)
	suspects := m.failing()
	for _, d := range m.largest()[:min(examined, len(domains))] {
		if !slices.Contains(suspects, d) {
			suspects = append(suspects, d)
		}
	}
	for _, d := range suspects[:min(examined, len(suspects))] {
		if why := m.clone().doom(m.domains[d], words); why != "" {
			return domains[d], why
		}
	}
	return model.NodeSet{}, ""
}

// largest returns the indexes of the domains, by what their open nodes can hold.
func (m *mender) largest() []int {
	order, holds := make([]int, len(m.domains)), make([]float64, len(m.domains))
	for d, domain := range m.domains {
		order[d] = d
		for _, n := range domain {
			if m.Open(n) {
				holds[d] += m.weights.Of(m.Capacity(n))
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(holds[b], holds[a]) })
	return order
}

// doom rests on this: a loss that is survived leaves all VMs on the other nodes. So it looks
// for VMs that do not fit there even with every move allowed. It spoils the placement.
func (s *Search) doom(domain []node, words Wording) string {
	s.Loosen()
	s.lose(domain)
	suspects := slices.Clone(s.vms)
	overloaded := make([]bool, len(s.NodeIDs))
	for n := range overloaded {
		overloaded[n] = s.Overloaded(node(n))
	}
	for i := range s.VMIDs {
		v := vm(i)
		if s.Host(v) == placement.Nowhere || s.Pinned(v) {
			continue
		}
		// A VM that may stay where it could not arrive is left out, and so is one that may die with the domain.
		home := s.Lift(v)
		if _, barred := s.Objector(v, home); !barred && !overloaded[home] && !s.tied[v] {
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
