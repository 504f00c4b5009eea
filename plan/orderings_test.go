package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// independent returns a timeline of unrelated actions, one for each start and end.
func independent(t require.TestingT, times ...[2]int) *plan.Timeline {
	p := &plan.Plan{Origin: model.New()}
	for _, span := range times {
		p.Actions = append(p.Actions, plan.Action{Kind: plan.BootNode, Node: p.Origin.AddOfflineNode(), Start: span[0], End: span[1]})
	}
	timeline, err := plan.NewTimeline(p)
	require.NoError(t, err)
	return timeline
}

func anyTimeline(t *rapid.T) *plan.Timeline {
	times := make([][2]int, rapid.IntRange(1, 8).Draw(t, "actions"))
	for i := range times {
		start := rapid.IntRange(0, 8).Draw(t, "start")
		times[i] = [2]int{start, start + rapid.IntRange(1, 3).Draw(t, "length")}
	}
	return independent(t, times...)
}

// awaited returns the set, as bits, of the actions that must have ended once those of started have begun.
func awaited(dependencies [][]int, started uint) (ended uint) {
	for i, waits := range dependencies {
		for _, j := range waits {
			if started&(1<<i) != 0 {
				ended |= 1<<j | awaited(dependencies, 1<<j)
			}
		}
	}
	return ended
}

func TestWithinHoldsInEveryStateThatARunCanReach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timeline, amount := anyTimeline(t), rapid.Int64Range(0, 5)
		level := plan.Level{Initial: 40}
		for i := range timeline.Actions() {
			level.Take(timeline.Span(i), amount.Draw(t, "taken"))
			level.Free(timeline.Span(i), amount.Draw(t, "freed"))
		}
		limit, load := int64(0), level.Initial
		for _, change := range level.Changes() {
			if load += change.Amount; change.Amount > 0 {
				limit = max(limit, load)
			}
		}
		o := plan.NewOrderings(timeline)
		o.Within(level, limit)
		dependencies := o.Dependencies()

		for started := range uint(1) << len(dependencies) {
			ended := awaited(dependencies, started)
			load, risen := level.Initial, false
			for _, change := range level.Changes() {
				if bit := uint(1) << change.Action; ended&bit != 0 || change.Amount > 0 && started&bit != 0 {
					load, risen = load+change.Amount, risen || change.Amount > 0
				}
			}
			if risen && load > limit {
				t.Fatalf("actions %b raise the level to %d, past %d, under %v", started, load, limit, dependencies)
			}
		}
	})
}

func TestWithinWaitsForTheOneFallThatIsEnough(t *testing.T) {
	timeline := independent(t, [2]int{0, 1}, [2]int{0, 2}, [2]int{2, 3}, [2]int{3, 4})
	level := plan.Level{Initial: 5}
	level.Free(timeline.Span(0), 1)
	level.Free(timeline.Span(1), 4)
	level.Take(timeline.Span(2), 4)
	level.Take(timeline.Span(3), 1)
	o := plan.NewOrderings(timeline)
	o.Within(level, 5)
	assert.Equal(t, [][]int{{}, {}, {1}, {0}}, o.Dependencies())
}

func TestKeepHasEveryOrderAndNoEdgeToSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timeline := anyTimeline(t)
		actions := timeline.Actions()
		o := plan.NewOrderings(timeline)
		o.Keep([]int{0, 1, 2, 3, 4, 5, 6, 7}[:len(actions)])
		dependencies := o.Dependencies()
		for i, waits := range dependencies {
			for j := range actions {
				require.Equal(t, actions[j].End <= actions[i].Start, awaited(dependencies, 1<<i)&(1<<j) != 0)
				implied := slices.ContainsFunc(waits, func(k int) bool { return awaited(dependencies, 1<<k)&(1<<j) != 0 })
				require.False(t, implied && slices.Contains(waits, j))
			}
		}
	})
}

func TestAddKeepsOnlyWhatThePlanHas(t *testing.T) {
	o := plan.NewOrderings(independent(t, [2]int{0, 2}, [2]int{1, 3}, [2]int{2, 4}))
	for before := plan.NoAction; before < 3; before++ {
		for after := plan.NoAction; after < 3; after++ {
			o.Add(before, after)
			o.Add(before, after)
		}
	}
	assert.Equal(t, [][]int{{}, {}, {0}}, o.Dependencies())
}
