package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// StateRule makes a VM end in a state. No VM changes state without one.
type StateRule struct {
	VM    model.VM
	State model.State
}

// Running makes a VM end up running.
func Running(vm model.VM) StateRule { return StateRule{vm, model.Running} }

// Ready makes a VM end up ready. It forges one that the mapping lacks.
func Ready(vm model.VM) StateRule { return StateRule{vm, model.Ready} }

// Sleeping makes a VM end up asleep.
func Sleeping(vm model.VM) StateRule { return StateRule{vm, model.Sleeping} }

// Killed takes a VM out of the mapping.
func Killed(vm model.VM) StateRule { return StateRule{vm, model.Killed} }

// Check implements Constraint.
func (c StateRule) Check(t *plan.Timeline) error {
	if state := t.Final(c.VM).State; state != c.State {
		return fmt.Errorf("%s is %s at the end", t.Origin().VMName(c.VM), state)
	}
	return nil
}

// Describe implements Constraint.
func (c StateRule) Describe(m *model.Model) string { return call(c.State.String(), m.VMName(c.VM)) }

// Validate implements Validator.
func (c StateRule) Validate(v *Validation) {
	switch m := v.Model(); {
	case c.State > model.Sleeping:
		v.Failf("there is no such state")
	case m.State(c.VM) != model.Killed:
	case c.VM < 0 || c.State != model.Killed && c.State != model.Ready:
		v.VM(c.VM)
	case c.State == model.Ready && !plan.Forgeable(m, c.VM):
		v.Failf("the model lacks %s, and forging it needs the attribute template", m.VMName(c.VM))
	}
}

// Substitute implements Substituter.
func (c StateRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VM = successor(c.VM)
	return c
}

func (c StateRule) demand(d *demands) { d.states.Set(c.VM, true) }

// PowerRule makes a node end up online or offline.
type PowerRule struct {
	Node   model.Node
	Online bool
}

// Online makes a node end up online.
func Online(n model.Node) PowerRule { return PowerRule{n, true} }

// Offline makes a node end up offline, and so empty.
func Offline(n model.Node) PowerRule { return PowerRule{n, false} }

// Check implements Constraint.
func (c PowerRule) Check(t *plan.Timeline) error {
	if t.Online(c.Node) != c.Online {
		return fmt.Errorf("%s is %s at the end", t.Origin().NodeName(c.Node), powerState(!c.Online))
	}
	return nil
}

// Describe implements Constraint.
func (c PowerRule) Describe(m *model.Model) string {
	return call(powerState(c.Online), m.NodeName(c.Node))
}

// Validate implements Validator.
func (c PowerRule) Validate(v *Validation) { v.Node(c.Node) }

// powerRule is a PowerRule, or a pointer to one.
type powerRule interface{ power() PowerRule }

func (c PowerRule) power() PowerRule { return c }

func powerState(online bool) string {
	if online {
		return "online"
	}
	return "offline"
}
