// Package report draws a plan: as a summary and a timeline for a terminal, or
// as one self-contained HTML page. Names from the model stay text in both.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/plan"
)

// Report is a plan and what is known of it. Only Plan is required.
type Report struct {
	Plan *plan.Plan
	// Cost is the plan's, and no plan costs less than Bound.
	Cost, Bound constraint.Cost
	// Legend names the levels of those costs.
	Legend constraint.Legend

	// The rest is for the page alone.

	// Title names the plan, and Goal says in a few words what it is for, as in "Drain n2".
	Title, Goal string
	// Asked has what else was asked of the plan, such as its limits and its rules.
	Asked []string
	// Checked says what the plan was found valid for, and Warning what is wrong with it.
	// With neither, the page says that the plan has not been checked.
	Checked, Warning string
	// Changes says how the cluster that it was checked against differs from the plan's origin.
	Changes []string
	// Unresolved has the faults that the plan leaves, such as broken wishes. If it is
	// nil, and not just empty, the page says that they are unknown.
	Unresolved []string
	// Nodes and VMs have, by name, what the plan's model does not tell of them.
	Nodes map[string]Node
	VMs   map[string]VM
	// Units has those of the resources that are not plain counts, by name.
	Units map[string]Unit
	// Constraints let the page count what overbooking adds to a node's capacity, and tell
	// which VMs switch over together.
	Constraints []constraint.Constraint
}

// Node is what a report knows of a node besides the model.
type Node struct {
	// State is a word such as "cordoned".
	State string
	// Unreachable tells that a capacity of 0 means that it is not known.
	Unreachable bool
}

// VM is what a report knows of a VM besides the model.
type VM struct {
	// Restarts tells that a migration restarts it, and LocalDisk has the bytes of disk that one copies.
	Restarts  bool
	LocalDisk int64
}

// Unit says what an amount of 1 of a resource stands for.
type Unit struct {
	// Scale is that quantity, such as 0.001 for thousandths of a core.
	Scale float64
	// Bytes tells that it is a number of bytes.
	Bytes bool
}

// gap says how far the cost is from the bound, at the first level where they differ.
func (r Report) gap() string {
	if len(r.Cost) == 0 || len(r.Bound) != len(r.Cost) {
		return ""
	}
	for i, cost := range r.Cost {
		if cost > r.Bound[i] && r.Bound[i] <= 0 {
			return "not proved optimal" // such a bound says nothing of the plan
		}
		if cost > r.Bound[i] {
			percent := 100 * float64(cost-r.Bound[i]) / max(1, float64(cost))
			bound := strconv.FormatInt(r.Bound[i], 10)
			if len(r.Legend.Levels) == len(r.Cost) {
				bound = r.Legend.Levels[i].Amount(r.Bound[i])
			}
			return fmt.Sprintf("gap %.1f%% to the bound of %s", max(percent, 0.1), bound)
		}
	}
	return "optimal"
}

// family is a colour that several kinds of actions share.
type family string

const (
	moving    family = "move"
	starting  family = "start"
	stopping  family = "stop"
	powering  family = "power"
	resizing  family = "resize"
	servicing family = "service"
)

const lastKind = plan.MaintainNode

func describeKind(k plan.Kind) (noun string, f family) {
	kind := [...]struct {
		noun string
		family
	}{
		plan.BootNode:     {"node boot", powering},
		plan.ShutdownNode: {"node shutdown", powering},
		plan.ForgeVM:      {"VM creation", starting},
		plan.BootVM:       {"VM boot", starting},
		plan.ResumeVM:     {"VM resumption", starting},
		plan.ShutdownVM:   {"VM shutdown", stopping},
		plan.SuspendVM:    {"VM suspension", stopping},
		plan.KillVM:       {"VM removal", stopping},
		plan.MigrateVM:    {"migration", moving},
		plan.Allocate:     {"allocation", resizing},
		plan.MaintainNode: {"maintenance step", servicing},
	}[min(k, lastKind)]
	return kind.noun, kind.family
}

// tally is the actions of one kind.
type tally struct {
	label   string // "3 migrations"
	family  family
	actions []*plan.Action
}

// tallies returns the kinds that the plan has, the commonest first.
func tallies(p *plan.Plan) []tally {
	var byKind [lastKind + 1][]*plan.Action
	for i := range p.Actions {
		kind := min(p.Actions[i].Kind, lastKind)
		byKind[kind] = append(byKind[kind], &p.Actions[i])
	}
	var all []tally
	for kind, actions := range byKind {
		if noun, f := describeKind(plan.Kind(kind)); actions != nil {
			all = append(all, tally{english.Count(len(actions), noun), f, actions})
		}
	}
	slices.SortStableFunc(all, func(a, b tally) int { return cmp.Compare(len(b.actions), len(a.actions)) })
	return all
}
