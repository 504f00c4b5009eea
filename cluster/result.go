package cluster

import (
	"context"

	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// Result is the plan of a job, and what comes of it.
type Result struct {
	Plan *Plan
	// Actions are the plan's by name, in the order of time.
	Actions []Action
	// Unresolved has a sentence for each fault that the plan leaves, and for what it could not do.
	Unresolved []string
	// Notes has those of the cluster, and the selections of a live one that match nothing.
	Notes []string
	// Before and After have each node, in the cluster's order.
	Before, After []NodeStatus
	// Measures names the loads that the job is about, the most important first.
	Measures []string
	// Solved has the cost and its bound. It is nil if no single solve made the plan.
	Solved *solver.Result
}

func (p *problem) result(ctx context.Context, job Job, solved *solver.Result) (*Result, error) {
	end, err := p.Timeline(solved.Plan)
	if err != nil {
		return nil, err
	}
	end.Rules = p.start.Rules // what the job asked of this plan binds no restart
	p.reword(solved.Plan)
	r := &Result{
		Plan: p.planFor(job, solved.Plan), Solved: solved, Unresolved: p.faults(ctx, end), Notes: p.notes,
		Before: p.statuses(p.start), After: p.statuses(end), Measures: p.measures(),
	}
	r.Actions = r.Plan.Named(p.cluster)
	return r, nil
}

// reword gives the reasons of a plan in the cluster's terms, and not in those of its constraints.
func (p *problem) reword(made *plan.Plan) {
	for i := range made.Reasons {
		r := &made.Reasons[i]
		switch {
		case r.Cause == plan.ForObjective && p.evens():
			r.Text = "evens out the load"
		case r.Cause != plan.ForConstraint && r.Cause != plan.ForWish || r.Index >= len(p.sources):
		case p.sources[r.Index].rule == nil:
			r.Text = p.sources[r.Index].fact
		default:
			r.Text = "serves " + p.sources[r.Index].String()
		}
	}
}
