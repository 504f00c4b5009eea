package plan

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
)

// Cause is the sort of thing that an action is for.
type Cause uint8

// The causes.
const (
	ForConstraint Cause = iota // the constraint at Index would be broken
	ForWish                    // the wish at Index would cost more
	ForOverload                // the node that the VM leaves would end overloaded
	ForAction                  // the action at Index could not take place
	ForObjective               // the level of the cost at Index would be higher
	WasUnderWay                // the action began before the plan was made
)

// String returns the cause's id in JSON.
func (c Cause) String() string {
	ids := [...]string{"constraint", "wish", "overload", "action", "objective", "underWay"}
	if int(c) >= len(ids) {
		return fmt.Sprintf("Cause(%d)", c)
	}
	return ids[c]
}

// Reason says what would go wrong if an action were left out of its plan.
type Reason struct {
	Cause Cause
	// Index is that of a constraint, an action or a level of the cost, as Cause says.
	Index int
	// Subject is the constraint, the overloaded resource or the level of the cost.
	// It is described only on demand, since most reasons of a large plan are never read.
	Subject Subject
	// Text, unless it is empty, is what Why returns.
	Text string
}

// Subject is anything that can describe itself in a model's names.
type Subject interface {
	Describe(m *model.Model) string
}

// Name is a Subject that has the same name in every model.
type Name string

// Describe implements Subject.
func (n Name) Describe(*model.Model) string { return string(n) }

// Why returns the reason for an action in the origin's names, such as "required by
// offline(n2)" or "makes room for web-1". It is empty if the plan has no reasons.
func (p *Plan) Why(action int) string {
	if action >= len(p.Reasons) {
		return ""
	}
	r, a, m := &p.Reasons[action], &p.Actions[action], p.Origin
	switch {
	case r.Text != "":
		return r.Text
	case r.Cause == WasUnderWay:
		return "already under way"
	case r.Cause == ForAction:
		return enabling(m, a, &p.Actions[r.Index])
	case r.Subject == nil:
		return ""
	case r.Cause == ForWish:
		return "serves " + r.Subject.Describe(m)
	case r.Cause == ForOverload:
		return "relieves an overload of " + r.Subject.Describe(m)
	case r.Cause == ForObjective:
		return "lowers the " + r.Subject.Describe(m)
	default:
		return "required by " + r.Subject.Describe(m)
	}
}

// enabling words what an action does for a later one.
func enabling(m *model.Model, a, later *Action) string {
	switch {
	case later.Kind == ShutdownNode:
		return "lets " + m.NodeName(later.Node) + " shut down"
	case later.Kind.OnNode():
		return "lets " + m.NodeName(later.Node) + " boot"
	case a.Kind.OnNode():
		return "gives " + m.VMName(later.VM) + " a host"
	case a.Kind == MigrateVM && later.Kind == MigrateVM && a.VM == later.VM:
		return "stops over on its way to " + m.NodeName(later.To)
	case later.Kind == Allocate:
		return "makes room for " + m.VMName(later.VM) + " to grow"
	default:
		return "makes room for " + m.VMName(later.VM)
	}
}
