package solver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/problem"
)

const (
	// tinyPairs of a VM and a node, at most, are solved by trying placements, in trialSteps by default.
	tinyPairs, trialSteps = 200, 30
	// remembered is how many placements a trial keeps the verdict of.
	remembered = 1 << 16
)

// refute returns the proof that some hard rule's loss is fatal wherever the VMs are, or nil.
func (f *survival) refute() error {
	for _, withRules := range []bool{false, true} {
		p, words := f.loosest(withRules)
		for _, rule := range f.rules {
			if rule.wished || rule.kept {
				continue
			}
			if domain, why := restart.Doomed(f.ctx, p, rule.FailureDomains(f.inst.Model), words); why != "" {
				lost := constraint.ListNodes(f.inst.Model, domain.Elements())
				return f.conflict([]int{rule.index}, withRules, fmt.Sprintf("%s cannot hold, whatever moves: without %s, %s", rule.Describe(f.inst.Model), lost, why))
			}
		}
	}
	return nil
}

// loosest returns the cluster at the start, since no rule may get worse than it is there.
// Every node that may be on is, and the VMs that stop or change size are left out.
func (f *survival) loosest(withRules bool) (*placement.Placement, restart.Wording) {
	reached, _ := f.placementAfter(f.first.Plan, nil)
	constraints := slices.DeleteFunc(slices.Clone(f.inst.Constraints), func(c constraint.Constraint) bool {
		return !withRules && !pins(c) || keepsResourceCapacity(c)
	})
	p, _ := f.placementAfter(f.inst.Baseline(), constraints)
	for i, id := range p.VMIDs {
		if end, runs := reached.VM(id); !runs || !slices.Equal(reached.Size(end), p.Size(placement.VM(i))) {
			p.Lift(placement.VM(i))
		}
	}
	for n := range p.NodeIDs {
		p.SetOnline(placement.Node(n), true)
	}
	for _, c := range f.inst.Constraints {
		if n, ok := emptiedBy(c); ok {
			p.SetOnline(p.Node(n), false)
		}
	}
	return p, restart.PlainWording(f.inst.Model, constraints)
}

// emptiedBy returns the node on which a constraint lets no VM end, and none restart.
func emptiedBy(c constraint.Constraint) (_ model.Node, ok bool) {
	switch c := c.(type) {
	case constraint.PowerRule:
		return c.Node, !c.Online
	case constraint.DrainRule:
		return c.Node, true
	}
	return model.NoNode, false
}

// keepsResourceCapacity tells of a rule whose degree has another unit once VMs stop or change size.
func keepsResourceCapacity(c constraint.Constraint) bool {
	_, kept := c.(constraint.KeepRule)
	_, limits := placement.Hard(c).(constraint.ResourceCapacityRule)
	return kept && limits
}

func pins(c constraint.Constraint) bool {
	_, root := placement.Hard(c).(constraint.RootRule)
	return root
}

// conflict adds to some constraints those that their proof took as given.
func (f *survival) conflict(indexes []int, withRules bool, reason string) error {
	own := len(indexes)
	for i, c := range f.inst.Constraints {
		_, empties := emptiedBy(c)
		given := empties || pins(c) || withRules && placement.Hard(c) != nil
		if given && !slices.Contains(indexes[:own], i) {
			indexes = append(indexes, i)
		}
	}
	slices.Sort(indexes)
	c := Conflict{Indexes: indexes, Reason: reason, Minimal: len(indexes) == 1}
	for _, i := range indexes {
		c.Constraints = append(c.Constraints, f.inst.Constraints[i])
	}
	return &InfeasibleError{Conflict: c}
}

func (f *survival) tiny() bool { return f.inst.Model.VMCount()*f.inst.Model.NodeCount() <= tinyPairs }

// solveExactly gives a tiny instance to the engines, with the rules as evaluators that judge
// whole placements. Those cannot see which empty nodes are on, so they suppose that all are.
// A plan that fails for want of some nodes adds evaluators for the case that those are off.
func (f *survival) solveExactly(goal engine.Goal) error {
	if !f.tiny() {
		return nil
	}
	exact := !slices.ContainsFunc(f.rules, func(r failoverRule) bool { return r.wished })
	q := question{extra: f.trials(nil), steps: trialSteps}
	if goal == engine.BestPlan && exact {
		q.steps, q.optimize = -1, true
	}
	for tried := [][]model.Node{nil}; !f.over() && !f.settled(); {
		if f.best != nil {
			q.hint = HostsAfter(f.best.Plan)
		}
		result, err := f.ask(f.ctx, q)
		if errors.As(err, new(*InfeasibleError)) && exact && f.best == nil {
			return f.refuteByTrials()
		}
		if err != nil {
			return onlyFaults(err)
		}
		if exact {
			f.raise(result.Bound)
		}
		granted, off := f.consider(result), offlineAfter(result.Plan)
		if granted || slices.ContainsFunc(tried, func(other []model.Node) bool { return slices.Equal(other, off) }) {
			break
		}
		tried, q.extra = append(tried, off), append(q.extra, f.trials(off)...)
	}
	return nil
}

// refuteByTrials returns a conflict of every hard constraint, since the trials take them all
// as given. Its reason names the rules, and the other constraints that call for a change.
func (f *survival) refuteByTrials() error {
	var indexes []int
	for i, c := range f.inst.Constraints {
		if _, wished := c.(constraint.SoftRule); !wished {
			indexes = append(indexes, i)
		}
	}
	var rules, others []string
	for _, rule := range f.rules {
		rules = append(rules, f.inst.Constraints[rule.index].Describe(f.inst.Model))
	}
	_, start := f.placementAfter(f.inst.Baseline(), nil)
	for _, i := range indexes {
		if c := f.relaxed.Constraints[i]; c.Check(start) != nil {
			others = append(others, c.Describe(f.inst.Model))
		}
	}
	reason := strings.Join(rules, " and ") + " cannot hold"
	if others != nil {
		reason += " with " + strings.Join(others, " and ")
	}
	reason += ", whatever moves"
	_, err := failover.Judge(f.graced, f.inst, f.first.Plan)
	if violation, ok := errors.AsType[*constraint.Violation](err); ok {
		reason += ": for one, " + violation.Err.Error()
	}
	return f.conflict(indexes, true, reason)
}

func offlineAfter(p *plan.Plan) (nodes []model.Node) {
	for n, online := range p.Origin.Nodes() {
		switched := slices.ContainsFunc(p.Actions, func(a plan.Action) bool { return a.Kind.OnNode() && a.Node == n })
		if online == switched {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// A trial is a failover rule for the plans that end with some nodes off. It refuses only
// what is proved fatal, so whatever follows from it is true of the rule.
type trial struct {
	// empty has every VM that ends running, and none placed.
	empty     *placement.Placement
	domains   [][]placement.Node
	off       []model.Node
	tolerated int64
}

func (f *survival) trials(off []model.Node) (trials []constraint.Constraint) {
	p, t := f.placementAfter(f.first.Plan, f.inst.Constraints)
	for v := range p.VMIDs {
		p.Lift(placement.VM(v))
	}
	for n, id := range p.NodeIDs {
		p.SetOnline(placement.Node(n), !slices.Contains(off, id))
	}
	for _, rule := range f.rules {
		c := &trial{empty: p, off: off, domains: p.Domains(rule.FailureDomains(f.inst.Model))}
		if rule.kept {
			c.tolerated = constraint.DegreeOf(rule.Rule, t.Baseline())
		}
		trials = append(trials, c)
	}
	return trials
}

// Check refuses what the evaluator does, or else a solve would prefer the plan that starts nothing.
func (c *trial) Check(t *plan.Timeline) error {
	if slices.ContainsFunc(c.off, t.Online) {
		return nil
	}
	losses, fatal := c.evaluator(), int64(0)
	for _, id := range c.empty.VMIDs {
		if host, runs := t.Host(id); runs {
			fatal += losses.Delta(id, host)
			losses.Place(id, host)
		}
	}
	if fatal > c.tolerated {
		return errors.New("too many losses are not survived")
	}
	return nil
}

func (*trial) Describe(*model.Model) string { return "failover" }

func (c *trial) evaluator() problem.Evaluator {
	return &fatalLosses{Search: restart.NewSearch(context.Background(), c.empty.Clone()), domains: c.domains, known: map[string]int64{}}
}

func trialBinding() inject.Binding {
	return inject.Constraint(func(p *problem.Problem, c *trial) error {
		fatal := p.Evaluate(model.SetOf(c.empty.VMIDs...), int64(len(c.domains)), c.evaluator)
		if len(c.off) > 0 {
			allOff := p.NewBool()
			clause := []problem.Lit{allOff}
			for _, n := range c.off {
				clause = append(clause, p.Node(n).Online())
			}
			p.Require(clause...)
			p = p.When(allOff)
		}
		p.Bound(fatal, c.tolerated)
		return nil
	})
}

// fatalLosses counts them once every VM is placed, and is 0 until then.
type fatalLosses struct {
	*restart.Search
	domains [][]placement.Node
	placed  int
	known   map[string]int64
	key     []byte
}

func (e *fatalLosses) Place(id model.VM, host model.Node) {
	v, _ := e.VM(id)
	e.Put(v, e.Node(host))
	e.placed++
}

func (e *fatalLosses) Remove(id model.VM, _ model.Node) {
	v, _ := e.VM(id)
	e.Lift(v)
	e.placed--
}

func (e *fatalLosses) Delta(id model.VM, host model.Node) int64 {
	if e.placed+1 < len(e.VMIDs) {
		return 0
	}
	e.Place(id, host)
	defer e.Remove(id, host)
	e.key = e.key[:0]
	for v := range placement.VM(len(e.VMIDs)) {
		e.key = append(e.key, byte(e.Host(v))) // there are at most tinyPairs nodes
		e.Settle(v)
	}
	fatal, known := e.known[string(e.key)]
	if known {
		return fatal
	}
	e.Refresh()
	for _, domain := range e.domains {
		if e.Lose(domain, restart.Quick).Verdict == restart.Fatal {
			fatal++
		}
	}
	if len(e.known) == remembered {
		clear(e.known)
	}
	e.known[string(e.key)] = fatal
	return fatal
}
