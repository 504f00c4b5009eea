package eval

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Every atom but a Choice is derived from the placement. An unplaced VM makes all
// of its own false, so placing it only ever raises atoms.

func (a *Assignment) measureAtoms() {
	for i := range a.p.Atoms {
		switch atom := &a.p.Atoms[i]; {
		case atom.Kind == spec.Constant:
			a.truth[i] = true
		case atom.Kind == spec.Online:
			a.truth[i] = a.Online(atom.Node)
		case atom.AboutVM():
			at := a.Spot(atom.VM)
			a.truth[i] = atom.OfVM(a.p.VMs[atom.VM].Source, at.Via, at.Node)
		}
	}
}

// raise lists the atoms that the spot of an unplaced VM makes true.
func (a *Assignment) raise(v spec.VM, at Spot) {
	a.raised = addition{a.raised.atoms[:0], v, at.Node}
	atoms := a.p.AtomsOf.Of(v)
	a.Work += len(atoms)
	for _, i := range atoms {
		if a.p.Atoms[i].OfVM(a.p.VMs[v].Source, at.Via, at.Node) {
			a.raised.atoms = append(a.raised.atoms, i)
		}
	}
	a.wake(at)
}

// raiseOnly starts a change that places no VM.
func (a *Assignment) raiseOnly(atoms ...int32) {
	a.raised, a.woken = addition{append(a.raised.atoms[:0], atoms...), spec.NoVM, spec.NoNode}, a.woken[:0]
}

// atomDelta adds what the raised atoms and the woken nodes change.
func (a *Assignment) atomDelta(d *Delta) {
	a.powerDelta(d)
	for _, e := range a.byAtom {
		e.Delta(&a.raised, d)
	}
}

func (a *Assignment) countAtoms(sign int64) {
	a.countWoken(sign)
	for _, i := range a.raised.atoms {
		a.truth[i] = sign > 0
	}
	for _, e := range a.byAtom {
		e.Count(&a.raised, sign)
	}
}

// bookAtoms makes the raised atoms true and the woken nodes online, or the reverse.
func (a *Assignment) bookAtoms(value bool) {
	a.Work += 4
	d := a.delta.reset()
	if value {
		a.atomDelta(d)
		a.book(d, 1)
		a.countAtoms(1)
	} else {
		a.countAtoms(-1)
		a.atomDelta(d)
		a.book(d, -1)
	}
}

func (a *Assignment) flipChoice(atom int32) {
	a.raiseOnly(atom)
	a.bookAtoms(!a.truth[atom])
	for _, t := range a.guardedBy.Of(atom) {
		a.followGuard(t)
	}
}

// probeAtom returns what making one false atom true would add.
func (a *Assignment) probeAtom(atom int32) *Delta {
	a.raiseOnly(atom)
	d := a.delta.reset()
	a.atomDelta(d)
	return d
}

// Floor returns about the least that an unplaced VM adds on any node but its home,
// time aside. A host at that price cannot be bettered.
func (a *Assignment) Floor(v spec.VM) (floor float64) {
	if a.mayRelieve(v) {
		return math.Inf(-1)
	}
	for _, i := range a.p.AtomsOf.Of(v) {
		switch a.p.Atoms[i].Kind {
		case spec.Moves:
			floor += a.Price(a.probeAtom(i))
		case spec.Within:
			floor += min(0, a.Price(a.probeAtom(i)))
		default:
		}
	}
	return floor
}

// Attract visits the nodes that the terms of an unplaced VM draw it to, which a
// scan of a large cluster would be slow to meet.
func (a *Assignment) Attract(v spec.VM, visit func([]spec.Node)) {
	for _, e := range a.attractors {
		e.Attract(v, visit)
	}
	for _, i := range a.p.AtomsOf.Of(v) {
		if atom := &a.p.Atoms[i]; atom.Kind == spec.Within && a.Price(a.probeAtom(i)) < 0 {
			visit(atom.Nodes.Elements())
		}
	}
}

// AttractByCost is Attract for the costs alone. The VM may be placed.
func (a *Assignment) AttractByCost(v spec.VM, visit func([]spec.Node)) {
	for _, e := range a.costAttractors {
		e.Attract(v, visit)
	}
}

// flipAtom lists what could change the value of an atom.
func (c *Candidates) flipAtom(i int32) {
	switch a, atom := c.a, &c.a.p.Atoms[i]; {
	case atom.Kind == spec.Choice:
		c.Flips = append(c.Flips, a.Choice(i))
	case atom.AboutVM():
		c.addVM(atom.VM)
	case atom.Kind != spec.Online || !a.p.Nodes[atom.Node].Free():
	case a.occupants[atom.Node] == 0:
		c.Flips = append(c.Flips, a.Idle(atom.Node))
	default:
		c.Nodes = append(c.Nodes, atom.Node)
	}
}

// MayGain reports whether some host could lower a violation by taking v.
func (a *Assignment) MayGain(v spec.VM) bool { return len(a.byAtom) > 0 || a.mayRelieve(v) }

func (a *Assignment) mayRelieve(v spec.VM) bool {
	return slices.ContainsFunc(a.relievers, func(e reliever) bool { return e.MayRelieve(v) })
}

// MayNotMove reports whether an unplaced VM would violate a term on any node but its
// home, as when a budget of moves is spent.
func (a *Assignment) MayNotMove(v spec.VM) bool {
	for _, i := range a.p.AtomsOf.Of(v) {
		if a.p.Atoms[i].Kind == spec.Moves && a.Worsens(a.probeAtom(i), NoTerm) {
			return true
		}
	}
	return false
}
