package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
)

// goal is what a change must reach.
type goal struct {
	model *model.Model
	rules []constraint.Constraint
	// wishes send the instances that have to find a machine to racks that cache their images.
	wishes    []constraint.Constraint
	stopOvers bool
}

// plain asks for the goal in the fewest migrations.
func (g goal) plain() constraint.Instance {
	return constraint.Instance{Model: g.model, Constraints: g.rules, Objective: constraint.MinimizeMigrations{}, StopOvers: g.stopOvers}
}

// wishful asks for the goal and its wishes. A broken wish costs more than any
// number of migrations, so those need a budget.
func (g goal) wishful(migrations int64) constraint.Instance {
	budget := []constraint.Constraint{constraint.MigrationBudgetRule{Amount: migrations}}
	g.rules = slices.Concat(g.rules, g.wishes, budget)
	return g.plain()
}

// solve finds the fewest migrations, of which there are at least floor, and
// then, with no more, the most cache hits.
func (c *Cloud) solve(ctx context.Context, g goal, floor int64) (*Change, error) {
	result, err := solveFewest(ctx, g.plain(), floor)
	if why, ok := errors.AsType[*solver.InfeasibleError](err); ok && why.Conflict.Deadlock {
		g.stopOvers = true
		result, err = solveFewest(ctx, g.plain(), floor)
	}
	if err != nil {
		return nil, err
	}
	change := c.newChange(result.Plan)
	change.Fewest = result.Optimal() || change.Migrations() == floor
	return g.grantWishes(ctx, change)
}

// grantWishes gives a change a plan with more cache hits, if it finds one with no more migrations.
func (g goal) grantWishes(ctx context.Context, change *Change) (*Change, error) {
	if len(g.wishes) == 0 {
		return change, nil
	}
	switch better, err := solveBriefly(ctx, g.wishful(change.Migrations())); {
	case err == nil:
		change.Plan = better.Plan
	case !foundNoPlan(err):
		return nil, err
	}
	return change, nil
}

// solveFewest stops at the fewest migrations, where the solver would go on to shorten the plan.
func solveFewest(ctx context.Context, instance constraint.Instance, floor int64) (*solver.Result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return solver.Solve(ctx, instance, solver.Optimize(), solver.OnProgress(func(p solver.Progress) {
		if p.Cost[0] <= max(floor, p.Bound[0]) { // a migration costs 1
			stop()
		}
	}))
}

// solveBriefly is for a shortcut or a preference, which are not worth a long search.
func solveBriefly(ctx context.Context, instance constraint.Instance) (*solver.Result, error) {
	const steps = 16
	return solver.Solve(ctx, instance, solver.StepLimit(steps))
}

func isInfeasible(err error) bool {
	_, ok := errors.AsType[*solver.InfeasibleError](err)
	return ok
}

func foundNoPlan(err error) bool {
	_, undecided := errors.AsType[*solver.UndecidedError](err)
	return undecided || isInfeasible(err)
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
