package spec

// Derived is numbers that follow from the final placement, with the limits on them
// and their prices. No engine searches for their values.
type Derived struct {
	// Quantities come after those that they are made of.
	Quantities []Quantity
	Bounds     []Bound
	Charges    []Charge
}

// QuantityKind says how a Quantity is derived.
type QuantityKind uint8

// The kinds of quantities.
const (
	SumOfParts  QuantityKind = iota // Constant, plus each of Parts and of the Lits that hold, times its weight
	MaxOfParts                      // the largest of Constant and of Parts, whose weights are 1
	LoadOfNodes                     // the final load of Nodes in Dimension
	CountInZone                     // how many VMs of Group end in Zone; those of one Group are adjacent, by zone
	Crowded                         // the crowding of Crowd
	ZonesUsed                       // how many zones have one of Nodes or a member of Crowd; a node outside them is one
	Quotient                        // the one of Parts, which is never negative, over Constant, rounded up
	Evaluated                       // what a plugin's Evaluator makes of the VMs of Group
)

// Quantity is one derived number.
type Quantity struct {
	Kind     QuantityKind
	Constant int64
	Parts    []Part
	Lits     []Weighted // with weights of either sign

	Dimension int
	Nodes     NodeSet
	Group     *Group
	Zone      Zone
	Crowd     *Crowd // whose members all end running
	// NewEvaluator returns one with no VM placed, for the use of one goroutine.
	NewEvaluator func() Evaluator

	// Least and Most are true of every placement that gives each VM a host.
	Least, Most int64
}

// Part is a quantity within another.
type Part struct {
	Quantity int32
	Weight   int64
}

// Evaluator is a plugin's own measure of a placement: the sum of the deltas of its VMs.
type Evaluator interface {
	Delta(v VM, n Node) int64
	Place(v VM, n Node)
	Remove(v VM, n Node)
	// CheckRange is given the measure of a placement in which each VM has a host.
	CheckRange(value int64)
}

// Bound keeps a quantity at Limit or below.
type Bound struct {
	Term
	Quantity int32
	Limit    int64
}

// Charge is paid for a quantity, less the least that it can be, which the objective's Base has.
type Charge struct {
	Rank     Rank
	Owner    Owner
	Quantity int32
}
