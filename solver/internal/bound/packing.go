package bound

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

const (
	// sizesTried limits the arguments that take a pass for each distinct size.
	sizesTried = 128
	// shapesTried limits those that take one for each distinct size in all dimensions.
	shapesTried = 32
	// widestRoom limits the argument that takes a bit for each amount.
	widestRoom = 1 << 18
	// packingWork limits the nodes that are looked at for the VMs of narrower domains.
	packingWork = 1 << 22
)

// A packing is VMs that must all fit in what the fixed VMs leave of some nodes.
type packing struct {
	p       *spec.Problem
	room    []int64 // by Slot
	subject string
	vms     []spec.VM
	nodes   []spec.Node
}

// countRoom compares sizes with room: for all VMs, then for those of each domain.
func (c *counter) countRoom() *spec.Refutation {
	p := c.p
	k := packing{p: p, room: make([]int64, len(p.HomeRoom)), subject: "the VMs"}
	for i, d := range p.Dimensions {
		for n, room := range usableRooms(p, d) {
			k.room[p.Slot(spec.Node(n))+i] = room
		}
	}
	free := make([]spec.VM, 0, len(p.VMs))
	for i := range p.VMs {
		v, t := spec.VM(i), &p.VMs[i]
		if n := p.FixedHost(v); n != spec.NoNode {
			k.subject = "the VMs left to place"
			for i, d := range p.Dimensions {
				k.room[p.Slot(n)+i] -= d.After[v]
			}
		} else if t.Runs() {
			free = append(free, v)
		}
	}
	if slot := slices.IndexFunc(k.room, func(room int64) bool { return room < 0 }); slot >= 0 {
		n, d := spec.Node(slot/len(p.Dimensions)), p.Dimensions[slot%len(p.Dimensions)]
		return spec.Refute(nil, "the VMs that must end on %s need %d of %s, and it may give %d",
			p.NodeName(n), d.Final[n]-k.room[slot], d.Name, d.Final[n])
	}
	if refutation := k.of(free, &p.Domains[0]).count(c.stop); refutation != nil {
		refutation.VMs = nil
		return refutation
	}
	byDomain := spec.ListsOf(len(p.Domains), func(add func(int32, spec.VM)) {
		for _, v := range free {
			add(p.VMs[v].Domain, v)
		}
	})
	work := 0
	for domain := int32(1); int(domain) < len(p.Domains) && work <= packingWork; domain++ {
		vms := byDomain.Of(domain)
		if len(vms) < 2 {
			continue
		}
		work += len(p.Candidates(vms[0])) * len(p.Dimensions)
		if refutation := k.of(vms, &p.Domains[domain]).count(c.stop); refutation != nil {
			return refutation
		}
	}
	return nil
}

// usableRooms returns the room of each node at the end. That of a closed node serves only
// those of its own VMs that may stay.
func usableRooms(p *spec.Problem, d *spec.Dimension) []int64 {
	rooms := make([]int64, len(p.Nodes))
	for v := range p.VMs {
		if t := &p.VMs[v]; t.Runs() && t.Source != spec.NoNode && p.Nodes[t.Source].Closed && p.Allows(spec.VM(v), t.Source) {
			rooms[t.Source] = min(spec.Unlimited, rooms[t.Source]+d.After[v])
		}
	}
	for n := range rooms {
		if !p.Nodes[n].Closed || rooms[n] > d.Final[n] {
			rooms[n] = d.Final[n]
		}
	}
	return rooms
}

// of returns the packing of some VMs into the nodes of a domain that could take one of them.
func (k packing) of(vms []spec.VM, domain *spec.Domain) *packing {
	p := k.p
	k.vms, k.nodes = vms, p.AllNodes
	if domain.Limited {
		k.nodes = domain.Only.Elements()
	}
	closedSources := map[spec.Node]bool{}
	for _, v := range vms {
		if n := p.VMs[v].Source; n != spec.NoNode && p.Nodes[n].Closed {
			closedSources[n] = true
		}
	}
	least := leastShape(p, vms)
	k.nodes = slices.DeleteFunc(slices.Clone(k.nodes), func(n spec.Node) bool {
		return !p.Nodes[n].MayBeOn || !domain.Contains(n) || p.Nodes[n].Closed && !closedSources[n] || k.slots(n, least) == 0
	})
	return &k
}

func (k *packing) count(stop func() bool) *spec.Refutation {
	if len(k.vms) == 0 {
		return nil
	}
	for i := 0; i < len(k.p.Dimensions) && !stop(); i++ {
		if refutation := k.countSizes(i); refutation != nil {
			return refutation
		}
	}
	return k.countShapes(stop)
}

// slots returns how many VMs of at least a shape, which has a size for each dimension, fit on a node.
func (k *packing) slots(n spec.Node, shape []int64) int64 {
	slots := int64(len(k.vms))
	for i, size := range shape {
		if size > 0 {
			slots = min(slots, k.room[k.p.Slot(n)+i]/size)
		}
	}
	return slots
}

// countSizes argues from one dimension.
func (k *packing) countSizes(dimension int) *spec.Refutation {
	d := k.p.Dimensions[dimension]
	sizes := histogramOf(k.vms, func(v spec.VM) int64 { return d.After[v] })
	rooms := histogramOf(k.nodes, func(n spec.Node) int64 { return k.room[k.p.Slot(n)+dimension] })
	if need, room := sizes.sum(), rooms.sum(); need > room {
		return spec.Refute(k.vms, "%s need %d of %s", k.subject, need, d.Name).Against(room)
	}
	if len(sizes) == 0 || rooms.sum() == spec.Unlimited {
		return nil
	}
	// Each room is rounded down to what the VMs of at least some size can fill.
	unit, largest := sizes.unit(), sizes[:min(len(sizes), sizesTried)]
	if widest := rooms[0].amount / unit; widest <= widestRoom {
		sums := newSubsetSums(widest)
		for i, size := range largest {
			sums.add(size.amount/unit, size.count)
			need, room := sizes[:i+1].sum(), rooms.sumOf(func(room int64) int64 { return unit * sums.atMost(room/unit) })
			if need > room {
				subject := k.subject
				if i+1 < len(sizes) {
					subject = fmt.Sprint(subject, " of size ", size.amount, " or more")
				}
				return spec.Refute(k.vms, "%s need %d of %s", subject, need, d.Name).Against(fmt.Sprint("only ", room, " that VMs of their sizes can fill"))
			}
		}
	}
	// Or sizes and rooms are both counted in whole blocks.
	for _, block := range append(slices.Clip(largest), bucket{amount: unit}) {
		if need, room := sizes.blocks(block.amount), rooms.blocks(block.amount); need > room {
			return spec.Refute(k.vms, "%s need %d blocks of %d %s", k.subject, need, block.amount, d.Name).Against(room)
		}
	}
	return nil
}

// countShapes argues from all dimensions at once, since each node may run out of
// another. It tries the least shape, and then the commonest.
func (k *packing) countShapes(stop func() bool) *spec.Refutation {
	p := k.p
	if len(p.Dimensions) < 2 {
		return nil
	}
	kinds := k.kinds()
	shapes := [][]int64{leastShape(p, k.vms)}
	for _, kind := range kinds[:min(len(kinds), shapesTried)] {
		shapes = append(shapes, leastShape(p, []spec.VM{kind.vm}))
	}
	for _, shape := range shapes {
		if stop() {
			return nil
		}
		var need, slots int64
		for _, kind := range kinds {
			if covers(p, kind.vm, shape) {
				need += kind.count
			}
		}
		for i := 0; i < len(k.nodes) && slots < need; i++ {
			slots += k.slots(k.nodes[i], shape)
		}
		if need > slots {
			return spec.Refute(k.vms, "%s need %d slots with %s", k.subject, need, wordShape(p, shape)).Against(slots)
		}
	}
	return nil
}

func covers(p *spec.Problem, v spec.VM, shape []int64) bool {
	for i, d := range p.Dimensions {
		if d.After[v] < shape[i] {
			return false
		}
	}
	return true
}

// A kind is so many VMs with the same sizes as one of them.
type kind struct {
	vm    spec.VM
	count int64
}

// kinds groups the VMs, the commonest first.
func (k *packing) kinds() (kinds []kind) {
	indexes := map[string]int{}
	var key []byte
	for _, v := range k.vms {
		key = key[:0]
		for _, d := range k.p.Dimensions {
			key = binary.AppendVarint(key, d.After[v])
		}
		i, known := indexes[string(key)]
		if !known {
			i, indexes[string(key)], kinds = len(kinds), len(kinds), append(kinds, kind{vm: v})
		}
		kinds[i].count++
	}
	slices.SortStableFunc(kinds, func(a, b kind) int { return cmp.Compare(b.count, a.count) })
	return kinds
}

// leastShape returns the least size of some VMs in each dimension.
func leastShape(p *spec.Problem, vms []spec.VM) []int64 {
	shape := slices.Repeat([]int64{spec.Unlimited}, len(p.Dimensions))
	for i, d := range p.Dimensions {
		for _, v := range vms {
			shape[i] = min(shape[i], d.After[v])
		}
	}
	return shape
}
