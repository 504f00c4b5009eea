package bound

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// priceFees charges those that every plan pays.
func (a *analysis) priceFees() {
	for _, fee := range a.p.Objective.Fees {
		if a.p.Certain(fee.Lit) {
			a.Floor[fee.Rank] += fee.Weight
		}
	}
	a.priceOnlineNodes()
}

// priceOnlineNodes charges for the fewest nodes that can hold the load, at the lowest fees.
func (a *analysis) priceOnlineNodes() {
	p := a.p
	var fees [spec.Ranks][]int64
	charged := make([]bool, len(p.Nodes))
	for _, fee := range p.Objective.Fees {
		atom := &p.Atoms[fee.Lit.Atom()]
		if atom.Kind == spec.Online && !fee.Lit.Negated() && p.Nodes[atom.Node].Free() && !charged[atom.Node] {
			fees[fee.Rank], charged[atom.Node] = append(fees[fee.Rank], fee.Weight), true
		}
	}
	if !slices.Contains(charged, true) {
		return
	}
	var needed, paying int
	for _, d := range p.Dimensions {
		load, rooms := totalLoad(p, d), []int64(nil)
		for n := range p.Nodes {
			if charged[n] {
				rooms = append(rooms, d.Final[n])
			} else if p.Nodes[n].MayBeOn {
				load = max(0, load-d.Final[n])
			}
		}
		slices.Sort(rooms)
		count := 0
		for ; load > 0 && count < len(rooms); count++ {
			load -= rooms[len(rooms)-1-count]
		}
		needed = max(needed, count)
	}
	for _, weights := range fees {
		paying += len(weights)
	}
	for rank, weights := range fees {
		slices.Sort(weights)
		// The nodes that pay on other ranks may be the ones that are online.
		for _, weight := range weights[:max(0, needed-(paying-len(weights)))] {
			a.Floor[rank] += weight
		}
	}
}
