package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
	"github.com/reseat-go/reseat/view"
)

// A move is a VM, whose id is its index, and its migration.
type move struct {
	from, to model.Node
	size     int64
	seconds  int
}

// A scenario has nodes, whose ids are their indexes, with a capacity each.
type scenario struct {
	capacities []int64
	moves      []move
	rules      []constraint.Constraint
	drained    []model.Node
	maxEnd     int
	// roomy is a number of other resources, of which every node has plenty.
	roomy int
}

func (c scenario) fixture(t require.TestingT) *fixture {
	m, room := model.New(), view.NewResource("mem", 0, 0)
	inst := constraint.Instance{Model: m, Constraints: slices.Clone(c.rules), MaxEnd: c.maxEnd}
	for _, capacity := range c.capacities {
		n := m.AddNode()
		m.SetOnline(n, true)
		room.SetCapacity(n, capacity)
	}
	var actions []plan.Action
	for _, x := range c.moves {
		vm := m.AddRunningVM(x.from)
		m.VMAttributes().Set(vm, "migrate", model.Int(x.seconds))
		room.SetConsumption(vm, x.size)
		actions = append(actions, plan.Action{Kind: plan.MigrateVM, VM: vm, To: x.to})
	}
	for _, n := range c.drained {
		inst.Constraints = append(inst.Constraints, constraint.Offline(n))
		actions = append(actions, plan.Action{Kind: plan.ShutdownNode, Node: n})
	}
	m.Attach(room)
	for i := range c.roomy {
		m.Attach(view.NewResource(fmt.Sprint("r", i), 1000, 1))
	}
	return newFixture(t, inst, actions)
}

func rules(list ...constraint.Constraint) []constraint.Constraint { return list }

func deadline(vm model.VM, seconds int) constraint.Constraint {
	return constraint.Deadline(vm, fmt.Sprintf("+00:%02d:%02d", seconds/60, seconds%60))
}

func onePerNode() constraint.Constraint {
	return constraint.ConcurrentMigrations(1, constraint.NoLimit)
}

func oneAtATime() constraint.Constraint {
	return constraint.ConcurrentMigrations(constraint.NoLimit, 1)
}

func TestTheOrderOfTasks(t *testing.T) {
	roomy := []int64{9, 9, 9, 9}
	for name, c := range map[string]struct {
		scenario
		starts []int
	}{
		"the shortest goes first": {
			scenario{capacities: roomy, moves: []move{{0, 1, 1, 5}, {0, 2, 1, 2}, {0, 3, 1, 3}}, rules: rules(onePerNode())},
			[]int{5, 0, 2},
		},
		"a node's last VM is worth its shutdown too": {
			scenario{capacities: roomy, moves: []move{{0, 2, 1, 4}, {1, 3, 1, 5}}, drained: []model.Node{1}, rules: rules(oneAtATime())},
			[]int{5, 0, 5},
		},
		"a task is worth its successors too": {
			scenario{capacities: roomy, moves: []move{{0, 1, 1, 4}, {0, 1, 1, 5}, {2, 3, 1, 1}}, rules: rules(onePerNode(), constraint.Precedence(1, 2))},
			[]int{5, 0, 5},
		},
		"small VMs have the room first": {
			scenario{capacities: []int64{9, 4, 9}, moves: []move{{0, 1, 2, 1}, {0, 1, 1, 1}, {0, 1, 1, 1}, {1, 2, 2, 9}}},
			[]int{9, 0, 0, 0},
		},
		"a distant deadline changes nothing": {
			scenario{capacities: roomy, moves: []move{{0, 1, 1, 5}, {0, 2, 1, 2}}, rules: rules(onePerNode(), deadline(0, 7))},
			[]int{2, 0},
		},
		"only the late task is put first": {
			scenario{
				capacities: roomy, moves: []move{{0, 1, 1, 5}, {0, 1, 1, 9}, {0, 2, 1, 2}},
				rules: rules(onePerNode(), deadline(0, 5), deadline(1, 59)),
			},
			[]int{0, 7, 5},
		},
		"a deadline passes to the task that makes room": {
			scenario{capacities: []int64{9, 1, 9, 9}, moves: []move{{0, 1, 1, 1}, {1, 2, 1, 9}, {3, 2, 1, 2}}, rules: rules(onePerNode(), deadline(0, 10))},
			[]int{9, 0, 9},
		},
		"a deadline passes to a predecessor": {
			scenario{
				capacities: roomy, moves: []move{{0, 1, 1, 1}, {3, 2, 1, 9}, {3, 2, 1, 2}},
				rules: rules(onePerNode(), deadline(0, 10), constraint.Precedence(1, 0)),
			},
			[]int{9, 0, 9},
		},
		"the limit on the plan passes from a shutdown to the node's VMs": {
			scenario{capacities: roomy, moves: []move{{0, 2, 1, 1}, {1, 3, 1, 9}}, drained: []model.Node{1}, maxEnd: 10, rules: rules(oneAtATime())},
			[]int{9, 0, 9},
		},
		"an urgent task that is late overtakes another": {
			scenario{
				capacities: roomy, moves: []move{{0, 1, 1, 5}, {0, 1, 1, 3}, {0, 1, 1, 2}, {0, 1, 1, 2}, {0, 1, 1, 2}},
				rules: rules(onePerNode(), deadline(0, 8), deadline(1, 7)),
			},
			[]int{3, 0, 8, 10, 12},
		},
		"room that a late task did not wait for is not urgent": {
			scenario{
				capacities: []int64{9, 2, 9, 9}, moves: []move{{0, 1, 1, 5}, {0, 3, 1, 1}, {1, 2, 1, 9}, {3, 1, 1, 20}},
				rules: rules(oneAtATime(), deadline(0, 5)),
			},
			[]int{0, 5, 6, 15},
		},
		"a task that would take the room for a swap waits": {
			scenario{
				capacities: []int64{4, 2, 9, 9}, moves: []move{{1, 0, 2, 3}, {0, 1, 2, 3}, {2, 0, 1, 1}, {2, 3, 1, 1}},
				rules: rules(constraint.Precedence(3, 0)),
			},
			[]int{1, 4, 7, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := c.fixture(t)
			require.True(t, f.schedule().Valid())
			require.NoError(t, f.verify())
			for i, task := range f.Tasks {
				assert.Equal(t, c.starts[i], task.Start, "task %d", i)
			}
		})
	}
}

func TestABiasReordersTasks(t *testing.T) {
	f := scenario{capacities: []int64{9, 9}, moves: []move{{0, 1, 1, 2}, {0, 1, 1, 3}}, rules: rules(onePerNode())}.fixture(t)
	f.Schedule(f.Tasks, f.Truth, func(task *spec.Task) float64 { return float64(2 - task.VM) })
	assert.Equal(t, 3, f.Tasks[0].Start)
}

func TestLateTasksKeepTheirTimesAndNameTheirChain(t *testing.T) {
	f := scenario{capacities: []int64{1, 1, 1, 9}, moves: []move{{0, 1, 1, 4}, {1, 2, 1, 4}, {2, 3, 1, 4}}, maxEnd: 7}.fixture(t)
	assert.Equal(t, schedule.Outcome{Lateness: (12 - 7) + (8 - 7)}, f.schedule())
	assert.Equal(t, []int32{0, 1}, f.Faulty())
	assert.Equal(t, 8, f.Tasks[0].Start)
	assert.Equal(t, []int32{1, 2, -1}, []int32{f.Cause(0), f.Cause(1), f.Cause(2)})
}

func TestTheCausesOfADeadlockFormItsCycle(t *testing.T) {
	f := scenario{
		capacities: []int64{1, 1, 9, 9}, moves: []move{{0, 1, 1, 1}, {1, 0, 1, 1}, {2, 3, 1, 1}, {2, 3, 1, 1}},
		rules: rules(constraint.Precedence(1, 3)),
	}.fixture(t)
	assert.Equal(t, schedule.Outcome{Stuck: 3}, f.schedule())
	assert.Equal(t, []int32{0, 1, 3}, f.Faulty())
	assert.Equal(t, spec.Unscheduled, f.Tasks[0].Start)
	assert.Equal(t, []int32{1, 0, 1}, []int32{f.Cause(0), f.Cause(1), f.Cause(3)})
}

func TestGuardsAreThoseOfTheWishesAboutFaultyTasks(t *testing.T) {
	f := scenario{
		capacities: []int64{9, 9}, moves: []move{{0, 1, 1, 5}, {0, 1, 1, 5}},
		rules: rules(constraint.Soft(1, deadline(0, 9)), constraint.Soft(1, deadline(1, 3))),
	}.fixture(t)
	f.Truth = slices.Repeat([]bool{true}, len(f.Truth))
	require.Equal(t, schedule.Outcome{Lateness: 2}, f.schedule())
	require.Equal(t, []spec.Lit{f.built.Spec.Orders[1].Guard}, f.Guards())

	f.Truth[f.Guards()[0].Atom()] = false
	assert.True(t, f.schedule().Valid())
	assert.Empty(t, f.Guards())
}

// shuffle has VMs move between random nodes, one to or from each at a time.
func shuffle(seed uint64, nodes, moves int) scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	c := scenario{capacities: slices.Repeat([]int64{1000}, nodes), rules: rules(onePerNode())}
	for range moves {
		from := random.IntN(nodes)
		to := (from + 1 + random.IntN(nodes-1)) % nodes
		c.moves = append(c.moves, move{model.Node(from), model.Node(to), 1, 1 + random.IntN(15)})
	}
	return c
}

func TestRetriesMeetTighterLimits(t *testing.T) {
	met := 0
	for seed := range uint64(100) {
		c := shuffle(seed, 12, 40)
		f := c.fixture(t)
		f.schedule()
		last := f.length()
		busy := make([]int, len(c.capacities))
		for _, x := range c.moves {
			busy[x.from] += x.seconds
			busy[x.to] += x.seconds
		}
		least := slices.Max(busy)
		c.maxEnd = least + (last-least)/4
		if c.fixture(t).schedule().Valid() {
			met++
		}
	}
	assert.GreaterOrEqual(t, met, 80)
}

func TestWorkCountsResourcesButLittleForThoseThatCannotBlock(t *testing.T) {
	work := func(roomy int) int {
		c := shuffle(1, 50, 200)
		c.roomy = roomy
		f := c.fixture(t)
		require.True(t, f.schedule().Valid())
		return f.Work
	}
	perTaskAndResource := float64(work(100)-work(0)) / (200 * 100)
	assert.InDelta(t, 0.3, perTaskAndResource, 0.2)
}

func TestChannelsThatCannotBlockAreSkipped(t *testing.T) {
	c := shuffle(1, 50, 200)
	c.rules = slices.Repeat(rules(constraint.ConcurrentMigrations(200, constraint.NoLimit)), 40)
	f := c.fixture(t)
	require.True(t, f.schedule().Valid())
	const claims = 200 * 2 * 40
	assert.Less(t, f.Work, claims*9/8, "they cost no more than it takes to list them")
}

func TestAStoppedScheduleEndsEarly(t *testing.T) {
	f := shuffle(1, 500, 10_000).fixture(t)
	require.True(t, f.schedule().Valid())
	whole := f.Work
	f.stopping = true
	assert.Positive(t, f.schedule().Stuck)
	assert.Less(t, f.Work-whole, whole/2)
}

func BenchmarkSchedule(b *testing.B) {
	for _, size := range []struct{ moves, roomy int }{{20, 2}, {2000, 2}, {2000, 500}} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c := shuffle(1, size.moves/2, size.moves)
			c.roomy = size.roomy
			f := c.fixture(b)
			for b.Loop() {
				f.schedule()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(f.Work), "ns/work")
		})
	}
}
