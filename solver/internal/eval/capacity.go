package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// capacity is the room that each node has left at the end. Every problem has this
// term and every step asks about it, so it is concrete, and not behind an interface.
type capacity struct {
	// least is the violation of passing a limit at all.
	least Violation
	width int     // the number of dimensions
	room  []int64 // by Slot
	// reserve is, by Slot, the part of the room that costs something to fill. It is nil if there is none.
	reserve []int64
	// sizes has a row for each VM that has been asked about, since most never are.
	sizes []int64
	row   []int32 // by VM; one more than the index of its row
	// perUnit is, by dimension, one over a typical size.
	perUnit   []float64
	overloads []Violation // by node
	// none is no size at all, and exchange is scratch space.
	none, exchange []int64
}

func newCapacity(p *spec.Problem, least Violation) capacity {
	width := len(p.Dimensions)
	c := capacity{
		least: least, width: width, room: slices.Clone(p.HomeRoom), overloads: make([]Violation, len(p.Nodes)),
		none: make([]int64, width), exchange: make([]int64, width),
		row: make([]int32, len(p.VMs)),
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
	if a.row[v] == 0 {
		a.addRow(v)
	}
	return a.sizes[int(a.row[v]-1)*a.width:][:a.width]
}

func (a *Assignment) addRow(v spec.VM) {
	a.row[v] = int32(1 + len(a.sizes)/max(1, a.width))
	if cap(a.sizes)-len(a.sizes) < a.width {
		a.sizes = slices.Grow(a.sizes, len(a.sizes)+64*a.width)
	}
	for _, d := range a.p.Dimensions {
		a.sizes = append(a.sizes, d.After[v])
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
	c.overloads[n] = c.overload(n, c.none)
}

// overload returns the violation of n's capacity with sizes more.
func (c *capacity) overload(n spec.Node, sizes []int64) Violation {
	var over float64
	room := c.room[int(n)*len(sizes):][:len(sizes)]
	perUnit := c.perUnit[:len(sizes)]
	for d, size := range sizes {
		over += Times(max(0, size-room[d]), perUnit[d]) // a branch would be mispredicted too often
	}
	return c.overflow(over)
}

// OverloadPenalty returns the weighted violation that sizes more add to n's capacity.
func (a *Assignment) OverloadPenalty(n spec.Node, sizes []int64) float64 {
	a.Work += 1 + a.width/4
	t := CapacityOf(n)
	return Times(a.overload(n, sizes)-a.overloads[n], a.Weight(t)/float64(OneVM))
}

// loadDelta adds what a change of one node's guests changes of its capacity, and of all else that reads its load.
func (a *Assignment) loadDelta(c *loadChange, d *Delta) {
	a.Work += 1 + a.width/8
	d.violate(CapacityOf(c.node), a.overload(c.node, c.sizes)-a.overloads[c.node])
	for _, e := range a.byLoad {
		e.LoadDelta(c, d)
	}
}

type capacities struct{}

func (a *Assignment) measureCapacity() {
	a.addTerms(capacities{}, len(a.p.Nodes), func(n int) (spec.Lit, Violation) {
		a.overloads[n] = a.overload(spec.Node(n), a.none)
		return spec.True, a.overloads[n]
	})
}

func (capacities) Candidates(n int, c *Candidates) { c.addGuests(spec.Node(n)) }

func (capacities) Owner(int) spec.Owner { return spec.NoOwner }

func (capacities) NodeOf(n int) spec.Node { return spec.Node(n) }
