package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/english"
)

// result adds a job's plan, the loads before and after it, and what it leaves broken.
func (p *page) result(c *cluster.Cluster, r *cluster.Result) {
	p.actions(c, r.Actions)
	if len(r.Actions) > 0 {
		p.loadsBeforeAndAfter(r)
	}
	p.remarks(r)
}

// remarks adds what a plan leaves broken, and its notes.
func (p *page) remarks(r *cluster.Result) {
	p.list("Unresolved", r.Unresolved)
	notes := r.Notes
	if r.Solved != nil && r.Solved.Interrupted {
		notes = append(slices.Clip(notes), "the search was cut short: this is the best plan that it found")
	}
	p.list("Notes", notes)
}

// actions adds a summary of a plan, and its table.
func (p *page) actions(c *cluster.Cluster, actions []cluster.Action) {
	p.paragraph()
	if len(actions) == 0 {
		p.linef("Nothing to do.")
		return
	}
	vms := vmsByName(c)
	p.linef("%s", planSummary(c, actions, vms))
	rows := [][]string{{"ACTION", "FROM", "TO", "SIZE", "STARTS", "TAKES", "WHY"}}
	shown := p.shown(len(actions), listedActions)
	for _, a := range actions[:shown] {
		size, why := "", a.Why
		if vm := vms[a.VM]; vm != nil {
			size = c.FormatSize(vm)
			if vm.Restarts && a.Action == cluster.Migrate {
				why += "; the move restarts it"
			}
		}
		starts := "now"
		if a.Start > 0 {
			starts = "+" + duration(a.Start)
		}
		rows = append(rows, []string{string(a.Action) + " " + cmp.Or(a.VM, a.Node), a.From, a.To, size, starts, duration(a.End - a.Start), why})
	}
	p.table(rows)
	p.more(len(actions) - shown)
}

func vmsByName(c *cluster.Cluster) map[string]*cluster.VM {
	vms := make(map[string]*cluster.VM, len(c.VMs))
	for i := range c.VMs {
		vms[c.VMs[i].Name] = &c.VMs[i]
	}
	return vms
}

func planSummary(c *cluster.Cluster, actions []cluster.Action, vms map[string]*cluster.VM) string {
	var verbs []cluster.Verb
	var copied int64
	counts, length := map[cluster.Verb]int{}, 0
	for _, a := range actions {
		counts[a.Action]++
		if counts[a.Action] == 1 {
			verbs = append(verbs, a.Action)
		}
		if vm := vms[a.VM]; vm != nil && a.Action == cluster.Migrate {
			copied += c.Copied(vm)
		}
		length = max(length, a.End)
	}
	nouns := map[cluster.Verb]string{
		cluster.Migrate: "migration", cluster.Start: "VM start", cluster.Boot: "node boot",
		cluster.Shutdown: "node shutdown", cluster.Maintain: "maintenance step",
	}
	var parts []string
	for _, verb := range verbs {
		part := english.Count(counts[verb], cmp.Or(nouns[verb], string(verb)+" action"))
		if verb == cluster.Migrate && copied > 0 {
			part += fmt.Sprintf(" (%s)", cluster.RoundBytes(copied))
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("%s, in about %s.", strings.Join(parts, ", "), duration(length))
}

// refusal adds why a job has no plan.
func (p *page) refusal(r *cluster.Refusal, hasPartial bool) *page {
	p.linef("%s", r.Reason)
	p.items(r.Conflict)
	groups := stuckAlike(r.Stuck)
	shown := p.shown(len(groups), listedStuck)
	for _, group := range groups[:shown] {
		p.stuck(group)
	}
	p.more(len(slices.Concat(groups[shown:]...)))
	if len(r.Stuck) > 0 && hasPartial {
		p.paragraph()
		p.linef("--partial moves the VMs that can leave.")
	}
	if errors.Is(r, context.DeadlineExceeded) {
		p.linef("A longer --timeout may decide it.")
	}
	return p
}

// stuckAlike groups the VMs that have the same obstacles and remedy, the largest group first.
func stuckAlike(stuck []cluster.Stuck) (groups [][]cluster.Stuck) {
	indexes := map[[2]string]int{}
	for _, s := range stuck {
		key := [2]string{s.Why, s.Remedy}
		if _, known := indexes[key]; !known {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], s)
	}
	slices.SortStableFunc(groups, func(a, b []cluster.Stuck) int { return len(b) - len(a) })
	return groups
}

// stuck adds what stops some VMs that are stuck alike.
func (p *page) stuck(group []cluster.Stuck) {
	first := group[0]
	subject, advice := first.VM, "It would help to"
	if len(group) > 1 {
		var names []string
		for _, s := range group[:p.shown(len(group), listedNames)] {
			names = append(names, s.VM)
		}
		subject, advice = "Each of "+strings.Join(names, ", "), "For any one of them, it would help to"
		if left := len(group) - len(names); left > 0 {
			subject += fmt.Sprintf(" and %d more", left)
		}
	}
	if !slices.ContainsFunc(group, func(s cluster.Stuck) bool { return s.Node != first.Node }) {
		subject += ", on " + first.Node
	}
	p.paragraph()
	p.linef("%s: %s.", subject, first.Why)
	if first.Remedy != "" {
		p.linef("  %s %s.", advice, first.Remedy)
	}
}

func refusalSentences(r *cluster.Refusal) []string {
	sentences := append([]string{r.Reason}, r.Conflict...)
	for _, s := range r.Stuck {
		sentences = append(sentences, fmt.Sprintf("%s cannot leave %s: %v", s.VM, s.Node, s))
	}
	return sentences
}

// stale adds why a plan must not run.
func (p *page) stale(e *cluster.StaleError) *page {
	p.linef("%v", e)
	p.list("Since it was made", e.Changes)
	return p
}
