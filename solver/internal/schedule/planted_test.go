package schedule_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A fixture is the tasks of a plan's actions, and a scheduler for them. Every wish is given up.
type fixture struct {
	*schedule.Scheduler
	spec.Solution
	t     require.TestingT
	inst  constraint.Instance
	built *build.Built
	// stopping is what the scheduler's stop returns.
	stopping bool
}

func newFixture(t require.TestingT, inst constraint.Instance, actions []plan.Action) *fixture {
	built, err := build.Problem(context.Background(), inst, build.Options{})
	require.NoError(t, err)
	p, f := built.Spec, &fixture{t: t, inst: inst, built: built}
	f.Scheduler = schedule.New(p, p.NewWays(), func() bool { return f.stopping })
	f.Truth = make([]bool, len(p.Atoms))
	f.Truth[spec.True.Atom()] = true
	for _, a := range actions {
		v, node := spec.VM(slices.Index(p.VMIDs, a.VM)), spec.Node(slices.Index(p.NodeIDs, a.Node))
		var task spec.Task
		switch a.Kind {
		case plan.BootNode, plan.ShutdownNode:
			task = p.Switch(node)
		case plan.ShutdownVM:
			task = spec.Task{Actor: spec.ActorOf(v), From: node, To: spec.NoNode, Way: p.Change(v)}
		case plan.BootVM:
			task = spec.Task{Actor: spec.ActorOf(v), From: spec.NoNode, To: node, Way: p.Change(v)}
		default:
			task = spec.Task{Actor: spec.ActorOf(v), From: p.VMs[v].Source, To: spec.Node(slices.Index(p.NodeIDs, a.To)), Way: p.Change(v)}
		}
		task.Start = a.Start
		f.Tasks = append(f.Tasks, task)
	}
	return f
}

func (f *fixture) schedule() schedule.Outcome { return f.Schedule(f.Tasks, f.Truth, nil) }

// verify has the constraints' own checks judge the times that the tasks have.
func (f *fixture) verify() error {
	p, err := f.built.Plan(&f.Solution)
	require.NoError(f.t, err)
	return constraint.Verify(f.inst, p)
}

func (f *fixture) length() (last int) {
	for _, task := range f.Tasks {
		last = max(last, task.End())
	}
	return last
}

func drawPlanted(t *rapid.T) (constraint.Instance, []plan.Action) {
	inst, p := planted.Instance(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(2, 16).Draw(t, "nodes"), 0)
	return inst, p.Actions
}

func TestAScheduleIsValidExactlyIfTheChecksSaySo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, actions := drawPlanted(t)
		inst.MaxEnd = rapid.SampledFrom([]int{0, 0, 7, 12}).Draw(t, "limit")
		f := newFixture(t, inst, actions)
		outcome := f.schedule()
		assert.Equal(t, outcome.Valid(), len(f.Faulty()) == 0)
		if outcome.Stuck == 0 {
			assert.Equal(t, outcome.Valid(), f.verify() == nil)
		}
	})
}

func TestTimesHoldExactlyIfTheChecksSaySo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, actions := drawPlanted(t)
		f := newFixture(t, inst, actions)
		require.True(t, f.Holds(f.Tasks, f.Truth))
		for i := range f.Tasks {
			planned := f.Tasks[i].Start
			f.Tasks[i].Start = rapid.IntRange(0, planned+3).Draw(t, "start")
			valid := f.verify() == nil
			require.Equal(t, valid, f.Holds(f.Tasks, f.Truth))
			if !valid {
				f.Tasks[i].Start = planned
			}
		}
	})
}

func TestALimitThatIsMetAlreadyChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, actions := drawPlanted(t)
		free := newFixture(t, inst, actions)
		if !free.schedule().Valid() {
			t.Skip("there is no limit to meet")
		}
		inst.MaxEnd = free.length()
		limited := newFixture(t, inst, actions)
		assert.True(t, limited.schedule().Valid())
		assert.Equal(t, free.Tasks, limited.Tasks)
	})
}

func TestCompactDelaysNoTaskAndKeepsTheScheduleValid(t *testing.T) {
	gained := 0
	rapid.Check(t, func(t *rapid.T) {
		inst, actions := drawPlanted(t)
		f := newFixture(t, inst, actions)
		before := slices.Clone(f.Tasks)
		f.Compact(f.Tasks, f.Truth)
		require.NoError(t, f.verify())
		for i, task := range f.Tasks {
			assert.LessOrEqual(t, task.Start, before[i].Start)
			gained += before[i].Start - task.Start
		}
	})
	assert.Positive(t, gained)
}
