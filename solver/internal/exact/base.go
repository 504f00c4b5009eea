package exact

import (
	"iter"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A base is a solution, or a placement that may break terms, indexed by actor and
// by node. Until it is loaded, it has no task.
type base struct {
	p *spec.Problem
	spec.Solution
	// These hold one more than the index of a task, so that 0 is none.
	first       []int32 // by slot
	lastArrival []int32 // by node
	earlier     []int32 // by task: the arrival before it on the same node
}

// load takes time in proportion to the tasks, and keeps no reference to them.
func (b *base) load(solution *spec.Solution) {
	if b.first == nil {
		b.first, b.lastArrival = make([]int32, len(b.p.VMs)+len(b.p.Nodes)), make([]int32, len(b.p.Nodes))
	}
	for i := range b.Tasks {
		t := &b.Tasks[i]
		if b.first[b.slot(t.Actor)] = 0; t.To != spec.NoNode {
			b.lastArrival[t.To] = 0
		}
	}
	b.Tasks, b.Truth, b.earlier = b.Tasks[:0], solution.Truth, b.earlier[:0]
	for _, t := range solution.Tasks {
		b.add(t)
	}
}

func (b *base) add(t spec.Task) {
	b.Tasks, b.earlier = append(b.Tasks, t), append(b.earlier, 0)
	number := int32(len(b.Tasks))
	if t.Leg != spec.FromStop {
		b.first[b.slot(t.Actor)] = number
	}
	if t.To != spec.NoNode && t.To != b.p.VMs[t.VM].Source {
		b.earlier[number-1], b.lastArrival[t.To] = b.lastArrival[t.To], number
	}
}

func (b *base) slot(a spec.Actor) int {
	if a.VM != spec.NoVM {
		return int(a.VM)
	}
	return len(b.p.VMs) + int(a.Node)
}

// tasksOf returns the legs of an actor's transition.
func (b *base) tasksOf(a spec.Actor) []spec.Task {
	if len(b.Tasks) == 0 || b.first[b.slot(a)] == 0 {
		return nil
	}
	tasks := b.Tasks[b.first[b.slot(a)]-1:]
	if tasks[0].Leg == spec.ToStop {
		return tasks[:2]
	}
	return tasks[:1]
}

// users yields the VMs that start on a node or arrive on it.
func (b *base) users(n spec.Node) iter.Seq[spec.VM] {
	return func(yield func(spec.VM) bool) {
		for _, v := range b.p.Residents.Of(n) {
			if !yield(v) {
				return
			}
		}
		if len(b.Tasks) == 0 {
			return
		}
		for i := b.lastArrival[n]; i != 0; i = b.earlier[i-1] {
			if !yield(b.Tasks[i-1].VM) {
				return
			}
		}
	}
}

// route returns where a VM stops over and where it ends. Either may be NoNode.
func (b *base) route(v spec.VM) (via, host spec.Node) {
	switch tasks := b.tasksOf(spec.ActorOf(v)); len(tasks) {
	case 0:
		return spec.NoNode, b.p.VMs[v].Home()
	case 1:
		return spec.NoNode, tasks[0].To
	default:
		return tasks[0].To, tasks[1].To
	}
}

// unplaced reports whether a VM needs a host and has none that it may end on. An
// encoding that holds it counts it nowhere.
func (b *base) unplaced(v spec.VM) bool {
	_, host := b.route(v)
	return b.p.VMs[v].Runs() && (host == spec.NoNode || !b.p.Allows(v, host))
}

func (b *base) online(n spec.Node) bool {
	return b.p.Nodes[n].Online != (len(b.tasksOf(spec.NodeActor(n))) > 0)
}

// complete adds the tasks that every plan has, and makes the atoms follow from the tasks.
func (b *base) complete() {
	p := b.p
	for _, v := range p.Changing {
		if a := spec.ActorOf(v); !p.VMs[v].Runs() && len(b.tasksOf(a)) == 0 {
			b.add(spec.Task{Actor: a, From: p.VMs[v].Source, To: spec.NoNode, Way: p.Change(v)})
		}
	}
	for _, n := range p.AllNodes {
		if w := &p.Nodes[n]; !w.Free() && w.Default() != w.Online && len(b.tasksOf(spec.NodeActor(n))) == 0 {
			b.add(p.Switch(n))
		}
	}
	truth := make([]bool, len(p.Atoms))
	copy(truth, b.Truth)
	for i := range p.Atoms {
		switch a := &p.Atoms[i]; {
		case a.AboutVM():
			via, host := b.route(a.VM)
			truth[i] = a.OfVM(p.VMs[a.VM].Source, via, host)
		case a.Kind == spec.Online:
			truth[i] = b.online(a.Node)
		case a.Kind == spec.Constant:
			truth[i] = true
		}
	}
	b.Truth = truth
}

// snapshot returns the base as a candidate.
func (b *base) snapshot() *spec.Solution {
	return &spec.Solution{Tasks: slices.Clone(b.Tasks), Truth: slices.Clone(b.Truth)}
}
