package search

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Among plans of equal cost, the best leaves the receiving nodes as cool as it can.

// spreadsLoad reports whether that holds: it does not if online nodes cost something.
func (s *Search) spreadsLoad() bool {
	return s.uses(Cooling) && !slices.ContainsFunc(s.p.Objective.Fees, func(fee spec.Fee) bool {
		return s.p.Atoms[fee.Lit.Atom()].Kind == spec.Online
	})
}

// insertCool places an unplaced VM on the coolest host that violates nothing and on which
// it need not wait, and reports whether there is one.
func (s *Search) insertCool(v spec.VM, h *heatOrder) bool {
	a, floor := s.a, s.a.Floor(v)
	_, priced := a.ImbalanceRank()
	for n := range s.coolHosts(v, h, math.Inf(1)) {
		d := a.Probe(v, n)
		if a.Worsens(d, eval.NoTerm) || !priced && a.Price(d) > floor+negligible {
			continue
		}
		// A priced heat outranks the wait for a channel.
		arrival, possible := a.Arrive(v, n, 0)
		if possible && (arrival.Wait == 0 || priced && arrival.Wait <= arrival.Queue) {
			a.Commit(eval.Move(v, eval.Direct(n, arrival.Way)))
			h.update(n)
			s.cooled[v] = n
			return true
		}
	}
	return false
}

// asInsertedCool reports whether the VMs that move are just those of insertCool, to the same hosts.
func (s *Search) asInsertedCool(solution *spec.Solution) bool {
	movers := 0
	for i := range solution.Tasks {
		if t := &solution.Tasks[i]; t.VM != spec.NoVM {
			movers++
			if host, inserted := s.cooled[t.VM]; !inserted || host != t.To {
				return false
			}
		}
	}
	return movers == len(s.cooled) || movers == 0
}

// Cool returns the solution with its VMs on cooler hosts, wherever that costs nothing.
func (s *Search) Cool(solution *spec.Solution) *spec.Solution {
	if !s.spreadsLoad() || s.asInsertedCool(solution) {
		return solution
	}
	limit := s.Work() + coolWork + coolTaskWork*len(solution.Tasks) + 16*len(s.p.Nodes)
	stop := func() bool { return s.Work() > limit || s.stop() }
	return s.descend(solution, func(yield func(eval.Change) bool) { s.coolings(stop, yield) }, stop)
}

// coolings yields moves of the VMs that move anyway, those on the hottest hosts first.
func (s *Search) coolings(stop func() bool, yield func(eval.Change) bool) {
	a, h := s.a, s.orderByHeat()
	movers := make([]uint64, 0, len(a.Movers()))
	for _, v := range a.Movers() {
		movers = append(movers, h.keys[a.Host(v)]&^math.MaxUint32|uint64(v))
	}
	slices.Sort(movers)
	for _, key := range slices.Backward(movers) {
		v := spec.VM(uint32(key))
		from := a.Host(v)
		if stop() {
			return
		}
		if at, found := s.cooling(v, h); found {
			yield(eval.Move(v, at))
			h.update(from)
			h.update(at.Node)
		}
	}
}

// cooling finds a cooler host for a mover, that seems to cost no more.
func (s *Search) cooling(v spec.VM, h *heatOrder) (_ eval.Spot, found bool) {
	a, now, mark, before := s.a, s.a.Spot(v), s.a.Mark(), s.a.Cost()
	if now.Via != spec.NoNode {
		return now, false
	}
	defer a.Rollback(mark)
	var current eval.Arrival
	for n := range s.coolHosts(v, h, a.Heat(now.Node, spec.NoVM)) {
		if a.Mark() == mark {
			a.Unplace(v)
			current, _ = a.Arrive(v, now.Node, math.Inf(1))
		}
		rest, d := a.Cost(), a.Probe(v, n)
		if cost := rest.Plus(&d.Cost); before.Less(&cost) || a.Worsens(d, eval.NoTerm) {
			continue
		}
		arrival, possible := a.Arrive(v, n, math.Inf(1))
		if possible && arrival.Way.Time() <= now.Way.Time() && delay(arrival) <= delay(current) {
			return eval.Direct(n, arrival.Way), true
		}
	}
	return now, false
}

// delay is the wait of an arrival if its queues are served side by side: the slowest decides.
func delay(arrival eval.Arrival) float64 {
	if arrival.Wait > arrival.Queue {
		return arrival.Wait
	}
	return arrival.LongestQueue
}
