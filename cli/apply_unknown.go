package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/internal/printable"
)

// requireDecisions demands that --done and --redo cover the actions of unknown
// outcome, and no other: either guess could harm a cluster.
func (r *application) requireDecisions(unknown []int) error {
	for _, i := range slices.Concat(r.done, r.redo) {
		switch {
		case !slices.Contains(unknown, i):
			return fmt.Errorf("action %d is not one whose outcome is unknown: take it out of --done and --redo", i)
		case slices.Contains(r.done, i) && slices.Contains(r.redo, i):
			return fmt.Errorf("action %d is in both --done and --redo", i)
		}
	}
	if slices.ContainsFunc(unknown, func(i int) bool { return !slices.Contains(r.done, i) && !slices.Contains(r.redo, i) }) {
		return exitError{exitStopped, r.unknownOutcomes(unknown)}
	}
	return nil
}

func (r *application) unknownOutcomes(unknown []int) error {
	var text strings.Builder
	text.WriteString("these actions started, and their outcome is unknown (their commands may still be running):\n")
	for _, i := range unknown {
		fmt.Fprintf(&text, "  %s\n", r.describe(i))
	}
	fmt.Fprintf(&text, "Look at the cluster, then resume with each in --done if it finished, or in --redo if not, as in --redo %s",
		commaSeparated(unknown))
	return errors.New(text.String())
}

// describe names an action by its index, which is how flags and dependencies name it.
func (r *application) describe(index int) string {
	return fmt.Sprintf("action %d: %s", index, printable.Line(r.plan.Actions[index].Describe(r.plan.Origin)))
}

func commaSeparated(indexes []int) string {
	words := make([]string, len(indexes))
	for k, i := range indexes {
		words[k] = strconv.Itoa(i)
	}
	return strings.Join(words, ",")
}
