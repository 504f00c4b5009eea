// Package solver plans the reconfiguration of a cluster.
//
// [Solve] returns a timed plan that is safe at every instant, with a lower bound
// on the cost of any plan, or an error that says why there is none. Plugins add
// their injectors through [With]; see packages inject and problem.
package solver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sort"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Result is a verified plan, and what is known of its quality.
type Result struct {
	// Plan has its dependencies, and a copy of the model as its origin.
	Plan *plan.Plan
	// Cost has a level for broken wishes, if the instance has any wish, and then
	// the objective's. No plan costs less than Bound, unless it has more stop-overs.
	Cost, Bound constraint.Cost
	// Broken lists the wishes that the plan breaks, as indexes of constraints.
	Broken []int
	// Steps is the work that the solve completed. See StepLimit.
	Steps int
	// Interrupted tells that the context cut the search short, so that another
	// solve may give another plan.
	Interrupted bool
}

// Optimal reports whether the plan is proved to be the cheapest.
func (r *Result) Optimal() bool { return slices.Equal(r.Cost, r.Bound) }

// Solve plans how to satisfy the instance's constraints. It does not change the
// instance, so any number of solves may share one.
//
// By default it returns the first good plan; see Optimize. When the context ends
// it returns the best plan so far. The same instance and options give the same
// plan on any number of cores, unless the result says that it was interrupted.
//
// The error is an *InfeasibleError, an *UndecidedError, an *InvalidError or a *PluginError.
func Solve(ctx context.Context, inst constraint.Instance, options ...Option) (*Result, error) {
	s := &solve{config: engine.Config{Goal: engine.GoodPlan, StepLimit: -1, Trace: discard()}}
	for _, option := range options {
		option(s)
	}
	result, err := s.run(ctx, inst)
	if fault, ok := errors.AsType[*spec.Fault](err); ok {
		err = &PluginError{fault.Name, fault.Err}
	}
	return result, err
}

// solve is one call of Solve.
type solve struct {
	config     engine.Config
	bindings   []inject.Binding
	onProgress func(Progress)

	inst constraint.Instance
}

func (s *solve) run(ctx context.Context, inst constraint.Instance) (*Result, error) {
	if err := s.prepare(inst); err != nil {
		return nil, err
	}
	built, err := s.build(ctx, s.inst, nil, s.config.Trace)
	if err != nil {
		return nil, err
	}
	levels := s.levels(built.Spec)
	config := s.config
	if s.onProgress != nil {
		config.Improved = func(cost, bound spec.Cost) { s.onProgress(Progress{levels(cost), levels(bound)}) }
	}
	outcome, err := engine.Run(ctx, built.Spec, config)
	switch {
	case err != nil:
		return nil, err
	case outcome.Refutation != nil:
		return nil, s.explain(ctx, outcome)
	case outcome.Solution == nil && outcome.Interrupted:
		return nil, &UndecidedError{levels(outcome.Bound), outcome.Steps, context.Cause(ctx)}
	case outcome.Solution == nil:
		return nil, &UndecidedError{Bound: levels(outcome.Bound), Steps: outcome.Steps}
	}
	result := &Result{
		Cost: levels(outcome.Solution.Cost), Bound: levels(outcome.Bound),
		Steps: outcome.Steps, Interrupted: outcome.Interrupted,
	}
	if result.Plan, err = built.Plan(outcome.Solution); err != nil {
		return nil, err
	}
	if length := result.Plan.Length(); length > plan.MaxTime {
		return nil, &InvalidError{fmt.Errorf("the durations are too long: the plan would take %d s, and may take %d", length, plan.MaxTime)}
	}
	if err := s.verify(result); err != nil {
		return nil, err
	}
	return result, nil
}

func (s *solve) prepare(inst constraint.Instance) (err error) {
	defer spec.Recover(&err, func() string { return panickingValidator(inst) })
	if inst.Now.IsZero() {
		inst.Now = time.Now()
	}
	if err := inst.Validate(); err != nil {
		return &InvalidError{err}
	}
	inst.Model = inst.Model.Clone()
	s.inst = inst
	return nil
}

func (s *solve) build(ctx context.Context, inst constraint.Instance, watch *spec.Watch, trace *slog.Logger) (*build.Built, error) {
	built, err := build.Problem(ctx, inst, build.Options{Bindings: s.bindings, Watch: watch, Trace: trace})
	_, isFault := errors.AsType[*spec.Fault](err)
	switch {
	case err == nil || isFault:
		return built, err
	case errors.Is(err, ctx.Err()):
		return nil, &UndecidedError{cause: context.Cause(ctx)}
	default:
		return nil, &InvalidError{err}
	}
}

// levels returns the function that gives the levels of a cost that the user sees.
func (s *solve) levels(p *spec.Problem) func(spec.Cost) constraint.Cost {
	first := spec.FirstObjective
	if p.Objective.HasWishes {
		first = spec.Wishes
	}
	return func(cost spec.Cost) constraint.Cost { return slices.Clone(cost[first : p.Objective.Last+1]) }
}

// verify has the constraints' own checks judge the plan, and completes the result.
func (s *solve) verify(result *Result) (err error) {
	defer spec.Recover(&err, func() string { return s.panickingJudge(result.Plan) })
	verdict, err := constraint.Judge(s.inst, result.Plan)
	if violation, ok := errors.AsType[*constraint.Violation](err); ok && violation.Constraint >= 0 {
		name := spec.NameOf(s.inst.Constraints[violation.Constraint])
		return &spec.Fault{Name: name, Err: fmt.Errorf("its injector admits a plan that its check refuses: %w", err)}
	}
	if err != nil {
		return &spec.Fault{Name: "the views", Err: fmt.Errorf("their injectors admit a plan that is not valid: %w", err)}
	}
	if err := s.reconcile(result, verdict); err != nil {
		return err
	}
	result.Broken, result.Plan.Dependencies = verdict.Broken, verdict.Dependencies()
	s.config.Trace.Debug("verified", "actions", len(result.Plan.Actions), "cost", result.Cost, "bound", result.Bound)
	return nil
}

// reconcile takes the verdict's cost, which must be the solver's. Only a wish that
// the search gave up may turn out to hold after all.
func (s *solve) reconcile(result *Result, verdict *constraint.Verdict) error {
	want := slices.Clone(result.Cost)
	wishes := slices.ContainsFunc(s.inst.Constraints, func(c constraint.Constraint) bool {
		_, soft := c.(constraint.SoftRule)
		return soft
	})
	if wishes && len(want) > 0 && len(verdict.Cost) > 0 {
		if verdict.Cost[0] > want[0] || verdict.Cost[0] < result.Bound[0] {
			return &spec.Fault{Name: "a soft constraint", Err: fmt.Errorf(
				"its injector and its check disagree: the broken wishes weigh %d by the first and %d by the second", want[0], verdict.Cost[0])}
		}
		want[0] = verdict.Cost[0]
	}
	if !slices.Equal(want, verdict.Cost) {
		return &spec.Fault{Name: spec.NameOf(s.inst.Objective), Err: fmt.Errorf(
			"its injector gives the plan the cost %v, and its Cost method %v", want, verdict.Cost)}
	}
	result.Cost = verdict.Cost
	return nil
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
