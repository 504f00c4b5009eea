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
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Result is a verified plan, and what is known of its quality.
type Result struct {
	// Plan has its dependencies and reasons, and a copy of the model as its origin.
	Plan *plan.Plan
	// Cost has the levels that the instance's Legend names. No plan costs less than Bound,
	// unless it has more stop-overs.
	Cost, Bound constraint.Cost
	// Broken lists the wishes that cost something, as indexes of constraints.
	Broken []int
	// Steps is the work that the solve completed. See StepLimit.
	Steps int
	// Pace is what the machine decided of a solve with OptimizeFor.
	Pace Pace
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
	if s.budget != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *s.budget)
		defer cancel()
		s.config.Clock = clockUntilDeadline(ctx) // the caller's, if that is sooner
	}
	result, err := s.runWithFailover(ctx, inst)
	if fault, ok := errors.AsType[*spec.Fault](err); ok {
		err = &PluginError{fault.Name, fault.Err}
	}
	return result, err
}

// clockUntilDeadline tells what share has passed of the time that a context has left now.
func clockUntilDeadline(ctx context.Context) func() float64 {
	began := time.Now()
	end, _ := ctx.Deadline()
	return func() float64 { return float64(time.Since(began)) / float64(max(1, end.Sub(began))) }
}

// solve is one call of Solve.
type solve struct {
	config     engine.Config
	bindings   []inject.Binding
	onProgress func(Progress)
	hint       Hosts
	budget     *time.Duration // nil if there is none
	terse      bool           // nobody reads why there is no plan

	inst constraint.Instance
}

func (s *solve) run(ctx context.Context, inst constraint.Instance) (*Result, error) {
	if err := s.prepare(inst); err != nil {
		return nil, err
	}
	built, err := s.build(ctx, s.inst, nil, s.config.Trace)
	if _, cut := errors.AsType[*UndecidedError](err); cut && s.needsNoAction() {
		// There is a plan after all, and its bound needs the whole problem.
		built, err = s.build(context.WithoutCancel(ctx), s.inst, nil, s.config.Trace)
	}
	if err != nil {
		return nil, err
	}
	levels := s.levels(built.Spec)
	config := s.config
	config.Hint = s.hint.indexed(built.Spec)
	if s.onProgress != nil {
		config.Improved = func(cost, bound spec.Cost) { s.onProgress(Progress{levels(cost), levels(bound)}) }
	}
	outcome, err := engine.Run(ctx, built.Spec, config)
	switch {
	case err != nil:
		return nil, err
	case outcome.Refutation != nil && s.terse:
		return nil, &InfeasibleError{Steps: outcome.Steps}
	case outcome.Refutation != nil:
		return nil, s.explain(ctx, outcome)
	}
	result := &Result{Bound: levels(outcome.Bound), Steps: outcome.Steps, Pace: Pace(outcome.Paced), Interrupted: outcome.Interrupted}
	if outcome.Solution != nil {
		result.Cost = levels(outcome.Solution.Cost)
		err = s.complete(result, built, outcome.Solution)
	}
	// The engines may have had no time to look at the empty plan, or have left its variables loose.
	if err == nil && (result.Plan == nil || len(result.Plan.Actions) > len(inst.UnderWay) && built.Spec.PricesChoices()) {
		err = s.preferNoAction(result)
	}
	switch {
	case err != nil:
		return nil, err
	case result.Plan != nil:
		return result, nil
	case outcome.Interrupted:
		return nil, &UndecidedError{result.Bound, outcome.Steps, context.Cause(ctx)}
	default:
		return nil, &UndecidedError{Bound: result.Bound, Steps: outcome.Steps}
	}
}

// complete gives the result the plan of a solution, once that is verified.
func (s *solve) complete(result *Result, built *build.Built, solution *spec.Solution) (err error) {
	result.Plan, err = built.Plan(solution)
	if err != nil {
		return err
	}
	if length := result.Plan.Length(); length > plan.MaxTime {
		return &InvalidError{fmt.Errorf("the durations are too long: the plan would take %d s, and may take %d", length, plan.MaxTime)}
	}
	return s.verify(result, built.Spec, solution)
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
	return func(cost spec.Cost) constraint.Cost { return slices.Clone(cost[firstRank(p) : p.Objective.Last+1]) }
}

func firstRank(p *spec.Problem) spec.Rank {
	if p.Objective.HasWishes {
		return spec.Wishes
	}
	return spec.FirstObjective
}
