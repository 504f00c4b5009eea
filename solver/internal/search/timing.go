package search

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// timing is the schedule of the placement.
type timing struct {
	scheduler *schedule.Scheduler
	tasks     []spec.Task
	// bias has the scheduler take a VM sooner (below 0) or later than it would.
	bias map[spec.VM]float64
	// nearest is the valid placement whose schedule had the fewest faulty tasks so far, or nil.
	nearest *spec.Solution
	faults  int
}

// schedule times the placement into s.timing.tasks.
func (s *Search) schedule() schedule.Outcome {
	t := &s.timing
	t.tasks = s.a.AppendTasks(t.tasks[:0])
	var bias func(*spec.Task) float64
	if len(t.bias) > 0 {
		bias = func(task *spec.Task) float64 { return 1 + t.bias[task.VM] }
	}
	return t.scheduler.Schedule(t.tasks, s.a.Truth(), bias)
}

// reorder gives a VM a new bias.
func (s *Search) reorder(v spec.VM) { s.timing.bias[v] = math.Exp(s.rng.NormFloat64()) - 1 }

// timedCost returns the cost of the tasks, which must all have a time.
func (s *Search) timedCost() spec.Cost {
	cost, ends := s.a.Cost(), s.p.Objective.Ends
	for i := range s.timing.tasks {
		// The placement's cost has the time that a task takes, and a transition costs its end.
		t := &s.timing.tasks[i]
		cost[ends] -= int64(t.Time())
		if t.Leg != spec.ToStop {
			cost[ends] += int64(t.End())
		}
	}
	return cost
}

func (s *Search) snapshot() *spec.Solution {
	s.a.Work += len(s.timing.tasks) + len(s.p.Atoms)/16
	return &spec.Solution{Tasks: slices.Clone(s.timing.tasks), Truth: slices.Clone(s.a.Truth()), Cost: s.timedCost()}
}

// Realize takes the placement of a candidate, and returns it as a solution. It returns
// nil if it violates a term, or if neither the scheduler nor the candidate has valid times for it.
func (s *Search) Realize(candidate *spec.Solution) *spec.Solution {
	s.adopt(candidate)
	return s.retime(candidate)
}

func (s *Search) adopt(solution *spec.Solution) {
	s.a.Adopt(solution)
	s.a.Keep()
	s.a.ResetWeights()
	s.chain, s.walk.underWay = chain{}, false
}

// retime returns the placement as a solution: with the scheduler's times, or with
// those that the same tasks have in like if that is cheaper. It returns nil if
// neither is valid.
func (s *Search) retime(like *spec.Solution) (best *spec.Solution) {
	if !s.a.Valid() {
		return nil
	}
	if s.schedule().Valid() {
		best = s.snapshot()
	}
	if best != nil && best.Cost == s.a.Cost() {
		return best // nothing waits
	}
	type leg struct {
		spec.Actor
		last bool
	}
	starts := make(map[leg]int, len(like.Tasks))
	for _, t := range like.Tasks {
		starts[leg{t.Actor, t.Leg != spec.ToStop}] = t.Start
	}
	tasks := s.timing.tasks
	for i := range tasks {
		tasks[i].Start = starts[leg{tasks[i].Actor, tasks[i].Leg != spec.ToStop}]
	}
	cost := s.timedCost()
	if best != nil && !cost.Less(&best.Cost) || !s.timing.scheduler.Holds(tasks, s.a.Truth()) {
		return best
	}
	s.timing.scheduler.Compact(tasks, s.a.Truth())
	return s.snapshot()
}
