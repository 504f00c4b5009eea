package problem

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Lit is a fact about the plan that the solver makes true or false. The zero Lit is true.
type Lit struct{ lit spec.Lit }

// Not returns the opposite fact.
func (l Lit) Not() Lit { return Lit{l.lit.Not()} }

// Times weighs the literal, for a sum.
func (l Lit) Times(weight int64) Weighted { return Weighted{l, weight} }

// Weighted counts for Weight, which may be negative, if Lit holds.
type Weighted struct {
	Lit    Lit
	Weight int64
}

func (b *builder) atom(a spec.Atom) Lit {
	b.out.Atoms = append(b.out.Atoms, a)
	return Lit{spec.LitOf(int32(len(b.out.Atoms) - 1))}
}

// NewBool returns a fresh variable.
func (p *Problem) NewBool() Lit { return p.atom(spec.Atom{Kind: spec.Choice}) }

// On holds if the VM ends running on the node.
func (v VM) On(node model.Node) Lit {
	n := v.p.node(node)
	if !v.transition().Runs() || n == spec.NoNode {
		return Lit{spec.False}
	}
	return v.p.atom(spec.Atom{Kind: spec.Within, VM: v.index, Nodes: model.SetOf(n)})
}

// Within holds if the VM ends running on one of the nodes.
func (v VM) Within(nodes model.NodeSet) Lit {
	if !v.transition().Runs() {
		return Lit{spec.False}
	}
	return v.p.atom(spec.Atom{Kind: spec.Within, VM: v.index, Nodes: v.p.nodeSet(nodes)})
}

// Moves holds if the VM migrates or is re-instantiated.
func (v VM) Moves() Lit {
	if !v.Keeps() {
		return Lit{spec.False}
	}
	lit, known := v.p.moves.Get(v.index)
	if !known {
		v.p.expectMoves()
		lit = v.p.atom(spec.Atom{Kind: spec.Moves, VM: v.index}).lit
		v.p.moves.Set(v.index, lit)
	}
	return Lit{lit}
}

// expectMoves makes room for the moves of all VMs once many have been asked about, as by a budget.
func (b *builder) expectMoves() {
	const many = 256
	if b.moves.Len() == many {
		b.moves.Grow(len(b.out.VMs))
		b.out.Atoms = slices.Grow(b.out.Atoms, len(b.out.VMs))
	}
}

// StopsOver holds if the VM migrates twice.
func (v VM) StopsOver() Lit {
	if !v.Keeps() || !v.p.out.StopOvers {
		return Lit{spec.False}
	}
	return v.p.atom(spec.Atom{Kind: spec.Stops, VM: v.index})
}

// StopsWithin holds if the VM stops over on one of the nodes.
func (v VM) StopsWithin(nodes model.NodeSet) Lit {
	if !v.Keeps() || !v.p.out.StopOvers {
		return Lit{spec.False}
	}
	return v.p.atom(spec.Atom{Kind: spec.StopsIn, VM: v.index, Nodes: v.p.nodeSet(nodes)})
}

// Online holds if the node ends online.
func (n Node) Online() Lit {
	if n.index == spec.NoNode {
		return Lit{spec.False}
	}
	power := n.power()
	if power.Atom == 0 {
		power.Atom = n.p.atom(spec.Atom{Kind: spec.Online, Node: n.index}).lit.Atom()
	}
	return Lit{spec.LitOf(power.Atom)}
}

// Require posts a clause: at least one of the literals holds.
func (p *Problem) Require(lits ...Lit) {
	sum := make([]Weighted, len(lits))
	for i, l := range lits {
		sum[i] = l.Times(-1)
	}
	p.postSum("clause", -1, sum)
}

// AtMost bounds the total weight of the literals that hold. For a lower bound,
// negate the limit and the weights.
func (p *Problem) AtMost(limit int64, sum ...Weighted) { p.postSum("sum", limit, sum) }

func (p *Problem) postSum(name string, limit int64, sum []Weighted) {
	s := spec.Sum{Term: p.term(name), Limit: clamp(limit, Unlimited), Lits: make([]spec.Weighted, 0, len(sum))}
	var most int64
	for _, w := range sum {
		positive, constant := normalized(w)
		s.Limit -= constant
		if positive.Weight > 0 {
			s.Lits = append(s.Lits, positive)
			most += positive.Weight
		}
	}
	if s.Limit < 0 {
		p.Refute("can never hold")
	} else if most > s.Limit {
		p.out.Sums = append(p.out.Sums, s)
	}
}

// normalized rewrites w as a constant plus a variable literal of positive
// weight, or of none.
func normalized(w Weighted) (positive spec.Weighted, constant int64) {
	switch {
	case w.Lit.lit == spec.True:
		return spec.Weighted{}, w.Weight
	case w.Lit.lit == spec.False:
		return spec.Weighted{}, 0
	case w.Weight < 0:
		return spec.Weighted{Lit: w.Lit.lit.Not(), Weight: -w.Weight}, w.Weight
	default:
		return spec.Weighted{Lit: w.Lit.lit, Weight: w.Weight}, 0
	}
}

// clamp brings a limit that no plan reaches, such as math.MaxInt64, to one that
// the engines can add to.
func clamp[T int | int64](limit, most T) T { return max(-most, min(limit, most)) }
