package constraint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// SpreadRule keeps running VMs on distinct nodes.
type SpreadRule struct {
	VMs model.VMSet
	Mode
}

// Spread keeps the VMs on distinct nodes. It is continuous.
func Spread(vms ...model.VM) SpreadRule { return SpreadRule{model.SetOf(vms...), Mode{true}} }

// Check implements Constraint.
func (c SpreadRule) Check(t *plan.Timeline) error {
	if !c.mayMeet(t) {
		return nil
	}
	return c.checkApart(t, c.appendStays(nil, t, c.VMs), ownClass)
}

// Order implements Orderer.
func (c SpreadRule) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.Continuous && c.anyLeaves(t) && c.mayMeet(t) {
		orderApart(o, c.appendStays(nil, t, c.VMs), ownClass)
	}
}

func (c SpreadRule) anyLeaves(t *plan.Timeline) bool {
	for _, vm := range c.VMs.Elements() {
		if _, acts := t.Transition(vm); acts && t.Origin().State(vm) == model.Running {
			return true
		}
	}
	return false
}

// buckets stand for nodes in a quick test, which so needs no map.
const buckets = 4096

func bucketOf(n model.Node) uint32 { return uint32(n) % buckets }

// mayMeet is a quick test that clears most small spreads: their VMs never use the same node.
func (c SpreadRule) mayMeet(t *plan.Timeline) bool {
	var used [buckets / 64]uint64
	var buffer [few]model.Node
	for _, n := range c.appendNodes(buffer[:0], t, c.VMs) {
		bucket := bucketOf(n)
		if used[bucket/64]&(1<<(bucket%64)) != 0 {
			return true
		}
		used[bucket/64] |= 1 << (bucket % 64)
	}
	return false
}

func ownClass(vm model.VM) int { return int(vm) }

// Degree implements Graded: it is the VMs beyond one on each node.
func (c SpreadRule) Degree(t *plan.Timeline) int64 {
	return crowding(c.appendStays(nil, t, c.VMs), ownZone, ownClass, 1)
}

// Scope implements Scoped.
func (c SpreadRule) Scope() (model.VMSet, model.NodeSet) { return c.VMs, model.NodeSet{} }

// Describe implements Constraint.
func (c SpreadRule) Describe(m *model.Model) string {
	return call(c.name("spread", Mode{true}), ListVMs(m, c.VMs.Elements()))
}

// Validate implements Validator.
func (c SpreadRule) Validate(v *Validation) { v.VMs(c.VMs) }

// Substitute implements Substituter.
func (c SpreadRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VMs = SubstituteSet(c.VMs, successor)
	return c
}

// LonelyRule keeps all other VMs off the nodes on which these run.
type LonelyRule struct {
	VMs model.VMSet
	Mode
}

// Lonely gives the VMs nodes of their own. It is discrete.
func Lonely(vms ...model.VM) LonelyRule { return LonelyRule{VMs: model.SetOf(vms...)} }

// Check implements Constraint.
func (c LonelyRule) Check(t *plan.Timeline) error { return c.checkApart(t, c.stays(t), c.class) }

// Order implements Orderer.
func (c LonelyRule) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.Continuous {
		orderApart(o, c.stays(t), c.class)
	}
}

// stays returns those on the nodes that both members and strangers use.
func (c LonelyRule) stays(t *plan.Timeline) (stays []plan.Stay) {
	var buffer [few]model.Node
	nodes := c.appendNodes(buffer[:0], t, c.VMs)
	slices.Sort(nodes)
	for _, n := range slices.Compact(nodes) {
		for stay := range t.StaysOn(n) {
			if c.Judges(stay) && !c.VMs.Contains(stay.VM) {
				stays = slices.AppendSeq(stays, t.StaysOn(n))
				break
			}
		}
	}
	return slices.DeleteFunc(stays, func(s plan.Stay) bool { return !c.Judges(s) })
}

func (c LonelyRule) class(vm model.VM) int {
	if c.VMs.Contains(vm) {
		return 1
	}
	return 0
}

// Degree implements Graded: it is the nodes that the VMs share with others.
func (c LonelyRule) Degree(t *plan.Timeline) int64 { return crowding(c.stays(t), ownZone, c.class, 1) }

// Describe implements Constraint.
func (c LonelyRule) Describe(m *model.Model) string {
	return call(c.name("lonely", Mode{}), ListVMs(m, c.VMs.Elements()))
}

// Validate implements Validator.
func (c LonelyRule) Validate(v *Validation) { v.VMs(c.VMs) }

// Substitute implements Substituter.
func (c LonelyRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VMs = SubstituteSet(c.VMs, successor)
	return c
}

// SplitRule lets no node run VMs of two of its groups, which must be disjoint.
type SplitRule struct {
	Groups model.VMGroups
	Mode
}

// Split keeps the groups on distinct nodes. It is discrete.
func Split(groups ...[]model.VM) SplitRule { return SplitRule{Groups: groupsOf(groups)} }

// Check implements Constraint.
func (c SplitRule) Check(t *plan.Timeline) error {
	return c.checkApart(t, c.stays(t), c.Groups.IndexOf)
}

// Order implements Orderer.
func (c SplitRule) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.Continuous {
		orderApart(o, c.stays(t), c.Groups.IndexOf)
	}
}

// stays returns those on the nodes that two groups may use, which are few even if the groups are large.
func (c SplitRule) stays(t *plan.Timeline) (stays []plan.Stay) {
	const shared = -1
	var user [buckets]int32 // a group's index plus one
	var buffer [few]model.Node
	meet := false
	for i, group := range c.Groups.Sets() {
		for _, n := range c.appendNodes(buffer[:0], t, group) {
			if u := &user[bucketOf(n)]; *u == 0 {
				*u = int32(i + 1)
			} else if *u != int32(i+1) {
				*u, meet = shared, true
			}
		}
	}
	if !meet {
		return nil
	}
	for _, group := range c.Groups.Sets() {
		for _, vm := range group.Elements() {
			for stay := range t.Stays(vm) {
				if user[bucketOf(stay.Node)] == shared && c.Judges(stay) {
					stays = append(stays, stay)
				}
			}
		}
	}
	return stays
}

// Degree implements Graded: it is the groups beyond one on each node.
func (c SplitRule) Degree(t *plan.Timeline) int64 {
	return crowding(c.stays(t), ownZone, c.Groups.IndexOf, 1)
}

// Scope implements Scoped.
func (c SplitRule) Scope() (model.VMSet, model.NodeSet) { return union(c.Groups), model.NodeSet{} }

// Describe implements Constraint.
func (c SplitRule) Describe(m *model.Model) string {
	return call(c.name("split", Mode{}), listGroups(c.Groups, m.VMName))
}

// Validate implements Validator.
func (c SplitRule) Validate(v *Validation) {
	v.VMGroups(c.Groups)
	requireDisjoint(v, c.Groups, v.Model().VMName)
}

// Substitute implements Substituter.
func (c SplitRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.Groups = substituteGroups(c.Groups, successor)
	return c
}

// sortByNode sorts stays by node, then by time.
func sortByNode(stays []plan.Stay) {
	slices.SortFunc(stays, func(a, b plan.Stay) int {
		if a.Node != b.Node {
			return cmp.Compare(a.Node, b.Node)
		}
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.VM, b.VM))
	})
}

// checkApart makes sure that stays of two classes never share a node.
func (m Mode) checkApart(t *plan.Timeline, stays []plan.Stay, class func(model.VM) int) error {
	sortByNode(stays)
	var last plan.Stay // to leave, of those so far on the node; they are of one class
	for i, stay := range stays {
		if i == 0 || stay.Node != last.Node {
			last = stay
			continue
		}
		if stay.From < last.Until && class(stay.VM) != class(last.VM) {
			origin := t.Origin()
			return fmt.Errorf("%s and %s are both on %s %s",
				origin.VMName(last.VM), origin.VMName(stay.VM), origin.NodeName(stay.Node), m.since(stay.From))
		}
		if stay.Until > last.Until {
			last = stay
		}
	}
	return nil
}

// orderApart makes a class that arrives on a node wait for the one that was there before it.
func orderApart(o *plan.Orderings, stays []plan.Stay, class func(model.VM) int) {
	sortByNode(stays)
	var previous []plan.Stay
	current := 0 // where the stays of the present class begin
	for i, stay := range stays {
		if stay.Node != stays[current].Node {
			previous, current = nil, i
		} else if class(stay.VM) != class(stays[current].VM) {
			previous, current = stays[current:i], i
		}
		for _, gone := range previous {
			o.Add(gone.Departure, stay.Arrival)
		}
	}
}
