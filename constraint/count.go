package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// RunningCapacityRule bounds how many VMs run on some nodes in all, at the end.
type RunningCapacityRule struct {
	Nodes  model.NodeSet
	Amount int64
}

// RunningCapacity lets the nodes run at most that many VMs in all.
func RunningCapacity(amount int64, nodes ...model.Node) RunningCapacityRule {
	return RunningCapacityRule{model.SetOf(nodes...), amount}
}

// Check implements Constraint.
func (c RunningCapacityRule) Check(t *plan.Timeline) error {
	if beyond := c.Degree(t); beyond > 0 {
		return fmt.Errorf("the number of running VMs is %d at the end", c.Amount+beyond)
	}
	return nil
}

// Degree implements Graded: it is the VMs beyond Amount.
func (c RunningCapacityRule) Degree(t *plan.Timeline) int64 {
	var count int64
	for _, n := range c.Nodes.Elements() {
		count += countFinal(t, n, anyStay)
	}
	return count - c.Amount
}

// Describe implements Constraint.
func (c RunningCapacityRule) Describe(m *model.Model) string {
	return call("runningCapacity", braces(c.Nodes, m.NodeName), fmt.Sprint(c.Amount))
}

// Validate implements Validator.
func (c RunningCapacityRule) Validate(v *Validation) {
	v.Nodes(c.Nodes)
	v.Amount("amount", c.Amount)
}

// MaxOnlineRule bounds how many of some nodes are online. In the continuous form
// a node counts from the start of its boot to the end of its shutdown.
type MaxOnlineRule struct {
	Nodes  model.NodeSet
	Amount int64
	Mode
}

// MaxOnline lets at most that many of the nodes be online. It is discrete.
func MaxOnline(amount int64, nodes ...model.Node) MaxOnlineRule {
	return MaxOnlineRule{Nodes: model.SetOf(nodes...), Amount: amount}
}

// Check implements Constraint.
func (c MaxOnlineRule) Check(t *plan.Timeline) error {
	if count, time := c.highest(c.powered(t)); count > c.Amount {
		return fmt.Errorf("the number of powered nodes is %d %s", count, When(time))
	}
	return nil
}

// Order implements Orderer.
func (c MaxOnlineRule) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.Continuous {
		o.Within(c.powered(t), c.Amount)
	}
}

func (c MaxOnlineRule) powered(t *plan.Timeline) (usage plan.Level) {
	for _, n := range c.Nodes.Elements() {
		if t.Origin().Online(n) {
			usage.Initial++
		}
		if span, switched := t.Power(n); switched && t.Online(n) {
			usage.Take(span, 1)
		} else if switched {
			usage.Free(span, 1)
		}
	}
	return usage
}

// Degree implements Graded: it is the nodes beyond Amount.
func (c MaxOnlineRule) Degree(t *plan.Timeline) int64 {
	count, _ := c.highest(c.powered(t))
	return count - c.Amount
}

// Scope implements Scoped.
func (c MaxOnlineRule) Scope() (model.VMSet, model.NodeSet) { return model.VMSet{}, c.Nodes }

// Describe implements Constraint.
func (c MaxOnlineRule) Describe(m *model.Model) string {
	return call(c.name("maxOnline", Mode{}), braces(c.Nodes, m.NodeName), fmt.Sprint(c.Amount))
}

// Validate implements Validator.
func (c MaxOnlineRule) Validate(v *Validation) {
	v.Nodes(c.Nodes)
	v.Amount("amount", c.Amount)
}
