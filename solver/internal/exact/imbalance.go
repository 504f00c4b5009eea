package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// mostLoads bounds the distinct loads that a node may end with in an encoding.
const mostLoads = 1 << 12

// Imbalances implements spec.CostVisitor.
func (c *encoder) Imbalances(imbalances []spec.Imbalance) {
	for i := range imbalances {
		x := &imbalances[i]
		c.addCost(cost{x.Rank, func(e *encoding) []sat.Number { return e.imbalance(x) }}, subject{nodes: []spec.Node{x.Node}})
	}
}

// imbalance has a literal for each load that the node may end with, since its price is not linear.
func (e *encoding) imbalance(x *spec.Imbalance) []sat.Number {
	d := e.p.Dimensions[x.Dimension]
	certain, others, _ := e.finalLoad(e.staysOn(x.Node), d)
	loads := []sat.Step{{Value: certain, Lit: sat.True}}
	for _, stay := range others {
		var next grouped[int64]
		for _, load := range loads {
			next.add(load.Value, e.f.And(load.Lit, stay.Lit.Not()))
			if more := load.Value + stay.Value; more <= d.Final[x.Node] {
				next.add(more, e.f.And(load.Lit, stay.Lit))
			}
		}
		if len(next.keys) > mostLoads {
			e.f.Abandon()
		}
		if e.f.Void() {
			return nil
		}
		loads = collect(next.keys, func(load int64) sat.Step { return sat.Step{Value: load, Lit: e.f.Or(next.lits[load]...)} })
	}
	return []sat.Number{e.f.OneOf(collect(loads, func(load sat.Step) sat.Step { return sat.Step{Value: x.Of(load.Value), Lit: load.Lit} }))}
}
