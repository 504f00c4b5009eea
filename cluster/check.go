package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// StaleError tells that a plan is not safe, or no longer does its job, on a cluster as it is now.
type StaleError struct {
	// Reason says what would go wrong.
	Reason string
	// Changes says how the nodes and VMs differ from when the plan was made. Those
	// that the plan touches come first.
	Changes []string
}

func (e *StaleError) Error() string { return "the plan is stale: " + e.Reason }

// selfVerifier is a job whose plans are not judged as one timeline.
type selfVerifier interface {
	// verify returns the dependencies of what is left of a plan, or what is wrong with it.
	verify(ctx context.Context, p *problem, rest *plan.Plan) ([][]int, error)
}

// Check judges the plan against a cluster as it is now, with the plan's own limits
// in place of those of the options. Its error is a [*StaleError] if the plan must not run,
// and the context's cause if that ends too soon to tell.
//
// Finished has the indexes of the actions that have run. A cluster that is not live
// need not show them yet. The plan that Check returns has the same origin and
// actions, and the dependencies that keep it safe now.
func (p *Plan) Check(ctx context.Context, c *Cluster, finished []int, o Options) (*plan.Plan, error) {
	ctx = grace.Share(ctx)
	done := make([]bool, len(p.Actions))
	for _, i := range finished {
		if i < 0 || i >= len(done) {
			return nil, fmt.Errorf("the plan has no action %d", i)
		}
		done[i] = true
	}
	shown := finished
	if c.Live {
		shown = nil // what it does not show has been undone since
	}
	now := p.Reached(c, shown)
	o.Limits = p.Limits
	dependencies, err := p.judgeRest(ctx, now, done, o)
	// In a cluster that has changed otherwise, to undo the finished actions might make a fault that never was.
	if stale, ok := errors.AsType[*StaleError](err); ok && len(finished) > 0 && len(stale.Changes) == 0 {
		if whole, ok := p.judgeFromStart(ctx, now, done, o); ok {
			dependencies, err = whole, nil
		} else if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	for i, given := range p.Dependencies {
		dependencies[i] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(dependencies[i], given))))
	}
	return &plan.Plan{Origin: p.Origin, Actions: p.Actions, Dependencies: dependencies, Reasons: p.Reasons}, nil
}

// Changes says how a cluster differs from when the plan was made, as a [StaleError] does,
// whether or not that harms the plan.
func (p *Plan) Changes(c *Cluster, o Options) ([]string, error) {
	o.Limits = p.Limits
	problem, err := readProblem(c, o)
	if err != nil {
		return nil, err
	}
	r := recheck{problem: problem, old: p, done: make([]bool, len(p.Actions))}
	return r.changes(), nil
}

// judgeRest returns the dependencies of the actions that are not done.
func (p *Plan) judgeRest(ctx context.Context, now *Cluster, done []bool, o Options) ([][]int, error) {
	problem, err := readProblem(now, o)
	if err != nil {
		return nil, err
	}
	if slices.Contains(done, true) { // a loss may be survived only on the plan's way, as while a rolled node is empty
		problem.expose(p.seen.Exposed)
	}
	if err := problem.keepFailoverRules(ctx); unfinished(err) {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	problem.expose(p.seen.Exposed)
	r := recheck{problem: problem, old: p, done: done}
	dependencies, err := r.judge(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, &StaleError{err.Error(), r.changes()}
	}
	return dependencies, nil
}

// judgeFromStart is judgeRest with the finished migrations and shutdowns undone, or in a roll those of
// the wave in hand. A plan may mend a rule on its way and end as it began, so its rest is worse
// than now, yet no worse than the start.
func (p *Plan) judgeFromStart(ctx context.Context, now *Cluster, done []bool, o Options) (dependencies [][]int, ok bool) {
	start, nodes, vms, stillDone := now.clone(), nodeCatalog(now.Nodes), vmCatalog(now.VMs), slices.Clone(done)
	var finished []int
	for i, a := range p.Actions {
		if done[i] && a.Kind == plan.MaintainNode {
			finished = nil
		} else if done[i] && !a.UnderWay {
			finished = append(finished, i)
		}
	}
	for _, i := range slices.Backward(p.inOrder(finished)) {
		a := p.named(i)
		if index, found := vms.byName.Lookup(a.VM); found && a.Action == Migrate {
			if vm := &start.VMs[index]; vm.State == Running && vm.Node == a.To && vm.MovingTo == "" {
				vm.Node, stillDone[i] = a.From, false
			}
		} else if index, found := nodes.byName.Lookup(a.Node); found && a.Action == Shutdown && start.Nodes[index].State == Standby {
			start.Nodes[index].State, stillDone[i] = p.seen.States[a.Node], false
		}
	}
	dependencies, err := p.judgeRest(ctx, start, stillDone, o)
	for i, awaited := range dependencies {
		if done[i] && slices.ContainsFunc(awaited, func(k int) bool { return !done[k] }) {
			return nil, false // no safe run of the plan gets to where this one is
		}
	}
	return dependencies, err == nil
}

// Reached returns a cluster once the actions with these indexes have finished,
// whether or not it shows them already. It has the plan's overcommit of CPU.
func (p *Plan) Reached(c *Cluster, finished []int) *Cluster {
	reached := c.clone()
	if p.seen.Overcommit != 0 {
		reached.fixOvercommit(p.seen.Overcommit)
	}
	var actions []Action
	for _, i := range p.inOrder(finished) {
		actions = append(actions, p.named(i))
	}
	reached.advance(actions)
	return reached
}

func (p *Plan) inOrder(indexes []int) []int {
	return slices.SortedStableFunc(slices.Values(indexes), func(i, j int) int {
		return cmp.Or(p.Actions[i].Start-p.Actions[j].Start, i-j)
	})
}

// recheck is a plan beside the problem of the cluster as it is now.
type recheck struct {
	*problem
	old  *Plan
	done []bool

	// rest is what is left of the plan in the ids of today, and indexes has the place
	// of each of its actions in the whole, or plan.NoAction for a migration that began since.
	rest    plan.Plan
	indexes []int
}

// judge returns the dependencies of the whole plan's actions.
func (r *recheck) judge(ctx context.Context) ([][]int, error) {
	if err := r.carryOver(); err != nil {
		return nil, err
	}
	if r.old.Job == nil {
		r.keepOn()
	} else if err := r.old.Job.promise(ctx, r.problem); err != nil {
		return nil, err
	}
	needs, err := r.verify(ctx)
	if err != nil {
		return nil, err
	}
	dependencies := make([][]int, len(r.old.Actions))
	for k, awaited := range needs {
		for _, j := range awaited {
			if r.indexes[j] == plan.NoAction {
				return nil, fmt.Errorf("it would have to wait for %s, which has begun to migrate", r.Model.VMName(r.rest.Actions[j].VM))
			}
			dependencies[r.indexes[k]] = append(dependencies[r.indexes[k]], r.indexes[j])
		}
	}
	return dependencies, nil
}

func (r *recheck) verify(ctx context.Context) ([][]int, error) {
	if job, ok := r.old.Job.(selfVerifier); ok {
		return job.verify(ctx, r.problem, &r.rest)
	}
	return r.problem.judge(ctx, &r.rest)
}

// judge returns the dependencies of a plan, or what is wrong with it in the cluster's terms.
func (p *problem) judge(ctx context.Context, made *plan.Plan) ([][]int, error) {
	verdict, err := failover.Judge(ctx, p.Instance, made)
	if over, ok := errors.AsType[*constraint.OverloadError](err); ok {
		return nil, fmt.Errorf("%s would be overloaded %s: its VMs would have %s, and it holds %s",
			over.Node, constraint.When(over.Time), p.amount(over.Resource, over.Load), p.amount(over.Resource, over.Limit))
	}
	if violation, ok := errors.AsType[*constraint.Violation](err); ok && violation.Constraint >= 0 {
		return nil, fmt.Errorf("%s, but %s", p.demand(violation.Constraint), p.withUnit(violation.Err.Error()))
	} else if err != nil {
		return nil, err
	}
	return verdict.Dependencies(), nil
}

func (p *problem) demand(index int) string {
	if s := p.sources[index]; s.rule != nil {
		return s.String() + " must get no worse"
	}
	return p.sources[index].fact
}

// carryOver finds today's ids for the actions that are left.
func (r *recheck) carryOver() error {
	var left []int
	for i := range r.old.Actions {
		if !r.done[i] {
			left = append(left, i)
		}
	}
	r.Model = r.Model.Clone()
	r.rest.Origin = r.Model
	awaited, acted := map[model.VM]int{}, map[model.VM]bool{}
	for _, i := range r.old.inOrder(left) {
		if a := r.old.Actions[i]; a.UnderWay {
			if vm, ok := r.vms.find(r.old.Origin.VMName(a.VM)); ok && r.vm(vm).MovingTo == r.old.Origin.NodeName(a.To) {
				awaited[vm], acted[vm] = i, true // a roll may move it again
			}
			continue // one that has ended is part of the cluster, wherever it left its VM
		}
		a, err := r.translate(i)
		if err == nil && !a.Kind.OnNode() && !acted[a.VM] {
			acted[a.VM], err = true, r.admit(a)
		}
		if err != nil {
			return err
		}
		r.rest.Actions, r.indexes = append(r.rest.Actions, a), append(r.indexes, i)
	}
	for k := range r.UnderWay {
		a, index := &r.UnderWay[k], plan.NoAction
		if i, ok := awaited[a.VM]; ok {
			a.End, index = r.old.Actions[i].End, i
		}
		r.indexes = append(r.indexes, index)
	}
	r.rest.Actions = append(r.rest.Actions, r.Baseline().Actions...)
	return nil
}

func (r *recheck) translate(index int) (a plan.Action, err error) {
	node := func(n *model.Node) { err = cmp.Or(err, carry(n, r.old.Origin.NodeName, r.nodes)) }
	vm := func(vm *model.VM) { err = cmp.Or(err, carry(vm, r.old.Origin.VMName, r.vms)) }
	a = r.old.Actions[index]
	switch a.Kind {
	case plan.MigrateVM, plan.SuspendVM, plan.ResumeVM:
		node(&a.From)
		node(&a.To)
	case plan.ForgeVM:
	default:
		if a.Node != model.NoNode {
			node(&a.Node)
		}
	}
	if !a.Kind.OnNode() {
		vm(&a.VM)
	}
	a.Pre, a.Post = slices.Clone(a.Pre), slices.Clone(a.Post)
	for _, events := range [][]plan.Event{a.Pre, a.Post} {
		for i := range events {
			vm(&events[i].VM)
		}
	}
	return a, err
}

// carry replaces an id of the plan by the one that its name has today.
func carry[E model.Element](e *E, name func(E) string, today *catalog[E]) error {
	id, found := today.find(name(*e))
	if !found {
		return fmt.Errorf("%s is no longer in the cluster", name(*e))
	}
	*e = id
	return nil
}

// admit makes sure that a VM's first action still suits it. The action keeps its
// duration, which is only an estimate.
func (r *recheck) admit(a plan.Action) error {
	vm := r.vm(a.VM)
	switch runs := r.Model.State(a.VM) == model.Running; {
	case r.old.replaced(vm):
		return fmt.Errorf("%s is another VM now: its id is %s, and was %s", vm.Name, vm.ID, r.old.seen.IDs[vm.Name])
	case vm.MovingTo != "":
		return fmt.Errorf("%s is migrating to %s", vm.Name, vm.MovingTo)
	case a.Kind == plan.MigrateVM && !runs:
		return fmt.Errorf("%s no longer runs", vm.Name)
	case a.Kind == plan.MigrateVM && r.Model.Host(a.VM) != a.From:
		return fmt.Errorf("%s is on %s, and the plan takes it from %s", vm.Name, vm.Node, r.node(a.From).Name)
	case a.Kind == plan.MigrateVM && vm.Restarts && r.old.Job != nil && !r.old.seen.Moves[vm.Name].Restarts:
		return fmt.Errorf("a move would now restart %s, which the plan took for a live migration", vm.Name)
	case a.Kind == plan.BootVM && runs:
		return fmt.Errorf("%s runs already, on %s", vm.Name, vm.Node)
	case a.Kind == plan.BootVM && vm.State == Stopped && !r.solves():
		return fmt.Errorf("%s has been stopped", vm.Name)
	case a.Kind == plan.BootVM && !r.solves():
		r.add(constraint.Running(a.VM), r.whyDown(a.VM))
	}
	if verb, _ := strings.CutSuffix(a.Kind.String(), "VM"); a.End > a.Start && r.cluster.instance == nil {
		r.Model.VMAttributes().Set(a.VM, verb, model.Int(a.End-a.Start))
	}
	return nil
}

// solves reports whether the job itself says which VMs start.
func (r *recheck) solves() bool {
	_, ok := r.old.Job.(SolveJob)
	return ok
}
