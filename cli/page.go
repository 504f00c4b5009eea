package cli

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/reseat-go/reseat/internal/printable"
)

// The most that a page lists, unless it is asked for all.
const (
	listedActions   = 40
	listedNodes     = 24
	listedSentences = 20
	listedStuck     = 8 // groups of VMs that are stuck alike
	listedNames     = 5 // in one sentence
)

// page is text for people, in paragraphs. The names in it stay text.
type page struct {
	text bytes.Buffer
	all  bool
}

func newPage(all bool) *page { return &page{all: all} }

func (p *page) print(out io.Writer) error {
	_, err := p.text.WriteTo(out)
	return err
}

func (p *page) linef(format string, args ...any) {
	p.text.WriteString(printable.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) paragraph() {
	if p.text.Len() > 0 {
		p.text.WriteString("\n")
	}
}

// shown returns how many of some items to list.
func (p *page) shown(items, most int) int {
	if p.all || items <= most+1 { // the line that says "and 1 more" could as well be that one
		return items
	}
	return most
}

func (p *page) more(left int) {
	if left > 0 {
		p.linef("  and %d more, which --all lists", left)
	}
}

// list adds a paragraph of sentences, if there are any.
func (p *page) list(heading string, sentences []string) {
	if len(sentences) > 0 {
		p.paragraph()
		p.linef("%s:", heading)
		p.items(sentences)
	}
}

func (p *page) items(sentences []string) {
	shown := p.shown(len(sentences), listedSentences)
	for _, sentence := range sentences[:shown] {
		p.linef("  - %s", sentence)
	}
	p.more(len(sentences) - shown)
}

// table adds a paragraph of aligned rows, the first of which has the headings.
func (p *page) table(rows [][]string) {
	p.paragraph()
	// Package tabwriter counts characters, and some take two columns of a terminal.
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable.Line(cell)
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	const gap = 2
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+gap))
		}
		p.text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// duration words seconds as "45 s", "2 min 10 s" or "1 h 5 min".
func duration(seconds int) string {
	pair := func(large int, largeUnit string, small int, smallUnit string) string {
		if small == 0 {
			return fmt.Sprint(large, " ", largeUnit)
		}
		return fmt.Sprint(large, " ", largeUnit, " ", small, " ", smallUnit)
	}
	switch minutes := (seconds + 30) / 60; {
	case seconds < 60:
		return fmt.Sprint(seconds, " s")
	case seconds < 3600:
		return pair(seconds/60, "min", seconds%60, "s")
	default:
		return pair(minutes/60, "h", minutes%60, "min")
	}
}
