package search

import (
	"iter"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// evenings yields moves that lower an imbalance: each time, the one that gains most of
// those from the hottest node that has any. So the fewest moves do the most.
func (s *Search) evenings(yield func(eval.Change) bool) {
	rank, priced := s.a.ImbalanceRank()
	if !priced || s.a.Cost()[rank] == s.bound.Floor[rank] {
		return
	}
	hosts := s.orderByHeat()
	donors := hosts.clone()
	for from := donors.hottest(); from != spec.NoNode && !s.stop(); from = donors.hottest() {
		best := evening{vm: spec.NoVM}
		s.guests = append(s.guests[:0], s.a.Guests(from)...)
		for _, v := range s.guests {
			s.findEvening(v, rank, hosts, &best)
		}
		if best.vm != spec.NoVM && !yield(eval.Move(best.vm, best.at)) {
			return
		}
		if best.vm == spec.NoVM || s.a.Host(best.vm) == from {
			donors.dropHottest()
			continue
		}
		for _, order := range [...]*heatOrder{hosts, donors} {
			order.update(from)
			order.update(best.at.Node)
		}
	}
}

// An evening is a move, and what it takes off the level that prices the imbalance.
type evening struct {
	vm   spec.VM
	at   eval.Spot
	gain int64
}

// findEvening looks for a move of v that violates nothing, and gains more than the best.
func (s *Search) findEvening(v spec.VM, rank spec.Rank, hosts *heatOrder, best *evening) {
	a, from := s.a, s.a.Host(v)
	if !a.Movable(v) || a.PaysToMove(v, rank) {
		return
	}
	mark, before, stays := a.Mark(), a.Cost(), a.Stays(v)
	defer a.Rollback(mark)
	saving := -a.ProbeNode(from, spec.NoVM, v).Cost[rank]
	for _, list := range s.listsFor(v, hosts) {
		for n := range s.promisingHosts(v, list, rank, saving, best) {
			if n == from {
				continue
			}
			if a.Mark() == mark {
				a.Unplace(v)
				if stays && a.MayNotMove(v) {
					return
				}
			}
			s.offerEvening(v, n, rank, &before, best)
		}
	}
}

// promisingHosts yields those of a list on which v's load alone, which saves so much where
// it is, would gain more than the best.
func (s *Search) promisingHosts(v spec.VM, list []uint64, rank spec.Rank, saving int64, best *evening) iter.Seq[spec.Node] {
	return func(yield func(spec.Node) bool) {
		a, sizes, looked := s.a, s.a.Sizes(v), 0
		for _, key := range list {
			n := nodeOf(key)
			a.Work++
			if rise, ordered := a.LeastRise(n, sizes); ordered && float64(saving-best.gain) <= rise {
				return
			}
			if !a.HasRoom(n, sizes) || !s.p.Allows(v, n) {
				continue
			}
			if saving-a.ProbeNode(n, v, spec.NoVM).Cost[rank] > best.gain && !yield(n) {
				return
			}
			if looked++; looked == evenLooks || looked >= fewEvenLooks && best.vm != spec.NoVM {
				return
			}
		}
	}
}

// offerEvening makes the move of an unplaced VM the best, if it is. Before is the cost with the VM in its place.
func (s *Search) offerEvening(v spec.VM, n spec.Node, rank spec.Rank, before *spec.Cost, best *evening) {
	rest, d := s.a.Cost(), s.a.Probe(v, n)
	after := rest.Plus(&d.Cost)
	gain := before[rank] - after[rank]
	if gain <= best.gain || after.Compare(before, rank-1) > 0 || s.a.Worsens(d, eval.NoTerm) {
		return
	}
	if at, possible := s.spotOn(v, n); possible {
		*best = evening{v, at, gain}
	}
}

// even makes those moves until there are none.
func (s *Search) even() {
	for moved := s.uses(Evening); moved; {
		moved = false
		for c := range s.evenings {
			s.a.Commit(c)
			s.a.Keep()
			moved = true
		}
	}
}
