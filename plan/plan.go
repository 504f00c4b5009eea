// Package plan describes how a cluster gets from one state to another: the
// actions, how long they take, and the Timeline of who occupies what and when.
//
// Time is in whole seconds from 0. What is freed at an instant can be taken at
// that same instant.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/model"
)

// Plan is a schedule of actions that starts from a model.
type Plan struct {
	Origin  *model.Model
	Actions []Action
	// Dependencies lists, for each action, the indexes of those that it waits
	// for when the plan runs without a clock. It is nil if they are unknown.
	Dependencies [][]int
	// Reasons has one for each action; see Why. It is nil if they are unknown.
	Reasons []Reason
}

// Length returns the time at which the last action ends.
func (p *Plan) Length() int {
	length := 0
	for i := range p.Actions {
		length = max(length, p.Actions[i].End)
	}
	return length
}

// Result returns the model that the plan leads to, by applying its actions in
// the order of time to a copy of the origin.
func (p *Plan) Result() (*model.Model, error) {
	m := p.Origin.Clone()
	for _, i := range chronological(p.Actions) {
		if err := p.Actions[i].Apply(m); err != nil {
			return nil, fmt.Errorf("at %d s: %w", p.Actions[i].Start, err)
		}
	}
	return m, nil
}

// String lists the actions in the order of time, one a line.
func (p *Plan) String() string {
	var text strings.Builder
	for _, i := range chronological(p.Actions) {
		a := &p.Actions[i]
		fmt.Fprintf(&text, "%d-%d %s\n", a.Start, a.End, a.Describe(p.Origin))
	}
	return text.String()
}

// chronological returns the indexes of the actions by start, then by end.
func chronological(actions []Action) []int32 {
	order := make([]int32, len(actions))
	for i := range order {
		order[i] = int32(i)
	}
	sortByTime(actions, order)
	return order
}

func sortByTime(actions []Action, order []int32) {
	slices.SortFunc(order, func(i, j int32) int {
		a, b := &actions[i], &actions[j]
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(i, j))
	})
}
