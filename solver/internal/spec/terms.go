package spec

import "github.com/reseat-go/reseat/model"

// Lit is an Atom or its negation. The zero Lit is true.
type Lit int32

// The constant literals.
const (
	True  Lit = 0
	False Lit = 1
)

// LitOf returns the literal that holds when the atom does.
func LitOf(atom int32) Lit { return Lit(atom << 1) }

// Atom returns the index of the literal's atom.
func (l Lit) Atom() int32 { return int32(l >> 1) }

// Negated reports whether the literal holds when its atom does not.
func (l Lit) Negated() bool { return l&1 == 1 }

// Not returns the opposite literal.
func (l Lit) Not() Lit { return l ^ 1 }

// Holds evaluates the literal, given the truth of each atom.
func (l Lit) Holds(truth []bool) bool { return truth[l.Atom()] != l.Negated() }

// AtomKind says what an Atom is about.
type AtomKind uint8

// The kinds of atoms.
const (
	Constant AtomKind = iota
	Choice            // a fresh variable
	Online            // Node is online at the end
	Within            // VM ends on one of Nodes
	Moves             // VM migrates or is re-instantiated
	Stops             // VM makes a stop-over
	StopsIn           // VM makes a stop-over on one of Nodes
)

// Atom is a fact about a plan that is true or false.
type Atom struct {
	Kind  AtomKind
	VM    VM
	Node  Node
	Nodes NodeSet
}

// OfVM evaluates an atom about a VM that goes from source to host, by way of via.
// Either of the last two may be NoNode.
func (a *Atom) OfVM(source, via, host Node) bool {
	switch a.Kind {
	case Within:
		return a.Nodes.Contains(host)
	case Moves:
		return via != NoNode || host != source && host != NoNode
	case Stops:
		return via != NoNode
	default:
		return a.Nodes.Contains(via)
	}
}

// AboutVM reports whether the atom follows from what its VM does.
func (a *Atom) AboutVM() bool { return a.Kind >= Within }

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

// Actor is a VM or a node, as the subject of a transition.
type Actor struct {
	VM   VM
	Node Node
}

// ActorOf returns a VM as an actor.
func ActorOf(v VM) Actor { return Actor{v, NoNode} }

// NodeActor returns a node as an actor.
func NodeActor(n Node) Actor { return Actor{NoVM, n} }

// Origin is the actor whose transition starts and ends at time 0.
func Origin() Actor { return Actor{NoVM, NoNode} }

// Instant is the start or the end of an actor's transition.
type Instant struct {
	Actor
	End bool
}

// Order has Later come at least Gap after Earlier, if both happen.
type Order struct {
	Term
	Earlier, Later Instant
	Gap            int
}

// Sync has the instants that happen coincide. Of a stop-over, the last leg counts.
type Sync struct {
	Term
	Instants []Instant
}

// Level is a quantity that transitions raise as they start and lower as they
// end. None may raise it past Limit.
type Level struct {
	Term
	Initial, Limit int64
	Uses           []Use
}

// Use is what each leg of an actor's transition does to a Level.
type Use struct {
	Actor
	Raise, Lower int64
}

// Passage is how a Carrier takes a migration.
type Passage struct {
	Duration int // 0 leaves it as it is
	// The migration holds Amount of each of Channels from its start to its end.
	Amount   int64
	Channels []int32
}

// Route returns the passage of a migration, or why there is none. Channels is
// only valid until the next call.
type Route func(vm model.VM, from, to model.Node) (Passage, error)

// Carrier is a set of channels that migrations share according to their ends.
type Carrier struct {
	Term
	Limits []int64
	// NewRoute returns a Route for the use of one goroutine.
	NewRoute func() Route
}
