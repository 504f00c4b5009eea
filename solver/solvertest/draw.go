package solvertest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// Resource is the name of the resource that every drawn cluster has.
const Resource = "cpu"

// Instance draws a crowded cluster of up to four nodes and four VMs, with a few
// constraints that make VMs move or change state. Actions take one or two seconds.
func Instance(t *rapid.T) constraint.Instance {
	m := model.New()
	drawNodes(t, m)
	drawVMs(t, m)
	drawResource(t, m)
	inst := constraint.Instance{Model: m}
	for vm, at := range m.VMs() {
		if at.State != model.Running && !rarely(t, "is left idle") {
			inst.Constraints = append(inst.Constraints, constraint.Running(vm))
		} else if at.State == model.Running {
			inst.Constraints = append(inst.Constraints, drawUrge(t, m, vm)...)
		}
	}
	if rarely(t, "drains") {
		inst.Constraints = append(inst.Constraints, constraint.Offline(Node(t, m)))
	}
	return inst
}

// rarely is true about one time in five, and shrinks to false.
func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 3).Draw(t, label) == 3 }

func drawNodes(t *rapid.T, m *model.Model) {
	var id model.Node
	if rarely(t, "node ids have a gap") {
		id = 3
	}
	for i := range rapid.SampledFrom([]int{2, 3, 3, 4, 3}).Draw(t, "nodes") {
		online := i == 0 || !rarely(t, "offline")
		m.SetOnline(id, online)
		if rarely(t, "switches slowly") {
			m.NodeAttributes().Set(id, "boot", model.Int(2))
			m.NodeAttributes().Set(id, "shutdown", model.Int(2))
		}
		id++
	}
}

func drawVMs(t *rapid.T, m *model.Model) {
	if rarely(t, "VM ids have a gap") {
		m.Reserve(4)
	}
	hosts := rapid.SampledFrom(slices.DeleteFunc(allNodes(m), func(n model.Node) bool { return !m.Online(n) }))
	for range rapid.SampledFrom([]int{1, 2, 3, 4, 3, 4}).Draw(t, "VMs") {
		vm := m.NewVM()
		switch {
		case !rarely(t, "is idle"):
			m.SetRunning(vm, hosts.Draw(t, "host"))
		case rapid.Bool().Draw(t, "sleeps"):
			m.SetSleeping(vm, hosts.Draw(t, "host"))
		default:
			m.SetReady(vm)
		}
		for _, action := range []string{"migrate", "boot", "resume"} {
			if rarely(t, "slow to "+action) {
				m.VMAttributes().Set(vm, action, model.Int(2))
			}
		}
	}
}

// drawResource gives each node a capacity near its load.
func drawResource(t *rapid.T, m *model.Model) {
	r := view.NewResource(Resource, 0, 1)
	m.Attach(r)
	var loads model.Table[model.Node, int64]
	for vm, at := range m.VMs() {
		r.SetConsumption(vm, rapid.SampledFrom([]int64{1, 2, 1, 3, 2, 0}).Draw(t, "size"))
		if at.State == model.Running {
			loads.Set(at.Host, loads.At(at.Host)+r.Consumption(vm))
		}
	}
	for n := range m.Nodes() {
		r.SetCapacity(n, max(0, loads.At(n)+rapid.SampledFrom([]int64{8, 2, 3, 1, 0, 4, -1}).Draw(t, "room")))
	}
}

// drawUrge draws what, if anything, keeps a running VM from staying as it is.
func drawUrge(t *rapid.T, m *model.Model, vm model.VM) []constraint.Constraint {
	switch rapid.SampledFrom([]string{"none", "ban", "none", "ban", "fence", "stop"}).Draw(t, "urge") {
	case "ban":
		return []constraint.Constraint{constraint.Ban(vm, m.Host(vm))}
	case "fence":
		return []constraint.Constraint{constraint.Fence(vm, Node(t, m))}
	case "stop":
		state := rapid.SampledFrom([]model.State{model.Ready, model.Killed, model.Sleeping}).Draw(t, "state")
		return []constraint.Constraint{constraint.StateRule{VM: vm, State: state}}
	}
	return nil
}

// VM draws one of a model's VMs.
func VM(t *rapid.T, m *model.Model) model.VM { return rapid.SampledFrom(allVMs(m)).Draw(t, "VM") }

// Node draws one of a model's nodes.
func Node(t *rapid.T, m *model.Model) model.Node {
	return rapid.SampledFrom(allNodes(m)).Draw(t, "node")
}

// VMs draws one or more of a model's VMs, in any order.
func VMs(t *rapid.T, m *model.Model) []model.VM { return some(t, allVMs(m), "VMs") }

// Nodes draws one or more of a model's nodes, in any order.
func Nodes(t *rapid.T, m *model.Model) []model.Node { return some(t, allNodes(m), "nodes") }

func some[E any](t *rapid.T, all []E, label string) []E {
	sizes := []int{1, 2, 2, 3, len(all)}
	return rapid.Permutation(all).Draw(t, label)[:min(len(all), rapid.SampledFrom(sizes).Draw(t, "how many"))]
}

func allVMs(m *model.Model) (vms []model.VM) {
	for vm := range m.VMs() {
		vms = append(vms, vm)
	}
	return vms
}

func allNodes(m *model.Model) (nodes []model.Node) {
	for n := range m.Nodes() {
		nodes = append(nodes, n)
	}
	return nodes
}
