package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func (c *encoder) addCumulatives() {
	for i := range c.p.Cumulatives {
		term := &c.p.Cumulatives[i]
		about := subjectOf(collect(term.Uses, func(u spec.Use) spec.Actor { return u.Actor }))
		about.lits = litsOf(term.Slack)
		c.addRule(rule{guard: term.Guard, timed: true, encode: func(e *encoding, relaxation []sat.Lit) { e.cumulative(term, relaxation) }}, about)
	}
}

func (e *encoding) cumulative(term *spec.Cumulative, relaxation []sat.Lit) {
	var holdings []holding
	add := func(h holding) {
		h.group = len(holdings)
		holdings = append(holdings, h)
	}
	limit := term.Limit - term.Initial
	for _, use := range term.Uses {
		both := min(use.Raise, use.Lower)
		for _, l := range e.legsOf(use.Actor) {
			if l.start == nil {
				continue
			}
			add(holding{present: l.happens, amount: both, from: l, until: l})
			add(holding{present: l.happens, amount: use.Raise - both, from: l})
			// What a leg lowers for good is part of the initial load until it ends.
			add(holding{present: l.happens, amount: use.Lower - both, until: l})
			add(holding{present: l.happens.Not(), amount: use.Lower - both})
			limit += use.Lower - both
		}
	}
	holdings = e.withheld(holdings, term.Slack)
	e.endWithin(holdings, limit, relaxation)
	e.within(holdings, limit, relaxation)
}
