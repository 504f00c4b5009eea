package bound

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Count refutes by the pigeonhole arguments on which SAT takes exponential time,
// stop-overs or not. It costs more than Compute, and so waits until a first search
// has failed. It gives up once stop returns true.
func Count(p *spec.Problem, stop func() bool) *spec.Refutation {
	c := &counter{p, stop}
	for _, count := range []func() *spec.Refutation{
		c.countAparts, c.countRoom, c.countPools, c.countTogether, c.countRivals, c.countExclusive, c.countOnline, c.countMoves, c.countTime,
	} {
		if refutation := count(); refutation != nil {
			return refutation
		}
	}
	return nil
}

type counter struct {
	p    *spec.Problem
	stop func() bool
}

// countTime tries more routes for the queues than Compute can afford.
func (c *counter) countTime() *spec.Refutation {
	if !c.p.HasDeadlines() || c.stop() {
		return nil
	}
	a := newAnalysis(c.p, c.p.StopOvers)
	a.routes, a.persistent = 8*a.routes, true
	if refutation := a.transitions(); refutation != nil {
		return refutation
	}
	return a.timing()
}

func (c *counter) countAparts() *spec.Refutation {
	for i := 0; i < len(c.p.Aparts) && !c.stop(); i++ {
		if refutation := countZones(c.p, &c.p.Aparts[i]); refutation != nil {
			return refutation
		}
	}
	return nil
}

// countZones compares the classes of an Apart with the zones that they may use.
func countZones(p *spec.Problem, a *spec.Apart) *spec.Refutation {
	if a.Guard != spec.True {
		return nil
	}
	var vms []spec.VM
	classes, last := 0, spec.Outsiders
	for _, m := range a.Members {
		if p.VMs[m.VM].Runs() {
			vms = append(vms, m.VM)
			if m.Class != last {
				classes, last = classes+1, m.Class
			}
		}
	}
	zones, domains := map[spec.Zone]bool{}, map[int32]bool{}
	for _, v := range vms {
		t := &p.VMs[v]
		nodes := p.Candidates(v)
		if t.Keeps() && t.Methods == 0 || domains[t.Domain] {
			nodes = nil
		} else {
			domains[t.Domain] = true
		}
		for _, part := range [][]spec.Node{{t.Source}, nodes} {
			for _, n := range part {
				if n == spec.NoNode || !p.Allows(v, n) {
					continue
				}
				zone := a.Zones.Zone(n)
				zones[zone] = true
				if zone == spec.NoZone || len(zones)*int(a.Max) >= classes {
					return nil
				}
			}
		}
	}
	if classes == 0 || a.Max == 0 {
		return nil
	}
	unit := "nodes"
	if a.Zones != nil {
		unit = "groups of nodes"
	}
	needed := (classes + int(a.Max) - 1) / int(a.Max)
	return p.RefuteGroup(a.Owner, vms, "needs %d %s", needed, unit).Against(len(zones))
}

// countPools compares the load with the room that disjoint pools leave.
func (c *counter) countPools() *spec.Refutation {
	p := c.p
	for i, d := range p.Dimensions {
		pooled := make([]bool, len(p.Nodes))
		roomOf := func(nodes []spec.Node) (room int64) {
			for _, n := range nodes {
				if p.Nodes[n].MayBeOn && !pooled[n] {
					room = min(spec.Unlimited, room+d.Final[n])
				}
				pooled[n] = true
			}
			return room
		}
		var room int64
		for j := range p.Pools {
			if pool := &p.Pools[j]; pool.Dimension == i && pool.Guard == spec.True {
				room = min(spec.Unlimited, room+min(pool.Limit, roomOf(pool.Nodes.Elements())))
			}
		}
		if load, room := totalLoad(p, d), room+roomOf(p.AllNodes); load > room {
			return spec.Refute(nil, "the VMs need %d of %s", load, d.Name).Against(room)
		}
	}
	return nil
}

// largest returns the sum of the count largest amounts.
func largest(amounts []int64, count int64) (sum int64) {
	slices.Sort(amounts)
	for _, amount := range amounts[max(0, int64(len(amounts))-count):] {
		sum = min(spec.Unlimited, sum+amount)
	}
	return sum
}

// countTogether compares the load of each Together with its roomiest zones.
func (c *counter) countTogether() *spec.Refutation {
	p := c.p
	type choice struct {
		zones *spec.Zones
		count int32
	}
	for _, d := range p.Dimensions {
		most := map[choice]int64{}
		for i := range p.Togethers {
			t := &p.Togethers[i]
			if c.stop() {
				return nil
			}
			room, known := most[choice{t.Zones, t.Max}]
			if !known {
				rooms := map[spec.Zone]int64{}
				for _, n := range p.AllNodes {
					if zone := t.Zones.Zone(n); zone != spec.NoZone && p.Nodes[n].MayBeOn {
						rooms[zone] = min(spec.Unlimited, rooms[zone]+d.Final[n])
					}
				}
				room = largest(slices.Collect(maps.Values(rooms)), int64(t.Max))
				most[choice{t.Zones, t.Max}] = room
			}
			var load int64
			for _, v := range t.VMs {
				load += d.After[v]
			}
			if load > room && t.Guard == spec.True {
				return p.RefuteGroup(t.Owner, t.VMs, "needs %d of %s in one place", load, d.Name).Against(fmt.Sprint("at most ", room))
			}
		}
	}
	return nil
}

// countRivals compares the classes that each Apart has within a Together with the
// most that the Together's zones can keep apart.
func (c *counter) countRivals() *spec.Refutation {
	p := c.p
	for i := 0; i < len(p.Togethers) && !c.stop(); i++ {
		t := &p.Togethers[i]
		if t.Guard != spec.True {
			continue
		}
		rivals := rivalsAmong(p, t.VMs)
		for _, term := range slices.Sorted(maps.Keys(rivals)) {
			a, vms := &p.Aparts[term], rivals[term]
			if len(vms) < 2 || a.Guard != spec.True {
				continue
			}
			if zones, known := mostZones(p, t, a.Zones); known && int64(len(vms)) > zones*int64(a.Max) {
				return spec.Refute(vms, "%s must be both together and apart", p.VMNames(vms))
			}
		}
	}
	return nil
}

// rivalsAmong returns, for each Apart that lists some of the VMs, one of them of each class.
func rivalsAmong(p *spec.Problem, vms []spec.VM) map[int32][]spec.VM {
	rivals, seen := map[int32][]spec.VM{}, map[spec.Membership]bool{}
	for _, v := range vms {
		for _, m := range p.ApartsOf.Of(v) {
			if !seen[m] {
				seen[m], rivals[m.Term] = true, append(rivals[m.Term], v)
			}
		}
	}
	for term := range rivals {
		if !p.Aparts[term].Exclusive {
			continue
		}
		outsider := slices.IndexFunc(vms, func(v spec.VM) bool {
			class, _ := p.ClassOf(v, term)
			return class == spec.Outsiders
		})
		if outsider >= 0 {
			rivals[term] = append(rivals[term], vms[outsider])
		}
	}
	return rivals
}

// mostZones returns in how many of the zones a Together can end, unless it may end outside them.
func mostZones(p *spec.Problem, t *spec.Together, zones *spec.Zones) (count int64, known bool) {
	switch {
	case zones == t.Zones, t.Zones == nil && len(zones.Nodes) == len(p.Nodes):
		return int64(t.Max), true
	case zones == nil:
		sizes := make([]int64, len(t.Zones.Groups))
		for i, group := range t.Zones.Groups {
			sizes[i] = int64(group.Len())
		}
		return largest(sizes, int64(t.Max)), true
	}
	return 0, false
}

// limitedOnline returns the nodes that a Sum counts when online, if it is hard and keeps some off.
func limitedOnline(p *spec.Problem, sum *spec.Sum) map[spec.Node]bool {
	limited := map[spec.Node]bool{}
	for _, w := range sum.Lits {
		if atom := &p.Atoms[w.Lit.Atom()]; atom.Kind == spec.Online && !w.Lit.Negated() {
			limited[atom.Node] = true
		}
	}
	if int64(len(limited)) <= sum.Limit || sum.Guard != spec.True {
		return nil
	}
	return limited
}

// countExclusive compares the load of the other VMs with the roomiest nodes that are
// left, once each of some disjoint exclusive groups has one to itself.
func (c *counter) countExclusive() *spec.Refutation {
	p := c.p
	groups, secluded := disjointExclusives(p)
	if groups < 2 {
		return nil // the exact engine has no trouble with one
	}
	nodes := slices.DeleteFunc(slices.Clone(p.AllNodes), func(n spec.Node) bool { return !p.Nodes[n].MayBeOn })
	if groups > len(nodes) {
		return spec.Refute(nil, "%d groups need a node to themselves", groups).Against(len(nodes))
	}
	for i := 0; i < len(p.Dimensions) && !c.stop(); i++ {
		d := p.Dimensions[i]
		var load int64
		for v, size := range d.After {
			if !secluded[v] && p.VMs[v].Runs() {
				load = min(spec.Unlimited, load+size)
			}
		}
		rooms := make([]int64, len(nodes))
		for k, n := range nodes {
			rooms[k] = d.Final[n]
		}
		if room := largest(rooms, int64(len(nodes)-groups)); load > room {
			return spec.Refute(nil, "%d groups need a node to themselves, and the other VMs need %d of %s", groups, load, d.Name).Against(fmt.Sprint("only ", room, " for them"))
		}
	}
	return nil
}

// disjointExclusives counts some hard exclusive terms that share no VM and each need a node, and marks their VMs.
func disjointExclusives(p *spec.Problem) (groups int, secluded []bool) {
	secluded = make([]bool, len(p.VMs))
	runs := func(m spec.Member) bool { return p.VMs[m.VM].Runs() }
	taken := func(m spec.Member) bool { return secluded[m.VM] }
	for i := range p.Aparts {
		a := &p.Aparts[i]
		if a.Exclusive && a.Guard == spec.True && a.Max == 1 && slices.ContainsFunc(a.Members, runs) && !slices.ContainsFunc(a.Members, taken) {
			groups++
			for _, m := range a.Members {
				secluded[m.VM] = true
			}
		}
	}
	return groups, secluded
}

// countOnline compares the load with the roomiest nodes that a Sum lets be online.
func (c *counter) countOnline() *spec.Refutation {
	p := c.p
	for i := range p.Sums {
		sum := &p.Sums[i]
		limited := limitedOnline(p, sum)
		if len(limited) == 0 || c.stop() {
			continue
		}
		for _, d := range p.Dimensions {
			var rooms []int64
			var others int64
			for _, n := range p.AllNodes {
				if p.Nodes[n].MayBeOn && limited[n] {
					rooms = append(rooms, d.Final[n])
				} else if p.Nodes[n].MayBeOn {
					others = min(spec.Unlimited, others+d.Final[n])
				}
			}
			if load, room := totalLoad(p, d), others+largest(rooms, sum.Limit); load > room {
				return spec.Refute(nil, "the VMs need %d of %s", load, d.Name).Against(room)
			}
		}
	}
	return nil
}
