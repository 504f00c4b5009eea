package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// sums evaluates the limits on weighted literals, clauses included.
type sums struct {
	a     *Assignment
	first Term
	terms []spec.Sum
	// By term: the weight that holds, what the change in hand adds, and one over a typical weight.
	totals, pending []int64
	perWeight       []float64
}

// Sums implements spec.TermVisitor.
func (b builder) Sums(terms []spec.Sum) {
	if len(terms) == 0 {
		return
	}
	e := &sums{
		a: b.Assignment, terms: terms,
		totals: make([]int64, len(terms)), pending: make([]int64, len(terms)), perWeight: make([]float64, len(terms)),
	}
	e.first = b.addTerms(e, len(terms), func(i int) (spec.Lit, Violation) {
		var weight mean
		for _, w := range terms[i].Lits {
			weight.add(float64(w.Weight))
			if w.Lit.Holds(b.truth) {
				e.totals[i] += w.Weight
			}
		}
		e.perWeight[i] = 1 / weight.or(1)
		return terms[i].Guard, e.violation(int32(i), 0)
	})
}

func (e *sums) violation(i int32, added int64) Violation {
	return e.a.overflow(float64(e.totals[i]+added-e.terms[i].Limit) * e.perWeight[i])
}

// Delta takes two passes, since several of the atoms may be in one sum.
func (e *sums) Delta(x *addition, d *Delta) {
	e.add(e.pending, x.atoms, 1)
	for _, atom := range x.atoms {
		for _, o := range e.a.p.Occurrences.Of(atom) {
			d.violate(e.first+Term(o.Sum), e.violation(o.Sum, e.pending[o.Sum])-e.violation(o.Sum, 0))
			e.pending[o.Sum] = 0
		}
	}
}

func (e *sums) Count(x *addition, sign int64) { e.add(e.totals, x.atoms, sign) }

func (e *sums) add(totals []int64, atoms []int32, sign int64) {
	for _, atom := range atoms {
		for _, o := range e.a.p.Occurrences.Of(atom) {
			e.a.Work++
			totals[o.Sum] += sign * o.Weight
		}
	}
}

func (e *sums) Owner(i int) spec.Owner { return e.terms[i].Owner }

func (e *sums) Candidates(i int, c *Candidates) {
	lits := e.terms[i].Lits
	for k := range c.sample(len(lits)) {
		if lit := lits[k].Lit; lit.Holds(e.a.truth) {
			c.flipAtom(lit.Atom())
		}
	}
}
