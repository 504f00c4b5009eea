package constraint_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/plan"
)

// replay runs a plan by its dependencies alone, with new durations and random
// delays, and verifies what happens as a plan of its own.
func (s *scenario) replay(dependencies [][]int) error {
	timeline, err := s.inst.Timeline(s.plan)
	require.NoError(s, err)
	inst := s.inst
	inst.Model, inst.Constraints = inst.Model.Clone(), withoutClockRules(inst.Constraints)
	inst.UnderWay = nil
	s.drawDurations(inst.Model)

	actions := slices.Clone(s.plan.Actions)
	entered, done := make([]bool, len(actions)), make([]bool, len(actions))
	var run func(i int)
	run = func(i int) {
		if done[i] {
			return
		}
		require.False(s, entered[i], "the dependencies have a cycle")
		entered[i] = true
		start := 0
		for _, j := range dependencies[i] {
			require.LessOrEqual(s, s.plan.Actions[j].End, s.plan.Actions[i].Start)
			run(j)
			start = max(start, actions[j].End)
		}
		subject := int32(actions[i].Node)
		if vm, ok := timeline.Subject(i); ok {
			subject = int32(vm)
		}
		if !actions[i].UnderWay {
			start += pick(s, []int{0, 0, 1, 3, 50})
		}
		actions[i], done[i] = schedule(inst.Model, actions[i], subject, start), true
		if actions[i].UnderWay {
			inst.UnderWay = append(inst.UnderWay, actions[i])
		}
	}
	for i := range actions {
		run(i)
	}
	return constraint.Verify(inst, &plan.Plan{Actions: actions})
}

func TestDependenciesKeepAPlanValidWhateverTheDurations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := validScenario(t)
		require.NoError(t, s.inst.Validate())
		dependencies, err := constraint.Dependencies(s.inst, s.plan)
		require.NoError(t, err)
		for range 10 {
			require.NoError(t, s.replay(dependencies), "%s%v", s.plan, dependencies)
		}
	})
}

func TestTheResultOfAValidPlanNeedsNoAction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := validScenario(t)
		before := s.inst.Model.Clone()
		after, err := s.inst.After(s.plan)
		require.NoError(t, err)
		require.NoError(t, after.Validate())
		require.NoError(t, constraint.Verify(after, &plan.Plan{}))
		require.True(t, before.Equal(s.inst.Model))

		timeline, err := s.inst.Timeline(s.plan)
		require.NoError(t, err)
		still, err := after.Timeline(&plan.Plan{})
		require.NoError(t, err)
		for _, vm := range s.vms {
			require.Equal(t, after.Model.Placement(timeline.Successor(vm)), timeline.Final(vm))
		}
		for _, n := range s.nodes {
			require.Equal(t, after.Model.Online(n), timeline.Online(n))
			require.Equal(t, still.Load("cpu", n).Initial, timeline.Load("cpu", n).Final())
		}
	})
}

func TestAGarbledPlanIsRefusedOrApplies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newScenario(t)
		s.garble()
		if err := constraint.Verify(s.inst, s.plan); err != nil {
			var violation *constraint.Violation
			require.ErrorAs(t, err, &violation)
			return
		}
		_, err := s.inst.After(s.plan)
		require.NoError(t, err)
	})
}
