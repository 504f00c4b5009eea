package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// term numbers the nodes, which stand for their capacities and their power, and
// then the pools, the aparts, the togethers and the sums.
type term int32

const noTerm term = -1

// terms is how far each term is from holding.
type terms struct {
	firstPool, firstApart, firstTogether, firstSum term

	// harm is about the number of VMs that must move for a term to hold.
	harm, weight []float64
	totalHarm    float64
	broken       indexSet[term]
	raised       []term // those whose weight is above the base
	guardedBy    spec.Lists[int32, term]

	poolLoads []int64
	conflicts []int64 // by Apart
	tallies   []map[zoneClass]int32
	isolated  []int32 // by node: its guests that an exclusive Apart lists; nil if there is no such term
	groupings []grouping
	sums      []int64
	perWeight []float64 // by Sum: one over a typical weight
}

func (s *State) evaluateTerms() {
	p := s.p
	s.firstPool = term(len(p.Nodes))
	s.firstApart = s.firstPool + term(len(p.Pools))
	s.firstTogether = s.firstApart + term(len(p.Aparts))
	s.firstSum = s.firstTogether + term(len(p.Togethers))
	count := int(s.firstSum) + len(p.Sums)
	s.harm, s.weight, s.broken = make([]float64, count), slices.Repeat([]float64{baseWeight}, count), newIndexSet[term](count)
	s.guardedBy = spec.ListsOf(len(p.Atoms), func(add func(int32, term)) {
		for t := s.firstPool; int(t) < count; t++ {
			if guard := s.guard(t); guard != spec.True {
				add(guard.Atom(), t)
			}
		}
	})

	s.poolLoads = make([]int64, len(p.Pools))
	for i := range p.Pools {
		for _, n := range p.Pools[i].Nodes.Elements() {
			s.poolLoads[i] += s.load(n, p.Pools[i].Dimension)
		}
	}
	s.evaluateZones()
	s.sums, s.perWeight = make([]int64, len(p.Sums)), make([]float64, len(p.Sums))
	for i := range p.Sums {
		var weight mean
		for _, w := range p.Sums[i].Lits {
			if weight.add(w.Weight); w.Lit.Holds(s.truth) {
				s.sums[i] += w.Weight
			}
		}
		s.perWeight[i] = 1 / weight.or(1)
	}
	for t := range term(count) {
		s.refresh(t)
	}
}

func (s *State) guard(t term) spec.Lit {
	switch {
	case t < s.firstPool:
		return spec.True
	case t < s.firstApart:
		return s.p.Pools[t-s.firstPool].Guard
	case t < s.firstTogether:
		return s.p.Aparts[t-s.firstApart].Guard
	case t < s.firstSum:
		return s.p.Togethers[t-s.firstTogether].Guard
	default:
		return s.p.Sums[t-s.firstSum].Guard
	}
}

// refresh brings a term's harm up to date with its counts.
func (s *State) refresh(t term) {
	var harm float64
	switch {
	case t < s.firstPool:
		harm = s.nodeHarm(spec.Node(t))
	case t < s.firstApart:
		harm = s.poolHarm(int32(t-s.firstPool), 0)
	case t < s.firstTogether:
		harm = float64(s.conflicts[t-s.firstApart])
	case t < s.firstSum:
		harm = float64(s.groupings[t-s.firstTogether].strays(s.p.Togethers[t-s.firstTogether].Max))
	default:
		harm = s.sumHarm(int32(t-s.firstSum), 0)
	}
	if harm = times(harm, s.severity(t)); harm == s.harm[t] {
		return
	}
	s.energy += times(harm-s.harm[t], s.weight[t])
	s.totalHarm += harm - s.harm[t]
	if s.harm[t] = harm; harm > 0 {
		s.broken.add(t)
	} else {
		s.broken.remove(t)
	}
}

// severity scales a term's harm. One that can be waived counts for less, so that
// the search would rather break it than a term that cannot.
func (s *State) severity(t term) float64 {
	switch guard := s.guard(t); {
	case guard == spec.True:
		return 1
	case guard.Holds(s.truth):
		return 0.25
	default:
		return 0
	}
}

// overflow is the harm of passing a limit: a part for the fact, since even the
// least excess takes a move, and a part for the amount.
func overflow(typicalVMs float64) float64 {
	if typicalVMs <= 0 {
		return 0
	}
	return 0.5 + float64(typicalVMs) // see times
}

func (s *State) nodeHarm(n spec.Node) float64 {
	var over float64
	slot := s.p.Slot(n)
	for d, perUnit := range s.perUnit {
		over += times(max(0, -s.room[slot+d]), perUnit)
	}
	if s.online[n] {
		return overflow(over)
	}
	return overflow(over) + float64(s.guests[n])
}

func (s *State) poolHarm(i int32, added int64) float64 {
	pool := &s.p.Pools[i]
	return overflow(float64(s.poolLoads[i]+added-pool.Limit) * s.perUnit[pool.Dimension])
}

func (s *State) sumHarm(i int32, added int64) float64 {
	return overflow(float64(s.sums[i]+added-s.p.Sums[i].Limit) * s.perWeight[i])
}

// raise adds to the weight of a term.
func (s *State) raise(t term, by float64) {
	if s.weight[t] == baseWeight {
		s.raised = append(s.raised, t)
	}
	s.weight[t] += by
}

// relax takes the weights back to the base.
func (s *State) relax() {
	for _, t := range s.raised {
		s.weight[t] = baseWeight
	}
	s.raised, s.energy = s.raised[:0], 0
}
