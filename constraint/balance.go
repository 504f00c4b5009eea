package constraint

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// BalanceScale is a utilisation of 100% in the units of Balance's cost. They are
// whole, so that rounding never rewards a move.
const BalanceScale = 1e12

// Balance is the total by which the utilisation of nodes exceeds the mean plus
// the tolerance, over the resources, and then MinimizeMTTR.
//
// A VM is oversized if it alone would pass that threshold on every node. Moving
// one costs BalanceScale for each resource, so it moves only when it must.
//
// Under Balance, a node boots or shuts down only if an Online or Offline
// constraint asks for it, and those cannot be wishes.
type Balance struct {
	Resources []string
	// Tolerance is a share of a node's capacity, from 0 to 1.
	Tolerance float64
}

// Cost implements Objective.
func (b Balance) Cost(t *plan.Timeline) Cost {
	nodes := onlineNodes(t)
	allowances := make([]int64, len(b.Resources))
	var excess int64
	add := func(amount int64) { excess += min(amount, math.MaxInt64-excess) }
	for r, resource := range b.Resources {
		allowances[r] = b.allowance(t, resource, nodes)
		for _, n := range nodes {
			add(over(t.Load(resource, n).Final(), t.Capacity(resource, n), allowances[r]))
		}
	}
	for vm := range t.Touched() {
		if len(t.Moves(vm)) > 0 && b.oversized(t, vm, nodes, allowances) {
			add(BalanceScale * int64(len(b.Resources)))
		}
	}
	return Cost{excess, mttr(t)}
}

// allowance is the utilisation up to which a node costs nothing.
func (b Balance) allowance(t *plan.Timeline, resource string, nodes []model.Node) int64 {
	var load, capacity int64
	for _, n := range nodes {
		load += t.Load(resource, n).Final()
		capacity += t.Capacity(resource, n)
	}
	if capacity == 0 {
		return 0
	}
	return int64(math.Ceil(BalanceScale * (float64(load)/float64(capacity) + b.Tolerance)))
}

// over returns the cost of a load on a node.
func over(load, capacity, allowance int64) int64 {
	if capacity == 0 {
		return 0
	}
	weight := BalanceScale / capacity
	if weight > 0 && load > math.MaxInt64/weight {
		return math.MaxInt64
	}
	return max(0, weight*load-allowance)
}

// oversized leaves aside the nodes that have none of the resources. It moves a
// node that suits the VM to the front, where it will likely suit the next.
func (b Balance) oversized(t *plan.Timeline, vm model.VM, nodes []model.Node, allowances []int64) bool {
	suits := func(n model.Node) bool {
		counts := false
		for r, resource := range b.Resources {
			capacity := t.Capacity(resource, n)
			if over(t.Consumption(resource, vm), capacity, allowances[r]) > 0 {
				return false
			}
			counts = counts || capacity > 0
		}
		return counts
	}
	i := slices.IndexFunc(nodes, suits)
	if i > 0 {
		nodes[0], nodes[i] = nodes[i], nodes[0]
	}
	return i < 0
}

// Describe implements Objective.
func (b Balance) Describe(*model.Model) string {
	return call("balance", strings.Join(b.Resources, ", "), fmt.Sprint("tolerance ", b.Tolerance))
}

// Validate implements Validator.
func (b Balance) Validate(v *Validation) {
	if len(b.Resources) == 0 {
		v.Failf("it names no resource")
	}
	for i, resource := range b.Resources {
		v.Resource(resource)
		if slices.Contains(b.Resources[:i], resource) {
			v.Failf("the resource %q is listed twice", resource)
		}
	}
	if !(b.Tolerance >= 0 && b.Tolerance <= 1) {
		v.Failf("the tolerance must be between 0 and 1: 0.05 is 5%%")
	}
	for _, c := range v.constraints {
		if w, ok := c.(wish); ok {
			if _, ok := w.soft().Constraint.(powerRule); ok {
				v.Failf("%s would leave the mean open: under balance, online and offline cannot be wishes", c.Describe(v.Model()))
			}
		}
	}
}

// checkPower refuses the actions of nodes that no constraint asks for.
func (Balance) checkPower(t *plan.Timeline, constraints []Constraint) error {
	asked := model.NodeTable[bool](t.Origin())
	for _, c := range constraints {
		if rule, ok := c.(powerRule); ok {
			asked.Set(rule.power().Node, true)
		}
	}
	actions := t.Actions()
	for i := range actions {
		if a := &actions[i]; a.Kind.OnNode() && !asked.At(a.Node) {
			return actionFault(t, i, "no constraint asks for it, and balancing powers no node on or off")
		}
	}
	return nil
}
