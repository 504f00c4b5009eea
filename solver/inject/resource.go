package inject

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

// Resource is the injector of a view.Resource. The next sizes and the capacities
// of its Dimension are final once the constraints are injected. That of a measured usage has no limit.
type Resource struct {
	Dimension *problem.Dimension

	view       *view.Resource
	preserved  model.Table[model.VM, bool]
	overbooked map[model.Node]int64
	typical    int64 // 0 until it is needed
}

func newResource(v *view.Resource) *Resource {
	return &Resource{view: v, overbooked: map[model.Node]int64{}}
}

// FindResource returns the injector of the resource with that name.
func FindResource(p *problem.Problem, name string) (*Resource, error) {
	for r := range problem.ViewsOf[*Resource](p) {
		if r.view.Name() == name {
			return r, nil
		}
	}
	return nil, problem.Invalid("the model has no resource %q", name)
}

// Inject implements problem.View.
func (r *Resource) Inject(p *problem.Problem) error {
	capacity := r.view.Capacity
	if r.view.Measured() {
		capacity = nil
	}
	r.Dimension = p.NewDimension(r.view.Name(), r.view.Consumption, capacity)
	for _, a := range p.UnderWay() {
		for _, e := range slices.Concat(a.Pre, a.Post) {
			if e.Resource == r.view.Name() {
				r.Dimension.SetNextSize(e.VM, e.Amount)
			}
		}
	}
	return nil
}

// Capacity returns what a node has, overbooking included. The Dimension's is more for
// a measured usage, and for a node that may keep an overload.
func (r *Resource) Capacity(node model.Node) int64 {
	if usable, overbooked := r.overbooked[node]; overbooked {
		return usable
	}
	return r.view.Capacity(node)
}

// typicalSize returns the mean of the VMs' sizes, rounded up.
func (r *Resource) typicalSize(p *problem.Problem) int64 {
	if r.typical == 0 {
		count := int64(max(1, p.Model().VMCount()))
		for vm := range p.Model().VMs() {
			r.typical += r.view.Consumption(vm)
		}
		r.typical = max(1, (r.typical+count-1)/count)
	}
	return r.typical
}

// allowOverload closes the nodes that start overloaded, and gives them room for what they hold.
func allowOverload(p *problem.Problem, c constraint.AllowOverloadRule) error {
	p.FreesRoom()
	p.Later(func() { // once overbooking has settled the capacities
		for r := range problem.ViewsOf[*Resource](p) {
			for _, node := range c.Nodes.Elements() {
				if load := r.startLoad(p, node); load > r.Capacity(node) && !r.view.Measured() {
					r.Dimension.SetCapacity(node, load)
					p.Close(node)
				}
			}
		}
	})
	return nil
}

// startLoad returns what a node holds at the start, with what is on its way.
func (r *Resource) startLoad(p *problem.Problem, node model.Node) int64 {
	load := r.Dimension.Load(node)
	for _, vm := range p.Arriving(node) {
		load += r.Dimension.NextSize(vm)
	}
	for vm, state := range p.Model().Guests(node) {
		if a, underWay := p.VM(vm).UnderWay(); state == model.Sleeping && underWay && a.Kind == plan.ResumeVM && a.To == node {
			load += r.Dimension.NextSize(vm)
		}
	}
	return load
}

// Amend adds the allocations. A VM that arrives somewhere shrinks before it does,
// and one that migrates grows only after, so that it never exceeds its room.
func (r *Resource) Amend(d *problem.Draft) error {
	p, name := d.Plan, r.view.Name()
	for resize := range d.Resizes(r.Dimension) {
		if resize.First < 0 {
			p.Actions = append(p.Actions, plan.Action{
				Kind: plan.Allocate, Start: resize.Time, End: resize.Time,
				VM: resize.VM, Node: p.Origin.Host(resize.VM), Resource: name, Amount: resize.To,
			})
			continue
		}
		first, last := &p.Actions[resize.First], &p.Actions[resize.Last]
		event := plan.Event{Kind: plan.AllocateEvent, VM: first.VM, Resource: name, Amount: resize.To}
		if first.Kind == plan.MigrateVM && resize.To > resize.From {
			last.Post = append(last.Post, event)
		} else {
			first.Pre = append(first.Pre, event)
		}
	}
	return nil
}

// firstPreserve notes that a VM has one, and reports whether it had none before.
func (r *Resource) firstPreserve(m *model.Model, vm model.VM) bool {
	before := r.preserved.Len()
	if before == 0 {
		r.preserved = model.VMTable[bool](m)
	}
	r.preserved.Set(vm, true)
	return r.preserved.Len() > before
}

func preserve(p *problem.Problem, c constraint.PreserveRule) error {
	r, err := FindResource(p, c.Resource)
	if err != nil {
		return err
	}
	vm := p.VM(c.VM)
	if _, underWay := vm.UnderWay(); underWay {
		if vm.Next() == model.Running && c.Amount != r.Dimension.NextSize(c.VM) {
			p.Refute("must wait until the VM's action under way has ended")
		}
		return nil
	}
	if c.Amount < r.Dimension.Size(c.VM) {
		p.FreesRoom()
	}
	if r.firstPreserve(p.Model(), c.VM) || c.Amount > r.Dimension.NextSize(c.VM) {
		r.Dimension.SetNextSize(c.VM, c.Amount)
	}
	return nil
}

func overbook(p *problem.Problem, c constraint.OverbookRule) error {
	r, err := FindResource(p, c.Resource)
	if err != nil {
		return err
	}
	usable := c.Usable(r.view.Capacity(c.Node))
	if c.Continuous && r.Dimension.Load(c.Node) > usable {
		p.RefuteStart()
	}
	if c.Ratio > 1 {
		p.FreesRoom()
	}
	if least, overbooked := r.overbooked[c.Node]; !overbooked || usable < least {
		r.overbooked[c.Node] = usable
		r.Dimension.SetCapacity(c.Node, usable)
	}
	return nil
}

func resourceCapacity(p *problem.Problem, c constraint.ResourceCapacityRule) error {
	r, err := FindResource(p, c.Resource)
	if err == nil {
		p.Limit(r.Dimension, c.Nodes, c.Amount, c.Continuous)
	}
	return err
}

func runningCapacity(p *problem.Problem, c constraint.RunningCapacityRule) error {
	p.Limit(p.Count(), c.Nodes, c.Amount, false)
	return nil
}

func maxOnline(p *problem.Problem, c constraint.MaxOnlineRule) error {
	if c.Continuous {
		powered, switches := switchesOf(p, c.Nodes)
		p.Share(powered, c.Amount, switches...)
	}
	p.AtMost(c.Amount, onlineOf(p, c.Nodes)...)
	return nil
}

func onlineOf(p *problem.Problem, nodes model.NodeSet) (online []problem.Weighted) {
	for _, id := range nodes.Elements() {
		online = append(online, p.Node(id).Online().Times(1))
	}
	return online
}

// switchesOf returns how many of the nodes are on at the start, and what each does to that count.
func switchesOf(p *problem.Problem, nodes model.NodeSet) (powered int64, switches []problem.Use) {
	for _, id := range nodes.Elements() {
		if node := p.Node(id); node.WasOnline() {
			powered++
			switches = append(switches, problem.Use{By: node, Lower: 1})
		} else {
			switches = append(switches, problem.Use{By: node, Raise: 1})
		}
	}
	return powered, switches
}
