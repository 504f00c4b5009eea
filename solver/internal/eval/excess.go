package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// excesses evaluates the prices of nodes' loads.
type excesses struct {
	a  *Assignment
	at spec.Lists[spec.Node, excess]
}

type excess struct {
	spec.Excess
	final int64 // the node's capacity, from which its room gives its load
}

// Excesses implements spec.CostVisitor.
func (b builder) Excesses(list []spec.Excess) {
	if len(list) == 0 {
		return
	}
	for i := range list {
		x := &list[i]
		b.cost[x.Rank] += x.Of(b.load(x.Node, x.Dimension))
		b.typical[x.Rank].add(float64(x.Price) / b.perUnit[x.Dimension])
		b.chargeAbove(x.Node, x.Dimension, x.Free())
	}
	b.addCost(&excesses{b.Assignment, spec.ListsOf(len(b.p.Nodes), func(add func(spec.Node, excess)) {
		for _, x := range list {
			add(x.Node, excess{x, b.p.Dimensions[x.Dimension].Final[x.Node]})
		}
	})})
}

func (e *excesses) LoadDelta(c *loadChange, d *Delta) {
	room, list, sizes := e.a.Room(c.node), e.at.Of(c.node), c.sizes
	e.a.Work += len(list) / 2
	for i := range list {
		x := &list[i]
		load := x.final - room[x.Dimension]
		d.Cost[x.Rank] += x.Of(load+sizes[x.Dimension]) - x.Of(load)
	}
}

func (e *excesses) Sample(c *Candidates) {
	for n := range c.sample(len(e.a.p.Nodes)) {
		if e.a.PaysForLoad(spec.Node(n)) {
			c.addGuests(spec.Node(n))
			return
		}
	}
}

// PaysForLoad reports whether the load of n costs anything.
func (c *capacity) PaysForLoad(n spec.Node) bool {
	if c.reserve == nil {
		return false
	}
	reserve := c.reserve[int(n)*c.width:]
	for d, room := range c.Room(n) {
		if reserve[d] > 0 && room < reserve[d] {
			return true
		}
	}
	return false
}
