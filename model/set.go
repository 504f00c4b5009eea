package model

import (
	"math/bits"
	"slices"
)

// Set is an immutable set of elements. Copies share their storage, so a large
// set costs the same however many constraints name it, and == tells whether
// two sets are copies of each other. The zero Set is empty.
type Set[E Element] struct{ data *setData[E] }

type (
	// NodeSet is a Set of nodes.
	NodeSet = Set[Node]
	// VMSet is a Set of VMs.
	VMSet = Set[VM]
)

type setData[E Element] struct {
	sorted []E
	// bits has a bit per id from the smallest on; nil for a small or scattered set.
	bits []uint64
}

const bitsetThreshold = 16

// SetOf returns the set of the given elements.
func SetOf[E Element](elements ...E) Set[E] {
	if len(elements) == 0 {
		return Set[E]{}
	}
	sorted := slices.Clone(elements)
	slices.Sort(sorted)
	d := &setData[E]{sorted: slices.Compact(sorted)}
	n := len(d.sorted)
	if words := (int64(d.sorted[n-1])-int64(d.sorted[0]))/64 + 1; n >= bitsetThreshold && words <= 2*int64(n) {
		d.bits = make([]uint64, words)
		for _, e := range d.sorted {
			offset := int64(e) - int64(d.sorted[0])
			d.bits[offset/64] |= 1 << (offset % 64)
		}
	}
	return Set[E]{d}
}

// Elements returns the members in ascending order. The caller must not change them.
func (s Set[E]) Elements() []E {
	if s.data == nil {
		return nil
	}
	return slices.Clip(s.data.sorted)
}

// Len returns the number of members.
func (s Set[E]) Len() int { return len(s.Elements()) }

// Contains reports whether e is a member.
func (s Set[E]) Contains(e E) bool {
	d := s.data
	if d == nil {
		return false
	}
	if d.bits == nil {
		_, found := slices.BinarySearch(d.sorted, e)
		return found
	}
	offset := uint64(int64(e) - int64(d.sorted[0]))
	return offset/64 < uint64(len(d.bits)) && d.bits[offset/64]&(1<<(offset%64)) != 0
}

// Equal reports whether both sets have the same members.
func (s Set[E]) Equal(other Set[E]) bool {
	return s == other || slices.Equal(s.Elements(), other.Elements())
}

// Groups is an immutable list of distinct sets, such as the racks of a room.
// Like a Set, it is shared by its copies and comparable. The zero Groups is empty.
type Groups[E Element] struct{ data *groupsData[E] }

type (
	// NodeGroups is Groups of nodes.
	NodeGroups = Groups[Node]
	// VMGroups is Groups of VMs.
	VMGroups = Groups[VM]
)

type groupsData[E Element] struct {
	sets        []Set[E]
	first       Table[E, int32]
	overlapping bool
}

// GroupsOf returns the given sets in order, less those that repeat an earlier one.
func GroupsOf[E Element](sets ...Set[E]) Groups[E] {
	if len(sets) == 0 {
		return Groups[E]{}
	}
	d := &groupsData[E]{}
	seen := make(map[uint64][]Set[E], len(sets))
	for _, set := range sets {
		hash := set.hash()
		if slices.ContainsFunc(seen[hash], set.Equal) {
			continue
		}
		seen[hash] = append(seen[hash], set)
		for _, e := range set.Elements() {
			if _, taken := d.first.Get(e); taken {
				d.overlapping = true
			} else {
				d.first.Set(e, int32(len(d.sets)))
			}
		}
		d.sets = append(d.sets, set)
	}
	return Groups[E]{d}
}

func (s Set[E]) hash() (h uint64) {
	const prime = 0x9e3779b97f4a7c15
	for _, e := range s.Elements() {
		h = bits.RotateLeft64((h^uint64(e))*prime, 29) + 1
	}
	return h
}

// Sets returns the groups. The caller must not change the slice.
func (g Groups[E]) Sets() []Set[E] {
	if g.data == nil {
		return nil
	}
	return slices.Clip(g.data.sets)
}

// Len returns the number of groups.
func (g Groups[E]) Len() int { return len(g.Sets()) }

// IndexOf returns the index of the first group that has e, or -1.
func (g Groups[E]) IndexOf(e E) int {
	if g.data != nil {
		if i, ok := g.data.first.Get(e); ok {
			return int(i)
		}
	}
	return -1
}

// Disjoint reports whether no element is in two groups.
func (g Groups[E]) Disjoint() bool { return g.data == nil || !g.data.overlapping }

// Equal reports whether both have the same groups in the same order.
func (g Groups[E]) Equal(other Groups[E]) bool {
	return g == other || slices.EqualFunc(g.Sets(), other.Sets(), Set[E].Equal)
}
