package problem

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Degree is the solver's side of a constraint.Graded's degree. It must be what the
// Degree method gives for a plan that fails Check, and at most 0 for one that passes.
// The zero Degree is 0, which leaves a broken constraint the degree 1.
//
// Most are a [Quantity]. For those that depend on timing, see [Problem.ScatterDegree],
// [Problem.LimitDegree], [Problem.ShareDegree], [Problem.CarryDegree] and [Breaches].
type Degree struct {
	// final makes the part that follows from the placement, which is at most finalMost. It may be nil.
	final     func() Quantity
	finalMost int64
	// within, unless nil, keeps the degree within the larger of limit and final, plus the slack.
	within func(p *Problem, limit int64, slack spec.Slack)
	// most is the highest that within could have to allow. It is asked once all sizes are known.
	most func() int64
	// breaches are literals that count 1 each, and of which one holds just when Check fails.
	breaches []Lit
	// offset is taken off all of the above.
	offset int64
}

// Degree returns the quantity as a degree.
func (q Quantity) Degree() Degree {
	return Degree{final: func() Quantity { return q }, finalMost: Unlimited}
}

// Breaches returns the number of the literals that hold as a degree. At least one must hold
// whenever Check fails. It suits terms about time, each posted [Problem.When] a variable
// holds whose negation is listed here.
func Breaches(lits ...Lit) Degree { return Degree{breaches: append([]Lit{}, lits...)} }

// Less returns the degree with an amount taken off.
func (d Degree) Less(amount int64) Degree {
	d.offset += amount
	return d
}

// Final returns the degree of the final placement, for a sum. It is 0 for one that is only about timing.
func (d Degree) Final(p *Problem) Quantity {
	switch {
	case d.breaches != nil:
		sum := make([]Addend, len(d.breaches))
		for i, l := range d.breaches {
			sum[i] = l.Times(1)
		}
		return p.Sum(-d.offset, sum...)
	case d.final == nil:
		return Quantity{}
	case d.offset == 0:
		return d.final()
	default:
		return p.Sum(-d.offset, d.final().Times(1))
	}
}

// StartDegree returns a constraint's degree in the plan that starts nothing.
func (p *Problem) StartDegree(c constraint.Constraint) int64 {
	if p.baseline == nil {
		p.baseline, _ = p.instance.Timeline(p.instance.Baseline()) // Validate has made sure of it
	}
	return constraint.DegreeOf(c, p.baseline)
}

// Measure returns the degree of a constraint that the caller's own wraps.
func (p *Problem) Measure(c constraint.Constraint) (Degree, error) {
	if _, graded := c.(constraint.Graded); !graded {
		return Degree{}, nil
	}
	d, err := p.injectors.Degree(p, c)
	if err != nil {
		err = fmt.Errorf("%s: %w", spec.NameOf(c), err)
	}
	return d, err
}

// Cap keeps the degree of a constraint that the caller's own wraps at limit or below.
func (p *Problem) Cap(c constraint.Constraint, limit int64) error {
	if limit == 0 {
		return p.Inject(c)
	}
	d, err := p.Measure(c)
	if d.breaches != nil || d.final != nil && d.finalMost-d.offset > limit {
		p.Bound(d.Final(p), limit)
	}
	if d.within != nil {
		d.within(p, limit+d.offset, nil)
	}
	return err
}

// Charge has the plan pay, with its wishes, weight for each unit by which the degree of a
// constraint that the caller's own wraps passes free.
func (p *Problem) Charge(c constraint.Constraint, weight, free int64) error {
	p.out.Objective.HasWishes = true
	d, err := p.Measure(c)
	if err != nil {
		return err
	}
	wishes := Level{p, spec.Wishes}
	if d.breaches != nil && free+d.offset == 0 {
		for _, l := range d.breaches {
			wishes.Add(l.Times(weight))
		}
		return nil
	}
	// The first unit is paid for breaking the constraint's own terms. The search can grant
	// those in one step, however many VMs that takes, where the degree may not even fall.
	if free == 0 {
		free, err = 1, p.Wish(weight).Inject(c)
	}
	if d.breaches != nil || d.final != nil && d.finalMost-d.offset > free {
		wishes.AddQuantity(p.PositivePart(d.Less(free).Final(p)).Times(weight))
	}
	if d.within != nil {
		p.Later(func() { wishes.addSlack(d, weight, free+d.offset) })
	}
	return err
}

// addSlack has the plan pay for the room that it takes beyond a limit, at any instant.
func (l Level) addSlack(d Degree, weight, limit int64) {
	beyond := d.most() - limit
	if beyond <= 0 {
		return
	}
	if float64(beyond)*float64(weight) > mostQuantity/2 {
		l.p.refuse(errHeavyWishes)
		return
	}
	slack := make(spec.Slack, bits.Len64(uint64(beyond)))
	// Fees are given up in their order, and a number in binary is lowered from its highest digit.
	for i := range slices.Backward(slack) {
		withheld := l.p.NewBool()
		slack[i] = spec.Weighted{Lit: withheld.lit, Weight: 1 << i}
		l.Add(withheld.Not().Times(weight << i))
	}
	d.within(l.p, limit, slack)
}
