package restart

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
)

// A ranking has the open nodes of a placement, the roomiest first.
type ranking struct {
	// scarcest is the resource with the least share free, or -1 if there is no resource.
	scarcest int
	// weights make sizes comparable: they are shares of what is free.
	weights placement.Scale
	open    []node
	// room has what each of open has of the scarcest resource.
	room []int64
	// ranked has, by node and resource, what was free when the node took its place.
	ranked []int64
}

func (r *ranking) clone() ranking {
	return ranking{r.scarcest, slices.Clone(r.weights), slices.Clone(r.open), slices.Clone(r.room), slices.Clone(r.ranked)}
}

// Refresh takes note of the room that nodes have now. It sorts only those that have changed.
func (s *Search) Refresh() {
	width := len(s.Resources)
	if scarcest := s.weigh(); scarcest != s.scarcest {
		s.scarcest, s.open = scarcest, s.open[:0]
	}
	inPlace := make([]bool, len(s.NodeIDs))
	s.open = slices.DeleteFunc(s.open, func(n node) bool {
		inPlace[n] = s.Open(n) && slices.Equal(s.Free(n), s.ranked[int(n)*width:][:width])
		return !inPlace[n]
	})
	var changed []node
	for n, stays := range inPlace {
		if !stays && s.Open(node(n)) {
			changed = append(changed, node(n))
			copy(s.ranked[n*width:], s.Free(node(n)))
		}
	}
	slices.SortFunc(changed, s.roomiestFirst)
	end := len(s.open)
	s.open = append(s.open, changed...)
	for k, n := range slices.Backward(changed) {
		rank, _ := slices.BinarySearchFunc(s.open[:end], n, s.roomiestFirst)
		copy(s.open[rank+k+1:], s.open[rank:end])
		s.open[rank+k], end = n, rank
	}
	s.room = s.room[:0]
	for _, n := range s.open {
		s.room = append(s.room, s.key(s.Free(n)))
	}
}

// weigh sets the weights, and returns the scarcest resource.
func (s *Search) weigh() (scarcest int) {
	free, capacity := make([]int64, len(s.Resources)), make([]int64, len(s.Resources))
	for n := range s.OpenNodes() {
		holds := s.Capacity(n)
		for r, amount := range s.Free(n) {
			free[r], capacity[r] = free[r]+max(0, amount), capacity[r]+holds[r]
		}
	}
	scarcest, least := -1, math.Inf(1)
	for r := range s.Resources {
		s.weights[r] = 1 / float64(1+free[r])
		if share := float64(1+free[r]) / float64(1+capacity[r]); share < least {
			scarcest, least = r, share
		}
	}
	return scarcest
}

func (s *Search) roomiestFirst(a, b node) int {
	x, y := s.Free(a), s.Free(b)
	if order := cmp.Compare(s.key(y), s.key(x)); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(y, x), cmp.Compare(a, b))
}

func (r *ranking) key(amounts []int64) int64 {
	if r.scarcest < 0 {
		return 0
	}
	return amounts[r.scarcest]
}

// candidates returns the open nodes that had enough of the scarcest resource for a VM, at the last Refresh.
func (s *Search) candidates(v vm) []node {
	size, low, high := s.key(s.Size(v)), 0, len(s.room)
	for low < high {
		if middle := (low + high) / 2; s.room[middle] >= size {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return s.open[:low]
}
