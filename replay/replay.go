// Package replay saves a solve, so that it can be repeated to the same plan: on
// any number of cores, and even if the clock or the user cut it short.
//
// That works because the solver counts its work in steps, and discards a step
// that it could not complete.
package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/version"
	"github.com/reseat-go/reseat/solver"
)

// Record is all that decides the outcome of a solve, but for the code of plugins.
type Record struct {
	Instance constraint.Instance
	Optimize bool
	Seed     uint64
	// Budget, if positive, has Capture optimize for that long: see solver.OptimizeFor. It
	// is not saved, since the Pace that Capture then sets repeats the solve.
	Budget time.Duration
	Pace   solver.Pace
	// Hint is given to solver.Hint.
	Hint solver.Hosts
	// Steps is the work that the solve completed, or Unfinished.
	Steps int
	// Version is that of the reseat that solved. Another may find another plan.
	Version string
	// OtherEngine tells that the solver that made the record counted other steps
	// than this one does, so that Solve cannot repeat its outcome.
	OtherEngine bool
	// CutEarly tells that the context ended while the constraints were being injected.
	CutEarly bool
}

// Unfinished is the Steps of a solve that failed, which Solve repeats with no limit.
const Unfinished = -1

// Capture solves the instance with the record's Optimize, Budget, Seed and Hint, and completes
// the record. It returns what solver.Solve does.
//
// The options are for what a record cannot hold: solver.With, Trace and OnProgress.
func (r *Record) Capture(ctx context.Context, options ...solver.Option) (*solver.Result, error) {
	if r.Instance.Now.IsZero() {
		r.Instance.Now = time.Now()
	}
	r.Steps, r.Version, r.OtherEngine, r.CutEarly = Unfinished, version.String(), false, false
	r.Pace, options = solver.Pace{}, slices.Clip(options)
	if r.Budget > 0 {
		r.Optimize, options = true, append(options, solver.OptimizeFor(r.Budget))
	}
	result, err := r.Solve(ctx, options...)
	if err == nil {
		r.Steps, r.Pace = result.Steps, result.Pace
	} else if infeasible, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		r.Steps = infeasible.Steps
	} else if undecided, ok := errors.AsType[*solver.UndecidedError](err); ok {
		r.Steps, r.CutEarly = undecided.Steps, len(undecided.Bound) == 0
	}
	return result, err
}

// Solve repeats the solve. Give it the same plugins, with solver.With.
//
// A record of another engine is solved afresh, with a fixed amount of work in place of its Steps.
func (r *Record) Solve(ctx context.Context, options ...solver.Option) (*solver.Result, error) {
	options = append(slices.Clip(options), solver.Seed(r.Seed), solver.Hint(r.Hint))
	if r.OtherEngine {
		return r.solveAfresh(ctx, options)
	}
	if r.CutEarly {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		cancel()
	}
	switch {
	case r.Pace.Workers > 0:
		options = append(options, solver.WithPace(r.Pace))
	case r.Optimize:
		options = append(options, solver.Optimize())
	}
	if r.Steps != Unfinished {
		options = append(options, solver.StepLimit(r.Steps))
	}
	return solver.Solve(ctx, r.Instance, options...)
}

// The steps that solveAfresh may take for a first outcome, and then to optimize.
const afreshSteps, afreshOptimizeSteps = 2000, 40

// solveAfresh always ends, though the record does not tell what ended its solve.
func (r *Record) solveAfresh(ctx context.Context, options []solver.Option) (*solver.Result, error) {
	result, err := solver.Solve(ctx, r.Instance, append(options, solver.StepLimit(afreshSteps))...)
	if err != nil || !r.Optimize || result.Optimal() || result.Interrupted {
		return result, err
	}
	return solver.Solve(ctx, r.Instance, append(options, solver.Optimize(), solver.StepLimit(result.Steps+afreshOptimizeSteps))...)
}
