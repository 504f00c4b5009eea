package constraint

import (
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// CordonRule lets no VM come to a node, but for one that is on its way already.
// The node's own VMs may stay or leave.
type CordonRule struct{ Node model.Node }

// Cordon lets nothing more come to a node.
func Cordon(n model.Node) CordonRule { return CordonRule{n} }

// Check implements Constraint.
func (c CordonRule) Check(t *plan.Timeline) error {
	for stay := range t.StaysOn(c.Node) {
		if isNewcomer(t, stay) {
			return errors.New(Mode{true}.where(t, stay))
		}
	}
	return nil
}

// isNewcomer reports whether the plan brings a VM to a node that is not its own.
func isNewcomer(t *plan.Timeline, s plan.Stay) bool {
	return t.Origin().Host(s.VM) != s.Node && !t.Actions()[s.Arrival].UnderWay
}

// Degree implements Graded: it is the VMs that come, and remain.
func (c CordonRule) Degree(t *plan.Timeline) int64 {
	return countFinal(t, c.Node, func(s plan.Stay) bool { return isNewcomer(t, s) })
}

// Describe implements Constraint.
func (c CordonRule) Describe(m *model.Model) string { return call("cordon", m.NodeName(c.Node)) }

// Validate implements Validator.
func (c CordonRule) Validate(v *Validation) { v.Node(c.Node) }

// DrainRule has no VM run on a node at the end, and none come to it meanwhile.
// Unlike Offline, it leaves the node's power as it is.
type DrainRule struct{ Node model.Node }

// Drain empties a node, which stays on.
func Drain(n model.Node) DrainRule { return DrainRule{n} }

// Check implements Constraint.
func (c DrainRule) Check(t *plan.Timeline) error {
	for stay := range t.StaysOn(c.Node) {
		if stay.Until == plan.Forever {
			return errors.New(Mode{}.where(t, stay))
		}
	}
	if span, switched := t.Power(c.Node); switched && !t.Actions()[span.First].UnderWay {
		return fmt.Errorf("%s goes %s %s", t.Origin().NodeName(c.Node), powerState(t.Online(c.Node)), When(span.Start))
	}
	return Cordon(c.Node).Check(t)
}

// Degree implements Graded: it is the VMs that run on the node at the end.
func (c DrainRule) Degree(t *plan.Timeline) int64 { return countFinal(t, c.Node, anyStay) }

// Describe implements Constraint.
func (c DrainRule) Describe(m *model.Model) string { return call("drain", m.NodeName(c.Node)) }

// Validate implements Validator.
func (c DrainRule) Validate(v *Validation) { v.Node(c.Node) }

// countFinal counts those of the stays that a node ends with.
func countFinal(t *plan.Timeline, n model.Node, counts func(plan.Stay) bool) (count int64) {
	for stay := range t.StaysOn(n) {
		if stay.Until == plan.Forever && counts(stay) {
			count++
		}
	}
	return count
}

func anyStay(plan.Stay) bool { return true }

// AllowOverloadRule lets those of its nodes that are overloaded at the start end so.
// No VM comes to such a node, and it never holds more than it did. It says nothing
// of a node that has room. What is on its way to a node counts as on it already.
type AllowOverloadRule struct{ Nodes model.NodeSet }

// AllowOverload keeps an overload of these nodes from blocking a plan. To have it
// relieved as far as can be, add a wish for a ResourceCapacity.
func AllowOverload(nodes ...model.Node) AllowOverloadRule {
	return AllowOverloadRule{model.SetOf(nodes...)}
}

// Check implements Constraint. That the load does not rise is for Verify to judge, with the capacities.
func (c AllowOverloadRule) Check(t *plan.Timeline) error {
	resources := limitingResources(t.Origin())
	for _, n := range c.Nodes.Elements() {
		for _, r := range resources {
			if startLoad(t, r.Name(), n) <= t.Capacity(r.Name(), n) {
				continue
			}
			if err := Cordon(n).Check(t); err != nil {
				return fmt.Errorf("%w, though that node started with too much %s", err, r.Name())
			}
		}
	}
	return nil
}

// startLoad returns what a node holds at the start, with what is on its way.
func startLoad(t *plan.Timeline, resource string, n model.Node) int64 {
	level := t.Load(resource, n)
	load := level.Initial
	for _, change := range level.Changes() {
		if change.Amount > 0 && t.Actions()[change.Action].UnderWay {
			load += change.Amount
		}
	}
	return load
}

// Describe implements Constraint.
func (c AllowOverloadRule) Describe(m *model.Model) string {
	return call("allowOverload", ListNodes(m, c.Nodes.Elements()))
}

// Validate implements Validator.
func (c AllowOverloadRule) Validate(v *Validation) { v.Nodes(c.Nodes) }

func (c AllowOverloadRule) demand(d *demands) {
	for _, n := range c.Nodes.Elements() {
		d.overloadable.Set(n, true)
	}
}
