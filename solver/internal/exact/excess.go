package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Excesses implements spec.CostVisitor.
func (c *encoder) Excesses(excesses []spec.Excess) {
	for i := range excesses {
		x := &excesses[i]
		c.addCost(cost{x.Rank, func(e *encoding) []sat.Number { return e.excess(x) }}, subject{nodes: []spec.Node{x.Node}})
	}
}

// excess counts in binary the units of load past those that are free or certain.
// The first stands apart, since it may be part paid for.
func (e *encoding) excess(x *spec.Excess) []sat.Number {
	d := e.p.Dimensions[x.Dimension]
	certain, others, most := e.finalLoad(e.staysOn(x.Node), d)
	paid := max(certain, x.Free())
	cost := []sat.Number{sat.Weigh(sat.True, x.Of(certain))}
	over := min(most, d.Final[x.Node]) - paid
	if over <= 0 {
		return cost
	}
	load, limit := numbers(others), paid-certain
	buy := func(l sat.Lit, units, price int64) {
		cost, load, limit = append(cost, sat.Weigh(l, price)), append(load, sat.Weigh(l.Not(), units)), limit+units
	}
	first := e.f.Var()
	buy(first, 1, x.Of(paid+1)-x.Of(certain))
	for units := int64(1); units < over; units *= 2 {
		bit := e.f.Var()
		e.f.Add(bit.Not(), first)
		buy(bit, units, units*x.Price)
	}
	e.f.AtMost(load, limit)
	return cost
}
