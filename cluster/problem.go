package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// problem is a cluster as an instance whose plans make nothing worse. A job adds
// its goal, its wishes and its objective.
type problem struct {
	constraint.Instance
	cluster *Cluster
	options Options

	nodes     *catalog[model.Node]
	vms       *catalog[model.VM]
	resources []*view.Resource // those that limit
	clauses   []clause
	// start is the timeline of the plan that starts nothing.
	start *plan.Timeline
	// sources has one for each of Constraints.
	sources []source
	hint    solver.Hosts
	notes   []string
	// exposed has the losses that the job need not keep survived, by the names of their nodes.
	exposed map[string]bool
}

// source is why an instance has a constraint: a rule, or a fact such as "pve01 is cordoned".
type source struct {
	rule *Rule
	fact string
}

func (s source) String() string {
	switch {
	case s.rule == nil:
		return s.fact
	case s.rule.Weight > 0:
		return "the wish " + s.rule.String()
	}
	return "the rule " + s.rule.String()
}

// newProblem leaves the power of nodes that are on, or on standby, open: see keepOn.
func newProblem(ctx context.Context, c *Cluster, o Options) (*problem, error) {
	p, err := readProblem(c, o)
	if err != nil {
		return nil, err
	}
	return p, p.keepFailoverRules(ctx)
}

// readProblem is newProblem without the failover rules, which take an analysis to keep.
func readProblem(c *Cluster, o Options) (*problem, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	p := &problem{cluster: c, options: o, nodes: nodeCatalog(c.Nodes), vms: vmCatalog(c.VMs), notes: slices.Clone(c.Notes), exposed: map[string]bool{}}
	if name := cmp.Or(p.nodes.repeated, p.vms.repeated); name != "" {
		return nil, &Error{Err: fmt.Errorf("the name %q is given twice", name)}
	}
	p.Now, p.MaxEnd, p.StopOvers = cmp.Or(o.Now, time.Now()), o.MaxEnd, o.StopOvers
	p.buildModel()
	p.addUnderWay()
	if err := p.translate(); err != nil {
		return nil, err
	}
	if err := p.lookAtStart(); err != nil {
		return nil, err
	}
	p.keepRules()
	p.bindNodes()
	p.bindVMs()
	p.bindCores()
	p.limitMigrations()
	p.start.Rules = asRules(p.Constraints)
	return p, nil
}

// fork returns a copy to which constraints can be added.
func (p *problem) fork() *problem {
	q := *p
	q.Constraints, q.sources, q.notes = slices.Clip(p.Constraints), slices.Clip(p.sources), slices.Clip(p.notes)
	return &q
}

// add adds a constraint, with the fact that calls for it.
func (p *problem) add(c constraint.Constraint, fact string) { p.addFrom(c, source{fact: fact}) }

func (p *problem) addFrom(c constraint.Constraint, s source) {
	p.Constraints, p.sources = append(p.Constraints, c), append(p.sources, s)
}

func (p *problem) node(n model.Node) *Node { return &p.cluster.Nodes[p.nodes.index(n)] }

func (p *problem) vm(vm model.VM) *VM { return &p.cluster.VMs[p.vms.index(vm)] }

// nodesIn returns the nodes that are in one of the states.
func (p *problem) nodesIn(states ...NodeState) (nodes []model.Node) {
	for i, n := range p.cluster.Nodes {
		if slices.Contains(states, n.State) {
			nodes = append(nodes, p.nodes.id(i))
		}
	}
	return nodes
}

// selectNodes returns the nodes that a job is asked about. Each term must pick some.
func (p *problem) selectNodes(s Selection) ([]model.Node, error) {
	var nodes []model.Node
	for _, term := range s {
		indexes, err := p.nodes.term(term)
		if err != nil && p.cluster.instance != nil { // whose nodes also go by their ids
			indexes, err = p.instanceNode(term, err)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, p.nodes.toIDs(indexes)...)
	}
	if nodes == nil {
		return nil, errors.New("no node is selected")
	}
	return model.SetOf(nodes...).Elements(), nil
}

func (p *problem) instanceNode(term string, miss error) ([]model.Node, error) {
	for i, id := range p.nodes.ids {
		if p.cluster.Nodes[i].Name == "@"+term || slices.Contains([]string{fmt.Sprint(id), fmt.Sprint("node#", id)}, term) {
			return []model.Node{model.Node(i)}, nil
		}
	}
	return nil, miss
}

func (p *problem) addUnderWay() {
	for i := range p.cluster.VMs {
		vm := &p.cluster.VMs[i]
		if vm.MovingTo == "" {
			continue
		}
		to, _ := p.nodes.find(vm.MovingTo)
		id := p.vms.id(i)
		a := plan.Action{Kind: plan.MigrateVM, VM: id, From: p.Model.Host(id), To: to, End: p.cluster.migrationSeconds(vm)}
		if inst := p.cluster.instance; inst != nil {
			if given, ok := inst.underWay[id]; ok && given.From == a.From && given.To == to {
				a = given
			}
		}
		p.UnderWay = append(p.UnderWay, a)
	}
}

// lookAtStart validates the clauses, and works out how the cluster stands.
func (p *problem) lookAtStart() (err error) {
	asWritten := p.Instance
	for _, c := range p.clauses {
		if c.weight > 0 {
			c.Constraint = constraint.Soft(c.weight, c.Constraint)
		}
		asWritten.Constraints = append(asWritten.Constraints, c.Constraint)
	}
	err = asWritten.Validate()
	if bad, ok := errors.AsType[*constraint.RuleError](err); ok && bad.Constraint >= 0 {
		return p.clauses[bad.Constraint].rule.fault(err)
	} else if err != nil {
		return err
	}
	asWritten.Constraints = slices.DeleteFunc(asWritten.Constraints, asksForChange)
	p.start, err = asWritten.Timeline(p.Baseline())
	return err
}

// asksForChange reports whether a constraint changes a VM's state or size, which only Solve does.
func asksForChange(c constraint.Constraint) bool {
	switch c.(type) {
	case constraint.StateRule, constraint.PreserveRule:
		return true
	}
	return false
}

func (p *problem) keepRules() {
	for _, c := range p.clauses {
		if c.weight > 0 || asksForChange(c.Constraint) || isFailover(c.Constraint) {
			continue
		}
		switch c.Constraint.(type) {
		case constraint.OverbookRule, constraint.AllowOverloadRule:
			p.addFrom(c.Constraint, source{rule: c.rule})
		default:
			if kept, ok := p.keep(c.Constraint); ok {
				p.addFrom(kept, source{rule: c.rule})
			}
		}
	}
}

// keep returns the constraint that lets c get no worse, unless it cannot.
func (p *problem) keep(c constraint.Constraint) (constraint.Constraint, bool) {
	if !isFailover(c) && c.Check(p.start) == nil { // which takes long, and gains nothing
		return c, true
	}
	_, isPower := c.(constraint.PowerRule)
	return constraint.Keep(c), !isPower
}

// keepWishes has a plan pay for what it does to the wishes, and gain nothing by mending one.
func (p *problem) keepWishes() {
	for _, c := range p.clauses {
		if _, isPower := c.Constraint.(constraint.PowerRule); c.weight > 0 && !isPower {
			kept, _ := p.keep(c.atEnd())
			p.addFrom(constraint.Soft(c.weight, kept), source{rule: c.rule})
		}
	}
}

// addWishes has a plan pay for the wishes that it leaves broken.
func (p *problem) addWishes() {
	for _, c := range p.clauses {
		if _, isPower := c.Constraint.(constraint.PowerRule); c.weight > 0 && !isPower {
			p.addFrom(constraint.Soft(c.weight, c.atEnd()), source{rule: c.rule})
		}
	}
}

func (p *problem) stateOf(n model.Node) string {
	node := p.node(n)
	switch node.State {
	case Maintenance:
		return node.Name + " is in maintenance"
	case Standby:
		return node.Name + " is on standby"
	case Failed:
		return node.Name + " has failed"
	default:
		return node.Name + " is " + node.State.String()
	}
}

func (p *problem) bindNodes() {
	for _, n := range p.nodesIn(Cordoned, Maintenance, Unreachable) {
		p.add(constraint.Cordon(n), p.stateOf(n))
	}
	for _, n := range p.nodesIn(Unreachable) {
		p.add(constraint.Online(n), p.stateOf(n))
	}
	for _, n := range p.nodesIn(Off, Failed) {
		p.add(constraint.Offline(n), p.stateOf(n))
	}
	var overloaded []model.Node
	for n := range p.Model.Nodes() {
		if p.startsOverloaded(n) {
			overloaded = append(overloaded, n)
		}
	}
	if overloaded != nil {
		p.add(constraint.AllowOverload(overloaded...), "an overloaded node takes nothing")
	}
}

func (p *problem) startsOverloaded(n model.Node) bool {
	return slices.ContainsFunc(p.resources, func(r *view.Resource) bool {
		peak, _ := p.start.Load(r.Name(), n).Peak()
		return peak > p.start.Capacity(r.Name(), n)
	})
}

// overloaded returns the nodes that are up, and take nothing for now.
func (p *problem) overloaded() []model.Node {
	return slices.DeleteFunc(p.nodesIn(Up), func(n model.Node) bool { return !p.startsOverloaded(n) })
}

// keepOn lets no node be shut down.
func (p *problem) keepOn() {
	for _, n := range p.nodesIn(Up, Cordoned, Maintenance) {
		p.add(constraint.Online(n), "no node is shut down")
	}
}

// keepPower lets no node be shut down, and none be booted.
func (p *problem) keepPower() {
	p.keepOn()
	for _, n := range p.nodesIn(Standby) {
		p.add(constraint.Offline(n), p.stateOf(n))
	}
}

func (p *problem) bindVMs() {
	for i := range p.cluster.VMs {
		vm, id := &p.cluster.VMs[i], p.vms.id(i)
		switch host := p.Model.Host(id); {
		case vm.MovingTo != "" || vm.State == Stopped:
		case host != model.NoNode && p.node(host).State == Unreachable:
			p.add(constraint.Root(id), p.stateOf(host))
		case !vm.Pinned:
		case host != model.NoNode:
			p.add(constraint.Root(id), vm.pin())
		case vm.Node != "":
			home, _ := p.nodes.find(vm.Node)
			p.add(constraint.Fence(id, home), vm.pin())
		}
	}
}

func (vm *VM) pin() string {
	if vm.PinReason != "" {
		return fmt.Sprintf("%s is pinned: %s", vm.Name, vm.PinReason)
	}
	return vm.Name + " is pinned"
}

// bindCores keeps VMs from nodes that have fewer cores than they do, which overcommit would allow.
func (p *problem) bindCores() {
	if p.cluster.instance != nil {
		return
	}
	takers := p.nodesIn(Up, Standby)
	tooSmall := map[int64]model.NodeSet{}
	for i := range p.cluster.VMs {
		vm := &p.cluster.VMs[i]
		nodes, known := tooSmall[vm.Size.CPU]
		if !known {
			nodes = model.SetOf(slices.DeleteFunc(slices.Clone(takers), func(n model.Node) bool { return p.node(n).Capacity.CPU >= vm.Size.CPU })...)
			tooSmall[vm.Size.CPU] = nodes
		}
		if nodes.Len() > 0 && vm.State != Stopped {
			ban, _ := p.keep(constraint.BanRule{VM: p.vms.id(i), Nodes: nodes, Mode: constraint.Mode{Continuous: true}})
			p.add(ban, fmt.Sprintf("%s needs a node with %d cores", vm.Name, vm.Size.CPU))
		}
	}
}

func (p *problem) limitMigrations() {
	perNode := cmp.Or(p.options.PerNode, p.cluster.Migration.PerNode, DefaultPerNode)
	total := cmp.Or(p.cluster.Migration.Total, constraint.NoLimit)
	fact := fmt.Sprintf("at most %s at once may touch a node", english.Count(int(perNode), "migration"))
	if total != constraint.NoLimit {
		fact += fmt.Sprintf(", and %d the cluster", total)
	}
	limit, _ := p.keep(constraint.ConcurrentMigrations(perNode, total))
	p.add(limit, fact)
	if most := p.options.MaxMoves; most != nil {
		p.add(constraint.MigrationBudget(*most), fmt.Sprintf("the plan may have at most %s", english.Count(int(*most), "move")))
	}
}
