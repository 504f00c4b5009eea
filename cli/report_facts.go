package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/report"
)

// briefed returns the report of what a plan's file itself tells.
func briefed(p *cluster.Plan) report.Report {
	if p.Job == nil {
		return report.Report{Plan: p.Plan}
	}
	brief := p.Brief()
	r := report.Report{
		Plan: p.Plan, Goal: brief.Goal, Asked: brief.Terms, Unresolved: p.Unresolved,
		Nodes: map[string]report.Node{}, VMs: map[string]report.VM{}, Units: map[string]report.Unit{},
	}
	for name, state := range brief.States {
		r.Nodes[name] = report.Node{State: state.String(), Unreachable: state == cluster.Unreachable}
	}
	for name, move := range brief.Moves {
		r.VMs[name] = report.VM(move)
	}
	for measure, bytes := range brief.Bytes {
		r.Units[measure] = report.Unit{Scale: float64(bytes), Bytes: true}
	}
	for measure, steps := range brief.Steps {
		r.Units[measure] = report.Unit{Scale: 1 / float64(steps)}
	}
	return r
}

// judgeForCluster adds to a report what the cluster tells of its plan.
func (t *trial) judgeForCluster(r *report.Report) error {
	for _, rule := range t.cluster.Rules {
		kind := "The rule "
		if rule.Weight > 0 {
			kind = "The wish "
		}
		r.Asked = append(r.Asked, kind+rule.String())
	}
	if t.in.file == nil && r.Plan.Origin.SameMapping(t.in.instance.Model) {
		r.Constraints = t.in.instance.Constraints
	}
	runnable, err := t.runnable(nil)
	if stale, ok := errors.AsType[*cluster.StaleError](err); ok {
		r.Warning, r.Changes = stale.Error(), stale.Changes
		return nil
	} else if err != nil {
		return t.orInterrupted(err)
	}
	r.Plan = runnable
	if r.Changes, err = t.plan.Changes(t.cluster, t.options); err != nil {
		return err
	}
	r.Checked = fmt.Sprintf("The plan causes no overload at any instant, and makes no hard rule worse, on %s as that stood at %s.",
		filepath.Base(inputName(t.in.path)), time.Now().Format("2006-01-02 15:04 MST"))

	// The cluster may have faults that it had not when the plan was made.
	all := make([]int, len(runnable.Actions))
	for i := range all {
		all[i] = i
	}
	t.options.Limits = t.plan.Limits
	after, err := cluster.Status(t.cmd.Context(), t.plan.Reached(t.cluster, all), t.options)
	if err != nil {
		return err
	}
	r.Unresolved = merged(t.plan.Unresolved, after.Broken)
	return nil
}

// merged returns the faults of then, and those of now that none of them starts with.
// Where a rule is in its file may have changed in between.
func merged(then, now []string) []string {
	lineNumber := regexp.MustCompile(` \(line \d+\)`)
	var known []string
	for _, fault := range then {
		known = append(known, lineNumber.ReplaceAllString(fault, ""))
	}
	slices.Sort(known)
	all := append([]string{}, then...)
	for _, fault := range now {
		bare := lineNumber.ReplaceAllString(fault, "")
		if i, _ := slices.BinarySearch(known, bare); i == len(known) || !strings.HasPrefix(known[i], bare) {
			all = append(all, fault)
		}
	}
	return all
}

// judgeForInstance adds to a report what the instance tells of its plan.
func (t *trial) judgeForInstance(r *report.Report) error {
	q := t.question
	r.Asked = q.summary()
	verdict, err := t.verdict(r.Plan)
	if errors.Is(err, failover.ErrUnfinished) {
		return t.orInterrupted(err)
	}
	if r.Plan.Origin.SameMapping(q.Model) {
		r.Plan.Origin, r.Constraints = q.Model, q.Constraints
	}
	if err != nil {
		r.Warning = "invalid plan: " + err.Error()
		if violation, ok := errors.AsType[*constraint.Violation](err); ok && violation.Constraint >= 0 {
			r.Warning += " (" + q.source(violation.Constraint) + ")"
		}
		return nil
	}
	r.Checked = fmt.Sprintf("The plan is valid at every instant for %s.", filepath.Base(inputName(t.in.path)))
	r.Cost, r.Legend, r.Unresolved = verdict.Cost, q.Legend(), q.leftBroken(t.cmd.Context(), verdict)
	if r.Plan.Dependencies == nil {
		r.Plan.Dependencies = verdict.Dependencies()
	}
	return t.orInterrupted(t.cmd.Context().Err())
}

// summary has a line for the objective, and one for each kind of constraint with its first few.
func (q *question) summary() (lines []string) {
	const shown = 3
	var kinds []string
	byKind := map[string][]string{}
	for _, c := range q.Constraints {
		text := c.Describe(q.Model)
		kind, _, _ := strings.Cut(text, "(")
		if byKind[kind] == nil {
			kinds = append(kinds, kind)
		}
		byKind[kind] = append(byKind[kind], text)
	}
	for _, kind := range kinds {
		texts := byKind[kind]
		line := strings.Join(texts[:min(shown, len(texts))], ", ")
		if len(texts) > shown {
			line += fmt.Sprintf(", and %d more like these", len(texts)-shown)
		}
		lines = append(lines, line)
	}
	if q.Objective != nil {
		lines = append(lines, "The objective is "+q.Objective.Describe(q.Model))
	}
	return lines
}

// leftBroken has a sentence for each wish that a valid plan pays for, and for each kept rule that it does not mend.
func (q *question) leftBroken(ctx context.Context, verdict *constraint.Verdict) []string {
	faults := []string{}
	for i, c := range q.Constraints {
		_, paidFor := slices.BinarySearch(verdict.Broken, i)
		if kept, ok := c.(constraint.KeepRule); ok {
			c, _ = constraint.DiscreteForm(kept.Constraint)
		} else if !paidFor {
			continue
		}
		if err := failover.Check(ctx, c, verdict.Timeline); err != nil {
			faults = append(faults, fmt.Sprintf("%s is broken: %v (%s)", c.Describe(q.Model), err, q.source(i)))
		}
	}
	return faults
}
