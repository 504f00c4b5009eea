package cluster_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// To explain a refusal is to solve again and again, which took a fit of four nodes half a minute.
func TestFitAsksNoReasonOfTheCountsThatDoNotFit(t *testing.T) {
	var solves atomic.Int64
	counter := inject.Constraint(func(*problem.Problem, constraint.ConcurrentMigrationsRule) error {
		solves.Add(1)
		return nil
	})
	o := cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(1))}, Solver: []solver.Option{solver.With(counter)}}
	c := clusterOf(t, quiet+"rules: [{root: [a1, d1]}]")
	fit, err := cluster.Fit(t.Context(), c, cluster.FitJob{VM: cluster.Size{Mem: 32 * cluster.GiB}}, o)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 0}, []int{fit.Count, fit.Bound})
	assert.EqualValues(t, 2, solves.Load(), "one for the empty plan, and one to refuse a first VM")
}

func TestFitSaysWhyEvenTheEmptyPlanWillNotDo(t *testing.T) {
	c := clusterOf(t, edited(t, quiet, "a1: {", "a1: {movingTo: d, "))
	_, err := cluster.Fit(t.Context(), c, largeVM, cluster.Options{Limits: cluster.Limits{MaxEnd: 1}})
	require.ErrorContains(t, err, "past the limit of 1 s")
}

func TestFitCountsAMigrationUnderWayAmongItsMoves(t *testing.T) {
	fit, err := fitOf(t, edited(t, quiet, "b1: {", "b1: {movingTo: c, "), "mem=32GiB", 1)
	require.NoError(t, err)
	assert.Empty(t, fit.Actions)
	assert.Equal(t, []int{0, 0}, []int{fit.Count, fit.Bound})
}
