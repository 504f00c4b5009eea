package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// exchanges is what the shift and the swap have learned.
type exchanges struct {
	// unforeseen is, by level, the most that an exchange has saved beyond what the loads foretold.
	unforeseen spec.Cost
	made       int
}

// shift moves a VM to a random node that has the room.
func (s *Search) shift() bool { return s.proposeExchange(false) }

// swap has two VMs trade hosts.
func (s *Search) swap() bool { return s.proposeExchange(true) }

// proposeExchange draws exchanges for one VM until one is valid and within the ceiling.
func (s *Search) proposeExchange(swaps bool) bool {
	v, found := s.drawCostly()
	if !found {
		return false
	}
	nodes := s.p.Candidates(v)
	for range exchangeDraws {
		n, guest := draw(s, nodes), spec.NoVM
		switch {
		case swaps && (!s.a.HasCosts() || s.oneIn(2)) && len(s.a.Movers()) > 0:
			guest = draw(s, s.a.Movers())
			n = s.a.Host(guest)
		case swaps && len(s.a.Guests(n)) > 0:
			guest = draw(s, s.a.Guests(n))
		}
		if n != s.a.Host(v) && s.tryExchange(eval.Exchange{VM: v, To: n, Guest: guest}) {
			return true
		}
	}
	return false
}

// tryExchange commits one that violates no term and keeps within the ceiling. Most fail
// on the two loads alone, and are never made.
func (s *Search) tryExchange(e eval.Exchange) bool {
	const calibration = 64
	a, x, ceiling := s.a, &s.walk.exchanges, &s.walk.ceiling
	d := a.ProbeLoads(e)
	if a.Worsens(d, eval.NoTerm) {
		return false
	}
	foretold, hoped := a.Cost(), a.Cost()
	for rank := range foretold {
		foretold[rank] += d.Cost[rank]
		hoped[rank] = foretold[rank] - x.unforeseen[rank]
	}
	if x.made >= calibration && ceiling.Less(&hoped) {
		return false
	}
	mark := a.Mark()
	if !s.exchange(e) {
		return false
	}
	x.made++
	cost := a.Cost()
	for rank := range cost {
		x.unforeseen[rank] = max(x.unforeseen[rank], foretold[rank]-cost[rank])
	}
	if !a.Valid() || ceiling.Less(&cost) {
		a.Rollback(mark)
		return false
	}
	return true
}

// exchange commits one, or reports that one of its VMs may not go there.
func (s *Search) exchange(e eval.Exchange) bool {
	to, possible := s.spotOn(e.VM, e.To)
	back := eval.Nowhere()
	if e.Guest != spec.NoVM && possible {
		back, possible = s.spotOn(e.Guest, s.a.Host(e.VM))
	}
	if !possible {
		return false
	}
	s.a.Commit(eval.Move(e.VM, to))
	if e.Guest != spec.NoVM {
		s.a.Commit(eval.Move(e.Guest, back))
	}
	return true
}
