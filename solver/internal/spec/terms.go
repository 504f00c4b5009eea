package spec

import "slices"

// Terms are the rules about where VMs end, by kind.
type Terms struct {
	Pools     []Pool
	Aparts    []Apart
	Togethers []Together
	Sums      []Sum
	Intakes   []Intake
	Presences Presences
	Derived   Derived
}

// TermVisitor has a method for each kind of term. Both engines implement it, so
// neither compiles until it knows a new kind.
type TermVisitor interface {
	Pools([]Pool)
	Aparts([]Apart)
	Togethers([]Together)
	Sums([]Sum)
	Intakes([]Intake)
	Presences(*Presences)
	Derived(*Derived)
}

// Visit hands the visitor the terms of each kind.
func (t *Terms) Visit(visitor TermVisitor) {
	visitor.Pools(t.Pools)
	visitor.Aparts(t.Aparts)
	visitor.Togethers(t.Togethers)
	visitor.Sums(t.Sums)
	visitor.Intakes(t.Intakes)
	visitor.Presences(&t.Presences)
	visitor.Derived(&t.Derived)
}

// dimensionIndexes visits every index of a dimension in a copy of the terms, which they become.
func (t *Terms) dimensionIndexes(visit func(*int)) {
	editEach(&t.Pools, func(p *Pool) { visit(&p.Dimension) })
	editEach(&t.Intakes, func(i *Intake) { visit(&i.Dimension) })
	editEach(&t.Derived.Quantities, func(q *Quantity) {
		if q.Kind == LoadOfNodes {
			visit(&q.Dimension)
		}
	})
}

func editEach[T any](list *[]T, edit func(*T)) {
	*list = slices.Clone(*list)
	for i := range *list {
		edit(&(*list)[i])
	}
}

// Term is what all terms have.
type Term struct {
	Owner Owner
	// Guard is True, or a Choice atom that must hold for the term to bind.
	Guard Lit
}

// Dimension gives each VM a size, and each node a capacity.
type Dimension struct {
	Name          string
	Before, After []int64 // by VM
	// Capacity binds each arrival and the end; Final, at most as large, the end only.
	Capacity, Final []int64 // by node
	Causes          *DimensionCauses
}

// Kept returns what a VM that stays holds until it grows.
func (d *Dimension) Kept(v VM) int64 { return min(d.Before[v], d.After[v]) }

// Pool bounds the total size of the VMs on a set of nodes.
type Pool struct {
	Term
	Dimension  int
	Nodes      NodeSet
	Limit      int64
	Continuous bool
	Slack      Slack // of a continuous one; it does not bear on the end
}

// Zone indexes a node, or a group of nodes.
type Zone int32

// NoZone is the zone of the nodes that are in no group.
const NoZone Zone = -1

// Zones divides nodes into disjoint groups. With nil, each node is a zone.
type Zones struct {
	Of     []Zone // by node
	Groups []NodeSet
	Nodes  []Node // of all groups
}

// Zone returns the zone of a node.
func (z *Zones) Zone(n Node) Zone {
	if z == nil || n == NoNode {
		return Zone(n)
	}
	return z.Of[n]
}

// ZoneOrOwn is Zone, but gives each node that is in no group a zone of its own.
func (z *Zones) ZoneOrOwn(n Node) Zone {
	if zone := z.Zone(n); zone != NoZone {
		return zone
	}
	return Zone(len(z.Groups)) + Zone(n)
}

// Member is a VM and its class in an Apart term.
type Member struct {
	VM    VM
	Class int32
}

// Outsiders is the class of the VMs that an exclusive Apart does not list.
const Outsiders int32 = -1

// Apart lets each zone host at most Max classes. Either Max is 1, or each class
// is a single VM.
type Apart struct {
	Term
	Members []Member // grouped by class
	Zones   *Zones
	Max     int32
	// Exclusive makes a class of all other VMs. Zones is then nil.
	Exclusive  bool
	Continuous bool
	// Crowded tells that the term does not hold at the start.
	Crowded bool
}

// Together has VMs end in at most Max zones, and in no node outside the zones.
type Together struct {
	Term
	VMs   []VM
	Zones *Zones
	Max   int32
}

// Weighted is a literal with a positive weight.
type Weighted struct {
	Lit    Lit
	Weight int64
}

// Sum bounds the weight of the literals that hold. A clause is a Sum too.
type Sum struct {
	Term
	Lits  []Weighted
	Limit int64
}

// Intake bounds the total size of the VMs that end on a node, and did not run there at the start.
type Intake struct {
	Term
	Node      Node
	Dimension int
	Limit     int64
}

// Presences are the terms about which zones have some VM of a group.
type Presences struct {
	Groups  []Group
	Spans   []Span
	Follows []Follow
}

// Group is VMs that end running, and the zones in which they count.
type Group struct {
	VMs   []VM
	Zones *Zones
}

// Span has a Group be present in at least Min zones.
type Span struct {
	Term
	Group, Min int32
}

// Follow has a Group be present only in zones in which another, of the same Zones, is too.
type Follow struct {
	Term
	Follower, Leader int32
}
