package bound

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// evictor solves the covering problem of one node by branch and bound.
type evictor struct {
	a        *analysis
	incoming spec.VM // to make room for, or NoVM
	need     []int64
	items    []item
	// byUnitCost has, for each dimension, the items in order of cost per unit.
	byUnitCost [][]int32

	chosen, best []spec.VM
	cheapest     int64
	smallest     float64
	visits       int
}

func newEvictor(a *analysis) evictor {
	return evictor{a: a, incoming: spec.NoVM, need: make([]int64, len(a.p.Dimensions))}
}

type item struct {
	vm   spec.VM
	cost int64
	// share is the VM's size, relative to the node. yield is how much of the need it meets, for its cost.
	share, yield float64
}

// visitLimit bounds the branching for one node. Past it, the bound is that of fractional evictions.
const visitLimit = 400

// relieve finds the cheapest VMs to move off n, into e.best, and returns a lower
// bound on their cost. With ideal, the node must also cost no excess.
func (e *evictor) relieve(n spec.Node, ideal bool) (cost int64, possible bool) {
	e.best = e.best[:0]
	if !e.measure(n, ideal) {
		return 0, true
	}
	e.listItems(n)
	least := e.fractional(0)
	if least == math.MaxInt64 {
		return 0, false
	}
	e.cheapest, e.visits, e.chosen = math.MaxInt64, 0, e.chosen[:0]
	e.branch(0, 0, 0)
	if e.exhausted() {
		return least, true
	}
	return e.cheapest, true
}

// exhausted reports whether the branching must end, for this node or for all.
func (e *evictor) exhausted() bool { return e.visits > visitLimit || e.a.branches < 0 }

// measure sets what must leave n, and reports whether anything must.
func (e *evictor) measure(n spec.Node, ideal bool) bool {
	p := e.a.p
	slot := p.Slot(n)
	for d := range e.need {
		e.need[d] = -p.HomeRoom[slot+d]
	}
	if e.incoming != spec.NoVM {
		e.shed(e.incoming, -1)
	}
	if ideal {
		for _, i := range p.ExcessesAt.Of(n) {
			x := &p.Objective.Excesses[i]
			e.need[x.Dimension] = max(e.need[x.Dimension], p.HomeLoad(n, x.Dimension)-x.Free())
		}
	}
	if e.met() {
		return false
	}
	for _, v := range p.Residents.Of(n) {
		if p.VMs[v].Keeps() && e.a.forced[v] {
			e.shed(v, 1)
		}
	}
	return !e.met()
}

func (e *evictor) met() bool {
	return !slices.ContainsFunc(e.need, func(need int64) bool { return need > 0 })
}

func (e *evictor) shed(v spec.VM, sign int64) {
	for d, dimension := range e.a.p.Dimensions {
		e.need[d] -= sign * dimension.After[v]
	}
}

func (e *evictor) listItems(n spec.Node) {
	p := e.a.p
	e.items = e.items[:0]
	for _, v := range p.Residents.Of(n) {
		if !e.a.couldStay(v) {
			continue
		}
		it := item{vm: v}
		for d, dimension := range p.Dimensions {
			it.share += float64(dimension.After[v]) / float64(max(1, dimension.Final[n]))
			if e.need[d] > 0 {
				it.yield += float64(min(dimension.After[v], e.need[d])) / float64(e.need[d])
			}
		}
		if it.yield == 0 {
			continue
		}
		if cost, movable := e.a.price(v); movable {
			it.cost, it.yield = cost, it.yield/float64(cost)
			e.items = append(e.items, it)
		}
	}
	slices.SortFunc(e.items, func(a, b item) int {
		if a.yield != b.yield {
			return cmp.Compare(b.yield, a.yield)
		}
		return cmp.Or(cmp.Compare(a.share, b.share), int(a.vm-b.vm))
	})
	e.byUnitCost = slices.Grow(e.byUnitCost[:0], len(e.need))[:len(e.need)]
	for d, dimension := range p.Dimensions {
		order := e.byUnitCost[d][:0]
		for i, it := range e.items {
			if e.need[d] > 0 && dimension.After[it.vm] > 0 {
				order = append(order, int32(i))
			}
		}
		perUnit := func(i int32) float64 { return unitCost(e.items[i].cost, dimension.After[e.items[i].vm]) }
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(perUnit(a), perUnit(b)) })
		e.byUnitCost[d] = order
	}
}

// fractional returns the least cost of meeting the need with parts of the items
// from first on, or MaxInt64 if they do not suffice.
func (e *evictor) fractional(first int) (least int64) {
	for d, dimension := range e.a.p.Dimensions {
		need, cost := e.need[d], int64(0)
		for _, i := range e.byUnitCost[d] {
			if need <= 0 {
				break
			}
			if it := &e.items[i]; int(i) >= first {
				cost += partialCost(it.cost, dimension.After[it.vm], need)
				need -= dimension.After[it.vm]
			}
		}
		if need > 0 {
			return math.MaxInt64
		}
		least = max(least, cost)
	}
	return least
}

func unitCost(cost, size int64) float64 { return float64(cost) / float64(size) }

// partialCost returns the cost, rounded up, of as much of a VM as is needed.
func partialCost(cost, size, need int64) int64 {
	if size <= need {
		return cost
	}
	return int64(math.Ceil(float64(cost)*float64(need)/float64(size) - 1e-6))
}

// branch tries the items from first on. Of equally cheap sets it keeps the
// smallest that it meets, which is the easiest to place.
func (e *evictor) branch(first int, cost int64, share float64) {
	if e.met() {
		if len(e.a.p.Objective.Excesses) > 0 {
			share += float64(len(e.chosen)) // balancing has room to spare, and is judged by its moves
		}
		if cost < e.cheapest || cost == e.cheapest && share < e.smallest {
			e.cheapest, e.smallest, e.best = cost, share, append(e.best[:0], e.chosen...)
		}
		return
	}
	for i := first; i < len(e.items); i++ {
		e.visits++
		if e.exhausted() && len(e.best) > 0 {
			return
		}
		// The first descent takes each item in turn, and needs no bound.
		if len(e.best) > 0 && !e.promising(i, cost) {
			return
		}
		it := &e.items[i]
		if i > first && e.interchangeable(it, &e.items[i-1]) {
			continue
		}
		e.shed(it.vm, 1)
		e.chosen = append(e.chosen, it.vm)
		e.branch(i+1, cost+it.cost, share+it.share)
		e.chosen = e.chosen[:len(e.chosen)-1]
		e.shed(it.vm, -1)
	}
}

// promising reports whether the items from first on might complete a better set.
func (e *evictor) promising(first int, cost int64) bool {
	e.a.branches -= len(e.items) * len(e.need)
	rest := e.fractional(first)
	// Ties are explored only early on, so that they do not use up the visits.
	return rest != math.MaxInt64 && (cost+rest < e.cheapest || cost+rest == e.cheapest && e.visits <= visitLimit/16)
}

func (e *evictor) interchangeable(a, b *item) bool {
	return a.cost == b.cost && !slices.ContainsFunc(e.a.p.Dimensions, func(d *spec.Dimension) bool { return d.After[a.vm] != d.After[b.vm] })
}

// refutation explains why relieve failed.
func (e *evictor) refutation(n spec.Node) *spec.Refutation {
	p := e.a.p
	for _, it := range e.items {
		e.shed(it.vm, 1)
	}
	d := slices.IndexFunc(e.need, func(need int64) bool { return need > 0 })
	final := p.Dimensions[d].Final[n]
	return spec.Refute(p.Residents.Of(n), "the VMs that cannot leave %s need %d of %s, and it may give %d",
		p.NodeName(n), final+e.need[d], p.Dimensions[d].Name, final)
}
