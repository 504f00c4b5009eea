package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Pools implements spec.TermVisitor.
func (c *encoder) Pools(pools []spec.Pool) {
	for i := range pools {
		pool := &pools[i]
		nodes, d := pool.Nodes.Elements(), c.p.Dimensions[pool.Dimension]
		c.addRule(rule{guard: pool.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			stays := e.staysOn(nodes...)
			e.limitFinalLoad(stays, d, pool.Limit, relaxation)
			if pool.Continuous {
				e.limitLoad(stays, d, pool.Limit, pool.Slack, relaxation)
			}
		}}, subject{nodes: nodes, lits: litsOf(pool.Slack)})
	}
}
