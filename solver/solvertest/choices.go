package solvertest

import (
	"iter"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// A way is one thing that a VM can do in a plan.
type way struct {
	tasks            []*task // one after another
	shrinks, growths []plan.Action
	stops            int
}

// choices lists what each element of an instance can do.
type choices struct {
	inst      constraint.Instance
	nodes     []model.Node
	switches  []*task // by index of node
	ways      [][]way // a list for each VM
	mostStops int
	router    *view.Router
	fresh     model.VM // the id of the latest copy
}

func newChoices(inst constraint.Instance) *choices {
	m := inst.Model
	c := &choices{inst: inst, fresh: model.VM(m.NextVM())}
	if network, ok := view.FindNetwork(m); ok {
		c.router = network.Router()
	}
	for n, online := range m.Nodes() {
		a := plan.Action{Kind: plan.BootNode, Node: n}
		if online {
			a.Kind = plan.ShutdownNode
		}
		c.nodes, c.switches = append(c.nodes, n), append(c.switches, c.task(a, int32(n), model.NoNode, model.NoNode))
	}
	var next model.Table[model.VM, model.State]
	for vm, at := range m.VMs() {
		next.Set(vm, at.State)
	}
	for _, rule := range inst.Constraints {
		if state, ok := rule.(constraint.StateRule); ok {
			next.Set(state.VM, state.State)
			c.fresh = max(c.fresh, state.VM)
		}
	}
	for _, a := range inst.Baseline().Actions {
		if a.Kind.OnNode() {
			c.switches[slices.Index(c.nodes, a.Node)].actions[0] = a
		} else {
			next.Delete(a.VM)
			c.ways, c.fresh = append(c.ways, []way{{tasks: []*task{underWay(m, a)}}}), max(c.fresh, a.VM)
		}
	}
	for vm, state := range next.All() {
		c.ways = append(c.ways, c.waysOf(vm, state))
		if inst.StopOvers && state == model.Running && m.State(vm) == model.Running {
			c.mostStops++
		}
	}
	return c
}

func underWay(m *model.Model, a plan.Action) *task {
	t := &task{[]plan.Action{a}, m.Host(a.VM), model.NoNode}
	switch a.Kind {
	case plan.BootVM:
		t.to = a.Node
	case plan.MigrateVM, plan.ResumeVM:
		t.to = a.To
	default:
	}
	return t
}

// task returns an action alone, with the duration that it has for an element.
func (c *choices) task(a plan.Action, id int32, from, to model.Node) *task {
	a.End, _ = c.inst.Durations.Of(c.inst.Model, a.Kind)(id) // a valid instance has every duration
	return &task{[]plan.Action{a}, from, to}
}

func (c *choices) waysOf(vm model.VM, next model.State) (ways []way) {
	at := c.inst.Model.Placement(vm)
	alone := func(a plan.Action, to model.Node) {
		a.VM = vm
		ways = append(ways, way{tasks: []*task{c.task(a, int32(vm), at.Host, to)}})
	}
	switch {
	case next == model.Running && at.State == model.Running:
		return c.movesOf(vm, at.Host)
	case next == at.State:
		return []way{{}}
	case next == model.Killed:
		alone(plan.Action{Kind: plan.KillVM, Node: at.Host}, model.NoNode)
	case next == model.Sleeping:
		alone(plan.Action{Kind: plan.SuspendVM, From: at.Host, To: at.Host}, model.NoNode)
	case at.State == model.Killed:
		alone(plan.Action{Kind: plan.ForgeVM}, model.NoNode)
	case next == model.Ready:
		alone(plan.Action{Kind: plan.ShutdownVM, Node: at.Host}, model.NoNode)
	default:
		sizes := slices.Concat(c.resizes(vm, vm))
		for _, n := range c.nodes {
			if at.State == model.Ready {
				alone(plan.Action{Kind: plan.BootVM, Node: n, Pre: sizes}, n)
			} else {
				alone(plan.Action{Kind: plan.ResumeVM, From: at.Host, To: n, Pre: sizes}, n)
			}
		}
	}
	return ways
}

// resizes returns the events that give a VM, under the id as, its preserved sizes.
func (c *choices) resizes(vm, as model.VM) (shrinks, growths []plan.Event) {
	for _, r := range model.ViewsOf[*view.Resource](c.inst.Model) {
		e := plan.Event{Kind: plan.AllocateEvent, VM: as, Resource: r.Name(), Amount: -1}
		for _, rule := range c.inst.Constraints {
			if p, ok := rule.(constraint.PreserveRule); ok && p.VM == vm && p.Resource == r.Name() {
				e.Amount = max(e.Amount, p.Amount)
			}
		}
		if e.Amount > r.Consumption(vm) {
			growths = append(growths, e)
		} else if e.Amount >= 0 && e.Amount < r.Consumption(vm) {
			shrinks = append(shrinks, e)
		}
	}
	return shrinks, growths
}

// movesOf returns the ways of a VM that runs throughout.
func (c *choices) movesOf(vm model.VM, host model.Node) []way {
	shrinks, growths := c.resizes(vm, vm)
	ways := []way{{shrinks: allocations(shrinks, host), growths: allocations(growths, host)}}
	offer := func(stops int, tasks ...*task) {
		if !slices.Contains(tasks, nil) {
			ways = append(ways, way{tasks: tasks, stops: stops})
		}
	}
	c.fresh++
	for _, n := range c.nodes {
		if n == host {
			continue
		}
		offer(0, c.migration(vm, host, n, shrinks, growths))
		if plan.Clonable(c.inst.Model)(vm) {
			offer(0, c.reinstantiation(vm, host, n)...)
		}
		for _, last := range c.nodes {
			if c.inst.StopOvers && last != n {
				offer(1, c.migration(vm, host, n, shrinks, nil), c.migration(vm, n, last, nil, growths))
			}
		}
	}
	return ways
}

func allocations(events []plan.Event, host model.Node) (actions []plan.Action) {
	for _, e := range events {
		actions = append(actions, plan.Action{Kind: plan.Allocate, VM: e.VM, Node: host, Resource: e.Resource, Amount: e.Amount})
	}
	return actions
}

// migration returns nil if the network cannot carry it.
func (c *choices) migration(vm model.VM, from, to model.Node, pre, post []plan.Event) *task {
	t := c.task(plan.Action{Kind: plan.MigrateVM, VM: vm, From: from, To: to, Pre: pre, Post: post}, int32(vm), from, to)
	if c.router == nil {
		return t
	}
	_, bandwidth, routed := c.router.Route(from, to, nil)
	memory, err := view.MemoryOf(c.inst.Model, vm)
	if !routed || err != nil && bandwidth != view.Unlimited {
		return nil
	}
	seconds, converges := memory.TransferTime(bandwidth)
	if !converges {
		return nil
	}
	t.actions[0].End, t.actions[0].Bandwidth = seconds, bandwidth
	return t
}

func (c *choices) reinstantiation(vm model.VM, from, to model.Node) []*task {
	shrinks, growths := c.resizes(vm, c.fresh)
	events := slices.Concat([]plan.Event{{Kind: plan.SubstituteEvent, VM: vm, NewVM: c.fresh}}, shrinks, growths)
	forge := c.task(plan.Action{Kind: plan.ForgeVM, VM: c.fresh}, int32(vm), model.NoNode, model.NoNode)
	move := c.task(plan.Action{Kind: plan.BootVM, VM: c.fresh, Node: to, Pre: events}, int32(vm), from, to)
	stop := c.task(plan.Action{Kind: plan.ShutdownVM, VM: vm, Node: from}, int32(vm), from, to).actions[0]
	stop.Start, stop.End = move.length(), move.length()+stop.End
	move.actions = append(move.actions, stop)
	return []*task{forge, move}
}

// outlines yields each combination of choices that has that many stop-overs,
// less those that put a VM on a node that is off. It reuses the outline.
func (c *choices) outlines(stops int) iter.Seq[*outline] {
	return func(yield func(*outline) bool) {
		for switched := range 1 << len(c.nodes) {
			e := enumeration{choices: c, yield: yield}
			for i, t := range c.switches {
				if switched>>i&1 == 1 {
					e.switching = append(e.switching, t)
				}
			}
			if !e.choose(stops) {
				return
			}
		}
	}
}

// enumeration goes through the ways of the VMs, for one set of nodes that switch.
type enumeration struct {
	*choices
	switching []*task
	chosen    []*way
	outline   outline
	yield     func(*outline) bool
}

func (e *enumeration) choose(stops int) bool {
	vm := len(e.chosen)
	if vm == len(e.ways) {
		return stops > 0 || e.yield(e.assemble())
	}
	for i := range e.ways[vm] {
		if w := &e.ways[vm][i]; w.stops <= stops && e.powered(w) {
			if e.chosen = append(e.chosen[:vm], w); !e.choose(stops - w.stops) {
				return false
			}
		}
	}
	return true
}

// powered reports whether the nodes that a way reaches are online in time.
func (e *enumeration) powered(w *way) bool {
	for i, t := range w.tasks {
		if t.to == model.NoNode {
			continue
		}
		online := e.inst.Model.Online(t.to)
		switches := slices.ContainsFunc(e.switching, func(s *task) bool { return s.actions[0].Node == t.to })
		if !online && !switches || online && switches && i == len(w.tasks)-1 {
			return false
		}
	}
	return true
}

func (e *enumeration) assemble() *outline {
	o := &e.outline
	o.steps, o.shrinks, o.growths = o.steps[:0], o.shrinks[:0], o.growths[:0]
	for _, t := range e.switching {
		if t.actions[0].Kind == plan.BootNode {
			o.add(t, func(int, *task) bool { return false })
		}
	}
	for _, w := range e.chosen {
		o.shrinks, o.growths = append(o.shrinks, w.shrinks...), append(o.growths, w.growths...)
		first := len(o.steps)
		for _, t := range w.tasks {
			o.add(t, func(i int, earlier *task) bool {
				return i >= first || earlier.actions[0].Kind == plan.BootNode && earlier.actions[0].Node == t.to
			})
		}
	}
	for _, t := range e.switching {
		if a := t.actions[0]; a.Kind == plan.ShutdownNode {
			o.add(t, func(_ int, earlier *task) bool { return earlier.from == a.Node })
		}
	}
	return o
}
