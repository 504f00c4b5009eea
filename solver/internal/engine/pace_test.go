package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachCycleIsTwiceAsLongAsTheLast(t *testing.T) {
	lengths := make([]int, 3)
	for step := range 7 * firstCycle {
		lengths[cycleAt(step).number]++
	}
	assert.Equal(t, []int{firstCycle, 2 * firstCycle, 4 * firstCycle}, lengths)
	assert.Greater(t, cycleAt(firstCycle-1).progress, 1.0, "the other searches have a turn")
}

func TestABudgetLeavesStepsToFinishTheAnnealing(t *testing.T) {
	for steps, cycles := range map[int]int{30: 1, 100: 1, 2000: 2} {
		var p pacer
		var last cycle
		left := 0
		for step := range steps {
			if last = p.cycle(float64(step)/float64(steps), step); last.progress < 1 {
				left = steps - 1 - step
			}
		}
		assert.Equal(t, cycles-1, last.number, steps)
		assert.GreaterOrEqual(t, left, finalSteps-1, steps)
		assert.LessOrEqual(t, left, max(finalSteps, steps/20), steps)
	}
}

func TestAPaceGivesTheSameProgressWithoutTheClock(t *testing.T) {
	timed := &run{}
	timed.Clock = func() float64 { return float64(timed.Steps*timed.Steps) / 400 }
	var want []float64
	for ; timed.Steps <= 20; timed.Steps++ {
		want = append(want, timed.progress())
	}
	assert.InDelta(t, 1, want[20], 0)
	for replayed := (&run{Outcome: Outcome{Paced: timed.Paced}}); replayed.Steps <= 20; replayed.Steps++ {
		assert.InDelta(t, want[replayed.Steps], replayed.progress(), 0)
	}
}
