package report_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
	"github.com/reseat-go/reseat/view"
)

func checkChart(t *testing.T, b *browser) {
	p := drain(t, "")
	b.open(t, report.Report{Plan: p})
	assert.Equal(t, []string{"5", "2", "10 s", "2", "1 → 0"}, b.texts("#figures dd"))
	assert.Equal(t, []string{"160% → 0%", "0% → 50%", "25% → 12%"}, b.texts("#lines .caption"))
	assert.Equal(t, []string{"web → fresh", "shutdown", "db → fresh", "boot", "web ← old", "db ← old", ""}, b.texts(".bar"))
	assert.InDelta(t, 0.8, b.on(`.bar[title^="shut down"]`, "e.offsetLeft / e.parentNode.offsetWidth"), 0.01)
	assert.Equal(t, "2 migrations 1 node boot 1 node shutdown 1 allocation on the node that it leaves on the chain that sets the length", b.text("#key"))
	assert.Equal(t, []string{"boot fresh", "migrate db from old to fresh", "shut down old"}, b.texts(".entry span"))
	assert.Equal(t, []string{"shutdown", "db → fresh", "boot", "db ← old"}, b.texts(".bar.critical"))

	// An allocation at the instant at which a bar ends is drawn too.
	p.Actions = append(p.Actions, plan.Action{Kind: plan.Allocate, Start: 8, End: 8, VM: 2, Node: 2, Resource: "mem", Amount: 8})
	p.Actions[3].To, p.Dependencies = 2, nil
	b.open(t, report.Report{Plan: p})
	assert.Len(t, b.texts(".bar.instant"), 2)
	b.click(`.bar[title^="migrate web"]`)
	assert.Equal(t, []string{"boot fresh", "shut down old"}, b.texts(".entry span"), "states impose these")
	assert.Contains(t, b.text(".note"), "The plan lists no dependencies.")
}

func checkKeyboard(t *testing.T, b *browser) {
	b.open(t, report.Report{Plan: drain(t, "")})
	b.on("#chart", "e.focus()")
	b.press("ArrowDown", "ArrowDown")
	assert.Equal(t, "fresh", b.text("#panel h3"))
	b.press("ArrowUp", "ArrowRight", "ArrowRight", "ArrowRight")
	assert.Equal(t, "Shut down old", b.text("#panel h3"))
	assert.Equal(t, []string{"migrate web from old to fresh", "migrate db from old to fresh"}, b.texts(".entry span"))
	assert.Len(t, b.texts("#links path"), 2)
	b.press("Tab", "Tab", "Tab", "Enter")
	assert.Equal(t, "Migrate db from old to fresh", b.text("#panel h3"))
	b.press("Escape")
	assert.Equal(t, "old", b.text("#panel h3"))
	b.press("Escape")
	assert.Equal(t, "What sets the length", b.text("#panel h3"))
}

// The shutdown waits only for a short migration, which starts late so as to end with a long one.
func checkSyncChain(t *testing.T, b *browser) {
	m := oneEach(4)
	m.AddRunningVM(3)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		migration(0, 0, 2, 27, 30),
		migration(1, 1, 3, 5, 30),
		migration(3, 3, 1, 0, 5),
		{Kind: plan.ShutdownNode, Node: 0, Start: 30, End: 32},
	}, Dependencies: [][]int{nil, {2}, nil, {0}}}
	want := []string{"migrate vm#3 from node#3 to node#1", "migrate vm#1 from node#1 to node#3", "migrate vm#0 from node#0 to node#2", "shut down node#0"}
	b.open(t, report.Report{Plan: p})
	assert.Equal(t, want, b.texts(".entry span"))

	// Given the constraints, actions that end at a telling time by chance do not mislead.
	p.Actions = append(p.Actions, migration(4, 3, 1, 0, 30), migration(2, 2, 1, 0, 27))
	b.open(t, report.Report{Plan: p, Constraints: []constraint.Constraint{constraint.Sync(0, 1)}})
	assert.Equal(t, want, b.texts(".entry span"))
	assert.Contains(t, b.texts(".entry small")[2], "switch over with the one above")
	assert.Len(t, b.texts(`.bar.critical[title^="migrate vm#1"]`), 2)
	assert.Len(t, b.texts(".bar:not(.critical)"), 4)
}

func checkLongMigration(t *testing.T, b *browser) {
	const short, long = `.bar[title^="migrate vm#1"]`, `.bar[title^="migrate vm#0"]`
	b.open(t, report.Report{Plan: &plan.Plan{Origin: oneEach(4), Actions: []plan.Action{
		migration(0, 0, 1, 0, 7380), migration(1, 1, 2, 0, 10), migration(2, 2, 3, 10, 25), migration(3, 3, 0, 7380, 7390),
	}}})
	assert.Contains(t, b.text("#figures"), "Length 2 h 3 min ")
	assert.Equal(t, "2 h 3 min 10 s", b.text(".tick.end"))
	assert.Greater(t, b.box(short).width(), 60.0)
	assert.Contains(t, b.text("#key"), "time drawn shorter")

	b.click("#shorten")
	assert.Less(t, b.box(short).width(), 5.0, "time is even again")
	b.click("#zoom-in")
	b.press("+", "+", "+", "+", "+")
	assert.Greater(t, b.box(short).width(), 60.0)

	b.click("#actions tbody tr:last-child button")
	assert.True(t, b.inSight(".bar.chosen"), "the chart scrolls to what is chosen")
	assert.True(t, b.inSight("#lines .name"))
	assert.InDelta(t, b.box("#lines .lead").right, b.box(long).left, 10, "a bar that starts out of sight keeps its label in sight")
	b.click("#zoom-fit")
	assert.Equal(t, true, b.on("#chart", "e.scrollWidth <= e.clientWidth"))
}

func namedHosts(t *testing.T) report.Report {
	p, names := large(40), view.NewNodeNames()
	for n := range p.Origin.Nodes() {
		require.NoError(t, names.Set(n, fmt.Sprintf("compute-%02d.fra1.example.com", n)))
	}
	p.Origin.Attach(names)
	p.Origin.Attach(view.NewResource("disk", 100, 1))
	p.Actions[0].End = 30
	return report.Report{Plan: p}
}

func checkLongNames(t *testing.T, b *browser) {
	b.open(t, report.Report{Plan: drain(t, "-production-compute-01")})
	assert.Equal(t, true, b.on(".axis span", "e.scrollHeight <= e.clientHeight"), "a plot has room for a name with no dot")

	for _, s := range []screen{desktop, laptop, phone} {
		b.openOn(t, s, namedHosts(t))
		name, cell := b.box("#lines .name span"), b.box("#lines .name")
		assert.Equal(t, "compute-00.fra1.example.com", b.texts("#lines .name span")[0])
		assert.LessOrEqual(t, name.right, cell.right, s)
		assert.LessOrEqual(t, name.bottom, cell.bottom+2, s)
		assert.Equal(t, "vm#0 → compute-01", b.texts(".bar")[0])

		last := b.box(`.bar[title^="migrate vm#0 "]`)
		assert.Greater(t, last.width(), 150.0, s)
		assert.Less(t, last.right, b.box("#chart").right, "the end of the timeline is in sight on %v", s)
		assert.Equal(t, true, b.on("#chart", "e.scrollWidth <= e.clientWidth"), s)
		assert.Equal(t, true, b.on("html", "e.scrollWidth <= e.clientWidth"), s)
	}
}

// faintTexts evaluates to the texts whose contrast is below the 4.5 of WCAG's level AA.
const faintTexts = `{
	const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const luminance = (colours) => {
		for (const colour of colours) {
			pen.fillStyle = colour;
			pen.fillRect(0, 0, 1, 1);
		}
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => (v <= 10 ? v / 3295 : ((v / 255 + 0.055) / 1.055) ** 2.4));
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const styles = (e) => (e ? [...styles(e.parentElement), getComputedStyle(e)] : []);
	const isFaint = (e) => {
		const behind = styles(e).map((style) => style.backgroundColor);
		const ratio = luminance([...behind, getComputedStyle(e).color]) / luminance(behind);
		return Math.max(ratio, 1 / ratio) < 4.5 || styles(e).some((style) => style.opacity < 1);
	};
	const hasText = (e) => e.checkVisibility() && [...e.childNodes].some((child) => child.data?.trim());
	[...document.body.querySelectorAll("*")].filter(hasText).filter(isFaint).map((e) => e.textContent);
}`

func checkContrast(t *testing.T, b *browser) {
	b.open(t, report.Report{Plan: drain(t, "")})
	b.click(`.bar[title^="migrate db"]`)
	require.NotEmpty(t, b.texts(".bar.faded"))
	for scheme, isDark := range map[string]bool{"dark": true, "light": false} {
		b.prefer(scheme)
		assert.Equal(t, isDark, b.on("body", `getComputedStyle(e).backgroundColor.match(/\d+/)[0] < 128`))
		assert.Empty(t, b.eval(faintTexts), scheme)
	}
}

func checkPhone(t *testing.T, b *browser) {
	const row = "#actions tbody tr:last-child button"
	b.openOn(t, phone, namedHosts(t))
	b.click(`.bar[title^="migrate vm#6 "]`)
	assert.Contains(t, b.text("#panel h3"), "Migrate vm#6 ")
	assert.True(t, b.inSight("#panel h3"))
	assert.True(t, b.inSight(".line.chosen .bar.chosen"))
	assert.True(t, b.inSight("#back"))
	b.click("#back")
	assert.Equal(t, "What sets the length", b.text("#panel h3"))
	assert.True(t, b.inSight(`.bar[title^="migrate vm#6 "]`))

	b.click(row)
	assert.True(t, b.inSight("#panel h3"))
	assert.True(t, b.inSight(".line.chosen .bar.chosen"))
	b.click("#back")
	assert.True(t, b.inSight(row), "the reader is back where they were")
}

func checkWaves(t *testing.T, b *browser) {
	b.open(t, report.Report{Plan: roll()})
	assert.Equal(t, "Wave 1 node#0 1 0 s 20 s 10 min "+
		"Wave 2 node#1, node#2 3 10 min 20 s 30 s 10 min "+
		"Wave 3 no node: it evens the load 1 20 min 50 s 20 s", b.text("#waves tbody"))
	assert.Len(t, b.texts("#heading .wave"), 3)
	assert.Equal(t, []string{"1", "1", "2", "2", "2", "2", "2", "3"}, b.texts("#actions td:nth-child(2)"))
	assert.Contains(t, b.text("#key"), "3 maintenance steps")
	assert.Contains(t, b.text(".range"), "Highest midway 90%")
	assert.Equal(t, []string{
		"migrate vm#0 from node#0 to node#1", "maintain node#0", "migrate vm#1 from node#1 to node#0", "maintain node#2", "migrate vm#0 from node#0 to node#2",
	}, b.texts(".entry span"))

	b.click("#waves tbody tr:nth-child(2) button")
	assert.Contains(t, b.text("#panel"), "Waits for Every move of wave 2.")
	assert.Len(t, b.texts(`.bar[title^="maintain node#2"]`), 1)
	assert.Empty(t, b.texts(`.bar[title^="migrate vm#0 from node#0 to node#1"]`), "the chart zooms in on the wave")
}
