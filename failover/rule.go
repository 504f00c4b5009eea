// Package failover tells whether a cluster survives the loss of a node, or of a rack,
// and has the rule that it must.
//
// A loss is survived if the VMs of the lost nodes can start on the other online
// nodes while no survivor moves, as after a crash. They must fit, and no hard rule
// about hosts may end further from holding than it was before the loss. A VM under
// constraint.Root, or with the attribute [Local], dies with its node and needs no host.
package failover

import (
	"context"
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Local is the attribute that says whether a VM dies with its node, as one with local
// disks does. If it is false, even a VM under constraint.Root must restart.
const Local = restart.LocalAttribute

// Rule has a plan end in a cluster that survives the loss of any one of the domains,
// under the other constraints of its instance. Its degree is the number of those that
// are not shown to be survived.
type Rule struct {
	// Domains are the sets of nodes that may fail together. With none, each node is one.
	Domains model.NodeGroups
}

// AnyNode returns the rule that the loss of any one node be survived.
func AnyNode() Rule { return Rule{} }

// AnyOf returns the rule that the loss of any one of the domains be survived.
func AnyOf(domain []model.Node, others ...[]model.Node) Rule {
	sets := []model.NodeSet{model.SetOf(domain...)}
	for _, other := range others {
		sets = append(sets, model.SetOf(other...))
	}
	return Rule{model.GroupsOf(sets...)}
}

// FailureDomains returns the rule's domains in a model.
func (r Rule) FailureDomains(m *model.Model) []model.NodeSet {
	if r.Domains.Len() > 0 {
		return r.Domains.Sets()
	}
	domains := make([]model.NodeSet, 0, m.NodeCount())
	for n := range m.Nodes() {
		domains = append(domains, model.SetOf(n))
	}
	return domains
}

// Check implements constraint.Constraint. It cannot be interrupted, as the function [Check] can.
func (r Rule) Check(t *plan.Timeline) error { return Check(context.Background(), r, t) }

// Degree implements constraint.Graded.
func (r Rule) Degree(t *plan.Timeline) int64 {
	found, _ := r.examine(context.Background(), t, everyLoss) // which so is finished
	return found.Degree(t)
}

// Describe implements constraint.Constraint.
func (r Rule) Describe(m *model.Model) string {
	switch domains := r.Domains.Sets(); len(domains) {
	case 0:
		return "failover(any node)"
	case 1:
		return "failover(" + constraint.ListNodes(m, domains[0].Elements()) + ")"
	default:
		return fmt.Sprintf("failover(any of %d domains)", len(domains))
	}
}

// Validate implements constraint.Validator.
func (r Rule) Validate(v *constraint.Validation) {
	v.NodeGroups(r.Domains)
	if vm, found := v.Model().VMAttributes().Outlier(Local, 0, 0, model.BoolKind); found {
		v.Failf("%w", model.BadAttribute(v.Model(), vm, Local, "a "+model.BoolKind.String()))
	}
}
