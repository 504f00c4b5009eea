package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// PairCosts implements spec.CostVisitor.
func (c *encoder) PairCosts(costs []spec.PairCost) {
	for i := range costs {
		distances := &costs[i]
		for _, pair := range distances.Pairs {
			c.addCost(cost{distances.Rank, func(e *encoding) []sat.Number {
				var prices []sat.Step
				for a, onA := range e.finalStays(pair.A) {
					for b, onB := range e.finalStays(pair.B) {
						if distance := distances.Between(a, b); distance > 0 {
							prices = append(prices, sat.Step{Value: pair.Weight * distance, Lit: e.f.And(onA, onB)})
						}
					}
				}
				return []sat.Number{e.f.OneOf(prices)}
			}}, subject{vms: []spec.VM{pair.A, pair.B}})
		}
	}
}
