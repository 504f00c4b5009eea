package constraint

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// SpreadAcrossRule lets each failure domain, such as a rack, run at most Max of
// its VMs. The parts must be disjoint, and nodes outside them are free. A VM
// that moves inside a part counts once.
type SpreadAcrossRule struct {
	VMs   model.VMSet
	Parts model.NodeGroups
	Max   int64
	Mode
}

// SpreadAcross lets each part run at most that many of the VMs. It is continuous.
func SpreadAcross(vms []model.VM, most int64, parts ...[]model.Node) SpreadAcrossRule {
	return SpreadAcrossRule{model.SetOf(vms...), groupsOf(parts), most, Mode{true}}
}

// Check implements Constraint.
func (c SpreadAcrossRule) Check(t *plan.Timeline) error {
	for part, usage := range c.crowded(t) {
		if count, time := c.highest(usage); count > c.Max {
			return fmt.Errorf("%s runs %d of the VMs %s", braces(c.Parts.Sets()[part], t.Origin().NodeName), count, When(time))
		}
	}
	return nil
}

// Order implements Orderer.
func (c SpreadAcrossRule) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.Continuous {
		for _, usage := range c.crowded(t) {
			o.Within(usage, c.Max)
		}
	}
}

// crowded yields the number of VMs in each part that gets more than Max visits.
func (c SpreadAcrossRule) crowded(t *plan.Timeline) iter.Seq2[int, plan.Level] {
	return func(yield func(int, plan.Level) bool) {
		var buffer [few]plan.Stay
		part := func(s plan.Stay) int { return c.Parts.IndexOf(s.Node) }
		visits := buffer[:0]
		for _, stay := range c.appendStays(visits, t, c.VMs) {
			if n := len(visits); n > 0 && visits[n-1].VM == stay.VM && part(visits[n-1]) == part(stay) {
				visits[n-1].Until, visits[n-1].Departure = stay.Until, stay.Departure
			} else {
				visits = append(visits, stay)
			}
		}
		slices.SortFunc(visits, func(a, b plan.Stay) int { return cmp.Compare(part(a), part(b)) })
		for len(visits) > 0 {
			index, count := part(visits[0]), 1
			for count < len(visits) && part(visits[count]) == index {
				count++
			}
			if index >= 0 && int64(count) > c.Max && !yield(index, headcount(visits[:count])) {
				return
			}
			visits = visits[count:]
		}
	}
}

func headcount(stays []plan.Stay) (usage plan.Level) {
	for _, stay := range stays {
		usage.Occupy(stay, 1)
	}
	return usage
}

// Degree implements Graded: it is the VMs beyond Max in each part.
func (c SpreadAcrossRule) Degree(t *plan.Timeline) int64 {
	return crowding(c.appendStays(nil, t, c.VMs), c.Parts.IndexOf, ownClass, c.Max)
}

// Scope implements Scoped.
func (c SpreadAcrossRule) Scope() (model.VMSet, model.NodeSet) { return c.VMs, model.NodeSet{} }

// Describe implements Constraint.
func (c SpreadAcrossRule) Describe(m *model.Model) string {
	return call(c.name("spreadAcross", Mode{true}), braces(c.VMs, m.VMName),
		"["+listGroups(c.Parts, m.NodeName)+"]", fmt.Sprint("max ", c.Max))
}

// Validate implements Validator.
func (c SpreadAcrossRule) Validate(v *Validation) {
	v.VMs(c.VMs)
	v.NodeGroups(c.Parts)
	requireDisjoint(v, c.Parts, v.Model().NodeName)
	v.Amount("max", c.Max)
}

// Substitute implements Substituter.
func (c SpreadAcrossRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VMs = SubstituteSet(c.VMs, successor)
	return c
}
