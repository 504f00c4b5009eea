package apply

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/plan/journal"
)

// settle records what the user says became of each action of unknown outcome.
func (j *Job) settle(record *journal.Journal) error {
	unknown := record.State().Unknown
	if err := j.requireDecisions(unknown); err != nil {
		return err
	}
	for _, i := range unknown {
		if err := record.Settle(i, slices.Contains(j.Done, i)); err != nil {
			return err
		}
	}
	return nil
}

// requireDecisions demands that --done and --redo cover the actions of unknown
// outcome, and no other: either guess could harm a cluster.
func (j *Job) requireDecisions(unknown []int) error {
	for _, i := range slices.Concat(j.Done, j.Redo) {
		switch {
		case !slices.Contains(unknown, i):
			return fmt.Errorf("action %d is not one whose outcome is unknown: take it out of --done and --redo", i)
		case slices.Contains(j.Done, i) && slices.Contains(j.Redo, i):
			return fmt.Errorf("action %d is in both --done and --redo", i)
		}
	}
	if slices.ContainsFunc(unknown, func(i int) bool { return !slices.Contains(j.Done, i) && !slices.Contains(j.Redo, i) }) {
		return &StoppedError{j.unknownOutcomes(unknown)}
	}
	return nil
}

func (j *Job) unknownOutcomes(unknown []int) error {
	var text strings.Builder
	text.WriteString("these actions started, and their outcome is unknown (their commands may still be running):\n")
	for _, i := range unknown {
		fmt.Fprintf(&text, "  %s\n", j.describe(i))
	}
	fmt.Fprintf(&text, "Look at the cluster, then resume with each in --done if it finished, or in --redo if not, as in --redo %s",
		commaSeparated(unknown))
	return errors.New(text.String())
}

// describe names an action by its index, which is how flags and dependencies name it.
func (j *Job) describe(index int) string {
	return fmt.Sprintf("action %d: %s", index, printable.Line(j.Plan.Actions[index].Describe(j.Plan.Origin)))
}

func commaSeparated(indexes []int) string {
	words := make([]string, len(indexes))
	for k, i := range indexes {
		words[k] = strconv.Itoa(i)
	}
	return strings.Join(words, ",")
}
