package exact

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func never() bool { return false }

// A driver solves an instance with no local search: only the scheduler helps.
type driver struct {
	t         require.TestingT
	inst      constraint.Instance
	built     *build.Built
	p         *spec.Problem
	scheduler *schedule.Scheduler
	checker   *encoder
}

func newDriver(t require.TestingT, inst constraint.Instance) *driver {
	built, err := build.Problem(context.Background(), inst, build.Options{})
	require.NoError(t, err)
	p := built.Spec
	return &driver{t, inst, built, p, schedule.New(p, p.NewWays(), never), newEncoder(p)}
}

// find starts from the cluster as it is. It fails the test unless the Finder answers within that much work.
func (d *driver) find(seed uint64, work int) (solution *spec.Solution, spent int) {
	x := NewFinder(d.p, d.p.StopOvers, seed, never)
	defer x.Close()
	trouble := Trouble{Base: &spec.Solution{}}
	for x.budget.spent() < work {
		candidate, refutation := x.Step(100_000, func() Trouble { return trouble })
		if refutation != nil {
			return nil, x.budget.spent()
		}
		if candidate == nil {
			continue
		}
		if trouble = (Trouble{Base: candidate, Placed: d.placed(candidate)}); trouble.Placed {
			if solution = d.realize(candidate); solution != nil {
				return solution, x.budget.spent()
			}
			trouble.Base = d.timed(candidate)
		}
	}
	require.Fail(d.t, "the Finder gave no answer", "placed: %v", trouble.Placed)
	return nil, work
}

func (d *driver) move(v spec.VM, to spec.Node) spec.Task {
	return spec.Task{Actor: spec.ActorOf(v), From: d.p.VMs[v].Source, To: to, Way: d.p.Change(v)}
}

func (d *driver) placed(candidate *spec.Solution) bool {
	f := newFaults(d.checker, Trouble{Base: candidate}, rand.New(rand.NewPCG(0, 0)), &budget{limit: 1 << 30})
	_, status := f.next(never)
	return status == sat.Satisfiable
}

// timed returns a placement with the scheduler's times, and its faulty tasks Unscheduled.
func (d *driver) timed(placement *spec.Solution) *spec.Solution {
	tasks := slices.Clone(placement.Tasks)
	d.scheduler.Schedule(tasks, placement.Truth, nil)
	for _, i := range d.scheduler.Faulty() {
		tasks[i].Start = spec.Unscheduled
	}
	return &spec.Solution{Tasks: tasks, Truth: placement.Truth}
}

// realize returns a placement as a solution, with the cheaper of its own times and
// the scheduler's, or nil if neither is valid.
func (d *driver) realize(candidate *spec.Solution) (best *spec.Solution) {
	for _, s := range []*spec.Solution{d.timed(candidate), {Tasks: candidate.Tasks, Truth: candidate.Truth}} {
		if d.scheduler.Holds(s.Tasks, s.Truth) {
			if s.Cost = d.cost(s); best == nil || s.Cost.Less(&best.Cost) {
				best = s
			}
		}
	}
	return best
}

func (d *driver) cost(s *spec.Solution) spec.Cost {
	o := &d.p.Objective
	cost, hosts := o.Base, collect(d.p.VMs, func(t spec.Transition) spec.Node { return t.Home() })
	for _, t := range s.Tasks {
		if t.Leg == spec.ToStop {
			cost[spec.StopOvers]++
		} else {
			cost[o.Ends] += int64(t.End())
		}
		if t.VM == spec.NoVM {
			continue
		}
		if hosts[t.VM] = t.To; o.MoveTime != 0 && d.p.VMs[t.VM].Keeps() {
			cost[o.MoveTime] += int64(t.Time())
		}
	}
	for _, fee := range o.Fees {
		if fee.Lit.Holds(s.Truth) {
			cost[fee.Rank] += fee.Weight
		}
	}
	for _, x := range o.Excesses {
		var load int64
		for v, n := range hosts {
			if n == x.Node {
				load += d.p.Dimensions[x.Dimension].After[v]
			}
		}
		cost[x.Rank] += x.Of(load)
	}
	return cost
}

// verify has the constraints' own checks judge a solution.
func (d *driver) verify(solution *spec.Solution) *plan.Plan {
	require.NotNil(d.t, solution)
	p, err := d.built.Plan(solution)
	require.NoError(d.t, err)
	require.NoError(d.t, constraint.Verify(d.inst, p))
	return p
}
