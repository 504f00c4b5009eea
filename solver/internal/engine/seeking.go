package engine

import (
	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/exact"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// seeking is the phase that looks for any plan, or for the proof that there is none.
// Its workers take turns, and the first to find either ends the step.
type seeking struct {
	*run
	workers   []worker
	finder    *finder
	stopOvers bool
	stepWork  int
	// effort is how hard the first plan was to find: the work of the steps that found
	// none, and some for each VM ejected on the way.
	effort int
	// settled tells that no single move helps a cluster that violates nothing: more
	// would be churn, unless the caller asks for the best.
	settled bool
	// optionalMoves tells that the search began with moves that only lower the cost.
	optionalMoves bool
	// start is the plan in which no VM moves, if that is valid. No dearer plan is ever taken.
	start *spec.Solution
	// relieved is the violation that the search took off in this step.
	relieved float64
}

func newSeeking(r *run, stopOvers bool) *seeking {
	k := &seeking{run: r, stopOvers: stopOvers, stepWork: firstStep}
	k.finder = &finder{seeking: k}
	k.workers = []worker{localSearch{k}, &counting{run: r}}
	if r.Goal != Placement {
		for _, relaxed := range r.asked.WithoutTimeLimits() {
			k.workers = append(k.workers, &unlimited{outer: r, relaxed: relaxed})
		}
	}
	k.workers = append(k.workers, k.finder)
	r.closers = append(r.closers, k.finder.close)
	return k
}

func (k *seeking) work() finding {
	work := k.stepWork + insertionWork*(len(k.analysis.Forced)+len(k.analysis.Expected))
	for _, w := range k.workers {
		if found := w.Step(work); found != (finding{}) || k.stop() {
			return found
		}
	}
	return finding{}
}

func (k *seeking) accept(found finding) phase {
	refuted := found.refutation != nil
	k.Trace.Debug("sought a plan", "step", k.Steps, "found", found.solution != nil, "refuted", refuted,
		"violation", k.search.Violation(), "stop-overs", k.stopOvers)
	switch {
	case found.solution != nil:
		return k.acceptFirst(found.solution)
	case k.p.StopOvers && !k.stopOvers && (refuted || k.Steps >= singleMoveSteps && k.search.HasPlaced()):
		if refuted {
			k.Bound[spec.StopOvers] = 1
		}
		k.stopOvers = true
		k.finder.close()
	case refuted:
		k.Refutation = found.refutation
		return nil
	}
	k.effort, k.stepWork = k.effort+k.stepWork, min(2*k.stepWork, largestStep)
	return k
}

func (k *seeking) acceptFirst(solution *spec.Solution) phase {
	k.close()
	k.Feasible = true
	if k.Goal == Placement {
		return nil
	}
	if k.start != nil && !solution.Cost.Less(&k.start.Cost) {
		solution = k.start
	}
	k.Solution = solution
	if solution.Cost[spec.StopOvers] > 0 {
		// The bound knows only single moves, and two legs can be quicker than one.
		stops := k.Bound[spec.StopOvers]
		k.Bound, k.floor = k.p.Objective.Base, k.p.Objective.Base
		k.Bound[spec.StopOvers] = stops
	}
	if k.Goal == AnyPlan {
		return nil
	}
	k.report()
	if k.settled {
		return nil
	}
	return k.polish(k.effort)
}

// localSearch constructs a placement, and then repairs and times it.
type localSearch struct{ *seeking }

func (l localSearch) Step(work int) finding {
	if l.search == nil {
		l.search = l.newSearch(0)
		l.start = l.search.Start()
		l.settled = l.start != nil && l.Goal == GoodPlan && l.Hint == nil && l.search.Settled()
		if l.settled || l.start != nil && (l.Goal < GoodPlan || !l.constructionMayGain()) {
			return finding{solution: l.start}
		}
		l.effort = ejectionEffort * l.search.Construct(l.Hint)
		l.optionalMoves = l.Hint == nil && l.search.AddOptionalMoves()
	}
	// Moves that nothing requires must not stand in the way of a first plan.
	if l.optionalMoves && l.Steps >= optionalMoveSteps {
		l.finder.close()
		l.search, l.optionalMoves = l.newSearch(0), false
		l.search.Construct(nil)
	}
	before := l.search.Violation()
	defer func() { l.relieved = before - l.search.Violation() }()
	if l.Goal == Placement {
		if l.search.Place(work) {
			return finding{solution: &spec.Solution{}}
		}
		return finding{}
	}
	found := l.search.First(work, l.stopOvers)
	if found == nil && (l.Hint == nil || l.Steps >= hintSteps) {
		found = l.start
	}
	return finding{solution: found}
}

// constructionMayGain reports whether it could better the plan in which no VM moves.
func (l localSearch) constructionMayGain() bool {
	return l.Hint != nil || len(l.analysis.Expected) > 0 || l.search.Uneven() || l.search.MayGrant(l.start)
}

// counting refutes by the arguments that cost too much to try before a first search has failed.
type counting struct {
	*run
	done       bool
	refutation *spec.Refutation
}

func (c *counting) Step(int) finding {
	if !c.done {
		c.done, c.refutation = true, bound.Count(c.p, c.stop)
	}
	return finding{refutation: c.refutation}
}

// finder has the exact engine mend what the search is stuck on.
type finder struct {
	*seeking
	exact *exact.Finder
}

func (f *finder) Step(work int) finding {
	if f.search.Violation() > fewViolations && f.relieved > fewViolations {
		return finding{} // the search is doing well
	}
	if f.exact == nil {
		f.exact = exact.NewFinder(f.p, f.stopOvers, f.Seed, f.stop)
	}
	candidate, refutation := f.exact.Step(work/search.PropagationWork, f.search.Trouble)
	if candidate == nil {
		return finding{refutation: refutation}
	}
	return finding{solution: f.search.Realize(candidate)}
}

func (f *finder) close() {
	if f.exact != nil {
		f.exact.Close()
		f.exact = nil
	}
}

// unlimited solves the problem without one sort of time limit, step for step as a
// solve of that problem would, and offers each plan that keeps the limits anyway.
// So a limit that the unlimited plan meets never makes a solve fail.
type unlimited struct {
	outer   *run
	relaxed *spec.Problem
	inner   *run
	tried   *spec.Solution
}

func (u *unlimited) Step(int) finding {
	r := u.outer
	if u.inner == nil {
		config := Config{Goal: GoodPlan, Seed: r.Seed, Hint: r.Hint, Trace: discard(), Without: r.Without}
		u.inner = newRun(u.relaxed, config, r.stop)
		r.closers = append(r.closers, u.inner.close)
	}
	if u.inner.phase != nil {
		u.inner.step()
	}
	solution := u.inner.Solution
	if solution == nil || solution == u.tried {
		return finding{}
	}
	u.tried = solution
	if !schedule.New(r.p, r.p.NewWays(), r.stop).Holds(solution.Tasks, solution.Truth) {
		return finding{}
	}
	return finding{solution: r.search.Realize(solution)}
}
