package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// SoftRule makes a constraint a wish. A plan pays Weight times the constraint's degree
// at the end, or over the whole plan if the constraint is about timing. For a continuous
// one, it also pays for how far the degree's peak passes the degree at the start.
//
// Wishes count before the objective, unless InOrder ranks them.
type SoftRule struct {
	Weight     int64
	Constraint Constraint
}

// Soft makes c a wish. It cannot be a VM's state, a preserve, an overbook, an allowed
// overload or a wish itself.
func Soft(weight int64, c Constraint) SoftRule { return SoftRule{weight, c} }

// Check tells whether the wish costs nothing. Verify accepts a plan either way.
func (c SoftRule) Check(t *plan.Timeline) error {
	atEnd, continuous := DiscreteForm(c.Constraint)
	if err := atEnd.Check(t); err != nil || !continuous {
		return err
	}
	return Keep(c.Constraint).Check(t)
}

// Degree returns how many times a plan pays the weight.
func (c SoftRule) Degree(t *plan.Timeline) int64 {
	if c.Constraint.Check(t) == nil {
		return 0
	}
	atEnd, continuous := DiscreteForm(c.Constraint)
	if !continuous {
		return DegreeOf(atEnd, t)
	}
	return addProduct(DegreeOf(atEnd, t), 1, max(0, Keep(c.Constraint).Degree(t)))
}

// Describe implements Constraint.
func (c SoftRule) Describe(m *model.Model) string {
	if c.Constraint == nil {
		return call("soft", fmt.Sprint(c.Weight))
	}
	return call("soft", fmt.Sprint(c.Weight), c.Constraint.Describe(m))
}

// Validate implements Validator.
func (c SoftRule) Validate(v *Validation) {
	if c.Weight < 1 || c.Weight > view.MaxAmount {
		v.Failf("the weight must be between 1 and %d", view.MaxAmount)
	}
	switch inner := c.Constraint.(type) {
	case nil:
		v.Failf("it holds no constraint")
	case demander:
		v.Failf("a VM's state, a preserve, an overbook and an allowed overload cannot be wishes")
	case wish:
		v.Failf("it is a wish already")
	case Validator:
		inner.Validate(v)
	}
}

// Order implements Orderer.
func (c SoftRule) Order(t *plan.Timeline, o *plan.Orderings) { orderByDegree(c.Constraint, t, o) }

// Substitute implements Substituter.
func (c SoftRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return Soft(c.Weight, substitute(c.Constraint, successor))
}

// wish is a SoftRule, or a pointer to one.
type wish interface{ soft() SoftRule }

func (c SoftRule) soft() SoftRule { return c }
