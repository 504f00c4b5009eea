package failover

import (
	"context"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// A localRule reads only the final hosts of its VMs. So the losses that share no such rule
// can be played in one plan, which is what makes the check of a large cluster quick.
type localRule struct {
	hardRule
	// absolute tells that no restart may break the rule, even if it was broken before.
	absolute bool
}

// asLocal returns the form of a rule that judges only the end, and its VMs, if it is local.
func asLocal(rule hardRule) (_ localRule, vms []model.VM, local bool) {
	var absolute bool
	switch r := rule.Constraint.(type) {
	case constraint.BanRule:
		r.Continuous = false
		rule.Constraint, vms, absolute = r, []model.VM{r.VM}, true
	case constraint.FenceRule:
		r.Continuous = false
		rule.Constraint, vms, absolute = r, []model.VM{r.VM}, true
	case constraint.SpreadRule:
		r.Continuous = false
		rule.Constraint, vms = r, r.VMs.Elements()
	case constraint.SpreadAcrossRule:
		r.Continuous = false
		rule.Constraint, vms = r, r.VMs.Elements()
	case constraint.GatherRule:
		r.Continuous = false
		rule.Constraint, vms = r, r.VMs.Elements()
	case constraint.AmongRule:
		r.Continuous = false
		rule.Constraint, vms = r, r.VMs.Elements()
	default:
		return localRule{}, nil, false
	}
	return localRule{rule, absolute}, vms, true
}

// A question is whether the restarts of a loss keep the local rules of its VMs.
type question struct {
	loss  *Loss
	rules []int32
}

func (c *checker) questionOf(loss *Loss) question {
	q := question{loss, make([]int32, 0, len(loss.Restarts))}
	for _, r := range loss.Restarts {
		q.rules = append(q.rules, c.localOf.At(r.VM)...)
	}
	for _, vm := range slices.Concat(loss.Tied, loss.Stranded) {
		q.rules = append(q.rules, c.localOf.At(vm)...)
	}
	slices.Sort(q.rules)
	q.rules = slices.Compact(q.rules)
	return q
}

// verifyLocal returns an error unless the restarts of each loss that is survived keep the
// local rules. Those that the context leaves no time for become undecided.
func (c *checker) verifyLocal(ctx context.Context, losses []Loss) error {
	var pending, batch []question
	for i := range losses {
		if losses[i].Verdict == Survived {
			pending = append(pending, c.questionOf(&losses[i]))
		}
	}
	askedIn := make([]int, len(c.local)) // by rule, the last round
	for round := 1; len(pending) > 0; round++ {
		batch = batch[:0]
		pending = slices.DeleteFunc(pending, func(q question) bool {
			if slices.ContainsFunc(q.rules, func(r int32) bool { return askedIn[r] == round }) {
				return false
			}
			for _, r := range q.rules {
				askedIn[r] = round
			}
			batch = append(batch, q)
			return true
		})
		if err := c.objection(c.localObjector(batch...)); err != nil {
			return err
		}
		if round >= roundsOfGrace && ctx.Err() != nil {
			break
		}
	}
	for _, q := range pending {
		*q.loss = Loss{Nodes: q.loss.Nodes}
	}
	return nil
}

// roundsOfGrace are enough for all losses unless a rule has VMs on many nodes. They are played
// even once the context has ended, so that what was found in time is not lost.
const roundsOfGrace = 64

// localObjector returns a rule that is further from holding than it was, and the loss after
// which it is, or nil. No two of the questions may share a rule.
func (c *checker) localObjector(questions ...question) (*Loss, *hardRule) {
	count := 0
	for _, q := range questions {
		count += len(q.rules)
	}
	if count == 0 {
		return nil, nil
	}
	p := &plan.Plan{Origin: c.mapping(), Actions: make([]plan.Action, 0, count)}
	for _, q := range questions {
		p.Actions = c.appendLeaving(p.Actions, q.loss)
	}
	after := timelineOf(p)
	for _, q := range questions {
		for _, r := range q.rules {
			rule := &c.local[r]
			degree := constraint.DegreeOf(rule.Constraint, after)
			if degree > 0 && (rule.absolute || degree > constraint.DegreeOf(rule.Constraint, c.t)) {
				return q.loss, &rule.hardRule
			}
		}
	}
	return nil, nil
}

// appendLeaving appends the actions that take those VMs of a loss which have local rules to
// where they end. One that does not restart is stopped.
func (c *checker) appendLeaving(actions []plan.Action, loss *Loss) []plan.Action {
	for _, r := range loss.Restarts {
		if c.localOf.At(r.VM) != nil {
			from, _ := c.t.Host(r.VM)
			actions = append(actions, plan.Action{Kind: plan.MigrateVM, End: 1, VM: r.VM, From: from, To: r.Node})
		}
	}
	for _, vm := range slices.Concat(loss.Tied, loss.Stranded) {
		if c.localOf.At(vm) != nil {
			from, _ := c.t.Host(vm)
			actions = append(actions, plan.Action{Kind: plan.ShutdownVM, End: 1, VM: vm, Node: from})
		}
	}
	return actions
}
