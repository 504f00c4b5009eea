package solver

import (
	"log/slog"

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

// Seed changes the random choices of the search. The default is 0.
func Seed(seed uint64) Option { return func(s *solve) { s.config.Seed = seed } }

// StepLimit ends the solve after that many steps, each a fixed amount of work of
// up to some tens of milliseconds. With the Steps of an earlier outcome, and the
// same instance and options, it gives that outcome again, even if it was interrupted.
func StepLimit(steps int) Option { return func(s *solve) { s.config.StepLimit = max(0, steps) } }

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
