package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// intakes evaluates the limits on what arrives at a node.
type intakes struct {
	a     *Assignment
	first Term
	terms []spec.Intake
	at    spec.Lists[spec.Node, intake]
}

type intake struct {
	term, dimension int32
	room            int64
}

// Intakes implements spec.TermVisitor.
func (b builder) Intakes(terms []spec.Intake) {
	if len(terms) == 0 {
		return
	}
	e := &intakes{a: b.Assignment, terms: terms}
	rooms := make([]int64, len(terms))
	e.first = b.addTerms(e, len(terms), func(i int) (spec.Lit, Violation) {
		t := &terms[i]
		rooms[i] = t.Limit
		for _, v := range b.Guests(t.Node) {
			if e.arrives(v, t.Node) {
				rooms[i] -= b.Sizes(v)[t.Dimension]
			}
		}
		return t.Guard, overflow(Times(-rooms[i], b.perUnit[t.Dimension]))
	})
	e.at = spec.ListsOf(len(b.p.Nodes), func(add func(spec.Node, intake)) {
		for i, t := range terms {
			add(t.Node, intake{int32(i), int32(t.Dimension), rooms[i]})
		}
	})
}

func (e *intakes) arrives(v spec.VM, n spec.Node) bool {
	return v != spec.NoVM && e.a.p.VMs[v].Home() != n
}

func (e *intakes) LoadDelta(c *loadChange, d *Delta) {
	var in, out []int64
	if e.arrives(c.in, c.node) {
		in = e.a.Sizes(c.in)
	}
	if e.arrives(c.out, c.node) {
		out = e.a.Sizes(c.out)
	}
	list := e.at.Of(c.node)
	e.a.Work += len(list) / 4
	for _, t := range list {
		room := t.room
		if in != nil {
			room -= in[t.dimension]
		}
		if out != nil {
			room += out[t.dimension]
		}
		if min(room, t.room) < 0 {
			perUnit := e.a.perUnit[t.dimension]
			d.violate(e.first+Term(t.term), overflow(Times(-room, perUnit))-overflow(Times(-t.room, perUnit)))
		}
	}
}

func (e *intakes) Count(v spec.VM, n spec.Node, sign int64) {
	if e.arrives(v, n) {
		list, sizes := e.at.Of(n), e.a.Sizes(v)
		for i := range list {
			list[i].room -= sign * sizes[list[i].dimension]
		}
	}
}

func (e *intakes) Candidates(i int, c *Candidates) {
	n := e.terms[i].Node
	guests := e.a.Guests(n)
	for k := range c.sample(len(guests)) {
		if e.arrives(guests[k], n) {
			c.addVM(guests[k])
		}
	}
}
