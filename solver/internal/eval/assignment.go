// Package eval keeps a placement, and what it violates and costs, up to date as
// it changes. It decides nothing: package search does.
//
// Each kind of term and of cost has an evaluator, in a file of its own. An
// evaluator states one delta: what placing an unplaced VM would add. The same code
// prices a host, books a placement and, with the opposite sign, books a removal.
package eval

import (
	"math/rand/v2"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Assignment is a placement under search. It serves one goroutine.
type Assignment struct {
	// Work counts the effort spent, in units of about ten nanoseconds.
	Work int

	p    *spec.Problem
	ways *spec.Ways
	rng  *rand.Rand

	host     []spec.Node // NoNode for a VM that does not run, or is unplaced
	unplaced indexSet[spec.VM]
	movers   indexSet[spec.VM]
	spots    []Spot // of the movers, in their order
	guests   guests
	truth    []bool // by atom

	power
	capacity
	waits
	evaluators
	ledger
	scale
	// These are nil unless the problem has any.
	derived    *derived
	imbalances *imbalances

	journal          []Change
	delta, spotDelta Delta
	// These describe the change in hand.
	raised addition
	change loadChange
}

// Spot is where a VM ends, and how it gets there.
type Spot struct {
	Node, Via spec.Node
	Way       spec.Way // of both legs together, for a stop-over
}

// Direct returns the spot on n that a VM reaches without a stop-over.
func Direct(n spec.Node, way spec.Way) Spot { return Spot{n, spec.NoNode, way} }

// Nowhere is the spot of a VM that has no host.
func Nowhere() Spot { return Direct(spec.NoNode, spec.Way{}) }

// New returns the assignment in which nothing moves. The VMs that need a new host
// are unplaced. Candidates are sampled with rng. To pass a limit at all is a violation
// of least, which must be positive.
func New(p *spec.Problem, ways *spec.Ways, rng *rand.Rand, least Violation) *Assignment {
	a := newStart(p, ways, rng, least)
	a.measure()
	return a
}

func newStart(p *spec.Problem, ways *spec.Ways, rng *rand.Rand, least Violation) *Assignment {
	a := &Assignment{
		p: p, ways: ways, rng: rng,
		host: make([]spec.Node, len(p.VMs)), unplaced: newIndexSet[spec.VM](len(p.VMs)), movers: newIndexSet[spec.VM](len(p.VMs)),
		guests: newGuests(p), truth: make([]bool, len(p.Atoms)),
		power: newPower(p), capacity: newCapacity(p, least), waits: newWaits(p, ways),
	}
	for i := range p.VMs {
		v, t := spec.VM(i), &p.VMs[i]
		a.host[v] = t.Home()
		switch {
		case t.Keeps():
			a.occupants[t.Source]++
			if (t.Domain != 0 || !p.Nodes[t.Source].MayBeOn) && !p.Allows(v, t.Source) {
				a.detach(v, a.Home(v))
			}
		case t.Runs():
			a.unplaced.add(v)
		}
	}
	a.spots = make([]Spot, 0, len(a.unplaced.list))
	a.chooseCheapestVariables()
	return a
}

// Host returns the node on which v ends, or NoNode.
func (a *Assignment) Host(v spec.VM) spec.Node { return a.host[v] }

// Home returns the spot on which v needs no action. It is Nowhere if there is none.
func (a *Assignment) Home(v spec.VM) Spot { return Direct(a.p.VMs[v].Home(), spec.Way{}) }

// Spot returns where v ends.
func (a *Assignment) Spot(v spec.VM) Spot {
	if i, moves := a.movers.index(v); moves {
		return a.spots[i]
	}
	return Direct(a.host[v], spec.Way{})
}

// Movers lists the placed VMs that have a task. It is valid until the next change.
func (a *Assignment) Movers() []spec.VM { return a.movers.list }

// Unplaced lists the VMs that need a host and have none. It is valid until the next change.
func (a *Assignment) Unplaced() []spec.VM { return a.unplaced.list }

// Moves reports whether v is placed, and has a task.
func (a *Assignment) Moves(v spec.VM) bool { return a.movers.has(v) }

// Stays reports whether v is at home, with no task.
func (a *Assignment) Stays(v spec.VM) bool { return a.host[v] != spec.NoNode && !a.movers.has(v) }

// Movable reports whether v is placed, and might be elsewhere.
func (a *Assignment) Movable(v spec.VM) bool {
	t := &a.p.VMs[v]
	return a.host[v] != spec.NoNode && (t.Methods != 0 || t.Changes())
}

// Truth returns the value of each atom. The caller must not change it.
func (a *Assignment) Truth() []bool { return a.truth }

// Valid reports whether every VM is placed and every term holds.
func (a *Assignment) Valid() bool { return len(a.violated.list)+len(a.unplaced.list) == 0 }

// Probe returns what placing an unplaced VM on n would add, but for the time that
// it takes to get there. The result is valid until the next call of any method.
func (a *Assignment) Probe(v spec.VM, n spec.Node) *Delta {
	at := Direct(n, spec.Way{})
	a.raise(v, at)
	return a.deltaOf(v, at)
}

// Contribution returns what a placed VM adds to the weighted violations.
func (a *Assignment) Contribution(v spec.VM) float64 {
	at, with := a.Spot(v), a.penalty
	a.unplace(v, at)
	without := a.penalty
	a.place(v, at)
	return with - without
}

// place puts an unplaced VM on a spot.
func (a *Assignment) place(v spec.VM, at Spot) {
	a.raise(v, at)
	a.book(a.deltaOf(v, at), 1)
	a.count(v, at, 1)
	a.attach(v, at)
}

// unplace is the reverse of place.
func (a *Assignment) unplace(v spec.VM, at Spot) {
	a.detach(v, at)
	a.raise(v, at)
	a.count(v, at, -1)
	a.book(a.deltaOf(v, at), -1)
}

// deltaOf returns what the spot adds, given the atoms that it raises.
func (a *Assignment) deltaOf(v spec.VM, at Spot) *Delta {
	d := a.delta.reset()
	a.change = loadChange{at.Node, v, spec.NoVM, a.Sizes(v)}
	a.loadDelta(&a.change, d)
	a.timeDelta(v, at, d)
	for _, e := range a.byVM {
		e.Delta(v, at.Node, d)
	}
	a.atomDelta(d)
	a.Work += 1 + len(a.byVM)
	return d
}

// count tells the evaluators that an unplaced VM comes to a spot, or has left it.
func (a *Assignment) count(v spec.VM, at Spot, sign int64) {
	for _, e := range a.counters {
		e.Count(v, at.Node, sign)
	}
	a.countAtoms(sign)
}

func (a *Assignment) attach(v spec.VM, at Spot) {
	a.addGuest(at.Node, v)
	a.host[v] = at.Node
	a.unplaced.remove(v)
	if at != a.Home(v) {
		a.movers.add(v)
		a.spots = append(a.spots, at)
	}
	a.occupy(v, at, 1)
}

func (a *Assignment) detach(v spec.VM, at Spot) {
	a.removeGuest(at.Node, v)
	a.host[v] = spec.NoNode
	a.unplaced.add(v)
	if i, moves := a.movers.index(v); moves {
		a.spots[i] = a.spots[len(a.spots)-1]
		a.spots = a.spots[:len(a.spots)-1]
		a.movers.remove(v)
	}
	a.occupy(v, at, -1)
}

func (a *Assignment) occupy(v spec.VM, at Spot, sign int64) {
	a.Work += 3
	a.takeRoom(at.Node, a.Sizes(v), sign)
	a.countOccupant(at, int32(sign))
	a.countTraffic(v, at, sign)
}

// guests lists the VMs that end on each node. A node's list is made when it is
// first needed, since most solves touch few nodes.
type guests struct {
	lists    [][]spec.VM
	position []int32 // by VM, in its host's list
}

func newGuests(p *spec.Problem) guests {
	return guests{make([][]spec.VM, len(p.Nodes)), make([]int32, len(p.VMs))}
}

// Guests lists the VMs that end on n. It is valid until the next change.
func (a *Assignment) Guests(n spec.Node) []spec.VM {
	if a.guests.lists[n] == nil {
		a.listGuests(n)
	}
	return a.guests.lists[n]
}

func (a *Assignment) listGuests(n spec.Node) {
	residents := a.p.Residents.Of(n)
	list := make([]spec.VM, 0, len(residents)+2)
	for _, v := range residents {
		if a.p.VMs[v].Keeps() {
			a.guests.position[v], list = int32(len(list)), append(list, v)
		}
	}
	a.guests.lists[n] = list
}

func (a *Assignment) addGuest(n spec.Node, v spec.VM) {
	list := a.Guests(n)
	a.guests.position[v], a.guests.lists[n] = int32(len(list)), append(list, v)
}

func (a *Assignment) removeGuest(n spec.Node, v spec.VM) {
	list := a.Guests(n)
	i, last := a.guests.position[v], list[len(list)-1]
	list[i], a.guests.position[last] = last, i
	a.guests.lists[n] = list[:len(list)-1]
}
