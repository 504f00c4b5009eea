package solver_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/view"
)

// fewSteps is what an easy instance may take: a few tenths of a second.
func fewSteps() solver.Option { return solver.StepLimit(16) }

func TestAGroupGoesToItsVMThatCannotMove(t *testing.T) {
	for name, group := range map[string]constraint.Constraint{
		"gather": constraint.Gather(0, 8, 9),
		"among":  constraint.Among([]model.VM{0, 8, 9}, []model.Node{0, 1}, []model.Node{2, 3}),
		"wish":   constraint.Soft(1, constraint.Gather(0, 8, 9)),
	} {
		for _, anchor := range []constraint.Constraint{constraint.Root(0), constraint.Fence(0, 0)} {
			result, err := solver.Solve(t.Context(), filled(200, 10, 4).Add(group, anchor).Instance, fewSteps())
			require.NoError(t, err, name)
			assert.Len(t, result.Plan.Actions, 2, name)
			assert.Empty(t, result.Broken, name)
		}
	}
}

// racked has ten racks of ten nodes, the first of which drains, with VMs of several lengths.
func racked() *planted.Cluster {
	c, random := filled(100, 8, 0), rand.New(rand.NewPCG(1, 1))
	for n := range model.Node(100) {
		for range 6 {
			c.Run(n, 1, 1+random.IntN(20))
		}
		if n < 10 {
			c.Add(constraint.Offline(n))
		}
	}
	return c.Racks(10, 900, 4500)
}

func TestLimitsThatTheUnlimitedPlanMeetsNeverFailASolve(t *testing.T) {
	free, err := solver.Solve(t.Context(), racked().Instance)
	require.NoError(t, err)
	length, deadlines := 0, racked()
	for _, a := range free.Plan.Actions {
		length = max(length, a.End)
		if a.Kind == plan.MigrateVM {
			deadlines.Add(constraint.Deadline(a.VM, fmt.Sprintf("+00:%02d:%02d", a.End/60, a.End%60)))
		}
	}
	for name, c := range map[string]*planted.Cluster{"length": racked().Within(length), "deadlines": deadlines} {
		_, err := solver.Solve(t.Context(), c.Instance, solver.StepLimit(free.Steps+16))
		assert.NoError(t, err, name)
	}
}

func TestDeadlinesSteerThePlan(t *testing.T) {
	c := racked()
	for vm := model.VM(0); vm < 60; vm += 6 {
		c.Add(constraint.Deadline(vm, "+00:00:45"))
	}
	_, err := solver.Solve(t.Context(), c.Instance, fewSteps())
	assert.NoError(t, err)
}

func TestTenantsThatShareNodesAreSplit(t *testing.T) {
	const nodes, tenants = 200, 40
	c, classes := filled(nodes, 10, 5), make([][]model.VM, tenants)
	for vm := range c.Model.VMs() {
		classes[int(vm)%tenants] = append(classes[int(vm)%tenants], vm)
	}
	result, err := solver.Solve(t.Context(), c.Add(constraint.Split(classes...)).Instance, fewSteps())
	require.NoError(t, err)
	assert.LessOrEqual(t, len(result.Plan.Actions), nodes*5*9/10, "of the five on a node, one can stay")
}

// A default route wanders through a fabric with several spines, the further the longer.
func TestADrainInAFabricStaysNearby(t *testing.T) {
	const leaves, width, spines = 40, 10, 4
	c, network := filled(leaves*width, 8, 6), view.NewNetwork()
	for range spines {
		network.AddSwitch(view.Unlimited)
	}
	for i := range model.Node(leaves) {
		leaf := network.AddSwitch(view.Unlimited)
		for n := range model.Node(width) {
			network.Connect(leaf, i*width+n, 1000)
		}
		for spine := range view.SwitchID(spines) {
			network.Bridge(spine, leaf, 10_000)
		}
		c.Add(constraint.Offline(i * width))
	}
	for vm := range c.Model.VMs() {
		c.Model.VMAttributes().Set(vm, "memUsed", model.Int(1000))
	}
	c.Model.Attach(network)
	result, err := solver.Solve(t.Context(), c.Instance, solver.StepLimit(2))
	require.NoError(t, err)
	for _, a := range actionsOf(result.Plan, plan.MigrateVM) {
		assert.Equal(t, a.From/width, a.To/width)
	}
}

func TestManyResourcesAreNoHarder(t *testing.T) {
	c := filled(100, 8, 6)
	for i := range 300 {
		c.Model.Attach(view.NewResource(fmt.Sprint("r", i), 8, 1))
	}
	for n := range model.Node(20) {
		c.Add(constraint.Offline(n))
	}
	result, err := solver.Solve(t.Context(), c.Instance, fewSteps())
	require.NoError(t, err)
	assert.Equal(t, result.Bound, result.Cost)
}
