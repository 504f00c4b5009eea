package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// wishSteps bounds the search for more cache hits, which are only a preference.
const wishSteps = 20

// goal is what a change must reach.
type goal struct {
	model *model.Model
	rules []constraint.Constraint
	// wishes send the instances that have to find a machine to racks that cache their images.
	wishes []constraint.Constraint
}

// plain asks for the goal in the fewest migrations.
func (g goal) plain() constraint.Instance {
	return constraint.Instance{Model: g.model, Constraints: g.rules, Objective: constraint.MinimizeMigrations{}}
}

// wishful asks for the goal and its wishes. A broken wish costs more than any
// number of migrations, so those need a budget.
func (g goal) wishful(migrations int64) constraint.Instance {
	budget := []constraint.Constraint{constraint.MigrationBudgetRule{Amount: migrations}}
	g.rules = slices.Concat(g.rules, g.wishes, budget)
	return g.plain()
}

// solve finds the fewest migrations and then, with no more, the most cache hits.
func (c *Cloud) solve(ctx context.Context, g goal) (*Change, error) {
	instance := g.plain()
	result, err := solver.Solve(ctx, instance, solver.Optimize())
	if why, ok := errors.AsType[*solver.InfeasibleError](err); ok && why.Conflict.Deadlock {
		instance.StopOvers = true
		result, err = solver.Solve(ctx, instance, solver.Optimize())
	}
	if err != nil {
		return nil, err
	}
	change := &Change{Plan: result.Plan, Fewest: result.Optimal(), cloud: c, revision: c.revision}
	if len(g.wishes) == 0 {
		return change, nil
	}
	wishful := g.wishful(change.Migrations())
	wishful.StopOvers = instance.StopOvers
	switch better, err := solveWishes(ctx, wishful); {
	case err != nil:
		return nil, err
	case better != nil:
		change.Plan = better
	}
	return change, nil
}

// solveWishes returns a nil plan if it finds none in a short search.
func solveWishes(ctx context.Context, instance constraint.Instance) (*plan.Plan, error) {
	result, err := solver.Solve(ctx, instance, solver.Optimize(), solver.StepLimit(wishSteps))
	switch {
	case err == nil:
		return result.Plan, nil
	case foundNoPlan(err):
		return nil, nil
	}
	return nil, err
}

func foundNoPlan(err error) bool {
	_, infeasible := errors.AsType[*solver.InfeasibleError](err)
	_, undecided := errors.AsType[*solver.UndecidedError](err)
	return infeasible || undecided
}

// machinesWhere returns those machines of m whose racks' caches pass a test.
func (c *Cloud) machinesWhere(m *model.Model, test func(*Cache) bool) []model.Node {
	passes := make([]bool, len(c.caches.byRack))
	for rack := range passes {
		passes[rack] = test(&c.caches.byRack[rack])
	}
	var machines []model.Node
	for n := range m.Nodes() {
		if passes[c.racks.of.At(n)] {
			machines = append(machines, n)
		}
	}
	return machines
}

// wishFor asks that a VM run on one of the machines, if there are any.
func wishFor(wishes []constraint.Constraint, vm model.VM, machines model.NodeSet) []constraint.Constraint {
	if machines.Len() == 0 {
		return wishes
	}
	return append(wishes, constraint.Soft(1, constraint.FenceRule{VM: vm, Nodes: machines}))
}

// PlanRoom plans the fewest migrations that let in an instance for which Create
// finds no machine, and its boot. If no plan exists, the error wraps ErrNotEnough.
func (c *Cloud) PlanRoom(ctx context.Context, r Request) (*Change, error) {
	o, err := c.accept(r)
	if err != nil {
		return nil, err
	}
	allowed := c.machinesWhere(c.model, func(cache *Cache) bool { return cache.admits(o.image) })
	if len(allowed) == 0 {
		return nil, c.shortage(o)
	}
	trial := stateOf(c.model.Clone())
	vm := trial.model.AddReadyVM()
	if err := trial.describe(vm, o); err != nil {
		return nil, err
	}
	g := goal{model: trial.model, rules: []constraint.Constraint{constraint.Running(vm)}}
	if len(allowed) < c.model.NodeCount() {
		g.rules = append(g.rules, constraint.FenceRule{VM: vm, Nodes: model.SetOf(allowed...)})
	}
	caching := c.machinesWhere(c.model, func(cache *Cache) bool { return cache.has(o.image.Name) })
	g.wishes = wishFor(nil, vm, model.SetOf(caching...))

	change, err := c.solve(ctx, g)
	if _, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		return nil, fmt.Errorf("%w; migrations cannot make room: %w", c.shortage(o), err)
	} else if err != nil {
		return nil, err
	}
	change.newcomer = o
	return change, nil
}
