package solver

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A failover rule has no terms: whether it holds is a packing problem for each domain.
// It is kept lazily instead. The instance is solved without it, which gives a true bound and
// a true "no". Only if that plan breaks the rule is it mended, by further solves under
// constraints that steer it. Whatever they give is judged by the instance as it was asked.

// failoverRule is one of an instance's, hard or within its wrappers.
type failoverRule struct {
	failover.Rule
	index        int
	wished, kept bool
}

func failoverRules(constraints []constraint.Constraint) (rules []failoverRule) {
	for i, c := range constraints {
		soft, wished := c.(constraint.SoftRule)
		if wished {
			c = soft.Constraint
		}
		keep, kept := c.(constraint.KeepRule)
		if kept {
			c = keep.Constraint
		}
		if rule, ok := c.(failover.Rule); ok {
			rules = append(rules, failoverRule{rule, i, wished, kept})
		}
	}
	return rules
}

// survival is the solve of an instance that has failover rules.
type survival struct {
	*solve
	// A plan that is found as ctx ends must still be judged, which it is within graced.
	ctx, graced context.Context
	rules       []failoverRule
	// relaxed is the instance with a constraint that always holds in the place of each rule.
	relaxed constraint.Instance
	// first is its plan, and bound is the highest that any relaxation has given.
	first *Result
	bound constraint.Cost
	best  *Result
	// reserves keep free the holes that a mending has made.
	reserves []constraint.Constraint
	steps    int
	pace     Pace
	// judging is the longest that the judgement of a plan has taken.
	judging     time.Duration
	interrupted bool
}

// steeredSteps end a solve under steering constraints, which may well have no plan.
const steeredSteps = 40

func (s *solve) runWithFailover(ctx context.Context, inst constraint.Instance) (*Result, error) {
	rules := failoverRules(inst.Constraints)
	if len(rules) == 0 {
		return s.run(ctx, inst)
	}
	if err := s.prepare(inst); err != nil {
		return nil, err
	}
	graced, release := grace.After(ctx)
	defer release()
	f := &survival{solve: s, ctx: ctx, graced: graced, rules: rules, relaxed: s.inst}
	f.relaxed.Constraints = slices.Clone(inst.Constraints)
	for _, rule := range rules {
		f.relaxed.Constraints[rule.index] = constraint.Spread()
		if rule.wished { // the cost keeps its level for wishes
			f.relaxed.Constraints[rule.index] = constraint.Soft(1, constraint.Spread())
		}
	}
	err := f.search()
	return f.conclude(err)
}

func (f *survival) search() (err error) {
	defer spec.Recover(&err, func() string { return f.panickingJudge(f.inst.Baseline()) })
	f.first, err = f.ask(f.ctx, question{hint: f.hint, steps: -1})
	if err != nil {
		return err
	}
	f.bound = f.first.Bound
	if granted := f.consider(f.first); !granted {
		err = f.restore()
	}
	if err != nil || f.config.Goal != engine.BestPlan || f.best == nil || f.settled() {
		return err
	}
	return f.optimize()
}

// restore looks for the plan that keeps the rules, given that the first does not.
func (f *survival) restore() error {
	if f.starts(f.first.Plan) {
		f.consider(&Result{Plan: f.inst.Baseline()})
	}
	if f.over() {
		return nil
	}
	mended := f.mend(f.ctx, f.first.Plan)
	if f.over() { // half a mending must leave no trace
		return nil
	}
	f.steps++
	f.reserves = mended.reserves
	if err := f.try(f.ctx, question{extra: mended.exactly, hint: mended.hosts, steps: steeredSteps}); err != nil {
		return err
	}
	// The mending knew nothing of the objective, which may do better around the same holes.
	if len(f.reserves) > 0 && !f.settled() {
		if err := f.try(f.ctx, question{extra: f.reserves, hint: mended.hosts, steps: steeredSteps}); err != nil {
			return err
		}
	}
	if err := f.keepSpareNodes(); err != nil {
		return err
	}
	if err := f.goPartWay(); err != nil {
		return err
	}
	if f.best == nil && !f.over() {
		if refusal := f.refute(); refusal != nil {
			return refusal
		}
	}
	return f.solveExactly(engine.GoodPlan)
}

// goPartWay tries the start of the first plan, if the best so far starts nothing.
func (f *survival) goPartWay() error {
	if f.best == nil || f.starts(f.best.Plan) || !f.starts(f.first.Plan) || f.over() {
		return nil
	}
	part, some := f.curtail(f.ctx, f.first.Plan)
	if !some {
		return nil
	}
	return f.try(f.ctx, question{extra: part.exactly, hint: part.hosts, steps: steeredSteps})
}

// optimize improves the best plan for as long as the caller allows.
func (f *survival) optimize() error {
	if f.tiny() {
		return f.solveExactly(engine.BestPlan)
	}
	ctx := f.ctx
	if deadline, ok := ctx.Deadline(); ok { // which leaves the time to judge a plan, mend it, and judge that
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-2*f.judging))
		defer cancel()
	}
	found, err := f.ask(ctx, question{extra: f.reserves, hint: HostsAfter(f.best.Plan), steps: -1, optimize: true})
	if err != nil {
		return onlyFaults(err)
	}
	if len(f.reserves) == 0 {
		f.raise(found.Bound)
	}
	if granted := f.consider(found); granted {
		return nil
	}
	// The time is up by now. This bounded work is outside the count of steps, so that a replay does it too.
	mended := f.mend(f.graced, found.Plan)
	return f.try(f.graced, question{extra: mended.exactly, hint: mended.hosts, steps: steeredSteps, uncounted: true})
}

// A question is a solve of the relaxed instance, with further constraints.
type question struct {
	extra []constraint.Constraint
	hint  Hosts
	// steps is the most that it may take, unless negative.
	steps               int
	optimize, uncounted bool
}

func (f *survival) ask(ctx context.Context, q question) (*Result, error) {
	inner, inst := *f.solve, f.relaxed
	inst.Constraints = slices.Concat(inst.Constraints, q.extra)
	inner.hint, inner.onProgress, inner.config.StepLimit = q.hint, nil, q.steps
	inner.terse = f.terse || len(q.extra) > 0
	inner.bindings = append(slices.Clip(f.bindings), trialBinding())
	if left := f.config.StepLimit - f.steps; f.config.StepLimit >= 0 && !q.uncounted && (q.steps < 0 || left < q.steps) {
		inner.config.StepLimit = left
	}
	if !q.optimize {
		inner.config.Goal, inner.config.Pace, inner.config.Clock = min(f.config.Goal, engine.GoodPlan), engine.Pace{}, nil
	} else if f.config.Clock != nil {
		inner.config.Clock = clockUntilDeadline(ctx)
	}
	result, err := inner.run(ctx, inst)
	f.interrupted = f.interrupted || ctx.Err() != nil
	if !q.uncounted {
		f.steps += stepsOf(result, err)
	}
	if err == nil && q.optimize {
		f.pace = result.Pace
	}
	return result, err
}

func stepsOf(result *Result, err error) int {
	if infeasible, ok := errors.AsType[*InfeasibleError](err); ok {
		return infeasible.Steps
	}
	if undecided, ok := errors.AsType[*UndecidedError](err); ok {
		return undecided.Steps
	}
	if err != nil {
		return 0
	}
	return result.Steps
}

// try considers the plan of a question, if it has one.
func (f *survival) try(ctx context.Context, q question) error {
	if !q.uncounted && f.over() {
		return nil
	}
	result, err := f.ask(ctx, q)
	if err == nil {
		f.consider(result)
	}
	return onlyFaults(err)
}

// onlyFaults drops an error that only says that a question has no answer.
func onlyFaults(err error) error {
	_, infeasible := errors.AsType[*InfeasibleError](err)
	_, undecided := errors.AsType[*UndecidedError](err)
	if infeasible || undecided {
		return nil
	}
	return err
}

func (f *survival) over() bool { return f.ctx.Err() != nil || f.steps == f.config.StepLimit }

// starts reports whether a plan has more than the actions under way.
func (f *survival) starts(p *plan.Plan) bool { return len(p.Actions) > len(f.inst.UnderWay) }

func (f *survival) settled() bool { return f.best != nil && slices.Equal(f.best.Cost, f.bound) }

func (f *survival) raise(bound constraint.Cost) {
	if bound.Compare(f.bound) > 0 {
		f.bound = bound
	}
}

// consider keeps a plan if it is valid, and the cheapest so far. It reports whether the
// rules cost it nothing. A result that has a Cost has that of the relaxed instance.
func (f *survival) consider(r *Result) (granted bool) {
	if f.best != nil && r.Cost != nil && r.Cost.Compare(f.best.Cost) >= 0 {
		return true
	}
	began := time.Now()
	verdict, violation := failover.Judge(f.graced, f.inst, r.Plan)
	f.judging = max(f.judging, time.Since(began))
	f.config.Trace.Debug("judged failover", "actions", len(r.Plan.Actions), "violation", violation)
	if violation != nil {
		return false
	}
	if f.best == nil || verdict.Cost.Compare(f.best.Cost) < 0 {
		r.Plan.Dependencies = verdict.Dependencies()
		f.best = &Result{Plan: r.Plan, Cost: verdict.Cost, Broken: verdict.Broken}
		if f.onProgress != nil {
			f.onProgress(Progress{f.best.Cost, f.boundOf(f.best.Cost)})
		}
	}
	return slices.Equal(verdict.Cost, r.Cost)
}

// boundOf returns the bound to go with a cost. Past the first level on which the cost is
// higher, that of a relaxation may suppose what no plan can do.
func (f *survival) boundOf(cost constraint.Cost) constraint.Cost {
	bound := slices.Clone(f.bound)
	for level := range min(len(cost), len(bound)) {
		if cost[level] > f.first.Cost[level] && cost[level] > bound[level] {
			clear(bound[level+1:])
			break
		}
	}
	return bound
}

func (f *survival) conclude(err error) (*Result, error) {
	if infeasible, ok := errors.AsType[*InfeasibleError](err); ok {
		infeasible.Steps = f.steps
		return nil, infeasible
	}
	switch {
	case err != nil:
		return nil, err
	case f.best == nil:
		return nil, &UndecidedError{f.bound, f.steps, context.Cause(f.ctx)}
	}
	f.explainMoves(f.best.Plan)
	result := f.best
	result.Bound, result.Steps, result.Pace, result.Interrupted = f.boundOf(result.Cost), f.steps, f.pace, f.interrupted || f.ctx.Err() != nil
	return result, nil
}

// explainMoves gives the actions that a steering constraint called for their true reasons:
// those of the first plan, or the rule.
func (f *survival) explainMoves(p *plan.Plan) {
	first := map[model.VM]plan.Reason{}
	for i, reason := range f.first.Plan.Reasons {
		if a := &f.first.Plan.Actions[i]; !a.Kind.OnNode() && reason.Cause != plan.ForAction {
			first[a.VM] = reason
		}
	}
	shutdowns := map[model.Node]int{}
	for i := range p.Actions {
		if p.Actions[i].Kind == plan.ShutdownNode {
			shutdowns[p.Actions[i].Node] = i
		}
	}
	rule := f.rules[0]
	for i, reason := range p.Reasons {
		if reason.Cause != plan.ForConstraint || reason.Index < len(f.inst.Constraints) {
			continue
		}
		a := &p.Actions[i]
		if shutdown, found := shutdowns[a.From]; found && a.Kind == plan.MigrateVM {
			p.Reasons[i] = plan.Reason{Cause: plan.ForAction, Index: shutdown}
			continue
		}
		if earlier, found := first[a.VM]; found && !a.Kind.OnNode() {
			p.Reasons[i] = earlier
			continue
		}
		p.Reasons[i] = plan.Reason{Cause: plan.ForConstraint, Index: rule.index, Subject: rule.Rule, Text: "makes room for " + rule.Describe(p.Origin)}
		if rule.wished {
			p.Reasons[i].Cause = plan.ForWish
		}
	}
}
