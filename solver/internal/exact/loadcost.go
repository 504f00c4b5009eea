package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// LoadCosts implements spec.CostVisitor.
func (c *encoder) LoadCosts(costs []spec.LoadCost) {
	for i := range costs {
		load := &costs[i]
		c.addCost(cost{load.Rank, func(e *encoding) []sat.Number {
			over := sat.Linear{Constant: -load.Allowance}
			for _, s := range e.staysOn(load.Node) {
				for k := 0; k < len(load.Prices) && s.final(); k++ {
					over.Add(s.present, load.Prices[k].Amount*c.p.Dimensions[load.Prices[k].Dimension].After[s.vm])
				}
			}
			largest := e.f.Largest(over, sat.Linear{})
			return largest.Numbers()
		}}, subject{nodes: []spec.Node{load.Node}})
	}
}
