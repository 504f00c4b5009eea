package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

const (
	// A plan with more tasks than this is scheduled once for a batch of kicks.
	tasksPerSchedule = 1500
	// batchWork is the work of a batch for each task: a little more than its schedule takes.
	batchWork, largestBatch = 80, 1_500_000
	// smallPlan is scheduled after every kick, whatever the kick is for.
	smallPlan = 200
	// kickSteps is how many steps may repair a kick, besides two for each VM that it moved.
	kickSteps = 12
)

// Improve searches around a solution for about that much work, and returns the
// best that it meets. Temperature is how much worse, in typical moves, a plan
// may be and still be searched from. It stops early at the bound.
func (s *State) Improve(best *spec.Solution, bound *spec.Cost, work int, temperature float64, stop func() bool) *spec.Solution {
	limit := s.Work() + work
	if !s.roaming || best.Cost.Less(&s.record) {
		if !s.isAt(best) {
			s.adopt(best)
		}
		s.current, s.roaming = best.Cost, true
		s.noteWaiters(best.Tasks)
	}
	last := s.p.Objective.Last
	for s.Work() < limit && best.Cost.Compare(bound, last) > 0 && !stop() {
		s.journal = s.journal[:0]
		ceiling := s.current
		ceiling[s.timeRank] += int64(temperature * s.moveTime * s.rng.ExpFloat64())
		if !s.kicks(bound, &ceiling) || s.schedule() > 0 && !s.rescue() {
			s.abandon()
			continue
		}
		cost := s.timedCost()
		if ceiling.Compare(&cost, max(last, s.timeRank)) < 0 {
			s.abandon()
			continue
		}
		s.current, s.reordered = cost, spec.NoVM
		if s.noteWaiters(s.tasks); cost.Less(&best.Cost) {
			best = s.snapshot()
		}
	}
	s.record = best.Cost
	return best
}

// roam is the walk that Improve takes from call to call.
type roam struct {
	roaming         bool
	current, record spec.Cost
	// waiters are the VMs that do not start at once in the current plan.
	waiters []spec.VM
	kicked  int // how many VMs the last kick lifted
	nextFee int
	// reordered is the VM whose bias the last kick changed from oldBias.
	reordered spec.VM
	oldBias   float64
}

func (s *State) abandon() {
	if s.rollback(0); s.reordered != spec.NoVM {
		s.bias[s.reordered], s.reordered = s.oldBias, spec.NoVM
	}
}

func (s *State) noteWaiters(tasks []spec.Task) {
	s.waiters = s.waiters[:0]
	for i := range tasks {
		if t := &tasks[i]; t.To != spec.NoNode && t.Start > t.Lead {
			s.waiters = append(s.waiters, t.VM)
		}
	}
}

// kicks changes the placement, and reports whether the result is worth a schedule.
func (s *State) kicks(bound, ceiling *spec.Cost) bool {
	// Only a schedule shows whether a kick saves time, so that is worth more of them.
	tasks, timeOnly := len(s.movers.list), s.cost.Compare(bound, s.timeRank-1) <= 0
	if tasks < smallPlan || timeOnly && tasks < tasksPerSchedule {
		s.kick(bound)
		return s.mend(ceiling) && !ceiling.Less(&s.cost) && (s.changed() || s.reordered != spec.NoVM)
	}
	for limit := s.Work() + min(batchWork*tasks, largestBatch); s.Work() < limit; {
		mark, before := len(s.journal), s.cost
		hopeful := s.kick(bound)
		if !s.mend(&before) || before.Less(&s.cost) || before == s.cost && !hopeful {
			s.rollback(mark)
		}
	}
	return len(s.journal) > 0
}

// changed reports whether the journal amounts to anything.
func (s *State) changed() bool {
	s.listed = s.listed[:0]
	for _, c := range s.journal {
		if c.kind != relocation {
			return true
		}
		if !slices.Contains(s.listed, c.vm) {
			if c.at != s.spotOf(c.vm) {
				return true
			}
			s.listed = append(s.listed, c.vm)
		}
	}
	return false
}

// mend repairs a kick in a few steps. It gives up once the cost is well past the ceiling.
func (s *State) mend(ceiling *spec.Cost) bool {
	hopeless := *ceiling
	hopeless[s.timeRank] += int64(1.5 * s.moveTime)
	for steps := kickSteps + 2*s.kicked; len(s.broken.list) > 0 && steps > 0; steps-- {
		if hopeless.Less(&s.cost) && s.cost.Compare(ceiling, s.timeRank-1) == 0 {
			break
		}
		s.repairStep()
	}
	s.step += 1000 // thaws everything
	if s.step > 1<<30 {
		s.step = 0
		clear(s.vmThaw)
		clear(s.nodeThaw)
		clear(s.choiceThaw)
	}
	s.relax()
	if !s.Placed() {
		return false
	}
	s.cancelIdleBoots()
	return true
}

// rescue tries to get out of a deadlock that a gain on an important level ran into.
func (s *State) rescue() bool {
	for range 4 {
		if s.cost.Compare(&s.current, s.timeRank-1) >= 0 {
			break
		}
		if s.untangle(); !s.mend(&s.current) {
			break
		}
		if s.schedule() == 0 {
			return true
		}
	}
	return false
}
