package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/english"
)

// status adds the loads of a cluster, and its faults.
func (p *page) status(r *cluster.Report) *page {
	p.linef("%s", census(r.Nodes))
	rows := [][]string{append([]string{"NODE", "STATE", "VMS"}, upper(r.Measures)...)}
	shown := p.extremes(r.Measures, r.Nodes)
	for _, i := range shown {
		n := r.Nodes[i]
		row := []string{n.Name, n.State.String(), strconv.Itoa(n.VMs)}
		for _, measure := range r.Measures {
			row = append(row, bar(n, measure))
		}
		rows = append(rows, row)
	}
	p.table(rows)
	p.more(len(r.Nodes) - len(shown))
	if len(r.Measures) > 0 {
		p.paragraph()
		p.linef("The %s of the nodes that are up is %s.", r.Measures[0], span(r.Nodes, r.Measures[0]))
	}
	p.linef("Failover: %s.", r.Failover.Summary)
	p.list("Broken", r.Broken)
	if len(r.Broken) == 0 {
		p.linef("Nothing is broken.")
	}
	p.list("Notes", r.Notes)
	return p
}

// census returns a sentence such as "12 nodes (11 up, 1 cordoned) run 60 VMs."
func census(nodes []cluster.NodeStatus) string {
	var byState [cluster.Unreachable + 1]int
	vms := 0
	for _, n := range nodes {
		byState[n.State]++
		vms += n.VMs
	}
	var states []string
	for state, count := range byState {
		if count > 0 {
			states = append(states, fmt.Sprint(count, " ", cluster.NodeState(state)))
		}
	}
	return fmt.Sprintf("%s running on %s (%s).", english.Count(vms, "VM"), english.Count(len(nodes), "node"), strings.Join(states, ", "))
}

func (p *page) loadsBeforeAndAfter(r *cluster.Result) {
	if len(r.Measures) == 0 {
		return
	}
	first, others := r.Measures[0], r.Measures[1:]
	rows := [][]string{append([]string{"NODE", "VMS", strings.ToUpper(first) + " BEFORE", "AFTER"}, upper(others)...)}
	shown := p.extremes(r.Measures, r.Before, r.After)
	for _, i := range shown {
		before, after := r.Before[i], r.After[i]
		row := []string{before.Name, change(strconv.Itoa(before.VMs), strconv.Itoa(after.VMs)), bar(before, first), bar(after, first)}
		if before.State != cluster.Up || after.State != cluster.Up {
			row[0] += " (" + change(before.State.String(), after.State.String()) + ")"
		}
		for _, measure := range others {
			row = append(row, change(share(before, measure), share(after, measure)))
		}
		rows = append(rows, row)
	}
	p.table(rows)
	if left := len(r.Before) - len(shown); left > 0 {
		p.more(left)
		p.paragraph()
		p.linef("The %s of the nodes that are up was %s, and will be %s.", first, span(r.Before, first), span(r.After, first))
	}
}

// extremes returns the indexes of the nodes to list: all of a small cluster, and
// else the hottest and the coolest at each instant, the hottest at the last one first.
func (p *page) extremes(measures []string, instants ...[]cluster.NodeStatus) (shown []int) {
	all := make([]int, len(instants[0]))
	for i := range all {
		all[i] = i
	}
	if p.shown(len(all), listedNodes) == len(all) {
		return all
	}
	if len(measures) == 0 {
		return all[:listedNodes]
	}
	const each = 4
	var hotter func(i, j int) int
	for _, nodes := range instants {
		hotter = func(i, j int) int {
			return cmp.Or(cmp.Compare(nodes[j].Load[measures[0]], nodes[i].Load[measures[0]]), i-j)
		}
		on := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return !nodes[i].State.Online() })
		slices.SortFunc(on, hotter)
		shown = slices.Concat(shown, on[:min(each, len(on))], on[max(0, len(on)-each):])
	}
	slices.SortFunc(shown, hotter)
	return slices.Compact(shown)
}

// span words the lowest and the highest load of the nodes that are up.
func span(nodes []cluster.NodeStatus, measure string) string {
	low, high := math.Inf(1), 0.0
	for _, n := range nodes {
		if load, has := n.Load[measure]; has && n.State == cluster.Up {
			low, high = min(low, load), max(high, load)
		}
	}
	return fmt.Sprintf("from %s to %s", percentage(min(low, high)), percentage(high))
}

// percentage never rounds an overload down to 100%.
func percentage(load float64) string {
	if load > 1 {
		load = max(load, 1.01)
	}
	return fmt.Sprintf("%.0f%%", 100*load)
}

func share(n cluster.NodeStatus, measure string) string {
	if load, has := n.Load[measure]; has && n.State.Online() {
		return percentage(load)
	}
	return "-"
}

func bar(n cluster.NodeStatus, measure string) string {
	const cells = 10
	text := share(n, measure)
	if text == "-" {
		return text
	}
	full := int(math.Round(cells * min(n.Load[measure], 1)))
	return fmt.Sprintf("%s%s %4s", strings.Repeat("█", full), strings.Repeat("░", cells-full), text)
}

func change(before, after string) string {
	if before == after {
		return before
	}
	return before + " → " + after
}

func upper(texts []string) (uppers []string) {
	for _, text := range texts {
		uppers = append(uppers, strings.ToUpper(text))
	}
	return uppers
}
