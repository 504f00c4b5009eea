package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// AppendTasks lists the tasks of the placement, with no times yet.
func (a *Assignment) AppendTasks(tasks []spec.Task) []spec.Task {
	p := a.p
	tasks = slices.Grow(tasks, len(a.movers.list)+len(a.switched.list))
	for _, v := range p.Changing {
		if !p.VMs[v].Runs() {
			tasks = append(tasks, spec.Task{Actor: spec.ActorOf(v), From: p.VMs[v].Source, To: spec.NoNode, Way: p.Change(v)})
		}
	}
	for i, v := range a.movers.list {
		at := a.spots[i]
		task := spec.Task{Actor: spec.ActorOf(v), From: p.VMs[v].Source, To: at.Node, Way: at.Way}
		if at.Via != spec.NoNode {
			first := task
			first.Way, _ = a.ways.Migration(v, task.From, at.Via) // the spot was found possible
			first.To, first.Leg = at.Via, spec.ToStop
			task.From, task.Leg, task.Length = at.Via, spec.FromStop, task.Length-first.Length
			tasks = append(tasks, first)
		}
		tasks = append(tasks, task)
	}
	for _, n := range a.switched.list {
		tasks = append(tasks, p.Switch(n))
	}
	a.Work += len(tasks)
	return tasks
}

// Adopt commits the changes that lead to the placement of a solution. It touches
// only what differs. A VM that has no task and may not stay is left unplaced.
func (a *Assignment) Adopt(solution *spec.Solution) {
	p := a.p
	moves, switches := make([]bool, len(p.VMs)), make([]bool, len(p.Nodes))
	move := func(v spec.VM, to Spot) {
		if a.Spot(v) != to {
			a.Commit(Move(v, to))
		}
	}
	for i, t := range solution.Tasks {
		switch {
		case t.VM == spec.NoVM:
			switches[t.Node] = true
		case t.Leg == spec.FromStop:
			moves[t.VM] = true
			move(t.VM, Spot{t.To, t.From, spec.Way{Length: t.Length + solution.Tasks[i-1].Length}})
		case t.Leg == spec.Whole && t.To != spec.NoNode:
			moves[t.VM] = true
			move(t.VM, Direct(t.To, t.Way))
		}
	}
	for _, v := range slices.Concat(a.movers.list, a.unplaced.list) {
		switch home := a.Home(v); {
		case moves[v]:
		case home.Node != spec.NoNode && p.Allows(v, home.Node):
			move(v, home)
		default:
			move(v, Nowhere())
		}
	}
	for _, n := range p.AllNodes {
		if online := p.Nodes[n].Online != switches[n]; p.Nodes[n].Free() && a.Empty(n) && a.idleOn[n] != online {
			a.Commit(Flip(a.Idle(n)))
		}
	}
	for i := range p.Atoms {
		if p.Atoms[i].Kind == spec.Choice && a.truth[i] != solution.Truth[i] {
			a.Commit(Flip(a.Choice(int32(i))))
		}
	}
	a.Work += len(solution.Tasks) + (len(p.VMs)/16+len(p.Nodes)+len(p.Atoms))/4
}
