package constraint

import (
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// BanRule keeps a running VM off some nodes. Even the discrete form binds every
// arrival, and so a stop-over.
type BanRule struct {
	VM    model.VM
	Nodes model.NodeSet
	Mode
}

// Ban keeps a VM off the nodes. It is discrete.
func Ban(vm model.VM, nodes ...model.Node) BanRule {
	return BanRule{VM: vm, Nodes: model.SetOf(nodes...)}
}

// Check implements Constraint.
func (c BanRule) Check(t *plan.Timeline) error { return c.checkDomain(t, c.VM, c.Nodes, false) }

// Degree implements Graded: it is the stays of the VM on the nodes, if the rule is continuous.
// So to Keep that form lets the VM remain on one of them, and arrive on none.
func (c BanRule) Degree(t *plan.Timeline) int64 { return c.misplacements(t, c.VM, c.Nodes, false) }

// Scope implements Scoped.
func (c BanRule) Scope() (model.VMSet, model.NodeSet) { return model.SetOf(c.VM), model.NodeSet{} }

// Describe implements Constraint.
func (c BanRule) Describe(m *model.Model) string {
	return call(c.name("ban", Mode{}), m.VMName(c.VM), braces(c.Nodes, m.NodeName))
}

// Validate implements Validator.
func (c BanRule) Validate(v *Validation) {
	v.VM(c.VM)
	v.Nodes(c.Nodes)
}

// Order implements Orderer: the rule holds in any order.
func (BanRule) Order(*plan.Timeline, *plan.Orderings) {}

// Substitute implements Substituter.
func (c BanRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VM = successor(c.VM)
	return c
}

// FenceRule keeps a running VM on some nodes. Even the discrete form binds every
// arrival, and so a stop-over.
type FenceRule struct {
	VM    model.VM
	Nodes model.NodeSet
	Mode
}

// Fence keeps a VM on the nodes. It is discrete.
func Fence(vm model.VM, nodes ...model.Node) FenceRule {
	return FenceRule{VM: vm, Nodes: model.SetOf(nodes...)}
}

// Check implements Constraint.
func (c FenceRule) Check(t *plan.Timeline) error { return c.checkDomain(t, c.VM, c.Nodes, true) }

// Degree implements Graded: it is that of a ban from all other nodes.
func (c FenceRule) Degree(t *plan.Timeline) int64 { return c.misplacements(t, c.VM, c.Nodes, true) }

// Scope implements Scoped.
func (c FenceRule) Scope() (model.VMSet, model.NodeSet) { return BanRule(c).Scope() }

// Describe implements Constraint.
func (c FenceRule) Describe(m *model.Model) string {
	return call(c.name("fence", Mode{}), m.VMName(c.VM), braces(c.Nodes, m.NodeName))
}

// Validate implements Validator.
func (c FenceRule) Validate(v *Validation) { BanRule(c).Validate(v) }

// Order implements Orderer: the rule holds in any order.
func (FenceRule) Order(*plan.Timeline, *plan.Orderings) {}

// Substitute implements Substituter.
func (c FenceRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VM = successor(c.VM)
	return c
}

func (m Mode) checkDomain(t *plan.Timeline, vm model.VM, nodes model.NodeSet, inside bool) error {
	for stay := range t.Stays(vm) {
		arrives := stay.From != plan.Before
		if (arrives || m.Judges(stay)) && nodes.Contains(stay.Node) != inside {
			return errors.New(Mode{arrives || m.Continuous}.where(t, stay))
		}
	}
	return nil
}

func (m Mode) misplacements(t *plan.Timeline, vm model.VM, nodes model.NodeSet, inside bool) (count int64) {
	for n := range t.Hosts(vm) {
		if m.Continuous && nodes.Contains(n) != inside {
			count++
		}
	}
	return count
}

// RootRule keeps a running VM from moving. It may still stop, or resume anywhere.
type RootRule struct{ VM model.VM }

// Root keeps a VM from moving.
func Root(vm model.VM) RootRule { return RootRule{vm} }

// Check implements Constraint.
func (c RootRule) Check(t *plan.Timeline) error {
	if moves := t.Moves(c.VM); len(moves) > 0 {
		m := t.Origin()
		return fmt.Errorf("%s moves to %s %s", m.VMName(c.VM), m.NodeName(moves[0].To), When(moves[0].Start))
	}
	return nil
}

// Describe implements Constraint.
func (c RootRule) Describe(m *model.Model) string { return call("root", m.VMName(c.VM)) }

// Validate implements Validator.
func (c RootRule) Validate(v *Validation) { v.VM(c.VM) }

// Substitute implements Substituter.
func (c RootRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return Root(successor(c.VM))
}

// QuarantineRule seals a node: its VMs, sleeping ones included, run nowhere else,
// and no other arrives. They may still stop.
type QuarantineRule struct{ Node model.Node }

// Quarantine seals a node.
func Quarantine(n model.Node) QuarantineRule { return QuarantineRule{n} }

// Check implements Constraint.
func (c QuarantineRule) Check(t *plan.Timeline) error {
	m, always := t.Origin(), Mode{Continuous: true}
	for vm := range m.Guests(c.Node) {
		for stay := range t.Stays(vm) {
			if stay.Node != c.Node {
				return errors.New(always.where(t, stay))
			}
		}
	}
	for stay := range t.StaysOn(c.Node) {
		if m.Host(stay.VM) != c.Node {
			return errors.New(always.where(t, stay))
		}
	}
	return nil
}

// Degree implements Graded: it is the VMs that end on the wrong side of the seal.
func (c QuarantineRule) Degree(t *plan.Timeline) int64 {
	m := t.Origin()
	degree := countFinal(t, c.Node, func(s plan.Stay) bool { return m.Host(s.VM) != c.Node })
	for vm := range m.Guests(c.Node) {
		if host, runs := t.Host(vm); runs && host != c.Node {
			degree++
		}
	}
	return degree
}

// Describe implements Constraint.
func (c QuarantineRule) Describe(m *model.Model) string {
	return call("quarantine", m.NodeName(c.Node))
}

// Validate implements Validator.
func (c QuarantineRule) Validate(v *Validation) { v.Node(c.Node) }
