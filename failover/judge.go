package failover

import (
	"context"
	"errors"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
)

// ErrUnfinished tells that a context ended before it was known whether a [Rule] holds.
var ErrUnfinished = errors.New("the time ran out before it was known which losses are survived")

// Judge is [constraint.Judge] within a context. The check of a [Rule] is a search that may
// take seconds, so it is made only once, and is given up with [ErrUnfinished].
func Judge(ctx context.Context, inst constraint.Instance, p *plan.Plan) (*constraint.Verdict, error) {
	if !slices.ContainsFunc(inst.Constraints, holdsRule) {
		return constraint.Judge(inst, p)
	}
	t, err := inst.Timeline(p)
	if err != nil {
		return constraint.Judge(inst, p) // which words that as a violation
	}
	examined := inst
	examined.Constraints = slices.Clone(inst.Constraints)
	for i, c := range inst.Constraints {
		if examined.Constraints[i], err = examine(ctx, c, t, firstLoss); err != nil {
			return nil, err
		}
	}
	return constraint.Judge(examined, p)
}

// Check is the Check of any constraint, within a context as for [Judge].
func Check(ctx context.Context, c constraint.Constraint, t *plan.Timeline) error {
	examined, err := examine(ctx, c, t, firstLoss)
	if err != nil {
		return err
	}
	return examined.Check(t)
}

func holdsRule(c constraint.Constraint) bool {
	switch c := c.(type) {
	case constraint.SoftRule:
		return holdsRule(c.Constraint)
	case constraint.KeepRule:
		return holdsRule(c.Constraint)
	}
	_, is := c.(Rule)
	return is
}

// examine returns a constraint that judges one timeline as c does, and at once.
func examine(ctx context.Context, c constraint.Constraint, t *plan.Timeline, wanted extent) (_ constraint.Constraint, err error) {
	switch c := c.(type) {
	case Rule:
		found, err := c.examine(ctx, t, wanted)
		return found, err
	case constraint.SoftRule:
		c.Constraint, err = examine(ctx, c.Constraint, t, everyLoss)
		return c, err
	case constraint.KeepRule:
		if rule, ok := c.Constraint.(Rule); ok {
			c.Constraint, err = rule.examineWithStart(ctx, t)
		}
		return c, err
	}
	return c, nil
}

// findings are a rule, and what it has found of one timeline.
type findings struct {
	Rule
	unsurvived []Loss
	// fault is that of a plugin's check, or of the restarts that were found.
	fault error
}

// examine fails only with ErrUnfinished.
func (r Rule) examine(ctx context.Context, t *plan.Timeline, wanted extent) (findings, error) {
	var constraints []constraint.Constraint
	if t.Rules != nil {
		for c := range t.Rules {
			constraints = append(constraints, c)
		}
	}
	losses, fault := analyze(ctx, t, constraints, Options{Domains: r.Domains}, wanted)
	losses = slices.DeleteFunc(losses, func(l Loss) bool { return l.Verdict == Survived })
	if wanted == firstLoss {
		losses = losses[:min(1, len(losses))]
	}
	if ctx.Err() != nil && slices.ContainsFunc(losses, func(l Loss) bool { return l.Verdict == Undecided }) {
		return findings{}, ErrUnfinished
	}
	return findings{r, losses, fault}, nil
}

func (f findings) Check(t *plan.Timeline) error {
	if f.fault != nil || len(f.unsurvived) == 0 {
		return f.fault
	}
	return f.unsurvived[0].describe(t.Origin())
}

func (f findings) Degree(t *plan.Timeline) int64 {
	if f.fault != nil {
		return int64(len(f.FailureDomains(t.Origin())))
	}
	return int64(len(f.unsurvived))
}

// keptFindings are those of a timeline and of its baseline, which [constraint.Keep] compares.
type keptFindings struct {
	findings
	start findings
}

func (r Rule) examineWithStart(ctx context.Context, t *plan.Timeline) (k keptFindings, err error) {
	k.findings, err = r.examine(ctx, t, everyLoss)
	if k.start = k.findings; err == nil && k.findings.Check(t) != nil && t.Baseline() != t {
		k.start, err = r.examine(ctx, t.Baseline(), everyLoss)
	}
	return k, err
}

func (k keptFindings) Check(t *plan.Timeline) error { return k.of(t).Check(t) }

func (k keptFindings) Degree(t *plan.Timeline) int64 { return k.of(t).Degree(t) }

func (k keptFindings) of(t *plan.Timeline) findings {
	if t.Baseline() == t {
		return k.start
	}
	return k.findings
}
