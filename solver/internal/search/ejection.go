package search

import (
	"math"
	"slices"
	"sort"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An ejection makes room for a VM by unplacing guests. They are smaller than it, so
// a chain of ejections comes to an end.
type ejection struct {
	best, chosen []spec.VM
	// offers are the guests that could leave, with what that would cost.
	offers []rankedVM
	need   []int64
}

// findEjection looks for a node on which making room costs less than the insertion's
// best spot. If there is one, that becomes the best, and s.ejection.best must leave it.
func (s *Search) findEjection(q *insertion) (found bool) {
	sampled := 0
	for block := range s.blocks(s.p.Candidates(q.vm)) {
		for _, n := range block {
			if s.a.Online(n) && !s.a.HasRoom(n, q.sizes) && s.p.Allows(q.vm, n) {
				sampled++
				found = s.considerEjection(q, n) || found
			}
		}
		if sampled >= sampleSize {
			break
		}
	}
	return found
}

func (s *Search) considerEjection(q *insertion, n spec.Node) bool {
	a := s.a
	d := a.Probe(q.vm, n)
	if a.Worsens(d, eval.CapacityOf(n)) {
		return false
	}
	price := a.Price(d) - a.OverloadPenalty(n, q.sizes)
	coverPrice, wait := s.cover(q, n, q.price-price)
	price += coverPrice + eval.Times(q.noise, s.rng.Float64())
	if price >= q.price {
		return false
	}
	at := a.Home(q.vm)
	if n != at.Node {
		arrival, possible := a.Arrive(q.vm, n, (q.price-price)/a.WaitWorth)
		if !possible {
			return false
		}
		arrival.Wait = max(arrival.Wait, wait)
		at, price = eval.Direct(n, arrival.Way), price+s.arrivalPrice(q.vm, &arrival)
	}
	if price >= q.price {
		return false
	}
	q.best, q.price = at, price
	s.ejection.best = append(s.ejection.best[:0], s.ejection.chosen...)
	return true
}

// cover chooses smaller guests whose leaving makes room on n. It returns what they
// would cost to place, or more than enough, and how long they take to leave. The
// price grows faster than their size: several small VMs find hosts sooner than a large one.
func (s *Search) cover(q *insertion, n spec.Node, enough float64) (price, wait float64) {
	const mostGuests = 64
	e, guests, own := &s.ejection, s.a.Guests(n), s.bulk(q.vm)
	e.need, e.offers, e.chosen = e.need[:0], e.offers[:0], e.chosen[:0]
	for d, room := range s.a.Room(n) {
		e.need = append(e.need, q.sizes[d]-room)
	}
	for _, guest := range guests[:min(len(guests), mostGuests)] {
		if bulk := s.bulk(guest); bulk < 0.99*own && s.a.Movable(guest) {
			cost := 0.01 + eval.Times(ejectionWorth*bulk, 0.5+bulk)
			if s.a.Stays(guest) {
				cost += eval.Times(s.moveTime(guest), s.a.MoveWorth)
			}
			e.offers = append(e.offers, rankedVM{guest, cost})
		}
	}
	for price < enough && slices.Max(e.need) > 0 {
		i := s.bestOffer()
		if i < 0 {
			return math.Inf(1), 0
		}
		guest := e.offers[i].vm
		price += e.offers[i].key
		e.offers, e.chosen = slices.Delete(e.offers, i, i+1), append(e.chosen, guest)
		if s.a.Stays(guest) {
			wait = max(wait, s.moveTime(guest))
		}
		for d, size := range s.a.Sizes(guest) {
			e.need[d] -= size
		}
	}
	return price, wait
}

// moveTime guesses how long a move of v takes, wherever it goes.
func (s *Search) moveTime(v spec.VM) float64 {
	if s.ways.Timed {
		return s.a.MoveTime
	}
	return float64(s.p.VMs[v].Duration)
}

// bestOffer returns the one that meets most of the need for its cost, or -1.
func (s *Search) bestOffer() int {
	e, perUnit := &s.ejection, s.a.PerUnit()
	best, bestRate := -1, 0.0
	s.a.Work += len(e.offers) * (1 + len(e.need)/4)
	for i, offer := range e.offers {
		var meets float64
		for d, size := range s.a.Sizes(offer.vm) {
			meets += eval.Times(max(0, min(e.need[d], size)), perUnit[d])
		}
		if meets > bestRate*offer.key {
			best, bestRate = i, meets/offer.key
		}
	}
	return best
}

// eject unplaces a guest, and makes it pending in its turn by size.
func (s *Search) eject(guest spec.VM) {
	s.a.Unplace(guest)
	bulk := s.bulk(guest)
	i := sort.Search(len(s.pending), func(i int) bool { return s.pending[i].key >= bulk })
	s.pending = slices.Insert(s.pending, i, rankedVM{guest, bulk})
}
