package engine

import "slices"

// stages is how many parts a Pace divides the time into.
const stages = 200

// Pace is all that a machine's speed and its cores decide of a run that has a budget of time.
type Pace struct {
	// Workers is how many searches run side by side.
	Workers int
	// Stages has, for each part of the time that has passed, the step that came next.
	Stages []int
}

// progress returns how much of its time the run has used, from 0 to 1.
func (r *run) progress() float64 {
	for r.Clock != nil && float64(len(r.Paced.Stages)+1) <= stages*min(1, r.Clock()) {
		r.Paced.Stages = append(r.Paced.Stages, r.Steps)
	}
	passed, _ := slices.BinarySearch(r.Paced.Stages, r.Steps+1)
	return float64(passed) / stages
}

// A cycle is an annealing, and then a time for the other searches.
type cycle struct {
	number int
	// progress goes from 0 to 1 during the annealing, and past 1 after it.
	progress float64
}

// cycleAt returns the cycle of a run that has no budget of time, after so many steps of
// it. Each is twice as long as the one before, so it has a good plan whenever it ends.
func cycleAt(step int) cycle {
	c, length := cycle{}, firstCycle
	for ; step >= length; length *= 2 {
		c.number, step = c.number+1, step-length
	}
	c.progress = float64(step+1) / float64(length) / annealedShare
	return c
}

// A pacer tells the cycles of a run that has a budget of time. A short one comes first,
// so that a run that is interrupted has a good plan too, unless the budget is itself short.
type pacer struct {
	// shortSteps is how many steps the short cycle has annealed for.
	shortSteps int
}

// cycle returns that of a run that has used a share of its time in so many steps.
func (p *pacer) cycle(used float64, steps int) cycle {
	short := cycle{0, used / shortCycle / annealedShare}
	if short.progress < 1 {
		p.shortSteps = steps
		return short
	}
	annealed := max(0.5, min(pacedShare, 1-finalSteps*used/float64(steps+1)))
	switch {
	case p.shortSteps < 2*firstCycle:
		return cycle{0, used / annealed}
	case used < shortCycle:
		return short
	}
	return cycle{1, (used - shortCycle) / (annealed - shortCycle)}
}
