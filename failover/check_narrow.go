package failover

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

// involved returns the VMs that run on the nodes of a loss, and on those that take its restarts.
func (c *checker) involved(loss *Loss) (vms []model.VM) {
	nodes := slices.Clone(loss.Nodes.Elements())
	for _, r := range loss.Restarts {
		nodes = append(nodes, r.Node)
	}
	for _, n := range model.SetOf(nodes...).Elements() {
		for vm := range c.whole().Guests(n) {
			vms = append(vms, vm)
		}
	}
	return vms
}

// narrowed returns a rule about only the VMs that a loss involves, or nil if that gains nothing. The
// degree of a split or a lonely is a sum over nodes, so the loss changes it alike for both. Without
// this, a split of all the tenants would have each loss take as long as the whole cluster.
func narrowed(rule constraint.Constraint, involved func() []model.VM) constraint.Constraint {
	switch rule := rule.(type) {
	case constraint.LonelyRule:
		if rule.VMs.Len() > len(involved()) {
			return constraint.Lonely(slices.DeleteFunc(slices.Clone(involved()), func(vm model.VM) bool { return !rule.VMs.Contains(vm) })...)
		}
	case constraint.SplitRule:
		members := 0
		for _, group := range rule.Groups.Sets() {
			members += group.Len()
		}
		if members <= len(involved()) {
			return nil
		}
		groups := make([][]model.VM, rule.Groups.Len())
		for _, vm := range involved() {
			if i := rule.Groups.IndexOf(vm); i >= 0 {
				groups[i] = append(groups[i], vm)
			}
		}
		return constraint.Split(slices.DeleteFunc(groups, func(group []model.VM) bool { return group == nil })...)
	}
	return nil
}
