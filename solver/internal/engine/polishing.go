package engine

import "github.com/reseat-go/reseat/solver/internal/spec"

// polishing is the phase that improves the first plan until it has worked as long
// in vain as to some avail.
type polishing struct {
	*run
	effort int
	// first is the cost of the first plan, and mark the cost when work last paid.
	first, mark            spec.Cost
	paid, unpaid           int
	began, steps, markStep int
}

// polish returns the phase that follows a first plan, which took so much effort to find.
func (r *run) polish(effort int) phase {
	cost, time := r.Solution.Cost, r.p.Objective.TimeRank()
	// A plan this near its bound has nothing to gain that would pay.
	if r.optimal() || r.openRank() == time && float64(cost[time]-r.Bound[time]) < timeGain*float64(cost[time]) {
		return r.prove()
	}
	return &polishing{run: r, effort: effort, first: cost, mark: cost}
}

func (r *run) polishWork() int {
	work := min(polishWork, tinyPolishWork*len(r.p.VMs)) + min(taskWork*len(r.Solution.Tasks), largestStep/4)
	if r.openRank() < r.p.Objective.TimeRank() {
		work += min(taskWork*len(r.p.Nodes), largestStep)
	}
	return work
}

func (g *polishing) work() finding {
	g.began = g.search.Work()
	return finding{solution: g.search.Improve(g.Solution, &g.Bound, g.polishWork(), polishTemperature)}
}

func (g *polishing) accept(found finding) phase {
	g.adopt(found.solution, "polished")
	g.steps++
	g.unpaid += g.search.Work() - g.began
	if g.paysOff() {
		g.paid, g.unpaid = g.paid+g.unpaid, 0
		g.mark, g.markStep = g.Solution.Cost, g.steps
	}
	// The searchers that come next are better at an upper level, and an annealing forgets most of the plan.
	rank := g.openRank()
	yields := g.Goal == BestPlan && rank < g.p.Objective.TimeRank() && (g.unpaid > 0 || g.search.Gradual(rank) && g.steps >= polishStepsBeforeAnnealing)
	if g.optimal() || g.unpaid >= g.allowance() || yields {
		return g.prove()
	}
	return g
}

// paysOff reports whether the plan has gained enough since mark: a share of its
// time, or of what an upper level of the first plan left to gain.
func (g *polishing) paysOff() bool {
	rank, time := spec.StopOvers, g.p.Objective.TimeRank()
	for rank < time && g.Solution.Cost[rank] == g.mark[rank] {
		rank++
	}
	enough := timeGain * float64(g.steps-g.markStep) * float64(g.mark[rank]-g.p.Objective.Base[rank])
	switch {
	case rank < time:
		enough = upperGain * float64(g.first[rank]-g.floor[rank])
	case g.openRank() < time:
		enough *= laterLevelFactor
	}
	return float64(g.mark[rank]-g.Solution.Cost[rank]) > enough
}

// allowance is the work that may go unpaid. A plan that was hard to find tends to be
// poor, and each broken wish or other fee of an upper level is worth a few tries.
func (g *polishing) allowance() int {
	allowance, time := min(leastUnpaid, 2*tinyPolishWork*len(g.p.VMs))+2*g.effort, g.p.Objective.TimeRank()
	if g.openRank() >= time {
		return min(max(allowance, g.paid/2), mostUnpaid/8)
	}
	for _, fee := range g.p.Objective.Fees {
		if fee.Rank < time && fee.Lit.Holds(g.Solution.Truth) {
			allowance += unpaidPerFee
		}
	}
	return max(min(allowance, mostUnpaid/4), min(g.paid, mostUnpaid))
}

// tidying is the last phase. It takes what is needless out of the plan, and cools the
// receiving nodes, unless a hint has chosen them.
type tidying struct{ *run }

func (t tidying) work() finding {
	solution := t.Solution
	// An objective that ignores time is met as well by a detour, which no phase so far had cause to shorten.
	if o := &t.p.Objective; o.Last < o.TimeRank() && len(solution.Tasks) > 1 && t.Goal >= GoodPlan {
		solution = t.search.Improve(solution, &t.Bound, t.polishWork(), polishTemperature)
	}
	solution = t.search.Settle(solution)
	if t.Hint == nil {
		solution = t.search.Cool(solution)
	}
	return finding{solution: solution}
}

func (t tidying) accept(found finding) phase {
	t.Solution = found.solution
	return nil
}
