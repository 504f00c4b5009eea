// Package constraint states what a plan must do and what makes one plan better
// than another, and judges plans by it.
//
// An Instance is a model, its constraints and an objective. Verify tells whether
// a plan is valid for it at every instant, Judge adds the plan's cost, and
// Dependencies finds the order that lets it run without a clock. None of them
// shares any logic with the solver.
//
// A type of another package is a constraint once it has Check and Describe. It
// may also embed Mode, and be a Validator, Graded, an Orderer, Scoped or a Substituter.
package constraint

import (
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Constraint is a rule that a plan must keep.
type Constraint interface {
	// Check returns nil if the plan keeps the rule, or says what breaks it, where and when.
	Check(t *plan.Timeline) error
	// Describe returns the rule in the model's names, such as "spread(web1, web2)".
	Describe(m *model.Model) string
}

// Validator is a constraint or an objective that can tell whether it makes sense in a model.
type Validator interface {
	Validate(v *Validation)
}

// Orderer is a constraint that says which actions must wait for which, so that it
// still holds when they take other times than planned. Order is called only for
// a plan that passes Check.
//
// A continuous constraint that is no Orderer keeps every order that the plan has
// among the actions in its scope. Any other keeps none.
type Orderer interface {
	Order(t *plan.Timeline, o *plan.Orderings)
}

// Scoped is a constraint that only actions of some VMs, or at some nodes, can
// break. The scope of any other is the whole plan.
type Scoped interface {
	Scope() (model.VMSet, model.NodeSet)
}

// Substituter is a constraint that names VMs, and follows them when they are re-instantiated.
type Substituter interface {
	// Substitute returns the constraint with successor(vm) in place of each VM.
	Substitute(successor func(model.VM) model.VM) Constraint
}

// Mode is embedded in a constraint that has two forms. A discrete constraint
// judges the final state. A continuous one also judges the initial state and
// every instant in between, when a VM on the move counts on both its nodes.
type Mode struct{ Continuous bool }

// IsContinuous reports whether the constraint judges every instant.
func (m Mode) IsContinuous() bool { return m.Continuous }

// Judges reports whether a stay matters in this mode.
func (m Mode) Judges(s plan.Stay) bool { return m.Continuous || s.Until == plan.Forever }

func (m *Mode) setContinuous(continuous bool) { m.Continuous = continuous }

// modal is a pointer to a constraint that embeds Mode.
type modal[C any] interface {
	*C
	setContinuous(bool)
}

// Continuous returns the continuous form of a constraint that embeds Mode.
func Continuous[C any, P modal[C]](c C) C {
	P(&c).setContinuous(true)
	return c
}

// Discrete returns the discrete form of a constraint that embeds Mode.
func Discrete[C any, P modal[C]](c C) C {
	P(&c).setContinuous(false)
	return c
}

// highest returns the value of a usage that the mode judges, and its time.
func (m Mode) highest(usage plan.Level) (amount int64, time int) {
	if m.Continuous {
		return usage.Peak()
	}
	return usage.Final(), plan.Forever
}

// appendStays appends the stays of the VMs that the mode judges.
func (m Mode) appendStays(stays []plan.Stay, t *plan.Timeline, vms model.VMSet) []plan.Stay {
	for _, vm := range vms.Elements() {
		for stay := range t.Stays(vm) {
			if m.Judges(stay) {
				stays = append(stays, stay)
			}
		}
	}
	return stays
}

// appendNodes is like appendStays, but several times faster, for a check that needs no times.
func (m Mode) appendNodes(nodes []model.Node, t *plan.Timeline, vms model.VMSet) []model.Node {
	for _, vm := range vms.Elements() {
		if m.Continuous {
			for n := range t.Hosts(vm) {
				nodes = append(nodes, n)
			}
		} else if n, runs := t.Host(vm); runs {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// few is the size of a buffer that serves most constraints without an allocation.
const few = 32

func groupsOf[E model.Element](lists [][]E) model.Groups[E] {
	sets := make([]model.Set[E], len(lists))
	for i, list := range lists {
		sets[i] = model.SetOf(list...)
	}
	return model.GroupsOf(sets...)
}

func union(groups model.VMGroups) model.VMSet {
	var vms []model.VM
	for _, group := range groups.Sets() {
		vms = append(vms, group.Elements()...)
	}
	return model.SetOf(vms...)
}

func substitute(c Constraint, successor func(model.VM) model.VM) Constraint {
	if substituter, ok := c.(Substituter); ok {
		return substituter.Substitute(successor)
	}
	return c
}

func substituteAll(vms []model.VM, successor func(model.VM) model.VM) []model.VM {
	next := make([]model.VM, len(vms))
	for i, vm := range vms {
		next[i] = successor(vm)
	}
	return next
}

// SubstituteSet returns the set of the successors of the VMs. It serves a Substituter.
func SubstituteSet(vms model.VMSet, successor func(model.VM) model.VM) model.VMSet {
	for _, vm := range vms.Elements() {
		if successor(vm) != vm {
			return model.SetOf(substituteAll(vms.Elements(), successor)...)
		}
	}
	return vms
}

func substituteGroups(groups model.VMGroups, successor func(model.VM) model.VM) model.VMGroups {
	sets := make([]model.VMSet, groups.Len())
	for i, set := range groups.Sets() {
		sets[i] = SubstituteSet(set, successor)
	}
	return model.GroupsOf(sets...)
}
