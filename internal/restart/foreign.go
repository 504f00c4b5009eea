package restart

import (
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
)

// A Judge reports whether some rules hold once the first few of the VMs have started on their hosts.
type Judge func(vms []vm, hosts []node, placed int) bool

// LoseUnder is like Lose, under further rules that only holds knows. It is asked of
// the hosts of the first few VMs, at most so many times. Since a rule may hold of all VMs and
// not of the first few, only a search that asks of all of them proves anything.
func (s *Search) LoseUnder(domain []node, questions int, holds Judge) Outcome {
	s.lose(domain)
	defer s.regain()
	o := Outcome{VMs: slices.Clone(s.vms), Hosts: make([]node, len(s.vms)), Tied: slices.Clone(s.others)}
	furthest := slices.Repeat([]node{placement.Nowhere}, len(s.vms))
	if len(s.vms) == 0 {
		o.Verdict = Survived // no restart can be at fault
		return o
	}
	if s.restartInParties(questions, holds) {
		o.Verdict = Survived
		s.note(&o)
		return o
	}
	s.LiftAll(s.vms)
	for _, eager := range []bool{true, false} {
		b, left := &backtracking{order: s.vms, effort: Thorough}, questions
		b.accepts = func(placed int) bool {
			if !eager && placed < len(s.vms) {
				return true
			}
			if left--; left < 0 || s.ctx.Err() != nil {
				b.effort = 0
				return false
			}
			s.note(&o)
			accepted := holds(o.VMs, o.Hosts, placed)
			if accepted && placed > b.deepest {
				copy(furthest, o.Hosts)
			}
			return accepted
		}
		o.Verdict = Undecided
		s.exhaust(b, &o)
		if o.Verdict == Survived {
			return o
		}
	}
	o.Hosts = furthest
	return o
}

// restartInParties starts on one node the VMs under foreign rules that shared one, and the others greedily.
// That suits most such rules, and a search of one VM at a time seldom comes to it.
func (s *Search) restartInParties(questions int, holds Judge) bool {
	parties, others := s.parties()
	order, placed := slices.Concat(append(parties, others)...), 0
	hosts := make([]node, len(order))
	accepted := func(count int) bool {
		for i, v := range order {
			hosts[i] = s.Host(v)
		}
		questions--
		return holds(order, hosts, count)
	}
	for _, party := range parties {
		placed += len(party)
		lodged := slices.ContainsFunc(s.candidates(party[0]), func(n node) bool {
			s.LiftAll(party)
			return questions > 0 && s.ctx.Err() == nil && s.putAll(party, n) && accepted(placed)
		})
		if !lodged {
			return false
		}
	}
	return parties != nil && len(s.fit(others, false)) == 0 && accepted(len(order))
}

// parties returns, for each lost node, its VMs that are under foreign rules.
func (s *Search) parties() (parties [][]vm, others []vm) {
	var previous node
	for i, v := range s.lifted { // which are node by node
		if s.tied[v] || !s.UnderForeignRule(v) {
			continue
		}
		if parties == nil || s.homes[i] != previous {
			parties, previous = append(parties, nil), s.homes[i]
		}
		parties[len(parties)-1] = append(parties[len(parties)-1], v)
	}
	return parties, slices.DeleteFunc(slices.Clone(s.vms), s.UnderForeignRule)
}

// putAll stops at the first VM that a node does not admit, and reports whether there is none.
func (s *Search) putAll(vms []vm, n node) bool {
	for _, v := range vms {
		if !s.Admits(v, n) {
			return false
		}
		s.Put(v, n)
	}
	return true
}
