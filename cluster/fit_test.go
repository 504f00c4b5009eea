package cluster_test

import (
	"fmt"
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

func fitOf(t *testing.T, text, size string, moves int64) (*cluster.Capacity, error) {
	c := clusterOf(t, text)
	vm, err := c.ParseSize(size)
	if err != nil {
		return nil, err
	}
	return cluster.Fit(t.Context(), c, cluster.FitJob{VM: vm}, cluster.Options{Limits: cluster.Limits{MaxMoves: &moves}})
}

func TestFit(t *testing.T) {
	for _, c := range []struct {
		text, size  string
		moves       int64
		count, safe int
	}{
		{quiet, "cpu=1,mem=8GiB", 0, 11, 8},
		{quiet, "cpu=17,mem=1GiB", 0, 0, 0},
		{quiet, "cpu=1,mem=32GiB", 0, 0, 0},
		{quiet, "cpu=1,mem=32GiB", 2, 2, 1},
		{edited(t, quiet, "d: {", "d: {state: cordoned, "), "mem=8GiB", 0, 8, 5},
		{quiet + "rules: [{lonely: d1}]", "mem=8GiB", 0, 8, 0},
		{quiet + "rules: [{runningCapacity: [a, d], amount: 4}]", "mem=8GiB", 0, 7, 3},
		{scattered, "mem=8GiB", 0, 3, 0},
	} {
		fit, err := fitOf(t, c.text, c.size, c.moves)
		require.NoError(t, err)
		assert.Equal(t, []int{c.count, c.count, c.safe}, []int{fit.Count, fit.Bound, fit.WithFailover.Count}, "%+v", c)
	}
}

func TestFitCountsTheRoomOfANodeThatItRelieves(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 2, mem: 3GiB}}
vms: {a1: {node: a, cpu: 1, mem: 3GiB}, a2: {node: a, cpu: 1, mem: 6GiB}}`
	fit, err := fitOf(t, text, "cpu=4,mem=2GiB", 1)
	require.NoError(t, err)
	assert.Equal(t, []string{"migrate a1 a b"}, steps(fit.Result))
	assert.Equal(t, map[string]int{"a": 1}, fit.Placements)

	// Only a2 makes enough room, once b1 has made way for it. The draft does not see that far.
	fit, err = fitOf(t, `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 2, mem: 6GiB}, c: {cpu: 2, mem: 1GiB}}
vms: {a1: {node: a, cpu: 1, mem: 3GiB, pinned: true}, a2: {node: a, cpu: 1, mem: 6GiB}, b1: {node: b, cpu: 1, mem: 1GiB}}`, "cpu=4,mem=5GiB", 2)
	require.NoError(t, err)
	assert.Equal(t, 1, fit.Bound)
}

func TestFitRefusesABadSize(t *testing.T) {
	for size, want := range map[string]string{
		"mem=16":           "unit",
		"cpus=4":           `did you mean "cpu"`,
		"4":                "resource=amount",
		"cpu=1,cpu=2":      "twice",
		"cpu=1.5":          "whole number",
		"cpu=0":            "takes no resource",
		"cpu=0,mem=100KiB": "at most 500000 are counted",
	} {
		_, err := fitOf(t, edited(t, quiet, "mem: 32GiB", "mem: 2TiB"), size, 0)
		require.ErrorContains(t, err, want, size)
	}
}

func TestThePlanOfAFitMustStillMakeItsRoom(t *testing.T) {
	fit, err := fitOf(t, quiet, "mem=32GiB", 1)
	require.NoError(t, err)
	require.Len(t, fit.Actions, 1)
	_, err = saved(t, fit.Plan).Check(t.Context(), clusterOf(t, quiet), nil, cluster.Options{})
	require.NoError(t, err)
	_, err = saved(t, fit.Plan).Check(t.Context(), clusterOf(t, quiet+"  new: {cpu: 1, mem: 1GiB, node: "+fit.Actions[0].From+"}"), nil, cluster.Options{})
	require.ErrorContains(t, err, "must have room for 1 new VM")
}

func TestTheRoomOfAFitServesFailoverUntilItIsTaken(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}}
vms: {a1: {node: a, cpu: 1, mem: 2GiB}, b1: {node: b, cpu: 1, mem: 2GiB}}
rules: [{failover: node}]`
	fit, err := fitOf(t, text, "mem=8GiB", 1)
	require.NoError(t, err)
	require.Len(t, fit.Actions, 1)
	_, err = saved(t, fit.Plan).Check(t.Context(), clusterOf(t, text), nil, cluster.Options{})
	require.NoError(t, err)
}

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

func TestNoNewVMJoinsANodeThatIsPastALimit(t *testing.T) {
	const text = `
nodes: {a: {cpu: 32, mem: 64GiB}, b: {cpu: 32, mem: 64GiB}}
vms: {big: {node: a, cpu: 1, mem: 32GiB}, small: {node: a, cpu: 1, mem: 4GiB}}
`
	for rule, onA := range map[string]int{
		"{lonely: big}": 0,
		"{resourceCapacity: a, rc: mem, amount: 35GiB}": 0,
		"{resourceCapacity: a, rc: cpu, amount: 1}":     7, // of which the new VMs take none
	} {
		fit, err := fitOf(t, text+"rules: ["+rule+"]", "mem=4GiB", 0)
		require.NoError(t, err)
		assert.Equal(t, []int{onA, 16 + onA, 16 + onA}, []int{fit.Placements["a"], fit.Count, fit.Bound}, rule)
	}

	// Once big has left for b, a takes 15.
	fit, err := fitOf(t, edited(t, text, "b: {cpu: 32, mem: 64GiB", "b: {cpu: 32, mem: 32GiB")+"rules: [{lonely: big}]", "mem=4GiB", 1)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, fit.Bound, 15)
}

// A resource's degree is in VMs of the mean size, which new VMs change.
func TestWhatIsFatalWithNoNewVMIsJudgedWithNone(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 32GiB}, b: {cpu: 8, mem: 32GiB}}
vms: {small: {node: a, cpu: 1, mem: 2GiB}, big: {node: b, cpu: 1, mem: 14GiB}}
rules: [{resourceCapacity: b, rc: mem, amount: 9GiB}]`
	report, err := cluster.Failover(t.Context(), clusterOf(t, text), cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	require.Equal(t, []*bool{new(true), new(true)}, []*bool{report.Domains[0].Survives, report.Domains[1].Survives})

	fit, err := fitOf(t, text, "mem=6GiB", 0)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(fit.Unresolved), "even with no new VM")
}

func TestTheMovesOfAFitKeepALimitInTheUnitThatItHasWithNoNewVM(t *testing.T) {
	// The mean VM has 2.5 GiB, so c may take 2 GiB more at the same degree.
	fit, err := fitOf(t, `
nodes: {a: {cpu: 8, mem: 11GiB}, b: {cpu: 8, mem: 14GiB}, c: {cpu: 8, mem: 11GiB}}
vms:
  one: {node: b, cpu: 1, mem: 1GiB}
  two: {node: b, cpu: 1, mem: 2GiB}
  three: {node: b, cpu: 1, mem: 3GiB}
  four: {node: c, cpu: 1, mem: 4GiB}
rules: [{resourceCapacity: c, rc: mem, amount: 1GiB}]`, "mem=5GiB", 1)
	require.NoError(t, err)
	assert.Equal(t, 4, fit.Count)
	assert.Equal(t, []string{"migrate two b c"}, steps(fit.Result))
}

func TestTheBoundOfAFitAllowsForStopOvers(t *testing.T) {
	// Only a swap leaves a with room, and that takes a stop-over on c.
	c := clusterOf(t, `
nodes: {a: {cpu: 8, mem: 10GiB}, b: {cpu: 1, mem: 7GiB}, c: {cpu: 1, mem: 4GiB}}
vms: {big: {node: a, cpu: 1, mem: 7GiB}, small: {node: b, cpu: 1, mem: 4GiB}}
rules: [{resourceCapacity: c, rc: mem, amount: 0GiB}]`)
	size, err := c.ParseSize("cpu=2,mem=6GiB")
	require.NoError(t, err)
	fit, err := cluster.Fit(t.Context(), c, cluster.FitJob{VM: size}, cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(3)), StopOvers: true}})
	require.NoError(t, err)
	assert.Equal(t, 1, fit.Bound)
}
