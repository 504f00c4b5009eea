package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// SoftRule makes a constraint a wish: a plan may break it, at the cost of its
// weight. The weight of broken wishes counts before the objective.
type SoftRule struct {
	Weight     int64
	Constraint Constraint
}

// Soft makes c a wish. It cannot be a state, a preserve, an overbook or a wish itself.
func Soft(weight int64, c Constraint) SoftRule { return SoftRule{weight, c} }

// Check tells whether the wish is granted. Verify accepts a plan either way.
func (c SoftRule) Check(t *plan.Timeline) error { return c.Constraint.Check(t) }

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
		v.Failf("a VM's state, a preserve and an overbook cannot be wishes")
	case wish:
		v.Failf("it is a wish already")
	case Validator:
		inner.Validate(v)
	}
}

// Order implements Orderer.
func (c SoftRule) Order(t *plan.Timeline, o *plan.Orderings) { order(c.Constraint, t, o) }

// Substitute implements Substituter.
func (c SoftRule) Substitute(successor func(model.VM) model.VM) Constraint {
	if inner, ok := c.Constraint.(Substituter); ok {
		c.Constraint = inner.Substitute(successor)
	}
	return c
}

// wish is a SoftRule, or a pointer to one.
type wish interface{ soft() SoftRule }

func (c SoftRule) soft() SoftRule { return c }
