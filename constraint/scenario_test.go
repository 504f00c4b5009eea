package constraint_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// scenario is a random cluster with a random plan that suits every life cycle,
// and the constraints that ask for what the plan does.
type scenario struct {
	*rapid.T
	inst      constraint.Instance
	plan      *plan.Plan
	nodes     []model.Node
	vms       []model.VM
	resources []*view.Resource
}

func (s *scenario) between(least, most int) int { return rapid.IntRange(least, most).Draw(s.T, "n") }
func (s *scenario) oneIn(n int) bool            { return s.between(1, n) == n }

func pick[T any](s *scenario, items []T) T { return rapid.SampledFrom(items).Draw(s.T, "pick") }

func some[T any](s *scenario, items []T) []T {
	return rapid.Permutation(items).Draw(s.T, "some")[:s.between(0, len(items))]
}

func partition[T any](s *scenario, items []T) [][]T {
	parts := make([][]T, s.between(1, 3))
	for _, item := range items {
		if i := s.between(0, len(parts)); i < len(parts) {
			parts[i] = append(parts[i], item)
		}
	}
	return parts
}

func (s *scenario) add(c constraint.Constraint) { s.inst.Constraints = append(s.inst.Constraints, c) }

func newScenario(t *rapid.T) *scenario {
	m := model.New()
	s := &scenario{T: t, inst: constraint.Instance{Model: m}, plan: &plan.Plan{Origin: m}}
	s.inst.StopOvers = s.oneIn(2)
	for range s.between(2, 5) {
		s.nodes = append(s.nodes, m.AddNode())
	}
	for _, name := range []string{"cpu", "mem"} {
		s.resources = append(s.resources, view.NewResource(name, 100, 1))
		m.Attach(s.resources[len(s.resources)-1])
	}
	for range s.between(2, 9) {
		vm, host := m.NewVM(), pick(s, s.nodes)
		s.vms = append(s.vms, vm)
		switch s.between(0, 9) {
		case 7:
			m.SetReady(vm)
		case 8:
			m.SetSleeping(vm, host)
		default:
			m.SetRunning(vm, host)
		}
		for _, resource := range s.resources {
			resource.SetConsumption(vm, int64(s.between(0, 4)))
		}
		m.VMAttributes().Set(vm, "postCopy", model.Bool(s.oneIn(4)))
	}
	if s.oneIn(3) {
		s.wire()
	}
	s.drawDurations(m)
	for _, vm := range s.vms {
		s.drawTransition(vm)
	}
	s.drawPower()
	s.plan.Actions = rapid.Permutation(s.plan.Actions).Draw(t, "actions")
	return s
}

func (s *scenario) wire() {
	network := view.NewNetwork()
	switches := []view.SwitchID{network.AddSwitch(-1), network.AddSwitch(pick(s, []int64{-1, 2000}))}
	network.Bridge(switches[0], switches[1], pick(s, []int64{-1, 3000, 2000}))
	for _, n := range s.nodes {
		network.Connect(pick(s, switches), n, pick(s, []int64{2000, 1000, -1}))
	}
	s.inst.Model.Attach(network)
}

func (s *scenario) drawDurations(m *model.Model) {
	for _, vm := range s.vms {
		for _, name := range []string{"boot", "shutdown", "forge", "suspend", "resume", "migrate", "kill"} {
			m.VMAttributes().Set(vm, name, model.Int(s.between(1, 4)))
		}
		m.VMAttributes().Set(vm, "memUsed", model.Int(s.between(1, 500)))
	}
	for _, n := range s.nodes {
		m.NodeAttributes().Set(n, "boot", model.Int(s.between(1, 4)))
		m.NodeAttributes().Set(n, "shutdown", model.Int(s.between(1, 4)))
	}
}

// schedule gives an action its true duration in m, and its bandwidth. The
// subject is the action's node, or the first id of its VM.
func schedule(m *model.Model, a plan.Action, subject int32, start int) plan.Action {
	seconds, _ := plan.Durations(nil).Of(m, a.Kind)(subject)
	if network, ok := view.FindNetwork(m); ok && a.Kind == plan.MigrateVM {
		_, bandwidth, _ := network.Router().Route(a.From, a.To, nil)
		memory, _ := view.MemoryOf(m, a.VM)
		seconds, _ = memory.TransferTime(bandwidth)
		a.Bandwidth = bandwidth % view.Unlimited
	}
	a.Start, a.End = start, start+seconds
	return a
}

// act adds an action some time after earliest, and returns its end.
func (s *scenario) act(a plan.Action, subject model.VM, earliest int) int {
	a = schedule(s.inst.Model, a, int32(subject), earliest+s.between(0, 9))
	s.plan.Actions = append(s.plan.Actions, a)
	return a.End
}

// resize returns events that give a VM, which then has that id, new amounts that a constraint asks for.
func (s *scenario) resize(vm, id model.VM) (events []plan.Event) {
	for _, resource := range s.resources {
		if s.oneIn(4) {
			amount := int64(s.between(0, 5))
			events = append(events, plan.Event{VM: id, Resource: resource.Name(), Amount: amount})
			s.add(constraint.Preserve(vm, resource.Name(), amount))
		}
	}
	return events
}

func (s *scenario) drawTransition(vm model.VM) {
	m := s.inst.Model
	host, to := m.Host(vm), pick(s, s.nodes)
	switch state, choice := m.State(vm), s.between(0, 11); {
	case choice == 6:
		s.act(plan.Action{Kind: plan.KillVM, VM: vm, Node: host}, vm, 0)
		s.add(constraint.Killed(vm))
	case state == model.Ready && choice < 9:
		s.act(plan.Action{Kind: plan.BootVM, VM: vm, Node: to, Pre: s.resize(vm, vm)}, vm, 0)
		s.add(constraint.Running(vm))
	case state == model.Sleeping && choice < 9:
		s.act(plan.Action{Kind: plan.ResumeVM, VM: vm, From: host, To: to, Pre: s.resize(vm, vm)}, vm, 0)
		s.add(constraint.Running(vm))
	case state != model.Running:
	case choice == 7:
		s.act(plan.Action{Kind: plan.ShutdownVM, VM: vm, Node: host}, vm, 0)
		s.add(constraint.Ready(vm))
	case choice == 8:
		s.act(plan.Action{Kind: plan.SuspendVM, VM: vm, From: host, To: host}, vm, 0)
		s.add(constraint.Sleeping(vm))
	case to == host:
		for _, e := range s.resize(vm, vm) {
			s.act(plan.Action{Kind: plan.Allocate, VM: vm, Node: host, Resource: e.Resource, Amount: e.Amount}, vm, 0)
		}
	case choice > 8:
		m.VMAttributes().Set(vm, "clone", model.Bool(true))
		m.VMAttributes().Set(vm, "template", model.String("debian"))
		fresh := vm + 100
		events := append(s.resize(vm, fresh), plan.Event{Kind: plan.SubstituteEvent, VM: vm, NewVM: fresh})
		end := s.act(plan.Action{Kind: plan.ForgeVM, VM: fresh}, vm, 0)
		end = s.act(plan.Action{Kind: plan.BootVM, VM: fresh, Node: to, Pre: events}, vm, end)
		s.act(plan.Action{Kind: plan.ShutdownVM, VM: vm, Node: host}, vm, end)
	default:
		leg := plan.Action{Kind: plan.MigrateVM, VM: vm, From: host, To: to}
		*pick(s, []*[]plan.Event{&leg.Pre, &leg.Post}) = s.resize(vm, vm)
		end := s.act(leg, vm, 0)
		if last := pick(s, s.nodes); s.inst.StopOvers && last != to {
			s.act(plan.Action{Kind: plan.MigrateVM, VM: vm, From: to, To: last}, vm, end)
		}
	}
}

// drawPower shuts down nodes that end empty, and has others start offline if there is time to boot them.
func (s *scenario) drawPower() {
	m := s.inst.Model
	result, err := s.plan.Result()
	if err != nil {
		s.Fatal(err)
	}
	for _, n := range s.nodes {
		first, last := 9, 0
		for _, a := range s.plan.Actions {
			if a.Node == n || a.From == n || a.To == n {
				first, last = min(first, a.Start), max(last, a.End)
			}
		}
		boot := schedule(m, plan.Action{Kind: plan.BootNode, Node: n}, int32(n), s.between(0, 6))
		if len(m.VMsOn(n)) == 0 && boot.End <= first {
			m.SetOnline(n, false)
			s.plan.Actions = append(s.plan.Actions, boot)
		} else if len(result.VMsOn(n)) == 0 && !s.oneIn(3) {
			s.plan.Actions = append(s.plan.Actions, schedule(m, plan.Action{Kind: plan.ShutdownNode, Node: n}, int32(n), last))
		}
	}
}

// startSomeEarly puts some plain migrations under way.
func (s *scenario) startSomeEarly() {
	for i := range s.plan.Actions {
		a := &s.plan.Actions[i]
		ofSameVM := func(other plan.Action) bool { return other.VM == a.VM && other.Start != a.Start }
		plain := a.Kind == plan.MigrateVM && len(a.Pre)+len(a.Post) == 0 && !slices.ContainsFunc(s.plan.Actions, ofSameVM)
		// It holds its room already, so it cannot count on what a VM gives up at the first instant.
		shrinksThere := func(other plan.Action) bool {
			return other.Start == 0 && (other.Kind == plan.Allocate && other.Node == a.To || len(other.Pre) > 0 && other.From == a.To)
		}
		if plain && s.inst.Model.Online(a.To) && !slices.ContainsFunc(s.plan.Actions, shrinksThere) && s.oneIn(4) {
			a.Start, a.End, a.UnderWay = 0, a.End-a.Start, true
			s.inst.UnderWay = append(s.inst.UnderWay, *a)
		}
	}
}

// tighten leaves each node just the room that the plan needs, which may be less than it starts with.
func (s *scenario) tighten() {
	timeline, err := s.inst.Timeline(s.plan)
	if err != nil {
		s.Fatal(err)
	}
	for _, resource := range s.resources {
		for _, n := range s.nodes {
			usage := timeline.Load(resource.Name(), n)
			load, room := usage.Initial, usage.Final()
			for _, change := range usage.Changes() {
				load += change.Amount
				if change.Amount > 0 {
					room = max(room, load)
				}
			}
			resource.SetCapacity(n, room)
		}
	}
}

func anyMode[C any](s *scenario, c C, continuous, discrete func(C) C) C {
	if s.oneIn(3) {
		return discrete(c)
	}
	return continuous(c)
}

// drawConstraint returns one that the plan may keep or break.
func (s *scenario) drawConstraint() constraint.Constraint {
	vm, vms, n, nodes := pick(s, s.vms), some(s, s.vms), pick(s, s.nodes), some(s, s.nodes)
	amount := int64(s.between(0, 4))
	return pick(s, []constraint.Constraint{
		anyMode(s, constraint.Spread(vms...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Lonely(vms...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Split(partition(s, vms)...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.ResourceCapacity("cpu", 3*amount, nodes...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.MaxOnline(amount, nodes...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.SpreadAcross(vms, amount, partition(s, s.nodes)...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Gather(vms...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Among(vms, nodes, some(s, s.nodes)), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.SplitAmong(partition(s, vms), partition(s, s.nodes)), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Ban(vm, nodes...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Fence(vm, nodes...), constraint.Continuous, constraint.Discrete),
		anyMode(s, constraint.Overbook(n, "mem", 1+float64(amount)/4), constraint.Continuous, constraint.Discrete),
		constraint.ConcurrentMigrations(amount-1, int64(s.between(-1, 3))),
		constraint.Seq(vms...), constraint.Precedence(vm, pick(s, s.vms)), constraint.Serialize(vms...),
		constraint.Root(vm), constraint.Quarantine(n), constraint.RunningCapacity(amount, nodes...),
		constraint.Online(n), constraint.Offline(n), constraint.MigrationBudget(amount),
		constraint.Preserve(vm, "cpu", amount), constraint.Cordon(n), constraint.Drain(n), constraint.AllowOverload(nodes...),
		constraint.NoDelay(vm), constraint.Sync(vms...), constraint.Deadline(vm, fmt.Sprintf("+00:00:%02d", 3*amount)),
	})
}

func withoutClockRules(constraints []constraint.Constraint) []constraint.Constraint {
	return slices.DeleteFunc(slices.Clone(constraints), func(c constraint.Constraint) bool {
		if kept, ok := c.(constraint.KeepRule); ok {
			c = kept.Constraint
		}
		switch c.(type) {
		case constraint.NoDelayRule, constraint.SyncRule, constraint.DeadlineRule:
			return true
		default:
			return false
		}
	})
}

// validScenario returns a plan that only just fits, with many constraints that it keeps.
func validScenario(t *rapid.T) *scenario {
	s := newScenario(t)
	s.startSomeEarly()
	s.tighten()
	if constraint.Verify(s.inst, s.plan) != nil {
		t.Skip("the migrations overload a link")
	}
	for range s.between(0, 25) {
		before := s.inst.Constraints
		if c := s.drawConstraint(); s.oneIn(2) {
			s.add(constraint.Keep(c))
		} else {
			s.add(c)
		}
		if s.inst.Validate() != nil || constraint.Verify(s.inst, s.plan) != nil {
			s.inst.Constraints = before
		}
	}
	return s
}

// garble changes, drops or repeats an action.
func (s *scenario) garble() {
	if len(s.plan.Actions) == 0 {
		return
	}
	i, shift := s.between(0, len(s.plan.Actions)-1), s.between(-4, 4)
	a, n := &s.plan.Actions[i], model.Node(s.between(-1, len(s.nodes)))
	pick(s, []func(){
		func() { a.Start, a.End = a.Start+shift, a.End+shift },
		func() { a.End += shift },
		func() { a.Node, a.To = n, n },
		func() { a.From = n },
		func() { a.VM += model.VM(shift) },
		func() { a.Kind = plan.Kind(s.between(0, 10)) },
		func() { a.Pre, a.Post = a.Post, a.Pre },
		func() { a.Pre, a.Post = nil, nil },
		func() { a.Amount, a.Bandwidth = a.Amount+int64(shift), a.Bandwidth/2 },
		func() { s.plan.Actions = slices.Delete(s.plan.Actions, i, i+1) },
		func() { s.plan.Actions = append(s.plan.Actions, *a) },
	})()
}
