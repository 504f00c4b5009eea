package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// exchange is what the shift and the swap have learned.
type exchange struct {
	// unforeseen is, by level, the most that an exchange has saved beyond what the loads foretold.
	unforeseen spec.Cost
	made       int
}

// shift moves a VM to a random node that has the room.
func (s *Search) shift() bool { return s.drawExchange(false) }

// swap has two VMs trade hosts.
func (s *Search) swap() bool { return s.drawExchange(true) }

// drawExchange draws exchanges for one VM until one is valid and within the ceiling.
func (s *Search) drawExchange(swaps bool) bool {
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
		if n != s.a.Host(v) && s.tryExchange(v, n, guest) {
			return true
		}
	}
	return false
}

// tryExchange moves v to n and a guest of n, unless that is NoVM, to v's host. It
// undoes that if it violates a term or passes the ceiling. Most exchanges fail on the
// two loads alone, and are never made.
func (s *Search) tryExchange(v spec.VM, n spec.Node, guest spec.VM) bool {
	const calibration = 64
	a, x, ceiling := s.a, &s.walk.exchange, &s.walk.ceiling
	d := a.ProbeExchange(v, n, guest)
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
	to, possible := s.spotOn(v, n)
	back := eval.Nowhere()
	if guest != spec.NoVM && possible {
		back, possible = s.spotOn(guest, a.Host(v))
	}
	if !possible {
		return false
	}
	mark := a.Mark()
	a.Commit(eval.Move(v, to))
	if guest != spec.NoVM {
		a.Commit(eval.Move(guest, back))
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
