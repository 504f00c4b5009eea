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
	for n := range p.OpenNodes() {
		// What keeps the VM off a node that could hold it may be moved away.
		if p.Admits(spare, n) || moves > 0 && p.Could(spare, n) {
			count += times(p.Free(n), size)
		}
	}
	if moves == 0 {
		return count
	}
	// A move gains at most what its VM takes, and room comes only from nodes that take VMs.
	var gain int64
	free := make([]int64, len(size))
	for n := range p.OpenNodes() {
		for r, amount := range p.Free(n) {
			free[r] += max(0, amount)
		}
		for _, v := range p.Guests(n) {
			for r, amount := range p.Size(v) {
				if size[r] > 0 && p.Movable(v) {
					gain = max(gain, (amount+size[r]-1)/size[r])
				}
			}
		}
	}
	return min(count+gain*int64(min(moves, len(p.VMIDs))), times(free, size))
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
