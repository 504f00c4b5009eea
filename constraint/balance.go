package constraint

import (
	"fmt"
	"math"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// BalanceScale is the imbalance of a cluster whose every node is a whole capacity
// further from the mean than the tolerance allows.
const BalanceScale = 1e12

// BalanceReach is the most capacities that a distance counts for, so that no sum overflows.
const BalanceReach = 1000

// Balance is the imbalance, and then MinimizeMTTR.
//
// A node's distance is how far its utilisation lies from the mean, above or below,
// less the tolerance. The imbalance is BalanceScale times the mean of the squared
// distances, in which nodes count by their capacity and resources by their weight.
// So one node far out costs more than several that are a little out.
//
// Under Balance, a node boots or shuts down only if an Online or Offline
// constraint asks for it, and those cannot be wishes.
type Balance struct {
	// Resources may include measured usages.
	Resources []string
	// Tolerance is a share of a node's capacity, from 0 to 1.
	Tolerance float64
	// Weights, unless empty, has one for each of Resources. Only their ratios count.
	Weights []float64
	// LeastGain is a share of a node's capacity, from 0 to 1. Each VM that moves adds as
	// much to the imbalance as an average node at that distance, and so must gain more.
	LeastGain float64
	// Except has the nodes that count neither in the mean nor in the imbalance, as
	// offline ones do not. Nor does the mean count the VMs that start on them.
	Except model.NodeSet
}

// Cost implements Objective.
func (b Balance) Cost(t *plan.Timeline) Cost {
	nodes := slices.DeleteFunc(onlineNodes(t), b.Except.Contains)
	var imbalance int64
	for r, resource := range b.Resources {
		var capacity int64
		for _, n := range nodes {
			capacity += t.Capacity(resource, n)
		}
		mean := float64(b.countedLoad(t, resource)) / float64(capacity)
		for _, n := range nodes {
			if own := float64(t.Capacity(resource, n)); own > 0 {
				// The conversions forbid fused arithmetic, which would round otherwise on some processors.
				distance := math.Abs(float64(t.Load(resource, n).Final())-float64(mean*own)) - float64(b.Tolerance*own)
				distance = min(max(0, distance), BalanceReach*own)
				imbalance += int64(float64(distance*distance*(BalanceScale*b.Share(r)/own/float64(capacity))) + 0.5)
			}
		}
	}
	fee := int64(math.Round(BalanceScale * b.LeastGain * b.LeastGain / float64(max(1, len(nodes)))))
	return Cost{imbalance + fee*countMoved(t, model.VMSet{}), mttr(t)}
}

// Share returns the part of all the weights that the resource at an index has.
func (b Balance) Share(resource int) float64 {
	if len(b.Weights) == 0 {
		return 1 / float64(len(b.Resources))
	}
	var total float64
	for _, weight := range b.Weights {
		total += weight
	}
	return b.Weights[resource] / total
}

// countedLoad returns what the VMs that count in the mean consume at the end.
func (b Balance) countedLoad(t *plan.Timeline, resource string) (load int64) {
	m := t.Origin()
	for n := range m.Nodes() {
		load += t.Load(resource, n).Final()
	}
	for _, n := range b.Except.Elements() {
		for vm := range m.Guests(n) {
			if _, runs := t.Host(vm); runs {
				load -= t.Consumption(resource, vm)
			}
		}
	}
	return load
}

// Levels implements Leveled. The imbalance reads as the root of its mean square.
func (b Balance) Levels() []Level {
	name := "imbalance"
	if b.LeastGain > 0 {
		name = "imbalance plus the price of moves"
	}
	points := func(cost int64) float64 { return 100 * math.Sqrt(float64(cost)/BalanceScale) }
	return []Level{{Name: name, Unit: "points", InUnits: points, Standing: true}, timeLevel()}
}

func (Balance) endsWithTime() {}

// Describe implements Objective.
func (b Balance) Describe(m *model.Model) string {
	arguments := slices.Clone(b.Resources)
	for i := range min(len(arguments), len(b.Weights)) {
		arguments[i] += fmt.Sprint("=", b.Weights[i])
	}
	arguments = append(arguments, fmt.Sprint("tolerance ", b.Tolerance))
	if b.LeastGain != 0 {
		arguments = append(arguments, fmt.Sprint("least gain ", b.LeastGain))
	}
	if b.Except.Len() > 0 {
		arguments = append(arguments, "except "+braces(b.Except, m.NodeName))
	}
	return call("balance", arguments...)
}

// Validate implements Validator.
func (b Balance) Validate(v *Validation) {
	if len(b.Resources) == 0 {
		v.Failf("it names no resource")
	}
	for i, resource := range b.Resources {
		v.Measure(resource)
		if slices.Contains(b.Resources[:i], resource) {
			v.Failf("the resource %q is listed twice", resource)
		}
	}
	if len(b.Weights) > 0 && len(b.Weights) != len(b.Resources) {
		v.Failf("it has %d weights for %d resources", len(b.Weights), len(b.Resources))
	}
	if slices.ContainsFunc(b.Weights, func(w float64) bool { return !(w >= 1e-6 && w <= 1e6) }) {
		v.Failf("a weight must be between 0.000001 and 1000000")
	}
	if !(b.Tolerance >= 0 && b.Tolerance <= 1) {
		v.Failf("the tolerance must be between 0 and 1: 0.05 is 5%%")
	}
	if !(b.LeastGain >= 0 && b.LeastGain <= 1) {
		v.Failf("the least gain must be between 0 and 1: 0.01 is 1%%")
	}
	v.Nodes(b.Except)
	for _, c := range v.constraints {
		_, direct := c.(powerRule)
		if _, wrapped := unwrap(c).(powerRule); wrapped && !direct {
			v.Failf("%s would leave the mean open: under balance, online and offline can be neither wishes nor kept", c.Describe(v.Model()))
		}
	}
}

// unwrap returns the constraint within any Soft and Keep.
func unwrap(c Constraint) Constraint {
	switch wrapper := c.(type) {
	case wish:
		return unwrap(wrapper.soft().Constraint)
	case KeepRule:
		return unwrap(wrapper.Constraint)
	default:
		return c
	}
}

// Balances reports whether an objective is a Balance or has one. Nodes are then
// switched only on demand.
func Balances(o Objective) bool {
	switch o := o.(type) {
	case Ordered:
		return slices.ContainsFunc(o.Objectives, Balances)
	case interface{ balances() }:
		return true
	default:
		return false
	}
}

func (Balance) balances() {}

// checkPowerIsAsked refuses the actions of nodes that no constraint asks for.
func checkPowerIsAsked(t *plan.Timeline, constraints []Constraint) error {
	asked := model.NodeTable[bool](t.Origin())
	for _, c := range constraints {
		if rule, ok := c.(powerRule); ok {
			asked.Set(rule.power().Node, true)
		}
	}
	actions := t.Actions()
	for i := range actions {
		if a := &actions[i]; a.Kind.OnNode() && !a.UnderWay && !asked.At(a.Node) {
			return actionFault(t, i, "no constraint asks for it, and balancing powers no node on or off")
		}
	}
	return nil
}
