package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Tidy returns the solution without what it can spare at no cost: a move, a switch
// of power, a stop-over, a re-instantiation in place of a migration, a broken wish.
// Its work is bounded and it ignores Stop, so that it can follow an interruption.
func (s *Search) Tidy(solution *spec.Solution) *spec.Solution {
	const work = 2_000_000
	limit := s.Work() + work + 100*len(solution.Tasks)
	defer func(stop func() bool) { s.stop = stop }(s.stop)
	s.stop = func() bool { return false } // for the scheduler
	return s.descend(solution, s.economies, func() bool { return s.Work() > limit })
}

// Settle is Tidy, and goes on until no stop-over is needless and no single move lowers
// what the loads cost. A cluster in that state is Settled.
func (s *Search) Settle(solution *spec.Solution) *spec.Solution {
	if _, evens := s.a.ImbalanceRank(); !evens && !s.a.PricesLoads() && solution.Cost[spec.StopOvers] == 0 {
		return s.Tidy(solution)
	}
	return s.descend(solution, func(yield func(eval.Change) bool) {
		s.economies(yield)
		s.reliefs(yield)
		s.evenings(yield)
	}, s.stop)
}

// Settled reports whether some load costs something, and yet nothing must change and
// no single move lowers it. The search must not have begun.
func (s *Search) Settled() bool {
	if !s.a.Valid() || len(s.p.Changing) > 0 || !s.Uneven() && !slices.ContainsFunc(s.p.AllNodes, s.a.PaysForLoad) {
		return false
	}
	for range s.reliefs {
		return false
	}
	for range s.evenings {
		return false
	}
	return true
}

// Uneven reports whether the first level of the cost that is above its floor prices an imbalance.
func (s *Search) Uneven() bool {
	rank, priced := s.a.ImbalanceRank()
	cost := s.a.Cost()
	return priced && cost.Compare(&s.bound.Floor, rank-1) <= 0 && cost[rank] > s.bound.Floor[rank]
}

// descend makes the changes that leave the plan valid and no worse, until there are none.
func (s *Search) descend(solution *spec.Solution, changes func(yield func(eval.Change) bool), stop func() bool) *spec.Solution {
	a, upper := s.a, s.p.Objective.TimeRank()-1
	keep := func() bool {
		tidier := s.retime(solution)
		if tidier == nil || solution.Cost.Less(&tidier.Cost) {
			return false
		}
		solution = tidier
		return true
	}
	// One schedule for all the changes is nearly always enough.
	for _, singly := range []bool{false, true} {
		s.adopt(solution)
		if !singly {
			s.tightenVariables()
		}
		for made := -1; made < a.Mark(); {
			made = a.Mark()
			for c := range changes {
				if stop() {
					continue // economies cannot be broken off
				}
				mark, before := a.Mark(), a.Cost()
				a.Commit(c)
				// A change that takes longer by itself may still spare others a wait.
				after := a.Cost()
				if !a.Valid() || before.Compare(&after, upper) < 0 || (singly || before.Less(&after)) && !keep() {
					a.Rollback(mark)
				}
			}
		}
		if singly || a.Mark() == 0 || keep() || stop() {
			break
		}
	}
	return solution
}

// economies yields the changes that would each spare the plan something. It ignores what yield returns.
func (s *Search) economies(yield func(eval.Change) bool) {
	p, a := s.p, s.a
	for _, v := range slices.Clone(a.Movers()) {
		at, source := a.Spot(v), p.VMs[v].Source
		if s.mayStay(v) && (at.Node == source || a.HasRoom(source, a.Sizes(v))) {
			yield(eval.Move(v, a.Home(v)))
		}
		if a.Spot(v) == at && at.Node != source && (at.Via != spec.NoNode || at.Way.Copies()) {
			way, err := s.ways.Migration(v, source, at.Node)
			if err == nil && (at.Via != spec.NoNode || way.Time() <= at.Way.Time()) {
				yield(eval.Move(v, eval.Direct(at.Node, way)))
			}
		}
	}
	for _, n := range slices.Clone(a.Switched()) {
		if p.Nodes[n].Free() && a.Empty(n) {
			yield(eval.Flip(a.Idle(n)))
		}
	}
	for x := range a.PaidVariables(spec.Wishes) {
		yield(eval.Flip(x))
	}
}

// reliefs yields, for each VM on a node whose load costs something, the move that
// violates nothing and lowers the cost most, if there is one.
func (s *Search) reliefs(yield func(eval.Change) bool) {
	for _, n := range s.p.AllNodes {
		if !s.a.PaysForLoad(n) {
			continue
		}
		for _, v := range slices.Clone(s.a.Guests(n)) {
			if s.stop() {
				return
			}
			at, found := s.relief(v)
			if found && !yield(eval.Move(v, at)) {
				return
			}
		}
	}
}

func (s *Search) relief(v spec.VM) (best eval.Spot, found bool) {
	a, upper := s.a, s.p.Objective.TimeRank()-1
	if !a.Movable(v) {
		return best, false
	}
	mark, least := a.Mark(), a.Cost()
	defer a.Rollback(mark)
	from := a.Unplace(v)
	rest, sizes := a.Cost(), a.Sizes(v)
	if rest.Compare(&least, upper) >= 0 || from == a.Home(v) && a.MayNotMove(v) {
		return best, false
	}
	a.Work += len(s.p.Candidates(v)) / 2
	for _, n := range s.p.Candidates(v) {
		if n == from.Node || !a.HasRoom(n, sizes) || !s.p.Allows(v, n) {
			continue
		}
		d := a.Probe(v, n)
		cost := rest.Plus(&d.Cost)
		if cost.Compare(&least, upper) >= 0 || a.Worsens(d, eval.NoTerm) {
			continue
		}
		if at, possible := s.spotOn(v, n); possible {
			best, found, least = at, true, cost
		}
	}
	return best, found
}
