package solver_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// fullest is the most VMs on any node. Its injector covers each node's count by a
// number of booleans, and pays for that number.
type fullest struct {
	plain[fullest]
	Digits []int64
}

func (fullest) Cost(t *plan.Timeline) constraint.Cost {
	counts, most := map[model.Node]int64{}, int64(0)
	for vm := range t.Origin().VMs() {
		host, _ := t.Host(vm)
		counts[host]++
		most = max(most, counts[host])
	}
	return constraint.Cost{most}
}

func injectFullest(p *problem.Problem, o fullest) error {
	level := p.NewLevel()
	var slack []problem.Weighted
	for _, weight := range o.Digits {
		digit := p.NewBool()
		level.Add(digit.Times(weight))
		slack = append(slack, digit.Times(-weight))
	}
	for node := range p.Nodes() {
		sum := slices.Clone(slack)
		for vm := range p.VMs() {
			sum = append(sum, vm.On(node.ID()).Times(1))
		}
		p.AtMost(0, sum...)
	}
	return nil
}

func TestASlackInBooleansIsNotLeftLoose(t *testing.T) {
	for name, digits := range map[string][]int64{"binary": {1, 2, 4, 8, 16}, "unary": slices.Repeat([]int64{1}, 12)} {
		for _, test := range []struct {
			counts      []int
			most, moves int
		}{{[]int{3, 3, 3}, 3, 0}, {slices.Repeat([]int{7}, 30), 7, 0}, {[]int{5, 3, 1}, 3, 2}} {
			s := newSite(make([]int64, len(test.counts))...)
			for i, count := range test.counts {
				for range count {
					s.vm("", i+1, 0)
				}
			}
			inst := s.with()
			inst.Objective = fullest{Digits: digits}
			result, err := solver.Solve(t.Context(), inst, solver.With(inject.Objective(injectFullest)))
			require.NoError(t, err, "%s %v", name, test.counts)
			assert.Equal(t, constraint.Cost{int64(test.most)}, result.Cost, "%s %v", name, test.counts)
			assert.Len(t, result.Plan.Actions, test.moves, "%s %v", name, test.counts)
		}
	}
}

func TestAValidStartIsAPlanHoweverLittleTimeThereIs(t *testing.T) {
	inst := generated(t, "balance", 30)
	inst.Constraints = slices.Repeat([]constraint.Constraint{constraint.Running(0)}, 3000) // so many that injecting heeds the context
	idle, err := constraint.Judge(inst, &plan.Plan{})
	require.NoError(t, err)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := solver.Solve(ended, inst)
	require.NoError(t, err)
	assert.Equal(t, idle.Cost, result.Cost)
	assert.True(t, result.Interrupted)
	for steps := range 4 {
		result, err = solver.Solve(t.Context(), inst, solver.StepLimit(steps))
		require.NoError(t, err)
		assert.LessOrEqual(t, result.Cost.Compare(idle.Cost), 0)
	}
}

func TestAHintIsWhereTheSearchStarts(t *testing.T) {
	inst := generated(t, "consolidate", 60)
	good, err := solver.Solve(t.Context(), inst)
	require.NoError(t, err)
	after, err := inst.After(good.Plan)
	require.NoError(t, err)
	unhinted, err := solver.Solve(t.Context(), inst, solver.StepLimit(1))
	require.NoError(t, err)
	require.Greater(t, unhinted.Cost[0], good.Cost[0])
	for name, hosts := range map[string]solver.Hosts{"plan": solver.HostsAfter(good.Plan), "placement": solver.HostsOf(after.Model)} {
		hinted, err := solver.Solve(t.Context(), inst, solver.Hint(hosts), solver.StepLimit(1))
		require.NoError(t, err)
		assert.Equal(t, good.Cost[0], hinted.Cost[0], name)
	}
}

func TestAHintIsNoConstraint(t *testing.T) {
	s := newSite(4, 4, 4, 4)
	a, b, c := s.vm("a", 1, 3), s.vm("b", 2, 3), s.vm("c", 3, 1)
	hint := solver.Hint(solver.Hosts{a: s.n[2], b: s.n[1], c: 99, 99: s.n[1]})
	result, err := solver.Solve(t.Context(), s.with(constraint.Offline(s.n[1])), hint)
	require.NoError(t, err)
	assert.Equal(t, "0-1 migrateVM, 1-2 shutdownNode", outline(result.Plan))
	result, err = solver.Solve(t.Context(), s.with(), hint)
	require.NoError(t, err)
	assert.Empty(t, result.Plan.Actions)
}

func TestABudgetIsNoLongerThanTheContext(t *testing.T) {
	inst := generated(t, "balance", 40)
	inst.Objective = constraint.Balance{Resources: []string{"cpu", "mem"}}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	result, err := solver.Solve(ctx, inst, solver.OptimizeFor(24*time.Hour))
	require.NoError(t, err)
	assert.NotEmpty(t, result.Pace.Stages, "no stage of a day would have passed")
}

func TestASolveWithABudgetIsRepeatedByItsPace(t *testing.T) {
	inst := generated(t, "balance", 40)
	inst.Objective = constraint.Balance{Resources: []string{"cpu", "mem"}}
	first, err := solver.Solve(t.Context(), inst, solver.OptimizeFor(300*time.Millisecond))
	require.NoError(t, err)
	assert.True(t, first.Interrupted)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(first.Pace.Workers + 1))
	again, err := solver.Solve(t.Context(), inst, solver.WithPace(first.Pace), solver.StepLimit(first.Steps))
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(first.Plan, again.Plan))
}
