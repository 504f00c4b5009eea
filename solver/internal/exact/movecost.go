package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// MoveCosts implements spec.CostVisitor.
func (c *encoder) MoveCosts(costs []spec.MoveCost) {
	for _, move := range costs {
		for i := range c.p.VMs {
			v, t := spec.VM(i), &c.p.VMs[i]
			if !t.Keeps() {
				continue
			}
			c.addCost(cost{move.Rank, func(e *encoding) []sat.Number {
				var prices []sat.Step
				for n, present := range e.finalStays(v) {
					if n != t.Source {
						prices = append(prices, sat.Step{Value: move.Of(v, n), Lit: present})
					}
				}
				return []sat.Number{e.f.OneOf(prices)}
			}}, subject{vms: []spec.VM{v}})
		}
	}
}
