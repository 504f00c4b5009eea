package problem

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Level is one level of the cost: the sum of the cost terms posted on it.
type Level struct {
	p    *Problem
	rank spec.Rank
}

// NewLevel adds a level to the cost, less important than those before it. An
// objective adds as many as its Cost method returns: constraint.MaxLevels at most.
func (p *Problem) NewLevel() Level {
	p.unconditional("a level of the cost")
	o := &p.out.Objective
	if o.Last-spec.Wishes == spec.MaxObjectiveLevels {
		p.fail("an objective has at most %d levels", spec.MaxObjectiveLevels)
	} else {
		o.Last++
	}
	return Level{p, o.Last}
}

// Wish returns a form of the problem whose terms the plan may break, all for
// one price. Broken wishes count before the objective.
func (p *Problem) Wish(weight int64) *Problem {
	p.out.Objective.HasWishes = true
	kept := p.NewBool()
	Level{p, spec.Wishes}.Add(kept.Not().Times(weight))
	return p.When(kept)
}

// AddWishes has the wishes count on this level, and not before the objective.
func (l Level) AddWishes() {
	l.p.note("cost")
	out := l.p.out
	o := &out.Objective
	o.HasWishes, o.WishRank = false, l.rank
	o.Base[l.rank], o.Base[spec.Wishes] = o.Base[l.rank]+o.Base[spec.Wishes], 0
	for i := range o.Fees {
		if o.Fees[i].Rank == spec.Wishes {
			o.Fees[i].Rank = l.rank
		}
	}
	for i := range out.Derived.Charges {
		if out.Derived.Charges[i].Rank == spec.Wishes {
			out.Derived.Charges[i].Rank = l.rank
		}
	}
}

// Add has the plan pay the weight of each literal that holds.
func (l Level) Add(fees ...Weighted) {
	l.p.note("cost")
	o := &l.p.out.Objective
	for _, fee := range fees {
		positive, constant := normalized(fee)
		o.Base[l.rank] += constant
		if positive.Weight > 0 {
			o.Fees = append(o.Fees, spec.Fee{Weighted: positive, Rank: l.rank})
		}
	}
}

// AddEnds has the plan pay the end time of each transition that happens.
func (l Level) AddEnds() { l.claim(&l.p.out.Objective.Ends, "end times") }

// AddMoveTimes has the plan pay the duration of each action of a move.
func (l Level) AddMoveTimes() { l.claim(&l.p.out.Objective.MoveTime, "move times") }

func (l Level) claim(rank *spec.Rank, what string) {
	l.p.note("cost")
	if *rank != 0 {
		l.p.fail("%s are counted twice", what)
	}
	*rank = l.rank
}

// AddExcess has the plan pay max(0, price×load − allowance), for a node's final
// load. The allowance is thus in the units of the cost, not of the dimension.
func (l Level) AddExcess(d *Dimension, node model.Node, price, allowance int64) {
	l.p.note("cost")
	e := spec.Excess{
		Rank: l.rank, Node: l.p.node(node), Dimension: l.p.dimension(d),
		Price: l.p.amount(price), Allowance: l.p.amount(allowance),
	}
	if e.Node != spec.NoNode && e.Price > 0 {
		l.p.out.Objective.Excesses = append(l.p.out.Objective.Excesses, e)
	}
}

// Imbalance prices a load by the square of how far it lies outside a band.
type Imbalance struct {
	// The band reaches Tolerance to either side of Centre. No load counts as more than
	// Farthest outside it. All are in the units of the dimension.
	Centre, Tolerance, Farthest float64
	// Price is that of a distance of 1. A node's cost is rounded to the nearest whole number.
	Price float64
}

// AddImbalance has the plan pay for a node's final load, above or below a band.
func (l Level) AddImbalance(d *Dimension, node model.Node, x Imbalance) {
	l.p.note("cost")
	if !(min(x.Centre, x.Tolerance, x.Farthest, x.Price) >= 0) || x.Price*x.Farthest*x.Farthest >= float64(Unlimited) {
		l.p.fail("the imbalance %+v is negative, or could pass 2⁶¹", x)
		return
	}
	cost := spec.Imbalance{
		Rank: l.rank, Node: l.p.node(node), Dimension: l.p.dimension(d),
		Centre: x.Centre, Tolerance: x.Tolerance, Farthest: x.Farthest, Price: x.Price,
	}
	if cost.Node != spec.NoNode {
		l.p.out.Objective.Imbalances = append(l.p.out.Objective.Imbalances, cost)
	}
}

// UnitPrice is what each unit of a dimension counts for. It may be negative.
type UnitPrice struct {
	Dimension *Dimension
	Price     int64
}

// AddLoadCost has the plan pay max(0, Σ price×load − allowance), for several of a
// node's final loads. The allowance may be negative too. Costs of this form add up to
// any convex, piecewise linear function of the loads. A level's must stay within ±2⁶¹ in
// all, even with every VM on each node.
func (l Level) AddLoadCost(node model.Node, allowance int64, prices ...UnitPrice) {
	l.p.note("cost")
	cost := spec.LoadCost{Rank: l.rank, Node: l.p.node(node), Allowance: clamp(allowance, Unlimited)}
	for _, price := range prices {
		cost.Prices = append(cost.Prices, spec.Price{Dimension: l.p.dimension(price.Dimension), Amount: price.Price})
	}
	if cost.Node != spec.NoNode {
		l.p.out.Objective.LoadCosts = append(l.p.out.Objective.LoadCosts, cost)
	}
}

var errHeavyWishes = inputError{errors.New("the wishes are too heavy: their weights times their degrees could pass 2⁶⁰")}

// measureCosts refuses a level whose fees and costs of loads could overflow, now that the VMs' sizes are final.
func (b *builder) measureCosts() error {
	o := &b.out.Objective
	var reach [spec.Ranks]float64
	for rank, base := range o.Base {
		reach[rank] = math.Abs(float64(base))
	}
	for _, fee := range o.Fees {
		reach[fee.Rank] += float64(fee.Weight)
	}
	for _, e := range o.Excesses {
		d := b.out.Dimensions[e.Dimension]
		load := min(d.Capacity[e.Node], d.Final[e.Node])
		if float64(e.Price)*float64(load) > mostQuantity/float64(len(o.Excesses)) {
			load = min(load, b.totalSize(e.Dimension)) // only where it matters, since it takes a pass over the VMs
		}
		reach[e.Rank] += float64(float64(e.Price) * float64(load))
	}
	for i := range o.Imbalances {
		x := &o.Imbalances[i]
		reach[x.Rank] += float64(max(x.Of(0), x.Of(b.totalSize(x.Dimension))))
	}
	for _, c := range b.out.Derived.Charges {
		if q := &b.out.Derived.Quantities[c.Quantity]; c.Owner != spec.NoOwner {
			reach[c.Rank] += float64(q.Most - q.Least)
		}
	}
	for _, cost := range o.LoadCosts {
		reach[cost.Rank] += float64(max(0, -cost.Allowance))
		for _, price := range cost.Prices {
			reach[cost.Rank] += float64(math.Abs(float64(price.Amount)) * float64(b.totalSize(price.Dimension)))
		}
	}
	if reach[o.WishRank] >= float64(Unlimited) {
		return errHeavyWishes.error
	}
	if slices.Max(reach[:]) >= float64(Unlimited) {
		return &spec.Fault{Name: b.injecting(), Err: errors.New("a level of its cost could pass ±2⁶¹")}
	}
	return nil
}

// AddMoveCost has the plan pay a price for each VM that runs throughout and ends on
// another node, whether or not it stops over. The price must be from 0 to 2⁶⁰ divided by
// the number of VMs: to forbid a move, use [Problem.Exclude]. The solver asks for the
// price often, and from several goroutines at once.
func (l Level) AddMoveCost(price func(vm model.VM, from, to model.Node) int64) {
	l.p.note("cost")
	name, out := l.p.injecting(), l.p.out
	most := mostQuantity / int64(max(1, len(out.VMs)))
	out.Objective.MoveCosts = append(out.Objective.MoveCosts, spec.MoveCost{Rank: l.rank, Of: func(v spec.VM, to spec.Node) int64 {
		defer spec.NamePanic(name)
		return upTo("price", price(out.VMIDs[v], out.NodeIDs[out.VMs[v].Source], out.NodeIDs[to]), most)
	}})
}

// upTo returns what a plugin's function gave, and panics unless it is from 0 to most.
func upTo(what string, value, most int64) int64 {
	if value < 0 || value > most {
		panic(rangeError{what, value, most})
	}
	return value
}

type rangeError struct {
	what        string
	value, most int64
}

func (e rangeError) Error() string {
	if e.value < 0 {
		return fmt.Sprintf("the %s %d is negative", e.what, e.value)
	}
	return fmt.Sprintf("the %s %d is above %d, so the cost could pass 2⁶⁰", e.what, e.value, e.most)
}

// Pair is two VMs, and what each unit of distance between them costs.
type Pair struct {
	A, B   model.VM
	Weight int64
}

// maxTabulatedZones bounds the table of distances, at 8 MB.
const maxTabulatedZones = 1024

// AddPairCosts has the plan pay, for each pair of VMs that end running on different
// nodes, its weight times the distance between their zones. Every node must be in a zone.
//
// Distance takes the indexes of two zones, the lower first, and they may be equal. It
// must be from 0 to 2⁶⁰ divided by the pairs' total weight. The solver may ask for it
// from several goroutines at once.
func (l Level) AddPairCosts(zones Zones, distance func(a, b int) int64, pairs ...Pair) {
	p, name := l.p, l.p.injecting()
	p.note("cost")
	if zones.zones != nil && len(zones.zones.Nodes) < len(p.out.Nodes) {
		p.fail("a cost of distances needs every node to be in a zone")
		return
	}
	cost := spec.PairCost{Rank: l.rank, Zones: zones.zones, Pairs: make([]spec.Pair, 0, len(pairs))}
	var totalWeight int64
	for _, pair := range pairs {
		a, b := p.VM(pair.A), p.VM(pair.B)
		if weight := p.amount(pair.Weight); weight > 0 && pair.A != pair.B && a.transition().Runs() && b.transition().Runs() {
			cost.Pairs = append(cost.Pairs, spec.Pair{A: a.index, B: b.index, Weight: weight})
			totalWeight = min(totalWeight+weight, Unlimited)
		}
	}
	most := mostQuantity / max(1, totalWeight)
	cost.Distance = func(a, b spec.Zone) int64 {
		defer spec.NamePanic(name)
		return upTo("distance", distance(int(min(a, b)), int(max(a, b))), most)
	}
	if count := p.out.ZoneCount(zones.zones); count <= maxTabulatedZones && count*count <= 64*len(pairs) {
		cost.Table = slices.Collect(slices.Chunk(make([]int64, count*(count+1)), count+1))
		for a, row := range cost.Table {
			for b := range count {
				row[b] = upTo("distance", distance(min(a, b), max(a, b)), most)
			}
		}
	}
	if len(cost.Pairs) > 0 && len(p.out.Nodes) > 0 {
		p.out.Objective.PairCosts = append(p.out.Objective.PairCosts, cost)
	}
}
