package problem

import (
	"iter"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/radix"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Draft is the plan that the engines found, for views to complete.
type Draft struct {
	// Plan has the actions of the transitions. A view may add actions at its end,
	// and events anywhere. They are put in order of time afterwards.
	Plan *plan.Plan

	b        *builder
	solution *spec.Solution
	// arrivals has the first and the last action that bring a VM to a node.
	arrivals map[spec.VM][2]int
}

// Resize is a VM that ends running with another size in a dimension.
type Resize struct {
	VM       model.VM
	From, To int64
	// First and Last index the actions that bring the VM to a node: the same one,
	// but for a stop-over. If it stays, both are -1, and Time is the earliest at
	// which it can take its new size for good.
	First, Last int
	Time        int
}

// Resizes yields the VMs whose size in a dimension changes.
func (d *Draft) Resizes(dimension *Dimension) iter.Seq[Resize] {
	return func(yield func(Resize) bool) {
		p, sizes := d.b.out, dimension.out
		var room *schedule.Room
		for id := range sizes.Causes.Resizes.All() {
			v, _ := d.b.vms.find(id)
			from, to := sizes.Before[v], sizes.After[v]
			if from == to || !p.VMs[v].Runs() {
				continue
			}
			r := Resize{VM: id, From: from, To: to, First: -1, Last: -1}
			if actions, arrives := d.arrivals[v]; arrives {
				r.First, r.Last = actions[0], actions[1]
			} else if to > from {
				if room == nil {
					room = schedule.NewRoom(p, d.solution, dimension.index)
				}
				r.Time = room.Take(p.VMs[v].Source, to-from)
			}
			if !yield(r) {
				return
			}
		}
	}
}

// plan turns a solution into actions, and lets the views amend them.
func (b *builder) plan(solution *spec.Solution) (_ *plan.Plan, err error) {
	defer spec.Recover(&err, b.injecting)
	d := &Draft{
		Plan: &plan.Plan{Origin: b.instance.Model, Actions: make([]plan.Action, 0, len(solution.Tasks)+b.resizes)},
		b:    b, solution: solution, arrivals: make(map[spec.VM][2]int, min(len(solution.Tasks), b.resizes)),
	}
	// In order of ids, so that the plan does not show how it was found. Two legs keep their order.
	tasks := make([]*spec.Task, len(solution.Tasks))
	for i := range tasks {
		tasks[i] = &solution.Tasks[i]
	}
	radix.Sort(tasks, func(t *spec.Task) uint64 { return uint64(t.VM-spec.NoVM)<<32 | uint64(t.Node-spec.NoNode) })
	fresh := b.nextVM
	for _, t := range tasks {
		if t.Copies() {
			d.reinstantiate(t, model.VM(fresh))
			fresh++
		} else {
			d.add(t)
		}
	}
	for _, v := range b.views {
		if amender, ok := v.View.(Amender); ok {
			b.part = "view " + v.id
			if err := amender.Amend(d); err != nil {
				return nil, &spec.Fault{Name: b.part, Err: err}
			}
		}
	}
	b.restoreUnderWay(d.Plan.Actions)
	sortByTime(d.Plan.Actions)
	return d.Plan, nil
}

// sortByTime sorts indexes and then permutes in place, since actions are large.
func sortByTime(actions []plan.Action) {
	order := make([]int, len(actions))
	for i := range order {
		order[i] = i
	}
	radix.Sort(order, func(i int) uint64 { return uint64(actions[i].End) })
	radix.Sort(order, func(i int) uint64 { return uint64(actions[i].Start) })
	for first := range order {
		held, i := actions[first], first
		for order[i] != first {
			next := order[i]
			actions[i], order[i], i = actions[next], i, next
		}
		actions[i], order[i] = held, i
	}
}

func (d *Draft) nodeID(n spec.Node) model.Node {
	if n == spec.NoNode {
		return model.NoNode
	}
	return d.b.out.NodeIDs[n]
}

func (d *Draft) add(t *spec.Task) {
	p, a := d.b.out, plan.Action{Start: t.Start, End: t.End()}
	if t.VM == spec.NoVM {
		a.Kind, a.Node = switchKind(&p.Nodes[t.Node]), p.NodeIDs[t.Node]
		d.Plan.Actions = append(d.Plan.Actions, a)
		return
	}
	a.Kind, a.VM = actionKind(&p.VMs[t.VM]), p.VMIDs[t.VM]
	switch from, to := d.nodeID(t.From), d.nodeID(t.To); a.Kind {
	case plan.BootVM:
		a.Node = to
	case plan.ShutdownVM, plan.KillVM:
		a.Node = from
	case plan.SuspendVM:
		a.From, a.To = from, from
	case plan.MigrateVM, plan.ResumeVM:
		a.From, a.To = from, to
	}
	d.arrive(t, a)
}

// arrive adds the action that takes a VM to its task's destination, if it has one.
func (d *Draft) arrive(t *spec.Task, a plan.Action) {
	if i := len(d.Plan.Actions); t.Leg == spec.FromStop {
		d.arrivals[t.VM] = [2]int{i - 1, i}
	} else if t.To != spec.NoNode && d.b.resizes > 0 {
		d.arrivals[t.VM] = [2]int{i, i}
	}
	d.Plan.Actions = append(d.Plan.Actions, a)
}

func (d *Draft) reinstantiate(t *spec.Task, fresh model.VM) {
	old, booted := d.b.out.VMIDs[t.VM], t.Start+d.b.out.Copying(t.VM).Boot
	d.Plan.Actions = append(d.Plan.Actions,
		plan.Action{Kind: plan.ForgeVM, VM: fresh, End: t.Lead},
		plan.Action{Kind: plan.ShutdownVM, VM: old, Node: d.nodeID(t.From), Start: booted, End: t.End()})
	d.arrive(t, plan.Action{
		Kind: plan.BootVM, VM: fresh, Node: d.nodeID(t.To), Start: t.Start, End: booted,
		Pre: []plan.Event{{Kind: plan.SubstituteEvent, VM: old, NewVM: fresh}},
	})
	for _, v := range d.b.views {
		if substituter, ok := v.View.(Substituter); ok {
			d.b.part = "view " + v.id
			substituter.Substitute(old, fresh)
		}
	}
}

func switchKind(p *spec.Power) plan.Kind {
	if p.Online {
		return plan.ShutdownNode
	}
	return plan.BootNode
}

// actionKind returns the kind of the action of a transition that has one.
func actionKind(t *spec.Transition) plan.Kind {
	switch {
	case t.After == model.Killed:
		return plan.KillVM
	case t.After == model.Sleeping:
		return plan.SuspendVM
	case t.Before == model.Killed:
		return plan.ForgeVM
	case t.After == model.Ready:
		return plan.ShutdownVM
	case t.Before == model.Ready:
		return plan.BootVM
	case t.Before == model.Sleeping:
		return plan.ResumeVM
	default:
		return plan.MigrateVM
	}
}
