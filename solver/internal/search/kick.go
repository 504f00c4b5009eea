package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// kick undoes a small part of the plan that costs something, and reports whether
// that part was a wait, which the placement's cost does not show.
func (s *State) kick(bound *spec.Cost) (wait bool) {
	s.kicked = 0
	s.steps += 10
	o := &s.p.Objective
	if len(o.Fees)+len(o.Excesses) > 0 && (len(s.movers.list) == 0 || s.rng.IntN(8) < s.urgency(bound)) {
		if len(o.Excesses) > 0 && (len(o.Fees) == 0 || s.rng.IntN(4) > 0) && s.kickExcess() || s.kickFee() {
			return false
		}
	}
	if len(s.switched.list) > 0 && s.rng.IntN(4+len(s.movers.list)) == 0 {
		if n := s.switched.list[s.rng.IntN(len(s.switched.list))]; s.p.Nodes[n].Free() {
			s.force(switchPower(n))
			return false
		}
	}
	if len(s.movers.list) == 0 {
		return false
	}
	v := s.anyMover()
	if len(s.waiters) > 0 && s.rng.IntN(2) > 0 {
		if waiter := s.waiters[s.rng.IntN(len(s.waiters))]; s.movers.has(waiter) {
			v, wait = waiter, true
		}
	}
	s.kickMover(v, wait)
	return wait
}

// anyMover mostly draws one that the bound did not foresee, since the gap is there.
func (s *State) anyMover() (v spec.VM) {
	for range 1 + 64*min(1, s.rng.IntN(4)) {
		if v = s.movers.list[s.rng.IntN(len(s.movers.list))]; !s.foreseen[v] {
			break
		}
	}
	return v
}

// urgency returns how many kicks in eight go to fees and excesses.
func (s *State) urgency(bound *spec.Cost) int {
	if s.cost.Compare(bound, s.timeRank-1) > 0 {
		return 7
	}
	return 1
}

func (s *State) kickMover(v spec.VM, waits bool) {
	home := s.p.VMs[v].Home()
	switch choice := s.rng.IntN(10); {
	case choice < 5 && s.spotOf(v).via != spec.NoNode:
		if at, found := s.stopOver(v); found {
			s.commit(relocate(v, at))
		}
	case waits && s.reordered == spec.NoVM && (choice == 0 || len(s.p.Candidates(v)) == 1):
		s.reordered, s.oldBias = v, s.bias[v]
		s.reorder(v)
	case choice < 4 && home != spec.NoNode && s.p.Allows(v, home):
		s.force(relocate(v, s.home(v)))
	case choice < 2:
		s.displace(v, 0.5)
	default:
		s.ruin(v)
		for s.rng.IntN(2) == 0 && len(s.movers.list) > 0 {
			s.ruin(s.movers.list[s.rng.IntN(len(s.movers.list))])
		}
		s.putBack(0.5 * s.rng.Float64())
	}
}

// ruin lifts a mover, some others that go to its host, and those that make room there.
func (s *State) ruin(v spec.VM) {
	n := s.host[v]
	s.pickUp(v)
	for i := len(s.arrivals[n]) - 1; i >= 0 && len(s.lifted) < 12; i-- {
		if s.rng.IntN(3) > 0 {
			s.pickUp(s.arrivals[n][i])
		}
	}
	for _, leaver := range s.p.Residents.Of(n) {
		if s.movers.has(leaver) && len(s.lifted) < 16 && s.rng.IntN(8) > 0 {
			s.pickUp(leaver)
		}
	}
}

func (s *State) pickUp(v spec.VM) {
	if s.host[v] != spec.NoNode {
		s.commit(relocate(v, nowhere()))
		s.lifted = append(s.lifted, v)
	}
}

// putBack places the lifted VMs: at home those that now fit there, and then the largest first.
func (s *State) putBack(noise float64) {
	s.sortLifted(noise)
	s.kicked = len(s.lifted)
	for _, v := range slices.Backward(s.lifted) {
		if home := s.p.VMs[v].Home(); noise < 1 && s.margin == nil && home != spec.NoNode && s.p.Allows(v, home) && s.hasRoom(v, home) {
			s.commit(relocate(v, s.home(v)))
		}
	}
	s.lifted = slices.DeleteFunc(s.lifted, func(v spec.VM) bool { return s.host[v] != spec.NoNode })
	for turn := 0; len(s.lifted) > 0; turn++ {
		s.insert(turn < 2*s.kicked+8, noise)
	}
}

// force makes a change that the repair may not undo.
func (s *State) force(c change) {
	s.commit(c)
	s.freeze(c, 1000)
	if c.kind == switching && !s.online[c.node] {
		for _, v := range s.appendGuests(nil, c.node) {
			s.pickUp(v)
		}
		s.putBack(0)
	}
}

// kickFee stops paying the next fee in turn or, of the next few, the one whose node is the emptiest.
func (s *State) kickFee() bool {
	fees, best, found := s.p.Objective.Fees, change{}, 0
	for i := 0; i < len(fees) && found < 6; i++ {
		s.steps++
		s.nextFee = (s.nextFee + 1) % len(fees)
		if fee := fees[s.nextFee]; fee.Lit.Holds(s.truth) {
			c := s.overturn(fee.Lit.Atom())
			if c.kind == noChange {
				continue
			}
			if found++; best.kind == noChange || c.kind == switching && s.fill(c.node) < s.fill(best.node) {
				best = c
			}
			if best.kind != switching || len(fees) < 32 {
				break
			}
		}
	}
	switch best.kind {
	case noChange:
		return false
	case relocation:
		return s.displace(best.vm, 0)
	default:
		s.force(best)
		return true
	}
}

// fill returns the load of a node, in typical VMs.
func (s *State) fill(n spec.Node) float64 {
	fill := float64(s.guests[n])
	for d, perUnit := range s.perUnit {
		fill += times(s.load(n, d), perUnit)
	}
	return fill
}

// kickExcess moves a VM off a node whose load costs something. Half of the time,
// a VM of its new host then looks for a better one.
func (s *State) kickExcess() bool {
	excesses := s.p.Objective.Excesses
	first := s.rng.IntN(len(excesses))
	for i := range excesses {
		s.steps++
		e := &excesses[(first+i)%len(excesses)]
		if e.Of(s.load(e.Node, e.Dimension)) == 0 {
			continue
		}
		v := s.anyGuest(e.Node)
		if s.displace(v, 0.1) && s.rng.IntN(2) == 0 {
			s.pickUp(s.anyGuest(s.host[v]))
			s.putBack(0)
		}
		return true
	}
	return false
}

func (s *State) anyGuest(n spec.Node) spec.VM {
	s.listed = s.appendGuests(s.listed[:0], n)
	return s.listed[s.rng.IntN(len(s.listed))]
}
