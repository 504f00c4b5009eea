// Package radix sorts by whole numbers, one byte after the other. On thousands of
// items that is several times quicker than comparing them.
package radix

import (
	"cmp"
	"slices"
)

// few is the number of items below which comparing is quicker.
const few = 48

type keyed[T any] struct {
	key  uint64
	item T
}

// Sort puts small items in the order of their keys, and keeps that of equal ones.
func Sort[T any](items []T, key func(T) uint64) {
	if len(items) < few {
		slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
		return
	}
	from, to := make([]keyed[T], len(items)), make([]keyed[T], len(items))
	var differing uint64
	for i, item := range items {
		from[i] = keyed[T]{key(item), item}
		differing |= from[i].key ^ from[0].key
	}
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) != 0 {
			sortByByte(to, from, shift)
			from, to = to, from
		}
	}
	for i := range items {
		items[i] = from[i].item
	}
}

func sortByByte[T any](to, from []keyed[T], shift int) {
	var next [256]int
	for i := range from {
		next[byte(from[i].key>>shift)]++
	}
	first := 0
	for digit, count := range &next {
		next[digit], first = first, first+count
	}
	for _, k := range from {
		digit := byte(k.key >> shift)
		to[next[digit]] = k
		next[digit]++
	}
}
