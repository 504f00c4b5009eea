package constraint

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Fail returns the instance once the nodes have died. They are offline and stay so, their
// VMs are ready, and whatever was under way on, to or from them is called off.
//
// A VM that ran there, or was starting there, must start elsewhere. That is not so if it was
// being stopped, if a constraint asks for another state, or if its attribute "local" is true.
// The constraints that say all this come after the instance's own, which keep their indexes.
func (inst Instance) Fail(nodes ...model.Node) Instance {
	failed, m := model.SetOf(nodes...), inst.Model.Clone()
	var decided model.Table[model.VM, bool]
	for _, c := range inst.Constraints {
		if rule, ok := c.(StateRule); ok {
			decided.Set(rule.VM, true)
		}
	}
	constraints := slices.Clip(inst.Constraints)
	// The first call for a VM counts.
	decide := func(vm model.VM, runs bool) {
		local, _ := m.VMAttributes().Get(vm, "local").Bool()
		dies := local && failed.Contains(m.Host(vm))
		if runs && !dies && !decided.At(vm) {
			constraints = append(constraints, Running(vm))
		}
		decided.Set(vm, true)
	}

	var underWay []plan.Action
	for _, a := range inst.UnderWay {
		switch {
		case !involves(&a, failed):
			underWay = append(underWay, a)
		case !a.Kind.OnNode() && a.Kind != plan.MigrateVM:
			decide(a.VM, a.Kind == plan.BootVM || a.Kind == plan.ResumeVM)
		}
	}
	for _, n := range failed.Elements() {
		constraints = append(constraints, Offline(n))
		if !m.HasNode(n) {
			continue // for Validate to report
		}
		for _, vm := range slices.Clone(m.VMsOn(n)) {
			decide(vm, m.State(vm) == model.Running)
			m.SetReady(vm)
		}
		m.SetOnline(n, false)
	}
	inst.Model, inst.Constraints, inst.UnderWay = m, constraints, underWay
	return inst
}

func involves(a *plan.Action, nodes model.NodeSet) bool {
	switch a.Kind {
	case plan.ForgeVM:
		return false
	case plan.MigrateVM, plan.SuspendVM, plan.ResumeVM:
		return nodes.Contains(a.From) || nodes.Contains(a.To)
	default:
		return nodes.Contains(a.Node)
	}
}
