package bound

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// overloads prices the cheapest way to relieve each node of its own VMs.
func (a *analysis) overloads() *spec.Refutation {
	p := a.p
	crowding := a.crowding()
	e := evictor{a: a, incoming: spec.NoVM, need: make([]int64, len(p.Dimensions))}
	var sure, ideal int64
	for i := range p.Nodes {
		n := spec.Node(i)
		if !p.Nodes[n].MayBeOn {
			continue
		}
		cost, ok := e.relieve(n, false)
		if !ok {
			return e.refutation(n)
		}
		cost = max(cost, crowding[n])
		sure += cost
		if len(p.ExcessesAt.Of(n)) > 0 {
			// With no excess at all, the node also sheds what would cost something.
			expected := slices.Clone(e.best)
			if more, ok := e.relieve(n, true); ok {
				cost = max(cost, more)
			} else {
				e.best = expected
			}
		}
		ideal += cost
		a.Expected = append(a.Expected, e.best...)
	}
	if len(a.Forced) <= fewForced && len(p.Objective.Excesses) == 0 {
		var room int64
		for _, v := range a.Forced {
			room = max(room, e.makeRoom(v, crowding))
		}
		sure, ideal = sure+room, ideal+room
	}
	a.Cost = a.Floor
	for _, rank := range []spec.Rank{p.Objective.Ends, p.Objective.MoveTime} {
		if rank == 0 {
			continue
		}
		a.Floor[rank] += sure
		if slices.ContainsFunc(p.Objective.Excesses, func(e spec.Excess) bool { return e.Rank >= rank }) {
			a.Cost[rank] += sure
		} else {
			a.Cost[rank] += ideal
		}
	}
	return nil
}

// fewForced is the most VMs for which makeRoom is worth a look at every node.
const fewForced = 4

// makeRoom returns the least that it adds to the evictions to let a VM in anywhere.
func (e *evictor) makeRoom(v spec.VM, crowding map[spec.Node]int64) int64 {
	p, nodes := e.a.p, e.a.p.Candidates(v)
	defer func() { e.incoming = spec.NoVM }()
	if e.incoming = v; slices.ContainsFunc(nodes, func(n spec.Node) bool { return p.Allows(v, n) && !e.measure(n, false) }) {
		return 0
	}
	least := int64(math.MaxInt64)
	for _, n := range nodes {
		if !p.Allows(v, n) || least == 0 {
			continue
		}
		e.incoming = spec.NoVM
		without, _ := e.relieve(n, false)
		if e.incoming = v; least == 1 && max(without, crowding[n]) == 0 {
			continue // it takes a move, and no move costs less
		}
		if with, possible := e.relieve(n, false); possible {
			least = min(least, max(0, with-max(without, crowding[n])))
		}
	}
	if least == math.MaxInt64 {
		return 0
	}
	return least
}

// crowding returns, for the nodes that break an Apart term, the least time of the
// moves that the worst such term takes.
func (a *analysis) crowding() map[spec.Node]int64 {
	p, costs := a.p, map[spec.Node]int64{}
	type nodeClass struct {
		node  spec.Node
		class int32
	}
	for i := range p.Aparts {
		apart := &p.Aparts[i]
		if !apart.Crowded || apart.Zones != nil || apart.Max != 1 || apart.Guard != spec.True {
			continue
		}
		// All classes but the dearest one leave.
		classes, total, dearest := map[nodeClass]int64{}, map[spec.Node]int64{}, map[spec.Node]int64{}
		for _, m := range apart.Members {
			if n := p.VMs[m.VM].Home(); n != spec.NoNode && !a.forced[m.VM] {
				if trip, refutation := a.trip(m.VM); refutation == nil {
					classes[nodeClass{n, m.Class}] += int64(trip.time)
					total[n] += int64(trip.time)
					dearest[n] = max(dearest[n], classes[nodeClass{n, m.Class}])
				}
			}
		}
		for n := range total {
			costs[n] = max(costs[n], total[n]-dearest[n])
		}
	}
	return costs
}

// evictor solves the covering problem of one node by branch and bound.
type evictor struct {
	a        *analysis
	incoming spec.VM // to make room for, or NoVM
	need     []int64
	items    []item
	// byWorth has, for each dimension, the items in order of cost per unit.
	byWorth [][]int32

	chosen, best []spec.VM
	cheapest     int64
	smallest     float64
	visits       int
}

type item struct {
	vm   spec.VM
	cost int64
	// bulk is the VM's size, relative to the node. worth is how much of the need it meets, for its cost.
	bulk, worth float64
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
	if e.branch(0, 0, 0); e.visits > visitLimit {
		return least, true
	}
	return e.cheapest, true
}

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
		if !p.VMs[v].Keeps() || e.a.forced[v] {
			continue
		}
		it := item{vm: v}
		for d, dimension := range p.Dimensions {
			it.bulk += float64(dimension.After[v]) / float64(max(1, dimension.Final[n]))
			if e.need[d] > 0 {
				it.worth += float64(min(dimension.After[v], e.need[d])) / float64(e.need[d])
			}
		}
		if it.worth == 0 {
			continue
		}
		if trip, refutation := e.a.trip(v); refutation == nil {
			it.cost, it.worth = int64(trip.time), it.worth/float64(trip.time)
			e.items = append(e.items, it)
		}
	}
	slices.SortFunc(e.items, func(a, b item) int {
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.bulk, b.bulk), int(a.vm-b.vm))
	})
	e.byWorth = slices.Grow(e.byWorth[:0], len(e.need))[:len(e.need)]
	for d, dimension := range p.Dimensions {
		order := e.byWorth[d][:0]
		for i, it := range e.items {
			if e.need[d] > 0 && dimension.After[it.vm] > 0 {
				order = append(order, int32(i))
			}
		}
		perUnit := func(i int32) float64 { return float64(e.items[i].cost) / float64(dimension.After[e.items[i].vm]) }
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(perUnit(a), perUnit(b)) })
		e.byWorth[d] = order
	}
}

// fractional returns the least cost of meeting the need with parts of the items
// from first on, or MaxInt64 if they do not suffice.
func (e *evictor) fractional(first int) (least int64) {
	for d, dimension := range e.a.p.Dimensions {
		need, cost := e.need[d], int64(0)
		for _, i := range e.byWorth[d] {
			if need <= 0 {
				break
			}
			if it := &e.items[i]; int(i) >= first {
				size := dimension.After[it.vm]
				if size <= need {
					cost += it.cost
				} else {
					cost += int64(math.Ceil(float64(it.cost)*float64(need)/float64(size) - 1e-6))
				}
				need -= size
			}
		}
		if need > 0 {
			return math.MaxInt64
		}
		least = max(least, cost)
	}
	return least
}

// branch tries the items from first on. Of equally cheap sets it keeps the
// smallest that it meets, which is the easiest to place.
func (e *evictor) branch(first int, cost int64, bulk float64) {
	if e.met() {
		if len(e.a.p.Objective.Excesses) > 0 {
			bulk += float64(len(e.chosen)) // balancing has room to spare, and is judged by its moves
		}
		if cost < e.cheapest || cost == e.cheapest && bulk < e.smallest {
			e.cheapest, e.smallest, e.best = cost, bulk, append(e.best[:0], e.chosen...)
		}
		return
	}
	for i := first; i < len(e.items); i++ {
		if e.visits++; e.visits > visitLimit && len(e.best) > 0 {
			return
		}
		// Ties are explored only early on, so that they do not use up the visits.
		if rest := e.fractional(i); rest == math.MaxInt64 || cost+rest > e.cheapest || cost+rest == e.cheapest && e.visits > visitLimit/16 {
			return
		}
		it := &e.items[i]
		if i > first && e.twins(it, &e.items[i-1]) {
			continue
		}
		e.shed(it.vm, 1)
		e.chosen = append(e.chosen, it.vm)
		e.branch(i+1, cost+it.cost, bulk+it.bulk)
		e.chosen = e.chosen[:len(e.chosen)-1]
		e.shed(it.vm, -1)
	}
}

func (e *evictor) twins(a, b *item) bool {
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
	return refute(p.Residents.Of(n), "the VMs that cannot leave %s need %d of %s, and it may give %d",
		p.NodeName(n), final+e.need[d], p.Dimensions[d].Name, final)
}
