package report

import (
	"io"
	"os"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// Style is what an output can show. The zero Style is plain text, for a pipe or a file.
type Style struct {
	Width int // of the terminal, in columns
	Color bool
}

// StyleOf returns the style that suits w. It honours NO_COLOR and TERM=dumb.
func StyleOf(w io.Writer) Style {
	file, ok := w.(interface{ Fd() uintptr })
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return Style{}
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil || columns == 0 {
		columns = 80
	}
	return Style{Width: columns, Color: os.Getenv("NO_COLOR") == ""}
}

// The parameters of ANSI's "select graphic rendition".
const (
	bold  = "1"
	faint = "2"
)

func (f family) ansi() string {
	switch f {
	case moving:
		return "34"
	case starting:
		return "32"
	case stopping:
		return "33"
	case powering:
		return "35"
	default:
		return "36"
	}
}

func (s Style) paint(rendition, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + rendition + "m" + text + "\x1b[0m"
}

// clip shortens text to a number of columns.
func clip(text string, columns int) string {
	used, cut := 0, 0
	for i, r := range text {
		if used < columns {
			cut = i // the last place that leaves a column for the ellipsis
		}
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			used++
		}
		if used++; used > columns {
			return text[:cut] + "…"
		}
	}
	return text
}
