package solver_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

// drawer draws one constraint for a model.
type drawer func(t *rapid.T, m *model.Model) constraint.Constraint

// feature adds something to an instance.
type feature func(t *rapid.T, inst *constraint.Instance)

func amount(t *rapid.T, least, most int64) int64 {
	return rapid.Int64Range(least, most).Draw(t, "amount")
}

func mode(t *rapid.T) constraint.Mode {
	return constraint.Mode{Continuous: rapid.Bool().Draw(t, "continuous")}
}

func vmSet(t *rapid.T, m *model.Model) model.VMSet { return model.SetOf(solvertest.VMs(t, m)...) }

func nodeSet(t *rapid.T, m *model.Model) model.NodeSet { return model.SetOf(solvertest.Nodes(t, m)...) }

// partition divides most of the elements into up to three groups.
func partition[E model.Element, V any](t *rapid.T, all func(func(E, V) bool)) model.Groups[E] {
	var lists [4][]E
	for e := range all {
		i := rapid.SampledFrom([]int{0, 1, 0, 1, 2, 3}).Draw(t, "group")
		if len(lists[0]) == 0 {
			i = 0
		}
		lists[i] = append(lists[i], e)
	}
	var sets []model.Set[E]
	for _, list := range lists[:3] {
		if len(list) > 0 {
			sets = append(sets, model.SetOf(list...))
		}
	}
	return model.GroupsOf(sets...)
}

// wishable has the constraints that may be soft.
func wishable() map[string]drawer {
	type (
		T = *rapid.T
		M = *model.Model
		C = constraint.Constraint
	)
	vm, node := solvertest.VM, solvertest.Node
	return map[string]drawer{
		"power": func(t T, m M) C {
			return constraint.PowerRule{Node: node(t, m), Online: rapid.Bool().Draw(t, "online")}
		},
		"ban":        func(t T, m M) C { return constraint.BanRule{VM: vm(t, m), Nodes: nodeSet(t, m), Mode: mode(t)} },
		"fence":      func(t T, m M) C { return constraint.FenceRule{VM: vm(t, m), Nodes: nodeSet(t, m), Mode: mode(t)} },
		"root":       func(t T, m M) C { return constraint.Root(vm(t, m)) },
		"quarantine": func(t T, m M) C { return constraint.Quarantine(node(t, m)) },
		"cordon":     func(t T, m M) C { return constraint.Cordon(node(t, m)) },
		"drain":      func(t T, m M) C { return constraint.Drain(node(t, m)) },
		"spread":     func(t T, m M) C { return constraint.SpreadRule{VMs: vmSet(t, m), Mode: mode(t)} },
		"gather":     func(t T, m M) C { return constraint.GatherRule{VMs: vmSet(t, m), Mode: mode(t)} },
		"lonely":     func(t T, m M) C { return constraint.LonelyRule{VMs: vmSet(t, m), Mode: mode(t)} },
		"split":      func(t T, m M) C { return constraint.SplitRule{Groups: partition(t, m.VMs()), Mode: mode(t)} },
		"among": func(t T, m M) C {
			return constraint.AmongRule{VMs: vmSet(t, m), Parts: partition(t, m.Nodes()), Mode: mode(t)}
		},
		"amongOverlapping": func(t T, m M) C {
			return constraint.AmongRule{VMs: vmSet(t, m), Parts: model.GroupsOf(nodeSet(t, m), nodeSet(t, m)), Mode: mode(t)}
		},
		"splitAmong": func(t T, m M) C {
			return constraint.SplitAmongRule{Groups: partition(t, m.VMs()), Parts: partition(t, m.Nodes()), Mode: mode(t)}
		},
		"spreadAcross": func(t T, m M) C {
			return constraint.SpreadAcrossRule{VMs: vmSet(t, m), Parts: partition(t, m.Nodes()), Max: amount(t, 1, 2), Mode: mode(t)}
		},
		"resourceCapacity": func(t T, m M) C {
			return constraint.ResourceCapacityRule{
				Nodes: nodeSet(t, m), Resource: solvertest.Resource, Amount: 6 - amount(t, 0, 6), Mode: mode(t),
			}
		},
		"runningCapacity": func(t T, m M) C { return constraint.RunningCapacity(3-amount(t, 0, 3), solvertest.Nodes(t, m)...) },
		"maxOnline": func(t T, m M) C {
			return constraint.MaxOnlineRule{Nodes: nodeSet(t, m), Amount: 3 - amount(t, 0, 3), Mode: mode(t)}
		},
		"seq":        func(t T, m M) C { return constraint.Seq(solvertest.VMs(t, m)...) },
		"noDelay":    func(t T, m M) C { return constraint.NoDelay(vm(t, m)) },
		"precedence": func(t T, m M) C { return constraint.Precedence(vm(t, m), vm(t, m)) },
		"serialize":  func(t T, m M) C { return constraint.Serialize(solvertest.VMs(t, m)...) },
		"sync": func(t T, m M) C {
			m.VMAttributes().Set(vm(t, m), "postCopy", model.Bool(rapid.Bool().Draw(t, "postCopy")))
			return constraint.Sync(solvertest.VMs(t, m)...)
		},
		"deadline": func(t T, m M) C { return constraint.Deadline(vm(t, m), fmt.Sprint("+00:00:0", 3-amount(t, 0, 3))) },
		"concurrentMigrations": func(t T, _ M) C {
			limits := rapid.SampledFrom([]int64{1, constraint.NoLimit, 2, 1, 0})
			return constraint.ConcurrentMigrations(limits.Draw(t, "per node"), limits.Draw(t, "total"))
		},
		"migrationBudget": func(t T, _ M) C { return constraint.MigrationBudget(3 - amount(t, 0, 3)) },
	}
}

func builtIn() map[string]drawer {
	all := wishable()
	all["state"] = func(t *rapid.T, m *model.Model) constraint.Constraint {
		states := []model.State{model.Running, model.Ready, model.Sleeping, model.Killed}
		return constraint.StateRule{VM: solvertest.VM(t, m), State: rapid.SampledFrom(states).Draw(t, "state")}
	}
	all["forge"] = func(_ *rapid.T, m *model.Model) constraint.Constraint {
		vm := m.NewVM()
		m.VMAttributes().Set(vm, "template", model.String("small"))
		return constraint.Ready(vm)
	}
	all["preserve"] = func(t *rapid.T, m *model.Model) constraint.Constraint {
		return constraint.Preserve(solvertest.VM(t, m), solvertest.Resource, amount(t, 0, 4))
	}
	all["overbook"] = func(t *rapid.T, m *model.Model) constraint.Constraint {
		ratio := rapid.SampledFrom([]float64{2, 1.5, 1}).Draw(t, "ratio")
		return constraint.OverbookRule{Node: solvertest.Node(t, m), Resource: solvertest.Resource, Ratio: ratio, Mode: mode(t)}
	}
	return all
}

func anyOf(drawers map[string]drawer) drawer {
	names := slices.Sorted(maps.Keys(drawers))
	return func(t *rapid.T, m *model.Model) constraint.Constraint {
		// A remainder, since rapid favours the first of a list.
		return drawers[names[rapid.Uint32().Draw(t, "constraint")%uint32(len(names))]](t, m)
	}
}

func soft(draw drawer) drawer {
	return func(t *rapid.T, m *model.Model) constraint.Constraint {
		return constraint.Soft(amount(t, 1, 3), draw(t, m))
	}
}

// several adds between least and most constraints.
func several(least, most int64, draw drawer) feature {
	return func(t *rapid.T, inst *constraint.Instance) {
		for range amount(t, least, most) {
			inst.Constraints = append(inst.Constraints, draw(t, inst.Model))
		}
	}
}

func all(features ...feature) feature {
	return func(t *rapid.T, inst *constraint.Instance) {
		for _, add := range features {
			add(t, inst)
		}
	}
}

func sometimes(add feature) feature {
	return func(t *rapid.T, inst *constraint.Instance) {
		if rapid.IntRange(0, 2).Draw(t, "sometimes") == 2 {
			add(t, inst)
		}
	}
}

func withNetwork(t *rapid.T, inst *constraint.Instance) {
	m, network := inst.Model, view.NewNetwork()
	capacities := rapid.SampledFrom([]int64{1000, 2000, 1000, view.Unlimited})
	switches := []view.SwitchID{network.AddSwitch(view.Unlimited), network.AddSwitch(capacities.Draw(t, "switch"))}
	if amount(t, 0, 5) < 5 {
		network.Bridge(switches[0], switches[1], capacities.Draw(t, "bridge"))
	}
	for n := range m.Nodes() {
		network.Connect(rapid.SampledFrom(switches).Draw(t, "switch"), n, capacities.Draw(t, "link"))
	}
	for vm := range m.VMs() {
		m.VMAttributes().Set(vm, "memUsed", model.Int(rapid.SampledFrom([]int{50, 200, 300}).Draw(t, "memory")))
	}
	m.Attach(network)
}

func withClones(t *rapid.T, inst *constraint.Instance) {
	attributes := inst.Model.VMAttributes()
	vms := solvertest.VMs(t, inst.Model)
	for _, vm := range vms[:min(2, len(vms))] {
		attributes.Set(vm, "clone", model.Bool(true))
		attributes.Set(vm, "template", model.String("small"))
		attributes.Set(vm, "migrate", model.Int(int(5-amount(t, 0, 3))))
	}
}

func withMemory(t *rapid.T, inst *constraint.Instance) {
	memory := view.NewResource("mem", 6-amount(t, 0, 4), 1)
	memory.SetConsumption(solvertest.VM(t, inst.Model), amount(t, 0, 3))
	inst.Model.Attach(memory)
	if rapid.Bool().Draw(t, "resizes") {
		inst.Constraints = append(inst.Constraints, constraint.Preserve(solvertest.VM(t, inst.Model), "mem", amount(t, 0, 3)))
	}
}

func withMaxEnd(t *rapid.T, inst *constraint.Instance) { inst.MaxEnd = int(amount(t, 1, 4)) }

func withDurations(t *rapid.T, inst *constraint.Instance) {
	inst.Durations = plan.Durations{
		plan.MigrateVM:  plan.Linear(solvertest.Resource, 0.5, 1),
		plan.ShutdownVM: plan.Constant(int(amount(t, 1, 3))),
	}
}

// withStopOvers mostly has two VMs on full nodes trade places, which takes one.
func withStopOvers(t *rapid.T, inst *constraint.Instance) {
	m := inst.Model
	inst.StopOvers = true
	a, b := solvertest.VM(t, m), solvertest.VM(t, m)
	if m.State(a) != model.Running || m.State(b) != model.Running {
		return
	}
	if m.Host(a) == m.Host(b) && a != b {
		m.SetRunning(b, solvertest.Node(t, m))
		m.SetOnline(m.Host(b), true)
	}
	inst.Constraints = slices.DeleteFunc(inst.Constraints, func(c constraint.Constraint) bool {
		_, bans := c.(constraint.BanRule)
		_, fences := c.(constraint.FenceRule)
		return bans || fences
	})
	r, _ := view.FindResource(m, solvertest.Resource)
	size := amount(t, 1, 2)
	r.SetConsumption(a, size)
	r.SetConsumption(b, size)
	for _, pair := range [][2]model.VM{{a, b}, {b, a}} {
		host := m.Host(pair[1])
		var load int64
		for _, guest := range m.VMsOn(host) {
			load += r.Consumption(guest)
		}
		r.SetCapacity(host, load)
		// Unlike a fence, this leaves the VM free to stop anywhere.
		inst.Constraints = append(inst.Constraints, constraint.Among(pair[:1], []model.Node{host}))
	}
}

func objectives() map[string]feature {
	fixed := func(o constraint.Objective) feature {
		return func(_ *rapid.T, inst *constraint.Instance) { inst.Objective = o }
	}
	return map[string]feature{
		"minimizeMTTR":                    fixed(constraint.MinimizeMTTR{}),
		"minimizeMTTRMigrationScheduling": fixed(constraint.MinimizeMTTRMigrationScheduling{}),
		"minimizeMigrations":              fixed(constraint.MinimizeMigrations{}),
		"minimizeOnlineNodes":             fixed(constraint.MinimizeOnlineNodes{}),
		"balance":                         withBalance,
	}
}

func withBalance(t *rapid.T, inst *constraint.Instance) {
	balance := constraint.Balance{Tolerance: rapid.SampledFrom([]float64{0, 0.05, 0.25}).Draw(t, "tolerance")}
	for _, r := range model.ViewsOf[*view.Resource](inst.Model) {
		balance.Resources, balance.Weights = append(balance.Resources, r.Name()), append(balance.Weights, float64(amount(t, 1, 3)))
	}
	balance.LeastGain = rapid.SampledFrom([]float64{0, 0, 0.2}).Draw(t, "least gain")
	if amount(t, 0, 3) == 3 {
		balance.Except = model.SetOf(solvertest.Node(t, inst.Model))
	}
	inst.Objective = balance
	inst.Constraints = slices.DeleteFunc(inst.Constraints, func(c constraint.Constraint) bool {
		return constraint.Instance{Model: inst.Model, Constraints: []constraint.Constraint{c}, Objective: balance}.Validate() != nil && isWrapped(c)
	})
}

func isWrapped(c constraint.Constraint) bool {
	_, wish := c.(constraint.SoftRule)
	_, keep := c.(constraint.KeepRule)
	return wish || keep
}

func anyObjective(t *rapid.T, inst *constraint.Instance) {
	names := []string{"minimizeMTTR", "minimizeMigrations", "minimizeOnlineNodes", "balance"}
	objectives()[rapid.SampledFrom(names).Draw(t, "objective")](t, inst)
}

// anything is a little of every feature.
func anything() feature {
	return all(
		sometimes(withStopOvers), sometimes(withNetwork), sometimes(withClones), sometimes(withMemory), sometimes(withMaxEnd),
		sometimes(several(1, 2, anyOf(builtIn()))), sometimes(several(1, 2, soft(anyOf(wishable())))), anyObjective,
	)
}

func runEach[F any](t *testing.T, cases map[string]F, generate func(F) feature) {
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) { solvertest.Kit{Generate: generate(cases[name]), Instances: 20}.Run(t) })
	}
}

func TestEachConstraint(t *testing.T) {
	runEach(t, builtIn(), func(draw drawer) feature { return several(1, 2, draw) })
}

func TestEachWish(t *testing.T) {
	runEach(t, wishable(), func(draw drawer) feature { return all(sometimes(crowded), several(1, 2, soft(draw))) })
}

func TestEachObjective(t *testing.T) {
	runEach(t, objectives(), func(objective feature) feature {
		return all(sometimes(withMemory), several(0, 2, anyOf(builtIn())), objective)
	})
}

func TestEachFeature(t *testing.T) {
	features := map[string]feature{
		"network": withNetwork, "reinstantiation": withClones, "twoResources": withMemory,
		"maxEnd": withMaxEnd, "durations": withDurations, "stopOvers": withStopOvers,
	}
	t.Run("alone", func(t *testing.T) { runEach(t, features, func(f feature) feature { return all(f, anyObjective) }) })
	t.Run("constrained", func(t *testing.T) {
		runEach(t, features, func(f feature) feature { return all(f, several(1, 2, anyOf(builtIn()))) })
	})
	t.Run("wished", func(t *testing.T) {
		runEach(t, features, func(f feature) feature { return all(f, several(1, 2, soft(anyOf(wishable())))) })
	})
}

func TestMixes(t *testing.T) {
	runEach(t, map[string]feature{
		"constraints": several(2, 4, anyOf(builtIn())),
		"wishes":      all(several(0, 1, anyOf(builtIn())), several(2, 4, soft(anyOf(wishable()))), anyObjective),
		"anything":    anything(),
	}, func(f feature) feature { return f })
}
