package failover

import (
	"cmp"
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
	// closers has a rule that lets nothing arrive on a node.
	closers model.Table[model.Node, *hardRule]
	local   []localRule
	localOf model.Table[model.VM, []int32]
	global  []globalRule
	// whole is the cluster at the end of the timeline, and mapping is that without its resources.
	whole, mapping func() *model.Model
	// intact is the timeline of no loss, and ceilings has the degree of each global rule in it.
	intact   func() *plan.Timeline
	ceilings func() []int64
}

type hardRule struct {
	constraint.Constraint
	index int
}

// A globalRule is judged on the whole cluster, for each loss that is in its scope.
type globalRule struct {
	hardRule
	scoped bool
	vms    model.VMSet
	nodes  model.NodeSet
}

func newChecker(t *plan.Timeline, constraints []constraint.Constraint) *checker {
	c := &checker{t: t, resources: placement.Limited(t.Origin()), localOf: model.VMTable[[]int32](t.Origin())}
	for i, rule := range constraints {
		c.add(hardRule{placement.Hard(rule), i})
	}
	c.whole = sync.OnceValue(c.finalModel)
	c.mapping = sync.OnceValue(func() *model.Model {
		m := c.whole().Clone()
		for _, resource := range model.ViewsOf[*view.Resource](m) {
			m.Detach(resource.ID())
		}
		return m
	})
	c.intact = sync.OnceValue(func() *plan.Timeline { return play(c.whole(), &Loss{}) })
	c.ceilings = sync.OnceValue(func() (degrees []int64) {
		for _, rule := range c.global {
			degrees = append(degrees, constraint.DegreeOf(rule.Constraint, c.intact()))
		}
		return degrees
	})
	return c
}

func (c *checker) add(rule hardRule) {
	if local, vms, ok := asLocal(rule); ok {
		for _, vm := range vms {
			c.localOf.Set(vm, append(c.localOf.At(vm), int32(len(c.local))))
		}
		c.local = append(c.local, local)
		return
	}
	switch r := rule.Constraint.(type) {
	case nil:
	case constraint.RootRule:
		c.rooted.Set(r.VM, true)
	case constraint.CordonRule:
		c.closers.Set(r.Node, new(rule))
	case constraint.DrainRule:
		c.closers.Set(r.Node, new(rule))
	case constraint.QuarantineRule:
		c.closers.Set(r.Node, new(rule))
	case constraint.Scoped:
		vms, nodes := r.Scope()
		c.global = append(c.global, globalRule{rule, true, vms, nodes})
	default:
		c.global = append(c.global, globalRule{hardRule: rule})
	}
}

// verify returns an error unless the restarts of a loss are complete, fit, and keep the rules
// that are not local. Judged tells that objector has passed them already.
func (c *checker) verify(loss *Loss, judged bool) error {
	err := cmp.Or(c.checkRoom(loss), c.checkComplete(loss))
	if err != nil {
		return c.invalid(loss, err)
	} else if judged {
		return nil
	}
	return c.objection(loss, c.otherObjector(loss))
}

func (c *checker) objection(loss *Loss, rule *hardRule) error {
	if rule == nil {
		return nil
	}
	return c.invalid(loss, fmt.Errorf("they break %s", rule.Describe(c.t.Origin())))
}

func (c *checker) invalid(loss *Loss, why error) error {
	return fmt.Errorf("the restarts that were found for %s are not valid: %w", constraint.ListNodes(c.t.Origin(), loss.Nodes.Elements()), why)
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

// objector returns a rule that the restarts of a loss leave further from holding than it was, or nil.
func (c *checker) objector(loss *Loss) *hardRule {
	if _, rule := c.localObjector(c.questionOf(loss)); rule != nil {
		return rule
	}
	return c.otherObjector(loss)
}

func (c *checker) otherObjector(loss *Loss) *hardRule {
	for _, r := range loss.Restarts {
		if closer := c.closers.At(r.Node); closer != nil {
			return closer
		}
	}
	if len(loss.Restarts) == 0 || c.global == nil {
		return nil
	}
	after := sync.OnceValue(func() *plan.Timeline { return play(c.whole(), loss) })
	involved := sync.OnceValue(func() []model.VM { return c.involved(loss) })
	for i := range c.global {
		rule := &c.global[i]
		if !c.inScope(rule, loss) {
			continue
		}
		asked, ceiling := rule.Constraint, c.ceilings()[i]
		if narrow := narrowed(asked, involved); narrow != nil {
			asked, ceiling = narrow, constraint.DegreeOf(narrow, c.intact())
		}
		if constraint.DegreeOf(asked, after()) > ceiling {
			return &rule.hardRule
		}
	}
	return nil
}

func (c *checker) inScope(rule *globalRule, loss *Loss) bool {
	return !rule.scoped ||
		slices.ContainsFunc(loss.Restarts, func(r Restart) bool { return rule.vms.Contains(r.VM) || rule.nodes.Contains(r.Node) }) ||
		slices.ContainsFunc(loss.Tied, rule.vms.Contains) || slices.ContainsFunc(loss.Stranded, rule.vms.Contains) ||
		slices.ContainsFunc(loss.Nodes.Elements(), rule.nodes.Contains)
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
func play(intact *model.Model, loss *Loss) *plan.Timeline {
	p := &plan.Plan{Origin: intact.Clone(), Actions: make([]plan.Action, len(loss.Restarts))}
	for _, n := range loss.Nodes.Elements() {
		for _, vm := range intact.VMsOn(n) {
			p.Origin.SetReady(vm)
		}
		p.Origin.SetOnline(n, false)
	}
	for i, r := range loss.Restarts {
		p.Actions[i] = plan.Action{Kind: plan.BootVM, End: 1, VM: r.VM, Node: r.Node}
	}
	return timelineOf(p)
}

func timelineOf(p *plan.Plan) *plan.Timeline {
	t, err := plan.NewTimeline(p)
	if err != nil {
		panic(err) // each VM has one action that suits its state, to a node that is online
	}
	return t
}
