package search

import (
	"math"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// First searches for any plan, for about that much work. It returns nil if it
// finds none; a later call goes on from there.
func (s *State) First(work int, stopOvers bool, stop func() bool) *spec.Solution {
	limit := s.Work() + work
	for s.repair(limit, stop) {
		stuck := s.schedule()
		for stuck > 0 && s.p.Objective.HasWishes && s.Work() >= limit && !stop() && s.waiveHindrances() {
			stuck = s.schedule()
		}
		if stuck > 0 && (s.tangle == nil || stuck <= s.tangled) && s.cost[spec.StopOvers] == 0 {
			s.tangle, s.tangled = s.snapshot(), stuck
		}
		if stuck > 0 && stopOvers {
			stuck = s.detour(stuck, limit, stop)
		}
		if stuck == 0 {
			return s.snapshot()
		}
		if s.Work() >= limit || stop() {
			break
		}
		s.untangle()
		s.journal = s.journal[:0]
	}
	return nil
}

// Tangle returns the valid placement with the fewest Unscheduled tasks that First has met, or nil.
func (s *State) Tangle() *spec.Solution { return s.tangle }

// stuckArrivals lists, in random order, the VMs that the last schedule could not bring to their host.
func (s *State) stuckArrivals() []spec.VM {
	var vms []spec.VM
	for i := range s.tasks {
		if t := &s.tasks[i]; t.Start == spec.Unscheduled && t.To != spec.NoNode && t.Leg != spec.ToStop {
			vms = append(vms, t.VM)
		}
	}
	s.rng.Shuffle(len(vms), func(i, j int) { vms[i], vms[j] = vms[j], vms[i] })
	return vms
}

// untangle sends elsewhere the stuck VMs that wait for themselves, or else one of the others.
func (s *State) untangle() {
	stuck, moved := s.stuckArrivals(), false
	for i, v := range stuck {
		from := s.lift(v)
		q := s.ask(v)
		for _, d := range s.p.Dimensions {
			q.sizes = append(q.sizes, d.After[v])
		}
		_, delay, _ := s.journey(q, from.node, math.Inf(1))
		s.place(v, from)
		if delay == deadlockPrice || !moved && i == len(stuck)-1 {
			moved = s.displace(v, 1) || moved
		}
	}
	if len(stuck) > 0 && !moved {
		s.reorder(stuck[0])
	}
}

// displace moves a VM to another host, whatever that breaks.
func (s *State) displace(v spec.VM, noise float64) bool {
	from := s.lift(v)
	q := s.ask(v)
	q.barred, q.noise = from.node, noise
	at := s.find(q)
	s.place(v, from)
	if at.node == spec.NoNode {
		return false
	}
	s.commit(relocate(v, at))
	s.freeze(relocate(v, at), 8)
	return true
}

// reorder has the scheduler take a VM sooner or later than it would.
func (s *State) reorder(v spec.VM) { s.bias[v] = math.Exp(s.rng.NormFloat64()) - 1 }

// detour gives stuck VMs a stop-over, one by one, wherever that frees tasks. It
// returns how many are left stuck.
func (s *State) detour(stuck, limit int, stop func() bool) int {
	for again := true; again && stuck > 0; {
		again = false
		for _, v := range s.stuckArrivals() {
			at, found := s.stopOver(v)
			if s.Work() >= limit || stop() {
				break
			}
			if !found || s.spotOf(v).via != spec.NoNode {
				continue
			}
			mark := len(s.journal)
			if s.commit(relocate(v, at)); s.Placed() {
				if left := s.schedule(); left < stuck {
					stuck, again = left, true
					break
				}
			}
			s.rollback(mark)
		}
	}
	return s.schedule()
}

// stopOver finds a node on which v can wait: if possible one that has the room at
// once, and on which no other VM waits.
func (s *State) stopOver(v spec.VM) (best spot, found bool) {
	p, to := s.p, s.host[v]
	source := p.VMs[v].Source
	if !p.VMs[v].Keeps() {
		return best, false
	}
	sizes := make([]int64, len(p.Dimensions))
	for i, d := range p.Dimensions {
		sizes[i] = d.Kept(v)
	}
	fewest := math.MaxInt
	for block := range s.blocks(p.Candidates(v)) {
		for _, n := range block {
			drawbacks := s.stops[n]
			if s.lacks(n, sizes) {
				drawbacks += len(p.VMs)
			}
			if drawbacks >= fewest || n == source || n == to || !p.Admits(v, n) || !s.online[n] && !p.Nodes[n].Online {
				continue
			}
			first, firstErr := s.ways.Migration(v, source, n)
			second, secondErr := s.ways.Migration(v, n, to)
			if firstErr == nil && secondErr == nil {
				best, found, fewest = spot{to, n, spec.Way{Length: first.Length + second.Length}}, true, drawbacks
			}
		}
		if fewest == 0 {
			break
		}
	}
	return best, found
}
