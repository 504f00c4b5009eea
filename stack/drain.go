package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// Drain names machines to take out of the pool: those of a rack, a single one, or both.
type Drain struct{ Rack, Machine string }

// evacuation is a Drain in the model's terms.
type evacuation struct {
	machines model.NodeSet
	evacuees []model.VM
}

// PlanDrain plans to migrate every instance off some machines, which then leave
// the pool. It moves as few other instances as it can, and then prefers racks
// that cache the images. If no plan exists, the error says why, and wraps a
// *solver.InfeasibleError.
func (c *Cloud) PlanDrain(ctx context.Context, d Drain) (*Change, error) {
	e, err := c.evacuation(d)
	if err != nil {
		return nil, err
	}
	change, err := c.planEvacuation(ctx, e)
	if _, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		return nil, fmt.Errorf("cannot empty %s of %s: %w", cmp.Or(d.Rack, d.Machine), c.listInstances(e.evacuees), err)
	}
	return change, err
}

// Export returns the cloud as an instance that needs no codec and no injector
// but reseat's own. A machine's rack becomes its attribute "rack". The
// constraints are those of the drain, which may be the zero Drain; they include
// the wishes for cached images and a budget of migrations if a plan exists.
func (c *Cloud) Export(ctx context.Context, d Drain) (constraint.Instance, error) {
	e, err := c.evacuation(d)
	if err != nil {
		return constraint.Instance{}, err
	}
	m := c.model.Clone()
	m.Detach(racksID)
	m.Detach(cachesID)
	for n := range m.Nodes() {
		m.NodeAttributes().Set(n, "rack", model.String(c.rackName(n)))
	}
	g := c.goalOf(e, m)
	if len(g.wishes) == 0 {
		return g.plain(), nil
	}
	change, err := c.planEvacuation(ctx, e)
	switch {
	case err == nil:
		return g.wishful(change.Migrations()), nil
	case foundNoPlan(err):
		return g.plain(), nil
	}
	return constraint.Instance{}, err
}

func (c *Cloud) evacuation(d Drain) (evacuation, error) {
	var machines []model.Node
	if d.Rack != "" {
		rack, err := c.findRack(d.Rack)
		if err != nil {
			return evacuation{}, err
		}
		machines = c.racks.members()[rack]
	}
	if d.Machine != "" {
		n, err := c.findMachine(d.Machine)
		if err != nil {
			return evacuation{}, err
		}
		machines = append(machines, n)
	}
	e := evacuation{machines: model.SetOf(machines...)}
	for _, n := range e.machines.Elements() {
		e.evacuees = append(e.evacuees, c.model.VMsOn(n)...)
	}
	return e, nil
}

// planEvacuation first tries to move the evacuees alone. That nearly always
// works, no plan has fewer migrations, and the solver need not hear of the others.
func (c *Cloud) planEvacuation(ctx context.Context, e evacuation) (*Change, error) {
	alone := c.goalOf(e, c.leftovers(e))
	alone.rules = append(alone.rules, alone.wishes...)
	switch p, err := solveWishes(ctx, alone.plain()); {
	case err != nil:
		return nil, err
	case p != nil:
		p.Origin = c.model.Clone()
		return &Change{Plan: p, Fewest: true, cloud: c, revision: c.revision}, nil
	}
	return c.solve(ctx, c.goalOf(e, c.model))
}

// leftovers returns a model of the evacuees and their machines, and of the room
// on each other machine that could take one.
func (c *Cloud) leftovers(e evacuation) *model.Model {
	m := model.New()
	var resources [resourceCount]*view.Resource
	for i, name := range resourceNames() {
		resources[i] = view.NewResource(name, 0, 0)
		m.Attach(resources[i])
	}
	var sizes []amounts
	for _, vm := range e.evacuees {
		m.SetRunning(vm, c.model.Host(vm))
		size := c.size(vm)
		for i, r := range resources {
			r.SetConsumption(vm, size[i])
		}
		if !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	for n := range c.model.Nodes() {
		room := c.capacity(n)
		if !e.machines.Contains(n) {
			room = c.free(n)
			if !slices.ContainsFunc(sizes, func(size amounts) bool { return lackOf(size, room) == 0 }) {
				continue
			}
		}
		m.SetOnline(n, true)
		for i, r := range resources {
			r.SetCapacity(n, room[i])
		}
	}
	return m
}

// goalOf states an evacuation for m, which has the cloud's ids.
func (c *Cloud) goalOf(e evacuation, m *model.Model) goal {
	g := goal{model: m}
	for _, n := range e.machines.Elements() {
		g.rules = append(g.rules, constraint.Offline(n))
	}
	caching := map[string]model.NodeSet{}
	for _, vm := range e.evacuees {
		image := c.attribute(vm, imageAttribute)
		machines, known := caching[image]
		if !known {
			all := c.machinesWhere(m, func(cache *Cache) bool { return cache.has(image) })
			machines = model.SetOf(slices.DeleteFunc(all, e.machines.Contains)...)
			caching[image] = machines
		}
		g.wishes = wishFor(g.wishes, vm, machines)
	}
	return g
}
