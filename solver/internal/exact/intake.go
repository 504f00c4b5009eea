package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Intakes implements spec.TermVisitor.
func (c *encoder) Intakes(intakes []spec.Intake) {
	for i := range intakes {
		t := &intakes[i]
		c.addRule(rule{guard: t.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			arrivals := slices.DeleteFunc(e.staysOn(t.Node), func(s stay) bool { return c.p.VMs[s.vm].Home() == t.Node })
			e.limitFinalLoad(arrivals, c.p.Dimensions[t.Dimension], t.Limit, relaxation)
		}}, subject{nodes: []spec.Node{t.Node}})
	}
}
