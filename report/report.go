// Package report draws a plan: as a summary and a timeline for a terminal, or
// as one self-contained HTML page. Names from the model stay text in both.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
)

// Report is a plan and what is known of it. Only Plan is required.
type Report struct {
	Plan *plan.Plan
	// Cost is the plan's, and no plan costs less than Bound.
	Cost, Bound constraint.Cost
	// Legend names the levels of those costs.
	Legend constraint.Legend

	// Title heads the page.
	Title string
	// Warning stands out at the top of the page.
	Warning string
	// Constraints let the page count what overbooking adds to a node's capacity.
	Constraints []constraint.Constraint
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
	moving   family = "move"
	starting family = "start"
	stopping family = "stop"
	powering family = "power"
	resizing family = "resize"
)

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
	}[min(k, plan.Allocate)]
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
	var byKind [plan.Allocate + 1][]*plan.Action
	for i := range p.Actions {
		kind := min(p.Actions[i].Kind, plan.Allocate)
		byKind[kind] = append(byKind[kind], &p.Actions[i])
	}
	var all []tally
	for kind, actions := range byKind {
		if noun, f := describeKind(plan.Kind(kind)); actions != nil {
			all = append(all, tally{count(len(actions), noun), f, actions})
		}
	}
	slices.SortStableFunc(all, func(a, b tally) int { return cmp.Compare(len(b.actions), len(a.actions)) })
	return all
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
