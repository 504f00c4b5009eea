// Package radix sorts by whole numbers, one byte after the other. On thousands of
// items that is several times quicker than comparing them.
package radix

import (
	"cmp"
	"slices"
)

// few is the number of items below which comparing is quicker.
const few = 48

// Key is a number to sort by. The narrower takes less memory.
type Key interface{ uint32 | uint64 }

type keyed[T any, K Key] struct {
	key  K
	item T
}

// Sort puts small items in the order of their keys, and keeps that of equal ones.
func Sort[T any, K Key](items []T, key func(T) K) {
	if len(items) < few {
		slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
		return
	}
	from, to := make([]keyed[T, K], len(items)), make([]keyed[T, K], len(items))
	var differing K
	for i, item := range items {
		from[i] = keyed[T, K]{key(item), item}
		differing |= from[i].key ^ from[0].key
	}
	for shift := uint(0); differing>>shift != 0; shift += 8 {
		if byte(differing>>shift) != 0 {
			sortByByte(to, from, shift)
			from, to = to, from
		}
	}
	for i := range items {
		items[i] = from[i].item
	}
}

func sortByByte[T any, K Key](to, from []keyed[T, K], shift uint) {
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
