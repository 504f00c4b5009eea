package constraint

import (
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
	// Cost has the objective's levels, after one for the weight of broken wishes
	// if the instance has any wish.
	Cost Cost
	// Broken lists the wishes that the plan breaks, as ascending indexes of constraints.
	Broken   []int
	Timeline *plan.Timeline

	constraints []Constraint
	traffic     traffic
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
	v := &Verdict{Timeline: d.t, constraints: inst.Constraints}
	if err := v.checkPhysics(inst); err != nil {
		return nil, fault(err)
	}
	if violation := v.checkConstraints(); violation != nil {
		return nil, violation
	}
	if violation := d.check(); violation != nil {
		return nil, violation
	}
	objective := inst.Objective
	if objective == nil {
		objective = MinimizeMTTR{}
	}
	v.Cost = append(v.Cost, objective.Cost(d.t)...)
	return v, nil
}

func (v *Verdict) checkPhysics(inst Instance) (err error) {
	t := v.Timeline
	if err := inst.checkLegs(t); err != nil {
		return err
	}
	if err := inst.checkTimes(t); err != nil {
		return err
	}
	if err := checkCapacities(t); err != nil {
		return err
	}
	if v.traffic, err = checkNetwork(t); err != nil {
		return err
	}
	if balance, ok := inst.Objective.(interface {
		checkPower(*plan.Timeline, []Constraint) error
	}); ok {
		return balance.checkPower(t, inst.Constraints)
	}
	return nil
}

func (v *Verdict) checkConstraints() *Violation {
	for i, c := range v.constraints {
		w, soft := c.(wish)
		if soft && v.Cost == nil {
			v.Cost = Cost{0}
		}
		switch err := c.Check(v.Timeline); {
		case err == nil:
		case soft:
			v.Cost[0] += w.soft().Weight
			v.Broken = append(v.Broken, i)
		default:
			return &Violation{i, c.Describe(v.Timeline.Origin()), err}
		}
	}
	return nil
}
