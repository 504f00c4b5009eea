package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// KeepRule lets a constraint be no more broken than it is at the start: its degree
// never passes that of the plan that starts nothing. So one that holds must go on
// holding, and one that is broken blocks no plan.
//
// Beside a wish for the same constraint, it has a plan mend what it can and worsen
// nothing. As a wish itself, it costs only what the plan adds to the degree.
type KeepRule struct{ Constraint Constraint }

// Keep lets c get no worse. It cannot be a VM's state, a preserve, an overbook, an
// allowed overload or a wish.
func Keep(c Constraint) KeepRule { return KeepRule{c} }

// Check implements Constraint.
func (c KeepRule) Check(t *plan.Timeline) error {
	err := c.Constraint.Check(t)
	if err == nil {
		return nil
	}
	switch start, degree := DegreeOf(c.Constraint, t.Baseline()), DegreeOf(c.Constraint, t); {
	case degree <= start:
		return nil
	case start == 0:
		return err
	default:
		return fmt.Errorf("its degree rises from %d to %d", start, degree)
	}
}

// Degree implements Graded: it is what the plan adds to the constraint's.
func (c KeepRule) Degree(t *plan.Timeline) int64 {
	return DegreeOf(c.Constraint, t) - DegreeOf(c.Constraint, t.Baseline())
}

// Describe implements Constraint.
func (c KeepRule) Describe(m *model.Model) string {
	if c.Constraint == nil {
		return call("keep")
	}
	return call("keep", c.Constraint.Describe(m))
}

// Validate implements Validator.
func (c KeepRule) Validate(v *Validation) {
	switch inner := c.Constraint.(type) {
	case nil:
		v.Failf("it holds no constraint")
	case demander:
		v.Failf("a VM's state, a preserve, an overbook and an allowed overload cannot be kept")
	case wish:
		v.Failf("a wish cannot be kept: list the wish and keep its constraint, side by side")
	case Validator:
		inner.Validate(v)
	}
}

// Order implements Orderer.
func (c KeepRule) Order(t *plan.Timeline, o *plan.Orderings) { orderByDegree(c.Constraint, t, o) }

// Substitute implements Substituter.
func (c KeepRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return Keep(substitute(c.Constraint, successor))
}
