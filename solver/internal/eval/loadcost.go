package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// loadCosts evaluates the prices of several loads of a node together.
type loadCosts struct {
	a  *Assignment
	at spec.Lists[spec.Node, loadCost]
}

type loadCost struct {
	rank   spec.Rank
	prices []spec.Price
	// over is the priced load less the allowance.
	over int64
}

// LoadCosts implements spec.CostVisitor.
func (b builder) LoadCosts(list []spec.LoadCost) {
	if len(list) == 0 {
		return
	}
	costs := make([]loadCost, len(list))
	for i, c := range list {
		costs[i] = loadCost{c.Rank, c.Prices, -c.Allowance}
		var typical float64
		for _, price := range c.Prices {
			costs[i].over += price.Amount * b.load(c.Node, price.Dimension)
			typical = max(typical, float64(max(price.Amount, -price.Amount))/b.perUnit[price.Dimension])
		}
		b.cost[c.Rank] += max(0, costs[i].over)
		b.noteGradual(c.Rank, typical)
	}
	b.addCost(&loadCosts{b.Assignment, spec.ListsOf(len(b.p.Nodes), func(add func(spec.Node, loadCost)) {
		for i, c := range list {
			add(c.Node, costs[i])
		}
	})})
}

func (c *loadCost) of(sizes []int64) (amount int64) {
	for _, price := range c.prices {
		amount += price.Amount * sizes[price.Dimension]
	}
	return amount
}

func (e *loadCosts) LoadDelta(change *loadChange, d *Delta) {
	list := e.at.Of(change.node)
	e.a.Work += len(list)
	for i := range list {
		c := &list[i]
		d.Cost[c.rank] += max(0, c.over+c.of(change.sizes)) - max(0, c.over)
	}
}

func (e *loadCosts) Count(v spec.VM, n spec.Node, sign int64) {
	list := e.at.Of(n)
	for i := range list {
		list[i].over += sign * list[i].of(e.a.Sizes(v))
	}
}

// MayRelieve is true of any VM, since a price may be negative.
func (*loadCosts) MayRelieve(spec.VM) bool { return true }

// Sample lists the guests of a node that pays, and one VM that might come to it.
func (e *loadCosts) Sample(c *Candidates) {
	for n := range c.sample(len(e.a.p.Nodes)) {
		for _, cost := range e.at.Of(spec.Node(n)) {
			if cost.over > 0 {
				c.addAnyVM()
				c.addGuests(spec.Node(n))
				return
			}
		}
	}
}
