package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// excesses evaluates the prices of nodes' loads.
type excesses struct {
	a  *Assignment
	at spec.Lists[spec.Node, excess]
}

type excess struct {
	// over is the priced load less the allowance.
	price, over     int64
	dimension, rank int32
}

// Excesses implements spec.CostVisitor.
func (b builder) Excesses(list []spec.Excess) {
	if len(list) == 0 {
		return
	}
	for i := range list {
		x := &list[i]
		b.cost[x.Rank] += x.Of(b.load(x.Node, x.Dimension))
		b.noteGradual(x.Rank, float64(x.Price)/b.perUnit[x.Dimension])
		b.chargeAbove(x.Node, x.Dimension, x.Free())
	}
	b.addCost(&excesses{b.Assignment, spec.ListsOf(len(b.p.Nodes), func(add func(spec.Node, excess)) {
		for _, x := range list {
			add(x.Node, excess{x.Price, x.Price*b.load(x.Node, x.Dimension) - x.Allowance, int32(x.Dimension), int32(x.Rank)})
		}
	})})
}

func (e *excesses) LoadDelta(c *loadChange, d *Delta) {
	list, sizes := e.at.Of(c.node), c.sizes
	e.a.Work += len(list) / 8
	// Adding up in a register, for as long as the rank is the same, is twice as quick.
	var sum int64
	for i, x := range list {
		sum += max(0, x.over+x.price*sizes[x.dimension]) - max(0, x.over)
		if i+1 == len(list) || list[i+1].rank != x.rank {
			d.Cost[x.rank] += sum
			sum = 0
		}
	}
}

func (e *excesses) Count(v spec.VM, n spec.Node, sign int64) {
	list, sizes := e.at.Of(n), e.a.Sizes(v)
	for i := range list {
		list[i].over += sign * list[i].price * sizes[list[i].dimension]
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
