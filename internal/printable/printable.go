// Package printable keeps users' text from driving a terminal. It spells out, as Go
// would, the characters that could move the cursor, hide text or reorder it.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Line returns text that shows on one line.
func Line(text string) string { return escape(text, "") }

// Text is Line, but keeps line feeds and tabs.
func Text(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(kept, r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
