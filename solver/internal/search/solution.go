package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// listTasks fills s.tasks, with no times yet.
func (s *State) listTasks() {
	p := s.p
	s.tasks = slices.Grow(s.tasks[:0], len(s.movers.list)+len(s.switched.list))
	for _, v := range p.Changing {
		if !p.VMs[v].Runs() {
			s.tasks = append(s.tasks, spec.Task{
				Actor: spec.ActorOf(v), From: p.VMs[v].Source, To: spec.NoNode, Way: p.Change(v),
			})
		}
	}
	for i, v := range s.movers.list {
		at := s.spots[i]
		task := spec.Task{Actor: spec.ActorOf(v), From: p.VMs[v].Source, To: at.node, Way: at.way}
		if at.via != spec.NoNode {
			first := task
			first.Way, _ = s.ways.Migration(v, task.From, at.via) // the spot was found possible
			first.To, first.Leg = at.via, spec.ToStop
			task.From, task.Leg, task.Length = at.via, spec.FromStop, task.Length-first.Length
			s.tasks = append(s.tasks, first)
		}
		s.tasks = append(s.tasks, task)
	}
	for _, n := range s.switched.list {
		s.tasks = append(s.tasks, p.Switch(n))
	}
}

// schedule times the placement into s.tasks, and returns how many are stuck.
func (s *State) schedule() (stuck int) {
	s.listTasks()
	var bias func(*spec.Task) float64
	if len(s.bias) > 0 {
		bias = func(t *spec.Task) float64 { return 1 + s.bias[t.VM] }
	}
	s.scheduler.Schedule(s.tasks, s.truth, bias)
	for _, i := range s.scheduler.Faulty() {
		s.tasks[i].Start = spec.Unscheduled
	}
	return len(s.scheduler.Faulty())
}

// timedCost returns the cost of s.tasks, which must all have a time.
func (s *State) timedCost() spec.Cost {
	cost := s.cost
	for i := range s.tasks {
		t := &s.tasks[i]
		// s.cost has the time that a task takes, and a transition costs its end.
		if cost[s.p.Objective.Ends] -= int64(t.Time()); t.Leg != spec.ToStop {
			cost[s.p.Objective.Ends] += int64(t.End())
		}
	}
	return cost
}

func (s *State) snapshot() *spec.Solution {
	return &spec.Solution{Tasks: slices.Clone(s.tasks), Truth: slices.Clone(s.truth), Cost: s.timedCost()}
}

// Attempt returns the placement as it is, though it may break terms, with no times.
func (s *State) Attempt() *spec.Solution {
	s.listTasks()
	return s.snapshot()
}

// Realize takes the placement of a candidate, and returns it as a solution. It
// returns nil if neither the scheduler nor the candidate has valid times for it.
func (s *State) Realize(candidate *spec.Solution) *spec.Solution {
	s.adopt(candidate)
	return s.retime(candidate)
}

// adopt takes the placement of a solution.
func (s *State) adopt(solution *spec.Solution) {
	for _, v := range slices.Concat(s.movers.list, s.stranded) {
		s.apply(relocate(v, s.home(v)))
	}
	for _, n := range slices.Clone(s.switched.list) {
		s.apply(switchPower(n))
	}
	for i, t := range solution.Tasks {
		switch {
		case t.VM == spec.NoVM:
			s.apply(switchPower(t.Node))
		case t.Leg == spec.FromStop:
			s.apply(relocate(t.VM, spot{t.To, t.From, spec.Way{Length: t.Length + solution.Tasks[i-1].Length}}))
		case t.Leg == spec.Whole && t.To != spec.NoNode:
			s.apply(relocate(t.VM, spot{t.To, spec.NoNode, t.Way}))
		}
	}
	for i := range s.p.Atoms {
		if s.p.Atoms[i].Kind == spec.Choice {
			s.assign(int32(i), solution.Truth[i])
		}
	}
	s.stranded, s.roaming = s.stranded[:0], false
	for v := range s.p.VMs {
		if n := s.host[v]; s.p.VMs[v].Runs() && (n == spec.NoNode || !s.p.Allows(spec.VM(v), n)) {
			s.lift(spec.VM(v))
			s.stranded = append(s.stranded, spec.VM(v))
		}
	}
	s.journal, s.chain = s.journal[:0], chain{}
	s.steps += len(s.p.VMs) / 4
	s.relax()
}

// retime returns the placement as a solution: with the scheduler's times, or with
// those that the same tasks have in like if that is cheaper. It returns nil if
// neither is valid.
func (s *State) retime(like *spec.Solution) *spec.Solution {
	if !s.Placed() {
		return nil
	}
	var best *spec.Solution
	if s.schedule() == 0 {
		if best = s.snapshot(); best.Cost == s.cost {
			return best // nothing waits
		}
	}
	type leg struct {
		spec.Actor
		last bool
	}
	starts := make(map[leg]int, len(like.Tasks))
	for _, t := range like.Tasks {
		starts[leg{t.Actor, t.Leg != spec.ToStop}] = t.Start
	}
	for i := range s.tasks {
		t := &s.tasks[i]
		t.Start = starts[leg{t.Actor, t.Leg != spec.ToStop}]
	}
	if cost := s.timedCost(); (best == nil || cost.Less(&best.Cost)) && s.scheduler.Holds(s.tasks, s.truth) {
		s.scheduler.Compact(s.tasks, s.truth)
		return s.snapshot()
	}
	return best
}

// isAt reports whether the placement is that of a solution.
func (s *State) isAt(solution *spec.Solution) bool {
	actors := len(s.movers.list) + len(s.switched.list)
	for _, t := range solution.Tasks {
		switch {
		case t.VM == spec.NoVM && !s.switched.has(t.Node), t.Leg != spec.Whole:
			return false
		case t.VM == spec.NoVM:
			actors--
		case t.To != spec.NoNode:
			if actors--; s.spotOf(t.VM) != (spot{t.To, spec.NoNode, t.Way}) {
				return false
			}
		}
	}
	return actors == 0 && slices.Equal(s.truth, solution.Truth)
}
