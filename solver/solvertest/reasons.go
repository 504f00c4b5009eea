package solvertest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// CheckReasons takes each action out of a valid plan in turn, and returns an error unless
// the very thing that its reason names then breaks or costs more. What cannot take place
// without the action, such as the shutdown of the node that it empties, goes with it.
//
// Unlike the rest of the kit, it suits instances of any size: it judges one plan for each action.
func CheckReasons(inst constraint.Instance, p *plan.Plan) error {
	verdict, err := constraint.Judge(inst, p)
	if err != nil {
		return err
	}
	if len(p.Reasons) != len(p.Actions) {
		return fmt.Errorf("there are %d reasons for %d actions", len(p.Reasons), len(p.Actions))
	}
	for i, a := range p.Actions {
		if err := checkReason(inst, p, verdict, i); err != nil {
			return fmt.Errorf("%q is said to be for this: %s; but without it, %w", a.Describe(p.Origin), p.Why(i), err)
		}
	}
	return nil
}

func (e *examination) checkReasons(inst constraint.Instance, result *solver.Result) error {
	if err := CheckReasons(inst, result.Plan); err != nil && !e.Conservative {
		return e.fault(Unfounded, "%w:\n%v", err, result.Plan)
	}
	return nil
}

func checkReason(inst constraint.Instance, p *plan.Plan, whole *constraint.Verdict, action int) error {
	reason, kept := p.Reasons[action], survivors(whole.Timeline, action)
	t, err := inst.Timeline(p.Only(kept))
	if err != nil {
		return err
	}
	var holds bool
	switch reason.Cause {
	case plan.WasUnderWay:
		holds = p.Actions[action].UnderWay
	case plan.ForConstraint:
		holds = inst.Constraints[reason.Index].Check(t) != nil || oversized(inst.Constraints[reason.Index], t)
	case plan.ForWish:
		wish := inst.Constraints[reason.Index].(constraint.SoftRule)
		holds = wish.Degree(t) > wish.Degree(whole.Timeline)
	case plan.ForObjective:
		holds = costOf(inst, t)[reason.Index] > whole.Cost[reason.Index]
	case plan.ForOverload:
		n, resource := source(whole.Timeline, action), reason.Subject.Describe(p.Origin)
		holds = t.Load(resource, n).Final() > whole.Limit(resource, n)
	case plan.ForAction:
		later := slices.Index(kept, reason.Index)
		holds = later < 0 || lacksRoom(t, whole, later)
	}
	if !holds {
		return errors.New("that is no worse off")
	}
	return nil
}

// oversized reports whether c is a preserve whose VM ends with more, which its Check leaves to Verify.
func oversized(c constraint.Constraint, t *plan.Timeline) bool {
	rule, ok := c.(constraint.PreserveRule)
	return ok && t.Consumption(rule.Resource, rule.VM) > rule.Amount
}

// costOf is the cost of a plan that need not be valid.
func costOf(inst constraint.Instance, t *plan.Timeline) constraint.Cost {
	if inst.Objective == nil {
		inst.Objective = constraint.MinimizeMTTR{}
	}
	cost := inst.Objective.Cost(t)
	if len(inst.Legend().Before) > len(cost) {
		return append(constraint.Wishes{}.Cost(t), cost...)
	}
	return cost
}

// source returns the node that the move of an action leaves.
func source(t *plan.Timeline, action int) model.Node {
	vm, _ := t.Subject(action)
	moves := t.Moves(vm)
	if len(moves) == 0 {
		return model.NoNode
	}
	return moves[len(moves)-1].From
}

// lacksRoom reports whether an action takes room that is not there.
func lacksRoom(t *plan.Timeline, whole *constraint.Verdict, action int) bool {
	for _, r := range model.ViewsOf[*view.Resource](t.Origin()) {
		for n := range t.Origin().Nodes() {
			level := t.Load(r.Name(), n)
			load := level.Initial
			for _, change := range level.Changes() {
				if load += change.Amount; change.Action == action && change.Amount > 0 && load > whole.Limit(r.Name(), n) && !r.Measured() {
					return true
				}
			}
		}
	}
	return false
}

// survivors returns the indexes of the actions that can take place without one.
func survivors(t *plan.Timeline, omitted int) (kept []int) {
	actions, gone := t.Actions(), map[int]bool{omitted: true}
	for size := 0; size < len(gone); {
		size = len(gone)
		for i := range actions {
			for lost := range gone {
				if needs(t, i, lost) {
					gone[i] = true
				}
			}
		}
	}
	for i := range actions {
		if !gone[i] {
			kept = append(kept, i)
		}
	}
	return kept
}

// needs reports whether the life cycle of a VM or a node ties an action to another.
func needs(t *plan.Timeline, action, other int) bool {
	a, b := &t.Actions()[action], &t.Actions()[other]
	vm, onVM := t.Subject(action)
	otherVM, otherOnVM := t.Subject(other)
	switch {
	case onVM && otherOnVM:
		replaced := t.Successor(vm) != vm
		return vm == otherVM && a.Kind != plan.Allocate && b.Kind != plan.Allocate && (replaced || b.End <= a.Start)
	case onVM:
		return b.Kind == plan.BootNode && hasStay(t, vm, func(s plan.Stay) bool { return s.Arrival == action && s.Node == b.Node })
	case otherOnVM:
		leaves := hasStay(t, otherVM, func(s plan.Stay) bool { return s.Departure == other && s.Node == a.Node })
		return a.Kind == plan.ShutdownNode && (leaves || t.Origin().Host(otherVM) == a.Node)
	}
	return false
}

func hasStay(t *plan.Timeline, vm model.VM, matches func(plan.Stay) bool) bool {
	return slices.ContainsFunc(slices.Collect(t.Stays(vm)), matches)
}
