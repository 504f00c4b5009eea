package solvertest

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// An outlook spares the brute force the plans that no delay can mend.
type outlook struct {
	inst      constraint.Instance
	resources []*view.Resource
	// lasting has the checks that, once they fail, also do if actions start later.
	lasting []constraint.Constraint
	// wishes has those, or weaker forms of them, whose degree a delay never lowers.
	wishes       []plan.Rule
	wishesLead   bool
	overloadable []model.Node
	// hopeless tells that a constraint is broken before the plan begins.
	hopeless bool
}

func newOutlook(inst constraint.Instance, untimed func(constraint.Constraint) bool) *outlook {
	o := &outlook{inst: inst, resources: slices.DeleteFunc(model.ViewsOf[*view.Resource](inst.Model), (*view.Resource).Measured)}
	if inst.Objective == nil {
		o.inst.Objective = constraint.MinimizeMTTR{}
	}
	start, _ := inst.Timeline(inst.Baseline()) // that plan suits every valid instance
	o.wishesLead = len(inst.Legend().Before) > len(o.inst.Objective.Cost(start))
	for _, c := range inst.Constraints {
		switch rule := c.(type) {
		case constraint.SoftRule:
			if lasting, ok := lastingForm(rule.Constraint, untimed); ok && !delayMayEase(rule.Constraint) {
				o.wishes = append(o.wishes, constraint.Soft(rule.Weight, lasting))
			}
			continue
		case constraint.AllowOverloadRule:
			o.overloadable = append(o.overloadable, rule.Nodes.Elements()...)
		}
		_, continuous := constraint.DiscreteForm(c)
		o.hopeless = o.hopeless || continuous && len(inst.UnderWay) == 0 && c.Check(start) != nil
		if lasting, ok := lastingForm(c, untimed); ok {
			o.lasting = append(o.lasting, lasting)
		}
	}
	return o
}

// lastingForm returns c, or a weaker form of it, whose degree no delay of an action lowers.
func lastingForm(c constraint.Constraint, untimed func(constraint.Constraint) bool) (constraint.Constraint, bool) {
	if kept, ok := c.(constraint.KeepRule); ok {
		// The discrete form may start with a lower degree, and so be stricter.
		_, continuous := constraint.DiscreteForm(kept.Constraint)
		_, lasts := lastingForm(kept.Constraint, untimed)
		return c, lasts && !continuous && !delayMayEase(kept.Constraint)
	}
	mode, modal := c.(interface{ IsContinuous() bool })
	if modal && !mode.IsContinuous() || delayNeverMends(c) || untimed != nil && untimed(c) {
		return c, true
	}
	return constraint.DiscreteForm(c)
}

// delayMayEase is true of a limit of 0 on migrations: it stays broken, but a delay may lower by how much.
func delayMayEase(c constraint.Constraint) bool {
	_, overlaps := c.(constraint.ConcurrentMigrationsRule)
	return overlaps
}

func delayNeverMends(c constraint.Constraint) bool {
	switch c := c.(type) {
	case constraint.PrecedenceRule:
		return c.First == c.Second
	case constraint.ConcurrentMigrationsRule:
		return c.PerNode == 0 || c.Total == 0
	case constraint.GatherRule, constraint.AmongRule, constraint.SplitAmongRule,
		constraint.StateRule, constraint.PowerRule, constraint.RootRule, constraint.QuarantineRule,
		constraint.CordonRule, constraint.DrainRule, constraint.AllowOverloadRule,
		constraint.RunningCapacityRule, constraint.MigrationBudgetRule,
		constraint.NoDelayRule, constraint.DeadlineRule:
		return true
	}
	return false
}

// bound returns at most the cost of any valid plan that differs from p by delaying
// actions that start from now on. It returns false if there is none.
func (o *outlook) bound(p *plan.Plan, now int) (constraint.Cost, bool) {
	if o.inst.MaxEnd > 0 && p.Length() > o.inst.MaxEnd {
		return nil, false
	}
	t, err := o.inst.Timeline(p)
	if err != nil || o.overloads(t, now) || slices.ContainsFunc(o.lasting, func(c constraint.Constraint) bool { return c.Check(t) != nil }) {
		return nil, false
	}
	t.Rules = slices.Values(o.wishes)
	if o.wishesLead {
		return append(constraint.Wishes{}.Cost(t), o.inst.Objective.Cost(t)...), true
	}
	return o.inst.Objective.Cost(t), true
}

// overloads reports whether a node takes too much before now, or ends with too much.
func (o *outlook) overloads(t *plan.Timeline, now int) bool {
	for _, r := range o.resources {
		for n := range t.Origin().Nodes() {
			if slices.Contains(o.overloadable, n) {
				continue
			}
			level, capacity := t.Load(r.Name(), n), t.Capacity(r.Name(), n)
			load := level.Initial
			for _, change := range level.Changes() {
				if load += change.Amount; load > capacity && change.Amount > 0 && change.Time < now {
					return true
				}
			}
			if load > capacity {
				return true
			}
		}
	}
	return false
}
