package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func (c *encoder) addOrders() {
	for _, o := range c.p.Orders {
		c.addRule(rule{guard: o.Guard, timed: true, encode: func(e *encoding, relaxation []sat.Lit) {
			for _, earlier := range e.moments(o.Earlier, false) {
				for _, later := range e.moments(o.Later, false) {
					e.precede(precedence{earlier.time, o.Gap, later.time}, slices.Concat(relaxation, earlier.relaxation, later.relaxation)...)
				}
			}
		}}, subjectOf([]spec.Actor{o.Earlier.Actor, o.Later.Actor}))
	}
}

// A moment is what an instant is, unless a relaxation literal holds.
type moment struct {
	time       *clock
	relaxation []sat.Lit
}

// moments finds an instant. Of a stop-over, the start is the first leg's unless lastLeg is set.
func (e *encoding) moments(i spec.Instant, lastLeg bool) (moments []moment) {
	if i.Actor == spec.Origin() {
		return []moment{{time: fixed(0)}}
	}
	legs := e.legsOf(i.Actor)
	if !i.End && !lastLeg {
		legs = legs[:1]
	}
	for k, l := range legs {
		m := moment{l.start, []sat.Lit{l.happens.Not()}}
		if i.End {
			m.time = l.end
		}
		if k+1 < len(legs) {
			m.relaxation = append(m.relaxation, legs[k+1].happens)
		}
		if m.time != nil {
			moments = append(moments, m)
		}
	}
	return moments
}
