package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/plan"
)

const (
	listedActions = 30 // a longer plan is shown by kind
	lastActions   = 5
)

// WriteText writes a summary of the plan, then its actions. Plain text lists them
// all, one a line. A terminal gets a timeline that fits its width and about one screen.
func (r Report) WriteText(w io.Writer, style Style) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, style.paint(bold, r.summary()))
	actions := make([]step, len(r.Plan.Actions))
	for i := range actions {
		actions[i] = step{&r.Plan.Actions[i], i}
	}
	slices.SortStableFunc(actions, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	if style.Width > 0 && len(actions) > 0 {
		newTimeline(out, style, r.Plan).write(actions)
		return out.Flush()
	}
	for _, a := range actions {
		fmt.Fprintf(out, "%d-%d %s\n", a.Start, a.End, printable.Line(a.label(r.Plan)))
	}
	return out.Flush()
}

// A step is an action, and its index in the plan.
type step struct {
	*plan.Action
	index int
}

// label says what the action does, and why.
func (s step) label(p *plan.Plan) string {
	if why := p.Why(s.index); why != "" {
		return s.Describe(p.Origin) + ": " + why
	}
	return s.Describe(p.Origin)
}

func (r Report) summary() string {
	text := "nothing to do"
	if n := len(r.Plan.Actions); n > 0 {
		text = fmt.Sprintf("%s in %d s", english.Count(n, "action"), r.Plan.Length())
	}
	if r.Cost != nil {
		text += ", " + r.Legend.Describe(r.Cost)
	}
	if gap := r.gap(); gap != "" {
		text += ", " + gap
	}
	return text
}

// timeline draws rows that each have a track of cells, then a label.
type timeline struct {
	Style
	out    io.Writer
	plan   *plan.Plan
	length int
	cells  int
}

func newTimeline(out io.Writer, style Style, p *plan.Plan) timeline {
	t := timeline{Style: style, out: out, plan: p, length: max(1, p.Length())}
	if t.cells = min(max(style.Width*3/10, 10), 60); t.cells > t.length {
		t.cells -= t.cells % t.length // so that every second is as wide
	}
	return t
}

func (t timeline) write(actions []step) {
	end := fmt.Sprintf("%d s", t.length)
	fmt.Fprintf(t.out, "\n%s\n", t.paint(faint, fmt.Sprintf("0 %*s", t.cells-2, end)))
	if len(actions) > listedActions {
		for _, kind := range tallies(t.plan) {
			t.writeKind(kind)
		}
		fmt.Fprintf(t.out, "\n%s\n", t.paint(faint, "The last to end:"))
		slices.SortStableFunc(actions, func(a, b step) int { return cmp.Compare(a.End, b.End) })
		actions = actions[len(actions)-lastActions:]
	}
	for _, a := range actions {
		t.writeAction(a)
	}
}

// span returns the cells that an action covers: at least one.
func (t timeline) span(a *plan.Action) (from, to int) {
	cell := func(time int) int { return int(float64(time) * float64(t.cells) / float64(t.length)) }
	from = min(max(cell(a.Start), 0), t.cells-1)
	return from, min(max(cell(a.End), from+1), t.cells)
}

func (t timeline) writeAction(a step) {
	from, to := t.span(a.Action)
	bar := strings.Repeat("━", to-from)
	if a.Start == a.End {
		bar = "◆"
	}
	_, f := describeKind(a.Kind)
	digits := len(strconv.Itoa(t.length))
	t.writeRow(
		t.paint(faint, strings.Repeat("·", from))+t.paint(f.ansi(), bar)+t.paint(faint, strings.Repeat("·", t.cells-to)),
		fmt.Sprintf("%*d-%-*d %s", digits, a.Start, digits, a.End, a.label(t.plan)))
}

// writeKind draws how many actions of a kind are under way in each cell.
func (t timeline) writeKind(kind tally) {
	busy := make([]int, t.cells)
	for _, a := range kind.actions {
		for from, to := t.span(a); from < to; from++ {
			busy[from]++
		}
	}
	levels, peak := []rune("▁▂▃▄▅▆▇█"), slices.Max(busy)
	track := make([]rune, t.cells)
	for i, n := range busy {
		if track[i] = '·'; n > 0 {
			track[i] = levels[(n*len(levels)-1)/peak]
		}
	}
	t.writeRow(t.paint(kind.family.ansi(), string(track)), kind.label)
}

func (t timeline) writeRow(track, label string) {
	fmt.Fprintf(t.out, "%s  %s\n", track, clip(printable.Line(label), t.Width-t.cells-2))
}
