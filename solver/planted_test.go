package solver_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/internal/planted"
)

func TestAPlantedPlanIsNeverDeniedNorUndercut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, known := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 14).Draw(t, "nodes"), 0)
		verdict, err := constraint.Judge(inst, known)
		require.NoError(t, err)
		result, err := solver.Solve(t.Context(), inst, solver.StepLimit(300))
		require.NoError(t, err)
		assert.LessOrEqual(t, result.Bound.Compare(verdict.Cost), 0, "bound %v, known cost %v", result.Bound, verdict.Cost)
		assert.LessOrEqual(t, result.Bound.Compare(result.Cost), 0)
	})
}

func generated(t *testing.T, name string, nodes int) constraint.Instance {
	t.Helper()
	kind, err := generate.Find(name)
	require.NoError(t, err)
	params := kind.Defaults
	params.Nodes = nodes
	inst, err := kind.Instance(params)
	require.NoError(t, err)
	return inst
}

func TestThePlanDoesNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	inst := generated(t, "network", 12)
	var results []*solver.Result
	for _, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		result, err := solver.Solve(t.Context(), inst, solver.Optimize(), solver.Seed(7), solver.StepLimit(9))
		require.NoError(t, err)
		require.Equal(t, 9, result.Steps, "the solve must reach its parallel steps")
		results = append(results, result)
	}
	assert.Empty(t, cmp.Diff(results[0], results[1]))
}

func TestAnInterruptedSolveIsRepeatedByItsSteps(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	inst := generated(t, "network", 12)
	for _, delay := range []time.Duration{0, 2 * time.Millisecond, 30 * time.Millisecond, 300 * time.Millisecond} {
		ctx, cancel := context.WithCancel(t.Context())
		onFirstPlan := solver.OnProgress(func(solver.Progress) { time.AfterFunc(delay, cancel) })
		cut, err := solver.Solve(ctx, inst, solver.Optimize(), onFirstPlan)
		require.NoError(t, err)
		assert.True(t, cut.Interrupted)

		again, err := solver.Solve(t.Context(), inst, solver.Optimize(), solver.StepLimit(cut.Steps))
		require.NoError(t, err)
		assert.False(t, again.Interrupted)
		assert.Empty(t, cmp.Diff(cut.Plan, again.Plan))
	}
	for i := 0; i < 5000 && runtime.NumGoroutine() > goroutines; i++ {
		time.Sleep(time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
}

func TestAnEndedContextIsUndecided(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := solver.Solve(ctx, generated(t, "drain-one", 10))
	var undecided *solver.UndecidedError
	require.ErrorAs(t, err, &undecided)
	require.ErrorIs(t, err, context.Canceled)
	assert.Positive(t, undecided.Bound[0])
}

func TestSolvesShareAModelAndLeaveItAlone(t *testing.T) {
	inst, untouched := generated(t, "drain-grow", 100), generated(t, "drain-grow", 100)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			result, err := solver.Solve(t.Context(), inst)
			if err != nil {
				return err
			}
			after, err := inst.After(result.Plan)
			if err != nil {
				return err
			}
			if result, err = solver.Solve(t.Context(), after); err == nil && len(result.Plan.Actions) > 0 {
				return errors.New("the result of a plan is not left alone")
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.True(t, inst.Model.Equal(untouched.Model))
}

func TestBalancingTwiceChangesNothingMore(t *testing.T) {
	for _, nodes := range []int{8, 11, 30, 300} {
		inst := generated(t, "balance", nodes)
		first, err := solver.Solve(t.Context(), inst)
		require.NoError(t, err)
		require.NotEmpty(t, first.Plan.Actions)
		after, err := inst.After(first.Plan)
		require.NoError(t, err)
		second, err := solver.Solve(t.Context(), after)
		require.NoError(t, err)
		assert.Empty(t, second.Plan.Actions, "%d nodes", nodes)
	}
}
