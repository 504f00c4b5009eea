package bound

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"math/bits"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Count refutes by the pigeonhole arguments on which SAT takes exponential time.
// It costs more than Compute, and so waits until a first search has failed.
func Count(p *spec.Problem) *spec.Refutation {
	var running []spec.VM
	confined := map[int32][]spec.VM{}
	for v := range p.VMs {
		if t := &p.VMs[v]; t.Runs() {
			if running = append(running, spec.VM(v)); p.Domains[t.Domain].Limited {
				confined[t.Domain] = append(confined[t.Domain], spec.VM(v))
			}
		}
	}
	for i := range p.Aparts {
		if refutation := countZones(p, &p.Aparts[i]); refutation != nil {
			return refutation
		}
	}
	for d := range p.Dimensions {
		if refutation := countRoom(p, d, running, p.AllNodes); refutation != nil {
			refutation.VMs = nil
			return refutation
		}
		for _, domain := range slices.Sorted(maps.Keys(confined)) {
			if vms := confined[domain]; len(vms) > 1 {
				if refutation := countRoom(p, d, vms, p.Domains[domain].Only.Elements()); refutation != nil {
					return refutation
				}
			}
		}
	}
	for _, count := range []func(*spec.Problem) *spec.Refutation{countPools, countTogether, countOnline} {
		if refutation := count(p); refutation != nil {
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
			if vms = append(vms, m.VM); m.Class != last {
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
				if zones[zone] = true; zone == spec.NoZone || len(zones)*int(a.Max) >= classes {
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
	return &spec.Refutation{Subject: a.Owner, Claim: fmt.Sprint("needs ", needed, " ", unit), Supply: fmt.Sprint(len(zones)), VMs: vms}
}

// A pile is so many equal amounts.
type pile struct{ amount, count int64 }

// piles groups amounts, the largest first.
func piles[T any](elements []T, amount func(T) int64) []pile {
	counts := map[int64]int64{}
	for _, e := range elements {
		counts[amount(e)]++
	}
	var piles []pile
	for amount, count := range counts {
		if amount > 0 {
			piles = append(piles, pile{amount, count})
		}
	}
	slices.SortFunc(piles, func(a, b pile) int { return cmp.Compare(b.amount, a.amount) })
	return piles
}

// total sums a function of the amounts, and stops at Unlimited.
func total(piles []pile, of func(int64) int64) (sum int64) {
	for _, p := range piles {
		amount := of(p.amount)
		if amount >= (spec.Unlimited-sum)/p.count {
			return spec.Unlimited
		}
		sum += amount * p.count
	}
	return sum
}

func identity(amount int64) int64 { return amount }

// The limits on the arguments that take a pass for each distinct size, and a bit for each amount.
const (
	sizesTried = 128
	widestRoom = 1 << 18
)

func countRoom(p *spec.Problem, dimension int, vms []spec.VM, nodes []spec.Node) *spec.Refutation {
	d := p.Dimensions[dimension]
	sizes := piles(vms, func(v spec.VM) int64 { return d.After[v] })
	rooms := piles(nodes, func(n spec.Node) int64 {
		if !p.Nodes[n].MayBeOn {
			return 0
		}
		return d.Final[n]
	})
	short := func(what string, need int64, supply string) *spec.Refutation {
		return &spec.Refutation{Subject: spec.NoOwner, Claim: fmt.Sprintf("%s need %d of %s", what, need, d.Name), Supply: supply, VMs: vms}
	}
	load := total(sizes, identity)
	if room := total(rooms, identity); load > room {
		return short("the VMs", load, fmt.Sprint(room))
	}
	if len(sizes) == 0 || rooms[0].amount == spec.Unlimited {
		return nil
	}
	// Each room is rounded down to what the VMs of at least some size can fill.
	unit := int64(0)
	for _, size := range sizes {
		unit = gcd(unit, size.amount)
	}
	if widest := rooms[0].amount / unit; widest <= widestRoom {
		fills := newFills(widest)
		for i, size := range sizes[:min(len(sizes), sizesTried)] {
			fills.add(size.amount/unit, size.count)
			need := total(sizes[:i+1], identity)
			if room := total(rooms, func(room int64) int64 { return unit * fills.atMost(room/unit) }); need > room {
				what := "the VMs"
				if i+1 < len(sizes) {
					what = fmt.Sprint("the VMs of size ", size.amount, " or more")
				}
				return short(what, need, fmt.Sprint("only ", room, " that VMs of their sizes can fill"))
			}
		}
	}
	// Or sizes and rooms are both counted in whole blocks.
	for _, block := range append(sizes[:min(len(sizes), sizesTried):min(len(sizes), sizesTried)], pile{amount: unit}) {
		blocks := func(amount int64) int64 { return amount / block.amount }
		if need, room := total(sizes, blocks), total(rooms, blocks); need > room {
			claim := fmt.Sprintf("the VMs need %d blocks of %d %s", need, block.amount, d.Name)
			return &spec.Refutation{Subject: spec.NoOwner, Claim: claim, Supply: fmt.Sprint(room), VMs: vms}
		}
	}
	return nil
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// fills has a bit for each total, up to a limit, that some of the VMs add up to.
type fills struct {
	bits, mask, shifted big.Int
	limit               int64
}

func newFills(limit int64) *fills {
	f := &fills{limit: limit}
	f.bits.SetInt64(1)
	f.mask.Sub(f.mask.Lsh(&f.bits, uint(limit+1)), &f.bits)
	return f
}

func (f *fills) add(size, count int64) {
	count = min(count, f.limit/size)
	for batch := int64(1); count > 0; batch *= 2 {
		batch = min(batch, count)
		count -= batch
		f.bits.Or(&f.bits, f.shifted.And(f.shifted.Lsh(&f.bits, uint(batch*size)), &f.mask))
	}
}

func (f *fills) atMost(room int64) int64 {
	words := f.bits.Bits()
	i := min(int(room/bits.UintSize), len(words)-1)
	word := uint(words[i])
	if i == int(room/bits.UintSize) {
		word &= 1<<(room%bits.UintSize+1) - 1
	}
	for ; word == 0; word = uint(words[i]) {
		i-- // bit 0 is always set
	}
	return int64(i*bits.UintSize + bits.Len(word) - 1)
}

// countPools compares the load with the room that disjoint pools leave.
func countPools(p *spec.Problem) *spec.Refutation {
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
			return &spec.Refutation{Subject: spec.NoOwner, Claim: fmt.Sprintf("the VMs need %d of %s", load, d.Name), Supply: fmt.Sprint(room)}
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
func countTogether(p *spec.Problem) *spec.Refutation {
	type choice struct {
		zones *spec.Zones
		count int32
	}
	for _, d := range p.Dimensions {
		most := map[choice]int64{}
		for i := range p.Togethers {
			t := &p.Togethers[i]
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
				return &spec.Refutation{Subject: t.Owner, Claim: fmt.Sprintf("needs %d of %s in one place", load, d.Name), Supply: fmt.Sprint(room), VMs: t.VMs}
			}
		}
	}
	return nil
}

// countOnline compares the load with the roomiest nodes that a Sum lets be online.
func countOnline(p *spec.Problem) *spec.Refutation {
	for i := range p.Sums {
		sum := &p.Sums[i]
		limited := map[spec.Node]bool{}
		for _, w := range sum.Lits {
			if atom := &p.Atoms[w.Lit.Atom()]; atom.Kind == spec.Online && !w.Lit.Negated() {
				limited[atom.Node] = true
			}
		}
		if int64(len(limited)) <= sum.Limit || sum.Guard != spec.True {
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
				return &spec.Refutation{Subject: spec.NoOwner, Claim: fmt.Sprintf("the VMs need %d of %s", load, d.Name), Supply: fmt.Sprint(room)}
			}
		}
	}
	return nil
}
