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

// countingSolves gives the limit on migrations at once an injector that only counts its calls.
func countingSolves(maxMoves int64) (cluster.Options, *atomic.Int64) {
	solves := new(atomic.Int64)
	counter := inject.Constraint(func(*problem.Problem, constraint.ConcurrentMigrationsRule) error {
		solves.Add(1)
		return nil
	})
	return cluster.Options{Limits: cluster.Limits{MaxMoves: &maxMoves, PerNode: 100}, Solver: []solver.Option{solver.With(counter)}}, solves
}

// To explain a refusal is to solve again and again, which took a fit of four nodes half a minute.
func TestFitAsksNoReasonOfTheCountsThatDoNotFit(t *testing.T) {
	o, solves := countingSolves(1)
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
	c, job := mixedCluster(100, 0.8), cluster.FitJob{VM: cluster.Size{Mem: 16 * cluster.GiB}}
	c.Rules, c.VMs[0].Size.Mem, c.VMs[0].MovingTo = nil, cluster.GiB, "pve-00001"
	o, solves := countingSolves(20)
	fit, err := cluster.Fit(t.Context(), c, job, o)
	require.NoError(t, err)
	assert.Len(t, fit.Actions, 19)
	assert.EqualValues(t, 1, solves.Load(), "the draft holds")
}
