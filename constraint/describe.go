package constraint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// ListVMs names VMs for a description. It cuts a long list short.
func ListVMs(m *model.Model, vms []model.VM) string { return list(vms, m.VMName) }

// ListNodes names nodes for a description. It cuts a long list short.
func ListNodes(m *model.Model, nodes []model.Node) string { return list(nodes, m.NodeName) }

func list[T any](items []T, name func(T) string) string {
	const longest, shown = 6, 4
	var names []string
	for i, item := range items {
		if len(items) > longest && i == shown {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(items)-shown)
		}
		names = append(names, name(item))
	}
	return strings.Join(names, ", ")
}

func braces[E model.Element](set model.Set[E], name func(E) string) string {
	return "{" + list(set.Elements(), name) + "}"
}

func listGroups[E model.Element](groups model.Groups[E], name func(E) string) string {
	return list(groups.Sets(), func(set model.Set[E]) string { return braces(set, name) })
}

func call(name string, arguments ...string) string {
	return name + "(" + strings.Join(slices.DeleteFunc(arguments, func(s string) bool { return s == "" }), ", ") + ")"
}

// name returns a constraint's name, with its mode if that is not the usual one.
func (m Mode) name(name string, usual Mode) string {
	switch {
	case m == usual:
		return name
	case m.Continuous:
		return "continuous " + name
	default:
		return "discrete " + name
	}
}

// When returns a time of a plan for a message: "at the start", "at 3 s" or "at the end".
func When(time int) string {
	switch time {
	case plan.Before:
		return "at the start"
	case plan.Forever:
		return "at the end"
	default:
		return fmt.Sprintf("at %d s", time)
	}
}

// since is When a fault that begins at that time is judged in this mode.
func (m Mode) since(time int) string {
	if !m.Continuous {
		time = plan.Forever
	}
	return When(time)
}

// where tells of a stay that the mode judges.
func (m Mode) where(t *plan.Timeline, s plan.Stay) string {
	return fmt.Sprintf("%s is on %s %s", t.Origin().VMName(s.VM), t.Origin().NodeName(s.Node), m.since(s.From))
}
