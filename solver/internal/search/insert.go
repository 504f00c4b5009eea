package search

import (
	"math"
	"slices"
	"sort"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// insert places the last lifted VM. If it fits nowhere at once, and eject is set,
// it may take the room of smaller VMs, which join the lifted ones in order of size.
// Since they are smaller, that comes to an end.
func (s *State) insert(eject bool, noise float64) {
	v := s.popLifted()
	q := s.ask(v)
	q.noise, q.roomyOnly = noise, true
	q.effort *= 4
	at := s.find(q)
	// A load's price, a wish or a busy channel can make a host dear, and no ejection helps with those.
	if eject && q.ideals == 0 && s.margin == nil && len(q.stakes) == 0 && len(s.traffic) == 0 {
		if n := s.cheapestEjection(q); n != spec.NoNode {
			for _, guest := range s.ejected {
				s.commit(relocate(guest, nowhere()))
				bulk := s.bulk(guest)
				i := sort.Search(len(s.lifted), func(i int) bool { return s.bulk(s.lifted[i]) >= bulk })
				s.lifted = slices.Insert(s.lifted, i, guest)
			}
			q.best, q.price = nowhere(), math.Inf(1)
			s.consider(q, n)
			at = q.best
		}
	}
	if at.node == spec.NoNode || q.ideals == 0 && s.margin != nil {
		q = s.ask(v)
		q.noise = noise
		at = s.find(q)
	}
	s.settle(v, at)
}

func (s *State) popLifted() spec.VM {
	v := s.lifted[len(s.lifted)-1]
	s.lifted = s.lifted[:len(s.lifted)-1]
	return v
}

// cheapestEjection returns a node on which making room costs less than the quest's
// best spot, or NoNode. It lists the guests to eject in s.ejected.
func (s *State) cheapestEjection(q *quest) spec.Node {
	best, tried := spec.NoNode, 0
	for block := range s.blocks(s.candidates(q.vm)) {
		for _, n := range block {
			if !s.online[n] || s.fits(q, n) || !s.p.Allows(q.vm, n) {
				continue
			}
			tried++
			price, wait := s.cover(q, n)
			if price += times(q.noise, s.rng.Float64()); price >= q.price || s.zoneHarm(q, n) > 0 {
				continue
			}
			if n != s.p.VMs[q.vm].Home() {
				at, delay, ok := s.journey(q, n, q.price-price)
				if !ok {
					continue
				}
				price += times(at.way.Time(), s.moveWorth) + max(delay, wait)
			}
			if price < q.price {
				best, q.price, s.ejected = n, price, append(s.ejected[:0], s.covering...)
			}
		}
		if tried >= misfitSample {
			break
		}
	}
	return best
}

// cover picks, into s.covering, smaller guests whose leaving makes room on n. It
// returns what they would cost to place, and what waiting for them costs. The first
// grows faster than their size: several small VMs find hosts sooner than a large one.
func (s *State) cover(q *quest, n spec.Node) (price, wait float64) {
	p, slot, own := s.p, s.p.Slot(n), s.bulk(q.vm)
	s.need, s.offers, s.covering = s.need[:0], s.offers[:0], s.covering[:0]
	for d, size := range q.sizes {
		s.need = append(s.need, size-s.room[slot+d])
	}
	s.onNode = s.appendGuests(s.onNode[:0], n)
	for _, guest := range s.onNode[:min(len(s.onNode), culpritsListed)] {
		if t, bulk := &p.VMs[guest], s.bulk(guest); bulk < 0.99*own && (t.Methods != 0 || t.Changes()) {
			size := bulk / float64(len(s.need))
			cost := 0.01 + times(ejectionWorth*size, 0.5+float64(size))
			if s.stays(guest) {
				cost += times(t.Duration, s.moveWorth)
			}
			s.offers = append(s.offers, offer{guest, cost})
		}
	}
	for price < q.price && slices.Max(s.need) > 0 {
		i := s.bestOffer()
		if i < 0 {
			return math.Inf(1), 0
		}
		guest := s.offers[i].vm
		price += s.offers[i].cost
		s.offers, s.covering = slices.Delete(s.offers, i, i+1), append(s.covering, guest)
		if s.stays(guest) {
			wait = max(wait, float64(p.VMs[guest].Duration)*s.worth[p.Objective.Ends])
		}
		for d, dimension := range p.Dimensions {
			s.need[d] -= dimension.After[guest]
		}
	}
	return price, wait
}

// An offer is a guest that could leave, at a cost.
type offer struct {
	vm   spec.VM
	cost float64
}

// bestOffer returns the one that meets most of s.need for its cost, or -1.
func (s *State) bestOffer() int {
	best, bestRate := -1, 0.0
	s.steps += 2 * len(s.offers)
	for i, o := range s.offers {
		var meets float64
		for d, dimension := range s.p.Dimensions {
			meets += times(max(0, min(s.need[d], dimension.After[o.vm])), s.perUnit[d])
		}
		if meets > bestRate*o.cost {
			best, bestRate = i, meets/o.cost
		}
	}
	return best
}
