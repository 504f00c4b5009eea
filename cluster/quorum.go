package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func (p *problem) quorum() string { return "the quorum is " + english.Count(p.cluster.Quorum, "node") }

// spareVotes returns how many nodes may be off at once under the quorum. An unreachable node has no vote.
func (p *problem) spareVotes() int {
	votes := 0
	for n, online := range p.Model.Nodes() {
		if online && p.node(n).State != Unreachable {
			votes++
		}
	}
	return votes - p.cluster.Quorum
}

func shutDownBy(made *plan.Plan) (nodes []model.Node) {
	for _, a := range made.Actions {
		if a.Kind == plan.ShutdownNode {
			nodes = append(nodes, a.Node)
		}
	}
	return nodes
}

// breaksQuorum counts on no node that the plan boots, since that may fail.
func (p *problem) breaksQuorum(made *plan.Plan) bool {
	return len(shutDownBy(made)) > max(0, p.spareVotes())
}

func (p *problem) judgeWithQuorum(ctx context.Context, made *plan.Plan) ([][]int, error) {
	if p.breaksQuorum(made) {
		return nil, errors.New(p.quorum() + ", and fewer would stay on")
	}
	return p.judge(ctx, made)
}

// keepQuorum keeps enough nodes on: first those that a plan left on, and last those that must go off.
func (p *problem) keepQuorum(made *plan.Plan) {
	var reluctance model.Table[model.Node, int]
	for _, n := range shutDownBy(made) {
		reluctance.Set(n, 1)
	}
	for _, c := range p.Constraints {
		if power, ok := c.(constraint.PowerRule); ok && !power.Online {
			reluctance.Set(power.Node, 2)
		}
	}
	voters := p.nodesIn(Up, Cordoned, Maintenance)
	slices.SortStableFunc(voters, func(a, b model.Node) int { return cmp.Compare(reluctance.At(a), reluctance.At(b)) })
	for _, n := range voters[:min(p.cluster.Quorum, len(voters))] {
		p.add(constraint.Online(n), p.quorum())
	}
}
