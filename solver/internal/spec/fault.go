package spec

import (
	"fmt"

	"github.com/reseat-go/reseat/constraint"
)

// Fault is the failure of a view's, a constraint's or an objective's own code.
type Fault struct {
	Name string
	Err  error
}

func (f *Fault) Error() string { return f.Name + ": " + f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// NameOf names a part by its type, which is safe even if its methods panic.
func NameOf[Part any](part Part) string {
	switch wrapper := any(part).(type) {
	case constraint.SoftRule:
		return "soft " + NameOf(wrapper.Constraint)
	case constraint.KeepRule:
		return "kept " + NameOf(wrapper.Constraint)
	default:
		return fmt.Sprintf("%T", part)
	}
}

// Recover is deferred. It turns a panic into a Fault of the part that name returns.
func Recover(err *error, name func() string) {
	if r := recover(); r != nil {
		*err = &Fault{name(), fmt.Errorf("panic: %v", r)}
	}
}

// NamePanic is deferred. It has a panic name the part whose code was running, for RecoverNamed.
func NamePanic(name string) {
	if r := recover(); r != nil {
		panic(&Fault{name, fmt.Errorf("panic: %v", r)})
	}
}

// RecoverNamed is deferred. It turns a panic that went through NamePanic into an
// error. Any other is the solver's own, and goes on.
func RecoverNamed(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Fault:
		*err = r
	default:
		panic(r)
	}
}
