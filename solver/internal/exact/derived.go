package exact

import (
	"math/bits"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Derived implements spec.TermVisitor.
func (c *encoder) Derived(terms *spec.Derived) {
	for _, bound := range terms.Bounds {
		c.addRule(rule{guard: bound.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			value := e.quantity(bound.Quantity, map[int32]sat.Linear{})
			e.f.AtMost(value.Numbers(), bound.Limit, relaxation...)
		}}, subjectOfQuantity(terms, bound.Quantity))
	}
	for _, charge := range terms.Charges {
		c.addCost(cost{charge.Rank, func(e *encoding) []sat.Number {
			value := e.quantity(charge.Quantity, map[int32]sat.Linear{})
			value.Constant -= terms.Quantities[charge.Quantity].Least
			return value.Numbers()
		}}, subjectOfQuantity(terms, charge.Quantity))
	}
}

func subjectOfQuantity(terms *spec.Derived, root int32) (s subject) {
	seen, groups := map[int32]bool{root: true}, map[*spec.Group]bool{nil: true}
	for stack := []int32{root}; len(stack) > 0; {
		q := &terms.Quantities[stack[len(stack)-1]]
		stack = stack[:len(stack)-1]
		for _, part := range q.Parts {
			if !seen[part.Quantity] {
				seen[part.Quantity], stack = true, append(stack, part.Quantity)
			}
		}
		for _, w := range q.Lits {
			s.lits = append(s.lits, w.Lit)
		}
		s.nodes = append(s.nodes, q.Nodes.Elements()...)
		if q.Crowd != nil {
			crowd := subjectOfCrowd(q.Crowd)
			s.vms, s.neighbours = append(s.vms, crowd.vms...), s.neighbours || crowd.neighbours
		}
		if !groups[q.Group] {
			groups[q.Group], s.vms = true, append(s.vms, q.Group.VMs...)
		}
	}
	return s
}

// quantity returns the value of a quantity. Known has those that the rule in hand has
// read: each rule reads for itself, so that a core can name what it held.
func (e *encoding) quantity(i int32, known map[int32]sat.Linear) sat.Linear {
	value, done := known[i]
	if done || e.f.Void() {
		return value
	}
	q := &e.p.Derived.Quantities[i]
	e.f.Spend(1 + len(q.Lits)/2 + len(q.Parts))
	switch q.Kind {
	case spec.SumOfParts:
		value.Constant = q.Constant
		for _, w := range q.Lits {
			value.Add(e.lit(w.Lit), w.Weight)
		}
		for _, part := range q.Parts {
			value.AddTimes(e.quantity(part.Quantity, known), part.Weight)
		}
		value.Merge()
	case spec.MaxOfParts:
		parts := collect(q.Parts, func(part spec.Part) sat.Linear { return e.quantity(part.Quantity, known) })
		value = e.f.Largest(append(parts, sat.Linear{Constant: q.Constant})...)
	case spec.LoadOfNodes:
		for _, s := range e.staysOn(q.Nodes.Elements()...) {
			if s.final() {
				value.Add(s.present, e.p.Dimensions[q.Dimension].After[s.vm])
			}
		}
	case spec.CountInZone:
		for _, v := range q.Group.VMs {
			value.Add(e.anyStay(v, func(s *stay) bool { return s.final() && q.Group.Zones.Zone(s.node) == q.Zone }), 1)
		}
	case spec.Crowded:
		cells, holdings := e.crowdCells(q.Crowd)
		value = e.finalCrowding(q.Crowd, cells, holdings)
	case spec.ZonesUsed:
		value = e.zonesUsed(q)
	case spec.Quotient:
		value = e.f.Quotient(e.quantity(q.Parts[0].Quantity, known), q.Constant)
	case spec.Evaluated:
		value = e.evaluated(q)
	}
	known[i] = value
	return value
}

// evaluated returns a number in binary that no clause defines. Each model is checked
// against the plugin's evaluator instead, and cut off if the two differ.
func (e *encoding) evaluated(q *spec.Quantity) (value sat.Linear) {
	free := false
	for _, v := range q.Group.VMs {
		for _, present := range e.finalStays(v) {
			free = free || present != sat.True
		}
	}
	if !free {
		value.Constant, _ = e.evaluate(q, func(l sat.Lit) bool { return l == sat.True })
		return value
	}
	digits := make([]sat.Lit, bits.Len64(uint64(q.Most)))
	for i := range digits {
		digits[i] = e.f.Var()
		value.Add(digits[i], 1<<i)
	}
	e.f.Check(func() (cuts [][]sat.Lit) {
		actual, elsewhere := e.evaluate(q, e.f.Value)
		wrong := false
		for i, digit := range digits {
			if actual>>i&1 == 0 {
				digit = digit.Not()
			}
			wrong = wrong || !e.f.Value(digit)
			cuts = append(cuts, append([]sat.Lit{digit}, elsewhere...))
		}
		if !wrong {
			return nil
		}
		return cuts
	})
	return value
}

// evaluate asks the plugin about the placement that holds. One of the literals that it
// returns holds in any other.
func (e *encoding) evaluate(q *spec.Quantity, holds func(sat.Lit) bool) (value int64, elsewhere []sat.Lit) {
	evaluator := q.NewEvaluator()
	for _, v := range q.Group.VMs {
		for n, present := range e.finalStays(v) {
			if holds(present) {
				value, elsewhere = value+evaluator.Delta(v, n), append(elsewhere, present.Not())
				evaluator.Place(v, n)
			}
		}
	}
	e.f.Spend(len(q.Group.VMs))
	if len(elsewhere) == len(q.Group.VMs) {
		evaluator.CheckRange(value)
	}
	return max(0, min(value, q.Most)), elsewhere
}
