package solver

import (
	"context"
	"reflect"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An explainer shrinks a conflict by solving the instance with fewer constraints.
// That works for any constraint, whatever its injector does.
type explainer struct {
	*solve
	ctx               context.Context
	roles             []spec.Role // by constraint
	steps, proofSteps int
	doubt             doubt
	// counted is the part of countingWork that is used.
	counted int
	err     error
}

func (s *solve) explain(ctx context.Context, outcome engine.Outcome) error {
	x := &explainer{solve: s, ctx: ctx, steps: outcome.Steps, proofSteps: outcome.Steps}
	candidates, others, given := x.classify(outcome.Refutation)
	if len(others) > 0 && !x.conflicting(given, candidates) {
		candidates = slices.Concat(candidates, others)
		x.doubt = ""
	}
	conflict := x.shrink(given, x.withoutNeedlessKinds(given, candidates))
	// What frees room can be part of the conflict too: a VM put to sleep keeps its node online.
	if len(given) > 0 {
		conflict = slices.Concat(conflict, x.shrink(conflict, given))
	}
	slices.Sort(conflict)
	c := Conflict{Indexes: conflict, Constraints: x.constraints(conflict), Minimal: x.doubt == "", doubt: x.doubt}
	x.describe(&c, given, outcome.Refutation)
	if x.err != nil {
		return x.err
	}
	s.config.Trace.Debug("explained", "conflict", c.Indexes, "minimal", c.Minimal)
	return &InfeasibleError{c, x.steps}
}

// classify sorts the constraints into those that the refutation may rest on,
// those that are about other VMs, and those that free room.
func (x *explainer) classify(refutation *spec.Refutation) (candidates, others, given []int) {
	watch := &spec.Watch{Roles: make([]spec.Role, len(x.inst.Constraints))}
	if refutation.VMs != nil {
		watch.Marked = make([]bool, 1+int(slices.Max(append([]spec.VM{0}, refutation.VMs...))))
		for _, v := range refutation.VMs {
			watch.Marked[v] = true
		}
	}
	// Half the roles would have a replay word the conflict otherwise.
	_, x.err = x.build(context.WithoutCancel(x.ctx), x.inst, watch, nil)
	x.roles = watch.Roles
	for i, role := range x.roles {
		switch subject := refutation.Subject; {
		case role.FreesRoom:
			given = append(given, i)
		case i == int(subject), refutation.VMs == nil && subject == spec.NoOwner,
			refutation.VMs != nil && (role.NamesMarked || !role.NamesVM):
			candidates = append(candidates, i)
		default:
			others = append(others, i)
		}
	}
	return candidates, others, given
}

// withoutNeedlessKinds drops each type of constraint that the conflict can do without.
// It takes few questions, and those that it asks of counting are quick.
func (x *explainer) withoutNeedlessKinds(given, candidates []int) []int {
	const worthwhile = 64
	kind := func(i int) reflect.Type { return reflect.TypeOf(x.inst.Constraints[i]) }
	tried := map[reflect.Type]bool{}
	for _, i := range candidates {
		if len(candidates) < worthwhile || tried[kind(i)] {
			continue
		}
		tried[kind(i)] = true
		rest := slices.DeleteFunc(slices.Clone(candidates), func(j int) bool { return kind(j) == kind(i) })
		if x.conflicting(given, rest) {
			candidates = rest
		}
		x.doubt = ""
	}
	return candidates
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
	if len(candidates) == 1 || x.doubt != "" && (x.over() || x.counted > countingWork) {
		return candidates
	}
	first, second := candidates[:len(candidates)/2], candidates[len(candidates)/2:]
	second = x.shrink(slices.Concat(background, first), second)
	if len(second) == 0 {
		return x.divide(background, first)
	}
	return slices.Concat(x.shrink(slices.Concat(background, second), first), second)
}
