package problem

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Unlimited is the capacity of a node that takes any load.
const Unlimited = spec.Unlimited

// Dimension gives each VM a size and each node a capacity. Nothing arrives on a
// node where it does not fit, and each node ends within its capacity.
//
// A VM that moves holds its old size on its source and its next size on its
// destination. One that stays shrinks at once, and grows when there is room.
type Dimension struct {
	p     *Problem
	index int
	out   *spec.Dimension
	// guard is that under which the dimension was made, and so of all that uses it.
	guard spec.Lit
}

// NewDimension adds a dimension, named for messages. With a nil capacity, nodes
// take any load, unless a term such as [Problem.Limit] bounds it.
func (p *Problem) NewDimension(name string, size func(model.VM) int64, capacity func(model.Node) int64) *Dimension {
	p.note("dimension")
	d := &spec.Dimension{
		Name:     name,
		Causes:   new(spec.DimensionCauses),
		Before:   make([]int64, len(p.out.VMs)),
		Capacity: slices.Repeat([]int64{Unlimited}, len(p.out.Nodes)),
		Final:    slices.Repeat([]int64{Unlimited}, len(p.out.Nodes)),
	}
	for v, id := range p.out.VMIDs {
		d.Before[v] = p.amount(size(id))
	}
	d.After = d.Before
	if capacity != nil && p.unconditional("a dimension's capacity") {
		for n, id := range p.out.NodeIDs {
			d.Capacity[n] = p.amount(capacity(id))
		}
	}
	p.out.Dimensions = append(p.out.Dimensions, d)
	return &Dimension{p, len(p.out.Dimensions) - 1, d, p.guard()}
}

// Count returns the dimension in which each VM has size 1.
func (p *Problem) Count() *Dimension {
	if p.count == nil {
		p.count = p.NewDimension("VM slots", func(model.VM) int64 { return 1 }, nil)
	}
	return &Dimension{p, p.count.index, p.count.out, spec.True}
}

// dimension returns the index of d, which this problem must have made.
func (b *builder) dimension(d *Dimension) int {
	if d.p.builder != b {
		b.failForeign("dimension")
	}
	return d.index
}

func (b *builder) amount(a int64) int64 {
	if a < 0 {
		b.fail("the amount %d is negative", a)
	}
	return min(a, Unlimited)
}

// Size returns a VM's size at the start.
func (d *Dimension) Size(vm model.VM) int64 { return d.of(d.out.Before, vm) }

// NextSize returns a VM's size at the end.
func (d *Dimension) NextSize(vm model.VM) int64 { return d.of(d.out.After, vm) }

func (d *Dimension) of(sizes []int64, vm model.VM) int64 {
	if v := d.p.vm(vm); v != spec.NoVM {
		return sizes[v]
	}
	return 0
}

// SetNextSize sets a VM's size at the end. It cannot be conditional, unless the
// dimension was made under that same condition.
func (d *Dimension) SetNextSize(vm model.VM, size int64) {
	d.p.watch.Posted("size")
	v := d.p.vm(vm)
	if v == spec.NoVM || d.p.guard() != d.guard && !d.p.unconditional("a VM's next size") {
		return
	}
	if &d.out.After[0] == &d.out.Before[0] {
		d.out.After, d.out.Causes.Resizes = slices.Clone(d.out.Before), model.VMTable[spec.Owner](d.p.Model())
	}
	d.out.After[v] = d.p.amount(size)
	d.out.Causes.Resizes.Set(vm, d.p.watch.Owner)
	d.p.resizes++
}

// Capacity returns a node's capacity.
func (d *Dimension) Capacity(node model.Node) int64 {
	if n := d.p.node(node); n != spec.NoNode {
		return d.out.Capacity[n]
	}
	return 0
}

// SetCapacity sets a node's capacity. Unlike [Problem.Limit], it cannot be conditional.
func (d *Dimension) SetCapacity(node model.Node, capacity int64) {
	d.p.watch.Posted("capacity")
	if n := d.p.node(node); n != spec.NoNode && d.p.unconditional("a dimension's capacity") {
		d.out.Capacity[n] = d.p.amount(capacity)
	}
}

// Load returns the total size of the VMs that run on a node at the start.
func (d *Dimension) Load(node model.Node) int64 {
	var load int64
	for vm, state := range d.p.instance.Model.Guests(node) {
		if state == model.Running {
			v, _ := d.p.vms.find(vm)
			load += d.out.Before[v]
		}
	}
	return load
}

// Limit bounds the total size of the VMs on a set of nodes: at the end or, if
// continuous, at every instant. A move within the set then counts twice.
func (p *Problem) Limit(d *Dimension, nodes model.NodeSet, limit int64, continuous bool) {
	term, index, limit := p.term("capacity"), p.dimension(d), p.amount(limit)
	if continuous {
		var load int64
		for _, node := range nodes.Elements() {
			load += d.Load(node)
		}
		if load > limit {
			p.RefuteStart()
			return
		}
	}
	if nodes.Len() == 1 && p.guard() == spec.True {
		if n := p.node(nodes.Elements()[0]); n != spec.NoNode && limit < d.out.Final[n] {
			d.out.Final[n] = limit
			d.out.Causes.Limits.Set(nodes.Elements()[0], p.watch.Owner)
		}
		if !continuous {
			return
		}
	}
	p.out.Pools = append(p.out.Pools, spec.Pool{
		Term: term, Dimension: index, Nodes: p.nodeSet(nodes), Limit: limit, Continuous: continuous,
	})
}

// LimitFinal bounds the total size of the VMs that end on a node. Until the end
// the node may hold more, up to its capacity if the dimension has one.
func (p *Problem) LimitFinal(d *Dimension, node model.Node, limit int64) {
	p.Limit(d, model.SetOf(node), limit, false)
}

// LimitArrivals bounds the total size of the VMs that end on a node and did not run
// there at the start. What leaves the node makes no room for them.
func (p *Problem) LimitArrivals(d *Dimension, node model.Node, limit int64) {
	intake := spec.Intake{Term: p.term("arrivals"), Node: p.node(node), Dimension: p.dimension(d), Limit: p.amount(limit)}
	if intake.Node != spec.NoNode {
		p.out.Intakes = append(p.out.Intakes, intake)
	}
}
