package constraint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// SeqRule makes VMs change state one after another, in the order of its list.
// Those that keep their state are skipped, even if they move.
type SeqRule struct{ VMs []model.VM }

// Seq makes the VMs change state in that order.
func Seq(vms ...model.VM) SeqRule { return SeqRule{slices.Clone(vms)} }

// Check implements Constraint.
func (c SeqRule) Check(t *plan.Timeline) error { return c.chain(t).check(t) }

// Order implements Orderer.
func (c SeqRule) Order(t *plan.Timeline, o *plan.Orderings) { c.chain(t).order(o) }

func (c SeqRule) chain(t *plan.Timeline) (changes chain) {
	for _, vm := range c.VMs {
		if span, ok := t.Transition(vm); ok && len(t.Moves(vm)) == 0 {
			changes = append(changes, span)
		}
	}
	return changes
}

// Degree implements Graded: it is the VMs that start before the one ahead of them is done.
func (c SeqRule) Degree(t *plan.Timeline) (degree int64) {
	changes := c.chain(t)
	for i := 1; i < len(changes); i++ {
		if changes[i-1].End > changes[i].Start {
			degree++
		}
	}
	return degree
}

// Describe implements Constraint.
func (c SeqRule) Describe(m *model.Model) string { return call("seq", ListVMs(m, c.VMs)) }

// Validate implements Validator.
func (c SeqRule) Validate(v *Validation) {
	sorted := slices.Sorted(slices.Values(c.VMs))
	for i, vm := range sorted {
		if v.VM(vm); i > 0 && vm == sorted[i-1] {
			v.Failf("%s is listed twice", v.Model().VMName(vm))
		}
	}
}

// Substitute implements Substituter.
func (c SeqRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return SeqRule{substituteAll(c.VMs, successor)}
}

// PrecedenceRule makes the move of First end before that of Second starts, if both move.
type PrecedenceRule struct{ First, Second model.VM }

// Precedence makes one VM move before another.
func Precedence(first, second model.VM) PrecedenceRule { return PrecedenceRule{first, second} }

// Check implements Constraint.
func (c PrecedenceRule) Check(t *plan.Timeline) error { return movesOf(t, c.First, c.Second).check(t) }

// Order implements Orderer.
func (c PrecedenceRule) Order(t *plan.Timeline, o *plan.Orderings) {
	movesOf(t, c.First, c.Second).order(o)
}

// Describe implements Constraint.
func (c PrecedenceRule) Describe(m *model.Model) string {
	return call("precedence", m.VMName(c.First), m.VMName(c.Second))
}

// Validate implements Validator.
func (c PrecedenceRule) Validate(v *Validation) {
	v.VM(c.First)
	v.VM(c.Second)
}

// Substitute implements Substituter.
func (c PrecedenceRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return Precedence(successor(c.First), successor(c.Second))
}

// SerializeRule makes VMs move one at a time, in any order.
type SerializeRule struct{ VMs model.VMSet }

// Serialize makes the VMs move one at a time.
func Serialize(vms ...model.VM) SerializeRule { return SerializeRule{model.SetOf(vms...)} }

// Check implements Constraint.
func (c SerializeRule) Check(t *plan.Timeline) error { return c.chain(t).check(t) }

// Order implements Orderer.
func (c SerializeRule) Order(t *plan.Timeline, o *plan.Orderings) { c.chain(t).order(o) }

func (c SerializeRule) chain(t *plan.Timeline) chain {
	moves := movesOf(t, c.VMs.Elements()...)
	slices.SortFunc(moves, func(a, b plan.Span) int { return cmp.Compare(a.Start, b.Start) })
	return moves
}

// Degree implements Graded: it is the most moves at one time, beyond one.
func (c SerializeRule) Degree(t *plan.Timeline) int64 {
	var moving plan.Level
	for _, span := range c.chain(t) {
		moving.Hold(span, 1)
	}
	count, _ := moving.Peak()
	return count - 1
}

// Scope implements Scoped.
func (c SerializeRule) Scope() (model.VMSet, model.NodeSet) { return c.VMs, model.NodeSet{} }

// Describe implements Constraint.
func (c SerializeRule) Describe(m *model.Model) string {
	return call("serialize", ListVMs(m, c.VMs.Elements()))
}

// Validate implements Validator.
func (c SerializeRule) Validate(v *Validation) { v.VMs(c.VMs) }

// Substitute implements Substituter.
func (c SerializeRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return SerializeRule{SubstituteSet(c.VMs, successor)}
}

// chain is spans of which each must end before the next starts.
type chain []plan.Span

func movesOf(t *plan.Timeline, vms ...model.VM) (spans chain) {
	for _, vm := range vms {
		for _, move := range t.Moves(vm) {
			spans = append(spans, move.Span)
		}
	}
	return spans
}

func (c chain) check(t *plan.Timeline) error {
	for i := 1; i < len(c); i++ {
		if before, after := c[i-1], c[i]; before.End > after.Start {
			first, _ := t.Subject(before.First)
			second, _ := t.Subject(after.First)
			return fmt.Errorf("%s starts %s, before %s is done %s",
				t.Origin().VMName(second), When(after.Start), t.Origin().VMName(first), When(before.End))
		}
	}
	return nil
}

func (c chain) order(o *plan.Orderings) {
	for i := 1; i < len(c); i++ {
		o.Add(c[i-1].Last, c[i].First)
	}
}
