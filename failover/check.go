package failover

import (
	"fmt"
	"slices"
	"sync"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// A checker judges restarts with none of the search's logic: it plays them as a plan,
// and asks each rule's own check. Any number of goroutines may share it.
type checker struct {
	t         *plan.Timeline
	resources []string
	rooted    model.Table[model.VM, bool]
	// A rule that reads only the hosts of its VMs is judged on an excerpt of the cluster.
	// That is a hundred times quicker in a large one.
	byVM model.Table[model.VM, []*hardRule]
	// closers has a rule that lets nothing arrive on a node.
	closers model.Table[model.Node, *hardRule]
	global  []*hardRule
	whole   func() *model.Model
	// ceilings has the degree of each global rule before any loss.
	ceilings func() []int64
}

type hardRule struct {
	constraint.Constraint
	index int
	vms   []model.VM // that it reads, if it is not global
	// absolute tells that no restart may break the rule, even if it was broken before.
	absolute bool
	// A global rule may have a scope.
	scoped    bool
	vmScope   model.VMSet
	nodeScope model.NodeSet
}

func newChecker(t *plan.Timeline, constraints []constraint.Constraint) *checker {
	c := &checker{t: t, resources: placement.Limited(t.Origin()), byVM: model.VMTable[[]*hardRule](t.Origin())}
	for i, rule := range constraints {
		c.add(placement.Hard(rule), i)
	}
	c.whole = sync.OnceValue(c.finalModel)
	c.ceilings = sync.OnceValue(func() (degrees []int64) {
		intact := play(c.whole(), nil, nil)
		for _, rule := range c.global {
			degrees = append(degrees, constraint.DegreeOf(rule.Constraint, intact))
		}
		return degrees
	})
	return c
}

func (c *checker) add(rule constraint.Constraint, index int) {
	ofVMs := func(absolute bool, vms ...model.VM) {
		local := &hardRule{Constraint: rule, index: index, vms: vms, absolute: absolute}
		for _, vm := range vms {
			c.byVM.Set(vm, append(c.byVM.At(vm), local))
		}
	}
	ofNode := func(n model.Node) { c.closers.Set(n, &hardRule{Constraint: rule, index: index}) }
	switch r := rule.(type) {
	case nil:
	case constraint.RootRule:
		c.rooted.Set(r.VM, true)
	case constraint.BanRule:
		ofVMs(true, r.VM)
	case constraint.FenceRule:
		ofVMs(true, r.VM)
	case constraint.SpreadRule:
		ofVMs(false, r.VMs.Elements()...)
	case constraint.SpreadAcrossRule:
		ofVMs(false, r.VMs.Elements()...)
	case constraint.GatherRule:
		ofVMs(false, r.VMs.Elements()...)
	case constraint.AmongRule:
		ofVMs(false, r.VMs.Elements()...)
	case constraint.CordonRule:
		ofNode(r.Node)
	case constraint.DrainRule:
		ofNode(r.Node)
	case constraint.QuarantineRule:
		ofNode(r.Node)
	default:
		global := &hardRule{Constraint: rule, index: index}
		if scoped, ok := rule.(constraint.Scoped); ok {
			global.scoped = true
			global.vmScope, global.nodeScope = scoped.Scope()
		}
		c.global = append(c.global, global)
	}
}

// verify returns an error unless the restarts of a loss are complete, fit, and keep the
// rules. Judged tells that objector has passed them already.
func (c *checker) verify(loss *Loss, judged bool) error {
	err := c.checkRoom(loss)
	if err == nil {
		err = c.checkComplete(loss)
	}
	if err == nil && !judged && len(loss.Restarts) > 0 {
		if rule := c.objector(loss.Nodes, loss.Restarts); rule != nil {
			err = fmt.Errorf("they break %s", rule.Describe(c.t.Origin()))
		}
	}
	if err != nil {
		return fmt.Errorf("the restarts that were found for %s are not valid: %w", constraint.ListNodes(c.t.Origin(), loss.Nodes.Elements()), err)
	}
	return nil
}

func (c *checker) checkRoom(loss *Loss) error {
	added := map[model.Node]int64{}
	for _, r := range loss.Restarts {
		if !c.t.Online(r.Node) || loss.Nodes.Contains(r.Node) {
			return fmt.Errorf("%s is off", c.t.Origin().NodeName(r.Node))
		}
	}
	for _, resource := range c.resources {
		clear(added)
		for _, r := range loss.Restarts {
			added[r.Node] += c.t.Consumption(resource, r.VM)
			if c.t.Load(resource, r.Node).Final()+added[r.Node] > c.t.Capacity(resource, r.Node) {
				return fmt.Errorf("%s runs out of %s", c.t.Origin().NodeName(r.Node), resource)
			}
		}
	}
	return nil
}

func (c *checker) checkComplete(loss *Loss) error {
	var needy, served []model.VM
	for _, n := range loss.Nodes.Elements() {
		for stay := range c.t.StaysOn(n) {
			local, stated := c.t.Origin().VMAttributes().Get(stay.VM, Local).Bool()
			if stay.Until == plan.Forever && !local && (stated || !c.rooted.At(stay.VM)) {
				needy = append(needy, stay.VM)
			}
		}
	}
	for _, r := range loss.Restarts {
		served = append(served, r.VM)
	}
	slices.Sort(needy)
	slices.Sort(served)
	if !slices.Equal(needy, served) {
		return fmt.Errorf("they are of %d VMs, and not of the %d that need one", len(served), len(needy))
	}
	return nil
}

// objector returns a rule that some restarts leave further from holding than it was, or nil.
func (c *checker) objector(lost model.NodeSet, restarts []Restart) *hardRule {
	if rule := c.localObjector(lost, restarts); rule != nil {
		return rule
	}
	var after *plan.Timeline
	for i, rule := range c.global {
		if !c.concerns(rule, lost, restarts) {
			continue
		}
		if after == nil {
			after = play(c.whole(), lost.Elements(), restarts)
		}
		if constraint.DegreeOf(rule.Constraint, after) > c.ceilings()[i] {
			return rule
		}
	}
	return nil
}

// concerns reports whether a loss, or a restart after it, is in the scope of a rule.
func (c *checker) concerns(rule *hardRule, lost model.NodeSet, restarts []Restart) bool {
	if !rule.scoped {
		return true
	}
	return slices.ContainsFunc(restarts, func(r Restart) bool { return rule.nodeScope.Contains(r.Node) }) ||
		slices.ContainsFunc(lost.Elements(), func(n model.Node) bool {
			for stay := range c.t.StaysOn(n) {
				if rule.vmScope.Contains(stay.VM) {
					return true
				}
			}
			return rule.nodeScope.Contains(n)
		})
}

func (c *checker) localObjector(lost model.NodeSet, restarts []Restart) *hardRule {
	rules := make([]*hardRule, 0, len(restarts))
	for _, r := range restarts {
		if closer := c.closers.At(r.Node); closer != nil {
			return closer
		}
		rules = append(rules, c.byVM.At(r.VM)...)
	}
	if len(rules) == 0 {
		return nil
	}
	slices.SortFunc(rules, func(a, b *hardRule) int { return a.index - b.index })
	rules = slices.Compact(rules)
	after := c.excerpt(rules, lost, restarts)
	var before *plan.Timeline
	for _, rule := range rules {
		degree := constraint.DegreeOf(rule.Constraint, after)
		if degree == 0 {
			continue
		}
		if before == nil {
			before = c.excerpt(rules, model.NodeSet{}, nil)
		}
		if rule.absolute || degree > constraint.DegreeOf(rule.Constraint, before) {
			return rule
		}
	}
	return nil
}

// excerpt returns the timeline of a cluster in which nothing happens, and which has only
// the VMs of some rules, where they run after some restarts.
func (c *checker) excerpt(rules []*hardRule, lost model.NodeSet, restarts []Restart) *plan.Timeline {
	m := model.New()
	run := func(vm model.VM, host model.Node) {
		m.SetOnline(host, true)
		m.SetRunning(vm, host)
	}
	for _, r := range restarts {
		if c.byVM.At(r.VM) != nil {
			run(r.VM, r.Node)
		}
	}
	for _, rule := range rules {
		for _, vm := range rule.vms {
			if host, runs := c.t.Host(vm); runs && !lost.Contains(host) && m.State(vm) != model.Running {
				run(vm, host)
			}
		}
	}
	return play(m, nil, nil)
}

// finalModel returns the cluster at the end of the timeline, with each VM under its first id.
func (c *checker) finalModel() *model.Model {
	m := c.t.Origin().Clone()
	for vm := range c.t.Touched() {
		switch at := c.t.Final(vm); at.State {
		case model.Running:
			m.SetRunning(vm, at.Host)
		case model.Sleeping:
			m.SetSleeping(vm, at.Host)
		case model.Ready:
			m.SetReady(vm)
		case model.Killed:
			m.Kill(vm)
		}
	}
	for n := range c.t.Origin().Nodes() {
		m.SetOnline(n, c.t.Online(n))
	}
	for _, resource := range model.ViewsOf[*view.Resource](m) {
		for vm := range c.t.Touched() {
			resource.SetConsumption(vm, c.t.Consumption(resource.Name(), vm))
		}
		for n := range m.Nodes() {
			resource.SetCapacity(n, c.t.Capacity(resource.Name(), n))
		}
	}
	return m
}

// play returns the timeline of the restarts, from the moment at which the nodes are lost.
func play(intact *model.Model, lost []model.Node, restarts []Restart) *plan.Timeline {
	p := &plan.Plan{Origin: intact.Clone(), Actions: make([]plan.Action, len(restarts))}
	for _, n := range lost {
		for _, vm := range intact.VMsOn(n) {
			p.Origin.SetReady(vm)
		}
		p.Origin.SetOnline(n, false)
	}
	for i, r := range restarts {
		p.Actions[i] = plan.Action{Kind: plan.BootVM, End: 1, VM: r.VM, Node: r.Node}
	}
	t, err := plan.NewTimeline(p)
	if err != nil {
		panic(err) // ready VMs boot on online nodes, each once
	}
	return t
}
