package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Tidy returns the solution without what it can spare at no cost: a move, a switch
// of power, a stop-over, a re-instantiation in place of a migration, a broken wish.
// Its work is bounded, so that it can follow an interruption.
func (s *State) Tidy(solution *spec.Solution) *spec.Solution {
	const work = 2_000_000
	limit := s.Work() + work + 100*len(solution.Tasks)
	return s.descend(solution, s.economies, func() bool { return s.Work() > limit })
}

// Settle is Tidy with no bound, and goes on until no single move lowers an excess either. A
// cluster in that state is Settled, so that balancing it again moves nothing.
func (s *State) Settle(solution *spec.Solution, stop func() bool) *spec.Solution {
	return s.descend(solution, func(yield func(change) bool) {
		s.economies(yield)
		s.reliefs(stop, yield)
	}, stop)
}

// Settled reports whether the problem has an excess to pay, and yet nothing that
// must change and no single move that lowers it. Nothing must have been placed.
func (s *State) Settled(stop func() bool) bool {
	settled := s.Placed() && len(s.p.Changing) == 0 && slices.ContainsFunc(s.p.Objective.Excesses, func(e spec.Excess) bool {
		return e.Of(s.load(e.Node, e.Dimension)) > 0
	})
	if settled {
		s.reliefs(stop, func(change) bool { settled = false; return false })
	}
	return settled
}

// descend makes the changes that leave the plan valid and no worse, until there are none.
func (s *State) descend(solution *spec.Solution, changes func(yield func(change) bool), stop func() bool) *spec.Solution {
	keep := func() bool {
		if stop() {
			return false
		}
		tidier := s.retime(solution)
		if tidier == nil || solution.Cost.Less(&tidier.Cost) {
			return false
		}
		solution = tidier
		return true
	}
	// One schedule for all the changes is nearly always enough.
	for _, singly := range []bool{false, true} {
		if !s.isAt(solution) {
			s.adopt(solution)
		}
		s.journal, s.roaming = s.journal[:0], false
		for made := -1; made < len(s.journal); {
			made = len(s.journal)
			for c := range changes {
				mark, cost := len(s.journal), s.cost
				s.commit(c)
				// A change that takes longer by itself may still spare others a wait.
				if !s.Placed() || cost.Compare(&s.cost, s.timeRank-1) < 0 || (singly || cost.Less(&s.cost)) && !keep() {
					s.rollback(mark)
				}
			}
		}
		if singly || len(s.journal) == 0 || keep() {
			break
		}
	}
	return solution
}

// economies yields the changes that would each spare the plan something. It ignores what yield returns.
func (s *State) economies(yield func(change) bool) {
	p := s.p
	for _, v := range slices.Clone(s.movers.list) {
		at, t := s.spotOf(v), &p.VMs[v]
		if t.Keeps() && p.Allows(v, t.Source) && s.hasRoom(v, t.Source) {
			yield(relocate(v, s.home(v)))
		}
		if s.spotOf(v) == at && at.node != t.Source && (at.via != spec.NoNode || at.way.Copies()) {
			if way, err := s.ways.Migration(v, t.Source, at.node); err == nil && (at.via != spec.NoNode || way.Time() <= at.way.Time()) {
				yield(relocate(v, spot{at.node, spec.NoNode, way}))
			}
		}
	}
	for _, n := range slices.Clone(s.switched.list) {
		if p.Nodes[n].Free() && s.guests[n] == 0 {
			yield(switchPower(n))
		}
	}
	for _, fee := range p.Objective.Fees {
		if atom := fee.Lit.Atom(); p.Atoms[atom].Kind == spec.Choice {
			if stake := s.feeStake(atom); stake != 0 && stake < 0 != s.truth[atom] {
				yield(toggle(atom))
			}
		}
	}
}

// reliefs yields, for each VM on a node that pays an excess, a move that breaks
// nothing and lowers the cost, if there is one.
func (s *State) reliefs(stop func() bool, yield func(change) bool) {
	for _, n := range s.p.AllNodes {
		if s.excessAt(n, spec.NoVM) == 0 {
			continue
		}
		for _, v := range s.appendGuests(nil, n) {
			if at, found := s.relief(v); stop() || found && !yield(relocate(v, at)) {
				return
			}
		}
	}
}

func (s *State) relief(v spec.VM) (best spot, found bool) {
	before := s.cost
	from := s.lift(v)
	defer s.place(v, from)
	if s.spendsBudget(v) && from == s.home(v) {
		return best, false
	}
	gain := s.excessAt(from.node, v) - s.excessAt(from.node, spec.NoVM)
	for _, n := range s.candidates(v) {
		if gain == 0 {
			break
		}
		if n == from.node || !s.hasRoom(v, n) || s.excessAt(n, v)-s.excessAt(n, spec.NoVM) >= gain || !s.p.Allows(v, n) {
			continue
		}
		at := s.home(v)
		if n != at.node {
			way, err := s.ways.Quickest(v, n)
			if at = (spot{n, spec.NoNode, way}); err != nil {
				continue
			}
		}
		s.place(v, at)
		if len(s.broken.list) == 0 && s.cost.Compare(&before, s.timeRank-1) < 0 {
			best, found, before = at, true, s.cost
			gain = s.excessAt(n, spec.NoVM)
			s.lift(v)
			gain -= s.excessAt(n, spec.NoVM)
		} else {
			s.lift(v)
		}
	}
	return best, found
}

// spendsBudget reports whether any move of the lifted VM would break a sum.
func (s *State) spendsBudget(v spec.VM) bool {
	return slices.ContainsFunc(s.p.AtomsOf.Of(v), func(atom int32) bool {
		return s.p.Atoms[atom].Kind == spec.Moves && s.sumStake(s.ask(v), atom) > 0
	})
}

// excessAt returns what a node's load costs, with one more VM unless that is NoVM.
func (s *State) excessAt(n spec.Node, with spec.VM) (cost int64) {
	for _, i := range s.p.ExcessesAt.Of(n) {
		e := &s.p.Objective.Excesses[i]
		load := s.load(n, e.Dimension)
		if with != spec.NoVM {
			load += s.p.Dimensions[e.Dimension].After[with]
		}
		cost += e.Of(load)
	}
	return cost
}

func (s *State) hasRoom(v spec.VM, n spec.Node) bool {
	slot := s.p.Slot(n)
	for i, d := range s.p.Dimensions {
		if s.host[v] != n && d.After[v] > s.room[slot+i] {
			return false
		}
	}
	return s.online[n]
}
