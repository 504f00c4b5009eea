package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// RepairJob asks for a cluster's faults to be mended.
type RepairJob struct{}

// Name implements Job.
func (RepairJob) Name() string { return "repair" }

// Repair mends as much as can be, in the fewest moves. First come the VMs of failed
// nodes and the pending ones; then maintenance, overloads and broken rules; then the
// wishes. What it cannot mend is in the result's Unresolved.
func Repair(ctx context.Context, c *Cluster, o Options) (*Result, error) {
	ctx = grace.Share(ctx)
	p, err := readProblem(c, o)
	if err != nil {
		return nil, err
	}
	p.keepOn()
	p.Objective = p.wishesThenFewest()
	down := p.toStart()
	starting := slices.DeleteFunc(slices.Clone(down), p.diedWithItsNode)
	var result *Result
	if len(starting) == 0 { // and so doing nothing is a plan
		result, err = p.mending(nil).solve(ctx, RepairJob{})
	} else if result, err = p.mending(starting).glance(ctx, RepairJob{}); refused(err) {
		result, starting, err = p.mendShedding(ctx, starting)
	}
	if err != nil {
		return nil, err
	}
	started := model.SetOf(starting...)
	left := slices.DeleteFunc(down, started.Contains)
	stuck, err := p.stuck(ctx, result.Plan.Plan, left, func(model.VM, model.Node) bool { return true })
	for i, s := range stuck { // with which Unresolved starts
		result.Unresolved[i] += ", and cannot start: " + s.String()
	}
	if err != nil {
		return nil, err
	}
	return result, p.explainMaintenance(ctx, result)
}

// explainMaintenance adds what stops each VM that a plan leaves on a node in maintenance.
func (p *problem) explainMaintenance(ctx context.Context, result *Result) error {
	nodes := p.nodesIn(Maintenance)
	if nodes == nil {
		return nil
	}
	staying, err := p.leftOn(result.Plan.Plan, nodes)
	if err != nil {
		return err
	}
	closed := model.SetOf(nodes...)
	stuck, err := p.stuck(ctx, result.Plan.Plan, staying, func(_ model.VM, n model.Node) bool { return !closed.Contains(n) })
	result.Unresolved = append(result.Unresolved, sentences(stuck, "cannot leave ")...)
	return err
}

// diedWithItsNode reports whether a VM that is down can start nowhere else.
func (p *problem) diedWithItsNode(vm model.VM) bool {
	return p.vm(vm).Pinned && p.vm(vm).State == Running
}

// mending returns the problem of starting these VMs, with a wish for each other fault.
func (p *problem) mending(starting []model.VM) *problem {
	p = p.fork()
	p.startAll(starting)
	p.addWishes()
	weight := p.aboveWishes()
	for _, n := range p.nodesIn(Maintenance) {
		p.add(constraint.Soft(weight, constraint.Drain(n)), p.stateOf(n))
	}
	p.eachOverload(func(relief constraint.Constraint, fact string) { p.add(constraint.Soft(weight, relief), fact) })
	for _, c := range p.clauses {
		if c.weight == 0 && mendable(c.Constraint) && (isFailover(c.Constraint) || c.Check(p.start) != nil) {
			p.addFrom(constraint.Soft(weight, c.atEnd()), source{rule: c.rule})
		}
	}
	return p
}

func mendable(c constraint.Constraint) bool {
	switch c.(type) {
	case constraint.PowerRule, constraint.OverbookRule, constraint.AllowOverloadRule:
		return false
	}
	return !asksForChange(c)
}

func (p *problem) startAll(vms []model.VM) {
	for _, vm := range vms {
		p.add(constraint.Running(vm), p.whyDown(vm))
	}
}

// eachOverload visits the constraint that would end each overload of a node that can be reached.
func (p *problem) eachOverload(visit func(relief constraint.Constraint, fact string)) {
	for _, n := range p.nodesIn(Up, Cordoned, Maintenance) {
		for _, r := range p.resources {
			if holds := p.start.Capacity(r.Name(), n); p.start.Load(r.Name(), n).Final() > holds {
				visit(constraint.ResourceCapacity(r.Name(), holds, n), p.node(n).Name+" has too little "+r.Name())
			}
		}
	}
}

// aboveWishes returns a weight that is worth breaking every wish for, several times over.
func (p *problem) aboveWishes() int64 {
	const times, most = 10, 100_000_000_000
	weight := int64(1)
	for _, c := range p.clauses {
		weight = min(weight+times*c.weight, most)
	}
	return weight
}

// startable returns the most VMs that can start together, and hints where. A state cannot
// be a wish, so this asks about a cluster in which each waits on a closed node of its own.
func (p *problem) startable(ctx context.Context, vms []model.VM) ([]model.VM, error) {
	q := p.fork()
	q.hint = nil
	q.Model, q.Constraints, q.sources, q.options.Record = p.Model.Clone(), nil, nil, nil
	for i, c := range p.Constraints {
		switch c.(type) {
		case constraint.ConcurrentMigrationsRule, constraint.MigrationBudgetRule: // which would count the starts
		case constraint.FenceRule, constraint.GatherRule, constraint.AmongRule, constraint.SplitAmongRule:
			q.addFrom(constraint.Keep(c), p.sources[i]) // which a waiting VM breaks
		default:
			q.addFrom(c, p.sources[i])
		}
	}
	q.MaxEnd = 0
	q.Model.Detach(new(view.Network).ID())
	for _, r := range model.ViewsOf[*view.Resource](q.Model) {
		for i, vm := range vms {
			r.SetCapacity(p.waitingRoom(i), r.Consumption(vm))
		}
	}
	for i, vm := range vms {
		room := p.waitingRoom(i)
		q.Model.SetOnline(room, true)
		q.Model.SetRunning(vm, room)
		weight := int64(1)
		if p.vm(vm).State == Running {
			weight = 4 // a VM that has lost its node comes before a new one
		}
		q.add(constraint.Online(room), "")
		q.add(constraint.Cordon(room), "")
		q.add(constraint.Soft(weight, constraint.Drain(room)), "")
	}
	found, err := q.probe(ctx)
	if refused(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p.hint = solver.HostsAfter(found.Plan)
	return slices.DeleteFunc(slices.Clone(vms), func(vm model.VM) bool {
		_, starts := p.hint[vm]
		return !starts
	}), nil
}

func (p *problem) waitingRoom(i int) model.Node {
	return p.nodes.id(len(p.cluster.Nodes)-1) + 1 + model.Node(i)
}

// mendShedding starts as many of the VMs as it finds a plan for, giving up one
// that a conflict names, or else the larger half. It returns those that start.
func (p *problem) mendShedding(ctx context.Context, down []model.VM) (*Result, []model.VM, error) {
	slices.SortFunc(down, p.largestFirst)
	starting, err := p.startable(ctx, down)
	for err == nil {
		var result *Result
		result, err = p.mending(starting).attempt(ctx, RepairJob{})
		if !refused(err) || len(starting) == 0 {
			return result, starting, err
		}
		blamed := -1
		if infeasible, ok := errors.AsType[*solver.InfeasibleError](err); ok {
			blamed = slices.IndexFunc(starting, func(vm model.VM) bool {
				return slices.Contains(infeasible.Conflict.Constraints, constraint.Constraint(constraint.Running(vm)))
			})
		}
		if blamed < 0 {
			starting, err = starting[(len(starting)+1)/2:], nil
			continue
		}
		down = slices.DeleteFunc(down, func(vm model.VM) bool { return vm == starting[blamed] })
		starting, err = slices.Delete(starting, blamed, blamed+1), nil
		if len(starting) < len(down) { // the room that it was to have may serve one that was passed over
			starting, err = p.startable(ctx, down)
		}
	}
	return nil, nil, err
}

// largestFirst orders VMs by their sizes.
func (p *problem) largestFirst(a, b model.VM) int {
	x, y := p.vm(a).Size, p.vm(b).Size
	return cmp.Or(cmp.Compare(y.Mem, x.Mem), cmp.Compare(y.CPU, x.CPU), cmp.Compare(a, b))
}

// promise drops the failover rules, since to restart VMs is what their room is for.
func (RepairJob) promise(_ context.Context, p *problem) error {
	p.dropConstraints(isFailover)
	p.keepOn()
	return nil
}
