package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A catalog lists rules or costs, and finds those that a scope bears on in time
// proportional to their number.
type catalog[T any] struct {
	items    []T
	subjects []subject

	// The indexes are built for the first scope that is not the whole problem.
	indexed     bool
	byVariable  [variableKinds]spec.Lists[int32, int32]
	byNeighbour spec.Lists[spec.VM, int32]
	neighbours  bool // some subject has them
}

func (c *catalog[T]) add(item T, about subject) {
	c.items, c.subjects = append(c.items, item), append(c.subjects, about)
	c.neighbours = c.neighbours || about.neighbours
}

// touchedBy returns, in order, the indexes of the items that are about something in a scope.
func (c *catalog[T]) touchedBy(s *scope, b *base) (indexes []int32) {
	if s.whole {
		return upTo[int32](len(c.items))
	}
	if !c.indexed {
		c.index(b.p)
	}
	for _, x := range s.variables {
		indexes = append(indexes, c.byVariable[x.kind].Of(x.index)...)
		if x.kind == nodeVariable && c.neighbours {
			for v := range b.users(spec.Node(x.index)) {
				indexes = append(indexes, c.byNeighbour.Of(v)...)
			}
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

func (c *catalog[T]) index(p *spec.Problem) {
	c.indexed = true
	for kind, size := range [variableKinds]int{vmVariable: len(p.VMs), nodeVariable: len(p.Nodes), choiceVariable: len(p.Atoms)} {
		c.byVariable[kind] = spec.ListsOf(size, func(add func(int32, int32)) {
			for i := range c.subjects {
				c.subjects[i].each(p, func(x variable) {
					if x.kind == variableKind(kind) {
						add(x.index, int32(i))
					}
				})
			}
		})
	}
	c.byNeighbour = spec.ListsOf(len(p.VMs), func(add func(spec.VM, int32)) {
		for i, s := range c.subjects {
			for j := 0; s.neighbours && j < len(s.vms); j++ {
				add(s.vms[j], int32(i))
			}
		}
	})
}

func (s *subject) each(p *spec.Problem, visit func(variable)) {
	for _, v := range s.vms {
		visit(ofVM(v))
	}
	for _, n := range s.nodes {
		visit(ofNode(n))
	}
	for _, l := range s.lits {
		if l.Atom() != spec.True.Atom() {
			visit(ofAtom(p, l.Atom()))
		}
	}
}

func upTo[T ~int32](count int) []T {
	list := make([]T, count)
	for i := range list {
		list[i] = T(i)
	}
	return list
}
