package main

import (
	"context"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// A controller solves again whenever something changes, without waiting for its last plan
// to end. It keeps no plan: it starts what can start now, and tells the next solve about that.
type controller struct {
	// cluster shows only the actions that have ended.
	cluster  *model.Model
	underWay []plan.Action
	toBoot   []model.VM
	// toDrain has the nodes to empty, and to keep empty.
	toDrain []model.Node
}

func (c *controller) instance() constraint.Instance {
	inst := constraint.Instance{Model: c.cluster, UnderWay: c.underWay}
	for _, vm := range c.toBoot {
		inst.Constraints = append(inst.Constraints, constraint.Running(vm))
	}
	for _, n := range c.toDrain {
		// A VM that is on its way to the node must land before it can leave again.
		if c.expectsVM(n) {
			inst.Constraints = append(inst.Constraints, constraint.Cordon(n))
		} else {
			inst.Constraints = append(inst.Constraints, constraint.Drain(n))
		}
	}
	return inst
}

func (c *controller) expectsVM(n model.Node) bool {
	return slices.ContainsFunc(c.underWay, func(a plan.Action) bool { return destination(a) == n })
}

func destination(a plan.Action) model.Node {
	if a.Kind == plan.MigrateVM {
		return a.To
	}
	return a.Node
}

// reconcile solves, and starts the actions that wait for no other. It returns the plan, and their indexes.
func (c *controller) reconcile(ctx context.Context) (p *plan.Plan, started []int, err error) {
	result, err := solver.Solve(ctx, c.instance())
	if err != nil {
		return nil, nil, err
	}
	for i, a := range result.Plan.Actions {
		if !a.UnderWay && len(result.Plan.Dependencies[i]) == 0 {
			a.Start, a.End = 0, a.End-a.Start
			c.underWay, started = append(c.underWay, a), append(started, i)
		}
	}
	return result.Plan, started, nil
}

// tick lets a second pass. A real controller would ask its platform what has ended, and
// estimate what the other actions have left.
func (c *controller) tick() error {
	var going []plan.Action
	for _, a := range c.underWay {
		if a.End > 1 {
			a.End--
			going = append(going, a)
		} else if err := a.Apply(c.cluster); err != nil {
			return err
		}
	}
	c.underWay = going
	c.toBoot = slices.DeleteFunc(c.toBoot, func(vm model.VM) bool { return c.cluster.State(vm) == model.Running })
	return nil
}

func (c *controller) drained() bool {
	return !slices.ContainsFunc(c.toDrain, func(n model.Node) bool { return len(c.cluster.VMsOn(n)) > 0 || c.expectsVM(n) })
}

func (c *controller) idle() bool { return len(c.underWay) == 0 && len(c.toBoot) == 0 && c.drained() }
