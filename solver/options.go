package solver

import (
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/engine"
)

// Option changes how Solve works. What makes a plan valid, such as a limit on its
// length, is part of the constraint.Instance instead.
type Option func(*solve)

// Optimize has Solve improve its plan, on every core, until the optimum is proved
// or the context ends. Give the context a deadline: on a large instance the proof
// may never come.
func Optimize() Option { return func(s *solve) { s.config.Goal = engine.BestPlan } }

// OptimizeFor is Optimize with a budget of time, after which the solve ends. Knowing it,
// the solver spreads one slow annealing over all of it, with a search on each core, and
// so finds far cheaper plans for numeric objectives.
//
// The budget ends no later than the context's deadline.
//
// The plan then depends on the machine. The outcome's Pace says how, for [WithPace].
func OptimizeFor(budget time.Duration) Option {
	return func(s *solve) {
		s.config.Goal, s.budget = engine.BestPlan, &budget
		s.config.Pace = engine.Pace{Workers: min(runtime.GOMAXPROCS(0), MaxWorkers)}
	}
}

// MaxWorkers is the most searches that run side by side.
const MaxWorkers = 16

// Pace is what the machine decided of a solve with [OptimizeFor].
type Pace struct {
	// Workers is how many searches ran side by side. It is 0 for any other solve.
	Workers int
	// Stages has, for each two-hundredth of the budget that passed, the step that came next.
	Stages []int
}

// WithPace repeats a solve with OptimizeFor, on any machine and with no clock. Give
// its Steps too, as a [StepLimit].
func WithPace(pace Pace) Option {
	return func(s *solve) {
		s.config.Goal, s.budget = engine.BestPlan, nil
		s.config.Pace = engine.Pace{Workers: max(0, min(pace.Workers, MaxWorkers)), Stages: slices.Clip(pace.Stages)}
	}
}

// Seed changes the random choices of the search. The default is 0.
func Seed(seed uint64) Option { return func(s *solve) { s.config.Seed = seed } }

// StepLimit ends the solve after that many steps, each a fixed amount of work of
// up to some tens of milliseconds. With the Steps of an earlier outcome, and the
// same instance and options, it gives that outcome again, even if it was interrupted.
// After OptimizeFor, that takes [WithPace] in its place.
func StepLimit(steps int) Option { return func(s *solve) { s.config.StepLimit = max(0, steps) } }

// Patience is for a caller that has something else to try. The solve ends undecided
// if that many steps find no plan, and an [InfeasibleError] has no conflict. A solve
// that finds a plan in time goes on as any other.
func Patience(steps int) Option {
	return func(s *solve) { s.config.Patience, s.terse = max(1, steps), true }
}

// With adds injectors to the built-in ones, or replaces those of the same type.
func With(bindings ...inject.Binding) Option {
	return func(s *solve) { s.bindings = append(s.bindings, bindings...) }
}

// Progress is the best plan's cost so far, and the bound.
type Progress struct{ Cost, Bound constraint.Cost }

// OnProgress has Solve call report, on the caller's goroutine, as the cost or the bound improves.
func OnProgress(report func(Progress)) Option { return func(s *solve) { s.onProgress = report } }

// Trace logs, at debug level, the order of injection, the terms that each part
// posted, and what each step did.
func Trace(logger *slog.Logger) Option {
	return func(s *solve) {
		if logger != nil {
			s.config.Trace = logger
		}
	}
}

func discard() *slog.Logger { return slog.New(slog.DiscardHandler) }
