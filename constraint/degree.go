package constraint

import (
	"math"
	"reflect"

	"github.com/reseat-go/reseat/plan"
)

// Graded is a constraint that can be broken by more or by less. Wishes and Keep
// then tell a plan that mends it in part from one that does not.
type Graded interface {
	Constraint
	// Degree returns how far a plan that fails Check is from passing it, in about the
	// number of VMs that would have to be elsewhere. It judges what Check does: the end
	// if the constraint is discrete, and the worst instant if it is continuous.
	Degree(t *plan.Timeline) int64
}

// DegreeOf returns 0 if the plan keeps the constraint. Otherwise it returns at
// least 1, and more only for a constraint that is Graded.
func DegreeOf(c Constraint, t *plan.Timeline) int64 {
	if c.Check(t) == nil {
		return 0
	}
	if graded, ok := c.(Graded); ok {
		return max(1, graded.Degree(t))
	}
	return 1
}

// DiscreteForm is Discrete for a constraint whose type is known only at run time.
// It reports false, and returns c, unless c is a continuous constraint that embeds Mode.
func DiscreteForm(c Constraint) (_ Constraint, wasContinuous bool) {
	if !isContinuous(c) {
		return c, false
	}
	original := reflect.ValueOf(c)
	fields := reflect.Indirect(original)
	copied := reflect.New(fields.Type())
	copied.Elem().Set(fields)
	mode, ok := copied.Interface().(interface{ setContinuous(bool) })
	if !ok || sharesMode(fields.Type()) {
		return c, false
	}
	mode.setContinuous(false)
	if original.Kind() != reflect.Pointer {
		copied = copied.Elem()
	}
	return copied.Interface().(Constraint), true
}

func isContinuous(c Constraint) bool {
	modal, ok := c.(interface{ IsContinuous() bool })
	return ok && modal.IsContinuous()
}

// sharesMode reports whether the copies of a struct reach their Mode through one pointer.
func sharesMode(t reflect.Type) bool {
	field, found := t.FieldByName("Mode")
	for _, i := range field.Index {
		if t = t.Field(i).Type; t.Kind() == reflect.Pointer {
			return true
		}
	}
	return !found
}

// addProduct returns sum + a×b, or the largest int64 if that is less. None may be negative.
func addProduct(sum, a, b int64) int64 {
	if b > 0 && a > (math.MaxInt64-sum)/b {
		return math.MaxInt64
	}
	return sum + a*b
}
