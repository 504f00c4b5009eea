package solvertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/version"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// stepLimit is far more than a tiny instance needs, and ends a solve that never would.
const stepLimit = 200

// Kind is a sort of fault.
type Kind string

// The sorts of faults.
const (
	Invalid    Kind = "the generator drew an invalid instance"
	Admits     Kind = "an injector fails, or admits what its check refuses"
	Excludes   Kind = "an injector excludes a valid plan"
	Undecided  Kind = "the solver does not finish"
	Conflict   Kind = "the explanation is wrong"
	Unfounded  Kind = "the reason of an action is not true"
	Restless   Kind = "the result of a plan is not left alone"
	RoundTrip  Kind = "JSON does not give back what was written"
	Panics     Kind = "the code panics"
	Overlooked Kind = "the brute force misses a valid plan"
)

// Fault is what Examine finds wrong.
type Fault struct {
	Kind Kind
	Err  error
	// Record is the solve that shows it.
	Record replay.Record
}

func (f *Fault) Error() string { return string(f.Kind) + ": " + f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// Examine solves one tiny instance, with and without solver.Optimize, and returns
// a *Fault unless all of this holds:
//
//   - a plan is found just when BruteForce finds one;
//   - no bound exceeds the optimum, and Optimize reaches it;
//   - a conflict has no plan, and has one without any of its constraints;
//   - without any one action, what its reason names is broken or costs more;
//   - the result of a plan satisfies the constraints, and is left alone unless a
//     further plan would be cheaper;
//   - the instance and the plan are the same after a trip through JSON, and a record
//     of the solve gives the same plan.
//
// With Conservative, the solver may miss what BruteForce finds, and its conflicts are not examined.
// Where BruteForce gives up, only the plans that it did find count.
func (k Kit) Examine(inst constraint.Instance) error { return k.examine(inst, new(tally)) }

func (k Kit) examine(inst constraint.Instance, tally *tally) (err error) {
	e := &examination{Kit: k, record: replay.Record{Instance: inst, Steps: stepLimit, Version: version.String()}}
	defer func() {
		if cause := recover(); cause != nil {
			err = e.fault(Panics, "%v\n%s", cause, debug.Stack())
		}
	}()
	if e.codecs, err = json.NewRegistry(k.Plugin.Codecs...); err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	if err := inst.Validate(); err != nil {
		return e.fault(Invalid, "%w", err)
	}
	if err := e.instanceTrip(inst); err != nil {
		return err
	}
	best := k.BruteForce(inst)
	tally.add(best)
	for _, e.record.Optimize = range []bool{false, true} {
		e.record.Instance = inst
		if err := e.compare(inst, best); err != nil {
			return err
		}
	}
	return nil
}

type examination struct {
	Kit
	codecs *json.Registry
	record replay.Record
	// explained is the latest conflict that was found right.
	explained []int
}

func (e *examination) fault(kind Kind, format string, args ...any) error {
	return &Fault{kind, fmt.Errorf(format, args...), e.record}
}

// solve runs the record. It returns a result, a conflict or a fault.
func (e *examination) solve() (*solver.Result, *solver.Conflict, error) {
	result, err := e.record.Solve(context.Background(), solver.With(e.Plugin.Bindings...))
	if infeasible, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		return nil, &infeasible.Conflict, nil
	}
	if _, ok := errors.AsType[*solver.UndecidedError](err); ok {
		return nil, nil, e.fault(Undecided, "%w", err)
	}
	if err != nil {
		return nil, nil, e.fault(Admits, "%w", err)
	}
	return result, nil, nil
}

func (e *examination) compare(inst constraint.Instance, best Optimum) error {
	result, conflict, err := e.solve()
	switch {
	case err != nil:
		return err
	case conflict != nil && e.Conservative:
		return nil
	case conflict != nil && best.Plan != nil:
		return e.fault(Excludes, "the solver finds no plan (%v), but this is one:\n%v", conflict, best.Plan)
	case conflict != nil:
		return e.checkConflict(inst, conflict)
	}
	if err := e.checkCost(inst, result, best); err != nil {
		return err
	}
	if err := cmp.Or(e.checkReasons(inst, result), e.planTrip(inst, result.Plan), e.recordTrip(result)); err != nil {
		return err
	}
	return e.checkRest(inst, result.Plan)
}

func (e *examination) checkCost(inst constraint.Instance, result *solver.Result, best Optimum) error {
	verdict, err := constraint.Judge(inst, result.Plan)
	if err != nil {
		return e.fault(Admits, "%w", err)
	}
	stops := 0
	for vm := range verdict.Timeline.Touched() {
		stops += max(0, len(verdict.Timeline.Moves(vm))-1)
	}
	got, want := append(constraint.Cost{int64(stops)}, result.Cost...), append(constraint.Cost{int64(best.StopOvers)}, best.Cost...)
	switch {
	case best.Plan == nil || got.Compare(want) < 0:
		if best.Exhaustive {
			return e.fault(Overlooked, "is Idle too short for this one, of cost %v?\n%v", result.Cost, result.Plan)
		}
	case e.Conservative:
	case e.record.Optimize && got.Compare(want) > 0:
		return e.fault(Excludes, "the solver's best plan costs %v with %d stop-overs:\n%v\nbut this costs %v with %d:\n%v",
			result.Cost, stops, result.Plan, best.Cost, best.StopOvers, best.Plan)
	case stops > 0 && best.StopOvers == 0:
		return e.fault(Excludes, "the solver's plan has stop-overs, but this has none:\n%v", best.Plan)
	case result.Bound.Compare(best.Cost) > 0:
		return e.fault(Excludes, "the bound is %v, but this plan costs %v:\n%v", result.Bound, best.Cost, best.Plan)
	}
	if e.record.Optimize && !result.Optimal() {
		return e.fault(Undecided, "after %d steps the cost is %v, and the bound %v", result.Steps, result.Cost, result.Bound)
	}
	return nil
}

// checkConflict takes the constraints that free room as given, as explanations do.
func (e *examination) checkConflict(inst constraint.Instance, conflict *solver.Conflict) error {
	if !conflict.Minimal {
		return e.fault(Undecided, "%v", conflict)
	}
	if e.explained != nil && slices.Equal(e.explained, conflict.Indexes) {
		return nil
	}
	watch := &spec.Watch{Roles: make([]spec.Role, len(inst.Constraints))}
	if _, err := build.Problem(context.Background(), inst, build.Options{Bindings: e.Plugin.Bindings, Watch: watch}); err != nil {
		return e.fault(Admits, "%w", err)
	}
	// without solves the conflict less one constraint, and with the given ones unless it is such.
	without := func(omitted int) Optimum {
		part, withGiven := inst, omitted < 0 || !watch.Roles[omitted].FreesRoom
		part.Constraints = nil
		for i, c := range inst.Constraints {
			if i != omitted && (slices.Contains(conflict.Indexes, i) || withGiven && watch.Roles[i].FreesRoom) {
				part.Constraints = append(part.Constraints, c)
			}
		}
		// A sleeper whose resume is left out must not hold its node online.
		part.Model = inst.Model.Clone()
		for vm, at := range inst.Model.VMs() {
			busy := slices.ContainsFunc(inst.UnderWay, func(a plan.Action) bool { return !a.Kind.OnNode() && a.VM == vm })
			if at.State == model.Sleeping && !busy && demands(inst, vm, model.Running) &&
				!demands(part, vm, model.Running, model.Sleeping, model.Ready, model.Killed) {
				part.Model.SetReady(vm)
			}
		}
		return e.BruteForce(part)
	}
	if best := without(-1); best.Plan != nil {
		return e.fault(Conflict, "%v; but this plan keeps constraints %v:\n%v", conflict, conflict.Indexes, best.Plan)
	}
	for _, i := range conflict.Indexes {
		if best := without(i); best.Plan == nil && best.Exhaustive {
			return e.fault(Conflict, "%v; but %s plays no part", conflict, inst.Constraints[i].Describe(inst.Model))
		}
	}
	e.explained = append([]int{}, conflict.Indexes...)
	return nil
}

// demands reports whether the instance asks for a VM to be in one of the states.
func demands(inst constraint.Instance, vm model.VM, states ...model.State) bool {
	return slices.ContainsFunc(inst.Constraints, func(c constraint.Constraint) bool {
		rule, ok := c.(constraint.StateRule)
		return ok && rule.VM == vm && slices.Contains(states, rule.State)
	})
}

func (e *examination) checkRest(inst constraint.Instance, p *plan.Plan) error {
	if len(p.Actions) == 0 || e.Transient {
		return nil
	}
	after, err := inst.After(p)
	if err != nil {
		return e.fault(Restless, "%w", err)
	}
	rest, err := constraint.Judge(after, &plan.Plan{})
	if err != nil {
		return e.fault(Restless, "%w, after:\n%v", err, p)
	}
	e.record.Instance = after
	again, conflict, err := e.solve()
	switch {
	case err != nil:
		return err
	case e.Conservative:
	case conflict != nil:
		return e.fault(Excludes, "the solver finds no plan (%v), but the empty one is valid", conflict)
	case len(again.Plan.Actions) > 0 && again.Cost.Compare(rest.Cost) >= 0:
		return e.fault(Restless, "doing nothing costs %v, and the solver's plan %v:\n%v", rest.Cost, again.Cost, again.Plan)
	}
	return nil
}
