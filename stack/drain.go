package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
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
// *solver.InfeasibleError. The search may last as long as ctx, so give that a deadline.
func (c *Cloud) PlanDrain(ctx context.Context, d Drain) (*Change, error) {
	e, err := c.evacuation(d)
	if err != nil {
		return nil, err
	}
	change, err := c.planEvacuation(ctx, e)
	if isInfeasible(err) {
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
	result, err := c.solveAlone(ctx, e)
	floor := int64(len(e.evacuees))
	switch {
	case err == nil:
		result.Plan.Origin = c.model.Clone()
		return c.newChange(result.Plan), nil
	case isInfeasible(err):
		floor++
	case !foundNoPlan(err):
		return nil, err
	}
	return c.solve(ctx, c.goalOf(e, c.model), floor)
}

// goalOf states an evacuation for m, which has the cloud's ids.
func (c *Cloud) goalOf(e evacuation, m *model.Model) goal {
	g := goal{model: m, rules: e.rules()}
	caching := c.cachingMachines(e, m)
	for _, vm := range e.evacuees {
		g.wishes = wishFor(g.wishes, vm, caching[c.attribute(vm, imageAttribute)])
	}
	return g
}

func (e evacuation) rules() []constraint.Constraint {
	var rules []constraint.Constraint
	for _, n := range e.machines.Elements() {
		rules = append(rules, constraint.Offline(n))
	}
	return rules
}

// cachingMachines returns, by each evacuee's image, the machines of m that stay and whose racks cache it.
func (c *Cloud) cachingMachines(e evacuation, m *model.Model) map[string]model.NodeSet {
	caching := map[string]model.NodeSet{}
	for _, vm := range e.evacuees {
		image := c.attribute(vm, imageAttribute)
		if _, known := caching[image]; !known {
			all := c.machinesWhere(m, func(cache *Cache) bool { return cache.has(image) })
			caching[image] = model.SetOf(slices.DeleteFunc(all, e.machines.Contains)...)
		}
	}
	return caching
}
