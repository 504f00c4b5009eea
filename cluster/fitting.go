package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/draft"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// A fitting is the problem of a cluster, and the new VMs that might join it.
type fitting struct {
	*problem
	size    Size
	amounts []int64
	budget  int
	bound   int
	// hurried tells that a draft ran out of time.
	hurried bool
}

// A fill is a plan, and the host of each new VM after it.
type fill struct {
	*proposal
	hosts []model.Node
}

func newFitting(p *problem, size Size, budget int) (_ *fitting, err error) {
	f := &fitting{problem: p, size: size, budget: budget}
	if f.amounts, err = p.amounts(size); err != nil {
		return nil, err
	}
	mended := p.fork()
	if budget > 0 { // moves may open the nodes that a broken rule closes
		mended.dropConstraints(isKeptLimit)
	}
	at, spares, err := f.placementWith(mended, 1, budget)
	if err != nil {
		return nil, err
	}
	bound := draft.MostThatFit(at, spares[0], budget)
	if f.bound = int(min(bound, MaxFit)); bound > MaxFit {
		return nil, fmt.Errorf("there is room for up to %d such VMs, and at most %d are counted: ask about a larger one", bound, MaxFit)
	}
	return f, nil
}

// with returns a problem that has so many new VMs, which are ready, and come after so many moves. Only
// the library may be asked about it, since the cluster has no entry for them.
func (f *fitting) with(p *problem, count, budget int) (*problem, []model.VM) {
	p = p.fork()
	p.Model = p.Model.Clone()
	p.dropConstraints(isAboutFailover)
	tooSmall := slices.DeleteFunc(p.nodesIn(Up), func(n model.Node) bool { return p.cluster.instance != nil || p.node(n).Capacity.CPU >= f.size.CPU })
	vms, barred := make([]model.VM, count), model.SetOf(append(tooSmall, f.pastLimit(p)...)...)
	for i := range vms {
		vms[i] = p.Model.AddReadyVM()
		if p.Model.VMAttributes().Set(vms[i], "boot", model.Int(1)); barred.Len() > 0 {
			p.add(constraint.BanRule{VM: vms[i], Nodes: barred}, "a new VM needs a node that has as many cores, and is past no limit")
		}
	}
	for k, r := range f.resources {
		own, _ := view.FindResource(p.Model, r.Name())
		for _, vm := range vms {
			own.SetConsumption(vm, f.amounts[k])
		}
	}
	if budget > 0 {
		for i, c := range p.Constraints {
			p.Constraints[i] = f.inOwnUnit(c)
		}
	}
	return p, vms
}

// inOwnUnit turns a kept resourceCapacity into the limit that it sets to moves, and returns any other
// constraint as it is. Its degree is in VMs of the mean size, which new VMs would change.
func (f *fitting) inOwnUnit(c constraint.Constraint) constraint.Constraint {
	rule, limits := placement.Hard(c).(constraint.ResourceCapacityRule)
	if !limits || !isKept(c) {
		return c
	}
	rule.Amount += constraint.DegreeOf(rule, f.start) * f.start.TypicalConsumption(rule.Resource)
	return rule
}

// isKeptLimit tells of a broken rule whose degree is too coarse to keep new VMs off its nodes.
func isKeptLimit(c constraint.Constraint) bool {
	switch placement.Hard(c).(type) {
	case constraint.LonelyRule, constraint.ResourceCapacityRule:
		return isKept(c)
	}
	return false
}

// pastLimit returns the nodes that such rules close, once the migrations under way have ended.
func (f *fitting) pastLimit(p *problem) (nodes []model.Node) {
	end := sync.OnceValue(func() *plan.Timeline {
		t, _ := p.Timeline(p.Baseline()) // the problem has been validated
		return t
	})
	for _, c := range p.Constraints {
		if !isKeptLimit(c) {
			continue
		}
		switch rule := placement.Hard(c).(type) {
		case constraint.LonelyRule:
			for _, vm := range rule.VMs.Elements() {
				if host, runs := end().Host(vm); runs {
					nodes = append(nodes, host)
				}
			}
		case constraint.ResourceCapacityRule:
			if rule.Continuous = false; f.size.Of(rule.Resource) > 0 && rule.Check(end()) != nil {
				nodes = append(nodes, rule.Nodes.Elements()...)
			}
		}
	}
	return nodes
}

func (f *fitting) placementWith(p *problem, count, budget int) (*placement.Placement, []placement.VM, error) {
	p, ids := f.with(p, count, budget)
	t, err := p.Timeline(p.Baseline())
	if err != nil {
		return nil, nil, err
	}
	at, spares := placement.Of(t, p.Constraints, ids...), make([]placement.VM, count)
	for i, id := range ids {
		spares[i], _ = at.VM(id)
	}
	return at, spares, nil
}

func hostsOf(at *placement.Placement, vms []placement.VM) (hosts []model.Node) {
	for _, v := range vms {
		if n := at.Host(v); n != placement.Nowhere {
			hosts = append(hosts, at.NodeIDs[n])
		}
	}
	return hosts
}

// most returns the best fill, and lowers the bound by what it proves.
func (f *fitting) most(ctx context.Context) (best fill, err error) {
	best, sound, err := f.drafted(ctx, f.budget)
	settled := sound && f.budget > 0 && !f.small()
	if err == nil && !sound && f.budget > 0 { // a limit, or a rule that the draft does not know, is against its moves
		best, sound, err = f.drafted(ctx, 0)
	}
	if err == nil && !sound {
		best, _, err = f.confirm(ctx, nil, nil, nil)
	}
	if err != nil || settled {
		return best, err
	}
	bound, err := bisect(ctx, len(best.hosts), f.bound, func(count int) error {
		moved, hosts, err := f.solveFor(ctx, f.problem, count, f.budget)
		if err != nil {
			return err
		}
		start := placement.Of(f.start, nil)
		var moves []placement.Move
		for _, vm := range slices.Sorted(maps.Keys(moved)) {
			if v, _ := start.VM(vm); start.Movable(v) {
				moves = append(moves, placement.Move{VM: v, From: start.Host(v), To: start.Node(moved[vm])})
			}
		}
		better, sound, err := f.confirm(ctx, start, moves, hosts)
		if err == nil && !sound {
			return &Refusal{}
		} else if err == nil {
			best = better
		}
		return err
	})
	if !f.mayRelieve() {
		f.bound = bound
	}
	return best, err
}

// drafted returns the fill of a draft of at most so many moves, as confirm does.
func (f *fitting) drafted(ctx context.Context, budget int) (_ fill, sound bool, err error) {
	at, spares, err := f.placementWith(f.problem, f.bound, budget)
	if err != nil {
		return fill{}, false, err
	}
	drafting, cancel := halfOf(ctx)
	defer cancel()
	moves := restart.MakeRoom(drafting, at, spares, budget)
	f.hurried = f.hurried || drafting.Err() != nil
	return f.confirm(ctx, at, moves, hostsOf(at, spares))
}

// mayRelieve reports whether a plan could end the overload of a node that is up, or mend a limit. New VMs come
// after the plan and may start there, which the solver does not allow, so its refusals prove nothing.
func (f *fitting) mayRelieve() bool {
	return f.budget+len(f.UnderWay) > 0 && len(f.overloaded()) > 0 || f.budget > 0 && slices.ContainsFunc(f.Constraints, isKeptLimit)
}

// bisect tries counts above one that is known to do, up to a bound, which it returns as
// lowered by the refusals that are proved. It tries the next count first, which mostly settles it.
func bisect(ctx context.Context, known, bound int, try func(count int) error) (int, error) {
	for high, count := bound, known+1; known < high && ctx.Err() == nil; count = (known + high + 1) / 2 {
		err := try(count)
		refusal, refused := errors.AsType[*Refusal](err)
		switch {
		case err == nil:
			known = count
		case !refused:
			return bound, err
		case refusal.Proved():
			high, bound = count-1, count-1
		default:
			high = count - 1
		}
	}
	return bound, nil
}

// fitSteps settle a tiny cluster. On a larger one, further steps take seconds and seldom beat the draft.
const fitSteps = 6

// solveFor has the solver place so many new VMs, under further rules. It returns the other VMs' moves too.
func (f *fitting) solveFor(ctx context.Context, p *problem, count, budget int, rules ...constraint.Constraint) (moved solver.Hosts, hosts []model.Node, err error) {
	q, vms := f.with(p, count, budget)
	for _, vm := range vms {
		q.add(constraint.Running(vm), "a new VM")
	}
	for _, rule := range append(rules, constraint.MigrationBudget(int64(budget+len(q.UnderWay)))) {
		q.add(rule, "a limit")
	}
	q.options.Record = nil
	steps := fitSteps
	if f.options.optimizes() {
		steps = mendSteps
	}
	solved, err := q.briefly(steps).search(ctx)
	if err != nil {
		return nil, nil, err
	}
	moved = solver.HostsAfter(solved.Plan)
	for _, vm := range vms {
		hosts = append(hosts, moved[vm])
		delete(moved, vm)
	}
	return moved, hosts, nil
}

// confirm schedules some moves, and has the rules' own checks judge the new VMs after them.
func (f *fitting) confirm(ctx context.Context, at *placement.Placement, moves []placement.Move, hosts []model.Node) (_ fill, sound bool, err error) {
	var made *proposal
	if len(moves) == 0 {
		made, err = f.proposeNothing(ctx)
	} else {
		made, err = f.fork().proposeDraft(ctx, at, moves, func(m placement.Move) string {
			return "makes room for a new VM on " + f.node(at.NodeIDs[m.From]).Name
		})
	}
	if refused(err) && len(moves) > 0 {
		return fill{}, false, nil
	} else if err != nil {
		return fill{}, false, err
	}
	after, err := f.advanced(made.Plan)
	if err != nil {
		return fill{}, false, err
	}
	return fill{made, hosts}, f.judgeStarts(ctx, after, hosts) == nil, nil
}

// judgeStarts returns an error unless new VMs may start on those hosts, under further rules.
func (f *fitting) judgeStarts(ctx context.Context, p *problem, hosts []model.Node, rules ...constraint.Constraint) error {
	q, vms := f.with(p, len(hosts), 0)
	inst, starts := q.Instance, &plan.Plan{}
	inst.MaxEnd, inst.Constraints = 0, append(inst.Constraints, rules...)
	for i, vm := range vms {
		inst.Constraints = append(inst.Constraints, constraint.Running(vm))
		starts.Actions = append(starts.Actions, plan.Action{Kind: plan.BootVM, End: 1, VM: vm, Node: hosts[i]})
	}
	_, err := failover.Judge(ctx, inst, starts)
	return err
}

// exactPairs of a VM and a node are few enough for the solver to try every placement for failover.
const exactPairs = 60

// mostWithFailover leaves out few VMs of a fill, so that any one node can be lost, and any
// domain of the cluster's rules. If that is not so even with none, it says why.
func (f *fitting) mostWithFailover(ctx context.Context, most fill) (hosts []model.Node, obstacle string, err error) {
	after, err := f.advanced(most.Plan)
	if err != nil {
		return nil, "", err
	}
	if len(most.hosts) == 0 {
		return nil, "", nil
	}
	after.add(failover.AnyNode(), "")
	rules := slices.DeleteFunc(slices.Clone(after.Constraints), func(c constraint.Constraint) bool { return !isFailover(c) })
	at, err := after.placement() // with no spares, which would change the unit of a resource's degree
	if err != nil {
		return nil, "", err
	}
	domains := after.guarded(at)
	graced, release := grace.After(ctx)
	defer release()
	if domain, why := restart.NewSearch(graced, at).FirstFatal(domains, after.wording()); domain != nil {
		return nil, fmt.Sprintf("none fits with failover, since even with no new VM the loss of %s would not be survived: %s",
			constraint.ListNodes(f.Model, at.NodeIDsOf(domain)), why), nil
	}
	at, spares, err := f.placementWith(after, len(most.hosts), 0)
	if err != nil {
		return nil, "", err
	}
	for i, v := range spares {
		at.Move(v, at.Node(most.hosts[i]))
	}
	fatal := restart.Mend(graced, at, domains, restart.Means{Spare: func(v placement.VM) bool { return v >= spares[0] }, AllOrNothing: true})
	hosts = hostsOf(at, spares)
	sound := fatal == 0 && f.judgeStarts(graced, after, hosts, rules...) == nil
	if sound && len(at.VMIDs)*len(at.NodeIDs) > exactPairs {
		return hosts, "", nil
	} else if !sound {
		hosts = nil
	}
	_, err = bisect(ctx, len(hosts), len(most.hosts), func(count int) error {
		_, found, err := f.solveFor(ctx, after, count, 0, rules...)
		if err == nil {
			hosts = found
		}
		return err
	})
	if !sound && ctx.Err() != nil {
		obstacle = "more may fit with failover: the time ran out before they were counted"
	}
	return hosts, obstacle, err
}
