package constraint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Objective tells the better of two valid plans. It may also be a Validator, and Leveled.
type Objective interface {
	// Cost returns the plan's cost, with the same number of levels for every plan.
	Cost(t *plan.Timeline) Cost
	// Describe returns the objective for a message.
	Describe(m *model.Model) string
}

// Cost is what a plan costs, in levels: a later one only settles a tie in those before.
type Cost []int64

// Compare returns -1 if c is the lower cost, 1 if it is the higher, and else 0.
func (c Cost) Compare(other Cost) int { return slices.Compare(c, other) }

// String returns a lone level as "12", and several as "(1, 12)".
func (c Cost) String() string {
	levels := make([]string, len(c))
	for i, level := range c {
		levels[i] = strconv.FormatInt(level, 10)
	}
	if len(c) == 1 {
		return levels[0]
	}
	return "(" + strings.Join(levels, ", ") + ")"
}

// MinimizeMTTR is the sum, over VMs and nodes, of the time at which their last
// action ends. Allocations count 0. It is the default objective.
type MinimizeMTTR struct{}

// Cost implements Objective.
func (MinimizeMTTR) Cost(t *plan.Timeline) Cost { return Cost{mttr(t)} }

// Levels implements Leveled.
func (MinimizeMTTR) Levels() []Level { return []Level{timeLevel()} }

// Describe implements Objective.
func (MinimizeMTTR) Describe(*model.Model) string { return "minimizeMTTR" }

func mttr(t *plan.Timeline) (sum int64) {
	for vm := range t.Touched() {
		if span, ok := t.Transition(vm); ok {
			sum += int64(span.End)
		}
	}
	actions := t.Actions()
	for i := range actions {
		if actions[i].Kind.OnNode() {
			sum += int64(actions[i].End)
		}
	}
	return sum
}

// MinimizeMTTRMigrationScheduling is BtrPlace's other name for the cost of MinimizeMTTR.
type MinimizeMTTRMigrationScheduling struct{}

// Cost implements Objective.
func (MinimizeMTTRMigrationScheduling) Cost(t *plan.Timeline) Cost { return Cost{mttr(t)} }

// Levels implements Leveled.
func (MinimizeMTTRMigrationScheduling) Levels() []Level { return []Level{timeLevel()} }

// Describe implements Objective.
func (MinimizeMTTRMigrationScheduling) Describe(*model.Model) string {
	return "minimizeMTTRMigrationScheduling"
}

// MinimizeMigrations is the sum of the durations of moves. That of a
// re-instantiation is its forge, boot and shutdown together.
type MinimizeMigrations struct{}

// Cost implements Objective.
func (MinimizeMigrations) Cost(t *plan.Timeline) Cost {
	duration := func(action int) int64 { return int64(t.Span(action).End - t.Span(action).Start) }
	var sum int64
	for _, move := range t.AllMoves() {
		sum += duration(move.First)
		if move.Forge != plan.NoAction {
			sum += duration(move.Forge) + duration(move.Last)
		}
	}
	return Cost{sum}
}

// Levels implements Leveled.
func (MinimizeMigrations) Levels() []Level { return []Level{moveTimeLevel()} }

// Describe implements Objective.
func (MinimizeMigrations) Describe(*model.Model) string { return "minimizeMigrations" }

// MinimizeMoves is the number of VMs that move, however long that takes. With the VMs
// that a job is about in Except, it is the number of bystanders.
type MinimizeMoves struct{ Except model.VMSet }

// Cost implements Objective.
func (o MinimizeMoves) Cost(t *plan.Timeline) Cost { return Cost{countMoved(t, o.Except)} }

func countMoved(t *plan.Timeline, except model.VMSet) (count int64) {
	for vm := range t.Touched() {
		if len(t.Moves(vm)) > 0 && !except.Contains(vm) {
			count++
		}
	}
	return count
}

// Levels implements Leveled.
func (o MinimizeMoves) Levels() []Level {
	if o.Except.Len() > 0 {
		return []Level{{Name: "number of other VMs moved"}}
	}
	return []Level{{Name: "number of VMs moved"}}
}

// Describe implements Objective.
func (o MinimizeMoves) Describe(m *model.Model) string {
	if o.Except.Len() > 0 {
		return call("minimizeMoves", "except "+braces(o.Except, m.VMName))
	}
	return "minimizeMoves"
}

// Validate implements Validator.
func (o MinimizeMoves) Validate(v *Validation) { v.VMs(o.Except) }

// MinimizeOnlineNodes is the number of nodes online at the end, and then MinimizeMTTR.
type MinimizeOnlineNodes struct{}

// Cost implements Objective.
func (MinimizeOnlineNodes) Cost(t *plan.Timeline) Cost {
	return Cost{int64(len(onlineNodes(t))), mttr(t)}
}

// Levels implements Leveled.
func (MinimizeOnlineNodes) Levels() []Level {
	return []Level{{Name: "number of online nodes", Standing: true}, timeLevel()}
}

func (MinimizeOnlineNodes) endsWithTime() {}

// Describe implements Objective.
func (MinimizeOnlineNodes) Describe(*model.Model) string { return "minimizeOnlineNodes" }

func onlineNodes(t *plan.Timeline) []model.Node {
	nodes := make([]model.Node, 0, t.Origin().NodeCount())
	for n := range t.Origin().Nodes() {
		if t.Online(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
