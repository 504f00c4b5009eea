package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// addSyncs ties the instants of each Sync to a clock that they have in common.
func (c *encoder) addSyncs() {
	for _, s := range c.p.Syncs {
		c.addRule(rule{guard: s.Guard, timed: true, encode: func(e *encoding, relaxation []sat.Lit) {
			common := e.newClock(e.ticks)
			for _, instant := range s.Instants {
				for _, m := range e.moments(instant, true) {
					unless := slices.Concat(relaxation, m.relaxation)
					e.precede(precedence{m.time, 0, common}, unless...)
					e.precede(precedence{common, 0, m.time}, unless...)
				}
			}
		}}, subjectOf(collect(s.Instants, func(i spec.Instant) spec.Actor { return i.Actor })))
	}
}
