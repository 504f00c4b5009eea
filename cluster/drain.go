package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// DrainJob asks for nodes to be emptied.
type DrainJob struct {
	Nodes Selection `json:"nodes"`
	// Partial moves what can move, where some VMs cannot.
	Partial bool `json:"partial,omitzero"`
}

// Name implements Job.
func (DrainJob) Name() string { return "drain" }

// Drain empties nodes, which stay on. Its plan first moves the fewest other VMs,
// then keeps the wishes, and then leaves the nodes that receive VMs as cool as can be.
//
// If some VM cannot leave, the error is a [*Refusal], unless the job is partial.
func Drain(ctx context.Context, c *Cluster, job DrainJob, o Options) (*Result, error) {
	ctx = grace.Share(ctx)
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	nodes, err := p.selectNodes(job.Nodes)
	if err != nil {
		return nil, err
	}
	job.Nodes = nil // the plan is for these nodes, whatever the selection comes to match
	for _, n := range nodes {
		job.Nodes = append(job.Nodes, p.node(n).Name)
		if p.node(n).State == Unreachable {
			return nil, &Refusal{Reason: p.stateOf(n) + ", so it cannot be emptied", Err: &solver.InfeasibleError{}}
		}
	}
	if p.Objective, err = p.drainObjective(nodes); err != nil {
		return nil, err
	}
	asItIs := p.drainingAll(nodes)
	asItIs.keepPower()
	result, err := asItIs.glance(ctx, job)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		result, err = p.drainWithCare(ctx, job, nodes, refusal)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		p.blameFailover(ctx, refusal, nodes)
	}
	if err != nil {
		return nil, err
	}
	result.Notes = slices.Concat(result.Notes, p.stoppedOn(job.Nodes))
	return result, p.warnOfLapse(ctx, result, nodes)
}

// stoppedOn has a sentence for each of some nodes that has stopped VMs, since it is not quite empty.
func (p *problem) stoppedOn(nodes []string) (texts []string) {
	stopped := map[string][]model.VM{}
	for i := range p.cluster.VMs {
		if vm := &p.cluster.VMs[i]; vm.State == Stopped {
			stopped[vm.Node] = append(stopped[vm.Node], p.vms.id(i))
		}
	}
	for _, node := range nodes {
		if vms := stopped[node]; vms != nil {
			texts = append(texts, fmt.Sprintf("%s keeps %s: %s", node, english.Count(len(vms), "stopped VM"), constraint.ListVMs(p.Model, vms)))
		}
	}
	return texts
}

func (p *problem) drainingAll(nodes []model.Node) *problem {
	p = p.fork()
	p.empty(nodes)
	p.addWishes()
	return p
}

func (p *problem) drainObjective(nodes []model.Node) (constraint.Objective, error) {
	var evacuees []model.VM
	for _, n := range nodes {
		evacuees = append(evacuees, p.Model.VMsOn(n)...)
	}
	levels := []constraint.Objective{constraint.MinimizeMoves{Except: model.SetOf(evacuees...)}, constraint.Wishes{}}
	coolness, err := p.evenness(nil, nodes...)
	if len(coolness.Resources) > 0 {
		levels = append(levels, coolness)
	}
	return constraint.InOrder(append(levels, constraint.MinimizeMTTR{})...), err
}

func (p *problem) draining(n model.Node) string { return p.node(n).Name + " is being drained" }

func (p *problem) empty(nodes []model.Node) {
	for _, n := range nodes {
		p.add(constraint.Drain(n), p.draining(n))
	}
}

func (p *problem) cordon(nodes []model.Node) {
	for _, n := range nodes {
		p.add(constraint.Cordon(n), p.draining(n))
	}
}

// drainWithCare follows a first refusal. It finds the most VMs that can leave, with
// the standby nodes too, and then plans for those or says what stops the others.
func (p *problem) drainWithCare(ctx context.Context, job DrainJob, nodes []model.Node, refusal *Refusal) (*Result, error) {
	p = p.fork()
	p.cordon(nodes)
	most, staying, err := p.mostThatLeave(ctx, nodes)
	switch {
	case err != nil:
		return nil, err
	case staying == nil || job.Partial:
		return p.drainAllBut(ctx, job, nodes, most, staying)
	case refusal.Proved() && p.nodesIn(Standby) == nil:
	case most.Bound[0] > 0:
		refusal.Err = &solver.InfeasibleError{}
	case ctx.Err() != nil: // and so the VMs that stay may only have lacked the time
		return nil, refusal
	default: // only the whole search can tell
		whole := p.drainingAll(nodes)
		whole.hint = solver.HostsAfter(most.Plan)
		result, err := whole.attemptWithStandby(ctx, job)
		if !errors.As(err, &refusal) {
			return result, err
		}
	}
	return nil, p.refuseDrain(ctx, refusal, most, staying, nodes)
}

func (p *problem) mostThatLeave(ctx context.Context, nodes []model.Node) (most *solver.Result, staying []model.VM, err error) {
	p = p.fork()
	p.keepOn()
	p.Objective, p.options.Record = p.wishesThenFewest(), nil
	for _, n := range nodes {
		p.add(constraint.Soft(1, constraint.Drain(n)), p.draining(n))
	}
	if most, err = p.probe(ctx); err != nil {
		return nil, nil, err
	}
	staying, err = p.leftOn(most.Plan, nodes)
	return most, staying, err
}

// leftOn returns the VMs that a plan leaves running on some nodes.
func (p *problem) leftOn(made *plan.Plan, nodes []model.Node) (vms []model.VM, err error) {
	end, err := p.Timeline(made)
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		vms = append(vms, guests(end, n)...)
	}
	return vms, nil
}

func (p *problem) drainAllBut(ctx context.Context, job DrainJob, nodes []model.Node, found *solver.Result, staying []model.VM) (*Result, error) {
	p.follow(found)
	p.addWishes()
	drained, stays := model.SetOf(nodes...), model.SetOf(staying...)
	for _, n := range nodes {
		for _, vm := range guests(p.start, n) {
			if !stays.Contains(vm) {
				p.add(constraint.BanRule{VM: vm, Nodes: drained}, p.draining(n))
			} else if p.vm(vm).MovingTo == "" {
				p.hold(vm, p.vm(vm).Name+" cannot leave")
			}
		}
	}
	result, err := p.solve(ctx, job)
	if err != nil {
		return nil, err
	}
	stuck, err := p.stuck(ctx, result.Plan.Plan, staying, func(_ model.VM, n model.Node) bool { return !drained.Contains(n) })
	result.Unresolved = slices.Concat(sentences(stuck, "cannot leave "), result.Unresolved)
	return result, err
}

func (p *problem) refuseDrain(ctx context.Context, refusal *Refusal, most *solver.Result, staying []model.VM, nodes []model.Node) (err error) {
	refusal.Stuck, err = p.stuck(ctx, most.Plan, staying, func(_ model.VM, n model.Node) bool { return !slices.Contains(nodes, n) })
	if err != nil {
		return err
	}
	refusal.Conflict = nil
	if len(staying) > 1 { // each remedy is for one VM alone
		refusal.Conflict = p.shortfalls(nodes)
	}
	refusal.Reason = fmt.Sprintf("cannot drain %s: %s cannot leave", constraint.ListNodes(p.Model, nodes), english.Count(len(staying), "VM"))
	if !refusal.Proved() {
		refusal.Reason = fmt.Sprintf("undecided: the search found no place for %s of %s, and no proof that there is none",
			english.Count(len(staying), "VM"), constraint.ListNodes(p.Model, nodes))
	}
	return refusal
}

// blameFailover rewords the refusal of a drain that only the failover rules stand against.
func (p *problem) blameFailover(ctx context.Context, refusal *Refusal, nodes []model.Node) {
	var rules []string
	for i, c := range p.Constraints {
		if isFailover(c) {
			rules = append(rules, p.sources[i].String())
		}
	}
	if rules == nil || ctx.Err() != nil {
		return
	}
	free := p.drainingAll(nodes)
	free.keepOn()
	free.dropConstraints(isFailover)
	free.Objective, free.options.Record = nil, nil
	if _, err := free.briefly(mendSteps).search(ctx); err != nil {
		return
	}
	names, why := constraint.ListNodes(p.Model, nodes), ""
	for _, c := range p.Constraints {
		if rule, ok := c.(failover.Rule); ok && why == "" {
			var lost model.NodeSet
			if lost, why = p.doomed(ctx, rule, nodes); why != "" {
				why = fmt.Sprintf(": if %s failed too, %s", constraint.ListNodes(p.Model, lost.Elements()), why)
				refusal.Err = &solver.InfeasibleError{}
			}
		}
	}
	refusal.Stuck, refusal.Conflict = nil, rules
	refusal.Reason = fmt.Sprintf("cannot drain %s and keep failover%s", names, why)
	if !refusal.Proved() {
		refusal.Reason = fmt.Sprintf("undecided: %s can be emptied, but no way was found to keep failover then", names)
	}
}

func (job DrainJob) promise(_ context.Context, p *problem) error {
	nodes, err := p.selectNodes(job.Nodes)
	for _, n := range nodes {
		if p.node(n).State == Unreachable {
			return errors.New(p.stateOf(n))
		}
	}
	p.keepOn()
	if job.Partial {
		p.cordon(nodes)
	} else {
		p.empty(nodes)
	}
	return err
}
