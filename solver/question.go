package solver

import (
	"context"
	"errors"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/presolve"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An explanation asks questions: it solves the instance with only some of its constraints.

const (
	// questionSteps is the work after which a question about a subset is left
	// undecided. A small problem, on which the exact engine will finish, gets more.
	questionSteps, smallQuestionSteps = 10, 400
	smallProblem                      = 2000 // pairs of a VM and a node
	// countingWork is the total size, in VMs and constraints, of the questions that
	// counting is asked once a search has left one undecided.
	countingWork = 1 << 22
)

// A doubt says why a conflict may not be minimal. The empty one is none.
type doubt string

const (
	timeRanOut  doubt = "time ran out"
	cancelled   doubt = "the solve was cancelled"
	stepsRanOut doubt = "the limit on steps was reached"
	tooHard     doubt = "a smaller set was too hard to decide"
)

// conflicting reports whether the constraints with these indexes are proved to
// conflict. Once a question is left undecided, the next ones would likely be too,
// so they go to counting alone.
func (x *explainer) conflicting(indexes ...[]int) bool {
	if x.doubt != "" {
		return x.counted <= countingWork && x.count(x.problem(slices.Concat(indexes...)))
	}
	steps := x.steps
	outcome := x.ask(x.problem(slices.Concat(indexes...)), engine.AnyPlan)
	switch {
	case outcome.Feasible || outcome.Refutation != nil:
	case x.steps > steps:
		x.doubt = tooHard
	case errors.Is(x.ctx.Err(), context.DeadlineExceeded):
		x.doubt = timeRanOut
	case x.ctx.Err() != nil:
		x.doubt = cancelled
	default:
		x.doubt = stepsRanOut
	}
	return outcome.Refutation != nil
}

func (x *explainer) constraints(indexes []int) []constraint.Constraint {
	constraints := make([]constraint.Constraint, len(indexes))
	for i, index := range indexes {
		constraints[i] = x.inst.Constraints[index]
	}
	return constraints
}

func (x *explainer) over() bool {
	return x.err != nil || x.ctx.Err() != nil || x.steps == x.config.StepLimit
}

// problem builds the instance with only some constraints, whose indexes it sorts.
// It returns nil once nothing more may be asked.
func (x *explainer) problem(indexes []int) *spec.Problem {
	if x.over() {
		return nil
	}
	slices.Sort(indexes)
	inst := x.inst
	inst.Constraints = x.constraints(indexes)
	inst.Model = withoutSleepers(x.inst, inst.Constraints)
	built, err := x.build(x.ctx, inst, nil, nil)
	if err != nil {
		if x.ctx.Err() == nil {
			x.err = err
		}
		return nil
	}
	return built.Spec
}

// ask is one step of the solve, however many the question takes.
func (x *explainer) ask(p *spec.Problem, goal engine.Goal) engine.Outcome {
	if p == nil || x.over() {
		return engine.Outcome{}
	}
	config := engine.Config{Goal: goal, Seed: x.config.Seed, StepLimit: questionSteps + 2*x.proofSteps, Trace: discard()}
	if len(p.VMs)*len(p.Nodes) <= smallProblem {
		config.StepLimit += smallQuestionSteps
	}
	outcome, err := engine.Run(x.ctx, p, config)
	x.err = err
	if !x.completed() {
		return engine.Outcome{}
	}
	return outcome
}

// count asks only the arguments that take no search. It too is one step.
func (x *explainer) count(p *spec.Problem) (refuted bool) {
	if p == nil {
		return false
	}
	defer spec.RecoverNamed(&x.err)
	x.counted += len(p.VMs) + len(x.inst.Constraints)
	p, refutation := presolve.Propagate(p)
	if refutation == nil {
		_, refutation = bound.Compute(p, p.StopOvers)
	}
	if refutation == nil {
		refutation = bound.Count(p, func() bool { return x.ctx.Err() != nil })
	}
	return x.completed() && refutation != nil
}

// completed ends a question, and reports whether its answer counts.
func (x *explainer) completed() bool {
	if x.ctx.Err() != nil {
		return false
	}
	x.steps++
	return true
}

// withoutSleepers takes off its node each sleeper whose resume is left out of the
// kept constraints. It would hold that node online, so that asking for less made
// the question harder.
func withoutSleepers(whole constraint.Instance, kept []constraint.Constraint) *model.Model {
	m := whole.Model
	var dropped model.Table[model.VM, bool]
	for _, c := range whole.Constraints {
		if rule, ok := c.(constraint.StateRule); ok && rule.State == model.Running && m.State(rule.VM) == model.Sleeping {
			dropped.Set(rule.VM, true)
		}
	}
	if dropped.Len() == 0 {
		return m
	}
	for _, c := range kept {
		if rule, ok := c.(constraint.StateRule); ok {
			dropped.Delete(rule.VM)
		}
	}
	for _, a := range whole.UnderWay {
		if !a.Kind.OnNode() {
			dropped.Delete(a.VM)
		}
	}
	m = m.Clone()
	for vm := range dropped.All() {
		m.SetReady(vm)
	}
	return m
}
