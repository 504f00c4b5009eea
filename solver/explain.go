package solver

import (
	"context"
	"reflect"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

const (
	// questionSteps is the work after which a question about a subset is left
	// undecided. A small problem, on which the exact engine will finish, gets more.
	questionSteps, smallQuestionSteps = 10, 400
	smallProblem                      = 2000 // pairs of a VM and a node
	// undecidedLimit is how many such questions end the shrinking.
	undecidedLimit = 1
)

// An explainer shrinks a conflict by solving the instance with fewer constraints.
// That works for any constraint, whatever its injector does.
type explainer struct {
	*solve
	ctx               context.Context
	roles             []spec.Role // by constraint
	steps, proofSteps int
	undecided         int
	err               error
}

func (s *solve) explain(ctx context.Context, outcome engine.Outcome) error {
	x := &explainer{solve: s, ctx: ctx, steps: outcome.Steps, proofSteps: outcome.Steps}
	suspects, others, given := x.classify(outcome.Refutation)
	if len(others) > 0 && !x.conflicting(given, suspects) {
		suspects = slices.Concat(suspects, others)
		x.undecided = 0
	}
	conflict := x.shrink(given, x.withoutIdleKinds(given, suspects))
	// What frees room can be at fault too: a VM put to sleep keeps its node online.
	if len(given) > 0 {
		conflict = slices.Concat(conflict, x.shrink(conflict, given))
	}
	slices.Sort(conflict)
	c := Conflict{Indexes: conflict, Constraints: x.constraints(conflict), Minimal: x.undecided == 0}
	x.describe(&c, given, outcome.Refutation)
	if x.err != nil {
		return x.err
	}
	s.config.Trace.Debug("explained", "conflict", c.Indexes, "minimal", c.Minimal)
	return &InfeasibleError{c, x.steps}
}

// classify sorts the constraints into those that the refutation may rest on,
// those that are about other VMs, and those that free room.
func (x *explainer) classify(refutation *spec.Refutation) (suspects, others, given []int) {
	watch := &spec.Watch{Roles: make([]spec.Role, len(x.inst.Constraints))}
	if refutation.VMs != nil {
		watch.Marked = make([]bool, 1+int(slices.Max(append([]spec.VM{0}, refutation.VMs...))))
		for _, v := range refutation.VMs {
			watch.Marked[v] = true
		}
	}
	if _, err := x.build(x.ctx, x.inst, watch, nil); x.ctx.Err() == nil {
		x.err = err
	}
	x.roles = watch.Roles
	for i, role := range x.roles {
		switch subject := refutation.Subject; {
		case role.FreesRoom:
			given = append(given, i)
		case i == int(subject), refutation.VMs == nil && subject == spec.NoOwner,
			refutation.VMs != nil && (role.NamesMarked || !role.NamesVM):
			suspects = append(suspects, i)
		default:
			others = append(others, i)
		}
	}
	return suspects, others, given
}

// withoutIdleKinds drops each type of constraint that the conflict can do without.
// It takes few questions, and those that it asks of counting are quick.
func (x *explainer) withoutIdleKinds(given, suspects []int) []int {
	const worthwhile = 64
	kind := func(i int) reflect.Type { return reflect.TypeOf(x.inst.Constraints[i]) }
	tried := map[reflect.Type]bool{}
	for _, i := range suspects {
		if len(suspects) < worthwhile || tried[kind(i)] {
			continue
		}
		tried[kind(i)] = true
		rest := slices.DeleteFunc(slices.Clone(suspects), func(j int) bool { return kind(j) == kind(i) })
		if x.conflicting(given, rest) {
			suspects = rest
		}
		x.undecided = 0
	}
	return suspects
}

// shrink returns a minimal part of the candidates that conflicts with the
// background, given that all of them do. It is QuickXplain (Junker, 2004): some
// k·log(n/k) questions find k constraints among n.
func (x *explainer) shrink(background, candidates []int) []int {
	if len(candidates) == 0 || x.conflicting(background) {
		return nil
	}
	return x.divide(background, candidates)
}

func (x *explainer) divide(background, candidates []int) []int {
	if len(candidates) == 1 || x.undecided >= undecidedLimit {
		return candidates
	}
	first, second := candidates[:len(candidates)/2], candidates[len(candidates)/2:]
	second = x.shrink(slices.Concat(background, first), second)
	if len(second) == 0 {
		return x.divide(background, first)
	}
	return slices.Concat(x.shrink(slices.Concat(background, second), first), second)
}

// conflicting reports whether the constraints with these indexes are proved to conflict.
func (x *explainer) conflicting(indexes ...[]int) bool {
	if x.undecided >= undecidedLimit {
		return false
	}
	outcome := x.ask(x.problem(slices.Concat(indexes...)), engine.AnyPlan)
	if !outcome.Feasible && outcome.Refutation == nil {
		x.undecided++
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
	inst.Model = excuseSleepers(inst.Model, x.inst.Constraints, inst.Constraints)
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
	if x.err = err; x.ctx.Err() != nil {
		return engine.Outcome{}
	}
	x.steps++
	return outcome
}

// excuseSleepers takes off its node each sleeper whose resume is left out of the
// kept constraints. It would hold that node online, so that asking for less made
// the question harder.
func excuseSleepers(m *model.Model, all, kept []constraint.Constraint) *model.Model {
	var excused model.Table[model.VM, bool]
	for _, c := range all {
		if rule, ok := c.(constraint.StateRule); ok && rule.State == model.Running && m.State(rule.VM) == model.Sleeping {
			excused.Set(rule.VM, true)
		}
	}
	if excused.Len() == 0 {
		return m
	}
	for _, c := range kept {
		if rule, ok := c.(constraint.StateRule); ok {
			excused.Delete(rule.VM)
		}
	}
	m = m.Clone()
	for vm := range excused.All() {
		m.SetReady(vm)
	}
	return m
}
