package constraint

import (
	"fmt"
	"math"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// PreserveRule sets how much of a resource a VM has at the end, if it runs. Of
// several for one VM and resource, the largest wins. It shrinks a VM as well as
// grows it, and no VM changes size without one.
type PreserveRule struct {
	VM       model.VM
	Resource string
	Amount   int64
}

// Preserve gives a VM an amount of a resource.
func Preserve(vm model.VM, resource string, amount int64) PreserveRule {
	return PreserveRule{vm, resource, amount}
}

// Check makes sure that the VM has at least the amount. That it has no more than
// the largest one asked is for Verify to judge, which sees them all.
func (c PreserveRule) Check(t *plan.Timeline) error {
	if has, runs := c.final(t); runs && has < c.Amount {
		return c.mismatch(t)
	}
	return nil
}

func (c PreserveRule) final(t *plan.Timeline) (amount int64, runs bool) {
	_, runs = t.Host(c.VM)
	return t.Consumption(c.Resource, c.VM), runs
}

func (c PreserveRule) mismatch(t *plan.Timeline) error {
	return fmt.Errorf("%s has %d of %s at the end", t.Origin().VMName(c.VM), t.Consumption(c.Resource, c.VM), c.Resource)
}

// Describe implements Constraint.
func (c PreserveRule) Describe(m *model.Model) string {
	return call("preserve", m.VMName(c.VM), c.Resource, fmt.Sprint(c.Amount))
}

// Validate implements Validator.
func (c PreserveRule) Validate(v *Validation) {
	v.VM(c.VM)
	v.Resource(c.Resource)
	v.Amount("amount", c.Amount)
}

// Substitute implements Substituter.
func (c PreserveRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VM = successor(c.VM)
	return c
}

func (c PreserveRule) demand(d *demands) { d.preserve(c) }

// OverbookRule lets a node hold Ratio times its capacity of a resource, rounded
// down. Of several for one node and resource, the smallest wins. The continuous
// form also demands that the node starts within that.
type OverbookRule struct {
	Node     model.Node
	Resource string
	Ratio    float64
	Mode
}

// Overbook lets a node hold ratio times its capacity. It is continuous.
func Overbook(n model.Node, resource string, ratio float64) OverbookRule {
	return OverbookRule{n, resource, ratio, Mode{true}}
}

// Usable returns what the rule makes of a capacity.
func (c OverbookRule) Usable(capacity int64) int64 {
	return int64(min(math.Floor(float64(capacity)*c.Ratio), float64(view.MaxAmount+1)))
}

func (c OverbookRule) limit(m *model.Model) int64 {
	if resource, ok := view.FindResource(m, c.Resource); ok {
		return c.Usable(resource.Capacity(c.Node))
	}
	return 0
}

// Check implements Constraint.
func (c OverbookRule) Check(t *plan.Timeline) error {
	if load, time := c.highest(t.Load(c.Resource, c.Node)); load > c.limit(t.Origin()) {
		return errOverload(t, c.Node, c.Resource, load, c.limit(t.Origin()), time)
	}
	return nil
}

// OverloadError tells that a plan leaves a node with more of a resource than it may hold.
type OverloadError struct {
	Node, Resource string // their names
	Load, Limit    int64
	Time           int // plan.Forever for the end
}

func (e *OverloadError) Error() string {
	return fmt.Sprintf("%s holds %d of %s %s, and has room for %d", e.Node, e.Load, e.Resource, When(e.Time), e.Limit)
}

func errOverload(t *plan.Timeline, n model.Node, resource string, load, limit int64, time int) error {
	return &OverloadError{t.Origin().NodeName(n), resource, load, limit, time}
}

// Describe implements Constraint.
func (c OverbookRule) Describe(m *model.Model) string {
	return call(c.name("overbook", Mode{true}), m.NodeName(c.Node), c.Resource, fmt.Sprint(c.Ratio))
}

// Validate implements Validator.
func (c OverbookRule) Validate(v *Validation) {
	v.Node(c.Node)
	v.Resource(c.Resource)
	if !(c.Ratio >= 1 && c.Ratio <= float64(view.MaxAmount)) {
		v.Failf("the ratio must be between 1 and %d", view.MaxAmount)
	} else if c.limit(v.Model()) > view.MaxAmount {
		v.Failf("it makes the capacity more than %d", view.MaxAmount)
	}
}

// Order implements Orderer: the orderings for capacities cover the rule.
func (OverbookRule) Order(*plan.Timeline, *plan.Orderings) {}

func (c OverbookRule) demand(d *demands) { d.overbook(c) }

// ResourceCapacityRule bounds what the VMs on some nodes consume in all. In the
// continuous form, a move between two of the nodes counts twice while it lasts.
type ResourceCapacityRule struct {
	Nodes    model.NodeSet
	Resource string
	Amount   int64
	Mode
}

// ResourceCapacity lets the nodes hold at most an amount of a resource in all. It is discrete.
func ResourceCapacity(resource string, amount int64, nodes ...model.Node) ResourceCapacityRule {
	return ResourceCapacityRule{Nodes: model.SetOf(nodes...), Resource: resource, Amount: amount}
}

// Check implements Constraint.
func (c ResourceCapacityRule) Check(t *plan.Timeline) error {
	if load, time := c.highest(c.load(t)); load > c.Amount {
		return fmt.Errorf("%d of %s is in use %s", load, c.Resource, When(time))
	}
	return nil
}

// Order implements Orderer.
func (c ResourceCapacityRule) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.Continuous {
		o.Within(c.load(t), c.Amount)
	}
}

func (c ResourceCapacityRule) load(t *plan.Timeline) (total plan.Level) {
	for _, n := range c.Nodes.Elements() {
		if load := t.Load(c.Resource, n); c.Continuous {
			total.Add(load)
		} else {
			total.Initial += load.Final()
		}
	}
	return total
}

// Degree implements Graded: it is the load beyond Amount in VMs of a typical size,
// rounded up. So it does not depend on the unit of the resource.
func (c ResourceCapacityRule) Degree(t *plan.Timeline) int64 {
	load, _ := c.highest(c.load(t))
	typical := t.TypicalConsumption(c.Resource)
	return (load - c.Amount + typical - 1) / typical
}

// Scope implements Scoped.
func (c ResourceCapacityRule) Scope() (model.VMSet, model.NodeSet) { return model.VMSet{}, c.Nodes }

// Describe implements Constraint.
func (c ResourceCapacityRule) Describe(m *model.Model) string {
	return call(c.name("resourceCapacity", Mode{}), braces(c.Nodes, m.NodeName), c.Resource, fmt.Sprint(c.Amount))
}

// Validate implements Validator.
func (c ResourceCapacityRule) Validate(v *Validation) {
	v.Nodes(c.Nodes)
	v.Resource(c.Resource)
	v.Amount("amount", c.Amount)
}
