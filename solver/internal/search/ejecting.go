package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// ejecting is a guided ejection search. Each VM has a weight, which grows for as long as
// it is left over. A step places one such VM in the room of at most two that weigh no more.
type ejecting struct {
	*Search
	online  []spec.Node
	weights []float64 // by VM
	need    []int64
	best    trade
}

// A trade places a VM, and unplaces some guests of its new host. They may be NoVM.
type trade struct {
	vm      spec.VM
	at      eval.Spot
	ejected [2]spec.VM
	gain    float64
}

func newEjecting(s *Search) *ejecting {
	e := &ejecting{Search: s, weights: make([]float64, len(s.p.VMs)), need: make([]int64, len(s.p.Dimensions))}
	for v := range e.weights {
		e.weights[v] = e.firstWeight(spec.VM(v))
	}
	return e
}

func (e *ejecting) firstWeight(v spec.VM) float64 { return 0.01 + e.bulk(v) }

func (e *ejecting) begin(_ []spec.VM, online []spec.Node) { e.online = online }

func (e *ejecting) work(limit int) {
	a := e.a
	for len(a.Unplaced()) > 0 && e.within(limit) {
		e.tabu.advance(1)
		e.best = trade{vm: spec.NoVM, gain: -negligible}
		for range min(len(a.Unplaced()), leftOversTried) {
			e.findTrade(draw(e.Search, a.Unplaced()))
		}
		if e.best.gain <= negligible {
			for _, v := range a.Unplaced() {
				e.weights[v] += eval.Times(leftOverGrowth, e.firstWeight(v))
			}
		}
		if e.best.vm == spec.NoVM {
			continue
		}
		for _, guest := range e.best.ejected {
			if guest != spec.NoVM {
				a.Unplace(guest)
			}
		}
		e.commitFor(eval.Move(e.best.vm, e.best.at), 1+e.rng.IntN(4))
		a.Keep()
	}
	if len(a.Unplaced()) == 0 {
		e.repair(limit) // the terms that a VM's leaving violates, if any
	}
}

func (e *ejecting) findTrade(v spec.VM) {
	const mostGuests = 24
	a, sizes, scanned := e.a, e.a.Sizes(v), 0
	for block := range e.blocks(e.online) {
		for _, n := range block {
			for d, room := range a.Room(n) {
				e.need[d] = sizes[d] - room
			}
			if a.HasRoom(n, sizes) {
				e.offer(v, n, spec.NoVM, spec.NoVM, e.weights[v])
			}
			guests := a.Guests(n)
			if extra := len(guests) - mostGuests; extra > 0 {
				guests = guests[e.rng.IntN(extra+1):][:mostGuests]
			}
			e.findEjections(v, n, guests)
		}
		if scanned += len(block); scanned >= nodesScanned || e.best.gain >= e.weights[v] {
			return
		}
	}
}

func (e *ejecting) findEjections(v spec.VM, n spec.Node, guests []spec.VM) {
	e.a.Work += 1 + len(guests)*len(guests)/8
	for i, first := range guests {
		gain := e.weights[v] - e.weights[first]
		if gain <= e.best.gain || e.tabu.holdsVM(first) {
			continue
		}
		if e.makeRoom(first, spec.NoVM) {
			e.offer(v, n, first, spec.NoVM, gain)
			continue
		}
		for _, second := range guests[:i] {
			if left := gain - e.weights[second]; left > e.best.gain && !e.tabu.holdsVM(second) && e.makeRoom(first, second) {
				e.offer(v, n, first, second, left)
			}
		}
	}
}

// makeRoom reports whether two guests, of which the second may be NoVM, free what is needed.
func (e *ejecting) makeRoom(first, second spec.VM) bool {
	for d, size := range e.a.Sizes(first) {
		if second != spec.NoVM {
			size += e.a.Sizes(second)[d]
		}
		if size < e.need[d] {
			return false
		}
	}
	return true
}

// offer keeps a trade if it is the best so far, and no other term is against it.
func (e *ejecting) offer(v spec.VM, n spec.Node, first, second spec.VM, gain float64) {
	pinned := func(guest spec.VM) bool { return guest != spec.NoVM && !e.a.Movable(guest) }
	if gain <= e.best.gain || pinned(first) || pinned(second) || e.a.Worsens(e.a.Probe(v, n), eval.CapacityOf(n)) {
		return
	}
	if at, possible := e.spotOn(v, n); possible {
		e.best = trade{v, at, [2]spec.VM{first, second}, gain}
	}
}
