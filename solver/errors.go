package solver

import "github.com/reseat-go/reseat/constraint"

// InfeasibleError is the proof that no plan exists.
type InfeasibleError struct {
	Conflict Conflict
	// Steps is the work that the proof and its explanation took. See StepLimit.
	Steps int
}

func (e *InfeasibleError) Error() string { return "no plan exists: " + e.Conflict.String() }

// Conflict is a set of the instance's constraints that cannot hold together.
// Constraints that only free room, such as one that stops a VM, are taken as
// given, and listed only if they are part of the trouble.
type Conflict struct {
	// Indexes ascend, and say where the Constraints are in the instance. Both are
	// empty if the cluster has no plan even with no constraint.
	Indexes     []int
	Constraints []constraint.Constraint
	// Reason says in the user's names why they conflict, with the capacities involved.
	Reason string
	// Deadlock tells that a final placement exists, but no safe order of actions reaches it.
	Deadlock bool
	// Minimal tells that each constraint is needed for the conflict. It is false
	// if the context or the StepLimit ended the solve before that was known, or if a
	// smaller set was too hard to decide. String says which.
	Minimal bool

	// advice follows the reason.
	advice string
	doubt  doubt
}

// Interrupted reports whether the context or the limit on steps ended the search for a smaller conflict.
func (c Conflict) Interrupted() bool { return c.doubt != "" && c.doubt != tooHard }

func (c Conflict) String() string {
	text := c.Reason
	if c.advice != "" {
		text += "; " + c.advice
	}
	if c.doubt != "" {
		text += " (" + string(c.doubt) + ", so some of these constraints may play no part)"
	}
	return text
}

// UndecidedError tells that the solve ended with neither a plan nor a proof that
// there is none. It unwraps to the context's error, if that is what ended it.
type UndecidedError struct {
	// Bound is at most the cost of any plan. It is empty if the context ended while
	// the constraints were being injected.
	Bound constraint.Cost
	Steps int
	cause error
}

func (e *UndecidedError) Error() string {
	text := "undecided: found neither a plan nor a proof that there is none"
	if e.cause != nil {
		text += ": " + e.cause.Error()
	}
	return text
}

func (e *UndecidedError) Unwrap() error { return e.cause }

// InvalidError tells that the instance makes no sense, such as a constraint on a
// node that the model lacks.
type InvalidError struct{ Err error }

func (e *InvalidError) Error() string { return "invalid instance: " + e.Err.Error() }

func (e *InvalidError) Unwrap() error { return e.Err }

// PluginError is the fault of a view, a constraint or an objective: it has no
// injector, its code failed or panicked, or its injector and its check disagree.
type PluginError struct {
	// Name is the Go type of the constraint or the objective, or "view" and its ID.
	Name string
	Err  error
}

func (e *PluginError) Error() string { return e.Name + ": " + e.Err.Error() }

func (e *PluginError) Unwrap() error { return e.Err }
