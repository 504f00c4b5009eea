package presolve_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/presolve"
	"github.com/reseat-go/reseat/solver/internal/spec"
	"github.com/reseat-go/reseat/view"
)

// four has VM i on node i.
func four(constraints ...constraint.Constraint) *planted.Cluster {
	return planted.NewCluster(9, 9, 9, 9).Run(0, 1, 1).Run(1, 1, 1).Run(2, 1, 1).Run(3, 1, 1).Add(constraints...)
}

func problemOf(t *testing.T, c *planted.Cluster) *spec.Problem {
	t.Helper()
	built, err := build.Problem(t.Context(), c.Instance, build.Options{})
	require.NoError(t, err)
	return built.Spec
}

func propagated(t *testing.T, c *planted.Cluster) *spec.Problem {
	t.Helper()
	p, refutation := presolve.Propagate(problemOf(t, c))
	require.Nil(t, refutation)
	return p
}

// hosts lists the nodes that each VM may end on, as in "01 2".
func hosts(p *spec.Problem) (text string) {
	for v := range p.VMs {
		text += " "
		for _, n := range p.AllNodes {
			if p.Allows(spec.VM(v), n) {
				text += fmt.Sprint(n)
			}
		}
	}
	return text[1:]
}

func TestConclusions(t *testing.T) {
	type rules = []constraint.Constraint
	among := constraint.Among([]model.VM{0, 2}, []model.Node{0, 1}, []model.Node{2, 3})
	for name, test := range map[string]struct {
		rules rules
		hosts string
	}{
		"a root narrows a gather":  {rules{constraint.Gather(0, 1), constraint.Root(1)}, "1 1 0123 0123"},
		"a root narrows an among":  {rules{among, constraint.Root(2)}, "23 0123 2 0123"},
		"a fence narrows an among": {rules{among, constraint.Fence(0, 0, 1)}, "01 0123 01 0123"},
		"fences intersect":         {rules{constraint.Gather(0, 1), constraint.Fence(0, 0, 1, 2), constraint.Ban(1, 0)}, "12 12 0123 0123"},
		"groups pass it on":        {rules{among, constraint.Gather(0, 1), constraint.Root(1)}, "1 1 01 0123"},
		"a wish narrows nothing":   {rules{constraint.Soft(1, constraint.Gather(0, 1)), constraint.Root(1)}, "0123 1 0123 0123"},
		"a root bars its peers":    {rules{constraint.Spread(0, 1, 2), constraint.Root(1)}, "023 1 023 0123"},
		"but not its own class": {
			rules{constraint.Split([]model.VM{0, 1}, []model.VM{2}), constraint.Root(1)}, "0123 1 023 0123",
		},
		"nodes that hold nothing":  {rules{constraint.RunningCapacity(0, 0, 2)}, "13 13 13 13"},
		"a budget that is used up": {rules{constraint.Offline(0), constraint.MigrationBudget(1)}, "123 1 2 3"},
		"a budget that is not":     {rules{constraint.Offline(0), constraint.MigrationBudget(2)}, "123 123 123 123"},
		"a limit on online nodes":  {rules{constraint.Online(0), constraint.MaxOnline(1, 0, 1)}, "023 023 023 023"},
	} {
		t.Run(name, func(t *testing.T) {
			original := problemOf(t, four(test.rules...))
			before := hosts(original)
			p, refutation := presolve.Propagate(original)
			require.Nil(t, refutation)
			assert.Equal(t, test.hosts, hosts(p))
			assert.Equal(t, before, hosts(original))
		})
	}
}

func TestAStopOverIsNotHeldToWhatBindsTheEnd(t *testing.T) {
	c := four(constraint.Gather(0, 1), constraint.Root(1))
	c.StopOvers = true
	assert.True(t, propagated(t, c).Admits(0, 3))

	_, refutation := presolve.Propagate(problemOf(t, c.Add(constraint.Ban(0, 1))))
	assert.NotNil(t, refutation, "the end is still argued from")
}

func TestANodeThatHoldsNothingHasNoRoom(t *testing.T) {
	assert.Equal(t, []int64{0, 9, 0, 9}, propagated(t, four(constraint.RunningCapacity(0, 0, 2))).Dimensions[0].Final)
}

func TestOverlappingGathersMerge(t *testing.T) {
	p := propagated(t, four(constraint.Gather(0, 1), constraint.Soft(1, constraint.Gather(2, 3)), constraint.Gather(1, 2)))
	require.Len(t, p.Togethers, 2)
	assert.Equal(t, []spec.VM{0, 1, 2}, p.Togethers[0].VMs)
	assert.Equal(t, []int32{0, 1}, p.TogethersOf.Of(2))
}

func TestImpliedDimensionsAreDropped(t *testing.T) {
	c := four(constraint.ResourceCapacity("pooled", 3, 0, 1), constraint.Preserve(0, "resized", 2))
	for name, amounts := range map[string][2]int64{
		"a": {20, 2}, "copy": {9, 1}, "pooled": {20, 1}, "resized": {20, 1}, "tightest": {16, 2}, "uneven": {20, 1},
	} {
		r := view.NewResource(name, amounts[0], amounts[1])
		if name == "uneven" {
			r.SetConsumption(3, 19)
		}
		c.Model.Attach(r)
	}
	p := propagated(t, c)
	var names []string
	for _, d := range p.Dimensions {
		names = append(names, d.Name)
	}
	assert.Equal(t, []string{"pooled", "resized", "tightest", "uneven"}, names)
	assert.Equal(t, "pooled", p.Dimensions[p.Pools[0].Dimension].Name)
}

func TestAPlantedPlanSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, known := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 10).Draw(t, "nodes"), 0)
		built, err := build.Problem(t.Context(), inst, build.Options{})
		require.NoError(t, err)
		p, refutation := presolve.Propagate(built.Spec)
		require.Nil(t, refutation)
		after, err := inst.After(known)
		require.NoError(t, err)
		for v, id := range p.VMIDs {
			if p.VMs[v].Runs() {
				assert.True(t, p.Allows(spec.VM(v), spec.Node(slices.Index(p.NodeIDs, after.Model.Host(id)))), "VM %d", v)
			}
		}
	})
}
