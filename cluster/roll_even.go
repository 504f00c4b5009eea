package cluster

import (
	"context"
	"math"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/plan"
)

// even adds a last wave, which fills the nodes that were maintained last. Each loss that
// was survived before the roll is to be so again.
func (r *rolling) even(ctx context.Context) error {
	p := r.fork()
	even, err := p.evenness(nil)
	if err != nil || len(even.Resources) == 0 {
		return err
	}
	even.Tolerance = min(1, max(DefaultTolerance, r.first.startingTolerance(even.Resources)))
	p.Objective = constraint.InOrder(constraint.Wishes{}, even, constraint.MinimizeMoves{}, constraint.MinimizeMTTR{})
	p.holdPower()
	for _, n := range even.Except.Elements() { // which count in no mean
		for _, vm := range p.Model.VMsOn(n) {
			p.hold(vm, p.stateOf(n))
		}
	}
	if moves := r.moves(); moves < p.Model.VMCount() { // the roll of a few nodes is no occasion to balance the rest
		p.add(constraint.MigrationBudget(int64(moves)), "the last wave moves no more VMs than those before it")
	}
	if r.safe != nil {
		p.add(constraint.Soft(1, *r.safe), "each loss of a node that was survived is to be so again")
	}
	solved, err := p.search(ctx)
	if err != nil {
		return err
	}
	end, err := p.Timeline(solved.Plan)
	if err != nil {
		return err
	}
	l, err := r.lapseAfter(ctx, r.problem, solved.Plan, placement.Of(end, r.Constraints), nil)
	if err != nil {
		return err
	}
	r.uneven = p.outliers(even, p.statuses(end))
	r.waves--
	return r.append(p, solved, nil, l)
}

// moves counts the migrations of the waves so far.
func (r *rolling) moves() (count int) {
	for _, a := range r.whole.Actions {
		if a.Kind == plan.MigrateVM && !a.UnderWay {
			count++
		}
	}
	return count
}

// startingTolerance returns a distance from the mean within which the nodes that are up
// are no further apart than they start, and none is emptier than the emptiest starts.
func (p *problem) startingTolerance(resources []string) (widest float64) {
	for _, resource := range resources {
		low, high := math.Inf(1), 0.0
		var allocated, total float64
		for _, n := range p.nodesIn(Up) {
			if capacity := float64(p.start.Capacity(resource, n)); capacity > 0 {
				load := float64(p.start.Load(resource, n).Final())
				low, high = min(low, load/capacity), max(high, load/capacity)
				allocated, total = allocated+load, total+capacity
			}
		}
		if total > 0 {
			widest = max(widest, min((high-low)/2, allocated/total-low))
		}
	}
	return widest
}
