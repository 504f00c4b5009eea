package inject

import (
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/problem"
)

func state(p *problem.Problem, c constraint.StateRule) error {
	vm := p.VM(c.VM)
	if vm.State() == model.Killed && c.State == model.Ready && !plan.Forgeable(p.Model(), c.VM) {
		return problem.Invalid("%s cannot be forged: it has no attribute template", p.Model().VMName(c.VM))
	}
	if c.State != model.Running && vm.State() != c.State {
		p.FreesRoom()
	}
	vm.SetNext(c.State)
	return nil
}

func power(p *problem.Problem, c constraint.PowerRule) error {
	node := p.Node(c.Node)
	// Any other objective boots the nodes that it needs unasked.
	if constraint.Balances(p.Objective()) && c.Online && !node.WasOnline() {
		p.FreesRoom()
	}
	node.SetNext(c.Online)
	return nil
}

// runningOn returns the node on which a VM runs at the start, if it does.
func runningOn(p *problem.Problem, id model.VM) (model.Node, bool) {
	vm := p.VM(id)
	return vm.Source(), vm.State() == model.Running
}

func ban(p *problem.Problem, c constraint.BanRule) error {
	if host, runs := runningOn(p, c.VM); c.Continuous && runs && c.Nodes.Contains(host) {
		p.RefuteStart()
	}
	p.Exclude(c.VM, c.Nodes)
	return nil
}

func fence(p *problem.Problem, c constraint.FenceRule) error {
	if host, runs := runningOn(p, c.VM); c.Continuous && runs && !c.Nodes.Contains(host) {
		p.RefuteStart()
	}
	p.Restrict(c.VM, c.Nodes)
	return nil
}

func root(p *problem.Problem, c constraint.RootRule) error {
	p.VM(c.VM).Stay()
	return nil
}

func quarantine(p *problem.Problem, c constraint.QuarantineRule) error {
	p.Quarantine(c.Node)
	return nil
}

func cordon(p *problem.Problem, c constraint.CordonRule) error {
	p.Close(c.Node)
	return nil
}

func drain(p *problem.Problem, c constraint.DrainRule) error {
	if node := p.Node(c.Node); !node.UnderWay() {
		node.SetNext(node.WasOnline())
	}
	p.Vacate(c.Node)
	return nil
}
