package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// This file has how jobs keep failover. That it is lost for a while is a lapse.

// Resilience is whether any one node can be lost.
type Resilience struct {
	// Fatal has the nodes whose loss would not be survived, and Undecided those of which that is not known.
	Fatal     []string `json:"fatal"`
	Undecided []string `json:"undecided"`
	// Summary says so in a sentence.
	Summary string `json:"summary"`
}

func (p *problem) resilience(ctx context.Context) (Resilience, error) {
	losses, err := p.losses(ctx, failover.AnyNode(), p.options.progress("losses"))
	nodes, why := map[failover.Verdict][]model.Node{}, ""
	for _, loss := range slices.Backward(losses) {
		if nodes[loss.Verdict] = append(nodes[loss.Verdict], loss.Nodes.Elements()...); loss.Verdict == failover.Fatal {
			why = loss.Reason
		}
	}
	fatal, undecided := model.SetOf(nodes[failover.Fatal]...).Elements(), model.SetOf(nodes[failover.Undecided]...).Elements()
	r := Resilience{namesOf(fatal, p.Model.NodeName), namesOf(undecided, p.Model.NodeName), "any one node can be lost"}
	switch {
	case len(fatal) > 0:
		r.Summary = p.exposure(fatal, why)
	case len(undecided) > 0:
		r.Summary = fmt.Sprintf("it is undecided whether the loss of %s would be survived", constraint.ListNodes(p.Model, undecided))
	}
	return r, err
}

// exposure words that the loss of any of some nodes is fatal, with the reason of the first.
func (p *problem) exposure(nodes []model.Node, why string) string {
	if len(nodes) == 1 {
		return fmt.Sprintf("the loss of %s would not be survived: %s", p.node(nodes[0]).Name, why)
	}
	return fmt.Sprintf("the loss of any of %s (%s) would not be survived. For %s: %s",
		english.Count(len(nodes), "node"), constraint.ListNodes(p.Model, nodes), p.node(nodes[0]).Name, why)
}

// unsurvived returns the losses of a rule that are not survived now. Its error is
// failover.ErrUnfinished if the context ends too soon.
func (p *problem) unsurvived(ctx context.Context, rule failover.Rule) ([]failover.Loss, error) {
	losses, err := p.losses(ctx, rule, nil)
	losses = slices.DeleteFunc(losses, func(l failover.Loss) bool { return l.Verdict == failover.Survived })
	if ctx.Err() != nil && slices.ContainsFunc(losses, func(l failover.Loss) bool { return l.Verdict == failover.Undecided }) {
		return nil, failover.ErrUnfinished
	}
	return losses, err
}

func unfinished(err error) bool { return errors.Is(err, failover.ErrUnfinished) }

// undecided returns the refusal of a job that an error kept from an answer.
func undecided(err error) *Refusal {
	return &Refusal{Reason: "undecided: " + err.Error(), Err: errors.Join(&solver.UndecidedError{}, err)}
}

// ruleAbout returns the rule that some losses be survived. There must be one at least.
func ruleAbout(losses []failover.Loss) failover.Rule {
	domains := make([]model.NodeSet, len(losses))
	for i, loss := range losses {
		domains[i] = loss.Nodes
	}
	return failover.Rule{Domains: model.GroupsOf(domains...)}
}

// survived narrows a rule to the losses that the cluster survives now, and that are not noted as
// exposed. It notes the others, and reports false if there are only those.
// A guarantee must not shrink with the time left, so if the context ends too soon, the job is undecided.
func (p *problem) survived(ctx context.Context, rule failover.Rule) (_ failover.Rule, some bool, err error) {
	ctx, release := grace.After(ctx)
	defer release()
	losses, err := p.losses(ctx, rule, nil)
	if ctx.Err() != nil {
		return rule, false, undecided(failover.ErrUnfinished)
	}
	all := len(losses)
	losses = slices.DeleteFunc(losses, func(l failover.Loss) bool {
		name := strings.Join(namesOf(l.Nodes.Elements(), p.Model.NodeName), ", ")
		if l.Verdict != failover.Survived {
			p.exposed[name] = true
		}
		return p.exposed[name]
	})
	if len(losses) < all {
		rule = ruleAbout(losses)
	}
	return rule, len(losses) > 0, err
}

// failoverKind is the key of the rule {failover: node}, or of one by a label such as {failover: rack}.
const failoverKind = "failover"

// failoverLabel returns that of a failover rule, which is empty if each node fails alone.
func (r *Rule) failoverLabel() (string, error) {
	var fields struct {
		By string `json:"failover"`
	}
	if err := jsonv2.Unmarshal(r.Fields, &fields, jsonv2.RejectUnknownMembers(true)); err != nil || fields.By == "" {
		return "", errors.New("write it as {failover: node}, or with a label as {failover: rack}; it takes no other key but name and weight")
	}
	if fields.By == "node" {
		return "", nil
	}
	return fields.By, nil
}

func (t *translator) failover() ([]constraint.Constraint, error) {
	label, err := t.rule.failoverLabel()
	if err != nil {
		return nil, err
	}
	rule, err := t.failoverBy(label)
	if err != nil {
		return nil, t.tolerate(err)
	}
	return []constraint.Constraint{rule}, nil
}

// fatalLoss words a broken failover rule in the cluster's labels and units, which its constraint does not know.
func (p *problem) fatalLoss(ctx context.Context, c clause, t *plan.Timeline) error {
	rule, ok := c.Constraint.(failover.Rule)
	if !ok {
		return nil
	}
	at := placement.Of(t, p.Constraints)
	lost, why := restart.NewSearch(ctx, at).FirstFatal(at.Domains(rule.FailureDomains(p.Model)), p.wording())
	if lost == nil {
		return nil
	}
	name := constraint.ListNodes(p.Model, at.NodeIDsOf(lost))
	label, _ := c.rule.failoverLabel() // the rule of an instance has none
	if value, labelled := p.node(at.NodeIDs[lost[0]]).Labels[label]; labelled && label != "" {
		name = label + "=" + value
	}
	return fmt.Errorf("the loss of %s is not survived: %s", name, why)
}

// keepFailoverRules has each loss that a rule is about stay survived, if it is now. What a
// restart must keep is the problem's other constraints, so they come first.
func (p *problem) keepFailoverRules(ctx context.Context) error {
	for _, c := range p.clauses {
		rule, isFailover := c.Constraint.(failover.Rule)
		if !isFailover || c.weight > 0 {
			continue
		}
		rule, some, err := p.survived(ctx, rule)
		if err != nil {
			return err
		}
		if some {
			p.addFrom(rule, source{rule: c.rule})
		}
	}
	return nil
}

func asRules(constraints []constraint.Constraint) iter.Seq[plan.Rule] {
	return func(yield func(plan.Rule) bool) {
		for i := 0; i < len(constraints) && yield(constraints[i]); {
			i++
		}
	}
}

func isFailover(c constraint.Constraint) bool {
	_, is := c.(failover.Rule)
	return is
}

// keepSurvivedLosses has the loss of each node stay survived, if it is now and was when the plan was made.
func (p *problem) keepSurvivedLosses(ctx context.Context) error {
	rule, some, err := p.survived(ctx, failover.AnyNode())
	if some {
		p.add(rule, "each loss of a node that is survived must stay so")
	}
	return err
}

// expose notes losses that need not stay survived, since they were not when a plan was made.
func (p *problem) expose(losses []string) {
	for _, name := range losses {
		p.exposed[name] = true
	}
}

// guarded returns the losses that the problem's hard rules need survived.
func (p *problem) guarded(at *placement.Placement) (domains [][]placement.Node) {
	for _, c := range p.Constraints {
		if rule, ok := c.(failover.Rule); ok {
			domains = append(domains, at.Domains(rule.FailureDomains(p.Model))...)
		}
	}
	return domains
}
