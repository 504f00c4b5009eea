package inject

import (
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

// Resource is the injector of a view.Resource. The next sizes and the capacities
// of its Dimension are final once the constraints are injected.
type Resource struct {
	Dimension *problem.Dimension

	view       *view.Resource
	preserved  map[model.VM]struct{}
	overbooked map[model.Node]struct{}
}

func newResource(v *view.Resource) *Resource { return &Resource{view: v} }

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
	r.Dimension = p.NewDimension(r.view.Name(), r.view.Consumption, r.view.Capacity)
	return nil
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

// firstTime adds key to a set, and reports whether it was new.
func firstTime[K comparable](set *map[K]struct{}, key K) bool {
	if *set == nil {
		*set = map[K]struct{}{}
	}
	before := len(*set)
	(*set)[key] = struct{}{}
	return len(*set) > before
}

func preserve(p *problem.Problem, c constraint.PreserveRule) error {
	r, err := FindResource(p, c.Resource)
	if err != nil {
		return err
	}
	if c.Amount < r.Dimension.Size(c.VM) {
		p.FreesRoom()
	}
	if firstTime(&r.preserved, c.VM) || c.Amount > r.Dimension.NextSize(c.VM) {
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
	if firstTime(&r.overbooked, c.Node) || usable < r.Dimension.Capacity(c.Node) {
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
	var (
		online  []problem.Weighted
		uses    []problem.Use
		powered int64
	)
	for _, id := range c.Nodes.Elements() {
		node := p.Node(id)
		online = append(online, node.Online().Times(1))
		if node.WasOnline() {
			powered++
			uses = append(uses, problem.Use{By: node, Lower: 1})
		} else {
			uses = append(uses, problem.Use{By: node, Raise: 1})
		}
	}
	if c.Continuous {
		p.Share(powered, c.Amount, uses...)
	}
	p.AtMost(c.Amount, online...)
	return nil
}
