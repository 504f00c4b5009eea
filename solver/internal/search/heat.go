package search

import (
	"iter"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/radix"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A heatOrder lists nodes from the coolest to the hottest. A VM heats a small node more
// than a large one, so there is a list for each size. Whoever changes the load of a node
// must update it.
type heatOrder struct {
	a *eval.Assignment
	// A key is a node's heat and then its index, as one number that sorts quickly.
	lists [][]uint64
	// These are by node. The key is 0 for one that is not listed.
	keys   []uint64
	listOf []int32
}

// orderByHeat lists the nodes that are online.
func (s *Search) orderByHeat() *heatOrder {
	h := &heatOrder{a: s.a, keys: make([]uint64, len(s.p.Nodes)), listOf: make([]int32, len(s.p.Nodes))}
	var sizes []uint32
	online := make([]spec.Node, 0, len(s.p.Nodes))
	for _, n := range s.p.AllNodes {
		if !s.a.Online(n) {
			continue
		}
		// The exponent and the first two bits of a number tell it within a fifth.
		size := math.Float32bits(float32(s.a.Warming(n))) >> 21
		list := slices.Index(sizes, size)
		if list < 0 {
			list, sizes = len(sizes), append(sizes, size)
		}
		h.keys[n], h.listOf[n], online = h.key(n), int32(list), append(online, n)
	}
	radix.Sort(online, func(n spec.Node) uint32 { return uint32(h.keys[n] >> 32) })
	lists := spec.ListsOf(len(sizes), func(add func(int32, uint64)) {
		for _, n := range online {
			add(h.listOf[n], h.keys[n])
		}
	})
	for i := range int32(len(sizes)) {
		h.lists = append(h.lists, lists.Of(i))
	}
	s.a.Work += 4 * len(h.keys)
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
	other := &heatOrder{h.a, slices.Clone(h.lists), slices.Clone(h.keys), h.listOf}
	for i, list := range other.lists {
		other.lists[i] = slices.Clone(list)
	}
	return other
}

// update moves a node to its place, if it is listed. It may be NoNode.
func (h *heatOrder) update(n spec.Node) {
	if n == spec.NoNode || h.keys[n] == 0 {
		return
	}
	key, list := h.key(n), h.lists[h.listOf[n]]
	from, _ := slices.BinarySearch(list, h.keys[n])
	to, _ := slices.BinarySearch(list, key)
	if to > from {
		to--
		copy(list[from:to], list[from+1:])
	} else {
		copy(list[to+1:from+1], list[to:])
	}
	list[to], h.keys[n] = key, key
	h.a.Work += 6 + max(to-from, from-to)/128
}

// hottest returns NoNode if none is listed.
func (h *heatOrder) hottest() spec.Node {
	var highest uint64
	for _, list := range h.lists {
		if len(list) > 0 {
			highest = max(highest, list[len(list)-1])
		}
	}
	if highest == 0 {
		return spec.NoNode
	}
	return nodeOf(highest)
}

func (h *heatOrder) dropHottest() {
	n := h.hottest()
	list := &h.lists[h.listOf[n]]
	h.keys[n], *list = 0, (*list)[:len(*list)-1]
}

// listsFor returns the lists, or for a VM with a narrow domain a short one that stands for them.
func (s *Search) listsFor(v spec.VM, h *heatOrder) [][]uint64 {
	few := s.p.Candidates(v)
	if len(few)*len(few) >= len(h.keys) { // then the lists have one of them every few nodes
		return h.lists
	}
	lists := make([][]uint64, len(h.lists))
	for _, n := range few {
		if h.keys[n] != 0 {
			lists[h.listOf[n]] = append(lists[h.listOf[n]], h.keys[n])
		}
	}
	for _, list := range lists {
		slices.Sort(list)
	}
	s.a.Work += 2 * len(few)
	return lists
}

// A heatCursor is what is left of a list, and the heat that a VM would leave on its first node.
type heatCursor struct {
	keys []uint64
	heat float64
}

// coolHosts yields other hosts that have the room for v, about in the order of the heat that
// it would leave on them. That is below ceiling. It looks at a few of each size.
func (s *Search) coolHosts(v spec.VM, h *heatOrder, ceiling float64) iter.Seq[spec.Node] {
	// This is short enough to be inlined, so a loop over it allocates nothing.
	return func(yield func(spec.Node) bool) { s.mergeCoolHosts(v, s.listsFor(v, h), ceiling, yield) }
}

func (s *Search) mergeCoolHosts(v spec.VM, lists [][]uint64, ceiling float64, yield func(spec.Node) bool) {
	s.cursors = s.cursors[:0]
	for _, list := range lists {
		s.cursors = append(s.cursors, s.seekCoolHost(v, list, ceiling))
	}
	for range coolLooks {
		coolest := &heatCursor{heat: math.Inf(1)}
		for i := range s.cursors {
			if s.cursors[i].heat < coolest.heat {
				coolest = &s.cursors[i]
			}
		}
		if coolest.keys == nil || !yield(nodeOf(coolest.keys[0])) {
			return
		}
		*coolest = s.seekCoolHost(v, coolest.keys[1:], ceiling)
	}
}

func (s *Search) seekCoolHost(v spec.VM, keys []uint64, ceiling float64) heatCursor {
	a, sizes, home, host := s.a, s.a.Sizes(v), s.p.VMs[v].Home(), s.a.Host(v)
	for i, looks := 0, 0; i < len(keys) && looks < coolLooks; i++ {
		n := nodeOf(keys[i])
		a.Work++
		if !s.p.Allows(v, n) {
			continue
		}
		if heat := a.Heat(n, v); heat < ceiling && n != home && n != host && a.HasRoom(n, sizes) {
			return heatCursor{keys[i:], heat}
		} else if heat >= ceiling && looks >= fewCoolLooks {
			break
		}
		looks++
	}
	return heatCursor{heat: math.Inf(1)}
}
