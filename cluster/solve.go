package cluster

import (
	"context"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/plan"
)

// SolveJob asks for everything to hold.
type SolveJob struct {
	// Offline has nodes to empty and shut down.
	Offline Selection `json:"offline,omitempty"`
	// Objective is [constraint.MinimizeMTTR] if it is nil. A [constraint.Balance]
	// may name usages, and goes by [Mem] if it names nothing.
	Objective constraint.Objective `json:"-"`
}

// Name implements Job.
func (SolveJob) Name() string { return "solve" }

// Solve makes every rule hold, ends every overload and maintenance, and starts every
// VM that is down or pending. Unlike [Repair], it does all of that or nothing.
func Solve(ctx context.Context, c *Cluster, job SolveJob, o Options) (*Result, error) {
	ctx = grace.Share(ctx)
	p, err := readProblem(c, o)
	if err != nil {
		return nil, err
	}
	if err := job.promise(ctx, p); err != nil {
		return nil, err
	}
	p.addWishes()
	p.Objective = job.Objective
	if asked, ok := job.Objective.(constraint.Balance); ok {
		var by []Measure
		for _, name := range asked.Resources {
			by = append(by, Measure{Name: name})
		}
		even, err := p.evenness(by)
		if err != nil {
			return nil, err
		}
		asked.Resources, asked.Except = even.Resources, even.Except
		p.Objective = asked
	}
	result, err := p.solve(ctx, job)
	if err != nil || !p.breaksQuorum(result.Plan.Plan) {
		return result, err
	}
	p.keepQuorum(result.Plan.Plan)
	return p.solve(ctx, job)
}

func (SolveJob) verify(ctx context.Context, p *problem, rest *plan.Plan) ([][]int, error) {
	return p.judgeWithQuorum(ctx, rest)
}

func (job SolveJob) promise(_ context.Context, p *problem) error {
	if job.Offline != nil {
		nodes, err := p.selectNodes(job.Offline)
		if err != nil {
			return err
		}
		for _, n := range nodes {
			p.add(constraint.Offline(n), p.draining(n))
		}
	}
	p.startAll(slices.DeleteFunc(p.toStart(), p.diedWithItsNode))
	for _, n := range p.nodesIn(Maintenance) {
		for _, vm := range guests(p.start, n) {
			p.add(constraint.Ban(vm, n), p.stateOf(n))
		}
	}
	p.endOverloads()
	p.dropConstraints(isFailover) // those that are kept, for the whole rules below
	for _, c := range p.clauses {
		if c.weight == 0 && (asksForChange(c.Constraint) || isFailover(c.Constraint) || c.Check(p.start) != nil) {
			p.addFrom(c.atEnd(), source{rule: c.rule})
		}
	}
	return nil
}

// endOverloads also lets an overloaded node take VMs once it has room, which a trade needs.
func (p *problem) endOverloads() {
	p.dropConstraints(func(c constraint.Constraint) bool {
		_, allows := c.(constraint.AllowOverloadRule)
		return allows
	})
	if nodes := p.nodesIn(Unreachable); nodes != nil {
		p.add(constraint.AllowOverload(nodes...), "nothing leaves an unreachable node")
	}
	p.eachOverload(p.add) // which any plan would end now, but so the reasons are in the cluster's words
}
