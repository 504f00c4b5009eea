package constraint

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// GatherRule keeps running VMs on one node. In the continuous form that is one
// node for the whole plan, unless only one of them ever runs.
type GatherRule struct {
	VMs model.VMSet
	Mode
}

// Gather keeps the VMs on one node. It is discrete.
func Gather(vms ...model.VM) GatherRule { return GatherRule{VMs: model.SetOf(vms...)} }

// Check implements Constraint.
func (c GatherRule) Check(t *plan.Timeline) error {
	var buffer [few]model.Node
	nodes := c.appendNodes(buffer[:0], t, c.VMs)
	stray := slices.IndexFunc(nodes, func(n model.Node) bool { return n != nodes[0] })
	if stray < 0 {
		return nil
	}
	stays := c.appendStays(nil, t, c.VMs)
	if alone := stays[0].VM == stays[len(stays)-1].VM; alone {
		return nil
	}
	return fmt.Errorf("%s, but %s", c.where(t, stays[0]), c.where(t, stays[stray]))
}

// Degree implements Graded: it is the nodes beyond one.
func (c GatherRule) Degree(t *plan.Timeline) int64 { return c.extraParts(t, c.VMs, model.NodeGroups{}) }

// Scope implements Scoped.
func (c GatherRule) Scope() (model.VMSet, model.NodeSet) { return c.VMs, model.NodeSet{} }

// Describe implements Constraint.
func (c GatherRule) Describe(m *model.Model) string {
	return call(c.name("gather", Mode{}), ListVMs(m, c.VMs.Elements()))
}

// Validate implements Validator.
func (c GatherRule) Validate(v *Validation) { v.VMs(c.VMs) }

// Order implements Orderer: the rule holds in any order.
func (GatherRule) Order(*plan.Timeline, *plan.Orderings) {}

// Substitute implements Substituter.
func (c GatherRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VMs = SubstituteSet(c.VMs, successor)
	return c
}

// AmongRule keeps running VMs within one of its parts, which may overlap. In the
// continuous form that is one part for the whole plan.
type AmongRule struct {
	VMs   model.VMSet
	Parts model.NodeGroups
	Mode
}

// Among keeps the VMs within one of the parts. It is discrete.
func Among(vms []model.VM, parts ...[]model.Node) AmongRule {
	return AmongRule{VMs: model.SetOf(vms...), Parts: groupsOf(parts)}
}

// Check implements Constraint.
func (c AmongRule) Check(t *plan.Timeline) error {
	_, err := c.part(t)
	return err
}

// part returns the index of the first part that holds the VMs, or -1 if none of them runs.
func (c AmongRule) part(t *plan.Timeline) (int, error) {
	var buffer [few]model.Node
	nodes := c.appendNodes(buffer[:0], t, c.VMs)
	if len(nodes) == 0 {
		return -1, nil
	}
	stray := func(part model.NodeSet) int {
		return slices.IndexFunc(nodes, func(n model.Node) bool { return !part.Contains(n) })
	}
	where := func(i int) string { return c.where(t, c.appendStays(nil, t, c.VMs)[i]) }
	first := c.Parts.IndexOf(nodes[0])
	if first < 0 {
		return -1, fmt.Errorf("%s, outside every part", where(0))
	}
	if stray(c.Parts.Sets()[first]) < 0 {
		return first, nil
	}
	if other := slices.IndexFunc(c.Parts.Sets(), func(part model.NodeSet) bool { return stray(part) < 0 }); other >= 0 {
		return other, nil
	}
	return -1, fmt.Errorf("no part holds them all: %s, and %s", where(0), where(stray(c.Parts.Sets()[first])))
}

// Degree implements Graded: it is the parts beyond one, where a node outside them counts
// as one. With parts that overlap it is only 0 or 1.
func (c AmongRule) Degree(t *plan.Timeline) int64 {
	if !c.Parts.Disjoint() {
		return 0
	}
	return c.extraParts(t, c.VMs, c.Parts)
}

// Scope implements Scoped.
func (c AmongRule) Scope() (model.VMSet, model.NodeSet) { return c.VMs, model.NodeSet{} }

// Describe implements Constraint.
func (c AmongRule) Describe(m *model.Model) string {
	return call(c.name("among", Mode{}), braces(c.VMs, m.VMName), "["+listGroups(c.Parts, m.NodeName)+"]")
}

// Validate implements Validator.
func (c AmongRule) Validate(v *Validation) {
	v.VMs(c.VMs)
	v.NodeGroups(c.Parts)
}

// Order implements Orderer: the rule holds in any order.
func (AmongRule) Order(*plan.Timeline, *plan.Orderings) {}

// Substitute implements Substituter.
func (c AmongRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VMs = SubstituteSet(c.VMs, successor)
	return c
}

// SplitAmongRule keeps each group of VMs within a part of its own. The parts must
// be disjoint. A group with no running VM takes none.
type SplitAmongRule struct {
	Groups model.VMGroups
	Parts  model.NodeGroups
	Mode
}

// SplitAmong gives each group one of the parts. It is discrete.
func SplitAmong(groups [][]model.VM, parts [][]model.Node) SplitAmongRule {
	return SplitAmongRule{Groups: groupsOf(groups), Parts: groupsOf(parts)}
}

// Check implements Constraint.
func (c SplitAmongRule) Check(t *plan.Timeline) error {
	holders := make(map[int]model.VMSet, c.Groups.Len())
	for _, group := range c.Groups.Sets() {
		part, err := AmongRule{group, c.Parts, c.Mode}.part(t)
		if err != nil {
			return err
		}
		if holder, taken := holders[part]; taken && part >= 0 {
			return fmt.Errorf("two groups use the same part: %s, and %s",
				c.where(t, c.appendStays(nil, t, holder)[0]), c.where(t, c.appendStays(nil, t, group)[0]))
		}
		holders[part] = group
	}
	return nil
}

// Degree implements Graded: it is the parts beyond one of each group, plus the groups
// beyond one that end in each part. With groups that overlap it is only 0 or 1.
func (c SplitAmongRule) Degree(t *plan.Timeline) (degree int64) {
	if !c.Groups.Disjoint() {
		return 0
	}
	var final []plan.Stay
	for _, group := range c.Groups.Sets() {
		degree, final = degree+c.extraParts(t, group, c.Parts), Mode{}.appendStays(final, t, group)
	}
	return degree + crowding(final, c.Parts.IndexOf, c.Groups.IndexOf, 1)
}

// Scope implements Scoped.
func (c SplitAmongRule) Scope() (model.VMSet, model.NodeSet) { return union(c.Groups), model.NodeSet{} }

// Describe implements Constraint.
func (c SplitAmongRule) Describe(m *model.Model) string {
	return call(c.name("splitAmong", Mode{}), "["+listGroups(c.Groups, m.VMName)+"]", "["+listGroups(c.Parts, m.NodeName)+"]")
}

// Validate implements Validator.
func (c SplitAmongRule) Validate(v *Validation) {
	v.VMGroups(c.Groups)
	v.NodeGroups(c.Parts)
	requireDisjoint(v, c.Parts, v.Model().NodeName)
}

// Order implements Orderer: the rule holds in any order.
func (SplitAmongRule) Order(*plan.Timeline, *plan.Orderings) {}

// Substitute implements Substituter.
func (c SplitAmongRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.Groups = substituteGroups(c.Groups, successor)
	return c
}
