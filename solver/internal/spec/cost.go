package spec

// Rank indexes the levels of a Cost.
type Rank int

// The ranks. An objective's levels follow Wishes, and one more is kept for
// breaking ties when the objective does not count ends.
const (
	StopOvers Rank = iota
	Wishes
	FirstObjective

	MaxObjectiveLevels = 3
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
	Base      Cost
	HasWishes bool
	// Last is the last rank that the user sees.
	Last Rank
	// Ends is the rank at which each transition costs its end time.
	Ends Rank
	// MoveTime is the rank at which each move costs its actions' durations, or 0.
	MoveTime Rank
	Fees     []Fee
	Excesses []Excess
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
}

// Visit hands the visitor the costs of each kind.
func (o *Objective) Visit(visitor CostVisitor) {
	visitor.Fees(o.Fees)
	visitor.Excesses(o.Excesses)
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
