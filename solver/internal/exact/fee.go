package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Fees implements spec.CostVisitor.
func (c *encoder) Fees(fees []spec.Fee) {
	for _, fee := range fees {
		c.addCost(cost{fee.Rank, func(e *encoding) []sat.Number {
			return []sat.Number{sat.Weigh(e.lit(fee.Lit), fee.Weight)}
		}}, subject{lits: []spec.Lit{fee.Lit}})
	}
}
