package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Sums implements spec.TermVisitor.
func (c *encoder) Sums(sums []spec.Sum) {
	for i := range sums {
		sum := &sums[i]
		c.addRule(rule{guard: sum.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			weights := collect(sum.Lits, func(w spec.Weighted) sat.Number { return sat.Weigh(e.lit(w.Lit), w.Weight) })
			e.f.Spend(len(weights) / 2)
			e.f.AtMost(weights, sum.Limit, relaxation...)
		}}, subject{lits: litsOf(sum.Lits)})
	}
}
