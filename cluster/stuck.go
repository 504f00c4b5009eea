package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// Stuck is a VM that a job finds no place for, once all that can move has moved.
type Stuck struct {
	VM string `json:"vm"`
	// Node is its host, if it runs.
	Node string `json:"node,omitempty"`
	// Why says what stops it.
	Why string `json:"why"`
	// Remedy is the smallest single change that would let it go. It may be empty.
	Remedy string `json:"remedy,omitempty"`
}

// String returns why it is stuck, and the remedy.
func (s Stuck) String() string {
	if s.Remedy == "" {
		return s.Why
	}
	return s.Why + "; it would help to " + s.Remedy
}

// sentences words each as "VM what NODE: why".
func sentences(stuck []Stuck, what string) (texts []string) {
	for _, s := range stuck {
		texts = append(texts, fmt.Sprintf("%s %s: %v", s.VM, strings.TrimSpace(what+s.Node), s))
	}
	return texts
}

// inquiry finds what stops VMs in the cluster that a plan leaves.
type inquiry struct {
	*problem
	ctx    context.Context
	after  constraint.Instance
	end    *plan.Timeline
	router *view.Router // nil if there is no network
	moves  int64
	trials int // how many more moves may be played to see which rule they break
}

// trialWork bounds the moves that an inquiry plays, times the size of the cluster.
const trialWork = 20_000_000

// failoverTrials take about as long as one check of a failover rule.
const failoverTrials = 50

// stuck explains why each VM goes to none of the nodes that are open to it.
func (p *problem) stuck(ctx context.Context, made *plan.Plan, vms []model.VM, open func(model.VM, model.Node) bool) (stuck []Stuck, err error) {
	if len(vms) == 0 {
		return nil, nil
	}
	ctx, release := grace.After(ctx)
	defer release()
	q := inquiry{problem: p, ctx: ctx, trials: trialWork / (100 + len(p.cluster.VMs))}
	if q.after, err = p.After(made); err != nil {
		return nil, err
	}
	q.after.Constraints = slices.DeleteFunc(q.after.Constraints, func(c constraint.Constraint) bool {
		_, overbooks := c.(constraint.OverbookRule)
		return !overbooks // of all constraints, only that one bears on a timeline of one move
	})
	if q.end, err = q.after.Timeline(q.after.Baseline()); err != nil {
		return nil, err
	}
	if network, ok := view.FindNetwork(p.Model); ok {
		q.router = network.Router()
	}
	for _, a := range made.Actions {
		if a.Kind == plan.MigrateVM && !a.UnderWay {
			q.moves++
		}
	}
	for _, vm := range vms {
		s := Stuck{VM: p.vm(vm).Name}
		if host, runs := q.end.Host(vm); runs {
			s.Node = p.node(host).Name
		}
		s.Why, s.Remedy = q.explain(vm, open)
		stuck = append(stuck, s)
	}
	return stuck, nil
}

func (q *inquiry) explain(id model.VM, open func(model.VM, model.Node) bool) (why, remedy string) {
	vm := q.vm(id)
	host, runs := q.end.Host(id)
	switch {
	case vm.MovingTo != "":
		return "it is migrating to " + vm.MovingTo + " now", "wait until that has ended"
	case runs && q.node(host).State == Unreachable:
		return q.stateOf(host), ""
	case vm.Pinned && vm.State == Running && vm.PinReason != "":
		return "it is pinned: " + vm.PinReason, "unpin it, if that reason can go, or to stop it"
	case vm.Pinned && vm.State == Running:
		return "it is pinned", "unpin it"
	case runs && q.options.MaxMoves != nil && q.moves >= *q.options.MaxMoves:
		return "the plan may have at most " + english.Count(int(q.moves), "move"), "allow more moves"
	case q.MaxEnd > 0 && q.secondsOf(id, runs) > q.MaxEnd:
		return fmt.Sprintf("it takes about %d s, and the plan must end within %d s", q.secondsOf(id, runs), q.MaxEnd), moreTime
	}
	var kinds []string
	nodes := map[string][]model.Node{}
	best := obstacle{effort: otherEffort + 1}
	rules := q.rulesOf(id)
	for n := range q.Model.Nodes() {
		if !open(id, n) || runs && n == host {
			continue
		}
		first, alone := q.obstacleAt(id, n, rules, best.effort)
		nodes[first.what] = append(nodes[first.what], n)
		if len(nodes[first.what]) == 1 {
			kinds = append(kinds, first.what)
		}
		if alone && first.effort < best.effort {
			best = first
		}
	}
	if kinds == nil {
		return "there is no other node", ""
	}
	isDead := func(kind string) bool { s := q.node(nodes[kind][0]).State; return s == Off || s == Failed }
	if slices.ContainsFunc(kinds, func(kind string) bool { return !isDead(kind) }) {
		kinds = slices.DeleteFunc(kinds, isDead) // nobody expects a VM to go there
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return len(nodes[b]) - len(nodes[a]) })
	for i, kind := range kinds {
		where := english.Count(len(nodes[kind]), "node")
		if len(nodes[kind]) <= 3 {
			where = constraint.ListNodes(q.Model, nodes[kind])
		}
		kinds[i] = fmt.Sprintf(kind, where)
	}
	return strings.Join(kinds, "; "), best.remedy
}

// secondsOf returns how long a VM takes to move or to start. It is 0 for an instance, which has durations of its own.
func (q *inquiry) secondsOf(vm model.VM, runs bool) int {
	switch {
	case q.cluster.instance != nil:
		return 0
	case runs:
		return q.cluster.migrationSeconds(q.vm(vm))
	}
	return vmStartSeconds
}

// rulesOf returns the indexes of the hard constraints that a VM's move might break.
func (q *inquiry) rulesOf(vm model.VM) (indexes []int) {
	for i, c := range q.Constraints {
		if kept, ok := c.(constraint.KeepRule); ok {
			c = kept.Constraint
		}
		concerned := q.sources[i].rule != nil
		switch c := c.(type) {
		case constraint.SoftRule, constraint.OverbookRule, constraint.AllowOverloadRule:
			concerned = false
		case constraint.BanRule:
			concerned = concerned && c.VM == vm
		case constraint.FenceRule:
			concerned = c.VM == vm
		case constraint.SpreadRule:
			concerned = c.VMs.Contains(vm)
		case constraint.SpreadAcrossRule:
			concerned = c.VMs.Contains(vm)
		case constraint.GatherRule:
			concerned = c.VMs.Contains(vm)
		}
		if concerned {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// shortfalls has a sentence for each resource of which the VMs of some nodes have
// more than is free on all the others together.
func (p *problem) shortfalls(nodes []model.Node) (texts []string) {
	takers := slices.DeleteFunc(p.nodesIn(Up, Standby), model.SetOf(nodes...).Contains)
	for _, r := range p.resources {
		name := r.Name()
		var needed, free int64
		for _, n := range nodes {
			needed += p.start.Load(name, n).Final()
		}
		for _, n := range takers {
			free += max(0, p.start.Capacity(name, n)-p.start.Load(name, n).Final())
		}
		if needed > free && len(takers) > 0 {
			texts = append(texts, fmt.Sprintf("the cluster is short of at least %s: the VMs to move have %s, and the nodes that could take them have %s free",
				p.amount(name, needed-free), p.amount(name, needed), p.amount(name, free)))
		}
	}
	return texts
}
