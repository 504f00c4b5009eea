// Package english words numbers and lists for messages.
package english

import (
	"fmt"
	"slices"
	"strings"
)

// Count writes "1 node" or "2 nodes". The noun's plural must end in an added s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List writes "a, b and c", or "a, b and 7 more" if there are more than the items.
func List(items []string, more int) string {
	if more > 0 {
		items = append(slices.Clip(items), fmt.Sprint(more, " more"))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
