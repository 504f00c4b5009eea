package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// sizesPerWork is how many sizes are added up in the time of a propagation.
const sizesPerWork = 16

// finalLoad returns the sizes of the stays that last: the sum of those that are
// certain, the others, and the most that they all may add up to.
func (e *encoding) finalLoad(stays []stay, d *spec.Dimension) (certain int64, others []sat.Step, most int64) {
	for i := range stays {
		switch s, size := &stays[i], d.After[stays[i].vm]; {
		case !s.final() || size == 0:
		case s.present == sat.True:
			certain += size
		default:
			others, most = append(others, sat.Step{Value: size, Lit: s.present}), most+size
		}
	}
	e.f.Spend(1 + len(stays)/sizesPerWork)
	return certain, others, certain + most
}

// numbers makes a number of each step, with no copy.
func numbers(steps []sat.Step) []sat.Number {
	list := make([]sat.Number, len(steps))
	for i := range steps {
		list[i] = steps[i : i+1 : i+1]
	}
	return list
}

// limitFinalLoad bounds what the stays leave at the end.
func (e *encoding) limitFinalLoad(stays []stay, d *spec.Dimension, limit int64, relaxation []sat.Lit) {
	if certain, others, most := e.finalLoad(stays, d); most > limit {
		e.f.AtMost(numbers(others), limit-certain, relaxation...)
	}
}

// limitLoad bounds what the stays hold as each arrives, in a timed encoding.
func (e *encoding) limitLoad(stays []stay, d *spec.Dimension, limit int64, slack spec.Slack, relaxation []sat.Lit) {
	if !e.timed {
		return
	}
	holdings := make([]holding, len(stays))
	for i := range stays {
		s := &stays[i]
		holdings[i] = holding{s.present, s.size(d), s.from, s.until, i}
	}
	e.within(e.withheld(holdings, slack), limit, relaxation)
}
