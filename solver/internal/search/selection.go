package search

import "github.com/reseat-go/reseat/solver/internal/eval"

// An operator proposes changes to a valid placement.
type operator struct {
	Heuristic
	// prior is its share of the work before anything is known of its gains.
	prior float64
	// propose commits a change, which may violate terms, or reports that it has none.
	propose func(*Search) bool

	// idle tells that its last call had no change to propose.
	idle bool
	// share is the part of the work that it gets now. turn is its work so far over its
	// shares at the time: the operator with the lowest goes next.
	share, turn float64
	// These fade, so that they tell of the recent past.
	recentGain, recentWork float64
	Figures
}

// Figures tell what an operator has done.
type Figures struct {
	Name string
	// Trials counts its turns, and Gains those that lowered the cost.
	Trials, Gains int
	Work          int
	// Gain adds up what they saved, in typical moves.
	Gain float64
}

// Operators returns the figures of each operator that has had a turn.
func (s *Search) Operators() (figures []Figures) {
	for _, op := range s.walk.operators {
		if op.Trials > 0 {
			figures = append(figures, op.Figures)
		}
	}
	return figures
}

func (s *Search) nextOperator() *operator {
	w := &s.walk
	if w.operators == nil {
		w.operators = s.operatorTable()
	}
	next := &w.operators[0]
	for i := range w.operators {
		if w.operators[i].turn < next.turn {
			next = &w.operators[i]
		}
	}
	return next
}

// credit ends an operator's turn.
func (s *Search) credit(op *operator, work int, gain float64) {
	const leastTurn = 200 // so that an operator with nothing to do is not asked over and over
	op.Trials++
	op.Work += work
	op.Gain += gain
	if gain > 0 {
		op.Gains++
	}
	if op.idle {
		work = max(work, leastTurn)
	}
	op.turn += float64(work) / op.share
	op.recentWork += float64(work)
	op.recentGain += gain
	s.walk.trials++
	if s.walk.trials%adaptEvery == 0 && s.uses(Adaptation) {
		s.adapt()
	}
}

// adapt gives each operator a share by what it has lately gained for its work.
func (s *Search) adapt() {
	const fading = 0.98
	operators := s.walk.operators
	var gain, work float64
	for i := range operators {
		op := &operators[i]
		op.recentGain, op.recentWork = eval.Times(op.recentGain, fading), eval.Times(op.recentWork, fading)
		gain, work = gain+op.recentGain, work+op.recentWork
	}
	if gain == 0 {
		return
	}
	// An operator with few turns behind it is taken to do as well as the others.
	doubt := work / float64(4*len(operators))
	for i := range operators {
		op := &operators[i]
		rate := (op.recentGain + gain*doubt/work) / (op.recentWork + doubt)
		op.share = op.prior * max(leastShare, rate*work/gain)
	}
}
