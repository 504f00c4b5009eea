package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// imbalances evaluates the prices of loads that lie far from their centre.
type imbalances struct {
	a  *Assignment
	at spec.Lists[spec.Node, imbalance]
	// rank is the first that has any, and single tells that all are of one dimension and rank.
	rank   spec.Rank
	single bool
}

type imbalance struct {
	spec.Imbalance
	load, cost int64
}

// Imbalances implements spec.CostVisitor.
func (b builder) Imbalances(list []spec.Imbalance) {
	b.imbalances = nil
	if len(list) == 0 {
		return
	}
	e := &imbalances{a: b.Assignment, rank: list[0].Rank, single: true}
	for i := range list {
		x := &list[i]
		load, typical := b.load(x.Node, x.Dimension), 1/b.perUnit[x.Dimension]
		b.cost[x.Rank] += x.Of(load)
		b.noteGradual(x.Rank, x.Price*typical*(typical+x.Distance(b.p.HomeLoad(x.Node, x.Dimension))))
		e.rank, e.single = min(e.rank, x.Rank), e.single && x.Dimension == list[0].Dimension && x.Rank == list[0].Rank
	}
	e.at = spec.ListsOf(len(b.p.Nodes), func(add func(spec.Node, imbalance)) {
		for _, x := range list {
			load := b.load(x.Node, x.Dimension)
			add(x.Node, imbalance{x, load, x.Of(load)})
		}
	})
	b.imbalances = e
	b.addCost(e)
}

func (e *imbalances) LoadDelta(c *loadChange, d *Delta) {
	list := e.at.Of(c.node)
	e.a.Work += len(list) / 2
	for i := range list {
		x := &list[i]
		d.Cost[x.Rank] += x.Of(x.load+c.sizes[x.Dimension]) - x.cost
	}
}

func (e *imbalances) Count(v spec.VM, n spec.Node, sign int64) {
	list, sizes := e.at.Of(n), e.a.Sizes(v)
	for i := range list {
		x := &list[i]
		x.load += sign * sizes[x.Dimension]
		x.cost = x.Of(x.load)
	}
}

// MayRelieve is true of any VM, since a node below its centre gains by it.
func (*imbalances) MayRelieve(spec.VM) bool { return true }

// Sample lists the guests of a node that pays for too much, or a VM that one that
// pays for too little might take.
func (e *imbalances) Sample(c *Candidates) {
	for n := range c.sample(len(e.a.p.Nodes)) {
		for _, x := range e.at.Of(spec.Node(n)) {
			switch {
			case x.cost == 0:
				continue
			case float64(x.load) > x.Centre:
				c.addGuests(x.Node)
			default:
				c.addAnyVM()
			}
			return
		}
	}
}

// ImbalanceRank returns the first level of the cost that prices an imbalance, if any does.
func (a *Assignment) ImbalanceRank() (rank spec.Rank, priced bool) {
	if a.imbalances == nil {
		return 0, false
	}
	return a.imbalances.rank, true
}

// LeastRise returns at most what sizes add to the imbalance of n. If ordered is set, they
// add no less on any node of a higher Heat.
func (a *Assignment) LeastRise(n spec.Node, sizes []int64) (rise float64, ordered bool) {
	list := a.imbalances.at.Of(n)
	for i := range list {
		x := &list[i]
		slope := 2 * x.Price * x.Distance(x.load)
		if float64(x.load) < x.Centre {
			slope = -slope
		}
		if x.Rank == a.imbalances.rank {
			rise += Times(sizes[x.Dimension], slope)
		}
	}
	return rise, a.imbalances.single
}

// Heat says how loaded n would be with one more VM, which may be NoVM. It is the highest
// share of a capacity or, where an imbalance is priced, grows with that price. With no
// dimension, it is the number of VMs.
func (a *Assignment) Heat(n spec.Node, with spec.VM) (heat float64) {
	sizes, count := a.none, a.occupants[n]
	if with != spec.NoVM {
		sizes, count = a.Sizes(with), count+1
	}
	if a.width == 0 {
		return float64(count)
	}
	if a.imbalances != nil {
		list := a.imbalances.at.Of(n)
		for i := range list {
			x := &list[i]
			heat += Times(float64(x.load+sizes[x.Dimension])-x.Centre, x.Price/a.perUnit[x.Dimension])
		}
		return heat
	}
	room := a.Room(n)
	for i, d := range a.p.Dimensions {
		// In a dimension with no limit, the share is tiny, and only settles ties.
		if capacity := d.Capacity[n]; capacity > 0 {
			heat = max(heat, float64(d.Final[n]-room[i]+sizes[i])/float64(capacity))
		}
	}
	return heat
}

// Warming returns about what a typical VM adds to the Heat of n. It is less on a larger node.
func (a *Assignment) Warming(n spec.Node) (warming float64) {
	if a.imbalances != nil {
		for _, x := range a.imbalances.at.Of(n) {
			warming += x.Price / a.perUnit[x.Dimension] / a.perUnit[x.Dimension]
		}
		return warming
	}
	for i, d := range a.p.Dimensions {
		warming += 1 / (a.perUnit[i] * float64(max(1, d.Capacity[n])))
	}
	return warming
}

// PaysToMove reports whether v stays, and would pay a fee on a level before rank if it moved.
func (a *Assignment) PaysToMove(v spec.VM, rank spec.Rank) bool {
	for _, i := range a.p.AtomsOf.Of(v) {
		if a.p.Atoms[i].Kind != spec.Moves || a.truth[i] {
			continue
		}
		var fees, none spec.Cost
		addFees(a.p, i, &fees)
		return fees.Compare(&none, rank-1) > 0
	}
	return false
}
