package spec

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
