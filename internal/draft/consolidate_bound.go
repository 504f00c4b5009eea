package draft

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat-go/reseat/internal/restart"
)

// Bound returns a number of online nodes that no plan goes below.
func (c Consolidation) Bound(ctx context.Context) int {
	p, search := c.Start, restart.NewSearch(ctx, c.Start)
	cover, tenants := c.cover(), p.Tenants()
	allGuarded := cover > 0
	others := online(p) - len(c.Candidates)
	bound := max(c.Quorum, others)
	for r := range p.Resources {
		bound = max(bound, others+c.fewestFor(r, search, cover), c.fewestForTenants(r, tenants))
	}
	for vms, degree := range p.Spreads() {
		nodes := len(vms) - degree
		if allGuarded && degree == 0 && slices.ContainsFunc(vms, func(v vm) bool { return !search.Tied(v) }) {
			nodes++ // for one of them to restart on
		}
		bound = max(bound, nodes)
	}
	return min(bound, online(p))
}

// cover returns a small number of the domains that have every online node among them, or 0 if none do.
func (c Consolidation) cover() (domains int) {
	p := c.Start
	covered, left := make([]bool, len(p.NodeIDs)), online(p)
	for _, domain := range slices.SortedStableFunc(slices.Values(c.Domains), func(a, b []node) int { return len(b) - len(a) }) {
		before := left
		for _, n := range domain {
			if p.Online(n) && !covered[n] {
				covered[n], left = true, left-1
			}
		}
		if left < before {
			domains++
		}
	}
	if left > 0 {
		return 0
	}
	return domains
}

// holds returns the most of a resource that a plan may leave on a node, where an overload may stay.
func (c Consolidation) holds(n node, r int) int64 {
	return c.Start.Capacity(n)[r] - min(0, c.Start.Free(n)[r])
}

// fewestFor returns how many of the largest candidates it takes to hold what the open nodes hold of
// a resource. With a cover, that is without the largest node, and without a domain of the mean size.
func (c Consolidation) fewestFor(r int, search *restart.Search, cover int) int {
	p, candidate := c.Start, marks(c.Start, c.Candidates)
	holds := func(n node) int64 { return c.holds(n, r) }
	var load, tied, capacity, largest int64
	for n := range p.OpenNodes() {
		load += p.Capacity(n)[r] - p.Free(n)[r]
		for _, v := range p.Guests(n) {
			if search.Tied(v) {
				tied += p.Size(v)[r]
			}
		}
		if !candidate[n] {
			capacity, largest = capacity+holds(n), max(largest, holds(n))
		}
	}
	for k, n := range slices.SortedFunc(slices.Values(c.Candidates), func(a, b node) int { return cmp.Compare(holds(b), holds(a)) }) {
		if capacity >= load && (cover == 0 || capacity-max(largest, capacity/int64(cover)) >= load-tied) {
			return k
		}
		capacity, largest = capacity+holds(n), max(largest, holds(n))
	}
	return len(c.Candidates)
}

// fewestForTenants returns how many nodes it takes to hold a resource, were each as large as
// can be, and given that no tenant shares one.
func (c Consolidation) fewestForTenants(r int, tenants [][]vm) (fewest int) {
	p := c.Start
	var holds []int64
	var rest int64
	for n := range node(len(p.NodeIDs)) {
		if p.Online(n) {
			holds, rest = append(holds, c.holds(n, r)), rest+p.Capacity(n)[r]-p.Free(n)[r]
		}
	}
	slices.SortFunc(holds, func(a, b int64) int { return cmp.Compare(b, a) })
	nodesFor := func(load int64) (k int) {
		for ; load > 0; k++ {
			load -= holds[k]
		}
		return k
	}
	for _, vms := range tenants {
		var load int64
		for _, v := range vms {
			load += p.Size(v)[r]
		}
		fewest, rest = fewest+max(1, nodesFor(load)), rest-load
	}
	return fewest + nodesFor(rest)
}
