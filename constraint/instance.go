package constraint

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// MaxElements is the most VMs, and the most nodes, that an instance may have.
// With view.MaxAmount, it keeps every sum within an int64.
const MaxElements = 2_000_000

// Instance is a problem to solve: a cluster, and what is asked of it.
type Instance struct {
	Model       *model.Model
	Constraints []Constraint
	// Objective is MinimizeMTTR if it is nil.
	Objective Objective
	// Now is when the plan starts. Only a Deadline at a time of day needs it.
	Now time.Time
	// MaxEnd is the latest that an action may end, in seconds; 0 sets no limit.
	MaxEnd int
	// StopOvers lets a running VM migrate twice, to wait on a spare node.
	StopOvers bool
	// Durations replaces the rules for how long actions take.
	Durations plan.Durations
	// UnderWay lists actions that have begun, and that Model does not show yet. Each has
	// a Start of 0, and an End of the seconds that it has left. Every plan holds them, so
	// they take their room and count in every constraint. Their VMs get no other action.
	UnderWay []plan.Action
}

func (inst Instance) objective() Objective {
	if inst.Objective == nil {
		return MinimizeMTTR{}
	}
	return inst.Objective
}

// wishesComeFirst reports whether the cost has a level for wishes ahead of the objective's.
func (inst Instance) wishesComeFirst() bool {
	return !ranksWishes(inst.Objective) && slices.ContainsFunc(inst.Constraints, func(c Constraint) bool {
		_, soft := c.(wish)
		return soft
	})
}

// RuleError is a constraint or an objective that makes no sense in its model.
type RuleError struct {
	// Constraint is the index of the constraint in the instance, or -1 for the objective.
	Constraint int
	// Rule is its description.
	Rule string
	Err  error
}

func (e *RuleError) Error() string { return e.Rule + ": " + e.Err.Error() }

func (e *RuleError) Unwrap() error { return e.Err }

// Validate reports the first thing in the instance that makes no sense: a fault
// of the model, an unfit attribute (a *model.AttributeError), or a constraint or
// objective that names something unknown or has a bad amount (a *RuleError). It
// does not tell whether a plan exists.
func (inst Instance) Validate() error {
	m := inst.Model
	if err := inst.validateModel(); err != nil {
		return err
	}
	if err := inst.validateUnderWay(); err != nil {
		return err
	}
	v := newValidation(m, inst.Constraints, inst.UnderWay)
	for i, c := range inst.Constraints {
		if c == nil {
			return &RuleError{i, fmt.Sprint("constraint ", i), errors.New("it is nil")}
		}
		if validator, ok := c.(Validator); ok {
			validator.Validate(v)
			if v.err != nil {
				return &RuleError{i, c.Describe(m), v.err}
			}
		}
	}
	if validator, ok := inst.Objective.(Validator); ok {
		validator.Validate(v)
		if v.err != nil {
			return &RuleError{-1, inst.Objective.Describe(m), v.err}
		}
	}
	return nil
}

func (inst Instance) validateModel() error {
	m := inst.Model
	switch {
	case m == nil:
		return errors.New("the instance has no model")
	case m.VMCount() > MaxElements || m.NodeCount() > MaxElements:
		return fmt.Errorf("the model has %d VMs and %d nodes; the limit is %d of each", m.VMCount(), m.NodeCount(), MaxElements)
	case inst.MaxEnd < 0:
		return fmt.Errorf("the limit on the plan's length is %d s; it cannot be negative", inst.MaxEnd)
	}
	if err := m.Validate(); err != nil {
		return err
	}
	for _, attribute := range [...]struct {
		name string
		kind model.Kind
	}{{"clone", model.BoolKind}, {"postCopy", model.BoolKind}, {"template", model.StringKind}} {
		if vm, found := m.VMAttributes().Outlier(attribute.name, 0, 0, attribute.kind); found {
			return model.BadAttribute(m, vm, attribute.name, "a "+attribute.kind.String())
		}
	}
	return inst.Durations.Validate(m)
}

// Timeline returns the timeline of a plan as the instance's constraints see it:
// from its model, starting Now, and with overbooked capacities.
func (inst Instance) Timeline(p *plan.Plan) (*plan.Timeline, error) {
	d, err := inst.demands(p)
	if err != nil {
		return nil, err
	}
	return d.t, nil
}

// After returns the instance as it stands once a plan has run: the model is the
// plan's result, and the constraints follow the VMs that it re-instantiated.
func (inst Instance) After(p *plan.Plan) (Instance, error) {
	t, err := inst.Timeline(p)
	if err != nil {
		return Instance{}, err
	}
	if inst.Model, err = (&plan.Plan{Origin: inst.Model, Actions: p.Actions}).Result(); err != nil {
		return Instance{}, err
	}
	inst.Constraints, inst.UnderWay = slices.Clone(inst.Constraints), nil
	if slices.ContainsFunc(t.AllMoves(), func(move plan.Move) bool { return move.Forge != plan.NoAction }) {
		for i, c := range inst.Constraints {
			inst.Constraints[i] = substitute(c, t.Successor)
		}
	}
	return inst, nil
}
