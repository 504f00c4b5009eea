package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A transition is all that a VM may do. Its second leg is that from a stop-over.
type transition struct {
	first, second leg
	stays         []stay
}

// A leg is a task that happens in one of its options, or not at all.
type leg struct {
	happens    sat.Lit
	options    []option
	start, end *clock // in a timed encoding, if it may happen
}

type option struct {
	spec.Task
	lit sat.Lit
}

// hold fixes a leg to the first of the tasks, or to not happening. An Unscheduled
// task happens after all others.
func (l *leg) hold(tasks []spec.Task) {
	if l.happens = sat.Const(len(tasks) > 0); len(tasks) == 0 {
		return
	}
	l.options = []option{{tasks[0], sat.True}}
	if tasks[0].Start == spec.Unscheduled {
		l.start, l.end = fixed(spec.Never), fixed(spec.Never)
	} else {
		l.start, l.end = fixed(tasks[0].Start), fixed(tasks[0].End())
	}
}

// transition returns that of a free VM, or makes that of a held one.
func (e *encoding) transition(v spec.VM) *transition {
	if !e.held(ofVM(v)) || e.transitions[v] != nil {
		return e.transitions[v]
	}
	t, tasks := &transition{}, e.base.tasksOf(spec.ActorOf(v))
	t.first.hold(tasks)
	t.second.hold(tasks[min(1, len(tasks)):])
	if !e.base.unplaced(v) {
		e.listStays(v, t)
	}
	e.transitions[v] = t
	e.f.Spend(2)
	return t
}

func (e *encoding) legsOf(a spec.Actor) []*leg {
	if a.VM == spec.NoVM {
		return []*leg{&e.power(a.Node).leg}
	}
	t := e.transition(a.VM)
	return []*leg{&t.first, &t.second}
}

func (e *encoding) eachFreeLeg(visit func(*leg)) {
	for _, v := range e.vms {
		visit(&e.transition(v).first)
		visit(&e.transition(v).second)
	}
	for _, n := range e.nodes {
		visit(&e.power(n).leg)
	}
}

func (e *encoding) chooseTransitions() {
	for _, n := range e.nodes {
		e.power(n) // so that decoding makes no variable
	}
	for _, v := range e.vms {
		if e.f.Void() {
			return
		}
		t := e.chooseTransition(v)
		e.listStays(v, t)
		e.transitions[v] = t
		for _, s := range t.stays {
			if list := e.visitors[s.node]; s.node != e.p.VMs[v].Source && (len(list) == 0 || list[len(list)-1] != v) {
				e.visitors[s.node] = append(list, v)
			}
			e.requirePower(s, nil)
		}
	}
}

func (e *encoding) chooseTransition(v spec.VM) *transition {
	p, t := e.p, &e.p.VMs[v]
	next := &transition{first: leg{happens: sat.Const(t.Changes())}, second: leg{happens: sat.False}}
	task := spec.Task{Actor: spec.ActorOf(v), From: t.Source, To: spec.NoNode, Way: p.Change(v)}
	if !t.Runs() {
		if t.Changes() {
			next.first.options = []option{{task, sat.True}}
		}
		return next
	}
	nodes := p.Candidates(v)
	if len(e.nodes) < len(p.Nodes) && (t.Changes() || t.Methods != 0) {
		e.confined = e.confined || slices.ContainsFunc(nodes, func(n spec.Node) bool { return !e.frees(ofNode(n)) })
		nodes = e.nodes
	}
	e.f.Spend(len(nodes) * (1 + len(p.Dimensions)/sizesPerWork))
	for _, n := range nodes {
		if task.To = n; n == t.Home() || !p.Allows(v, n) || !e.fits(v, n) {
			continue
		}
		if t.Changes() {
			e.offer(&next.first, task)
			continue
		}
		e.offerMigration(&next.first, task)
		if way, possible := p.Copy(v); possible {
			task.Way = way
			e.offer(&next.first, task)
		}
	}
	if t.Keeps() && e.stopOvers {
		e.offerStopOvers(next, task, nodes)
	}
	if t.Keeps() {
		next.first.happens = sat.True
		if p.Allows(v, t.Source) {
			next.first.happens = e.f.Or(lits(next.first.options)...)
		}
	}
	e.f.AtMostOne(lits(next.first.options))
	e.f.Add(append(lits(next.first.options), next.first.happens.Not())...)
	if len(next.first.options) == 0 {
		next.first.happens = sat.False // if it had to, the formula is now unsatisfiable
	}
	return next
}

func (e *encoding) fits(v spec.VM, n spec.Node) bool {
	return !slices.ContainsFunc(e.p.Dimensions, func(d *spec.Dimension) bool { return d.After[v] > d.Final[n] })
}

func (e *encoding) offer(l *leg, task spec.Task) {
	l.options = append(l.options, option{task, e.f.Var()})
}

func (e *encoding) offerMigration(l *leg, task spec.Task) {
	way, err := e.ways.Migration(task.VM, task.From, task.To)
	e.f.Spend(1 + len(e.ways.Loads)/sizesPerWork)
	if err == nil {
		task.Way = way
		e.offer(l, task)
	}
}

func (e *encoding) offerStopOvers(next *transition, task spec.Task, nodes []spec.Node) {
	p, v, source := e.p, task.VM, task.From
	for _, via := range nodes {
		if via == source || !p.Admits(v, via) || !p.Nodes[via].Online && !p.Nodes[via].MayBeOn || e.f.Void() {
			continue
		}
		first, second := len(next.first.options), len(next.second.options)
		task.From, task.To, task.Leg = source, via, spec.ToStop
		e.offerMigration(&next.first, task)
		if len(next.first.options) == first {
			continue
		}
		for _, n := range nodes {
			if task.From, task.To, task.Leg = via, n, spec.FromStop; n != via && p.Allows(v, n) && e.fits(v, n) {
				e.offerMigration(&next.second, task)
			}
		}
		if len(next.second.options) == second {
			e.f.Add(next.first.options[first].lit.Not())
			next.first.options = next.first.options[:first]
			continue
		}
		stops, onward := next.first.options[first].lit, e.f.Or(lits(next.second.options[second:])...)
		e.f.Add(stops.Not(), onward)
		e.f.Add(stops, onward.Not())
	}
	e.f.AtMostOne(lits(next.second.options))
	next.second.happens = e.f.Or(lits(next.second.options)...)
}

func lits(options []option) []sat.Lit {
	return collect(options, func(o option) sat.Lit { return o.lit })
}
