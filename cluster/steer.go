package cluster

import (
	"context"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// This file has what the jobs share that draft their moves, and have the solver schedule them.

// Headway is how far a long job has come with what it counts, such as "waves".
type Headway struct {
	Stage       string
	Done, Total int
}

func (o *Options) progress(stage string) func(done, total int) {
	return func(done, total int) {
		if o.OnProgress != nil {
			o.OnProgress(Headway{stage, done, total})
		}
	}
}

// quiet has one of many solves end after so many steps, and report to nobody.
func quiet(steps int) []solver.Option {
	return []solver.Option{solver.StepLimit(steps), solver.OnProgress(nil)}
}

// The steps that the solver gets to time the moves of a draft, and for a question that has a fallback.
const scheduleSteps, mendSteps = 12, 60

// schedule plans just the moves of a draft. Why gives the fact that calls for each.
func (p *problem) schedule(ctx context.Context, at *placement.Placement, moves []placement.Move, why func(placement.Move) string) (*solver.Result, error) {
	asked := p.Instance
	p.hint = p.hostsAfter(at, moves)
	// The fences below would bar every restart, and most rules are about VMs that stay. The check has them all.
	p.dropConstraints(func(c constraint.Constraint) bool { return isAboutFailover(c) || ignores(c, p.hint) })
	for _, m := range moves {
		p.add(constraint.Fence(at.VMIDs[m.VM], at.NodeIDs[m.To]), why(m))
	}
	p.add(constraint.MigrationBudget(int64(len(moves)+len(p.UnderWay))), "no other VM moves")
	limited := p.briefly
	if len(moves) == 0 { // so a fault is not the draft's, and the user is to hear of it
		limited = p.within
	}
	solved, err := limited(scheduleSteps).search(ctx)
	if err != nil {
		return nil, err
	}
	ctx, release := grace.After(ctx)
	defer release()
	verdict, err := failover.Judge(ctx, asked, solved.Plan)
	if err != nil {
		return nil, undecided(err)
	}
	// The solver's bound supposed these very moves.
	solved.Cost, solved.Broken, solved.Bound = verdict.Cost, verdict.Broken, make(constraint.Cost, len(verdict.Cost))
	return solved, nil
}

// hostsAfter returns where the VMs go that are under way, or have one of the moves.
func (p *problem) hostsAfter(at *placement.Placement, moves []placement.Move) solver.Hosts {
	hosts := solver.HostsAfter(p.Baseline())
	for _, m := range moves {
		hosts[at.VMIDs[m.VM]] = at.NodeIDs[m.To]
	}
	return hosts
}

// isAboutFailover is like isFailover, for a wish too.
func isAboutFailover(c constraint.Constraint) bool { return isFailover(unwrapped(c)) }

func unwrapped(c constraint.Constraint) constraint.Constraint {
	switch c := c.(type) {
	case constraint.SoftRule:
		return unwrapped(c.Constraint)
	case constraint.KeepRule:
		return unwrapped(c.Constraint)
	default:
		return c
	}
}

// ignores reports whether a hard rule can be broken only by other VMs than those that move.
func ignores(c constraint.Constraint, moving solver.Hosts) bool {
	scoped, ok := placement.Hard(c).(constraint.Scoped)
	if !ok {
		return false
	}
	vms, nodes := scoped.Scope()
	return nodes.Len() == 0 && !slices.ContainsFunc(vms.Elements(), func(vm model.VM) bool { _, moves := moving[vm]; return moves })
}

// hold keeps a VM where it is for a job's own reasons. Unlike a pinned one, it would restart elsewhere.
func (p *problem) hold(id model.VM, fact string) {
	if vm := p.vm(id); !vm.Pinned && vm.LocalDisk == 0 {
		p.Model.VMAttributes().Set(id, failover.Local, model.Bool(false))
	}
	p.add(constraint.Root(id), fact)
}

// within returns the problem whose search takes the first good plan that so many steps find.
func (p *problem) within(steps int) *problem { return p.firstGood(quiet(steps)...) }

// briefly is like within, but the search does not say why there is no plan, which can take far longer than to prove it.
func (p *problem) briefly(steps int) *problem {
	return p.firstGood(append(quiet(steps), solver.Patience(steps))...)
}

// advanced returns the problem as a plan leaves it. Its start remains that of the job.
func (p *problem) advanced(made *plan.Plan) (_ *problem, err error) {
	q := p.fork()
	q.Model, err = (&plan.Plan{Origin: p.Model, Actions: made.Actions}).Result()
	if err != nil {
		return nil, err
	}
	q.UnderWay, q.hint = nil, nil
	for _, a := range p.UnderWay { // a pinned VM cannot be rooted until it has arrived
		if vm := p.vm(a.VM); vm.Pinned {
			q.add(constraint.Root(a.VM), vm.pin())
		}
	}
	return q, nil
}

// placement returns where the VMs are once the migrations under way have ended.
func (p *problem) placement() (*placement.Placement, error) {
	t, err := p.Timeline(p.Baseline())
	if err != nil {
		return nil, err
	}
	return placement.Of(t, p.Constraints), nil
}

func (p *problem) dropConstraints(drop func(constraint.Constraint) bool) {
	constraints, sources := p.Constraints, p.sources
	p.Constraints, p.sources = nil, nil
	for i, c := range constraints {
		if !drop(c) {
			p.addFrom(c, sources[i])
		}
	}
}

// smallPairs of a VM and a node are few enough for the solver to try to beat a draft, at no cost to speak of.
const smallPairs = 4000

func (p *problem) small() bool { return p.Model.VMCount()*p.Model.NodeCount() <= smallPairs }
