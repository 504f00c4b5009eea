package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// opaque is a plugin's constraint that declares no orderings.
type opaque struct{ constraint.Mode }

func (opaque) Check(*plan.Timeline) error   { return nil }
func (opaque) Describe(*model.Model) string { return "opaque" }

type scoped struct {
	opaque
	vms   vms
	nodes nodes
}

func (c scoped) Scope() (model.VMSet, model.NodeSet) {
	return model.SetOf(c.vms...), model.SetOf(c.nodes...)
}

func TestDependencies(t *testing.T) {
	none, chained := [][]int{{}, {}}, [][]int{{1}, {}}
	three := actions{migrate(a, n0, n3, 0), migrate(b, n1, n0, 1), migrate(c, n2, n1, 2)}
	for name, test := range map[string]struct {
		setUp   func(*instance)
		actions actions
		want    [][]int
	}{
		"no actions":        {with(), nil, [][]int{}},
		"room to spare":     {with(), follow(), none},
		"room needed":       {func(inst *instance) { mem(inst).SetCapacity(n1, 3) }, follow(), chained},
		"spread":            {with(constraint.Spread(a, b)), follow(), chained},
		"discrete spread":   {with(constraint.Discrete(constraint.Spread(a, b))), follow(), none},
		"precedence":        {with(constraint.Precedence(b, a)), follow(), chained},
		"a wish granted":    {with(constraint.Soft(1, constraint.Serialize(a, b))), follow(), chained},
		"a wish broken":     {with(constraint.Soft(1, constraint.Precedence(a, b))), follow(), none},
		"a degree kept":     {with(constraint.Keep(constraint.SpreadAcross(vms{a, b, c}, 1, nodes{n1, n2}))), follow(), chained},
		"a degree wished":   {with(constraint.Soft(1, constraint.SpreadAcross(vms{a, b, c}, 1, nodes{n1, n2}))), follow(), chained},
		"a copy":            {with(), recreate(), [][]int{{}, {0}, {1}}},
		"two at a time":     {with(constraint.ConcurrentMigrations(constraint.NoLimit, 2)), three, [][]int{{}, {}, {0}}},
		"a discrete plugin": {with(opaque{}), three, [][]int{{}, {}, {}}},
		"a plugin":          {with(constraint.Continuous(opaque{})), three, [][]int{{}, {0}, {1}}},
		"a plugin's VMs":    {with(constraint.Continuous(scoped{vms: vms{a, c}})), three, [][]int{{}, {}, {0}}},
		"a plugin's nodes":  {with(constraint.Continuous(scoped{nodes: nodes{n1}})), three, [][]int{{}, {}, {1}}},
		"up, over, down": {with(),
			actions{act(plan.BootNode, 0, off, 0), migrate(a, n0, off, 1), act(plan.ShutdownNode, 0, n0, 2)}, [][]int{{}, {0}, {1}}},
		"a sleeper holds its node": {with(constraint.Running(asleep)),
			actions{wake(n3), migrate(c, n2, n3, 0), act(plan.ShutdownNode, 0, n2, 1)}, [][]int{{}, {}, {0, 1}}},
		"growth at the instant of a shrink": {func(inst *instance) {
			inst.Model.SetRunning(b, n0)
			with(constraint.Preserve(a, "mem", 3), constraint.Preserve(b, "mem", 1))(inst)
		}, actions{allocate(a, n0, 3, 0), allocate(b, n0, 1, 0)}, chained},
	} {
		t.Run(name, func(t *testing.T) {
			inst := instance{Model: cluster(t)}
			test.setUp(&inst)
			got, err := constraint.Dependencies(inst, &plan.Plan{Actions: test.actions})
			require.NoError(t, err)
			assert.Equal(t, test.want, got)
		})
	}
}

func TestDependenciesShareALink(t *testing.T) {
	inst := networked(t, 1000, -1)
	mem(&inst).SetCapacity(n2, 6)
	steps := actions{transfer(a, n0, n2, 0, 9, 1000), transfer(b, n1, n2, 9, 9, 1000)}
	got, err := constraint.Dependencies(inst, &plan.Plan{Actions: steps})
	require.NoError(t, err)
	assert.Equal(t, [][]int{{}, {0}}, got)

	steps[1].Start, steps[1].End = 8, 17
	_, err = constraint.Dependencies(inst, &plan.Plan{Actions: steps})
	assert.EqualError(t, err, "link 2 from switch 0 to n2 carries 2000 Mbit/s at 8 s, and has room for 1000")
}

func TestARelayNeedsOneDependencyAMove(t *testing.T) {
	inst, p := relay(1000)
	got, err := constraint.Dependencies(inst, p)
	require.NoError(t, err)
	for i, waits := range got[:999] {
		require.Equal(t, []int{i + 1}, waits)
	}
}
