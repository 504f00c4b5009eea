package search

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A walk goes from valid placement to valid placement, one operator at a time, and
// lasts from call to call.
type walk struct {
	underWay bool
	// cost and lateness are those of the schedule where it stands, and record the least cost that it has met.
	cost, record spec.Cost
	lateness     int
	// open is the first level on which the placement's cost is above the bound.
	open spec.Rank
	// ceiling is the highest cost that the trial in hand may reach.
	ceiling spec.Cost
	// delayed lists the VMs that wait or, if the schedule is late, those that make it so.
	delayed []spec.VM
	// atWait tells that the trial in hand aims at a wait, which only a schedule shows.
	atWait bool
	// reordered lists the biases that the changes in hand have replaced.
	reordered []rankedVM

	operators []operator
	trials    int
	exchanges exchanges
	exact     neighbourhoods
}

// Improve anneals from a solution for about that much work, and returns the best
// that it meets. Temperature is how much longer, in typical moves, a plan may take
// and still be searched from. It stops early at the bound.
func (s *Search) Improve(best *spec.Solution, bound *spec.Cost, work int, temperature float64) *spec.Solution {
	w, o, limit := &s.walk, &s.p.Objective, s.Work()+work
	if !w.underWay || best.Cost.Less(&w.record) {
		s.adopt(best)
		w.underWay, w.cost, w.lateness = true, best.Cost, 0
		s.noteWaits(best.Tasks)
	}
	if !s.uses(Temperature) {
		temperature = 0
	}
	// A small plan is scheduled after every trial, but not while a batch gains more.
	for singleUntil := 0; best.Cost.Compare(bound, max(o.Last, o.TimeRank())) > 0 && s.within(limit); {
		cost, tasks := s.a.Cost(), len(s.a.Movers())
		for w.open = 0; w.open < o.TimeRank() && cost[w.open] <= bound[w.open]; {
			w.open++
		}
		ceiling := w.cost
		ceiling[o.TimeRank()] += int64(temperature * s.a.MoveTime * s.rng.ExpFloat64())
		var moved bool
		if timeOnly := w.open == o.TimeRank(); timeOnly && tasks < timedPlan || s.Work() < singleUntil {
			moved = s.single(&ceiling)
		} else {
			batch := min(smallestBatch+batchWork*tasks, largestBatch)
			moved = s.batch(&ceiling, min(limit, s.Work()+batch))
			if tasks < smallPlan {
				singleUntil = s.Work() + batch/2
			}
		}
		if moved && w.cost.Less(&best.Cost) {
			best = s.snapshot()
		}
	}
	w.record = best.Cost
	return best
}

// single makes one trial, and has the scheduler judge it.
func (s *Search) single(ceiling *spec.Cost) (moved bool) {
	op, began, before := s.nextOperator(), s.Work(), s.walk.cost
	s.a.Keep()
	moved = s.conclude(s.trial(op, ceiling) && s.changed() && s.judge(ceiling))
	s.credit(op, s.Work()-began, s.gain(before, s.walk.cost))
	return moved
}

// batch makes trials that the placement's cost alone judges, and then schedules them all at once.
func (s *Search) batch(ceiling *spec.Cost, limit int) (moved bool) {
	s.a.Keep()
	for s.within(limit) {
		op, began, mark, before := s.nextOperator(), s.Work(), s.a.Mark(), s.a.Cost()
		if !s.trial(op, &before) || s.a.Cost() == before && !s.walk.atWait {
			s.a.Rollback(mark)
		}
		s.credit(op, s.Work()-began, s.gain(before, s.a.Cost()))
	}
	return s.conclude(s.a.Mark()+len(s.walk.reordered) > 0 && s.judge(ceiling))
}

// gain returns how much better a cost is than another, on the first level that differs.
func (s *Search) gain(before, after spec.Cost) float64 {
	for rank := range before {
		if before[rank] != after[rank] {
			var saved spec.Cost
			saved[rank] = max(0, before[rank]-after[rank])
			return s.a.Worth(&saved)
		}
	}
	return 0
}

// trial has an operator propose a change, and repairs it in a few steps. It reports
// whether the placement is then valid, and within the ceiling.
func (s *Search) trial(op *operator, ceiling *spec.Cost) bool {
	w, mark := &s.walk, s.a.Mark()
	w.ceiling, w.atWait = *ceiling, false
	s.a.Work += 4
	op.idle = !op.propose(s)
	if op.idle {
		s.tabu.clear()
		return false
	}
	return s.mend(ceiling, mendSteps+s.a.Mark()-mark)
}

// mend repairs for some steps at most. It gives up once the plan takes well more time than the ceiling.
func (s *Search) mend(ceiling *spec.Cost, steps int) bool {
	time, hopeless := s.p.Objective.TimeRank(), *ceiling
	hopeless[time] += int64(1.5 * s.a.MoveTime)
	cost := s.a.Cost()
	for ; len(s.a.Violated()) > 0 && steps > 0 && (cost.Compare(ceiling, time-1) != 0 || !hopeless.Less(&cost)); steps-- {
		s.repairStep(s.nextTerm())
		cost = s.a.Cost()
	}
	s.tabu.clear()
	s.a.ResetWeights()
	return s.a.Valid() && !ceiling.Less(&cost)
}

// changed reports whether the changes in hand amount to anything.
func (s *Search) changed() bool {
	changes := s.a.Since(0)
	for i, c := range changes {
		sameVM := func(earlier eval.Change) bool { return earlier.VM == c.VM }
		if c.VM == spec.NoVM || c.Spot != s.a.Spot(c.VM) && !slices.ContainsFunc(changes[:i], sameVM) {
			return true
		}
	}
	return len(s.walk.reordered) > 0
}

// judge schedules the placement, and moves the walk there if it is valid and within the ceiling.
func (s *Search) judge(ceiling *spec.Cost) bool {
	o := &s.p.Objective
	if !s.schedule().Valid() {
		return false
	}
	cost := s.timedCost()
	if ceiling.Compare(&cost, max(o.Last, o.TimeRank())) < 0 {
		return false
	}
	s.walk.cost = cost
	s.noteWaits(s.timing.tasks)
	return true
}

// conclude keeps the changes in hand, or undoes them. It returns its argument.
func (s *Search) conclude(keep bool) bool {
	w := &s.walk
	if !keep {
		s.a.Rollback(0)
		for _, old := range slices.Backward(w.reordered) {
			s.timing.bias[old.vm] = old.key
		}
	}
	w.reordered = w.reordered[:0]
	return keep
}

func (s *Search) noteWaits(tasks []spec.Task) {
	w := &s.walk
	w.delayed = w.delayed[:0]
	for i := range tasks {
		if t := &tasks[i]; t.To != spec.NoNode && t.Start > t.Lead {
			w.delayed = append(w.delayed, t.VM)
		}
	}
}

// hasten walks from a placement whose schedule is late towards one whose schedule is
// not. It aims its trials at the late tasks and at those that they wait for.
func (s *Search) hasten(outcome schedule.Outcome, limit int) schedule.Outcome {
	w, time := &s.walk, s.p.Objective.TimeRank()
	value := func(outcome schedule.Outcome) float64 {
		cost := s.timedCost()
		return s.a.Worth(&cost) + latenessWeight*float64(outcome.Lateness)/s.a.MoveTime
	}
	var ceiling spec.Cost
	for rank := range ceiling {
		ceiling[rank] = math.MaxInt64 / 2
	}
	current := value(outcome)
	w.open, w.lateness = time, outcome.Lateness
	s.noteLate()
	for w.lateness > 0 && s.within(limit) {
		op, began, before := s.nextOperator(), s.Work(), current
		s.a.Keep()
		keep := s.trial(op, &ceiling) && s.changed()
		if keep {
			outcome = s.schedule()
			keep = outcome.Valid() || outcome.Stuck == 0 && value(outcome) <= current+eval.Times(0.3, s.rng.ExpFloat64())
		}
		if s.conclude(keep) {
			current, w.lateness = value(outcome), outcome.Lateness
			s.noteIfNearest(outcome)
			s.noteLate()
		}
		s.credit(op, s.Work()-began, max(0, before-current))
	}
	if w.lateness > 0 {
		return s.schedule()
	}
	return outcome
}

func (s *Search) noteLate() {
	const tasksFollowed, longestChain = 16, 16
	w, scheduler := &s.walk, s.timing.scheduler
	w.delayed = w.delayed[:0]
	faulty := scheduler.Faulty()
	for range min(len(faulty), tasksFollowed) {
		for task, length := draw(s, faulty), 0; task >= 0 && length < longestChain; task, length = scheduler.Cause(task), length+1 {
			if t := &s.timing.tasks[task]; t.To != spec.NoNode {
				w.delayed = append(w.delayed, t.VM)
			}
		}
	}
}
