package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A clock is a time in the order encoding (Tamura et al., 2009): a literal for
// each value that it may take, which holds if it is at least that.
type clock struct {
	ticks   []int
	atLeast []sat.Lit
}

func fixed(time int) *clock { return &clock{[]int{time}, []sat.Lit{sat.True}} }

func (e *encoding) newClock(ticks []int) *clock {
	c := fixed(ticks[0])
	for _, tick := range ticks[1:] {
		l := e.f.Var()
		e.f.Add(l.Not(), c.atLeast[len(c.atLeast)-1])
		c.ticks, c.atLeast = append(c.ticks, tick), append(c.atLeast, l)
	}
	return c
}

func (c *clock) plus(delay int) *clock {
	ticks := slices.Clone(c.ticks)
	for i := range ticks {
		ticks[i] += delay
	}
	return &clock{ticks, c.atLeast}
}

func (c *clock) latest() int { return c.ticks[len(c.ticks)-1] }

func (c *clock) value(f *sat.Formula) int {
	i := len(c.ticks) - 1
	for !f.Value(c.atLeast[i]) {
		i--
	}
	return c.ticks[i]
}

// A precedence says that later is at least gap after earlier.
type precedence struct {
	earlier *clock
	gap     int
	later   *clock
}

// precede requires a precedence unless a relaxation literal holds, in a clause per tick.
func (e *encoding) precede(p precedence, relaxation ...sat.Lit) {
	j := 0
	for i, tick := range p.earlier.ticks {
		if tick+p.gap <= p.later.ticks[j] {
			continue
		}
		for j < len(p.later.ticks) && p.later.ticks[j] < tick+p.gap {
			j++
		}
		if j == len(p.later.ticks) {
			e.f.AddUnless(relaxation, p.earlier.atLeast[i].Not())
			return
		}
		e.f.AddUnless(relaxation, p.earlier.atLeast[i].Not(), p.later.atLeast[j])
	}
}

// ensures returns a literal that implies the precedence.
func (e *encoding) ensures(p precedence) sat.Lit {
	switch {
	case p.earlier == p.later:
		return sat.Const(p.gap <= 0)
	case p.earlier.latest()+p.gap <= p.later.ticks[0]:
		return sat.True
	case p.earlier.ticks[0]+p.gap > p.later.latest():
		return sat.False
	}
	l, known := e.precedences[p]
	if !known {
		l = e.f.Var()
		e.precedences[p] = l
		e.precede(p, l.Not())
	}
	return l
}

// chooseTimes gives each leg its clocks.
func (e *encoding) chooseTimes() {
	if e.f.Void() {
		return
	}
	e.precedences = map[precedence]sat.Lit{}
	e.listTicks()
	if e.f.Void() {
		return
	}
	// No end may use more of maxEnds than the other transitions leave.
	slack := e.maxEnds
	e.eachFreeLeg(func(l *leg) { slack -= int64(l.leastEnd()) })
	e.eachFreeLeg(func(l *leg) {
		if latest := e.horizon; len(l.options) > 0 && !e.f.Void() {
			if e.limitEnds {
				own := l.leastEnd()
				if l.options[0].Leg == spec.FromStop {
					own = e.transition(l.options[0].VM).first.leastEnd()
				}
				latest = min(latest, int(slack)+own)
			}
			e.timeLeg(l, latest)
		}
	})
	for _, v := range e.vms {
		if t := e.transition(v); t.second.start != nil {
			e.precede(precedence{t.first.end, 0, t.second.start}, t.second.happens.Not())
		}
	}
}

// leastEnd returns what the leg adds to the sum of ends for sure.
func (l *leg) leastEnd() int {
	if l.happens != sat.True || len(l.options) == 0 || l.options[0].Leg == spec.FromStop {
		return 0
	}
	least := spec.Never
	for _, o := range l.options {
		least = min(least, o.Time())
	}
	return least
}

func (e *encoding) timeLeg(l *leg, latest int) {
	var ways grouped[spec.Way]
	shortest := spec.Never
	for _, o := range l.options {
		ways.add(o.Way, o.lit)
		shortest = min(shortest, o.Length)
	}
	l.start = e.newClock(e.between(0, latest-shortest))
	if l.end = l.start.plus(shortest); len(ways.keys) > 1 {
		l.end = e.newClock(e.between(shortest, latest))
	}
	origin := fixed(0)
	e.precede(precedence{l.start, 0, origin}, l.happens)
	for _, way := range ways.keys {
		unused := e.f.Or(ways.lits[way]...).Not()
		e.precede(precedence{origin, way.Lead, l.start}, unused)
		e.precede(precedence{l.start, way.Length - latest, origin}, unused)
		if len(ways.keys) > 1 {
			e.precede(precedence{l.start, way.Length, l.end}, unused)
			e.precede(precedence{l.end, -way.Length, l.start}, unused)
		}
	}
}
