package constraint

import (
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Dependencies verifies a plan, and returns what Verdict.Dependencies does.
func Dependencies(inst Instance, p *plan.Plan) ([][]int, error) {
	verdict, err := Judge(inst, p)
	if err != nil {
		return nil, err
	}
	return verdict.Dependencies(), nil
}

// Dependencies returns, for each action, the indexes of those that must end
// before it starts. Any run that respects them, however long its actions take,
// keeps the capacities of nodes and network, and every constraint and granted
// wish but NoDelay, Sync and Deadline, which need a clock. It raises the degree of no
// continuous constraint that is kept or wished for.
func (v *Verdict) Dependencies() [][]int {
	t := v.Timeline
	if len(t.Actions()) == 0 {
		return [][]int{}
	}
	o := plan.NewOrderings(t)
	for channel, limit := range v.traffic.limits {
		o.Within(v.traffic.usages.At(channel), limit)
	}
	for _, c := range v.inst.Constraints {
		order(c, t, o)
	}
	return o.Dependencies()
}

func order(c Constraint, t *plan.Timeline, o *plan.Orderings) {
	if rule, ok := c.(Orderer); ok {
		rule.Order(t, o)
	} else if isContinuous(c) {
		o.Keep(actionsInScope(c, t))
	}
}

// orderByDegree is order for a constraint that the plan may break. Actions that keep
// their order never overlap more than planned, and so never raise its degree.
func orderByDegree(c Constraint, t *plan.Timeline, o *plan.Orderings) {
	_, graded := c.(Graded)
	switch kept, wraps := c.(KeepRule); {
	case wraps:
		orderByDegree(kept.Constraint, t, o)
	case c.Check(t) == nil:
		order(c, t, o)
	case graded && judgesEveryInstant(c):
		o.Keep(actionsInScope(c, t))
	}
}

func judgesEveryInstant(c Constraint) bool {
	switch c.(type) {
	case SerializeRule, ConcurrentMigrationsRule:
		return true
	default:
		return isContinuous(c)
	}
}

func actionsInScope(c Constraint, t *plan.Timeline) (indexes []int) {
	var vms model.VMSet
	var nodes model.NodeSet
	scoped, narrow := c.(Scoped)
	if narrow {
		vms, nodes = scoped.Scope()
	}
	actions := t.Actions()
	for i := range actions {
		vm, onVM := t.Subject(i)
		inScope := !narrow || onVM && vms.Contains(vm) || !onVM && nodes.Contains(actions[i].Node)
		if onVM && !inScope && nodes.Len() > 0 {
			inScope = nodes.Contains(t.Origin().Host(vm))
			for n := range t.Hosts(vm) {
				inScope = inScope || nodes.Contains(n)
			}
		}
		if inScope {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
