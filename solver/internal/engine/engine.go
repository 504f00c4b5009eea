// Package engine takes a problem through the bound, the search and the exact
// engine.
//
// It works in steps of a fixed amount of work, and adopts what a step found only
// if the step was not cut short. So the same problem, seed and number of steps
// give the same plan on any number of cores.
package engine

import (
	"context"
	"log/slog"
	"sync"

	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/exact"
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
	// Improved, unless nil, is told of each better plan or bound.
	Improved func(cost, bound spec.Cost)
	Trace    *slog.Logger
}

// Outcome is what a run found. With neither Feasible nor a Refutation, it is undecided.
type Outcome struct {
	Feasible   bool
	Solution   *spec.Solution
	Refutation *spec.Refutation
	Bound      spec.Cost
	Steps      int
	// Interrupted tells that the context ended the run before its goal.
	Interrupted bool
}

type run struct {
	Config
	Outcome
	p        *spec.Problem
	done     <-chan struct{}
	analysis *bound.Bound
	floor    spec.Cost
	search   *search.State
	// settled tells that no single move helps a cluster that breaks nothing: more
	// would be churn, unless the caller asks for the best.
	settled bool
	// toil is how hard the first plan was to find: the work of the steps that found
	// none, and some for each VM ejected on the way.
	toil int
	// cut tells that the context or the limit on steps ended the run.
	cut bool
	// shortage counts when it is first called.
	shortage func() *spec.Refutation
}

// Run solves a problem. Its only errors are those of plugins' code.
func Run(ctx context.Context, p *spec.Problem, config Config) (_ Outcome, err error) {
	defer spec.RecoverNamed(&err)
	if config.Goal == Placement {
		p = p.Untimed()
	}
	r := &run{Config: config, p: p, done: ctx.Done()}
	r.shortage = sync.OnceValue(func() *spec.Refutation { return bound.Count(p) })
	if r.findFirst(); r.Solution != nil && r.Goal >= GoodPlan {
		r.report()
		err = r.improve()
		r.conclude()
		r.report()
		r.Bound = r.reportedBound()
	} else if r.Bound = r.floor; p.StopOvers {
		r.Bound = p.Objective.Base
	}
	return r.Outcome, err
}

func (r *run) stopped() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// mayStep reports whether another step may begin.
func (r *run) mayStep() bool {
	r.Interrupted = r.Interrupted || r.Steps != r.StepLimit && r.stopped()
	r.cut = r.Interrupted || r.Steps == r.StepLimit
	return !r.cut
}

// completed ends a step, and reports whether its results count.
func (r *run) completed() bool {
	if r.Interrupted = r.stopped(); !r.Interrupted {
		r.Steps++
	}
	r.cut = r.Interrupted
	return !r.cut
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

// The work of a step, in the search's units of some ten nanoseconds. Steps start
// small, for easy problems, and grow to the largest.
const (
	firstStep   = 20_000
	largestStep = 1_600_000
	// exactShare is how many of those units a propagation of the exact engine takes.
	exactShare   = 12
	ejectionToil = 3000
	// fewBroken is the harm that is worth a neighbourhood of the exact engine.
	fewBroken = 4
	// singleMoveSteps is how long a plan of single moves is sought before stop-overs are.
	singleMoveSteps = 9
)

func (r *run) findFirst() {
	b, refutation := bound.Compute(r.p, false)
	stopOvers := refutation != nil && r.p.StopOvers
	if stopOvers {
		b, refutation = bound.Compute(r.p, true)
	}
	if r.Refutation = refutation; refutation != nil {
		return
	}
	r.analysis, r.Bound, r.floor = b, b.Cost, b.Floor
	r.Trace.Debug("bound", "cost", r.Bound, "forced", len(b.Forced), "evictions", len(b.Expected))
	if !r.mayStep() {
		return
	}
	r.search = search.New(r.p, b, r.Seed, 0)
	if r.settled = r.Goal == GoodPlan && len(b.Forced) == 0 && r.search.Settled(r.stopped); !r.settled {
		r.toil = ejectionToil * r.search.Construct(r.stopped)
	}
	finder := exact.NewFinder(r.p, stopOvers, r.Seed, r.stopped)
	defer func() { finder.Close() }()

	for work := firstStep; r.mayStep(); work = min(2*work, largestStep) {
		solution, refutation := r.seek(finder, work+200*(len(b.Forced)+len(b.Expected)), stopOvers)
		if !r.completed() {
			return
		}
		r.Trace.Debug("sought a plan", "step", r.Steps, "found", solution != nil, "refuted", refutation != nil, "stop-overs", stopOvers)
		switch {
		case solution != nil:
			r.adoptFirst(solution)
			return
		case r.p.StopOvers && !stopOvers && (refutation != nil || r.Steps >= singleMoveSteps && r.search.Tangle() != nil):
			if refutation != nil {
				r.Bound[spec.StopOvers] = 1
			}
			finder.Close()
			stopOvers, finder = true, exact.NewFinder(r.p, true, r.Seed, r.stopped)
		case refutation != nil:
			r.Refutation = refutation
			return
		}
		r.toil += work
	}
}

func (r *run) adoptFirst(solution *spec.Solution) {
	if r.Feasible = true; r.Goal == Placement {
		return
	}
	if r.Solution = solution; solution.Cost[spec.StopOvers] > 0 {
		// The bound knows only single moves, and two legs can be quicker than one.
		stops := r.Bound[spec.StopOvers]
		r.Bound, r.floor = r.p.Objective.Base, r.p.Objective.Base
		r.Bound[spec.StopOvers] = stops
	}
}

// seek is one step towards a first plan.
func (r *run) seek(finder *exact.Finder, work int, stopOvers bool) (*spec.Solution, *spec.Refutation) {
	harm := r.search.Harm()
	if r.Goal == Placement && r.search.Place(work, r.stopped) {
		return &spec.Solution{}, nil
	}
	if r.Goal != Placement {
		if solution := r.search.First(work, stopOvers, r.stopped); solution != nil {
			return solution, nil
		}
	}
	if refutation := r.shortage(); refutation != nil || r.stopped() {
		return nil, refutation
	}
	if left := r.search.Harm(); left > fewBroken && left < harm-fewBroken {
		return nil, nil // the search is doing well
	}
	candidate, refutation := finder.Step(work/exactShare, func() exact.Trouble {
		if base := r.search.Tangle(); base != nil {
			return exact.Trouble{Base: base, Placed: true}
		}
		vms, nodes := r.search.Trouble()
		return exact.Trouble{Base: r.search.Attempt(), VMs: vms, Nodes: nodes}
	})
	if candidate == nil {
		return nil, refutation
	}
	return r.search.Realize(candidate), nil
}
