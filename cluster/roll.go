package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/draft"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// AsManyAsFit is the Parallel of a [RollJob] that only room and the quorum limit.
const AsManyAsFit = -1

// DefaultMaintenance is the seconds that the maintenance of a node is taken to last.
const DefaultMaintenance = 600

// RollJob asks for nodes to be maintained in turn, each while it is empty.
type RollJob struct {
	// Nodes is every node that is on, if it is empty.
	Nodes Selection `json:"nodes,omitempty"`
	// Parallel is the most nodes in a wave. If it is 0 that is one, or with By all that have one value.
	Parallel int `json:"parallel,omitzero"`
	// By, unless it is empty, is a label. No wave then has nodes with two values of it.
	By string `json:"by,omitempty"`
	// Maintenance is an estimate in seconds, or 0 for [DefaultMaintenance].
	Maintenance int `json:"maintenance,omitzero"`
}

// Name implements Job.
func (RollJob) Name() string { return "roll" }

// Wave is some nodes, and the actions before their maintenance. Its times start at 0.
type Wave struct {
	Nodes   []string `json:"nodes"`
	Actions []Action `json:"actions"`
}

// Rollout is the result of [Roll]. Its plan has every wave, with an action to maintain each node.
type Rollout struct {
	*Result
	// Waves may end with one that has no nodes, and evens the load.
	Waves []Wave
	// Bound is a number of waves with nodes that no roll goes below, unless it boots a node.
	Bound int
}

// Roll plans the fewest waves that it can find, and then few moves: VMs go to nodes
// that are done. The cluster ends as even as it began, or within [DefaultTolerance].
//
// If some node cannot be emptied, the error is a [*Refusal].
func Roll(ctx context.Context, c *Cluster, job RollJob, o Options) (*Rollout, error) {
	ctx = grace.Share(ctx)
	switch {
	case o.MaxMoves != nil || o.MaxEnd != 0:
		return nil, errors.New("a roll takes no limit on its moves or on its length")
	case job.Parallel < AsManyAsFit || job.Maintenance < 0 || job.Maintenance > plan.MaxDuration:
		return nil, errors.New("the size of a wave or the length of a maintenance is out of range")
	}
	o.Record = nil // no single solve makes the plan
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	if err := p.checkRulesSuitWaves(); err != nil {
		return nil, err
	}
	nodes, err := p.nodesToRoll(job.Nodes)
	if err != nil {
		return nil, err
	}
	job.Nodes = namesOf(nodes, p.Model.NodeName)
	r, err := newRolling(ctx, p, job)
	if err != nil {
		return nil, err
	}
	waves, bound, err := r.divide(ctx, nodes)
	if err == nil {
		r, err = r.emptyInSomeOrder(ctx, waves)
	}
	if err == nil {
		err = r.even(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.rollout(ctx, bound)
}

// checkRulesSuitWaves refuses the hard rules that limit a plan as a whole, since each wave is planned by itself.
func (p *problem) checkRulesSuitWaves() error {
	for _, c := range p.clauses {
		switch unwrapped(c.Constraint).(type) {
		case constraint.DeadlineRule, constraint.NoDelayRule, constraint.MigrationBudgetRule:
			if c.weight == 0 {
				return c.rule.fault(errors.New("a roll takes no rule that limits its moves or their times"))
			}
		}
	}
	return nil
}

func impossible(format string, arguments ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, arguments...), Err: &solver.InfeasibleError{}}
}

func (p *problem) nodesToRoll(s Selection) (nodes []model.Node, err error) {
	if len(s) > 0 {
		nodes, err = p.selectNodes(s)
	} else if nodes = p.nodesIn(Up, Cordoned, Maintenance, Unreachable); nodes == nil {
		err = errors.New("no node is on")
	}
	for _, n := range nodes {
		if err := p.maintainable(n); err != nil {
			return nil, err
		}
	}
	if err == nil && p.spareVotes() < 1 {
		err = impossible("%s, so that none can be out", p.quorum())
	}
	return nodes, err
}

func (p *problem) maintainable(n model.Node) error {
	if state := p.node(n).State; state == Unreachable || !p.Model.Online(n) {
		return impossible("%s, so it cannot be maintained", p.stateOf(n))
	}
	for vm, state := range p.Model.Guests(n) {
		if state == model.Sleeping {
			return impossible("%s sleeps on %s, which so cannot be emptied", p.vm(vm).Name, p.node(n).Name)
		}
	}
	return nil
}

// exactNodes are few enough to ask the solver about each set of them.
const exactNodes = 7

// divide returns the waves, and a number of them that no roll goes below.
func (r *rolling) divide(ctx context.Context, nodes []model.Node) (waves [][]placement.Node, bound int, err error) {
	groups, most := [][]model.Node{nodes}, r.job.Parallel
	if r.job.By != "" {
		if groups, err = r.groupsBy(r.job.By, nodes); err != nil {
			return nil, 0, err
		}
	} else if most == 0 {
		most = 1
	}
	if most <= 0 {
		most = math.MaxInt
	}
	most = min(most, r.spareVotes(), draft.WidestWave(r.at))
	at := r.at.Clone()
	r.drafter = draft.Roll{Most: most, Domains: r.guarded(at), OneWay: draft.OneWay(at)}
	for _, group := range groups {
		members := at.NodesOf(group)
		some, fewest := r.drafter.Waves(ctx, at, members), draft.FewestWaves(at, members, most)
		if ctx.Err() != nil {
			return nil, 0, stopped(ctx, "before the nodes were divided into waves")
		}
		if len(some) > fewest && len(members) <= exactNodes && r.small() {
			if exact, proved := r.divideExactly(ctx, members, most); exact != nil && len(exact) <= len(some) {
				if proved {
					fewest = len(exact)
				}
				if len(exact) < len(some) {
					some = exact
				}
			}
		}
		waves, bound = append(waves, some...), bound+fewest
	}
	r.merging = len(waves) > bound && len(groups) == 1
	return waves, bound, nil
}

func (p *problem) groupsBy(label string, nodes []model.Node) (groups [][]model.Node, err error) {
	rule, err := p.failoverBy(label)
	asked := model.SetOf(nodes...)
	for _, domain := range rule.Domains.Sets() {
		if group := slices.DeleteFunc(slices.Clone(domain.Elements()), func(n model.Node) bool { return !asked.Contains(n) }); len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups, err
}

// divideExactly asks the solver which sets of nodes can be emptied, from the start.
func (r *rolling) divideExactly(ctx context.Context, nodes []placement.Node, most int) (waves [][]placement.Node, proved bool) {
	proved = len(r.overloaded()) == 0 // which take VMs once a wave has emptied them
	waves = draft.ExactWaves(nodes, most, func(wave []placement.Node) bool {
		p := r.emptying(r.at.NodeIDsOf(wave))
		p.holdPower()
		_, err := p.within(mendSteps).search(ctx)
		if err != nil {
			proved = proved && neverEmptied(err)
		}
		return err == nil
	})
	return r.drafter.Ordered(waves), proved
}

// namedWaves returns those of a roll by name.
func (p *Plan) namedWaves() (waves []Wave) {
	for _, w := range p.Waves() {
		wave := Wave{Nodes: []string{}, Actions: []Action{}}
		for i := w.First; i < w.Maintenance; i++ {
			if a := p.named(i); !p.Actions[i].UnderWay {
				a.Start, a.End = a.Start-w.Start, a.End-w.Start
				wave.Actions = append(wave.Actions, a)
			}
		}
		for _, a := range p.Actions[w.Maintenance:w.End] {
			wave.Nodes = append(wave.Nodes, p.Origin.NodeName(a.Node))
		}
		waves = append(waves, wave)
	}
	return waves
}

// promise adds no constraint, since each wave has its own. A rule that limits the whole plan may have come since.
func (RollJob) promise(_ context.Context, p *problem) error { return p.checkRulesSuitWaves() }

// verify judges each wave from where the one before leaves the cluster. No action of a
// wave starts until the nodes of the one before are back, and no maintenance until the
// actions of its wave have ended.
func (RollJob) verify(ctx context.Context, p *problem, rest *plan.Plan) ([][]int, error) {
	dependencies := make([][]int, len(rest.Actions))
	planned := &plan.Plan{Actions: rest.Actions[:len(rest.Actions)-len(p.UnderWay)]}
	var gate []int
	for i := range p.UnderWay {
		gate = append(gate, len(planned.Actions)+i)
	}
	p, err := p.advanced(p.Baseline())
	if err != nil {
		return nil, err
	}
	for _, w := range planned.Waves() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var nodes []model.Node
		for _, a := range planned.Actions[w.Maintenance:w.End] {
			nodes = append(nodes, a.Node)
		}
		moves := &plan.Plan{Actions: planned.Actions[w.First:w.Maintenance]}
		needs, err := p.judgeWave(ctx, moves, nodes)
		if err == nil {
			p, err = p.advanced(moves)
		}
		if err != nil {
			return nil, err
		}
		gate = chain(dependencies, gate, w.First, needs)
		gate = chain(dependencies, gate, w.Maintenance, make([][]int, len(nodes)))
	}
	return dependencies, nil
}

func (p *problem) judgeWave(ctx context.Context, moves *plan.Plan, nodes []model.Node) ([][]int, error) {
	for _, n := range nodes {
		if err := p.maintainable(n); err != nil {
			return nil, err
		}
	}
	if len(nodes) > 0 && len(nodes) > p.spareVotes() {
		return nil, fmt.Errorf("%s, and fewer would be on without %s", p.quorum(), constraint.ListNodes(p.Model, nodes))
	}
	q := p.emptying(nodes)
	q.keepOn()
	return q.judge(ctx, moves)
}

// chain enters the dependencies of the actions from first on, which have some among
// themselves, after a gate. It returns the next gate: those that nothing waits for.
func chain(dependencies [][]int, gate []int, first int, needs [][]int) (next []int) {
	awaited := make([]bool, len(needs))
	for i, own := range needs {
		if len(own) == 0 {
			dependencies[first+i] = gate
		}
		for _, j := range own {
			dependencies[first+i], awaited[j] = append(dependencies[first+i], first+j), true
		}
	}
	for i := range needs {
		if !awaited[i] {
			next = append(next, first+i)
		}
	}
	if next == nil {
		return gate
	}
	return next
}
