package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// power derives each node's final state: it is online if a VM needs it, and else
// as its Idle variable says. So the last VM to leave a node collects what that saves.
type power struct {
	// occupants counts the guests, and the VMs that have the node boot to stop over on it.
	occupants []int32
	idleOn    []bool
	switched  indexSet[spec.Node]
	// woken lists the nodes that the change in hand brings online.
	woken []spec.Node
	stops map[spec.Node]int
}

func newPower(p *spec.Problem) power {
	w := power{
		occupants: make([]int32, len(p.Nodes)), idleOn: make([]bool, len(p.Nodes)),
		switched: newIndexSet[spec.Node](len(p.Nodes)), stops: map[spec.Node]int{},
	}
	for n := range p.Nodes {
		w.idleOn[n] = p.Nodes[n].Default()
	}
	return w
}

// Online reports whether n ends online.
func (w *power) Online(n spec.Node) bool { return w.idleOn[n] || w.occupants[n] > 0 }

// Empty reports whether no VM needs n.
func (w *power) Empty(n spec.Node) bool { return w.occupants[n] == 0 }

// IdlesOnline returns the value of n's Idle variable.
func (w *power) IdlesOnline(n spec.Node) bool { return w.idleOn[n] }

// Switched lists the nodes that boot or shut down. It is valid until the next change.
func (w *power) Switched() []spec.Node { return w.switched.list }

// Stops returns how many VMs stop over on n.
func (w *power) Stops(n spec.Node) int { return w.stops[n] }

func (a *Assignment) bootsToStop(at Spot) bool {
	return at.Via != spec.NoNode && !a.p.Nodes[at.Via].Online
}

// wake lists the nodes that the spot of an unplaced VM brings online.
func (a *Assignment) wake(at Spot) {
	a.woken = a.woken[:0]
	if !a.Online(at.Node) {
		a.wakeNode(at.Node)
	}
	if a.bootsToStop(at) && !a.Online(at.Via) {
		a.wakeNode(at.Via)
	}
}

func (a *Assignment) wakeNode(n spec.Node) {
	a.woken = append(a.woken, n)
	if atom := a.p.Nodes[n].Atom; atom != 0 {
		a.raised.atoms = append(a.raised.atoms, atom)
	}
}

// powerDelta adds a boot, or takes off a shutdown, for each woken node.
func (a *Assignment) powerDelta(d *Delta) {
	for _, n := range a.woken {
		if node := &a.p.Nodes[n]; node.Online {
			d.Cost[a.p.Objective.Ends] -= int64(node.Duration)
		} else {
			d.Cost[a.p.Objective.Ends] += int64(node.Duration)
		}
	}
}

func (a *Assignment) countWoken(sign int64) {
	for _, n := range a.woken {
		a.switched.set(n, sign > 0 != a.p.Nodes[n].Online)
	}
}

func (a *Assignment) countOccupant(at Spot, sign int32) {
	a.occupants[at.Node] += sign
	if at.Via != spec.NoNode {
		a.stops[at.Via] += int(sign)
	}
	if a.bootsToStop(at) {
		a.occupants[at.Via] += sign
	}
}

func (a *Assignment) flipIdle(n spec.Node) {
	a.idleOn[n] = !a.idleOn[n]
	if a.Empty(n) {
		a.raiseOnly()
		a.wakeNode(n)
		a.bookAtoms(a.idleOn[n])
	}
}
