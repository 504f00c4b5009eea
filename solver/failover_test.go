package solver_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

// hosting returns nodes of one capacity that run VMs of those sizes.
func hosting(capacity int64, guests ...[]int64) *model.Model {
	m, mem := model.New(), view.NewResource("mem", capacity, 0)
	m.Attach(mem)
	for _, sizes := range guests {
		n := m.AddNode()
		for _, size := range sizes {
			mem.SetConsumption(m.AddRunningVM(n), size)
		}
	}
	return m
}

// fragmented has 100 nodes, each with a VM of 40 and 20 free: no node survives the loss of another.
func fragmented() *model.Model {
	return hosting(100, slices.Repeat([][]int64{{40, 20, 10, 10}}, 100)...)
}

// cheapestByBruteForce tries every placement, with or without the empty nodes, and every order of the
// moves. It returns the first level of the least cost, or false if there is no plan.
func cheapestByBruteForce(inst constraint.Instance) (least int64, found bool) {
	m := inst.Model
	var moves []plan.Action
	var order func(k int)
	order = func(k int) {
		for i := k; i < len(moves); i++ {
			moves[k], moves[i] = moves[i], moves[k]
			moves[k].Start, moves[k].End = k, k+1
			order(k + 1)
			moves[k], moves[i] = moves[i], moves[k]
		}
		for off := 0; k == len(moves) && off < 1<<m.NodeCount(); off++ {
			p := &plan.Plan{Origin: m, Actions: slices.Clone(moves)}
			for n := range m.Nodes() {
				if off>>n&1 == 1 {
					p.Actions = append(p.Actions, plan.Action{Kind: plan.ShutdownNode, Node: n, Start: k, End: k + 1})
				}
			}
			if verdict, err := constraint.Judge(inst, p); err == nil && (!found || verdict.Cost[0] < least) {
				least, found = verdict.Cost[0], true
			}
		}
	}
	var place func(vm model.VM)
	place = func(vm model.VM) {
		if int(vm) == m.VMCount() {
			order(0)
			return
		}
		place(vm + 1)
		for n := range m.Nodes() {
			if n != m.Host(vm) {
				moves = append(moves, plan.Action{Kind: plan.MigrateVM, VM: vm, From: m.Host(vm), To: n})
				place(vm + 1)
				moves = moves[:len(moves)-1]
			}
		}
	}
	place(0)
	return least, found
}

func TestFailoverAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := hosting(0, nil, nil, nil)
		mem, _ := view.FindResource(m, "mem")
		for n := range m.Nodes() {
			mem.SetCapacity(n, rapid.Int64Range(5, 9).Draw(t, "capacity"))
		}
		for range 4 {
			mem.SetConsumption(m.AddRunningVM(model.Node(rapid.IntRange(0, 2).Draw(t, "host"))), rapid.Int64Range(1, 5).Draw(t, "size"))
		}
		inst := constraint.Instance{
			Model: m,
			Constraints: []constraint.Constraint{
				rapid.SampledFrom([]constraint.Constraint{failover.AnyNode(), failover.AnyOf([]model.Node{0}), constraint.Keep(failover.AnyNode())}).Draw(t, "rule"),
				rapid.SampledFrom([]constraint.Constraint{
					constraint.Spread(), constraint.Discrete(constraint.Spread(0, 1)), constraint.Gather(0, 1), constraint.Ban(0, 1), constraint.Root(0),
				}).Draw(t, "other"),
			},
			Objective: rapid.SampledFrom([]constraint.Objective{constraint.MinimizeMigrations{}, constraint.MinimizeOnlineNodes{}}).Draw(t, "objective"),
		}
		least, feasible := cheapestByBruteForce(inst)
		result, err := solver.Solve(t.Context(), inst)
		if !feasible {
			infeasible, ok := errors.AsType[*solver.InfeasibleError](err)
			require.True(t, ok, "%v", err)
			inst.Constraints = infeasible.Conflict.Constraints
			_, feasible = cheapestByBruteForce(inst)
			require.False(t, feasible, "the conflict is none: %v", err)
			return
		}
		require.NoError(t, err)
		require.Equal(t, least, result.Cost[0])
		require.LessOrEqual(t, result.Bound[0], least)
	})
}

func TestFailoverIsRestoredByAFewHoles(t *testing.T) {
	for _, rule := range []constraint.Constraint{failover.AnyNode(), constraint.Soft(1, failover.AnyNode())} {
		inst := constraint.Instance{Model: fragmented(), Constraints: []constraint.Constraint{rule}}
		result, err := solver.Solve(t.Context(), inst)
		require.NoError(t, err)
		assert.Empty(t, result.Broken)
		require.Len(t, result.Plan.Actions, 2, "one hole serves all nodes but its own")
		assert.False(t, result.Optimal(), "which nothing here proves")
		assert.Equal(t, "makes room for failover(any node)", result.Plan.Why(0))

		again, err := solver.Solve(t.Context(), inst, solver.StepLimit(result.Steps))
		require.NoError(t, err)
		assert.Equal(t, result.Plan.Actions, again.Plan.Actions)
	}
}

func TestAKeptFailoverRuleAsksForNoMore(t *testing.T) {
	result, err := solver.Solve(t.Context(), constraint.Instance{Model: fragmented(), Constraints: []constraint.Constraint{constraint.Keep(failover.AnyNode())}})
	require.NoError(t, err)
	assert.Empty(t, result.Plan.Actions)
	assert.True(t, result.Optimal())
}

func TestAFailoverConflictNamesBothSides(t *testing.T) {
	m := hosting(100, []int64{40}, []int64{40}, []int64{40})
	keep, drain, bystander := constraint.Keep(failover.AnyNode()), constraint.Drain(0), constraint.Online(1)
	_, err := solver.Solve(t.Context(), constraint.Instance{Model: m, Constraints: []constraint.Constraint{keep, bystander, drain}})
	require.ErrorContains(t, err, keep.Describe(m)+" cannot hold with "+drain.Describe(m)+", whatever moves")
}

func TestADrainIsRefutedForALossThatIsSurvivedBeforeIt(t *testing.T) {
	m := hosting(100, slices.Repeat([][]int64{slices.Repeat([]int64{4}, 16)}, 4)...)
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{failover.AnyNode(), constraint.Drain(0)}}
	_, err := solver.Solve(t.Context(), inst)
	infeasible, ok := errors.AsType[*solver.InfeasibleError](err)
	require.True(t, ok, "%v", err)
	assert.Contains(t, infeasible.Conflict.Reason, "need 256 of mem, and the nodes that could take one have 200 of mem free")
	assert.Equal(t, inst.Constraints, infeasible.Conflict.Constraints)
}

func TestFailoverKeepsASpareNodeOn(t *testing.T) {
	inst := constraint.Instance{
		Model:       hosting(100, slices.Repeat([][]int64{{25, 25}}, 20)...),
		Constraints: []constraint.Constraint{failover.AnyNode()},
		Objective:   constraint.MinimizeOnlineNodes{},
	}
	for _, options := range [][]solver.Option{nil, {solver.Optimize(), solver.StepLimit(100)}} {
		result, err := solver.Solve(t.Context(), inst, options...)
		require.NoError(t, err)
		assert.EqualValues(t, 11, result.Cost[0])
	}
}

// together is a plugin's rule: its VMs share a node.
type together struct{ constraint.GatherRule }

func TestFailoverKeepsASpareNodeForAPluginsRuleThoughAVMIsKilled(t *testing.T) {
	m := hosting(100, slices.Repeat([][]int64{slices.Repeat([]int64{5}, 7), slices.Repeat([]int64{5}, 8)}, 10)...)
	inst := constraint.Instance{
		Model: m, Constraints: []constraint.Constraint{failover.AnyNode(), constraint.Killed(0)}, Objective: constraint.MinimizeOnlineNodes{},
	}
	for n := range m.Nodes() {
		inst.Constraints = append(inst.Constraints, together{constraint.Gather(m.VMsOn(n)...)})
	}
	result, err := solver.Solve(t.Context(), inst, solver.With(inject.Constraint(func(p *problem.Problem, c together) error {
		p.Together(c.VMs, problem.EachNode(), 1)
		return nil
	})))
	require.NoError(t, err)
	assert.EqualValues(t, 11, result.Cost[0])
}

func TestFailoverIsRefutedAtAnySize(t *testing.T) {
	full, spread := hosting(100, slices.Repeat([][]int64{{50, 25, 25}}, 50)...), hosting(100, slices.Repeat([][]int64{{1}}, 60)...)
	var racks [3][]model.Node
	for n := range spread.Nodes() {
		racks[n%3] = append(racks[n%3], n)
	}
	for want, inst := range map[string]constraint.Instance{
		"need 5000 of mem, and the nodes that could take one have 4900 of mem free": {Model: full, Constraints: []constraint.Constraint{failover.AnyNode()}},
		"every way to place vm#0, vm#1, vm#2 runs out of room or is barred: spreadAcross": {Model: spread, Constraints: []constraint.Constraint{
			failover.AnyOf(racks[0], racks[1:]...), constraint.SpreadAcross([]model.VM{0, 1, 2}, 1, racks[:]...),
		}},
	} {
		_, err := solver.Solve(t.Context(), inst)
		infeasible, ok := errors.AsType[*solver.InfeasibleError](err)
		require.True(t, ok, "%v", err)
		assert.Contains(t, infeasible.Conflict.Reason, want)
		assert.Equal(t, inst.Constraints, infeasible.Conflict.Constraints)
	}
}
