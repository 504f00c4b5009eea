package solvertest

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
)

// effort is how many plans BruteForce looks at before it gives up.
const effort = 60_000

// Optimum is the best plan that BruteForce found.
type Optimum struct {
	// Plan is nil if it found none.
	Plan *plan.Plan
	// StopOvers is the fewest of any plan, and Cost the lowest of a plan with that many.
	StopOvers int
	Cost      constraint.Cost
	// Exhaustive is false if there were too many plans to try them all.
	Exhaustive bool
}

// BruteForce finds the best plan of a tiny, valid instance without the solver: it
// tries every final state, way to move and start time, and lets constraint.Judge
// decide. Four nodes and four VMs with actions of a few seconds are about its limit.
//
// It relies on three things. Delaying an action never lowers an objective's cost.
// A discrete constraint that embeds constraint.Mode ignores times. A continuous
// one implies its discrete form, and judges the initial state.
func (k Kit) BruteForce(inst constraint.Instance) Optimum {
	b := &brute{inst: inst, idle: k.Idle, left: effort, outlook: newOutlook(inst, k.Untimed)}
	if b.outlook.hopeless {
		return Optimum{Exhaustive: true}
	}
	choices := newChoices(inst)
	for stops := 0; stops <= choices.mostStops && b.best.Plan == nil; stops++ {
		b.best.StopOvers = stops
		for _, c := range b.promising(choices, stops) {
			if b.beats(c.bound) {
				b.schedule(c.outline, 0, 0, 0)
			}
		}
	}
	b.best.Exhaustive = b.left > 0
	return b.best
}

type brute struct {
	inst    constraint.Instance
	outlook *outlook
	idle    int
	left    int
	best    Optimum
	draft   plan.Plan
}

type candidate struct {
	outline *outline
	bound   constraint.Cost
}

// promising returns the outlines that some timing might make valid, the cheapest first.
func (b *brute) promising(c *choices, stops int) (candidates []candidate) {
	for o := range c.outlines(stops) {
		if b.left <= 0 {
			break
		}
		if bound, ok := b.hasten(o, 0, 0); ok {
			candidates = append(candidates, candidate{o.clone(), bound})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.bound.Compare(b.bound) })
	return candidates
}

func (b *brute) beats(cost constraint.Cost) bool {
	return b.left > 0 && (b.best.Plan == nil || cost.Compare(b.best.Cost) < 0)
}

// hasten drafts the plan in which the tasks that have not started do so as soon
// as they can from now, and bounds the cost of any in which they start later.
func (b *brute) hasten(o *outline, started taskSet, now int) (bound constraint.Cost, ok bool) {
	b.left--
	o.hasten(started, now)
	b.draft.Actions = o.appendActions(b.draft.Actions[:0])
	return b.outlook.bound(&b.draft, now)
}

// schedule tries each set of tasks that could start now, and so on second by second.
func (b *brute) schedule(o *outline, started taskSet, now, idled int) {
	bound, ok := b.hasten(o, started, now)
	if !ok || !b.beats(bound) {
		return
	}
	if verdict, err := constraint.Judge(b.inst, &b.draft); err == nil && b.beats(verdict.Cost) {
		b.best.Plan, b.best.Cost = &plan.Plan{Origin: b.inst.Model, Actions: slices.Clone(b.draft.Actions)}, verdict.Cost
	}
	ready, busy := o.at(started, now)
	for starting := ready; starting != 0 && b.beats(bound); starting = (starting - 1) & ready {
		o.start(starting, now)
		b.schedule(o, started|starting, now+1, 0)
	}
	switch {
	case started == o.all() || !b.beats(bound):
	case busy:
		b.schedule(o, started, now+1, 0)
	case idled < b.idle:
		b.schedule(o, started, now+1, idled+1)
	}
}
