package solver

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/solver/internal/engine"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// describe words the reason of a conflict. Original is the refutation of the whole instance.
func (x *explainer) describe(c *Conflict, given []int, original *spec.Refutation) {
	indexes := slices.Concat(c.Indexes, given)
	slices.Sort(indexes)
	indexes = slices.Compact(indexes)
	p, refutation, subject := x.problem(indexes), original, int(original.Subject)
	if len(indexes) < len(x.inst.Constraints) {
		refutation, subject = x.refute(p, indexes, original)
	}
	// With no term about time, whatever has a short argument is about the placement.
	goal, placement := engine.AnyPlan, engine.Outcome{Refutation: refutation}
	if refutation.Claim == "" || p == nil || p.Timed() {
		placement = x.ask(p, engine.Placement)
	}
	c.Deadlock = placement.Feasible
	if placement.Refutation != nil {
		goal = engine.Placement
	}
	if refutation.Claim != "" {
		c.Reason = x.argument(c.Indexes, refutation, subject)
	} else {
		c.Reason = x.list(c.Indexes) + plural(len(c.Indexes), " cannot hold", " cannot hold together")
		if len(c.Indexes) == 0 {
			c.Reason = "the cluster cannot be repaired"
		}
		c.Reason += x.capacities(indexes, goal)
	}
	switch fault := x.faultUnderWay(c.Constraints); {
	case fault != nil && !refutation.UnderWay:
		c.advice = "the actions under way bring that about by themselves: " + fault.Error()
	case c.Deadlock:
		c.advice = x.obstacle(indexes)
	case placement.Refutation != nil && refutation.Claim == "":
		c.advice = "no final placement exists"
	}
}

// faultUnderWay returns what the actions under way break, of constraints that hold without them.
func (x *explainer) faultUnderWay(constraints []constraint.Constraint) (fault error) {
	busy := x.inst
	busy.Constraints, busy.Objective = constraints, nil
	idle := busy
	idle.UnderWay = nil
	panics(func() {
		if len(busy.UnderWay) > 0 && constraint.Verify(idle, idle.Baseline()) == nil {
			fault = constraint.Verify(busy, busy.Baseline())
		}
	})
	return fault
}

// refute returns the refutation of the constraints with these indexes, and the index of
// its subject. It falls back on that of the whole instance.
func (x *explainer) refute(p *spec.Problem, indexes []int, original *spec.Refutation) (_ *spec.Refutation, subject int) {
	switch r := x.ask(p, engine.AnyPlan).Refutation; {
	case r == nil:
		return original, int(original.Subject)
	case r.Subject == spec.NoOwner:
		return r, int(r.Subject)
	default:
		return r, indexes[r.Subject]
	}
}

// obstacle words why a placement that exists cannot be reached.
func (x *explainer) obstacle(indexes []int) string {
	const text = "a placement exists, but no safe order of actions reaches it"
	p := x.problem(indexes)
	if p != nil && p.HasDeadlines() && x.ask(p.WithoutDeadlines(), engine.AnyPlan).Feasible {
		if x.inst.MaxEnd > 0 {
			return fmt.Sprintf("%s in time (the plan may last %d s)", text, x.inst.MaxEnd)
		}
		return text + " in time"
	}
	if x.inst.StopOvers {
		return text
	}
	return text + " with one move for each VM (allowing stop-overs, as --stop-overs does, may help)"
}

// argument words a refutation that has a claim, as in "spread(a, b, c) needs 3 nodes; offline(n) leaves 2".
func (x *explainer) argument(conflict []int, r *spec.Refutation, subject int) string {
	text, others := r.Claim, conflict
	if subject != int(spec.NoOwner) {
		text = x.list([]int{subject}) + " " + text
		others = slices.DeleteFunc(slices.Clone(conflict), func(i int) bool { return i == subject })
	}
	// The constraints on nodes alone are those that take from the supply.
	var takers []int
	if r.Supply != "" {
		takers = slices.DeleteFunc(slices.Clone(others), func(i int) bool { return x.roles[i].NamesVM })
		others = slices.DeleteFunc(slices.Clone(others), func(i int) bool { return !x.roles[i].NamesVM })
	}
	if len(takers) > 0 {
		text += "; " + x.list(takers) + plural(len(takers), " leaves ", " leave ") + r.Supply
	} else if r.Supply != "" {
		text += "; it can count on " + r.Supply
		if subject == int(spec.NoOwner) {
			text = r.Claim + "; the nodes have " + r.Supply
		}
	}
	if len(others) > 0 {
		text += ", given " + x.list(others)
	}
	return text
}

// listed is how many constraints or capacities a reason names.
const listed = 8

func (x *explainer) list(indexes []int) string {
	var names []string
	for _, c := range x.constraints(indexes[:min(len(indexes), listed)]) {
		names = append(names, c.Describe(x.inst.Model))
	}
	return english.List(names, len(indexes)-len(names))
}

func plural(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}

// capacities names those that the conflict needs, found by lifting each in turn.
func (x *explainer) capacities(indexes []int, goal engine.Goal) string {
	p := x.problem(indexes)
	if p == nil {
		return ""
	}
	var needed []string
	for i, d := range p.Dimensions {
		if slices.Min(append([]int64{spec.Unlimited}, d.Capacity...)) == spec.Unlimited {
			continue
		}
		lifted := p.WithoutCapacity(i)
		switch outcome := x.ask(lifted, goal); {
		case outcome.Refutation != nil:
			p = lifted
		case outcome.Feasible || outcome.Steps > 0:
			needed = append(needed, d.Name+" ("+roomOf(p, d)+")")
		default:
			return "" // time is up
		}
	}
	if len(needed) == 0 {
		return ""
	}
	return " within the capacities of " + english.List(needed, 0)
}

// roomOf words the capacities of the nodes that may be online, as in "8 on n1, 16 on 4 nodes".
func roomOf(p *spec.Problem, d *spec.Dimension) string {
	nodes := map[int64][]spec.Node{}
	for _, n := range p.AllNodes {
		if p.Nodes[n].MayBeOn {
			nodes[d.Capacity[n]] = append(nodes[d.Capacity[n]], n)
		}
	}
	var parts []string
	for _, capacity := range slices.Sorted(maps.Keys(nodes))[:min(len(nodes), listed)] {
		where := plural(len(nodes[capacity]), p.NodeName(nodes[capacity][0]), fmt.Sprint(len(nodes[capacity]), " nodes"))
		parts = append(parts, fmt.Sprint(capacity, " on ", where))
	}
	return english.List(parts, len(nodes)-len(parts))
}
