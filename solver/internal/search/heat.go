package search

import (
	"iter"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A heatOrder lists nodes from the coolest to the hottest. Whoever changes the load of a
// node must update it.
type heatOrder struct {
	a *eval.Assignment
	// A key is a node's heat and then its index, as one number that sorts quickly.
	sorted []uint64
	keys   []uint64 // by node; 0 for one that is not listed
}

// orderByHeat lists the nodes that are online.
func (s *Search) orderByHeat() *heatOrder {
	h := &heatOrder{a: s.a, sorted: make([]uint64, 0, len(s.p.Nodes)), keys: make([]uint64, len(s.p.Nodes))}
	for _, n := range s.p.AllNodes {
		if s.a.Online(n) {
			h.keys[n] = h.key(n)
			h.sorted = append(h.sorted, h.keys[n])
		}
	}
	slices.Sort(h.sorted)
	s.a.Work += 4 * len(h.sorted)
	return h
}

func (h *heatOrder) key(n spec.Node) uint64 {
	bits := math.Float32bits(float32(h.a.Heat(n, spec.NoVM)))
	if bits>>31 == 1 {
		bits = ^bits // so that negative numbers sort before the others, and in order
	} else {
		bits |= 1 << 31
	}
	return uint64(bits)<<32 | uint64(n)
}

func nodeOf(key uint64) spec.Node { return spec.Node(uint32(key)) }

func (h *heatOrder) clone() *heatOrder {
	return &heatOrder{h.a, slices.Clone(h.sorted), slices.Clone(h.keys)}
}

// update moves a node to its place, if it is listed. It may be NoNode.
func (h *heatOrder) update(n spec.Node) {
	if n == spec.NoNode || h.keys[n] == 0 {
		return
	}
	key := h.key(n)
	from, _ := slices.BinarySearch(h.sorted, h.keys[n])
	to, _ := slices.BinarySearch(h.sorted, key)
	if to > from {
		to--
		copy(h.sorted[from:to], h.sorted[from+1:])
	} else {
		copy(h.sorted[to+1:from+1], h.sorted[to:])
	}
	h.sorted[to], h.keys[n] = key, key
	h.a.Work += 6 + max(to-from, from-to)/128
}

// hottest returns NoNode if none is listed.
func (h *heatOrder) hottest() spec.Node {
	if len(h.sorted) == 0 {
		return spec.NoNode
	}
	return nodeOf(h.sorted[len(h.sorted)-1])
}

func (h *heatOrder) dropHottest() {
	h.keys[h.hottest()], h.sorted = 0, h.sorted[:len(h.sorted)-1]
}

// hostsFor yields, the coolest first, the nodes that have the room for v and that it may use.
func (s *Search) hostsFor(v spec.VM, h *heatOrder) iter.Seq[spec.Node] {
	return func(yield func(spec.Node) bool) {
		keys, sizes := h.sorted, s.a.Sizes(v)
		if few := s.p.Candidates(v); len(few) < len(keys)/8 {
			keys = s.hostKeys[:0]
			for _, n := range few {
				if h.keys[n] != 0 {
					keys = append(keys, h.keys[n])
				}
			}
			slices.Sort(keys)
			s.hostKeys = keys
			s.a.Work += len(keys)
		}
		for i, key := range keys {
			s.a.Work += i & 1
			if n := nodeOf(key); s.a.HasRoom(n, sizes) && s.p.Allows(v, n) && !yield(n) {
				return
			}
		}
	}
}
