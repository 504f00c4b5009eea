package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// costClauses is what a level of the cost may spend on a totalizer.
const costClauses = 400_000

// level returns numbers that add up to at least the part of a level of the cost
// that a scope bears on. If the encoding is untimed, that is as if nothing waited for room.
func (e *encoding) level(rank spec.Rank, of *scope) (numbers []sat.Number) {
	o := &e.p.Objective
	for _, i := range e.costs.touchedBy(of, &e.base) {
		if c := e.costs.items[i]; c.rank == rank && !e.f.Void() {
			numbers = append(numbers, c.encode(e)...)
		}
	}
	for _, v := range of.vms {
		switch t := e.transition(v); {
		case rank == spec.StopOvers:
			numbers = append(numbers, sat.Weigh(t.second.happens, 1))
		case rank == o.MoveTime && e.p.VMs[v].Keeps():
			numbers = append(numbers, e.time(&t.first), e.time(&t.second))
		}
	}
	if rank == o.Ends {
		for _, v := range of.vms {
			numbers = append(numbers, e.end(spec.ActorOf(v)))
		}
		for _, n := range of.nodes {
			numbers = append(numbers, e.end(spec.NodeActor(n)))
		}
	}
	return numbers
}

// total returns the scope's part of a level of the cost, for limits up to ceiling.
func (e *encoding) total(rank spec.Rank, ceiling int64) *sat.Total {
	return e.f.Total(e.level(rank, e.scope), ceiling, costClauses)
}

func (e *encoding) time(l *leg) sat.Number {
	var times []sat.Step
	for _, o := range l.options {
		times = append(times, sat.Step{Value: int64(o.Time()), Lit: o.lit})
	}
	return e.f.Max(int64(l.leastEnd()), times)
}

// end returns the end of an actor's transition, or 0 if it has none.
func (e *encoding) end(a spec.Actor) sat.Number {
	var ends []sat.Step
	legs := e.legsOf(a)
	if !e.timed {
		return e.f.Max(int64(legs[0].leastEnd()), e.earliestEnds(a))
	}
	// The first leg of a stop-over ends before the second, and so does not matter.
	for _, l := range legs {
		for i := 0; l.end != nil && i < len(l.end.ticks); i++ {
			ends = append(ends, sat.Step{Value: int64(l.end.ticks[i]), Lit: e.f.And(l.happens, l.end.atLeast[i])})
		}
	}
	return e.f.Max(int64(legs[0].leastEnd()), ends)
}

// earliestEnds lists the end of each option if it waited for nothing but nodes to
// boot, or, for a node, to empty.
func (e *encoding) earliestEnds(a spec.Actor) (ends []sat.Step) {
	l := e.legsOf(a)[0]
	for _, o := range l.options {
		start := o.Lead
		if o.To != spec.NoNode && !e.p.Nodes[o.To].Online {
			start = max(start, int(e.p.Nodes[o.To].Duration))
		}
		ends = append(ends, sat.Step{Value: int64(start + o.Length), Lit: o.lit})
	}
	if a.VM != spec.NoVM || len(l.options) == 0 {
		return ends
	}
	for _, v := range e.p.Residents.Of(a.Node) {
		for _, leaves := range e.earliestEnds(spec.ActorOf(v)) {
			ends = append(ends, sat.Step{Value: leaves.Value + int64(l.options[0].Length), Lit: e.f.And(leaves.Lit, l.happens)})
		}
	}
	return ends
}
