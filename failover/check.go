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
	// A rule that reads only the hosts of its VMs, or the arrivals on its node, is judged
	// on an excerpt of the cluster. That is a hundred times quicker in a large one.
	byVM   model.Table[model.VM, []*hardRule]
	byNode model.Table[model.Node, []*hardRule]
	global []*hardRule
	whole  func() *model.Model
	// ceilings has the degree of each global rule before any loss.
	ceilings func() []int64
}

type hardRule struct {
	constraint.Constraint
	index int
	vms   []model.VM // that it reads, if it is not global
	// absolute tells that no restart may break the rule, even if it was broken before.
	absolute bool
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
		local := &hardRule{rule, index, vms, absolute}
		for _, vm := range vms {
			c.byVM.Set(vm, append(c.byVM.At(vm), local))
		}
	}
	ofNode := func(n model.Node) { c.byNode.Set(n, append(c.byNode.At(n), &hardRule{rule, index, nil, true})) }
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
		c.global = append(c.global, &hardRule{Constraint: rule, index: index})
	}
}

// verify returns an error unless the restarts of a loss are complete, fit, and keep the rules.
func (c *checker) verify(loss *Loss) error {
	err := c.checkRoom(loss)
	if err == nil {
		err = c.checkComplete(loss)
	}
	if err == nil && len(loss.Restarts) > 0 {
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
	if rule := c.localObjector(lost, restarts); rule != nil || len(c.global) == 0 {
		return rule
	}
	after := play(c.whole(), lost.Elements(), restarts)
	for i, rule := range c.global {
		if constraint.DegreeOf(rule.Constraint, after) > c.ceilings()[i] {
			return rule
		}
	}
	return nil
}

func (c *checker) localObjector(lost model.NodeSet, restarts []Restart) *hardRule {
	var rules []*hardRule
	seen, excerpt := map[*hardRule]bool{}, model.New()
	for _, r := range restarts {
		excerpt.SetOnline(r.Node, true)
		c.copyVM(excerpt, r.VM)
		for _, rule := range slices.Concat(c.byVM.At(r.VM), c.byNode.At(r.Node)) {
			if !seen[rule] {
				seen[rule], rules = true, append(rules, rule)
			}
		}
	}
	if len(rules) == 0 {
		return nil
	}
	for _, rule := range rules {
		for _, vm := range rule.vms {
			c.copyVM(excerpt, vm)
		}
	}
	after := play(excerpt, lost.Elements(), restarts)
	before := sync.OnceValue(func() *plan.Timeline { return play(excerpt, nil, nil) })
	for _, rule := range rules {
		degree := constraint.DegreeOf(rule.Constraint, after)
		if degree > 0 && (rule.absolute || degree > constraint.DegreeOf(rule.Constraint, before())) {
			return rule
		}
	}
	return nil
}

func (c *checker) copyVM(m *model.Model, vm model.VM) {
	if host, runs := c.t.Host(vm); runs && m.State(vm) != model.Running {
		m.SetOnline(host, true)
		m.SetRunning(vm, host)
	}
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
