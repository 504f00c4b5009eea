package bound

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A bucket is so many equal amounts.
type bucket struct{ amount, count int64 }

// A histogram has the positive amounts of some elements, the largest first.
type histogram []bucket

func histogramOf[T any](elements []T, amount func(T) int64) (h histogram) {
	counts := map[int64]int64{}
	for _, e := range elements {
		counts[amount(e)]++
	}
	for amount, count := range counts {
		if amount > 0 {
			h = append(h, bucket{amount, count})
		}
	}
	slices.SortFunc(h, func(a, b bucket) int { return cmp.Compare(b.amount, a.amount) })
	return h
}

// sumOf sums a function of the amounts, and stops at Unlimited.
func (h histogram) sumOf(f func(int64) int64) (sum int64) {
	for _, b := range h {
		amount := f(b.amount)
		if amount >= (spec.Unlimited-sum)/b.count {
			return spec.Unlimited
		}
		sum += amount * b.count
	}
	return sum
}

func (h histogram) sum() int64 { return h.sumOf(func(amount int64) int64 { return amount }) }

// blocks returns how many whole blocks of a size the amounts have.
func (h histogram) blocks(size int64) int64 {
	return h.sumOf(func(amount int64) int64 { return amount / size })
}

// unit returns the greatest common divisor of the amounts.
func (h histogram) unit() (unit int64) {
	for _, b := range h {
		for rest := b.amount; rest != 0; {
			unit, rest = rest, unit%rest
		}
	}
	return unit
}

// subsetSums has a bit for each total, up to a limit, that some of the VMs add up to.
type subsetSums struct {
	bits, mask, shifted big.Int
	limit               int64
}

func newSubsetSums(limit int64) *subsetSums {
	f := &subsetSums{limit: limit}
	f.bits.SetInt64(1)
	f.mask.Sub(f.mask.Lsh(&f.bits, uint(limit+1)), &f.bits)
	return f
}

func (f *subsetSums) add(size, count int64) {
	count = min(count, f.limit/size)
	for batch := int64(1); count > 0; batch *= 2 {
		batch = min(batch, count)
		count -= batch
		f.bits.Or(&f.bits, f.shifted.And(f.shifted.Lsh(&f.bits, uint(batch*size)), &f.mask))
	}
}

func (f *subsetSums) atMost(room int64) int64 {
	words := f.bits.Bits()
	i := min(int(room/bits.UintSize), len(words)-1)
	word := uint(words[i])
	if i == int(room/bits.UintSize) {
		word &= 1<<(room%bits.UintSize+1) - 1
	}
	for ; word == 0; word = uint(words[i]) {
		i-- // bit 0 is always set
	}
	return int64(i*bits.UintSize + bits.Len(word) - 1)
}
