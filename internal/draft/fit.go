package draft

import (
	"math"

	"github.com/reseat-go/reseat/internal/placement"
)

// MostThatFit returns a number of VMs like a spare one that no plan of so many moves passes.
// The spare has no host, and takes some of a resource.
func MostThatFit(p *placement.Placement, spare vm, moves int) int64 {
	size := p.Size(spare)
	var count int64
	counted := map[int]int64{} // by rule, the spares on the nodes that it limits
	for n := range p.OpenNodes() {
		// What keeps the VM off a node that could hold it may be moved away.
		if !p.Admits(spare, n) && (moves == 0 || !p.Could(spare, n)) {
			continue
		}
		fit := times(p.Free(n), size)
		if most, rule, limited := p.Quota(spare, n); limited {
			fit = min(fit, most-counted[rule])
			counted[rule] += fit
		}
		count += fit
	}
	if moves == 0 {
		return count
	}
	// A move gains at most what its VM takes, and room comes only from nodes that take VMs. But it gains
	// that under each limit on its node, even a closed one, and a limit may count VMs of any size.
	var gain int64
	for v := range vm(len(p.VMIDs)) {
		n := p.Host(v)
		if n == placement.Nowhere || !p.Movable(v) {
			continue
		}
		if limits := int64(p.Limits(n)); limits > 0 {
			gain = max(gain, limits*max(1, displaces(p.Size(v), size)))
		} else if p.Open(n) {
			gain = max(gain, displaces(p.Size(v), size))
		}
	}
	free := make([]int64, len(size))
	for n := range p.OpenNodes() {
		for r, amount := range p.Free(n) {
			free[r] += max(0, amount)
		}
	}
	return min(count+gain*int64(min(moves, len(p.VMIDs))), times(free, size))
}

// displaces returns the most VMs of a size that one of another can keep out.
func displaces(other, size []int64) (count int64) {
	for r, amount := range other {
		if size[r] > 0 {
			count = max(count, (amount+size[r]-1)/size[r])
		}
	}
	return count
}

// times returns how often some room holds a size.
func times(room, size []int64) int64 {
	count := int64(math.MaxInt64)
	for r, amount := range size {
		if amount > 0 {
			count = min(count, max(0, room[r])/amount)
		}
	}
	return count
}
