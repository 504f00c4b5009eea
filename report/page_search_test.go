package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
)

func checkSearch(t *testing.T, b *browser) {
	b.open(t, report.Report{Plan: drain(t, "")})
	b.search("nobody")
	assert.Equal(t, "No node or VM has such a name.", b.text("#empty"))
	b.press("Tab")
	b.search(" DB")
	assert.Equal(t, "2 of 3 nodes", b.text("#shown"))
	assert.Equal(t, "1 of 5 actions match the search", b.text("#listed"))
	assert.Equal(t, []string{"db → fresh", "db ← old"}, b.texts(".bar:not(.faded)"))
	b.press("Enter")
	assert.Contains(t, b.text("#panel"), "db It is running on old, and ends running on fresh.")
	assert.Equal(t, []string{"migrate db from old to fresh"}, b.texts(".entry span"))
}

func checkUnusualVMs(t *testing.T, b *browser) {
	m := oneEach(2)
	m.AddReadyVM()
	m.AddSleepingVM(1)
	m.VMAttributes().Set(0, "template", model.String("small"))
	m.VMAttributes().Set(0, "clone", model.Bool(true))
	fresh := m.NewVM()
	b.open(t, report.Report{Plan: &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.ForgeVM, VM: fresh, End: 3},
		{Kind: plan.BootVM, VM: fresh, Node: 1, Start: 3, End: 5, Pre: []plan.Event{{Kind: plan.SubstituteEvent, VM: 0, NewVM: fresh}}},
		{Kind: plan.ShutdownVM, VM: 0, Node: 0, Start: 5, End: 6},
	}}})

	b.lookUp("vm#2")
	assert.Contains(t, b.text("#panel"), "vm#2 It is not running.")
	assert.Empty(t, b.text("#empty"))
	b.lookUp("vm#3")
	assert.Contains(t, b.text("#panel"), "vm#3 It is sleeping on node#1.")
	for _, name := range []string{"vm#4", "vm#0"} {
		b.lookUp(name)
		assert.Contains(t, b.text("#panel"), "vm#0 It is running on node#0, and ends running on node#1. It is re-instantiated, as vm#4.")
		assert.Equal(t, []string{"node#0", "node#1", "No host"}, b.texts("#lines .name span"))
		assert.Len(t, b.texts(".entry"), 3)
	}
}

func checkLargeCluster(t *testing.T, b *browser) {
	p := large(5000)
	p.Origin.SetRunning(14389, 0) // ahead of vm#1438, whose name is a part of its own
	b.open(t, report.Report{Plan: p})
	assert.Less(t, b.eval(`document.querySelectorAll("*").length`), 6000.0, "only what is in sight is drawn")
	b.on("#chart", "e.focus()")
	b.press("End")
	assert.Contains(t, b.texts("#lines .name span"), "node#4999")

	b.lookUp("vm#1438")
	assert.Contains(t, b.text("#panel"), "vm#1438 It is running on node#239.")
	b.lookUp("NODE#49")
	assert.Equal(t, "node#49", b.text("#panel h3"))
}
