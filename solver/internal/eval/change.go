package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Change is one decision: a VM's spot, or the flip of a variable.
type Change struct {
	VM   spec.VM // NoVM for a flip
	Spot Spot
	Flip Variable
}

// Variable is a yes-or-no decision: a Choice atom, or whether a node is online when it is empty.
type Variable int32

// Move returns the change that takes v to a spot. With Nowhere, it leaves v unplaced.
func Move(v spec.VM, to Spot) Change { return Change{VM: v, Spot: to} }

// Flip returns the change that gives a variable its other value.
func Flip(x Variable) Change { return Change{VM: spec.NoVM, Flip: x} }

// Variables returns how many there are.
func (a *Assignment) Variables() int { return len(a.p.Nodes) + len(a.p.Atoms) }

// Idle returns the variable that keeps n online when it is empty.
func (a *Assignment) Idle(n spec.Node) Variable { return Variable(n) }

// Choice returns the variable of a Choice atom.
func (a *Assignment) Choice(atom int32) Variable { return Variable(len(a.p.Nodes) + int(atom)) }

// Commit makes a change that Rollback can undo.
func (a *Assignment) Commit(c Change) { a.journal = append(a.journal, a.apply(c)) }

// Unplace commits the removal of a VM, and returns where it was.
func (a *Assignment) Unplace(v spec.VM) Spot {
	a.Commit(Move(v, Nowhere()))
	return a.journal[len(a.journal)-1].Spot
}

// Mark returns the point to which Rollback returns.
func (a *Assignment) Mark() int { return len(a.journal) }

// Rollback undoes the changes since a mark.
func (a *Assignment) Rollback(mark int) {
	for _, c := range slices.Backward(a.journal[mark:]) {
		a.apply(c)
	}
	a.journal = a.journal[:mark]
}

// Since lists, oldest first, the changes that would undo those since a mark.
func (a *Assignment) Since(mark int) []Change { return a.journal[mark:] }

// Keep makes the changes so far final. The mark is then 0.
func (a *Assignment) Keep() { a.journal = a.journal[:0] }

// apply makes a change, and returns the one that undoes it.
func (a *Assignment) apply(c Change) Change {
	switch nodes := Variable(len(a.p.Nodes)); {
	case c.VM != spec.NoVM:
		from := a.Spot(c.VM)
		if from.Node != spec.NoNode {
			a.unplace(c.VM, from)
		}
		if c.Spot.Node != spec.NoNode {
			a.place(c.VM, c.Spot)
		}
		c.Spot = from
	case c.Flip < nodes:
		a.flipIdle(spec.Node(c.Flip))
	default:
		a.flipChoice(int32(c.Flip - nodes))
	}
	return c
}
