package eval

import (
	"iter"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// fees evaluates the costs that are paid for literals: wishes, online nodes, moves.
type fees struct {
	a    *Assignment
	fees []spec.Fee
	next int // where Sample goes on, so that each fee has its turn
}

// Fees implements spec.CostVisitor.
func (b builder) Fees(list []spec.Fee) {
	if len(list) == 0 {
		return
	}
	for _, fee := range list {
		b.typical[fee.Rank].add(float64(fee.Weight))
		b.gradual[fee.Rank] = b.gradual[fee.Rank] || b.p.Atoms[fee.Lit.Atom()].AboutVM()
		if fee.Lit.Holds(b.truth) {
			b.cost[fee.Rank] += fee.Weight
		}
	}
	b.addCost(&fees{a: b.Assignment, fees: list})
}

func (e *fees) Delta(x *addition, d *Delta) {
	for _, atom := range x.atoms {
		addFees(e.a.p, atom, &d.Cost)
	}
}

// addFees adds what it costs that an atom be true rather than false.
func addFees(p *spec.Problem, atom int32, cost *spec.Cost) {
	for _, fee := range p.FeesOf.Of(atom) {
		if fee.Lit.Negated() {
			cost[fee.Rank] -= fee.Weight
		} else {
			cost[fee.Rank] += fee.Weight
		}
	}
}

func (*fees) Count(*addition, int64) {}

// Sample lists the next fee that is paid or, if that is a node's, the next few.
func (e *fees) Sample(c *Candidates) {
	const nodesCompared = 6
	for range e.fees {
		e.a.Work++
		e.next = (e.next + 1) % len(e.fees)
		if lit := e.fees[e.next].Lit; lit.Holds(e.a.truth) {
			c.flipAtom(lit.Atom())
		}
		if c.Len() > len(c.Nodes) || len(c.Nodes) > min(nodesCompared, len(e.fees)/nodesCompared) {
			return
		}
	}
}

// chooseCheapestVariables gives each variable the value that costs least by itself.
// A node that starts empty keeps its state, so that the plan is still the empty one.
func (a *Assignment) chooseCheapestVariables() {
	for i := range a.p.Atoms {
		var cost, free spec.Cost
		addFees(a.p, int32(i), &cost)
		switch atom := &a.p.Atoms[i]; {
		case atom.Kind == spec.Choice:
			a.truth[i] = cost.Less(&free)
		case atom.Kind == spec.Online && a.p.Nodes[atom.Node].Free() && !a.Empty(atom.Node):
			cost[a.p.Objective.Ends] -= int64(a.p.Nodes[atom.Node].Duration)
			a.idleOn[atom.Node] = !free.Less(&cost)
		}
	}
}

// PaidVariables yields the Choice variables with a fee on that level or a later one,
// whose other value costs less by itself.
func (a *Assignment) PaidVariables(from spec.Rank) iter.Seq[Variable] {
	return func(yield func(Variable) bool) {
		for _, fee := range a.p.Objective.Fees {
			atom := fee.Lit.Atom()
			if a.p.Atoms[atom].Kind != spec.Choice || fee.Rank < from {
				continue
			}
			var cost, free spec.Cost
			addFees(a.p, atom, &cost)
			if cost != free && cost.Less(&free) != a.truth[atom] && !yield(a.Choice(atom)) {
				return
			}
		}
	}
}
