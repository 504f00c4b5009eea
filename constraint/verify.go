package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Violation is why a plan is not valid.
type Violation struct {
	// Constraint is the index of the broken constraint in the instance, or -1 for
	// a fault that needs none: a life cycle, a duration, a capacity.
	Constraint int
	// Rule is the description of that constraint, or empty.
	Rule string
	// Err says what goes wrong, where and when.
	Err error
}

func (v *Violation) Error() string {
	if v.Rule == "" {
		return v.Err.Error()
	}
	return v.Rule + " is broken: " + v.Err.Error()
}

func (v *Violation) Unwrap() error { return v.Err }

func fault(err error) *Violation { return &Violation{Constraint: -1, Err: err} }

// Verdict is what Judge finds of a valid plan.
type Verdict struct {
	// Cost has the objective's levels. One for the wishes comes first, if the instance
	// has any and the objective does not rank them.
	Cost Cost
	// Broken lists the wishes that cost something, as ascending indexes of constraints.
	Broken   []int
	Timeline *plan.Timeline

	inst         Instance
	overloadable model.Table[model.Node, bool]
	traffic      traffic
}

// Levels names each level of Cost.
func (v *Verdict) Levels() []Level { return v.inst.levels(v.Timeline) }

// Limit returns the most of a resource that a node may be given: its capacity or, if
// that is more, an overload that it is allowed to keep.
func (v *Verdict) Limit(resource string, n model.Node) int64 {
	limit := v.Timeline.Capacity(resource, n)
	if v.overloadable.At(n) {
		return max(limit, startLoad(v.Timeline, resource, n))
	}
	return limit
}

// Verify returns nil if the plan is valid for the instance at every instant, and
// else a *Violation. The instance must have passed Validate. The plan's own
// Dependencies play no part.
func Verify(inst Instance, p *plan.Plan) error {
	_, err := Judge(inst, p)
	return err
}

// Judge is Verify, with more to say of a valid plan.
func Judge(inst Instance, p *plan.Plan) (*Verdict, error) {
	d, err := inst.demands(p)
	if err != nil {
		return nil, fault(err)
	}
	v := &Verdict{Timeline: d.t, inst: inst, overloadable: d.overloadable}
	if err := v.checkPhysics(); err != nil {
		return nil, fault(err)
	}
	if violation := v.checkConstraints(); violation != nil {
		return nil, violation
	}
	if violation := d.check(); violation != nil {
		return nil, violation
	}
	if ranksWishes(inst.Objective) {
		v.Cost = nil
	}
	v.Cost = append(v.Cost, inst.objective().Cost(d.t)...)
	return v, nil
}

func (v *Verdict) checkPhysics() (err error) {
	t, inst := v.Timeline, v.inst
	if err := inst.checkUnderWay(t); err != nil {
		return err
	}
	if err := inst.checkLegs(t); err != nil {
		return err
	}
	if err := inst.checkTimes(t); err != nil {
		return err
	}
	if err := v.checkCapacities(); err != nil {
		return err
	}
	if v.traffic, err = checkNetwork(t); err != nil {
		return err
	}
	if Balances(inst.Objective) {
		return checkPowerIsAsked(t, inst.Constraints)
	}
	return nil
}

func (v *Verdict) checkConstraints() *Violation {
	for i, c := range v.inst.Constraints {
		if w, soft := c.(wish); soft {
			v.payFor(i, w.soft())
		} else if err := c.Check(v.Timeline); err != nil {
			return &Violation{i, c.Describe(v.Timeline.Origin()), withAdvice(c, v.Timeline, err)}
		}
	}
	return nil
}

func (v *Verdict) payFor(index int, w SoftRule) {
	if v.Cost == nil {
		v.Cost = Cost{0}
	}
	if degree := w.Degree(v.Timeline); degree > 0 {
		v.Cost[0], v.Broken = addProduct(v.Cost[0], w.Weight, degree), append(v.Broken, index)
	}
}

// withAdvice points to Keep where no plan can pass a constraint's check.
func withAdvice(c Constraint, t *plan.Timeline, err error) error {
	if _, permits := c.(demander); permits || !isContinuous(c) || c.Check(t.Baseline()) == nil {
		return err
	}
	return fmt.Errorf("%w; keep(…) would only let it get no worse", err)
}
