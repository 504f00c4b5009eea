package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// capacity is the room that each node has left at the end. Every problem has this
// term and every step asks about it, so it is concrete, and not behind an interface.
type capacity struct {
	width int     // the number of dimensions
	room  []int64 // by Slot
	// reserve is, by Slot, the part of the room that costs something to fill. It is nil if there is none.
	reserve []int64
	// sizes has a row for each VM. A row is filled when it is first needed.
	sizes  []int64
	filled []bool
	// perUnit is, by dimension, one over a typical size.
	perUnit  []float64
	exchange []int64
}

func newCapacity(p *spec.Problem) capacity {
	width := len(p.Dimensions)
	c := capacity{
		width: width, room: slices.Clone(p.HomeRoom), exchange: make([]int64, width),
		sizes: make([]int64, width*len(p.VMs)), filled: make([]bool, len(p.VMs)),
	}
	for _, d := range p.Dimensions {
		var size mean
		for v := 0; v < len(p.VMs); v += 1 + len(p.VMs)/1024 {
			size.add(float64(d.After[v]))
		}
		c.perUnit = append(c.perUnit, 1/size.or(1))
	}
	return c
}

// Sizes returns what v takes of each dimension at the end. The caller must not change it.
func (a *Assignment) Sizes(v spec.VM) []int64 {
	if !a.filled[v] {
		a.fillSizes(v)
	}
	return a.sizes[int(v)*a.width:][:a.width]
}

func (a *Assignment) fillSizes(v spec.VM) {
	a.filled[v] = true
	for i, d := range a.p.Dimensions {
		a.sizes[int(v)*a.width+i] = d.After[v]
	}
}

// Room returns what n has left of each dimension, which is negative if it is
// overloaded. The caller must not change it.
func (c *capacity) Room(n spec.Node) []int64 { return c.room[int(n)*c.width:][:c.width] }

// PerUnit returns, for each dimension, one over a typical size. The caller must not change it.
func (c *capacity) PerUnit() []float64 { return c.perUnit }

func (a *Assignment) load(n spec.Node, dimension int) int64 {
	return a.p.Dimensions[dimension].Final[n] - a.Room(n)[dimension]
}

// HasRoom reports whether sizes fit on n.
func (c *capacity) HasRoom(n spec.Node, sizes []int64) bool {
	room := c.room[int(n)*len(sizes):][:len(sizes)]
	for d, size := range sizes {
		if size > room[d] {
			return false
		}
	}
	return true
}

// HasFreeRoom reports whether sizes fit on n at no cost: n is online, and no price of its load applies.
func (a *Assignment) HasFreeRoom(n spec.Node, sizes []int64) bool {
	return a.HasRoom(n, sizes) && a.Online(n) && (a.reserve == nil || a.sparesReserve(n, sizes))
}

func (c *capacity) sparesReserve(n spec.Node, sizes []int64) bool {
	slot := int(n) * len(sizes)
	for d, size := range sizes {
		if size > 0 && size > c.room[slot+d]-c.reserve[slot+d] {
			return false
		}
	}
	return true
}

// Slack returns the free room that sizes would leave on n, in typical VMs.
func (c *capacity) Slack(n spec.Node, sizes []int64) (slack float64) {
	const ample = 64 // so that a dimension with no limit does not drown the others
	slot := int(n) * len(sizes)
	for d, size := range sizes {
		left := c.room[slot+d] - size
		if c.reserve != nil {
			left -= c.reserve[slot+d]
		}
		slack += min(ample, Times(max(0, left), c.perUnit[d]))
	}
	return slack
}

// chargeAbove tells that the load of a node costs something past a threshold.
func (a *Assignment) chargeAbove(n spec.Node, dimension int, threshold int64) {
	if a.reserve == nil {
		a.reserve = make([]int64, len(a.room))
	}
	reserve := &a.reserve[int(n)*a.width+dimension]
	*reserve = max(*reserve, a.p.Dimensions[dimension].Final[n]-threshold)
}

func (c *capacity) takeRoom(n spec.Node, sizes []int64, sign int64) {
	room := c.Room(n)
	for d, size := range sizes {
		room[d] -= sign * size
	}
}

// overload returns the violation of n's capacity with sizes more, and without.
func (c *capacity) overload(n spec.Node, sizes []int64) (with, without Violation) {
	var after, before float64
	for d, room := range c.Room(n) {
		if over := sizes[d] - room; over > 0 {
			after += Times(over, c.perUnit[d])
		}
		if room < 0 {
			before += Times(-room, c.perUnit[d])
		}
	}
	return overflow(after), overflow(before)
}

// OverloadPenalty returns the weighted violation that sizes more add to n's capacity.
func (a *Assignment) OverloadPenalty(n spec.Node, sizes []int64) float64 {
	a.Work += 1 + a.width/4
	with, without := a.overload(n, sizes)
	return Times(with-without, a.Weight(CapacityOf(n))/float64(OneVM))
}

// loadDelta adds what a change of one node's guests changes of its capacity, and of all else that reads its load.
func (a *Assignment) loadDelta(c *loadChange, d *Delta) {
	a.Work += 1 + a.width/4
	with, without := a.overload(c.node, c.sizes)
	d.violate(CapacityOf(c.node), with-without)
	for _, e := range a.byLoad {
		e.LoadDelta(c, d)
	}
}

// ProbeExchange returns what the loads of two nodes would add if v went from its host
// to n, and a guest of n, unless that is NoVM, came back in its place. The result is
// valid until the next call of any method.
func (a *Assignment) ProbeExchange(v spec.VM, n spec.Node, guest spec.VM) *Delta {
	sizes, d := a.exchange, a.delta.reset()
	copy(sizes, a.Sizes(v))
	if guest != spec.NoVM {
		for d, size := range a.Sizes(guest) {
			sizes[d] -= size
		}
	}
	a.change = loadChange{n, v, guest, sizes}
	a.loadDelta(&a.change, d)
	for i := range sizes {
		sizes[i] = -sizes[i]
	}
	a.change = loadChange{a.host[v], guest, v, sizes}
	a.loadDelta(&a.change, d)
	return d
}

type capacities struct{}

func (a *Assignment) measureCapacity() {
	clear(a.exchange)
	a.addTerms(capacities{}, len(a.p.Nodes), func(n int) (spec.Lit, Violation) {
		_, violation := a.overload(spec.Node(n), a.exchange)
		return spec.True, violation
	})
}

func (capacities) Candidates(n int, c *Candidates) { c.addGuests(spec.Node(n)) }
