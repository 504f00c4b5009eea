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

// enforce requires a precedence unless an excuse holds, in a clause per tick.
func (e *encoding) enforce(p precedence, excuses ...sat.Lit) {
	clause := append([]sat.Lit{0, 0}, excuses...)
	j := 0
	for i, tick := range p.earlier.ticks {
		if tick+p.gap <= p.later.ticks[j] {
			continue
		}
		for j < len(p.later.ticks) && p.later.ticks[j] < tick+p.gap {
			j++
		}
		if clause[0], clause[1] = p.earlier.atLeast[i].Not(), sat.False; j == len(p.later.ticks) {
			e.f.Add(clause...)
			return
		}
		clause[1] = p.later.atLeast[j]
		e.f.Add(clause...)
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
	l, known := e.ordering[p]
	if !known {
		l = e.f.Var()
		e.ordering[p] = l
		e.enforce(p, l.Not())
	}
	return l
}

// maxTicks bounds the distinct times of an encoding.
const maxTicks = 1 << 13

// chooseTimes gives each leg its clocks.
func (e *encoding) chooseTimes() {
	if e.listTicks(); e.f.Void() {
		return
	}
	// No end may use more of the budget than the other transitions leave.
	slack := e.endsBudget
	e.eachFreeLeg(func(l *leg) { slack -= int64(l.leastEnd()) })
	e.eachFreeLeg(func(l *leg) {
		if latest := e.horizon; len(l.options) > 0 && !e.f.Void() {
			if e.endsBudget >= 0 {
				own := l.leastEnd()
				if l.options[0].Leg == spec.FromStop {
					own = e.journey(l.options[0].VM).first.leastEnd()
				}
				latest = min(latest, int(slack)+own)
			}
			e.timeLeg(l, latest)
		}
	})
	for _, v := range e.vms {
		if j := e.journey(v); j.second.start != nil {
			e.enforce(precedence{j.first.end, 0, j.second.start}, j.second.happens.Not())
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
	e.enforce(precedence{l.start, 0, origin}, l.happens)
	for _, way := range ways.keys {
		unused := e.f.Or(ways.lits[way]...).Not()
		e.enforce(precedence{origin, way.Lead, l.start}, unused)
		if e.enforce(precedence{l.start, way.Length - latest, origin}, unused); len(ways.keys) > 1 {
			e.enforce(precedence{l.start, way.Length, l.end}, unused)
			e.enforce(precedence{l.end, -way.Length, l.start}, unused)
		}
	}
}

// listTicks finds the times that matter. A schedule can be moved earlier until
// each time follows from a fixed one by a chain of distinct tasks and gaps, so
// sums of those suffice, however long the durations are.
func (e *encoding) listTicks() {
	anchors, links := []int{0}, [][]int(nil)
	for _, tasks := range e.baseTasks {
		for _, t := range tasks {
			anchors = append(anchors, t.Start, t.End())
		}
	}
	// A chain runs backward through a task whose end is bound to another instant.
	backward := map[spec.Actor]bool{}
	for _, o := range e.p.Orders {
		if !e.free(o.Later.Actor) {
			continue
		}
		if backward[o.Later.Actor] = backward[o.Later.Actor] || o.Later.End; o.Gap != 0 {
			links = append(links, []int{o.Gap})
		}
	}
	for _, s := range e.p.Syncs {
		for _, instant := range s.Instants {
			backward[instant.Actor] = backward[instant.Actor] || instant.End
		}
	}
	e.eachFreeLeg(func(l *leg) {
		var lengths []int
		for _, o := range l.options {
			if anchors, lengths = append(anchors, o.Lead), append(lengths, o.Length); backward[o.Actor] {
				lengths = append(lengths, -o.Length)
			}
		}
		if len(lengths) > 0 {
			links = append(links, distinct(lengths))
		}
	})
	e.ticks = distinct(anchors)
	forth, back := slices.Max(anchors), 0
	for _, link := range links {
		forth, back = forth+max(0, slices.Max(link)), back-min(0, slices.Min(link))
	}
	enough := min(forth, e.p.MaxEnd)
	if e.endsBudget >= 0 {
		enough = min(enough, int(e.endsBudget))
	}
	e.truncated, e.horizon = e.horizon < enough, min(e.horizon, enough)
	for _, link := range links {
		sums := e.ticks
		for _, length := range link {
			for _, tick := range e.ticks {
				if tick+length <= e.horizon+back {
					sums = append(sums, tick+length)
				}
			}
		}
		if e.ticks = distinct(sums); len(e.ticks) > 4*maxTicks || len(e.between(0, e.horizon)) > maxTicks {
			e.f.Abandon()
		}
		if e.f.Void() {
			return
		}
	}
	e.ticks = e.between(0, e.horizon)
}

// between returns the ticks from first to last, or first alone if there are none.
func (e *encoding) between(first, last int) []int {
	i, _ := slices.BinarySearch(e.ticks, first)
	j, _ := slices.BinarySearch(e.ticks, last+1)
	if i >= j {
		return []int{first}
	}
	return e.ticks[i:j]
}

func distinct(values []int) []int {
	slices.Sort(values)
	return slices.Compact(values)
}
