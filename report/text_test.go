package report_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
)

func text(t *testing.T, r report.Report, style report.Style) string {
	var out strings.Builder
	require.NoError(t, r.WriteText(&out, style))
	return out.String()
}

func TestPlainText(t *testing.T) {
	assert.Equal(t, `5 actions in 10 s
0-0 set mem of cache to 2
0-3 boot fresh
3-5 migrate web from old to fresh
3-8 migrate db from old to fresh
8-10 shut down old
`, text(t, report.Report{Plan: drain(t, "")}, report.Style{}))
	assert.Equal(t, 1001, strings.Count(text(t, report.Report{Plan: large(1000)}, report.Style{}), "\n"))
}

func TestTimeline(t *testing.T) {
	r := report.Report{Plan: drain(t, "")}
	const want = `5 actions in 10 s

0               10 s
◆···················   0-0  set mem of cache to 2
━━━━━━··············   0-3  boot fresh
······━━━━··········   3-5  migrate web from old to fresh
······━━━━━━━━━━····   3-8  migrate db from old to fresh
················━━━━   8-10 shut down old
`
	assert.Equal(t, want, text(t, r, report.Style{Width: 80}))
	colored := text(t, r, report.Style{Width: 80, Color: true})
	assert.Contains(t, colored, "\x1b[34m━━━━\x1b[0m")
	assert.Equal(t, want, regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(colored, ""))
}

func TestALongPlanFitsAScreen(t *testing.T) {
	for _, width := range []int{20, 40, 80, 300} {
		lines := strings.Split(text(t, report.Report{Plan: large(1000)}, report.Style{Width: width}), "\n")
		assert.Len(t, lines, 12)
		assert.Regexp(t, "^[▁-█]+  1000 mi", lines[3])
		for _, line := range lines[1:] {
			assert.LessOrEqual(t, utf8.RuneCountInString(line), width, line)
		}
	}
}

func TestSummary(t *testing.T) {
	for want, costs := range map[string][2]constraint.Cost{
		"cost 8":                              {{8}, nil},
		"cost 8, optimal":                     {{8}, {8}},
		"cost 8, gap 25.0% to the bound of 6": {{8}, {6}},
		"gap 0.1% to the bound of 99999":      {{100_000}, {99_999}},
		"cost 8, not proved optimal":          {{8}, {0}},
		"gap 50.0%":                           {{1, 4, 9}, {1, 2, 0}},
	} {
		r := report.Report{Plan: &plan.Plan{Origin: model.New()}, Cost: costs[0], Bound: costs[1]}
		assert.Regexp(t, "^nothing to do, .*"+want+".*\n$", text(t, r, report.Style{Width: 80}))
	}
}

func TestNamesStayText(t *testing.T) {
	for _, style := range []report.Style{{}, {Width: 200}} {
		assert.Contains(t, text(t, report.Report{Plan: drain(t, "é\x1b[2J\n\u202e")}, style), `boot freshé\x1b[2J\n\u202e`+"\n")
	}
	assert.Contains(t, text(t, report.Report{Plan: drain(t, "東京東京東京東京")}, report.Style{Width: 36}), "boot fresh東京東…\n")
}

func TestAPipeIsPlain(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	assert.Zero(t, report.StyleOf(w))
	assert.Zero(t, report.StyleOf(new(strings.Builder)))
	require.NoError(t, r.Close())
	require.NoError(t, w.Close())
}
