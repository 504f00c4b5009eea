package presolve

import (
	"math/bits"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

const (
	// fewDimensions is how many cost the engines less than it takes to compare them.
	fewDimensions = 4
	// maxRivals is how many of the dimensions kept so far each other one is compared with.
	maxRivals = 8
)

// dropImpliedDimensions leaves out those that fit wherever another does, and
// reports whether there were any.
func (s *propagator) dropImpliedDimensions() bool {
	if len(s.Dimensions) <= fewDimensions {
		return false
	}
	implied := s.impliedDimensions()
	if !slices.Contains(implied, true) {
		return false
	}
	var kept []*spec.Dimension
	index := make([]int, len(s.Dimensions))
	for i, d := range s.Dimensions {
		if !implied[i] {
			index[i], kept = len(kept), append(kept, d)
		}
	}
	s.Dimensions = kept
	s.EditDimensionIndexes(func(i *int) { *i = index[*i] })
	return true
}

func (s *propagator) impliedDimensions() []bool {
	named, implied := make([]bool, len(s.Dimensions)), make([]bool, len(s.Dimensions))
	s.EditDimensionIndexes(func(i *int) { named[*i] = true })
	var rivals []int
	for i, d := range s.Dimensions {
		if !shared(d.After, d.Before) {
			continue // a VM that changes size holds several, which no one ratio compares
		}
		implied[i] = !named[i] && slices.ContainsFunc(rivals, func(j int) bool { return implies(s.Dimensions[j], d) })
		if implied[i] {
			continue
		}
		rivals = slices.DeleteFunc(rivals, func(j int) bool {
			implied[j] = !named[j] && implies(d, s.Dimensions[j])
			return implied[j]
		})
		if len(rivals) < maxRivals {
			rivals = append(rivals, i)
		}
	}
	return implied
}

// implies reports whether VMs that fit a node in a fit it in b. They do if, from a
// to b, no VM grows by a larger ratio than any node does.
func implies(a, b *spec.Dimension) bool {
	least := ratio{spec.Unlimited, 1}
	for n := range a.Capacity {
		for _, r := range [...]ratio{{b.Capacity[n], a.Capacity[n]}, {b.Final[n], a.Final[n]}} {
			if r.less(least) {
				least = r
			}
		}
	}
	for v, size := range a.After {
		if least.less(ratio{b.After[v], size}) {
			return false
		}
	}
	return true
}

// A ratio of amounts. One over 0 is larger than any other, and 0/0 compares with none.
type ratio struct{ over, under int64 }

func (r ratio) less(other ratio) bool {
	high, low := bits.Mul64(uint64(r.over), uint64(other.under))
	otherHigh, otherLow := bits.Mul64(uint64(other.over), uint64(r.under))
	return high < otherHigh || high == otherHigh && low < otherLow
}
