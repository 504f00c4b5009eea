package search

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A chain is the repair steps since the violation last fell.
type chain struct {
	root      eval.Term // the one that its first step worked on
	violation float64   // of all terms, before it
	steps     int
	// The chains undone, and the guards turned off for it, since one succeeded.
	failures, waived int
}

// Place searches for a placement alone, for about that much work.
func (s *Search) Place(work int) bool { return s.repair(s.Work() + work) }

// repair works on violated terms until none is left or the work reaches limit. A
// chain of steps that has not lowered the violation in time is undone, which keeps
// the plan short; the weights that it raised send the next one elsewhere.
func (s *Search) repair(limit int) bool {
	a, c := s.a, &s.chain
	for len(a.Violated()) > 0 && s.within(limit) {
		if c.steps == 0 {
			a.Keep()
			c.violation = a.TotalRemaining()
		}
		t := s.nextTerm()
		s.repairStep(t)
		if c.steps == 0 {
			c.root = t
		}
		c.steps++
		if s.tabu.step%forgetEvery == 0 {
			a.ResetWeights()
		}
		switch {
		case len(a.Violated()) == 0 || a.TotalRemaining() < c.violation-s.gainToKeep():
			*c = chain{}
		case c.steps > s.longestChain():
			s.abandonChain()
		}
	}
	if a.Valid() {
		*c = chain{}
	}
	return a.Valid()
}

// gainToKeep is the violation that a chain must take off to be kept. Keeping the
// slightest gains would string VMs out in long queues, each waiting for the next.
func (s *Search) gainToKeep() float64 {
	gain := leastGain / (1 + eval.Times(s.chain.failures, 0.25))
	if s.a.Guard(s.chain.root) != spec.True {
		return gain / 4
	}
	return gain
}

// longestChain grows with each failure. But when wish after wish has had to go,
// the next is unlikely to be worth much effort.
func (s *Search) longestChain() int {
	if s.a.Guard(s.chain.root) != spec.True {
		return chainSteps / (1 + s.chain.waived)
	}
	return chainSteps + s.chain.failures/2
}

func (s *Search) abandonChain() {
	c := &s.chain
	if s.uses(ChainRollback) {
		s.a.Rollback(0)
	}
	c.steps = 0
	c.failures++
	if s.waive(c.root) {
		c.failures = 0
		c.waived++
	}
}

// waive turns off the guard of a violated term, if that lowers the violation.
func (s *Search) waive(t eval.Term) bool {
	guard, before, mark := s.a.Guard(t), s.a.TotalRemaining(), s.a.Mark()
	if guard == spec.True || !s.a.IsViolated(t) {
		return false
	}
	s.a.Commit(eval.Flip(s.a.Choice(guard.Atom())))
	if s.a.TotalRemaining() >= before {
		s.a.Rollback(mark)
		return false
	}
	return true
}

// nextTerm mostly follows the chain: it takes the term that the last change violated.
func (s *Search) nextTerm() eval.Term {
	violated, changes := s.a.Violated(), s.a.Since(0)
	if len(changes) == 0 || s.oneIn(8) {
		return draw(s, violated)
	}
	if v := changes[len(changes)-1].VM; v != spec.NoVM {
		if n := s.a.Host(v); n != spec.NoNode && s.a.IsViolated(eval.CapacityOf(n)) {
			return eval.CapacityOf(n)
		}
	}
	return violated[len(violated)-1]
}

// A remedy is the best set of changes found so far for a violated term.
type remedy struct {
	changes []eval.Change
	// price is what they add to the penalised cost, and relief what they take off the term's violation.
	price  float64
	relief eval.Violation
}

// repairStep makes the cheapest changes that help a violated term, even if they
// violate another. The term's weight then rises until they would have paid.
func (s *Search) repairStep(t eval.Term) {
	c := &s.candidates
	s.openRemedy(t)
	s.tryFlips(t)
	if len(c.Nodes) > 0 {
		s.try(t, func() bool { return s.emptyNode(c.Nodes) })
	}
	s.tryMoves(t, c.VMs)
	if s.chain.failures >= swapAfter && s.remedy.price > 0 && s.a.ViolatedNode(t) != spec.NoNode && s.uses(SwapRepair) {
		s.trySwaps(t, c.VMs)
	}
	for _, g := range c.Groups {
		if s.uses(GroupRepair) && !slices.ContainsFunc(g.VMs, s.tabu.holdsVM) {
			s.try(t, func() bool { return s.moveGroup(g, 0) })
		}
	}
	// A move that leaves the violation as it is gives the term other candidates.
	if !s.applyRemedy(t) && len(s.ranked) > 0 {
		s.displace(draw(s, s.ranked).vm, 1)
	}
}

// openRemedy starts a step, with the term's candidates and no remedy yet.
func (s *Search) openRemedy(t eval.Term) {
	s.tabu.advance(1)
	s.a.Work += 10
	s.remedy = remedy{changes: s.remedy.changes[:0], price: math.Inf(1)}
	s.a.CandidatesOf(t, &s.candidates)
}

// applyRemedy commits the best that was found, or reports that there is none.
func (s *Search) applyRemedy(t eval.Term) bool {
	a, best := s.a, &s.remedy
	if len(best.changes) == 0 {
		a.AddWeight(t, eval.BaseWeight)
		return false
	}
	if best.price >= 0 {
		a.AddWeight(t, best.price/max(float64(best.relief)/float64(eval.OneVM), 0.25)+0.1*eval.BaseWeight)
	}
	tenure := 2 + s.rng.IntN(4)
	for _, change := range best.changes {
		s.commitFor(change, tenure)
	}
	return true
}

func (s *Search) tryFlips(t eval.Term) {
	for _, x := range s.candidates.Flips {
		if !s.tabu.holdsVariable(x) {
			s.try(t, func() bool { s.a.Commit(eval.Flip(x)); return true })
		}
	}
}

// try measures what a proposal commits, keeps it as the remedy if it is the best so far, and undoes it.
func (s *Search) try(t eval.Term, propose func() bool) {
	a, best := s.a, &s.remedy
	mark, before, violation := a.Mark(), a.Penalised(), a.Violation(t)
	defer a.Rollback(mark)
	if !propose() {
		return
	}
	price, relief := a.Penalised()-before, violation
	if a.IsViolated(t) {
		relief -= a.Violation(t)
	}
	if relief <= 0 || price >= best.price {
		return
	}
	*best = remedy{best.changes[:0], price, relief}
	for _, c := range a.Since(mark) {
		if c.VM != spec.NoVM {
			c.Spot = a.Spot(c.VM)
		}
		best.changes = append(best.changes, c)
	}
}

// tryMoves tries the most promising of the VMs, each on its best other host.
func (s *Search) tryMoves(t eval.Term, vms []spec.VM) {
	a := s.a
	s.ranked = s.ranked[:0]
	for _, v := range vms {
		if s.tabu.holdsVM(v) {
			continue
		}
		// Small VMs find a host more easily, and those that move already cost nothing more.
		promise := eval.Times(0.5, s.rng.Float64()) - eval.Times(0.3, s.bulk(v))
		if a.Stays(v) {
			promise -= eval.Times(s.moveTime(v), a.MoveWorth)
		}
		if len(vms) > vmsTried {
			promise += a.Contribution(v) / a.Strength(t)
		}
		s.ranked = append(s.ranked, rankedVM{v, promise})
	}
	sortRanked(s.ranked)
	slices.Reverse(s.ranked)
	for i := range min(len(s.ranked), vmsTried) {
		// The most promising may all have nowhere to go, so the last few are drawn by lot.
		if i >= vmsTried*3/4 {
			s.ranked[i] = draw(s, s.ranked[i:])
		}
		s.tryMove(t, s.ranked[i].vm)
	}
}

func (s *Search) tryMove(t eval.Term, v spec.VM) {
	a, best := s.a, &s.remedy
	mark, before, violation, stayed := a.Mark(), a.Penalised(), a.Violation(t), a.Stays(v)
	defer a.Rollback(mark)
	from := a.Unplace(v)
	gain := before - a.Penalised()
	q := s.newInsertion(v)
	q.barred, q.focus, q.allowed, q.price = from.Node, t, violation-a.Violation(t), best.price+gain
	least := q.floor
	if stayed && !s.ways.Timed && s.p.VMs[v].Methods == spec.Migrate {
		least += eval.Times(s.moveTime(v), a.MoveWorth)
	}
	// Where its leaving does not help, only a host that pays for it can.
	if stayed && least >= q.price || q.allowed <= 0 && !a.MayGain(v) {
		return
	}
	if at, found := s.bestSpot(q); found {
		*best = remedy{append(best.changes[:0], eval.Move(v, at)), q.price - gain, q.allowed}
		if q.allowed <= 0 {
			best.relief = eval.OneVM
		}
	}
}

// trySwaps tries to have one of the VMs, which are on an overloaded node, trade hosts
// with another. It takes only VMs that move anyway, since two that leave full nodes for
// each other's would deadlock.
func (s *Search) trySwaps(t eval.Term, vms []spec.VM) {
	a := s.a
	best, least := eval.Exchange{VM: spec.NoVM}, s.remedy.price
	for _, v := range vms {
		if !a.Moves(v) || s.tabu.holdsVM(v) {
			continue
		}
		for range swapDraws {
			guest := draw(s, a.Movers())
			if guests := a.Guests(draw(s, s.p.Candidates(v))); s.oneIn(2) && len(guests) > 0 {
				guest = draw(s, guests)
			}
			e := eval.Exchange{VM: v, To: a.Host(guest), Guest: guest}
			if e.To == a.Host(v) || s.tabu.holdsVM(guest) || !a.Movable(guest) {
				continue
			}
			d := a.ProbeLoads(e)
			price := a.Price(d)
			if a.Stays(guest) {
				price += eval.Times(s.moveTime(guest), a.MoveWorth+a.WaitWorth)
			}
			if d.Of(t) < 0 && price < least {
				best, least = e, price
			}
		}
	}
	if best.VM != spec.NoVM {
		s.try(t, func() bool { return s.exchange(best) })
	}
}
