// Package english words numbers for messages.
package english

import "fmt"

// Count writes "1 node" or "2 nodes". The noun's plural must end in an added s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
