package report_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/report"
	"github.com/reseat-go/reseat/view"
)

func checkTable(t *testing.T, b *browser) {
	const takes = "#actions th:nth-child(7) button"
	p := drain(t, "")
	names := view.NewNodeNames()
	require.NoError(t, names.Set(0, "=old\t1"))
	p.Origin.Attach(names)
	b.open(t, report.Report{Plan: p})
	assert.Equal(t, "Takes", b.text(takes))
	b.click(takes)
	assert.Equal(t, []string{"0 s", "2 s", "2 s", "3 s", "5 s"}, b.texts("#actions td:nth-child(7)"))
	b.click(takes)
	assert.Equal(t, []string{"3", "1", "2", "0", "4"}, b.texts("#actions td:first-child"), "these are their places in the plan")

	b.eval(`addEventListener("copy", (event) => { window.copied = event.clipboardData.getData("text/plain") })`)
	b.click("#copy")
	lines := strings.Split(b.eval("copied").(string), "\n")
	require.Len(t, lines, 7)
	assert.Equal(t, "No.\tAction\tFrom\tTo\tSize\tStarts\tTakes", lines[0])
	assert.Equal(t, "3\tmigrate db from =old\\t1 to node#1\t'=old\\t1\tnode#1\t4 mem\t3 s\t5 s", lines[1], "a name is no formula")
	assert.Equal(t, "5 actions copied", b.text("#listed"))
}

func checkPrinting(t *testing.T, b *browser) {
	r := report.Report{Plan: large(350)}
	for i := range 20 {
		r.Unresolved = append(r.Unresolved, fmt.Sprintf("wish %d is broken", i))
	}
	b.open(t, r)
	assert.Equal(t, "50 more", b.text("#actions .more"))
	b.search("vm#12") // which hides nothing from the paper
	text := b.printed()
	var want []string
	for _, a := range r.Plan.Actions {
		want = append(want, a.Describe(r.Plan.Origin))
	}
	assert.ElementsMatch(t, want, regexp.MustCompile(`migrate \S+ from \S+ to \S+`).FindAllString(text, -1))
	assert.Equal(t, r.Unresolved, regexp.MustCompile(`wish \d+ is broken`).FindAllString(text, -1))
	assert.Contains(t, text, "The timeline has too many rows to print.")
	assert.Contains(t, b.text("#listed"), "match the search", "the screen is as it was")

	b.open(t, report.Report{Plan: drain(t, "")})
	b.search("idle")
	text = b.printed()
	assert.Contains(t, text, "3 of 3 nodes")
	assert.Contains(t, text, "db ← old", "a small timeline is printed whole")
}
