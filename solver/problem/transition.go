package problem

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Transition is what a VM or a node does in the plan. It happens if it has an action.
type Transition interface {
	Start() Instant
	End() Instant
}

// VM is the transition of a VM.
type VM struct {
	p     *Problem
	id    model.VM
	index spec.VM
}

// VM returns the transition of a VM. One that the model lacks stays killed.
func (p *Problem) VM(id model.VM) VM { return VM{p, id, p.vm(id)} }

// ID returns the VM's id in the model.
func (v VM) ID() model.VM { return v.id }

func (v VM) transition() *spec.Transition {
	if v.index == spec.NoVM {
		return &spec.Transition{Source: spec.NoNode}
	}
	return &v.p.out.VMs[v.index]
}

// State returns the VM's state at the start.
func (v VM) State() model.State { return v.transition().Before }

// Next returns the VM's state at the end.
func (v VM) Next() model.State { return v.transition().After }

// Source returns the node on which the VM runs or sleeps at the start, or model.NoNode.
func (v VM) Source() model.Node {
	if n := v.transition().Source; n != spec.NoNode {
		return v.p.out.NodeIDs[n]
	}
	return model.NoNode
}

// Keeps reports whether the VM runs at both the start and the end, so that its
// transition, if it happens, is a move.
func (v VM) Keeps() bool { return v.transition().Keeps() }

// Changes reports whether the VM changes state.
func (v VM) Changes() bool { return v.transition().Changes() }

// Start is when the VM's first action starts. Of a re-instantiation, it is the
// start of the copy's boot.
func (v VM) Start() Instant { return v.instant(false) }

// End is when the VM's last action ends.
func (v VM) End() Instant { return v.instant(true) }

func (v VM) instant(end bool) Instant {
	t := v.transition()
	return Instant{spec.Instant{Actor: spec.Actor{VM: v.index, Node: spec.NoNode}, End: end}, t.Keeps() || t.Changes()}
}

// Method is a set of ways to move a VM.
type Method uint8

// The ways to move a VM.
const (
	Migrate       = Method(spec.Migrate)
	Reinstantiate = Method(spec.Reinstantiate)
)

// Methods returns the ways in which the VM may move.
func (v VM) Methods() Method { return Method(v.transition().Methods) }

// Forbid keeps the VM from moving in the given ways. Unlike Stay, it cannot be conditional.
func (v VM) Forbid(methods Method) {
	v.p.note("methods")
	if v.p.unconditional("forbidding a method") {
		v.transition().Methods &^= spec.Method(methods)
	}
}

// Stay keeps the VM on its host, if it runs throughout.
func (v VM) Stay() {
	if v.p.guard() == spec.True {
		v.Forbid(Migrate | Reinstantiate)
	} else {
		v.p.Require(v.Moves().Not())
	}
}

// SetNext demands the VM's state at the end. Only an injector that is bound with
// inject.States may call it: all others rely on the states being settled.
func (v VM) SetNext(next model.State) {
	p := v.p
	p.note("state")
	if !p.unconditional("the next state of a VM") {
		return
	}
	if p.settled {
		p.fail("the next state of %s can only be set by an injector bound with inject.States", p.Model().VMName(v.id))
		return
	}
	if v.index == spec.NoVM {
		v.index = p.addVM(v.id, model.Placement{State: model.Killed, Host: model.NoNode})
	}
	t, name := v.transition(), func() string { return p.Model().VMName(v.id) }
	switch demanded := p.demanded.At(v.index); {
	case t.UnderWay && t.After != next:
		p.refuteUnderWay(fmt.Sprintf("contradicts an action under way, which leaves %s %s", name(), t.After))
	case demanded && t.After != next:
		p.Refute(fmt.Sprintf("contradicts the demand that %s be %s", name(), t.After))
	case !reachable(t.Before, next):
		p.Refute(fmt.Sprintf("cannot hold: %s is %s, and no action makes it %s", name(), t.Before, next))
	default:
		t.After = next
		p.demanded.Set(v.index, true)
		if t.Changes() && !demanded {
			p.out.Causes.Forces.Set(v.id, p.watch.Owner)
		}
		if p.watch.Roles != nil && t.Runs() && t.Changes() {
			p.starters.Set(v.index, p.watch.Owner)
		}
	}
}

func reachable(from, to model.State) bool {
	switch from {
	case model.Killed:
		return to == model.Killed || to == model.Ready
	case model.Ready:
		return to != model.Sleeping
	case model.Sleeping:
		return to != model.Ready
	default:
		return true
	}
}

// Node is the transition of a node.
type Node struct {
	p     *Problem
	index spec.Node
}

// Node returns the transition of a node.
func (p *Problem) Node(id model.Node) Node { return Node{p, p.node(id)} }

// ID returns the node's id in the model.
func (n Node) ID() model.Node {
	if n.index == spec.NoNode {
		return model.NoNode
	}
	return n.p.out.NodeIDs[n.index]
}

func (n Node) power() *spec.Power {
	if n.index == spec.NoNode {
		return &spec.Power{MayBeOff: true}
	}
	return &n.p.out.Nodes[n.index]
}

// WasOnline reports whether the node is online at the start.
func (n Node) WasOnline() bool { return n.power().Online }

// Next returns whether the node ends online, if the terms so far have fixed that.
func (n Node) Next() (online, fixed bool) { return n.power().Default(), !n.power().Free() }

// SetNext demands that the node end online, or offline.
func (n Node) SetNext(online bool) {
	p, power := n.p, n.power()
	switch {
	case p.guard() != spec.True && online:
		p.Require(n.Online())
	case p.guard() != spec.True:
		p.Require(n.Online().Not())
	case online && !power.MayBeOn, !online && !power.MayBeOff:
		if name := p.Model().NodeName(n.ID()); n.UnderWay() {
			p.refuteUnderWay("contradicts an action under way, which switches " + name)
		} else {
			p.Refute("contradicts another demand on the state of " + name)
		}
	default:
		p.note("power")
		if power.Free() && online != power.Online && p.watch.Owner != spec.NoOwner {
			p.out.Causes.Switches.Set(n.ID(), p.watch.Owner)
		}
		power.MayBeOn, power.MayBeOff = online, !online
	}
}

// Start is when the node starts to boot or to shut down.
func (n Node) Start() Instant { return n.instant(false) }

// End is when the node has booted or shut down.
func (n Node) End() Instant { return n.instant(true) }

func (n Node) instant(end bool) Instant {
	return Instant{spec.Instant{Actor: spec.NodeActor(n.index), End: end}, n.index != spec.NoNode}
}
