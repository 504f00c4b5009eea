package report_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
)

func TestPage(t *testing.T) {
	b := startBrowser(t)

	t.Run("chart", func(t *testing.T) {
		b.open(t, report.Report{Plan: drain(t, ""), Cost: constraint.Cost{26}})
		assert.Equal(t, []string{"5", "10 s", "2", "1 → 0", "26 "}, b.texts("#figures dd"))
		assert.Equal(t, []string{"160% → 0%", "0% → 50%", "25% → 13%"}, b.texts("#lines .caption"))
		assert.Equal(t, []string{"web → fresh", "node shutdown", "db → fresh", "node boot", "web ← old", "db ← old", ""}, b.texts(".bar"))
		assert.InDelta(t, 0.8, b.eval(`{ const bar = document.querySelectorAll(".bar")[1]; bar.offsetLeft / bar.parentNode.offsetWidth }`), 0.01)
		assert.Equal(t, []string{"boot fresh", "migrate db from old to fresh", "shut down old"}, b.texts(".entry span"))
		assert.Zero(t, b.eval(`performance.getEntriesByType("resource").length`))

		b.eval(`document.querySelectorAll(".bar")[2].click()`)
		assert.Equal(t, []string{"migrate db from old to fresh"}, b.texts("h2"))
	})

	t.Run("an allocation as a bar ends", func(t *testing.T) {
		p := drain(t, "")
		p.Actions = append(p.Actions, plan.Action{Kind: plan.Allocate, Start: 8, End: 8, VM: 2, Node: 2, Resource: "mem", Amount: 8})
		p.Actions[3].To = 2 // and arrives at 8
		p.Dependencies = nil
		b.open(t, report.Report{Plan: p})
		assert.Len(t, b.texts(".bar.instant"), 2)
	})

	t.Run("keyboard", func(t *testing.T) {
		b.open(t, report.Report{Plan: drain(t, "")})
		b.press("ArrowDown", "ArrowDown")
		assert.Equal(t, []string{"fresh"}, b.texts("h2"))
		b.press("ArrowUp", "ArrowRight", "ArrowRight", "ArrowRight")
		assert.Equal(t, []string{"shut down old"}, b.texts("h2"))
		assert.Equal(t, []string{"migrate web from old to fresh", "migrate db from old to fresh"}, b.texts(".entry span"))
		assert.Len(t, b.texts("#links path"), 2)
		b.press("Tab", "Tab", "Enter")
		assert.Equal(t, []string{"migrate db from old to fresh"}, b.texts("h2"))
		b.press("Escape")
		assert.Equal(t, []string{"old"}, b.texts("h2"))
	})

	t.Run("search", func(t *testing.T) {
		b.open(t, report.Report{Plan: drain(t, "")})
		b.search("nobody")
		assert.Equal(t, []string{"No node or VM has such a name."}, b.texts("#empty:not([hidden])"))
		b.press("Tab")
		b.search(" DB")
		assert.Equal(t, []string{"2 of 3 nodes"}, b.texts("#shown"))
		assert.Equal(t, []string{"db → fresh", "db ← old"}, b.texts(".bar:not(.faded)"))
		b.press("Enter")
		assert.Equal(t, []string{"migrate db from old to fresh"}, b.texts("h2"))
	})

	t.Run("light and dark", func(t *testing.T) {
		b.open(t, report.Report{Plan: drain(t, "")})
		const contrast = `{ const style = getComputedStyle(document.body), red = (color) => color.match(/\d+/)[0]; red(style.backgroundColor) - red(style.color) }`
		b.prefer("dark")
		assert.Less(t, b.eval(contrast), -200.0)
		b.prefer("light")
		assert.Greater(t, b.eval(contrast), 200.0)
	})

	t.Run("names stay text", func(t *testing.T) {
		const markup = `</script></title><!--<b id="x">&amp;'</b>`
		b.open(t, report.Report{Plan: drain(t, markup), Title: markup, Warning: markup})
		b.press("End")
		assert.Equal(t, []string{markup, markup, "idle" + markup}, b.texts("h1, .warning, h2"))
		assert.Empty(t, b.texts("b"))
	})

	t.Run("overbooking", func(t *testing.T) {
		b.open(t, report.Report{Plan: drain(t, ""), Constraints: []constraint.Constraint{constraint.Overbook(0, "mem", 2)}})
		assert.Equal(t, "80% → 0%", b.texts("#lines .caption")[0])
	})

	t.Run("no host", func(t *testing.T) {
		m := model.New()
		b.open(t, report.Report{Plan: &plan.Plan{Origin: m}})
		assert.Equal(t, []string{"Nothing to do"}, b.texts("h2"))
		m.VMAttributes().Set(0, "template", model.String("small"))
		b.open(t, report.Report{Plan: &plan.Plan{Origin: m, Actions: []plan.Action{{Kind: plan.ForgeVM, VM: m.NewVM(), End: 1}}}})
		b.press("ArrowRight")
		assert.Equal(t, []string{"No host", "forge vm#0"}, b.texts("#lines .name, h2"))
	})

	t.Run("no dependencies", func(t *testing.T) {
		p := drain(t, "")
		p.Dependencies = nil
		b.open(t, report.Report{Plan: p})
		b.press("ArrowRight")
		assert.Equal(t, []string{"boot fresh", "shut down old"}, b.texts(".entry span"))
		assert.Len(t, b.texts(".note"), 1)
	})

	t.Run("5000 nodes", func(t *testing.T) {
		b.open(t, report.Report{Plan: large(5000)})
		assert.Less(t, len(b.texts(".line")), 60, "only the lines in sight are drawn")
		b.press("End")
		assert.Contains(t, b.texts("#lines .name"), "node#4999")
		b.search("vm#14999")
		assert.Equal(t, []string{"node#2499"}, b.texts("#lines .first .name"))
	})
}

func TestPageNeedsAPlanThatApplies(t *testing.T) {
	p := drain(t, "")
	p.Actions[2].From = 2
	require.ErrorContains(t, report.Report{Plan: p}.WriteHTML(io.Discard), "web")
}
