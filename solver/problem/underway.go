package problem

import (
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// UnderWay returns the actions that began before the plan. They must not be changed.
func (p *Problem) UnderWay() []plan.Action { return p.instance.UnderWay }

// UnderWay returns the VM's action that began before the plan, if it has one. The VM
// then does that and nothing else.
func (v VM) UnderWay() (plan.Action, bool) {
	if !v.transition().UnderWay {
		return plan.Action{}, false
	}
	return v.p.instance.UnderWay[v.p.underWay.At(v.id)], true
}

// UnderWay reports whether the node began to boot or to shut down before the plan.
func (n Node) UnderWay() bool {
	_, switching := n.p.switching[n.ID()]
	return switching
}

// Arriving lists the VMs of other nodes, or of none, that are on their way to a node already.
func (p *Problem) Arriving(node model.Node) []model.VM { return p.arriving[node] }

// destination returns the state in which an action leaves its VM, and its host if that is running.
func destination(a *plan.Action) (model.State, model.Node) {
	switch a.Kind {
	case plan.BootVM:
		return model.Running, a.Node
	case plan.MigrateVM, plan.ResumeVM:
		return model.Running, a.To
	case plan.SuspendVM:
		return model.Sleeping, model.NoNode
	case plan.KillVM:
		return model.Killed, model.NoNode
	default:
		return model.Ready, model.NoNode
	}
}

// startUnderWay settles the states that actions under way lead to, ahead of any constraint.
func (p *Problem) startUnderWay() error {
	if len(p.instance.UnderWay) == 0 {
		return nil
	}
	p.part, p.arriving, p.switching = "the actions under way", map[model.Node][]model.VM{}, map[model.Node]int{}
	for i := range p.instance.UnderWay {
		a := &p.instance.UnderWay[i]
		if a.Kind.OnNode() {
			p.Node(a.Node).SetNext(a.Kind == plan.BootNode)
			p.switching[a.Node] = i
			continue
		}
		state, host := destination(a)
		p.VM(a.VM).SetNext(state)
		vm := p.VM(a.VM) // which the line above adds if it is being forged
		vm.transition().UnderWay = true
		p.underWay.Set(a.VM, i)
		if host != model.NoNode && host != vm.Source() {
			p.arriving[host] = append(p.arriving[host], a.VM)
		}
	}
	return nil
}

// fixUnderWay gives those actions their hosts and times, once the transitions are built.
func (p *Problem) fixUnderWay() error {
	for i := range p.instance.UnderWay {
		a := &p.instance.UnderWay[i]
		if a.Kind.OnNode() {
			node := p.Node(a.Node)
			node.power().Duration = int32(a.End)
			p.Order(node.Start(), 0, Origin())
			continue
		}
		vm := p.VM(a.VM)
		vm.transition().Duration = int32(a.End)
		vm.transition().Methods &^= spec.Reinstantiate
		if _, host := destination(a); host != model.NoNode {
			p.Restrict(a.VM, model.SetOf(host))
		}
		p.Order(vm.Start(), 0, Origin())
	}
	return nil
}

// restoreUnderWay puts those actions in a plan as the instance has them, whatever the views made of them.
func (b *builder) restoreUnderWay(actions []plan.Action) {
	if len(b.instance.UnderWay) == 0 {
		return
	}
	for k := range actions {
		i, underWay := b.underWay.Get(actions[k].VM)
		if actions[k].Kind.OnNode() {
			i, underWay = b.switching[actions[k].Node]
		}
		if underWay {
			actions[k] = b.instance.UnderWay[i]
			actions[k].UnderWay = true
		}
	}
}
