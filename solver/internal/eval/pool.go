package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// pools evaluates the limits on the load of sets of nodes.
type pools struct {
	a     *Assignment
	first Term
	terms []spec.Pool
	loads []int64
}

// Pools implements spec.TermVisitor.
func (b builder) Pools(terms []spec.Pool) {
	if len(terms) == 0 {
		return
	}
	e := &pools{a: b.Assignment, terms: terms, loads: make([]int64, len(terms))}
	e.first = b.addTerms(e, len(terms), func(i int) (spec.Lit, Violation) {
		for _, n := range terms[i].Nodes.Elements() {
			e.loads[i] += b.load(n, terms[i].Dimension)
		}
		return terms[i].Guard, e.violation(int32(i), 0)
	})
}

func (e *pools) violation(i int32, added int64) Violation {
	pool := &e.terms[i]
	return e.a.overflow(float64(e.loads[i]+added-pool.Limit) * e.a.perUnit[pool.Dimension])
}

func (e *pools) Delta(v spec.VM, n spec.Node, d *Delta) {
	for _, i := range e.a.p.PoolsAt.Of(n) {
		size := e.a.Sizes(v)[e.terms[i].Dimension]
		if e.loads[i]+size > e.terms[i].Limit {
			d.violate(e.first+Term(i), e.violation(i, size)-e.violation(i, 0))
		}
	}
}

func (e *pools) Count(v spec.VM, n spec.Node, sign int64) {
	for _, i := range e.a.p.PoolsAt.Of(n) {
		e.loads[i] += sign * e.a.Sizes(v)[e.terms[i].Dimension]
	}
}

func (e *pools) Owner(i int) spec.Owner { return e.terms[i].Owner }

func (e *pools) Candidates(i int, c *Candidates) {
	nodes := e.terms[i].Nodes.Elements()
	for k := range c.sample(len(nodes)) {
		c.addGuests(nodes[k])
	}
}
