package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// operatorTable lists the operators that have a use in this problem.
func (s *Search) operatorTable() (table []operator) {
	costs := s.a.HasCosts()
	for _, row := range []struct {
		Heuristic
		name    string
		prior   float64
		applies bool
		propose func(*Search) bool
	}{
		{RuinAndRecreate, "ruin and recreate", 6, true, (*Search).ruinAndRecreate},
		{Return, "return home", 3, true, (*Search).returnHome},
		{Eject, "eject", 1, true, (*Search).ejectOne},
		{Shift, "shift", 1, costs, (*Search).shift},
		{Swap, "swap", 1, true, (*Search).swap},
		{MoveGroup, "move a group", 2, s.a.HasGroups(), (*Search).moveAnyGroup},
		{EmptyNode, "empty a node", 8, true, (*Search).emptyAnyNode},
		{FlipVariable, "flip", 8, true, (*Search).flip},
		{Reorder, "reorder", 1, true, (*Search).reorderOne},
		{ExactNeighbourhood, "exact neighbourhood", 1, true, (*Search).solveNeighbourhood},
	} {
		if row.applies && s.uses(row.Heuristic) {
			op := operator{Heuristic: row.Heuristic, prior: row.prior, share: row.prior, propose: row.propose, Figures: Figures{Name: row.name}}
			if row.Heuristic == ExactNeighbourhood {
				op.turn = float64(max(firstExactTurn, catalogTurn*len(s.p.VMs)))
			}
			table = append(table, op)
		}
	}
	return table
}

// drawMover returns a VM that moves: mostly one that waits, or one that the bound
// did not foresee, since the gap is there.
func (s *Search) drawMover() (v spec.VM, found bool) {
	w, movers := &s.walk, s.a.Movers()
	if len(movers) == 0 {
		return spec.NoVM, false
	}
	if !s.uses(Targeting) {
		return draw(s, movers), true
	}
	if len(w.delayed) > 0 && (w.lateness > 0 || s.oneIn(2)) {
		if v = draw(s, w.delayed); s.a.Moves(v) {
			w.atWait = true
			return v, true
		}
	}
	v = draw(s, movers)
	if !s.oneIn(4) {
		for tries := min(64, 2*len(movers)); s.foreseen[v] && tries > 0; tries-- {
			v = draw(s, movers)
		}
	}
	return v, true
}

// sampleCost lists candidates for a cost other than time, and reports whether there are any.
func (s *Search) sampleCost() bool {
	s.a.SampleCost(&s.candidates)
	return s.candidates.Len() > 0
}

// drawCostly returns a VM whose place costs something: time, or mostly an upper level if one is open.
func (s *Search) drawCostly() (spec.VM, bool) {
	upperOpen := s.walk.open < s.p.Objective.TimeRank()
	if s.a.HasCosts() && (len(s.a.Movers()) == 0 || s.oneIn(8) != upperOpen) && s.sampleCost() && len(s.candidates.VMs) > 0 {
		return draw(s, s.candidates.VMs), true
	}
	return s.drawMover()
}

// ruinAndRecreate removes a few VMs, those that go to their hosts and those that
// make room there, and inserts them again.
func (s *Search) ruinAndRecreate() bool {
	v, found := s.drawCostly()
	if !found {
		return false
	}
	s.ruin(v)
	for s.oneIn(2) && len(s.a.Movers()) > 0 {
		s.ruin(draw(s, s.a.Movers()))
	}
	s.reinsert(0.5 * s.rng.Float64())
	return true
}

func (s *Search) ruin(v spec.VM) {
	const mostArrivals, mostRemoved = 12, 16
	n := s.a.Host(v)
	s.remove(v)
	for i := len(s.a.Guests(n)) - 1; i >= 0 && len(s.pending) < mostArrivals; i-- {
		if guest := s.a.Guests(n)[i]; s.a.Moves(guest) && !s.oneIn(3) {
			s.remove(guest)
		}
	}
	for _, leaver := range s.p.Residents.Of(n) {
		if s.a.Moves(leaver) && len(s.pending) < mostRemoved && !s.oneIn(8) {
			s.remove(leaver)
		}
	}
	s.a.Work += len(s.a.Guests(n)) / 2
}

// returnHome cancels a move, and leaves it to the repair to make do without it.
func (s *Search) returnHome() bool {
	v, found := s.drawMover()
	if !found || !s.mayStay(v) {
		return false
	}
	s.commitFor(eval.Move(v, s.a.Home(v)), untilCleared)
	return true
}

// ejectOne sends a VM to its best other host, even a full one, from which the repair then ejects another.
func (s *Search) ejectOne() bool {
	v, found := s.drawCostly()
	return found && s.displace(v, 0.5)
}

func (s *Search) moveAnyGroup() bool {
	v, found := s.drawCostly()
	if !found {
		return false
	}
	s.a.GroupsOf(v, &s.candidates)
	if len(s.candidates.Groups) == 0 {
		return false
	}
	g := draw(s, s.candidates.Groups)
	for _, v := range g.VMs {
		s.tabu.forbid(eval.Move(v, eval.Nowhere()), untilCleared)
	}
	return s.moveGroup(g, 0.5)
}

// emptyAnyNode empties a node that costs something to have online: a fee, or its boot.
func (s *Search) emptyAnyNode() bool {
	if s.sampleCost() && len(s.candidates.Nodes) > 0 {
		return s.emptyNode(s.candidates.Nodes)
	}
	n, found := s.drawSwitched()
	return found && !s.a.Empty(n) && s.emptyNode([]spec.Node{n})
}

// drawSwitched returns a node that boots or shuts down, and need not.
func (s *Search) drawSwitched() (spec.Node, bool) {
	if len(s.a.Switched()) == 0 {
		return spec.NoNode, false
	}
	n := draw(s, s.a.Switched())
	return n, s.p.Nodes[n].Free()
}

// flip stops paying for a variable, as for a broken wish, or cancels the switch of an empty node.
func (s *Search) flip() bool {
	if s.sampleCost() && len(s.candidates.Flips) > 0 {
		s.commitFor(eval.Flip(draw(s, s.candidates.Flips)), untilCleared)
		return true
	}
	n, found := s.drawSwitched()
	if !found || !s.a.Empty(n) {
		return false
	}
	s.commitFor(eval.Flip(s.a.Idle(n)), untilCleared)
	return true
}

// reorderOne has the scheduler take a delayed VM sooner or later.
func (s *Search) reorderOne() bool {
	w := &s.walk
	if len(w.delayed) == 0 || len(w.reordered) > 0 {
		return false
	}
	v := draw(s, w.delayed)
	w.reordered = append(w.reordered, rankedVM{v, s.timing.bias[v]})
	s.reorder(v)
	return true
}
