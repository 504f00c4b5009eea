package solver

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// verify has the constraints' own checks judge the plan, and completes the result.
func (s *solve) verify(result *Result, p *spec.Problem, solution *spec.Solution) (err error) {
	defer spec.Recover(&err, func() string { return s.panickingJudge(result.Plan) })
	verdict, err := constraint.Judge(s.inst, result.Plan)
	if violation, ok := errors.AsType[*constraint.Violation](err); ok && violation.Constraint >= 0 {
		name := spec.NameOf(s.inst.Constraints[violation.Constraint])
		return &spec.Fault{Name: name, Err: fmt.Errorf("its injector admits a plan that its check refuses: %w", err)}
	}
	if err != nil {
		return &spec.Fault{Name: "the views", Err: fmt.Errorf("their injectors admit a plan that is not valid: %w", err)}
	}
	if err := s.reconcile(result, verdict, p); err != nil {
		return err
	}
	result.Broken, result.Plan.Dependencies = verdict.Broken, verdict.Dependencies()
	result.Plan.Reasons = s.reasons(p, solution, result.Plan, verdict)
	s.config.Trace.Debug("verified", "actions", len(result.Plan.Actions), "cost", result.Cost, "bound", result.Bound)
	return nil
}

// reconcile takes the verdict's cost, which must be the solver's. Only a wish that
// the search gave up may turn out to hold after all, or a variable that it paid for
// turn out to be needless.
func (s *solve) reconcile(result *Result, verdict *constraint.Verdict, p *spec.Problem) error {
	want := slices.Clone(result.Cost)
	if p.Objective.HasWishes && len(verdict.Cost) == len(want) {
		if verdict.Cost[0] > want[0] || verdict.Cost[0] < result.Bound[0] {
			return &spec.Fault{Name: cmp.Or(strings.Join(pluginNames(wishesOf(s.inst)), " or "), "a soft constraint"), Err: fmt.Errorf(
				"its injector and its check disagree: the broken wishes weigh %d by the first and %d by the second", want[0], verdict.Cost[0])}
		}
		want[0] = verdict.Cost[0]
	}
	loose := p.PricesChoices() && len(want) == len(verdict.Cost) && verdict.Cost.Compare(want) < 0 && verdict.Cost.Compare(result.Bound) >= 0
	if !slices.Equal(want, verdict.Cost) && !loose {
		return &spec.Fault{Name: s.objectiveAtFault(), Err: fmt.Errorf(
			"its injector gives the plan the cost %v, and its Cost method %v", want, verdict.Cost)}
	}
	result.Cost = verdict.Cost
	return nil
}

// objectiveAtFault names the objective or, of several in order, the plugins that have a part in them.
func (s *solve) objectiveAtFault() string {
	var suspects []string
	if ordered, ok := s.inst.Objective.(constraint.Ordered); ok {
		suspects = slices.Concat(pluginNames(ordered.Objectives), pluginNames(wishesOf(s.inst)))
	}
	return cmp.Or(strings.Join(suspects, " or "), spec.NameOf(s.inst.Objective))
}

func wishesOf(inst constraint.Instance) []constraint.Constraint {
	return slices.DeleteFunc(slices.Clone(inst.Constraints), func(c constraint.Constraint) bool {
		_, soft := c.(constraint.SoftRule)
		return !soft
	})
}

// isBuiltIn reports whether a part, within its wrappers, is of package constraint.
func isBuiltIn[Part any](part Part) bool {
	switch wrapper := any(part).(type) {
	case constraint.SoftRule:
		return isBuiltIn(wrapper.Constraint)
	case constraint.KeepRule:
		return isBuiltIn(wrapper.Constraint)
	default:
		return reflect.TypeOf(part).PkgPath() == reflect.TypeFor[constraint.Instance]().PkgPath()
	}
}

// pluginNames names once each type that is not built in.
func pluginNames[Part any](parts []Part) (names []string) {
	for _, part := range parts {
		if name := spec.NameOf(part); !isBuiltIn(part) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// preferNoAction gives the result the plan that starts nothing if that is valid, and costs no more than any that it has.
func (s *solve) preferNoAction(result *Result) (err error) {
	empty := s.inst.Baseline()
	defer spec.Recover(&err, func() string { return s.panickingJudge(empty) })
	verdict, violation := constraint.Judge(s.inst, empty)
	valid := violation == nil && len(verdict.Cost) == len(result.Bound) && verdict.Cost.Compare(result.Bound) >= 0
	if valid && (result.Plan == nil || verdict.Cost.Compare(result.Cost) <= 0) {
		result.Plan, result.Cost, result.Broken = empty, verdict.Cost, verdict.Broken
		empty.Dependencies = verdict.Dependencies()
		empty.Reasons = slices.Repeat([]plan.Reason{{Cause: plan.WasUnderWay}}, len(empty.Actions))
	}
	return nil
}

// needsNoAction reports whether the plan that starts nothing is valid.
func (s *solve) needsNoAction() (valid bool) {
	return !panics(func() { valid = constraint.Verify(s.inst, s.inst.Baseline()) == nil }) && valid
}

// panickingJudge names the part that panics when it judges a plan.
func (s *solve) panickingJudge(p *plan.Plan) string {
	for _, c := range s.inst.Constraints {
		if panics(func() {
			if t, fault := s.inst.Timeline(p); fault == nil {
				_ = c.Check(t) // only a panic is of interest
				if orderer, ok := c.(constraint.Orderer); ok {
					orderer.Order(t, plan.NewOrderings(t))
				}
			}
		}) {
			return spec.NameOf(c)
		}
	}
	return spec.NameOf(s.inst.Objective)
}

// panickingValidator names the part that panics when it is validated or copied.
func panickingValidator(inst constraint.Instance) string {
	for _, v := range inst.Model.Views() {
		if panics(func() {
			if validator, ok := v.Clone().(model.Validator); ok {
				_ = validator.Validate(inst.Model)
			}
		}) {
			return "view " + v.ID()
		}
	}
	first := sort.Search(len(inst.Constraints), func(i int) bool {
		part := constraint.Instance{Model: inst.Model, Constraints: inst.Constraints[:i+1]}
		return panics(func() { _ = part.Validate() })
	})
	if first < len(inst.Constraints) {
		return spec.NameOf(inst.Constraints[first])
	}
	return spec.NameOf(inst.Objective)
}

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}
