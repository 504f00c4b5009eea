package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// costClauses is what a level of the cost may spend on a totalizer.
const costClauses = 400_000

// cost returns a level of the cost, less its base, for limits up to ceiling. The encoding must be
// of the whole problem. If it is untimed, the cost is as if nothing waited for room.
func (e *encoding) cost(rank spec.Rank, ceiling int64) *sat.Total {
	o := &e.p.Objective
	var numbers []sat.Number
	for _, fee := range o.Fees {
		if fee.Rank == rank {
			numbers = append(numbers, sat.Weigh(e.lit(fee.Lit), fee.Weight))
		}
	}
	for i := range o.Excesses {
		if o.Excesses[i].Rank == rank {
			numbers = append(numbers, e.excess(&o.Excesses[i])...)
		}
	}
	for _, v := range e.vms {
		switch j := e.journey(v); {
		case rank == spec.StopOvers:
			numbers = append(numbers, sat.Weigh(j.second.happens, 1))
		case rank == o.MoveTime && e.p.VMs[v].Keeps():
			numbers = append(numbers, e.time(&j.first), e.time(&j.second))
		}
	}
	if rank == o.Ends {
		for _, v := range e.vms {
			numbers = append(numbers, e.end(spec.ActorOf(v)))
		}
		for _, n := range e.nodes {
			numbers = append(numbers, e.end(spec.NodeActor(n)))
		}
	}
	return e.f.Total(numbers, ceiling, costClauses)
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

// excess returns numbers that add up to at least an excess. The units of load past
// the free ones are counted in binary, but for the first, which is part paid for.
func (e *encoding) excess(x *spec.Excess) (cost []sat.Number) {
	stays, _ := e.staysOn(x.Node)
	d := e.p.Dimensions[x.Dimension]
	load := finalLoad(stays, d)
	var heaviest int64
	for _, n := range load {
		if len(n) > 0 {
			heaviest += n[0].Value
		}
	}
	over, limit := min(heaviest, d.Final[x.Node])-x.Free(), x.Free()
	if over <= 0 {
		return nil
	}
	buy := func(l sat.Lit, units, price int64) {
		cost, load, limit = append(cost, sat.Weigh(l, price)), append(load, sat.Weigh(l.Not(), units)), limit+units
	}
	first := e.f.Var()
	buy(first, 1, x.Of(x.Free()+1))
	for units := int64(1); units < over; units *= 2 {
		bit := e.f.Var()
		e.f.Add(bit.Not(), first)
		buy(bit, units, units*x.Price)
	}
	e.f.AtMost(load, limit)
	return cost
}
