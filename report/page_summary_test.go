package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
	"github.com/reseat-go/reseat/view"
)

func checkVerdict(t *testing.T, b *browser) {
	p := drain(t, "")
	b.open(t, report.Report{Plan: p})
	assert.Contains(t, b.text("#verdict"), "Not checked.")
	assert.Contains(t, b.text("#overloads"), "The plan ends each of these overloads, and causes none. old: mem 160% before, 0% after")
	assert.Equal(t, "What was asked The plan does not say.", b.text("#asked"))
	assert.Contains(t, b.text("#unresolved"), "known only of a plan that was found valid")

	p.Reasons = []plan.Reason{{Text: "old is to be off"}, {Cause: plan.ForAction, Index: 2}, {Cause: plan.ForAction}, {Cause: plan.ForAction}, {}}
	r := report.Report{
		Plan: p, Goal: "Drain old", Asked: []string{"1", "2", "3", "4", "5", "6", "7"}, Checked: "It is safe.", Unresolved: []string{},
		Cost: constraint.Cost{26}, Bound: constraint.Cost{26}, Legend: constraint.Instance{Model: p.Origin}.Legend(),
	}
	b.open(t, r)
	assert.Equal(t, "Drain old", b.text("h1"))
	assert.Equal(t, "Checked. It is safe.", b.text("#verdict"))
	assert.Equal(t, "What stays broken No rule and no wish.", b.text("#unresolved"))
	b.click("#asked .more")
	assert.Equal(t, "What was asked Drain old. 1 2 3 4 5 6 7 Outcome: sum of end times 26 s; optimal", b.text("#asked"))
	assert.Equal(t, []string{"", "gives web a host", "lets old shut down", "lets old shut down", "old is to be off"}, b.texts("#actions td:last-child"))
	b.click(`.bar[title^="migrate db"]`)
	assert.Equal(t, "lets old shut down", b.text("#panel .why"))

	r.Warning, r.Unresolved = "the plan is stale", []string{"a wish is broken"}
	b.open(t, r)
	assert.Equal(t, "Failed the check: the plan is stale", b.text("#verdict"))
	assert.Equal(t, "What stays broken a wish is broken", b.text("#unresolved"))
}

// The plan's own figures have no overload, which must not pass for a denial of the banner.
func checkChangedCluster(t *testing.T, b *browser) {
	b.open(t, report.Report{Plan: large(3), Warning: "node#1 would be overloaded", Changes: []string{"vm#7 has 120 mem, and had 12"}})
	assert.Equal(t, "vm#7 has 120 mem, and had 12", b.text("#changes li"))
	assert.Contains(t, b.text("#changes"), "do not count these changes")
	assert.Equal(t, "None, at any instant of the plan, if the cluster were still as it was.", b.text("#overloads p"))
}

// Two full nodes trade their VMs, and so each holds both for a while.
func checkOverloadsMidway(t *testing.T, b *browser) {
	m := oneEach(2, view.NewResource("mem", 4, 3))
	b.open(t, report.Report{Plan: &plan.Plan{Origin: m, Actions: []plan.Action{migration(0, 0, 1, 0, 9), migration(1, 1, 0, 2, 9)}}})
	assert.Equal(t, "Overloaded 0, 2 midway", b.text("#figures div:last-child"))
	assert.Equal(t, []string{
		"node#0: mem 75% before, 150% at 2 s, 75% after",
		"node#1: mem 75% before, 150% at 0 s, 75% after",
	}, b.texts("#overloads li"))
	assert.Contains(t, b.text(".range"), "Highest midway 150%")
}

// A node with no action, far down the list, is just past the capacity of a resource that has no column.
func checkHiddenOverload(t *testing.T, b *browser) {
	p := large(100)
	p.Actions, p.Dependencies = p.Actions[:50], nil
	disk := view.NewResource("disk", 1000, 0)
	disk.SetConsumption(6*90, 1001)
	disk.SetConsumption(6*91, 999)
	p.Origin.Attach(disk)
	b.open(t, report.Report{Plan: p})
	assert.NotContains(t, b.texts("#heading .load"), "disk")
	assert.Equal(t, "node#90: disk 100.1% before, 100.1% after", b.text("#overloads li"))
	assert.Equal(t, "52 of 100 nodes", b.text("#shown"))

	b.click("#figures button")
	assert.Equal(t, "node#90 overloaded", b.text("#lines .name"))
	assert.True(t, b.inSight("#lines .name"))
	b.click("#overloads button")
	assert.Contains(t, b.text("#panel"), "disk 1001 of 1000 100.1% before: 1 too much")
	b.lookUp("node#91")
	assert.Empty(t, b.texts("#panel .over"))
}

func checkNoOverload(t *testing.T, b *browser) {
	p := drain(t, "")
	p.Origin.Attach(view.NewUsage("usage.cpu", 10, 8))
	b.open(t, report.Report{Plan: p, Constraints: []constraint.Constraint{constraint.Overbook(0, "mem", 2)}})
	assert.Equal(t, []string{"160% → 0%", "80% → 0%"}, b.texts("#lines .caption")[:2])
	assert.Equal(t, []string{"usage.cpu measured, and no limit", "mem"}, b.texts("figure h3"))
	assert.Equal(t, "Overloaded 0", b.text("#figures div:last-child"))
	assert.Empty(t, b.texts(".over"))

	b.open(t, report.Report{Plan: &plan.Plan{Origin: oneEach(2, view.NewResource("mem", 0, 1))}, Nodes: map[string]report.Node{"node#0": {Unreachable: true}}})
	assert.Equal(t, "node#1: mem no room before, no room after", b.text("#overloads li"))
}

// Every other node gives one of its three VMs to the next, which has one.
func checkPlots(t *testing.T, b *browser) {
	balance := func(nodes int) report.Report {
		p := &plan.Plan{Origin: oneEach(nodes, view.NewResource("mem", 1000, 332))}
		for n := model.Node(0); int(n) < nodes; n += 2 {
			p.Origin.AddRunningVM(n)
			p.Actions = append(p.Actions, migration(p.Origin.AddRunningVM(n), n, n+1, 0, 5))
		}
		return report.Report{Plan: p}
	}
	const figures = "Highest 99% → 66% Median 66% Lowest 33% → 66%"

	b.open(t, balance(4))
	assert.Equal(t, figures, b.text(".range"))
	assert.Equal(t, []string{"node#0", "node#1", "node#2", "node#3"}, b.texts(".axis span"))
	assert.Equal(t, []any{996.0, 332.0, 996.0, 332.0, 664.0, 664.0, 664.0, 664.0},
		b.on(".plot svg", "[...e.children].map((bar) => Math.round(1000 * bar.getBBox().height))"))
	b.click(".plot rect:nth-child(2)")
	assert.Equal(t, "node#1", b.text("#panel h3"))

	b.open(t, balance(1000))
	assert.Equal(t, figures, b.text(".range"))
	assert.Equal(t, []any{true, false}, b.on(".plot .before", "[499.5, 500.5].map((x) => e.isPointInFill({ x, y: 0.5 }))"), "half of the nodes were over 50%")
	assert.Equal(t, []any{1000.0, 0.0}, b.on(".plot .after", "[e.getBBox().width, e.getBBox().height]"), "all end level")
}

func checkUnits(t *testing.T, b *browser) {
	m := oneEach(2, view.NewResource("mem", 256<<10, 1536), view.NewUsage("usage.cpu", 32_000, 2500))
	moving := migration(0, 0, 1, 0, 130)
	moving.UnderWay = true
	b.open(t, report.Report{
		Plan:  &plan.Plan{Origin: m, Actions: []plan.Action{moving}},
		Units: map[string]report.Unit{"mem": {Scale: 1 << 20, Bytes: true}, "usage.cpu": {Scale: 0.001}},
		Nodes: map[string]report.Node{"node#0": {State: "cordoned"}},
		VMs:   map[string]report.VM{"vm#0": {Restarts: true, LocalDisk: 2 << 40}},
	})
	assert.Equal(t, "Actions 1 VMs moved 1 1.5 GiB mem Restarted 1 Length 2 min 10 s Nodes online 2 Overloaded 0", b.text("#figures"))
	assert.Equal(t, "0 migrate vm#0 from node#0 to node#1 node#0 node#1 1.5 GiB mem, 2 TiB local disk under way 2 min 10 s the move restarts it", b.text("#actions tbody tr"))
	assert.Equal(t, "node#0 cordoned", b.text(".line:first-child .name:has(small)"))
	assert.Len(t, b.texts(".bar.under-way"), 2)
	b.lookUp("node#1")
	assert.Contains(t, b.text("#panel"), "mem 1.5 GiB → 3 GiB of 256 GiB usage.cpu 2.5 → 5 of 32")
}
