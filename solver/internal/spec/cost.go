package spec

import (
	"math"

	"github.com/reseat-go/reseat/constraint"
)

// Rank indexes the levels of a Cost.
type Rank int

// The ranks. An objective's levels follow Wishes, and one more is kept for
// breaking ties when the objective does not count ends.
const (
	StopOvers Rank = iota
	Wishes
	FirstObjective

	MaxObjectiveLevels = constraint.MaxLevels
	Ranks              = FirstObjective + MaxObjectiveLevels + 1
)

// Cost is compared level by level.
type Cost [Ranks]int64

// Compare orders costs by their levels up to and including last.
func (c *Cost) Compare(other *Cost, last Rank) int {
	for r := range last + 1 {
		if c[r] < other[r] {
			return -1
		}
		if c[r] > other[r] {
			return 1
		}
	}
	return 0
}

// Less reports whether c is the better cost, ties broken.
func (c *Cost) Less(other *Cost) bool { return c.Compare(other, Ranks-1) < 0 }

// Plus returns the sum of two costs.
func (c *Cost) Plus(other *Cost) (sum Cost) {
	for r := range c {
		sum[r] = c[r] + other[r]
	}
	return sum
}

// Objective is the cost terms of a problem.
type Objective struct {
	Base Cost
	// HasWishes tells that the user sees the rank Wishes. They count at WishRank, which the objective may move.
	HasWishes bool
	WishRank  Rank
	// Last is the last rank that the user sees.
	Last Rank
	// Ends is the rank at which each transition costs its end time.
	Ends Rank
	// MoveTime is the rank at which each move costs its actions' durations, or 0.
	MoveTime Rank
	Fees     []Fee
	Excesses []Excess

	Imbalances []Imbalance
	LoadCosts  []LoadCost
	MoveCosts  []MoveCost
	PairCosts  []PairCost
}

// TimeRank returns the first rank that counts time.
func (o *Objective) TimeRank() Rank {
	if o.MoveTime != 0 {
		return min(o.MoveTime, o.Ends)
	}
	return o.Ends
}

// CostVisitor has a method for each kind of cost of a placement. Like a
// TermVisitor, both engines implement it.
type CostVisitor interface {
	Fees([]Fee)
	Excesses([]Excess)
	Imbalances([]Imbalance)
	LoadCosts([]LoadCost)
	MoveCosts([]MoveCost)
	PairCosts([]PairCost)
}

// Visit hands the visitor the costs of each kind.
func (o *Objective) Visit(visitor CostVisitor) {
	visitor.Fees(o.Fees)
	visitor.Excesses(o.Excesses)
	visitor.Imbalances(o.Imbalances)
	visitor.LoadCosts(o.LoadCosts)
	visitor.MoveCosts(o.MoveCosts)
	visitor.PairCosts(o.PairCosts)
}

// dimensionIndexes visits every index of a dimension in a copy of the costs, which they become.
func (o *Objective) dimensionIndexes(visit func(*int)) {
	editEach(&o.Excesses, func(e *Excess) { visit(&e.Dimension) })
	editEach(&o.Imbalances, func(x *Imbalance) { visit(&x.Dimension) })
	editEach(&o.LoadCosts, func(c *LoadCost) {
		editEach(&c.Prices, func(p *Price) { visit(&p.Dimension) })
	})
}

// Fee is paid if its literal holds.
type Fee struct {
	Weighted
	Rank Rank
}

// Excess is paid for a node's final load: Price times the load, less Allowance, if that is positive.
type Excess struct {
	Rank             Rank
	Node             Node
	Dimension        int
	Price, Allowance int64
}

// Of returns the cost of a load.
func (e *Excess) Of(load int64) int64 { return max(0, e.Price*load-e.Allowance) }

// Free returns the largest load that costs nothing.
func (e *Excess) Free() int64 { return e.Allowance / e.Price }

// Imbalance is paid for a node's final load: Price times the square of its Distance.
type Imbalance struct {
	Rank      Rank
	Node      Node
	Dimension int
	// Loads within Tolerance of Centre are free, and none counts as more than Farthest beyond that.
	Centre, Tolerance, Farthest float64
	Price                       float64
}

// Distance returns how far a load is from being free.
func (x *Imbalance) Distance(load int64) float64 {
	distance := math.Abs(float64(load)-x.Centre) - x.Tolerance
	switch { // min and max would take longer, over NaNs and signed zeros
	case distance < 0:
		return 0
	case distance > x.Farthest:
		return x.Farthest
	}
	return distance
}

// Of returns the cost of a load.
func (x *Imbalance) Of(load int64) int64 {
	distance := x.Distance(load)
	return int64(float64(distance*distance*x.Price) + 0.5)
}

// LoadCost is paid for several of a node's final loads together: the sum of their
// prices, which may be negative, past Allowance.
type LoadCost struct {
	Rank      Rank
	Node      Node
	Prices    []Price
	Allowance int64
}

// Price is what each unit of a dimension counts for.
type Price struct {
	Dimension int
	Amount    int64
}

// MoveCost is paid for each VM that runs throughout, and ends on another node.
type MoveCost struct {
	Rank Rank
	// Of is never negative. Any number of goroutines may call it.
	Of func(v VM, to Node) int64
}

// PairCost is paid for pairs of VMs that end on different nodes: their weight
// times the distance between their zones.
type PairCost struct {
	Rank  Rank
	Pairs []Pair
	Zones *Zones // every node is in one
	// Distance is never negative, and the same both ways. Any number of goroutines may call it.
	Distance func(a, b Zone) int64
	// Table, unless nil, has a row of the distances from each zone, with a 0 at its end.
	Table [][]int64
}

// Pair is two VMs that end running.
type Pair struct {
	A, B   VM
	Weight int64
}

// Between returns the distance between two nodes.
func (c *PairCost) Between(a, b Node) int64 {
	if a == b {
		return 0
	}
	return c.Distance(c.Zones.Zone(a), c.Zones.Zone(b))
}
