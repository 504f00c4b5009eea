// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic cost of a comparison.
const longest = 200

// Nearest returns the candidate that is closest to name, ignoring letter case,
// if one is close enough to be a slip. A tie goes to the first in byte order.
func Nearest(name string, candidates iter.Seq[string]) (nearest string, ok bool) {
	if len(name) > longest {
		return "", false
	}
	name = strings.ToLower(name)
	least := 0
	for candidate := range candidates {
		if len(candidate) > 2*longest {
			continue
		}
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if distance > max(len(name)+1, len(candidate)+1, 3)/3 {
			continue
		}
		if !ok || distance < least || distance == least && candidate < nearest {
			nearest, least, ok = candidate, distance, true
		}
	}
	return nearest, ok
}

// Hint returns ` (did you mean "x"?)` to follow a message about name, or
// nothing if no candidate is close.
func Hint(name string, candidates iter.Seq[string]) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}
