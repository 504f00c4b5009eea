package report_test

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
)

// TestPage has every check of the page share one browser, which is slow to start.
func TestPage(t *testing.T) {
	b := startBrowser(t)
	for _, c := range []struct {
		name  string
		check func(*testing.T, *browser)
	}{
		{"what was asked and checked", checkVerdict},
		{"a cluster that has changed", checkChangedCluster},
		{"overloads midway", checkOverloadsMidway},
		{"overloads are never hidden", checkHiddenOverload},
		{"overbooking, usages and unknown capacities", checkNoOverload},
		{"loads before and after", checkPlots},
		{"units and states", checkUnits},

		{"chart", checkChart},
		{"keyboard", checkKeyboard},
		{"the chain under Sync", checkSyncChain},
		{"a long migration", checkLongMigration},
		{"long names", checkLongNames},
		{"contrast", checkContrast},
		{"phone", checkPhone},
		{"waves", checkWaves},

		{"search", checkSearch},
		{"VMs that do not run or are copied", checkUnusualVMs},
		{"30,000 VMs", checkLargeCluster},

		{"sorting and copying", checkTable},
		{"printing", checkPrinting},

		{"names stay text", checkNamesStayText},
		{"names hide and reverse nothing", checkNamesArePrintable},
		{"no host", checkNoHost},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, b) })
	}
}

func checkNamesStayText(t *testing.T, b *browser) {
	const markup = `</script></title><!--<b id="x">&amp;'</b>`
	b.open(t, report.Report{
		Plan: drain(t, markup), Title: markup, Goal: markup, Warning: markup,
		Asked: []string{markup}, Changes: []string{markup}, Unresolved: []string{markup}, Nodes: map[string]report.Node{"idle" + markup: {State: markup}},
	})
	b.lookUp("idle")
	assert.Equal(t, []string{markup, markup, markup, markup, "idle" + markup}, b.texts("h1, #asked li, #changes li, #unresolved li, #panel h3"))
	assert.Equal(t, "Failed the check: "+markup, b.text("#verdict"))
	assert.Empty(t, b.texts("b"))
	assert.Zero(t, b.eval(`performance.getEntriesByType("resource").length`), "the page loads nothing")
}

// A browser would show the rest of "migrate db from old to fresh" backwards.
func checkNamesArePrintable(t *testing.T, b *browser) {
	const reverse = "\u202e"
	p, texts := drain(t, reverse), []string{reverse}
	p.Reasons = slices.Repeat([]plan.Reason{{Text: reverse}}, len(p.Actions))
	b.open(t, report.Report{Plan: p, Title: reverse, Goal: reverse, Checked: reverse, Asked: texts, Changes: texts, Unresolved: texts})
	b.lookUp(`db\u202e`)
	assert.Equal(t, `migrate db\u202e from old\u202e to fresh\u202e`, b.text(".entry span"))
	assert.NotContains(t, b.on("html", "e.textContent"), reverse)
}

func checkNoHost(t *testing.T, b *browser) {
	m := model.New()
	b.open(t, report.Report{Plan: &plan.Plan{Origin: m}})
	assert.Equal(t, "Nothing to do", b.text("#panel h3"))

	m.VMAttributes().Set(0, "template", model.String("small"))
	b.open(t, report.Report{Plan: &plan.Plan{Origin: m, Actions: []plan.Action{{Kind: plan.ForgeVM, VM: m.NewVM(), End: 1}}}})
	assert.Equal(t, "No host", b.text("#lines .name"))
	b.lookUp("vm#0")
	assert.Contains(t, b.text("#panel"), "It is yet to be created, and ends not running.")
}

func TestPageNeedsAPlanThatApplies(t *testing.T) {
	p := drain(t, "")
	p.Actions[2].From = 2
	require.ErrorContains(t, report.Report{Plan: p}.WriteHTML(io.Discard), "web")

	p = roll()
	p.Actions[1].Node = 1
	require.ErrorContains(t, report.Report{Plan: p}.WriteHTML(io.Discard), "is still running there")
}
