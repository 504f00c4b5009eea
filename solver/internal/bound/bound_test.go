package bound_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/bound"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func problemOf(t require.TestingT, inst constraint.Instance) *spec.Problem {
	built, err := build.Problem(context.Background(), inst, build.Options{})
	require.NoError(t, err)
	return built.Spec
}

func roomy(nodes int) *planted.Cluster {
	return planted.NewCluster(slices.Repeat([]int64{100}, nodes)...)
}

// Each bound here is the optimum, unless noted. A shutdown takes 1 s.
func TestTheBoundCounts(t *testing.T) {
	perNode := func(limit int64) constraint.Constraint {
		return constraint.ConcurrentMigrations(limit, constraint.NoLimit)
	}
	off0, off1 := constraint.Offline(0), constraint.Offline(1)
	halves := [][]model.Node{{0, 1}, {2, 3}}
	for name, test := range map[string]struct {
		cluster *planted.Cluster
		bound   int64
	}{
		"a node's queue, and its shutdown": {roomy(4).Run(0, 1, 5, 1, 3).Add(off0, perNode(1)), 1 + 4 + 9 + 10},
		"two at a time":                    {roomy(4).Run(0, 1, 2, 2, 2).Add(off0, perNode(2)), 2 + 2 + 4 + 5},
		"too many routes to try": {
			roomy(30_000).Run(0, 1, slices.Repeat([]int{1}, 20)...).Add(off0, perNode(1)), 20*21/2 + 21,
		},
		"a queue for all nodes": {
			roomy(4).Run(0, 1, 2, 2).Run(1, 1, 2, 2).Add(off0, off1, constraint.ConcurrentMigrations(constraint.NoLimit, 1)),
			2 + 4 + 6 + 8 + 5 + 9,
		},
		"a queue at a destination": {
			roomy(4).Run(0, 1, 2).Run(1, 1, 3).Add(constraint.Fence(0, 3), constraint.Fence(1, 3), perNode(1)), 2 + 5,
		},
		"few destinations": {
			roomy(6).Run(0, 1, 2).Run(1, 1, 2).Run(2, 1, 2).Run(3, 1, 2).Add(off0, off1, constraint.Offline(2), constraint.Offline(3), perNode(1)),
			2 + 2 + 4 + 4 + 3 + 3 + 4 + 5, // 1 below the optimum, whose last two shutdowns end at 5 s
		},
		"a serialize":         {roomy(3).Run(0, 1, 2, 3).Add(off0, constraint.Serialize(0, 1)), 2 + 5 + 6},
		"a node's link":       {roomy(4).Run(0, 1, 4, 4, 4).Racks(4, 900, 900).Add(off0), 4 + 8 + 12 + 13},
		"a rack's link":       {roomy(4).Run(0, 1, 4, 4).Run(1, 1, 4, 4).Racks(2, 900, 900).Add(off0, off1), 4 + 8 + 12 + 16 + 9 + 17},
		"a wait for room":     {planted.NewCluster(2, 2, 2).Run(0, 2, 1).Run(1, 2, 7).Add(constraint.Fence(0, 1)), 7 + 8},
		"a gather":            {roomy(3).Run(0, 1, 2, 2).Run(1, 1, 3).Run(2, 1, 1).Add(constraint.Gather(0, 1, 2, 3)), 3 + 1},
		"an among":            {roomy(4).Run(0, 1, 2).Run(1, 1, 2).Run(2, 1, 3).Add(constraint.Among([]model.VM{0, 1, 2}, halves...)), 3},
		"a lonely":            {roomy(3).Run(0, 1, 5, 2, 2).Add(constraint.Lonely(0)), 2 + 2},
		"a capacity of a set": {roomy(4).Run(0, 1, 5, 2).Run(1, 1, 3, 4).Add(constraint.RunningCapacity(2, 0, 1)), 2 + 3},
		"a spread over zones": {
			roomy(4).Run(0, 1, 5).Run(1, 1, 3).Add(constraint.SpreadAcrossRule{
				VMs: model.SetOf[model.VM](0, 1), Parts: model.GroupsOf(model.SetOf(halves[0]...), model.SetOf(halves[1]...)), Max: 1,
			}), 3,
		},
		"one move that mends two terms": {
			roomy(2).Run(0, 1, 9, 2).Run(1, 1, 9).Add(constraint.Gather(1, 2), constraint.Lonely(0)), 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, refutation := bound.Compute(problemOf(t, test.cluster.Instance), false)
			require.Nil(t, refutation)
			assert.Equal(t, test.bound, b.Cost[spec.FirstObjective])
		})
	}
}

func TestForcedAndExpectedMoves(t *testing.T) {
	c := planted.NewCluster(9, 4, 9).Run(0, 1, 1).Run(1, 2, 5, 1, 3).Add(constraint.Offline(0))
	b, refutation := bound.Compute(problemOf(t, c.Instance), false)
	require.Nil(t, refutation)
	assert.Equal(t, []spec.VM{0}, b.Forced)
	assert.Equal(t, []spec.VM{2}, b.Expected)
}

func TestCountingTriesMoreRoutesThanTheBound(t *testing.T) {
	const vms = 200
	c := roomy(3000).Run(0, 0, slices.Repeat([]int{4}, vms)...).Racks(20, 900, 900).Add(constraint.Offline(0)).Within(3 * vms)
	p := problemOf(t, c.Instance)
	_, refutation := bound.Compute(p, false)
	require.Nil(t, refutation)
	assert.NotNil(t, bound.Count(p, func() bool { return false }))
}

func TestCountingRefutesVMsThatAreBothTogetherAndApart(t *testing.T) {
	racks := [][]model.Node{{0}, {1, 2}}
	across := func(second ...model.Node) constraint.Constraint {
		return constraint.SpreadAcrossRule{VMs: model.SetOf[model.VM](0, 1), Parts: model.GroupsOf(model.SetOf[model.Node](0), model.SetOf(second...)), Max: 1}
	}
	for name, test := range map[string]struct {
		together, apart constraint.Constraint
		refuted         bool
	}{
		"a gather that is spread":        {constraint.Gather(0, 1), constraint.Spread(0, 1, 2), true},
		"one VM in common":               {constraint.Gather(0, 1), constraint.Spread(1, 2), false},
		"a spread that is a wish":        {constraint.Gather(0, 1), constraint.Soft(1, constraint.Spread(0, 1)), false},
		"a gather that is a wish":        {constraint.Soft(1, constraint.Gather(0, 1)), constraint.Spread(0, 1), false},
		"a gather that is half lonely":   {constraint.Gather(0, 1), constraint.Lonely(0, 2), true},
		"a gather that is all lonely":    {constraint.Gather(0, 1), constraint.Lonely(0, 1), false},
		"a gather across racks":          {constraint.Gather(0, 1), across(1, 2, 3), true},
		"with a node in no rack":         {constraint.Gather(0, 1), across(1, 2), false},
		"more VMs than a rack has":       {constraint.Among([]model.VM{0, 1, 2}, racks...), constraint.Spread(0, 1, 2), true},
		"as many as the largest one has": {constraint.Among([]model.VM{0, 1, 2}, racks...), constraint.Spread(0, 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			c := roomy(4).Run(0, 1, 1).Run(1, 1, 1).Run(2, 1, 1).Add(test.together, test.apart)
			refutation := bound.Count(problemOf(t, c.Instance), func() bool { return false })
			assert.Equal(t, test.refuted, refutation != nil)
		})
	}
}

func TestCountingGivesUpWhenToldTo(t *testing.T) {
	p := problemOf(t, planted.NewCluster(3, 3).Boot(3, 2).Instance)
	assert.NotNil(t, bound.Count(p, func() bool { return false }))
	assert.Nil(t, bound.Count(p, func() bool { return true }))
}
