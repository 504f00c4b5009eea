package solver_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

// The plugins of this file each post one derived quantity, cost or term about zones.

// racks are groups of nodes. With none, each node is a zone.
type racks [][]model.Node

// drawRacks puts every node in one if all is set.
func drawRacks(t *rapid.T, m *model.Model, all bool) (r racks) {
	if rapid.Bool().Draw(t, "each node") {
		return nil
	}
	groups := make(racks, 3)
	for n := range m.Nodes() {
		if i := amount(t, 0, 2); i < 2 || all {
			groups[i] = append(groups[i], n)
		}
	}
	return slices.DeleteFunc(groups, func(nodes []model.Node) bool { return nodes == nil })
}

func (r racks) zones(p *problem.Problem) problem.Zones {
	if len(r) == 0 {
		return problem.EachNode()
	}
	var sets []model.NodeSet
	for _, nodes := range r {
		sets = append(sets, model.SetOf(nodes...))
	}
	return p.Zones(model.GroupsOf(sets...))
}

// of returns the zone in which a VM ends running, or -1.
func (r racks) of(t *plan.Timeline, vm model.VM) int {
	host, runs := t.Host(vm)
	if len(r) == 0 {
		for n := range t.Origin().Nodes() {
			r = append(r, []model.Node{n})
		}
	}
	return slices.IndexFunc(r, func(nodes []model.Node) bool { return runs && slices.Contains(nodes, host) })
}

// counts returns how many of the VMs end in each zone that has any.
func (r racks) counts(t *plan.Timeline, vms []model.VM) map[int]int64 {
	counts := map[int]int64{}
	for _, vm := range model.SetOf(vms...).Elements() {
		counts[r.of(t, vm)]++
	}
	delete(counts, -1)
	return counts
}

func resourceOf(m *model.Model) string { return model.ViewsOf[*view.Resource](m)[0].Name() }

func dimensionOf(p *problem.Problem) *problem.Dimension {
	r, _ := inject.FindResource(p, resourceOf(p.Model())) // the model has it
	return r.Dimension
}

// guestsOf returns the size and the number of the VMs that end on a node, and that filter takes.
func guestsOf(t *plan.Timeline, n model.Node, filter func(model.VM) bool) (load, count int64) {
	for vm := range t.Origin().VMs() {
		if host, runs := t.Host(vm); runs && host == n && (filter == nil || filter(vm)) {
			load, count = load+t.Consumption(resourceOf(t.Origin()), vm), count+1
		}
	}
	return load, count
}

type span struct {
	plain[span]
	VMs   []model.VM
	Racks racks
	Least int
}

func (c span) Check(t *plan.Timeline) error { return holds(len(c.Racks.counts(t, c.VMs)) >= c.Least) }
func (c span) inject(p *problem.Problem)    { p.Span(model.SetOf(c.VMs...), c.Racks.zones(p), c.Least) }

type follow struct {
	plain[follow]
	Followers, Leaders []model.VM
	Racks              racks
}

func (c follow) Check(t *plan.Timeline) error {
	alone := c.Racks.counts(t, c.Followers)
	for zone := range c.Racks.counts(t, c.Leaders) {
		delete(alone, zone)
	}
	return holds(len(alone) == 0)
}

func (c follow) inject(p *problem.Problem) {
	p.Follow(model.SetOf(c.Followers...), model.SetOf(c.Leaders...), c.Racks.zones(p))
}

// nodeLimit bounds what ends on a node, or only what arrives there.
type nodeLimit struct {
	plain[nodeLimit]
	Node     model.Node
	Limit    int64
	Arrivals bool
}

func (c nodeLimit) Check(t *plan.Timeline) error {
	m := t.Origin()
	load, _ := guestsOf(t, c.Node, func(vm model.VM) bool { return !c.Arrivals || m.State(vm) != model.Running || m.Host(vm) != c.Node })
	return holds(load <= c.Limit)
}

func (c nodeLimit) inject(p *problem.Problem) {
	if c.Arrivals {
		p.LimitArrivals(dimensionOf(p), c.Node, c.Limit)
	} else {
		p.LimitFinal(dimensionOf(p), c.Node, c.Limit)
	}
}

// formula is a derived quantity.
type formula struct {
	Kind   string
	Parts  []formula
	Facts  []fact
	VMs    []model.VM
	Nodes  []model.Node
	Racks  racks
	Number int64 // a sum's constant
	Factor int64 // within a sum
}

func drawFormula(depth int) func(*rapid.T, *model.Model) formula {
	return func(t *rapid.T, m *model.Model) formula {
		kinds := []string{"load", "fullest zone", "evaluated"}
		if depth > 0 {
			kinds = append(kinds, "sum", "sum", "max", "positive part")
		}
		f := formula{Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Number: amount(t, -3, 3), Factor: amount(t, -2, 3)}
		f.VMs, f.Nodes, f.Racks = solvertest.VMs(t, m), solvertest.Nodes(t, m), drawRacks(t, m, false)
		if depth > 0 {
			f.Parts, f.Facts = drawList(t, m, 1, 3, drawFormula(depth-1)), drawList(t, m, 0, 2, drawFact)
		}
		return f
	}
}

func (f formula) value(t *plan.Timeline) (value int64) {
	switch f.Kind {
	case "load":
		for _, n := range model.SetOf(f.Nodes...).Elements() {
			load, _ := guestsOf(t, n, nil)
			value += load
		}
	case "fullest zone":
		for _, count := range f.Racks.counts(t, f.VMs) {
			value = max(value, count)
		}
	case "evaluated":
		for _, count := range racks(nil).counts(t, f.VMs) {
			value += count * count * count
		}
	case "sum":
		value = f.Number + weightOf(t, f.Facts)
		for _, part := range f.Parts {
			value += part.Factor * part.value(t)
		}
	case "max":
		value = f.Parts[0].value(t)
		for _, part := range f.Parts {
			value = max(value, part.value(t))
		}
	default:
		value = max(0, f.Parts[0].value(t))
	}
	return value
}

// cubes evaluates the sum, over the nodes, of the cube of their number of VMs.
type cubes map[model.Node]int64

func (c cubes) Delta(_ model.VM, n model.Node) int64 { return 3*c[n]*(c[n]+1) + 1 }
func (c cubes) Place(_ model.VM, n model.Node)       { c[n]++ }
func (c cubes) Remove(_ model.VM, n model.Node)      { c[n]-- }

func (f formula) quantity(p *problem.Problem) problem.Quantity {
	var parts []problem.Quantity
	var addends []problem.Addend
	for _, part := range f.Parts {
		parts = append(parts, part.quantity(p))
		addends = append(addends, parts[len(parts)-1].Times(part.Factor))
	}
	switch f.Kind {
	case "load":
		return p.FinalLoad(dimensionOf(p), model.SetOf(f.Nodes...))
	case "fullest zone":
		return p.Max(p.CountByZone(model.SetOf(f.VMs...), f.Racks.zones(p))...)
	case "evaluated":
		return p.Evaluate(model.SetOf(f.VMs...), 216, func() problem.Evaluator { return cubes{} })
	case "sum":
		for _, w := range weighted(p, f.Facts) {
			addends = append(addends, w)
		}
		return p.Sum(f.Number, addends...)
	case "max":
		return p.Max(parts...)
	default:
		return p.PositivePart(parts[0])
	}
}

type bounded struct {
	plain[bounded]
	Formula formula
	Limit   int64
}

func (c bounded) Check(t *plan.Timeline) error { return holds(c.Formula.value(t) <= c.Limit) }
func (c bounded) inject(p *problem.Problem)    { p.Bound(c.Formula.quantity(p), c.Limit) }

// prices is an objective of every kind of cost that is not a fee, and then the end times.
type prices struct {
	plain[prices]
	Formulas []formula
	Loads    []loadPrice
	Moves    int64
	Pairs    []problem.Pair
	Racks    racks
}

type loadPrice struct {
	Node                      model.Node
	PerUnit, PerVM, Allowance int64
}

func movePrice(vm model.VM, from, to model.Node) int64 {
	return (int64(vm) + 2*int64(from) + 3*int64(to)) % 4
}

func zoneDistance(a, b int) int64 { return int64(1+a+2*b) % 3 }

func (o prices) Cost(t *plan.Timeline) constraint.Cost {
	var paid int64
	for _, f := range o.Formulas {
		paid += f.Factor * f.value(t)
	}
	for _, price := range o.Loads {
		load, count := guestsOf(t, price.Node, nil)
		paid += max(0, price.PerUnit*load+price.PerVM*count-price.Allowance)
	}
	for vm, at := range t.Origin().VMs() {
		if host, runs := t.Host(vm); runs && at.State == model.Running && host != at.Host {
			paid += o.Moves * movePrice(vm, at.Host, host)
		}
	}
	for _, pair := range o.Pairs {
		a, b := o.Racks.of(t, pair.A), o.Racks.of(t, pair.B)
		if min(a, b) >= 0 && racks(nil).of(t, pair.A) != racks(nil).of(t, pair.B) {
			paid += pair.Weight * zoneDistance(min(a, b), max(a, b))
		}
	}
	return append(constraint.Cost{paid}, constraint.MinimizeMTTR{}.Cost(t)...)
}

func injectPrices(p *problem.Problem, o prices) error {
	level := p.NewLevel()
	for _, f := range o.Formulas {
		level.AddQuantity(f.quantity(p).Times(f.Factor))
	}
	for _, price := range o.Loads {
		level.AddLoadCost(price.Node, price.Allowance,
			problem.UnitPrice{Dimension: dimensionOf(p), Price: price.PerUnit}, problem.UnitPrice{Dimension: p.Count(), Price: price.PerVM})
	}
	if o.Moves > 0 {
		level.AddMoveCost(func(vm model.VM, from, to model.Node) int64 { return o.Moves * movePrice(vm, from, to) })
	}
	level.AddPairCosts(o.Racks.zones(p), zoneDistance, o.Pairs...)
	p.NewLevel().AddEnds()
	return nil
}

func TestVocabulary(t *testing.T) {
	type (
		T = *rapid.T
		M = *model.Model
		C = constraint.Constraint
	)
	vms := solvertest.VMs
	rules := map[string]drawer{
		"span": func(t T, m M) C {
			return span{VMs: vms(t, m), Racks: drawRacks(t, m, false), Least: int(amount(t, 1, 3))}
		},
		"follow": func(t T, m M) C {
			return follow{Followers: vms(t, m), Leaders: vms(t, m), Racks: drawRacks(t, m, false)}
		},
		"node limit": func(t T, m M) C {
			return nodeLimit{Node: solvertest.Node(t, m), Limit: amount(t, 0, 3), Arrivals: amount(t, 0, 3) < 3}
		},
		"bound": func(t T, m M) C { return bounded{Formula: drawFormula(2)(t, m), Limit: amount(t, -1, 4)} },
	}
	costs := map[string]func(T, M, *prices){
		"quantities": func(t T, m M, o *prices) { o.Formulas = drawList(t, m, 1, 2, drawFormula(2)) },
		"loads": func(t T, m M, o *prices) {
			o.Loads = drawList(t, m, 1, 3, func(t T, m M) loadPrice {
				return loadPrice{solvertest.Node(t, m), amount(t, -2, 3), amount(t, -3, 3), amount(t, -4, 4)}
			})
		},
		"moves": func(t T, _ M, o *prices) { o.Moves = amount(t, 1, 3) },
		"pairs": func(t T, m M, o *prices) {
			o.Racks, o.Pairs = drawRacks(t, m, true), drawList(t, m, 1, 4, func(t T, m M) problem.Pair {
				return problem.Pair{A: solvertest.VM(t, m), B: solvertest.VM(t, m), Weight: amount(t, 1, 3)}
			})
		},
	}
	objective := func(names ...string) feature {
		return func(t T, inst *constraint.Instance) {
			var o prices
			for _, name := range names {
				costs[name](t, inst.Model, &o)
			}
			inst.Objective = o
		}
	}
	forcing := several(0, 2, anyOf(wishable()))
	cases := map[string]feature{"mixed": all(forcing, several(1, 2, anyOf(rules)), objective(slices.Sorted(maps.Keys(costs))...))}
	for name, draw := range rules {
		cases[name], cases["soft "+name] = all(forcing, several(1, 2, draw)), several(1, 2, soft(draw))
	}
	for name := range costs {
		cases[name] = all(forcing, objective(name))
	}
	plugins := plugin.Join(termPlugin[span]("span"), termPlugin[follow]("follow"), termPlugin[nodeLimit]("nodeLimit"),
		termPlugin[bounded]("bounded"), plugin.Objective("prices", whole[prices], injectPrices))
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		kit := solvertest.Kit{Plugin: plugins, Generate: cases[name], Untimed: untimed, Transient: true, Instances: 12}
		t.Run(name, func(t *testing.T) { kit.Run(t) })
	}
}
