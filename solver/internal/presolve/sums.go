package presolve

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// propagateSums makes false each literal that a binding Sum has no room for.
func (s *propagator) propagateSums() {
	for i := range s.Sums {
		sum := &s.Sums[i]
		if !s.holds(sum.Guard) {
			continue
		}
		slack := sum.Limit
		for _, w := range sum.Lits {
			if s.holds(w.Lit) {
				slack -= w.Weight
			}
		}
		if slack < 0 {
			s.refute(&spec.Refutation{Subject: sum.Owner, Claim: fmt.Sprint("is exceeded by at least ", -slack)})
		}
		if s.done() {
			return
		}
		for _, w := range sum.Lits {
			if w.Weight > slack && !s.holds(w.Lit.Not()) && !s.holds(w.Lit) {
				s.assign(w.Lit.Not())
			}
		}
	}
}

func (s *propagator) holds(l spec.Lit) bool {
	return s.assigned != nil && s.assigned[l] || s.Certain(l)
}

// assign makes a literal true, and says as much of its VM or its node as the problem can.
func (s *propagator) assign(l spec.Lit) {
	if s.assigned == nil {
		s.assigned = make([]bool, 2*len(s.Atoms))
	}
	s.assigned[l], s.changed = true, true
	switch a := &s.Atoms[l.Atom()]; {
	case a.Kind == spec.Online:
		power := s.power(a.Node)
		power.MayBeOn, power.MayBeOff = !l.Negated(), l.Negated()
	case a.Kind == spec.Within:
		s.narrow(a.VM, a.Nodes, l.Negated())
	case a.Kind == spec.Moves && l.Negated():
		s.transition(a.VM).Methods = 0
	case a.Kind == spec.Moves && !s.StopOvers: // after a stop-over, it may end where it began
		s.exclude(a.VM, model.SetOf(s.VMs[a.VM].Source))
	}
}
