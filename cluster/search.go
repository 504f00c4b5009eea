package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
)

// Refusal is the error of a job that no plan was found for. It unwraps to a
// [*solver.InfeasibleError] if there is none, and else to a [*solver.UndecidedError].
type Refusal struct {
	// Reason says in a sentence what cannot be done.
	Reason string
	// Stuck has the VMs that cannot go where the job needs them to, if it can tell.
	Stuck []Stuck
	// Conflict has the rules and facts that cannot hold together. Beside Stuck, it has
	// only what the cluster as a whole lacks, if anything.
	Conflict []string
	Err      error
}

func (r *Refusal) Error() string { return r.Reason }

func (r *Refusal) Unwrap() error { return r.Err }

// Proved reports whether it is certain that no plan exists.
func (r *Refusal) Proved() bool { return errors.As(r.Err, new(*solver.InfeasibleError)) }

func refused(err error) bool { return errors.As(err, new(*Refusal)) }

// cutShort reports whether an error is a refusal that more time might have spared.
func cutShort(ctx context.Context, err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && !refusal.Proved() && ctx.Err() != nil
}

// stopped returns the refusal of a job whose context has ended, and says when.
func stopped(ctx context.Context, when string) *Refusal {
	return &Refusal{Reason: "undecided: the search was stopped " + when, Err: errors.Join(&solver.UndecidedError{}, context.Cause(ctx))}
}

// solve plans the problem as it stands. Its error is a [*Refusal] if it finds no plan.
func (p *problem) solve(ctx context.Context, job Job) (*Result, error) {
	solved, err := p.search(ctx)
	if err != nil {
		return nil, err
	}
	return p.result(ctx, job, solved)
}

func (p *problem) search(ctx context.Context) (*solver.Result, error) {
	o := p.options
	record := replay.Record{Instance: p.Instance, Optimize: o.Optimize, Budget: o.Budget, Seed: o.Seed, Hint: p.hint}
	solved, err := record.Capture(ctx, o.Solver...)
	if o.Record != nil {
		*o.Record = record
	}
	if infeasible, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		refusal := &Refusal{Reason: p.withUnit(fmt.Sprint("no plan exists: ", infeasible.Conflict)), Err: err}
		for _, i := range infeasible.Conflict.Indexes {
			refusal.Conflict = append(refusal.Conflict, p.sources[i].String())
		}
		refusal.Conflict = distinct(refusal.Conflict)
		return nil, refusal
	}
	if errors.As(err, new(*solver.UndecidedError)) {
		return nil, &Refusal{Reason: "undecided: the search ended with no plan, and no proof that none exists", Err: err}
	}
	return solved, err
}

// firstGood returns the problem whose search takes the first good plan, with further options of the solver.
func (p *problem) firstGood(options ...solver.Option) *problem {
	q := p.fork()
	q.options.Optimize, q.options.Budget = false, 0
	q.options.Solver = slices.Concat(p.options.Solver, options)
	return q
}

// probe answers a question on the way to a job's plan. It takes the first good
// plan, and leaves half of the time for what follows.
func (p *problem) probe(ctx context.Context) (*solver.Result, error) {
	ctx, cancel := halfOf(ctx)
	defer cancel()
	return p.firstGood().search(ctx)
}

func halfOf(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return context.WithCancel(ctx)
}

// attempt is solve for a job that has something else to try if it finds no plan.
func (p *problem) attempt(ctx context.Context, job Job) (*Result, error) {
	solved, err := p.probe(ctx)
	if err != nil {
		return nil, err
	}
	return p.conclude(ctx, job, solved)
}

// patience is the steps in which a job that is not hard has its first plan.
const patience = 12

// glance is attempt, but it gives up soon, and does not say why there is no plan.
func (p *problem) glance(ctx context.Context, job Job) (*Result, error) {
	solved, err := p.firstGood(solver.Patience(patience)).search(ctx)
	if err != nil {
		return nil, err
	}
	return p.conclude(ctx, job, solved)
}

// optimizes reports whether more than the first good plan is asked for.
func (o *Options) optimizes() bool { return o.Optimize || o.Budget > 0 }

// conclude makes a first good plan the job's, once it is optimized if that is asked for.
func (p *problem) conclude(ctx context.Context, job Job, solved *solver.Result) (*Result, error) {
	if p.options.optimizes() {
		p.hint = solver.HostsAfter(solved.Plan)
		return p.solve(ctx, job)
	}
	return p.result(ctx, job, solved)
}

// attemptWithStandby boots as few standby nodes as the job needs, and shuts none down.
func (p *problem) attemptWithStandby(ctx context.Context, job Job) (*Result, error) {
	asItIs := p.fork()
	asItIs.keepPower()
	if p.nodesIn(Standby) == nil { // and so nothing else is to be tried
		return asItIs.solve(ctx, job)
	}
	result, err := asItIs.attempt(ctx, job)
	if !refused(err) {
		return result, err
	}
	free := p.fork()
	free.keepOn()
	free.Objective = constraint.InOrder(constraint.MinimizeOnlineNodes{}, constraint.MinimizeMoves{}, constraint.Wishes{})
	found, err := free.probe(ctx)
	if err != nil {
		return nil, err
	}
	p.follow(found)
	return p.solve(ctx, job)
}

// follow has the problem start from a plan that a probe found, and switch just the nodes that it does.
func (p *problem) follow(found *solver.Result) {
	p.keepOn()
	p.hint = solver.HostsAfter(found.Plan)
	var booted model.Table[model.Node, bool]
	for _, a := range found.Plan.Actions {
		if a.Kind.OnNode() {
			booted.Set(a.Node, true)
		}
	}
	for _, n := range p.nodesIn(Standby) {
		if booted.At(n) {
			p.add(constraint.Online(n), "the nodes that are up cannot do the job alone")
		} else {
			p.add(constraint.Offline(n), p.stateOf(n))
		}
	}
}

// wishesThenFewest ranks the wishes first, then the standby nodes that boot, then the moves.
func (p *problem) wishesThenFewest() constraint.Objective {
	if p.nodesIn(Standby) == nil {
		return constraint.InOrder(constraint.Wishes{}, constraint.MinimizeMoves{}, constraint.MinimizeMTTR{})
	}
	return constraint.InOrder(constraint.Wishes{}, constraint.MinimizeOnlineNodes{}, constraint.MinimizeMoves{}, constraint.MinimizeMTTR{})
}

// distinct drops each text that repeats an earlier one.
func distinct(texts []string) (kept []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			seen[text], kept = true, append(kept, text)
		}
	}
	return kept
}
