package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// intakes evaluates the limits on what arrives at a node.
type intakes struct {
	a     *Assignment
	terms []spec.Intake
	at    spec.Lists[spec.Node, intake]
}

type intake struct {
	term      Term
	dimension int32
	room      int64
	perUnit   float64
}

func (e *intakes) violation(t *intake, room int64) Violation {
	return e.a.overflow(Times(-room, t.perUnit))
}

// Intakes implements spec.TermVisitor.
func (b builder) Intakes(terms []spec.Intake) {
	if len(terms) == 0 {
		return
	}
	e := &intakes{a: b.Assignment, terms: terms}
	list := make([]intake, len(terms))
	first := b.addTerms(e, len(terms), func(i int) (spec.Lit, Violation) {
		t := &terms[i]
		list[i] = intake{dimension: int32(t.Dimension), room: t.Limit, perUnit: b.perUnit[t.Dimension]}
		for _, v := range b.Guests(t.Node) {
			list[i].room -= e.arriving(v, t.Node)[t.Dimension]
		}
		return t.Guard, e.violation(&list[i], list[i].room)
	})
	e.at = spec.ListsOf(len(b.p.Nodes), func(add func(spec.Node, intake)) {
		for i, t := range terms {
			list[i].term = first + Term(i)
			add(t.Node, list[i])
		}
	})
}

func (e *intakes) arrives(v spec.VM, n spec.Node) bool {
	return v != spec.NoVM && e.a.p.VMs[v].Home() != n
}

// arriving returns what v, which may be NoVM, counts for on n.
func (e *intakes) arriving(v spec.VM, n spec.Node) []int64 {
	if e.arrives(v, n) {
		return e.a.Sizes(v)
	}
	return e.a.none
}

func (e *intakes) LoadDelta(c *loadChange, d *Delta) {
	in, out := e.arriving(c.in, c.node), e.arriving(c.out, c.node)
	list := e.at.Of(c.node)
	e.a.Work += len(list) / 4
	for i := range list {
		t := &list[i]
		if room := t.room - in[t.dimension] + out[t.dimension]; room|t.room < 0 {
			d.violate(t.term, e.violation(t, room)-e.violation(t, t.room))
		}
	}
}

func (e *intakes) Count(v spec.VM, n spec.Node, sign int64) {
	list, sizes := e.at.Of(n), e.arriving(v, n)
	for i := range list {
		list[i].room -= sign * sizes[list[i].dimension]
	}
}

func (e *intakes) Owner(i int) spec.Owner { return e.terms[i].Owner }

func (e *intakes) Candidates(i int, c *Candidates) {
	n := e.terms[i].Node
	guests := e.a.Guests(n)
	for k := range c.sample(len(guests)) {
		if e.arrives(guests[k], n) {
			c.addVM(guests[k])
		}
	}
}

func (e *intakes) NodeOf(i int) spec.Node { return e.terms[i].Node }
