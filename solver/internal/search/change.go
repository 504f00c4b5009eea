package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// place puts a lifted VM on a spot.
func (s *State) place(v spec.VM, at spot) {
	if at.node == spec.NoNode {
		return
	}
	s.shift(v, at, 1)
	s.host[v] = at.node
	s.guests[at.node]++
	if at != s.home(v) {
		s.movers.add(v)
		s.spots = append(s.spots, at)
		s.arrivals[at.node] = append(s.arrivals[at.node], v)
	}
	s.refresh(term(at.node))
	s.reviseAtoms(v, at)
}

// lift takes a VM off its host, and returns where it was.
func (s *State) lift(v spec.VM) spot {
	at := s.spotOf(v)
	if at.node == spec.NoNode {
		return at
	}
	if i, moves := s.movers.index(v); moves {
		s.spots[i] = s.spots[len(s.spots)-1]
		s.spots = s.spots[:len(s.spots)-1]
		s.movers.remove(v)
		list := s.arrivals[at.node]
		list[slices.Index(list, v)] = list[len(list)-1]
		s.arrivals[at.node] = list[:len(list)-1]
	}
	s.host[v] = spec.NoNode
	s.guests[at.node]--
	s.shift(v, at, -1)
	s.refresh(term(at.node))
	s.reviseAtoms(v, nowhere())
	return at
}

// shift counts a lifted VM in or out of a spot.
func (s *State) shift(v spec.VM, at spot, sign int64) {
	p, n, moves := s.p, at.node, at != s.home(v)
	s.steps += 6
	for _, i := range p.ExcessesAt.Of(n) {
		e := &p.Objective.Excesses[i]
		s.pay(e.Rank, s.excessChange(e, sign*p.Dimensions[e.Dimension].After[v]))
	}
	slot := p.Slot(n)
	for i, d := range p.Dimensions {
		s.room[slot+i] -= sign * d.After[v]
		if moves {
			s.spare[slot+i] -= sign * d.After[v]
		} else {
			s.spare[slot+i] += sign * (d.Before[v] - d.Kept(v))
		}
	}
	for _, i := range p.PoolsAt.Of(n) {
		s.poolLoads[i] += sign * p.Dimensions[p.Pools[i].Dimension].After[v]
		s.refresh(s.firstPool + term(i))
	}
	s.shiftZones(v, n, int32(sign))
	if moves {
		s.shiftMove(v, at, sign)
	}
}

func (s *State) excessChange(e *spec.Excess, added int64) int64 {
	load := s.load(e.Node, e.Dimension)
	return e.Of(load+added) - e.Of(load)
}

func (s *State) shiftMove(v spec.VM, at spot, sign int64) {
	o, t := &s.p.Objective, &s.p.VMs[v]
	s.pay(o.Ends, sign*int64(at.way.Time()))
	if !t.Keeps() {
		return
	}
	if o.MoveTime != 0 {
		s.pay(o.MoveTime, sign*int64(at.way.Time()))
	}
	if at.via != spec.NoNode {
		s.pay(spec.StopOvers, sign)
		s.stops[at.via] += int(sign)
	} else if len(s.traffic) > 0 && !at.way.Copies() {
		_, _ = s.ways.Migration(v, t.Source, at.node) // for its loads: the spot was found possible
		for _, load := range s.ways.Loads {
			s.traffic[load.Channel].amount += sign * load.Amount
			s.traffic[load.Channel].time += sign * load.Amount * int64(at.way.Length)
		}
	}
}

func (s *State) reviseAtoms(v spec.VM, at spot) {
	for _, i := range s.p.AtomsOf.Of(v) {
		s.assign(i, s.p.Atoms[i].OfVM(s.p.VMs[v].Source, at.via, at.node))
	}
}

func (s *State) assign(atom int32, value bool) {
	if s.truth[atom] == value {
		return
	}
	s.truth[atom] = value
	s.steps += 2
	for _, o := range s.p.Occurrences.Of(atom) {
		if !value {
			o.Weight = -o.Weight
		}
		s.sums[o.Sum] += o.Weight
		s.refresh(s.firstSum + term(o.Sum))
	}
	for _, fee := range s.p.FeesOf.Of(atom) {
		if !fee.Lit.Holds(s.truth) {
			fee.Weight = -fee.Weight
		}
		s.pay(fee.Rank, fee.Weight)
	}
	for _, t := range s.guardedBy.Of(atom) {
		s.refresh(t)
	}
}

// A change is one decision: a VM's spot, a node's power, or a variable's value.
// The last two are toggles.
type change struct {
	kind changeKind
	vm   spec.VM
	at   spot
	node spec.Node
	atom int32
}

type changeKind uint8

const (
	noChange changeKind = iota
	relocation
	switching
	choosing
)

func relocate(v spec.VM, at spot) change { return change{kind: relocation, vm: v, at: at} }
func switchPower(n spec.Node) change     { return change{kind: switching, node: n} }
func toggle(atom int32) change           { return change{kind: choosing, atom: atom} }

// apply makes a change, and returns the one that undoes it.
func (s *State) apply(c change) change {
	switch c.kind {
	case relocation:
		to := c.at
		c.at = s.lift(c.vm)
		s.place(c.vm, to)
	case switching:
		n, power := c.node, &s.p.Nodes[c.node]
		if s.online[n] = !s.online[n]; s.online[n] == power.Online {
			s.switched.remove(n)
			s.pay(s.p.Objective.Ends, -int64(power.Duration))
		} else {
			s.switched.add(n)
			s.pay(s.p.Objective.Ends, int64(power.Duration))
		}
		if s.refresh(term(n)); power.Atom != 0 {
			s.assign(power.Atom, s.online[n])
		}
	case choosing:
		s.assign(c.atom, !s.truth[c.atom])
	case noChange:
	}
	return c
}

// commit makes a change that rollback can undo. A VM powers its node on.
func (s *State) commit(c change) {
	if c.kind == relocation && c.at.node != spec.NoNode && !s.online[c.at.node] {
		s.commit(switchPower(c.at.node))
	}
	s.journal = append(s.journal, s.apply(c))
}

// rollback undoes the changes since the journal had that length.
func (s *State) rollback(mark int) {
	for _, c := range slices.Backward(s.journal[mark:]) {
		s.apply(c)
	}
	s.journal = s.journal[:mark]
}

// freeze keeps what a change is about as it is for some steps.
func (s *State) freeze(c change, steps int) {
	if c.kind != noChange {
		*s.thaw(c) = s.step + int32(steps)
	}
}

func (s *State) frozen(c change) bool { return *s.thaw(c) > s.step }

func (s *State) thaw(c change) *int32 {
	switch c.kind {
	case relocation:
		return &s.vmThaw[c.vm]
	case switching:
		return &s.nodeThaw[c.node]
	default:
		return &s.choiceThaw[c.atom]
	}
}

// cancelIdleBoots leaves off the nodes that were booted for VMs that have since gone elsewhere.
func (s *State) cancelIdleBoots() {
	for i := len(s.switched.list) - 1; i >= 0; i-- {
		if n := s.switched.list[i]; s.online[n] && s.guests[n] == 0 && s.stops[n] == 0 && s.p.Nodes[n].MayBeOff {
			mark, broken, cost := len(s.journal), len(s.broken.list), s.cost
			if s.commit(switchPower(n)); len(s.broken.list) > broken || cost.Less(&s.cost) {
				s.rollback(mark)
			}
		}
	}
}
