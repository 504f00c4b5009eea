package constraint

import (
	"math"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/plan"
)

// Level tells a person what one level of a cost measures.
type Level struct {
	// Name is a noun, such as "imbalance", and Unit follows the number. Either may be empty.
	Name, Unit string
	// InUnits, unless nil, turns a cost into a number of Unit.
	InUnits func(cost int64) float64
	// Standing tells that the level measures the cluster, and not the work of a
	// plan. So it has a value before the plan too.
	Standing bool
}

// Leveled is an objective that names the levels of its cost.
type Leveled interface {
	// Levels has one for each number that Cost returns.
	Levels() []Level
}

func timeLevel() Level     { return Level{Name: "sum of end times", Unit: "s"} }
func moveTimeLevel() Level { return Level{Name: "migration time", Unit: "s"} }
func wishLevel() Level     { return Level{Name: "weight of broken wishes", Standing: true} }

// namedLevels returns those of an objective, or count with no name if it names none.
func namedLevels(o Objective, count int) []Level {
	if leveled, ok := o.(Leveled); ok {
		return leveled.Levels()
	}
	return make([]Level, count)
}

// Amount words a cost of the level, as in "12 s".
func (l Level) Amount(cost int64) string {
	number := strconv.FormatInt(cost, 10)
	if l.InUnits != nil {
		value := l.InUnits(cost)
		number = strconv.FormatFloat(math.Round(10*value)/10, 'f', -1, 64)
		if value > 0 && value < 0.05 {
			number = "under 0.1"
		}
	}
	return strings.TrimSpace(number + " " + l.Unit)
}

// Legend says how to read the costs of an instance.
type Legend struct {
	Levels []Level
	// Before is the cost of the plan that starts nothing, whether or not that is valid.
	// Only its Standing levels mean anything.
	Before Cost
}

// Legend names the levels of a valid instance's costs, and measures them as they stand.
func (inst Instance) Legend() Legend {
	t, err := inst.Timeline(inst.Baseline())
	if err != nil {
		return Legend{}
	}
	legend := Legend{Levels: inst.levels(t), Before: inst.objective().Cost(t)}
	if inst.wishesComeFirst() {
		legend.Before = append(Wishes{}.Cost(t), legend.Before...)
	}
	return legend
}

// levels names each level of the instance's costs. An objective that names none is
// asked for its cost of the timeline, which may be any of the instance's, to count them.
func (inst Instance) levels(t *plan.Timeline) (levels []Level) {
	parts, ok := inst.objective().(Ordered)
	if !ok {
		parts = InOrder(inst.objective())
	}
	if inst.wishesComeFirst() {
		levels = append(levels, wishLevel())
	}
	return append(levels, concatenate(parts, func(part Objective) []Level {
		if leveled, ok := part.(Leveled); ok {
			return leveled.Levels()
		}
		return namedLevels(part, len(part.Cost(t)))
	})...)
}

// Describe words a cost, as in "imbalance 0 points (was 23.4), sum of end times 42 s".
func (l Legend) Describe(cost Cost) string {
	if len(l.Levels) != len(cost) {
		return "cost " + cost.String()
	}
	var parts []string
	unnamed := 0 // how many levels in a row have no name
	for i, level := range l.Levels {
		if level.Name == "" {
			parts = append(parts[:len(parts)-min(1, unnamed)], "cost "+cost[i-unnamed:i+1].String())
			unnamed++
			continue
		}
		text := level.Name + " " + level.Amount(cost[i])
		if level.Standing && i < len(l.Before) {
			level.Unit = ""
			text += " (was " + level.Amount(l.Before[i]) + ")"
		}
		parts, unnamed = append(parts, text), 0
	}
	return strings.Join(parts, ", ")
}
