// Package engine takes a problem through the bound, the search and the exact
// engine.
//
// It works in steps. In each, a fixed list of workers does a fixed amount of work,
// and what they found counts only if the step was not cut short. So the same
// problem, seed and number of steps give the same plan on any number of cores.
package engine

import (
	"context"
	"log/slog"

	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/presolve"
	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Goal is how far a run goes.
type Goal int

// The goals.
const (
	// Placement asks only whether a final placement exists, and gives no solution.
	Placement Goal = iota
	AnyPlan
	GoodPlan
	BestPlan
)

// Config says how to run.
type Config struct {
	Goal Goal
	Seed uint64
	// StepLimit, unless negative, ends the run after that many steps.
	StepLimit int
	// Patience, unless it is 0, ends a run that has no plan after that many steps.
	Patience int
	// Hint has, by VM, a host to try first, or NoNode. It may be nil.
	Hint []spec.Node
	// Pace, unless it is zero, has the search for the best plan spread over a budget of time.
	// Clock then tells what share of that has passed, or is nil if the Pace has its stages already.
	Pace  Pace
	Clock func() float64
	// Improved, unless nil, is told of each better plan or bound.
	Improved func(cost, bound spec.Cost)
	Trace    *slog.Logger
	// Without switches heuristics of the search off, for tests.
	Without search.Heuristic
}

// Outcome is what a run found. With neither Feasible nor a Refutation, it is undecided.
type Outcome struct {
	Feasible   bool
	Solution   *spec.Solution
	Refutation *spec.Refutation
	Bound      spec.Cost
	Steps      int
	// Paced is the Pace, with the stages that the run reached.
	Paced Pace
	// Interrupted tells that the context ended the run before its goal.
	Interrupted bool
}

// Run solves a problem. Its only errors are those of plugins' code.
func Run(ctx context.Context, p *spec.Problem, config Config) (_ Outcome, err error) {
	defer spec.RecoverNamed(&err)
	if config.Goal == Placement {
		p = p.Untimed()
	}
	done := ctx.Done()
	r := newRun(p, config, func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	})
	defer r.close()
	for r.phase != nil && r.Steps != r.StepLimit && !r.Interrupted && !r.givesUp() {
		r.step()
	}
	r.finish()
	return r.Outcome, nil
}

func (r *run) givesUp() bool { return r.Patience > 0 && r.Steps >= r.Patience && !r.Feasible }

// A phase is a part of a run. It has workers find something, without changing the
// run, and then takes up what they found, if the step was not cut short.
type phase interface {
	work() finding
	// accept returns the phase of the next step: itself, another, or nil at the end.
	accept(finding) phase
}

// A finding is what a step, or one worker in it, found. Most find nothing.
type finding struct {
	solution   *spec.Solution
	refutation *spec.Refutation
	// proved tells that no plan is cheaper on the first level that was open.
	proved bool
}

// A worker does about so much work, the same on any machine, each time that it is called.
type worker interface {
	Step(work int) finding
}

type run struct {
	Config
	Outcome
	// asked is the problem as it was given, and p the same once it is tightened.
	asked, p *spec.Problem
	stop     func() bool
	analysis *bound.Bound
	floor    spec.Cost
	search   *search.Search
	phase    phase
	closers  []func()
}

func newRun(p *spec.Problem, config Config, stop func() bool) *run {
	r := &run{Config: config, asked: p, p: p, stop: stop}
	r.Paced = config.Pace
	tightened, refutation := presolve.Propagate(p)
	if refutation != nil {
		r.Refutation = refutation
		return r
	}
	r.p = tightened
	b, refutation := bound.Compute(r.p, false)
	stopOvers := refutation != nil && r.p.StopOvers
	if stopOvers {
		b, refutation = bound.Compute(r.p, true)
	}
	if refutation != nil {
		r.Refutation = refutation
		return r
	}
	r.analysis, r.Bound, r.floor = b, b.Cost, b.Floor
	r.Trace.Debug("bound", "cost", r.Bound, "forced", len(b.Forced), "evictions", len(b.Expected))
	r.phase = newSeeking(r, stopOvers)
	return r
}

func (r *run) step() {
	var found finding
	if !r.stop() {
		found = r.phase.work()
	}
	r.Interrupted = r.stop()
	if !r.Interrupted {
		r.Steps++
		r.phase = r.phase.accept(found)
	}
}

func (r *run) newSearch(stream uint64) *search.Search {
	return search.New(r.p, r.analysis, search.Config{Seed: r.Seed, Stream: stream, Stop: r.stop, Without: r.Without})
}

func (r *run) close() {
	for _, closer := range r.closers {
		closer()
	}
}

// finish takes what is needless out of the plan, and makes the bound one that the caller can read.
func (r *run) finish() {
	if r.Solution == nil || r.Goal < GoodPlan {
		r.Bound = r.floor
		if r.p.StopOvers {
			r.Bound = r.p.Objective.Base
		}
		return
	}
	r.traceOperators(0, r.search)
	if r.phase != nil {
		r.search = r.newSearch(0) // half a step must leave no trace
		r.Solution = r.search.Tidy(r.Solution)
	}
	r.report()
	r.Bound = r.reportedBound()
}

func (r *run) traceOperators(worker int, s *search.Search) {
	for _, op := range s.Operators() {
		r.Trace.Debug("operator", "worker", worker, "name", op.Name, "trials", op.Trials, "gains", op.Gains, "gain", op.Gain, "work", op.Work)
	}
}

// adopt keeps a solution, which may be nil, if it is the best so far.
func (r *run) adopt(solution *spec.Solution, how string) {
	better := solution != nil && solution.Cost.Less(&r.Solution.Cost)
	if better {
		r.Solution = solution
		r.report()
	}
	r.Trace.Debug(how, "step", r.Steps, "cost", r.Solution.Cost, "better", better)
}

// adoptProof raises the bound on a rank to the solution's cost.
func (r *run) adoptProof(rank spec.Rank) {
	// The bound on later ranks supposed that this one could do better.
	copy(r.Bound[rank:], r.floor[rank:])
	r.Bound[rank] = r.Solution.Cost[rank]
	r.report()
}

func (r *run) report() {
	if r.Improved != nil {
		r.Improved(r.Solution.Cost, r.reportedBound())
	}
}

// reportedBound is true of each level by itself, from the first that is not proved.
func (r *run) reportedBound() spec.Cost {
	b := r.Bound
	for rank := r.openRank() + 1; rank < spec.Ranks; rank++ {
		b[rank] = r.floor[rank]
	}
	return b
}

// openRank returns the first rank of the solution's cost that is above the bound.
func (r *run) openRank() (rank spec.Rank) {
	for rank <= r.p.Objective.Last && r.Solution.Cost[rank] == r.Bound[rank] {
		rank++
	}
	return rank
}

func (r *run) optimal() bool { return r.openRank() > r.p.Objective.Last }

func discard() *slog.Logger { return slog.New(slog.DiscardHandler) }
