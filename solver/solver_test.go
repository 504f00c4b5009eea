package solver_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// A site is a model whose nodes are n1, n2... with one resource, mem.
type site struct {
	*model.Model
	mem   *view.Resource
	names *view.Names[model.VM]
	n     []model.Node // from index 1
}

func newSite(capacities ...int64) *site {
	s := &site{Model: model.New(), mem: view.NewResource("mem", 0, 0), names: view.NewVMNames(), n: []model.Node{model.NoNode}}
	nodeNames := view.NewNodeNames()
	for i, capacity := range capacities {
		s.n = append(s.n, s.AddNode())
		s.mem.SetCapacity(s.n[i+1], capacity)
		_ = nodeNames.Set(s.n[i+1], fmt.Sprint("n", i+1)) // the names are distinct
	}
	s.Attach(s.mem)
	s.Attach(s.names)
	s.Attach(nodeNames)
	return s
}

// vm adds a VM that runs on node n<host>, or is ready if host is 0.
func (s *site) vm(name string, host int, size int64) model.VM {
	vm := s.AddReadyVM()
	if host > 0 {
		s.SetRunning(vm, s.n[host])
	}
	s.mem.SetConsumption(vm, size)
	if name != "" {
		_ = s.names.Set(vm, name) // the tests' names are distinct
	}
	return vm
}

func (s *site) lasts(vm model.VM, action string, seconds int) {
	s.VMAttributes().Set(vm, action, model.Int(seconds))
}

func (s *site) with(constraints ...constraint.Constraint) constraint.Instance {
	return constraint.Instance{Model: s.Model, Constraints: constraints}
}

// optimum solves an instance to a proved optimum.
func optimum(t *testing.T, inst constraint.Instance) *solver.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := solver.Solve(ctx, inst, solver.Optimize())
	require.NoError(t, err)
	require.NoError(t, constraint.Verify(inst, result.Plan))
	require.True(t, result.Optimal())
	return result
}

func conflictOf(t *testing.T, inst constraint.Instance) solver.Conflict {
	t.Helper()
	_, err := solver.Solve(t.Context(), inst)
	var infeasible *solver.InfeasibleError
	require.ErrorAs(t, err, &infeasible)
	assert.True(t, infeasible.Conflict.Minimal)
	return infeasible.Conflict
}

func actionsOf(p *plan.Plan, kind plan.Kind) (actions []plan.Action) {
	for _, a := range p.Actions {
		if a.Kind == kind {
			actions = append(actions, a)
		}
	}
	return actions
}

func TestRunningCapacitiesTakeTheFewestMoves(t *testing.T) {
	for _, test := range []struct {
		held, limits []int64
		moves        int
	}{
		{[]int64{1, 2, 0}, []int64{2, 1, 0}, 1},
		{[]int64{7, 7, 2, 3, 0}, []int64{7, 6, 3, 2}, 2},
	} {
		s := newSite(make([]int64, len(test.held))...)
		inst := s.with()
		for i, count := range test.held {
			for range count {
				s.vm("", i+1, 0)
			}
		}
		for i, limit := range test.limits {
			inst.Constraints = append(inst.Constraints, constraint.RunningCapacity(limit, s.n[i+1]))
		}
		result, err := solver.Solve(t.Context(), inst)
		require.NoError(t, err)
		assert.Len(t, result.Plan.Actions, test.moves)
		assert.True(t, result.Optimal())
	}
}

func TestAnArrivalWaitsForAStoppingPeer(t *testing.T) {
	s := newSite(8, 8)
	mover, peer := s.vm("mover", 1, 1), s.vm("peer", 2, 1)
	s.lasts(peer, "shutdown", 5)
	p := optimum(t, s.with(constraint.Spread(mover, peer), constraint.Ready(peer), constraint.Fence(mover, s.n[2]))).Plan
	assert.Equal(t, "0-5 shutdownVM, 5-6 migrateVM", outline(p))
	assert.Equal(t, [][]int{nil, {0}}, orNil(p.Dependencies))
}

func outline(p *plan.Plan) (text string) {
	for i, a := range p.Actions {
		if i > 0 {
			text += ", "
		}
		text += fmt.Sprint(a.Start, "-", a.End, " ", a.Kind)
	}
	return text
}

func orNil(lists [][]int) [][]int {
	for i := range lists {
		if len(lists[i]) == 0 {
			lists[i] = nil
		}
	}
	return lists
}

func TestSpreadPeersNeedASpareNodeEach(t *testing.T) {
	drain := func(s *site) constraint.Instance {
		return s.with(constraint.Spread(s.vm("a", 1, 1), s.vm("b", 2, 1)), constraint.Offline(s.n[1]), constraint.Offline(s.n[2]))
	}
	assert.Equal(t, "spread(a, b) needs 2 nodes; offline(n1) and offline(n2) leave 1", conflictOf(t, drain(newSite(8, 8, 8))).String())

	s := newSite(8, 8, 8, 8)
	moves := actionsOf(optimum(t, drain(s)).Plan, plan.MigrateVM)
	require.Len(t, moves, 2)
	assert.ElementsMatch(t, s.n[3:], []model.Node{moves[0].To, moves[1].To})
}

func TestAMigrationMakesRoomForABoot(t *testing.T) {
	s := newSite(8, 8)
	s.vm("", 1, 3)
	s.vm("", 2, 3)
	assert.Equal(t, "0-1 migrateVM, 1-2 bootVM", outline(optimum(t, s.with(constraint.Running(s.vm("big", 0, 6)))).Plan))
}

func TestADrainStaysWithinTheLinks(t *testing.T) {
	s, network := newSite(8, 8, 8, 8), view.NewNetwork()
	hub := network.AddSwitch(view.Unlimited)
	for i := 1; i <= 4; i++ {
		network.Connect(hub, s.n[i], 1000)
		s.lasts(s.vm("", i, 1), "memUsed", 1000)
		s.lasts(s.vm("", i, 1), "memUsed", 1000)
	}
	s.Attach(network)
	moves := actionsOf(optimum(t, s.with(constraint.Offline(s.n[1]), constraint.Offline(s.n[2]), constraint.Offline(s.n[3]))).Plan, plan.MigrateVM)
	require.Len(t, moves, 6)
	for i, move := range moves {
		assert.Equal(t, [3]int64{9 * int64(i), 9 * int64(i+1), 1000}, [3]int64{int64(move.Start), int64(move.End), move.Bandwidth})
	}
}

func TestEmptyAndSingleGroupsChangeNothing(t *testing.T) {
	s := newSite(8, 8)
	vm, nodes := s.vm("", 1, 1), s.n[1:]
	for _, vms := range [][]model.VM{nil, {vm}} {
		result := optimum(t, s.with(
			constraint.Spread(vms...), constraint.Gather(vms...), constraint.Lonely(vms...), constraint.Split(vms, nil),
			constraint.Among(vms, nodes, nil), constraint.SplitAmong([][]model.VM{vms, nil}, [][]model.Node{nodes}),
			constraint.Seq(vms...), constraint.Serialize(vms...), constraint.Sync(vms...),
			constraint.Ban(vm), constraint.MaxOnline(0), constraint.RunningCapacity(0), constraint.ResourceCapacity("mem", 0),
		))
		assert.Empty(t, result.Plan.Actions)
	}
	assert.Empty(t, optimum(t, constraint.Instance{Model: model.New()}).Plan.Actions)
}

func TestADearerPlacementGetsRoundADeadlock(t *testing.T) {
	s := newSite(4, 4, 4)
	a, b := s.vm("a", 1, 4), s.vm("b", 2, 4)
	s.SetOnline(s.n[3], false)
	s.NodeAttributes().Set(s.n[3], "boot", model.Int(30))
	result, err := solver.Solve(t.Context(), s.with(constraint.Fence(a, s.n[2]), constraint.Ban(b, s.n[2])))
	require.NoError(t, err)
	assert.Equal(t, "0-30 bootNode, 30-31 migrateVM, 31-32 migrateVM", outline(result.Plan))
}

func TestAVMThatStaysShrinksAtOnceAndGrowsWhenItCan(t *testing.T) {
	s := newSite(10, 4)
	grows, shrinks, leaves := s.vm("", 1, 3), s.vm("", 1, 3), s.vm("", 1, 4)
	s.lasts(leaves, "migrate", 7)
	p := optimum(t, s.with(constraint.Preserve(grows, "mem", 8), constraint.Preserve(shrinks, "mem", 2), constraint.Root(shrinks))).Plan
	assert.Equal(t, "0-0 allocate, 0-7 migrateVM, 7-7 allocate", outline(p))
}

func TestReinstantiationMustBeQuickerToBeChosen(t *testing.T) {
	for migration, want := range map[int]string{3: "0-3 migrateVM", 4: "0-1 forgeVM, 1-2 bootVM, 2-3 shutdownVM"} {
		s := newSite(4, 4)
		vm := s.vm("", 1, 1)
		s.lasts(vm, "migrate", migration)
		s.VMAttributes().Set(vm, "clone", model.Bool(true))
		s.VMAttributes().Set(vm, "template", model.String("small"))
		assert.Equal(t, want, outline(optimum(t, s.with(constraint.Ban(vm, s.n[1]))).Plan))
	}
}

func TestTheCallersDurationsReplaceTheAttributes(t *testing.T) {
	s := newSite(8, 8)
	inst := s.with(constraint.Ban(s.vm("", 1, 6), s.n[1]), constraint.Running(s.vm("", 0, 1)))
	inst.Durations = plan.Durations{plan.MigrateVM: plan.Linear("mem", 1.5, 2), plan.BootVM: plan.Constant(4)}
	assert.Equal(t, "0-4 bootVM, 0-11 migrateVM", outline(optimum(t, inst).Plan))
}

func TestEachStepOfAReinstantiationTakesItsOwnDuration(t *testing.T) {
	s := newSite(8, 8)
	s.vm("", 2, 1)
	vm := s.vm("", 1, 3)
	s.lasts(vm, "migrate", 60)
	s.lasts(vm, "shutdown", 4)
	s.VMAttributes().Set(vm, "clone", model.Bool(true))
	s.VMAttributes().Set(vm, "template", model.String("small"))
	inst := s.with(constraint.Ban(vm, s.n[1]))
	inst.Durations = plan.Durations{plan.ForgeVM: plan.Constant(2), plan.BootVM: plan.Linear("mem", 2, 1)}
	assert.Equal(t, "0-2 forgeVM, 2-9 bootVM, 9-13 shutdownVM", outline(optimum(t, inst).Plan))

	// The solver times these steps late, and relies on validation to have refused a bad rule.
	for _, kind := range []plan.Kind{plan.ForgeVM, plan.BootVM, plan.ShutdownVM} {
		for _, rule := range []plan.DurationRule{
			plan.Constant(0), plan.Linear("mem", -1, 3), plan.Linear("gpu", 1, 1), plan.FromAttribute("template", 1),
		} {
			inst.Durations = plan.Durations{kind: rule}
			_, err := solver.Solve(t.Context(), inst)
			var invalid *solver.InvalidError
			assert.ErrorAs(t, err, &invalid, "%v by %+v", kind, rule)
		}
	}
}

func TestHugeDurationsAreStillSolvedExactly(t *testing.T) {
	s := newSite(8, 8)
	inst := s.with()
	var vms []model.VM
	for _, seconds := range []int{300_000_007, 100_000_003, 200_000_011} {
		vms = append(vms, s.vm("", 1, 1))
		s.lasts(vms[len(vms)-1], "migrate", seconds)
		inst.Constraints = append(inst.Constraints, constraint.Ban(vms[len(vms)-1], s.n[1]))
	}
	inst.Constraints = append(inst.Constraints, constraint.Serialize(vms...))
	assert.Equal(t, constraint.Cost{3*100_000_003 + 2*200_000_011 + 300_000_007}, optimum(t, inst).Cost)
}

func TestStopOversBreakACycleOfFullNodes(t *testing.T) {
	s := newSite(4, 4, 4)
	inst := s.with(constraint.Fence(s.vm("a", 1, 4), s.n[2], s.n[3]), constraint.Fence(s.vm("b", 2, 4), s.n[1]), constraint.RunningCapacity(0, s.n[3]))
	conflict := conflictOf(t, inst)
	assert.True(t, conflict.Deadlock)
	assert.Contains(t, conflict.String(), "stop-overs")

	inst.StopOvers = true
	assert.Equal(t, "0-1 migrateVM, 1-2 migrateVM, 2-3 migrateVM", outline(optimum(t, inst).Plan))
}

func TestAWishGivesWayWhereARuleWouldConflict(t *testing.T) {
	s := newSite(8, 8, 8)
	spread := constraint.Spread(s.vm("web1", 1, 1), s.vm("web2", 2, 1), s.vm("web3", 3, 1))
	assert.Equal(t, "spread(web1, web2, web3) needs 3 nodes; offline(n2) leaves 2", conflictOf(t, s.with(spread, constraint.Offline(s.n[2]))).String())

	result := optimum(t, s.with(constraint.Soft(5, spread), constraint.Offline(s.n[2])))
	assert.Equal(t, []int{0}, result.Broken)
	assert.Equal(t, constraint.Cost{5 + 5, 3}, result.Cost, "once for the end, and once for passing the start")
}

func TestInvalidInputIsNamed(t *testing.T) {
	s := newSite(8)
	_, err := solver.Solve(t.Context(), s.with(constraint.Preserve(s.vm("", 1, 1), "cpu", 2)))
	var invalid *solver.InvalidError
	require.ErrorAs(t, err, &invalid)
	require.ErrorContains(t, err, `"cpu"`)

	_, err = solver.Solve(t.Context(), constraint.Instance{})
	assert.ErrorAs(t, err, &invalid)
}
