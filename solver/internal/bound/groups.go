package bound

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// priceCrowdedNodes gives each node the cost of the worst Apart term that it breaks.
func (r *repair) priceCrowdedNodes() {
	for i := range r.p.Aparts {
		if a := &r.p.Aparts[i]; a.Crowded && a.Zones == nil {
			for residents := range r.crowdedZones(int32(i)) {
				n := residents[0].zone
				r.nodeCosts[n] = max(r.nodeCosts[n], keepClasses(r.withCosts(residents), a.Max))
			}
		}
	}
}

// priceGroups returns what the broken terms cost beyond the nodes' own costs.
func (r *repair) priceGroups() (cost int64) {
	p := r.p
	for i := range p.Togethers {
		cost += r.priceTogether(&p.Togethers[i])
	}
	for i := range p.Aparts {
		if a := &p.Aparts[i]; a.Crowded {
			for residents := range r.crowdedZones(int32(i)) {
				cost += r.charge(residents, func(residents []resident) int64 { return keepClasses(residents, a.Max) })
			}
		}
	}
	for i := range p.Pools {
		cost += r.pricePool(&p.Pools[i])
	}
	return cost
}

// crowdedZones yields the residents, by class, of each zone that breaks a hard Apart term.
func (r *repair) crowdedZones(term int32) iter.Seq[[]resident] {
	p, a := r.p, &r.p.Aparts[term]
	return func(yield func([]resident) bool) {
		if a.Guard != spec.True {
			return
		}
		var all []resident
		for _, m := range a.Members {
			if zone := a.Zones.Zone(p.VMs[m.VM].Source); zone != spec.NoZone && r.couldStay(m.VM) {
				all = append(all, resident{vm: m.VM, zone: zone, class: m.Class})
			}
		}
		slices.SortStableFunc(all, func(a, b resident) int { return cmp.Compare(a.zone, b.zone) })
		for residents := range runs(all, func(r resident) spec.Zone { return r.zone }) {
			if a.Exclusive {
				residents = r.appendOutsiders(residents, term)
			}
			if len(residents) > int(a.Max) && !yield(residents) {
				return
			}
		}
	}
}

// appendOutsiders adds the other VMs of the node on which members of an exclusive term are.
func (r *repair) appendOutsiders(members []resident, term int32) []resident {
	zone := members[0].zone
	for _, v := range r.p.Residents.Of(spec.Node(zone)) {
		if class, _ := r.p.ClassOf(v, term); class == spec.Outsiders && r.couldStay(v) {
			members = append(members, resident{vm: v, zone: zone, class: class})
		}
	}
	return members
}

// priceTogether takes each zone for a class: all but the dearest few must be left.
func (r *repair) priceTogether(t *spec.Together) int64 {
	if t.Guard != spec.True {
		return 0
	}
	var residents []resident
	for _, v := range t.VMs {
		if r.couldStay(v) {
			residents = append(residents, resident{vm: v, class: int32(t.Zones.Zone(r.p.VMs[v].Source))})
		}
	}
	slices.SortStableFunc(residents, func(a, b resident) int { return cmp.Compare(a.class, b.class) })
	outside := 0
	for outside < len(residents) && residents[outside].class == int32(spec.NoZone) {
		outside++
	}
	if len(residents) == 0 || outside == 0 && residents[0].class == residents[len(residents)-1].class {
		return 0
	}
	return r.charge(residents, func(residents []resident) int64 {
		return totalCost(residents[:outside]) + keepClasses(residents[outside:], t.Max)
	})
}

// pricePool lets parts of VMs leave a pool, the cheapest for their size first.
func (r *repair) pricePool(pool *spec.Pool) int64 {
	p, sizes := r.p, r.p.Dimensions[pool.Dimension].After
	excess := -pool.Limit
	for _, n := range pool.Nodes.Elements() {
		excess += p.HomeLoad(n, pool.Dimension)
	}
	if excess <= 0 || pool.Guard != spec.True {
		return 0
	}
	var residents []resident
	for _, n := range pool.Nodes.Elements() {
		for _, v := range p.Residents.Of(n) {
			if r.couldStay(v) && sizes[v] > 0 {
				residents = append(residents, resident{vm: v})
			} else if p.VMs[v].Keeps() {
				excess -= sizes[v]
			}
		}
	}
	return r.charge(residents, func(residents []resident) (cost int64) {
		slices.SortFunc(residents, func(a, b resident) int {
			return cmp.Compare(unitCost(a.cost, sizes[a.vm]), unitCost(b.cost, sizes[b.vm]))
		})
		for _, res := range residents {
			if res.movable && excess > 0 {
				cost += partialCost(res.cost, sizes[res.vm], excess)
				excess -= sizes[res.vm]
			}
		}
		return cost
	})
}

// runs yields the stretches of items that have the same key.
func runs[T any, K comparable](items []T, key func(T) K) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for start, end := 0, 1; start < len(items); end++ {
			if end == len(items) || key(items[end]) != key(items[start]) {
				if !yield(items[start:end:end]) {
					return
				}
				start = end
			}
		}
	}
}
