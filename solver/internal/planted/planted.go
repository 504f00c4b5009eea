// Package planted makes test instances around a plan that is known to be valid,
// with every kind of constraint. They are too large for a brute force, and large
// enough for neighbourhoods, chains and sums. A Cluster is laid out by hand instead.
package planted

import (
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

type generator struct {
	*rand.Rand
	inst  constraint.Instance
	plan  *plan.Plan
	nodes []model.Node
	vms   []model.VM
}

// Instance returns an instance and a valid plan for it. It then adds that many
// constraints that the plan may break.
func Instance(seed uint64, nodes, arbitrary int) (constraint.Instance, *plan.Plan) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	g.populate(nodes)
	g.inst.StopOvers = g.IntN(4) == 0
	g.inst.Objective = pick(g, []constraint.Objective{
		constraint.MinimizeMTTR{}, constraint.MinimizeMTTR{}, constraint.MinimizeMigrations{}, constraint.MinimizeOnlineNodes{},
		constraint.Balance{Resources: []string{"cpu", "mem"}, Tolerance: 0.1},
		constraint.InOrder(constraint.MinimizeMoves{}, constraint.Wishes{}, constraint.Balance{Resources: []string{"mem"}}),
	})
	for _, vm := range some(g, g.vms, len(g.vms)*2/3) {
		g.act(vm)
	}
	for _, n := range g.nodes {
		if g.IntN(2) == 0 {
			g.try(plan.Action{Kind: plan.ShutdownNode, Node: n}, 1, constraint.Offline(n))
		}
	}
	for range 4 * nodes {
		if c := g.rule(); g.IntN(8) == 0 {
			g.inst.Constraints = append(g.inst.Constraints, constraint.Soft(1+g.Int64N(3), c))
			if g.inst.Validate() != nil {
				g.inst.Constraints = g.inst.Constraints[:len(g.inst.Constraints)-1]
			}
		} else if !g.keepIfValid(c) {
			g.keepIfValid(constraint.Keep(c))
		}
	}
	for range arbitrary {
		g.inst.Constraints = append(g.inst.Constraints, g.rule())
	}
	return g.inst, g.plan
}

func pick[T any](g *generator, items []T) T { return items[g.IntN(len(items))] }

// some returns from one to most of the items.
func some[T any](g *generator, items []T, most int) []T {
	items = slices.Clone(items)
	g.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:1+g.IntN(max(1, min(most, len(items))))]
}

func (g *generator) populate(nodes int) {
	m := model.New()
	resources := []*view.Resource{view.NewResource("cpu", 0, 0), view.NewResource("mem", 0, 0)}
	for i := range nodes {
		n := m.AddNode()
		m.SetOnline(n, i == 0 || g.IntN(6) > 0)
		g.nodes = append(g.nodes, n)
		for _, r := range resources {
			r.SetCapacity(n, g.Int64N(8))
		}
		for range g.IntN(5) {
			vm := m.AddReadyVM()
			g.vms = append(g.vms, vm)
			if m.Online(n) && g.IntN(8) > 0 {
				m.SetRunning(vm, n)
			}
			m.VMAttributes().Set(vm, "migrate", model.Int(1+g.IntN(5)))
			m.VMAttributes().Set(vm, "clone", model.Bool(g.IntN(4) == 0))
			m.VMAttributes().Set(vm, "template", model.String("small"))
			for _, r := range resources {
				r.SetConsumption(vm, g.Int64N(5))
				r.SetCapacity(n, r.Capacity(n)+r.Consumption(vm))
			}
		}
	}
	g.vms = append(g.vms, m.AddSleepingVM(g.nodes[0]))
	m.Attach(resources[0])
	m.Attach(resources[1])
	g.inst.Model, g.plan = m, &plan.Plan{Origin: m}
}

// act gives a VM an action, and a constraint that calls for one.
func (g *generator) act(vm model.VM) {
	m, to := g.inst.Model, pick(g, g.nodes)
	from := m.Host(vm)
	g.try(plan.Action{Kind: plan.BootNode, Node: to}, 1, constraint.Online(to))
	migration, _ := m.VMAttributes().Get(vm, "migrate").Int()
	switch state := m.State(vm); {
	case state == model.Ready:
		g.try(plan.Action{Kind: plan.BootVM, VM: vm, Node: to}, 1, constraint.Running(vm))
	case state == model.Sleeping:
		g.try(plan.Action{Kind: plan.ResumeVM, VM: vm, From: from, To: to}, 1, constraint.Running(vm))
	case g.IntN(6) == 0:
		g.try(plan.Action{Kind: plan.ShutdownVM, VM: vm, Node: from}, 1, constraint.Ready(vm))
	default:
		reason := pick(g, []constraint.Constraint{constraint.Ban(vm, from), constraint.Fence(vm, to), constraint.Fence(vm, to, pick(g, g.nodes))})
		g.try(plan.Action{Kind: plan.MigrateVM, VM: vm, From: from, To: to}, migration, reason)
	}
}

// try adds an action, at the start or else at the end, if the plan stays valid.
func (g *generator) try(a plan.Action, seconds int, reason constraint.Constraint) {
	before := g.plan.Actions
	for _, start := range []int{0, g.plan.Length()} {
		a.Start, a.End = start, start+seconds
		g.plan.Actions = append(slices.Clip(before), a)
		if g.keepIfValid(reason) {
			return
		}
	}
	g.plan.Actions = before
}

func (g *generator) keepIfValid(c constraint.Constraint) bool {
	inst := g.inst
	inst.Constraints = append(slices.Clip(inst.Constraints), c)
	if constraint.Verify(inst, g.plan) != nil {
		return false
	}
	g.inst = inst
	return true
}

// rule returns any constraint that leaves the VMs' states and sizes alone.
func (g *generator) rule() constraint.Constraint {
	vms, nodes := some(g, g.vms, pick(g, []int{2, 4, 4, 40})), some(g, g.nodes, len(g.nodes))
	vm, mode := vms[0], constraint.Mode{Continuous: g.IntN(2) == 0}
	vmSet, nodeSet := model.SetOf(vms...), model.SetOf(nodes...)
	halves := model.GroupsOf(model.SetOf(vms[:len(vms)/2]...), model.SetOf(vms[len(vms)/2:]...))
	racks := model.GroupsOf(model.SetOf(g.nodes[:len(g.nodes)/2]...), model.SetOf(g.nodes[len(g.nodes)/2:]...))
	return pick(g, []constraint.Constraint{
		constraint.BanRule{VM: vm, Nodes: nodeSet, Mode: mode},
		constraint.Root(vm),
		pick(g, []constraint.Constraint{constraint.Quarantine(nodes[0]), constraint.Cordon(nodes[0]), constraint.Drain(nodes[0])}),
		constraint.SpreadRule{VMs: vmSet, Mode: mode},
		constraint.SpreadRule{VMs: vmSet, Mode: mode},
		constraint.SpreadAcrossRule{VMs: vmSet, Parts: racks, Max: int64(1 + len(vms)/2), Mode: mode},
		constraint.GatherRule{VMs: vmSet, Mode: mode},
		constraint.LonelyRule{VMs: vmSet, Mode: mode},
		constraint.SplitRule{Groups: halves, Mode: mode},
		constraint.AmongRule{VMs: vmSet, Parts: racks, Mode: mode},
		constraint.SplitAmongRule{Groups: halves, Parts: racks, Mode: mode},
		constraint.ResourceCapacityRule{Nodes: nodeSet, Resource: "cpu", Amount: g.Int64N(int64(7 * len(nodes))), Mode: mode},
		constraint.RunningCapacity(g.Int64N(int64(3*len(nodes))), nodes...),
		constraint.MaxOnlineRule{Nodes: nodeSet, Amount: g.Int64N(int64(1 + len(nodes))), Mode: mode},
		constraint.Seq(vms...),
		constraint.NoDelay(vm),
		constraint.Precedence(vm, pick(g, g.vms)),
		constraint.Serialize(vms...),
		constraint.Sync(vms...),
		constraint.Deadline(vm, "+00:00:08"),
		constraint.ConcurrentMigrations(1+g.Int64N(3), constraint.NoLimit),
		constraint.MigrationBudget(g.Int64N(int64(len(g.vms)))),
	})
}
