package radix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortIsStable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, few - 1, few, 1000} {
		for _, mask := range []uint64{0, 7, 0x0300_0000_0100, math.MaxUint64} {
			keys := make([]uint64, count)
			for i := range keys {
				keys[i] = rng.Uint64() & mask
			}
			got := rng.Perm(count)
			want := slices.Clone(got)
			slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
			Sort(got, func(i int) uint64 { return keys[i] })
			if !slices.Equal(got, want) {
				t.Errorf("%d keys within %#x: got %v, want %v", count, mask, got, want)
			}
		}
	}
}
