package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// This file has the waves that no draft serves: the solver plans them, or says why it cannot.

// solveWave has the solver plan the first wave, and returns those that are left.
func (r *rolling) solveWave(ctx context.Context, waves [][]placement.Node) (left [][]placement.Node, err error) {
	nodes := r.at.NodeIDsOf(waves[0])
	p, solved, err := r.searchWave(ctx, nodes, waves[1:])
	refusal, refused := errors.AsType[*Refusal](err)
	switch half := len(nodes) / 2; {
	case refused && ctx.Err() != nil:
		return nil, refusal
	case refused && half > 0:
		r.at, err = r.placement()
		return slices.Concat([][]placement.Node{waves[0][:half], waves[0][half:]}, waves[1:]), err
	case refused && len(waves) > 1 && !r.postponed[nodes[0]] && (deadlocked(refusal) || r.awaitsRelief(ctx, nodes[0])):
		r.postponed[nodes[0]] = true
		r.at, err = r.placement()
		return append(waves[1:len(waves):len(waves)], waves[0]), err
	case refused:
		return nil, r.refuse(ctx, nodes[0], refusal)
	case err != nil:
		return nil, err
	}
	end, err := p.Timeline(solved.Plan)
	if err != nil {
		return nil, err
	}
	r.at = placement.Of(end, r.Constraints)
	l, err := r.lapseAfter(ctx, r.problem, solved.Plan, r.at.Clone(), nodes)
	if err != nil {
		return nil, err
	}
	return waves[1:], r.append(p, solved, nodes, l)
}

// searchWave moves the fewest other VMs, and sends the fewest to nodes that are yet to be
// emptied. It boots a node only for a single one that cannot be emptied otherwise.
func (r *rolling) searchWave(ctx context.Context, nodes []model.Node, later [][]placement.Node) (*problem, *solver.Result, error) {
	p := r.emptying(nodes)
	p.Objective = constraint.InOrder(constraint.MinimizeMoves{}, constraint.Wishes{}, constraint.MinimizeMTTR{})
	if pending := model.SetOf(r.at.NodeIDsOf(slices.Concat(later...))...); pending.Len() > 0 {
		for _, n := range nodes {
			for _, vm := range p.Model.VMsOn(n) {
				p.add(constraint.Soft(1, constraint.BanRule{VM: vm, Nodes: pending}), p.beingMaintained(n))
			}
		}
	}
	fixed := p.fork()
	fixed.holdPower()
	if len(nodes) > 1 {
		solved, err := fixed.briefly(mendSteps).search(ctx)
		return fixed, solved, err
	}
	solved, err := fixed.probe(ctx)
	if !refused(err) || !slices.ContainsFunc(p.nodesIn(Standby), func(n model.Node) bool { return !p.Model.Online(n) }) {
		return fixed, solved, err
	}
	for n, online := range p.Model.Nodes() {
		if online {
			p.add(constraint.Online(n), "no node is shut down")
		}
	}
	p.Objective = constraint.InOrder(constraint.MinimizeOnlineNodes{}, constraint.MinimizeMoves{}, constraint.Wishes{})
	solved, err = p.probe(ctx)
	return p, solved, err
}

// deadlocked reports whether an error is for want of an order of moves, which other moves first might supply.
func deadlocked(err error) bool {
	infeasible, refuted := errors.AsType[*solver.InfeasibleError](err)
	return refuted && infeasible.Conflict.Deadlock
}

// neverEmptied reports whether the error of a wave is a proof that no other moves first could help.
func neverEmptied(err error) bool {
	return errors.As(err, new(*solver.InfeasibleError)) && !deadlocked(err)
}

// awaitsRelief reports whether a node might be emptied once other waves have ended some overloads.
func (p *problem) awaitsRelief(ctx context.Context, n model.Node) bool {
	others := slices.DeleteFunc(p.overloaded(), func(other model.Node) bool { return other == n })
	if len(others) == 0 {
		return false
	}
	q := p.emptying([]model.Node{n})
	q.Model, q.Objective = p.Model.Clone(), nil
	for _, r := range model.ViewsOf[*view.Resource](q.Model) {
		for _, other := range others {
			for _, vm := range q.Model.VMsOn(other) {
				r.SetConsumption(vm, 0)
			}
		}
	}
	_, err := q.within(mendSteps).search(ctx)
	return !neverEmptied(err)
}

// refuse says why a node cannot be emptied, as a drain of the cluster before the roll would.
// If that drain has a plan, the fault may be that of the earlier waves.
func (r *rolling) refuse(ctx context.Context, n model.Node, during *Refusal) error {
	name, o := r.node(n).Name, r.options
	o.Optimize, o.Budget = false, 0
	_, err := Drain(ctx, r.cluster.After(nil), DrainJob{Nodes: Selection{name}}, o)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Proved() {
		_, atFirst := r.first.emptying([]model.Node{n}).within(mendSteps).search(ctx) // a drain's refusal does not tell of a deadlock
		switch refusal.Reason = "cannot roll: " + refusal.Reason; {
		case deadlocked(atFirst):
			refusal.Reason, refusal.Err = refusal.Reason+" for lack of a safe order", &solver.UndecidedError{}
			infeasible, _ := errors.AsType[*solver.InfeasibleError](atFirst)
			refusal.Conflict = append(refusal.Conflict, r.withUnit(fmt.Sprint(infeasible.Conflict)))
		case r.first.awaitsRelief(ctx, n):
			refusal.Reason, refusal.Err = refusal.Reason+" while other nodes are overloaded", &solver.UndecidedError{}
		}
	} else if err == nil {
		r.blocked = r.at.Node(n)
		err = &Refusal{
			Reason:   fmt.Sprintf("undecided: %s can be drained now, but no way was found to empty it after the nodes before it", name),
			Conflict: during.Conflict, Err: &solver.UndecidedError{},
		}
	}
	return err
}
