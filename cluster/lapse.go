package cluster

import (
	"context"
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// A lapse is the nodes whose loss is not survived while some others are out, and was before.
type lapse struct {
	nodes, out []model.Node
	// why is the proof for the first.
	why string
}

func (l *lapse) add(n model.Node, proof func() string) {
	if l.nodes = append(l.nodes, n); len(l.nodes) > 1 {
		return
	}
	if l.why = proof(); l.why == "" {
		l.why = "no way was found to restart its VMs"
	}
}

// exposedAfter returns the losses of one node that are not survived after a plan, while some
// nodes are out. Its error is failover.ErrUnfinished if the context ends too soon.
func (p *problem) exposedAfter(ctx context.Context, made *plan.Plan, out []model.Node) ([]failover.Loss, error) {
	q, err := p.advanced(made)
	if err != nil {
		return nil, err
	}
	for _, n := range out {
		q.add(constraint.Cordon(n), q.node(n).Name+" is out")
	}
	return q.unsurvived(ctx, failover.AnyNode())
}

func lapseOf(exposed []failover.Loss, out []model.Node, wasSafe func(model.Node) bool) lapse {
	l := lapse{out: out}
	for _, loss := range exposed {
		if n := loss.Nodes.Elements()[0]; wasSafe(n) {
			l.add(n, func() string { return loss.Reason })
		}
	}
	return l
}

// quickLapse knows only the rules that a placement does, and checks no restart, which makes it
// several times faster. It stops at so many nodes, and switches those that are out off in the placement.
func (p *problem) quickLapse(ctx context.Context, at *placement.Placement, out []model.Node, wasSafe func(model.Node) bool, most int) (lapse, error) {
	for _, n := range at.NodesOf(out) {
		at.SetOnline(n, false)
	}
	l, search := lapse{out: out}, restart.NewSearch(ctx, at)
	for i, id := range at.NodeIDs {
		if len(l.nodes) == most {
			break
		}
		domain := []placement.Node{placement.Node(i)}
		if !wasSafe(id) || search.PlainlySurvives(domain[0]) {
			continue
		}
		switch o := search.Lose(domain, restart.Quick); {
		case o.Verdict == restart.Fatal:
			l.add(id, func() string { return search.Explain(domain, o.Proof, p.wording()) })
		case o.Verdict == restart.Undecided && ctx.Err() != nil:
			return l, failover.ErrUnfinished
		case o.Verdict == restart.Undecided:
			l.add(id, func() string { return "" })
		}
	}
	return l, nil
}

// warnOfLapse adds to a drain's result that the cluster is less safe while the nodes are out.
func (p *problem) warnOfLapse(ctx context.Context, result *Result, out []model.Node) error {
	ctx, release := grace.After(ctx)
	defer release()
	without := "without " + constraint.ListNodes(p.Model, out)
	var before []failover.Loss
	after, err := p.exposedAfter(ctx, result.Plan.Plan, out)
	if len(after) > 0 {
		before, err = p.unsurvived(ctx, ruleAbout(after))
	}
	if unfinished(err) {
		result.Unresolved = append(result.Unresolved, fmt.Sprintf("%s, failover may be lost: %v", without, err))
		return nil
	}
	var exposed model.Table[model.Node, bool]
	for _, loss := range before {
		exposed.Set(loss.Nodes.Elements()[0], true)
	}
	if l := lapseOf(after, out, func(n model.Node) bool { return !exposed.At(n) }); l.nodes != nil {
		result.Unresolved = append(result.Unresolved, fmt.Sprintf("%s, failover is lost: %s", without, p.exposure(l.nodes, l.why)))
	}
	return err
}
