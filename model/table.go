package model

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"
)

// Table maps elements to values. It is a slice while ids are compact and a map
// for the ids that lie far out, so neither gaps nor huge ids cost memory.
//
// The zero Table is empty and ready to use. Copy one with Clone only. Any
// number of goroutines may read and clone a Table that nobody writes.
type Table[E Element, V any] struct {
	// near has the zero value where used is false. Apart, the two need no padding.
	near []V
	used []bool
	far  map[E]V
	size int
	// nearest and farthest are the lowest and the highest id that far has had.
	nearest, farthest E
	// shared is set once a clone uses the same storage: the next write copies it.
	shared *atomic.Bool
}

// An id goes to the slice if that keeps it within slotsPerEntry of its content.
const (
	slotsPerEntry = 8
	spareSlots    = 64
)

// VMTable returns an empty table with room for the VMs of m. It spares a table
// that gets few entries, and is read often, the cost of a map.
func VMTable[V any](m *Model) Table[VM, V] {
	var t Table[VM, V]
	t.Grow(int(min(int64(len(m.vms.near)), m.nextVM)))
	return t
}

// NodeTable is like VMTable, for nodes.
func NodeTable[V any](m *Model) Table[Node, V] {
	var t Table[Node, V]
	t.Grow(int(min(int64(len(m.online.near)), m.nextNode)))
	return t
}

// Len returns the number of entries.
func (t *Table[E, V]) Len() int { return t.size }

// Get returns the value of e, or the zero value and false.
func (t *Table[E, V]) Get(e E) (V, bool) {
	if uint(e) < uint(len(t.near)) {
		return t.near[e], t.used[e]
	}
	v, ok := t.far[e]
	return v, ok
}

// At returns the value of e, or the zero value.
func (t *Table[E, V]) At(e E) (value V) {
	if uint(e) < uint(len(t.near)) {
		return t.near[e]
	}
	if e < t.nearest || e > t.farthest { // as most are, where few elements have a value
		return value
	}
	return t.far[e]
}

// Set gives e a value.
func (t *Table[E, V]) Set(e E, v V) {
	t.own()
	if reach := slotsPerEntry*t.size + spareSlots; int(e) >= len(t.near) && int(e) < reach {
		t.grow(int(e) + 1)
	} else if t.far != nil && int(t.farthest) >= len(t.near) && int(t.farthest) < reach {
		t.grow(int(t.farthest) + 1)
	}
	if uint(e) < uint(len(t.near)) {
		if !t.used[e] {
			t.size++
		}
		t.near[e], t.used[e] = v, true
		return
	}
	if t.far == nil {
		t.far, t.nearest = map[E]V{}, e
	}
	before := len(t.far)
	t.far[e], t.nearest, t.farthest = v, min(t.nearest, e), max(t.farthest, e)
	t.size += len(t.far) - before
}

// Grow makes room for the ids below n, so that setting them in any order allocates nothing.
func (t *Table[E, V]) Grow(n int) {
	if n > len(t.near) {
		t.own()
		t.grow(n)
	}
}

// Delete removes the entry of e, if it has one.
func (t *Table[E, V]) Delete(e E) {
	if _, ok := t.Get(e); !ok {
		return
	}
	t.own()
	t.size--
	if uint(e) < uint(len(t.near)) {
		var zero V
		t.near[e], t.used[e] = zero, false
		return
	}
	delete(t.far, e)
}

// All yields the entries by ascending id.
func (t *Table[E, V]) All() iter.Seq2[E, V] {
	return func(yield func(E, V) bool) {
		var far []E
		if len(t.far) > 0 {
			far = slices.Sorted(maps.Keys(t.far))
		}
		// Each entry is looked up anew, since the caller may delete one or replace the storage.
		for i := range t.near {
			if t.used[i] && !yield(E(i), t.near[i]) {
				return
			}
		}
		for _, e := range far {
			if v, ok := t.Get(e); ok && !yield(e, v) {
				return
			}
		}
	}
}

// Clone returns an independent table in constant time: the storage is copied
// by the first write to either. Values are copied as by assignment.
func (t *Table[E, V]) Clone() Table[E, V] {
	if t.shared != nil {
		t.shared.Store(true)
	}
	return *t
}

// EqualFunc reports whether both tables have the same elements, with equal values.
func (t *Table[E, V]) EqualFunc(other *Table[E, V], equal func(a, b V) bool) bool {
	if t.size != other.size {
		return false
	}
	if t.shared == other.shared {
		return true
	}
	for e, a := range t.All() {
		if b, ok := other.Get(e); !ok || !equal(a, b) {
			return false
		}
	}
	return true
}

func (t *Table[E, V]) own() {
	if t.shared == nil || t.shared.Load() {
		t.near, t.used, t.far, t.shared = slices.Clone(t.near), slices.Clone(t.used), maps.Clone(t.far), new(atomic.Bool)
	}
}

func (t *Table[E, V]) grow(length int) {
	length = max(length, 2*len(t.near))
	near, used := make([]V, length), make([]bool, length)
	copy(near, t.near)
	copy(used, t.used)
	t.near, t.used = near, used
	for e, v := range t.far {
		if uint(e) < uint(len(near)) {
			near[e], used[e] = v, true
			delete(t.far, e)
		}
	}
	if len(t.far) == 0 {
		t.far = nil
	}
}
