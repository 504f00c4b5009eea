package cluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

func TestAnInstanceKeepsItsIDs(t *testing.T) {
	m, mem := model.New(), view.NewResource("ram", 4, 3)
	for _, n := range []model.Node{10, 20, 30} {
		m.SetOnline(n, true)
	}
	m.SetRunning(7, 10)
	m.SetRunning(9, 20)
	m.Attach(mem)
	c, err := cluster.FromInstance(constraint.Instance{Model: m, Constraints: []constraint.Constraint{
		constraint.Offline(20), constraint.Ban(7, 30), constraint.Overbook(20, "ram", 1.5),
	}})
	require.NoError(t, err)
	r, err := cluster.Drain(t.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{"10"}}, cluster.Options{})
	require.NoError(t, err)
	require.Equal(t, []string{"migrate vm#7 node#10 node#20"}, steps(r))
	assert.Equal(t, model.VM(7), r.Plan.Actions[0].VM)

	var file strings.Builder
	require.NoError(t, r.Plan.Write(&file, nil))
	read, err := cluster.ReadPlan(strings.NewReader(file.String()), nil)
	require.NoError(t, err)
	_, err = read.Check(t.Context(), c, nil, cluster.Options{})
	assert.NoError(t, err)
}

// halfFull has three nodes that hold two VMs each. VM 0 is on node 0, and VM 1 on node 1.
func halfFull() *model.Model {
	m := model.New()
	for n := range model.Node(3) {
		m.SetOnline(n, true)
	}
	m.SetRunning(0, 0)
	m.SetRunning(1, 1)
	m.Attach(view.NewResource("mem", 2, 1))
	return m
}

func TestAJobAllowsForWhatAnInstanceHasUnderWay(t *testing.T) {
	inst := constraint.Instance{Model: halfFull(), UnderWay: []plan.Action{{Kind: plan.MigrateVM, VM: 0, From: 0, To: 2, End: 40}}}
	c, err := cluster.FromInstance(inst)
	require.NoError(t, err)
	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{NoFailover: true}, cluster.Options{})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"migrate vm#1 node#1 node#2", "shutdown node#0", "shutdown node#1"}, steps(made.Result))
	assert.Equal(t, 41, made.Plan.Length())
	_, err = constraint.Judge(inst, made.Plan.Plan)
	require.NoError(t, err)
	_, err = saved(t, made.Plan).Check(t.Context(), c, nil, cluster.Options{})
	require.NoError(t, err)

	inst.UnderWay = []plan.Action{{Kind: plan.ShutdownNode, Node: 2, End: 40}}
	_, err = cluster.FromInstance(inst)
	assert.ErrorContains(t, err, "node#2 is under way, and a job can allow only for migrations")
}

func TestAJobMigratesAVMThatCouldBeCloned(t *testing.T) {
	m := halfFull()
	m.VMAttributes().Set(0, "clone", model.Bool(true))
	m.VMAttributes().Set(0, "template", model.String("small"))
	m.VMAttributes().Set(0, "migrate", model.Int(50))
	c, err := cluster.FromInstance(constraint.Instance{Model: m})
	require.NoError(t, err)
	drain, err := cluster.Drain(t.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{"0"}}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"migrate vm#0 node#0 node#2"}, steps(drain))
	roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{}, cluster.Options{})
	require.NoError(t, err)
	_, err = saved(t, roll.Plan).Check(t.Context(), c, nil, cluster.Options{})
	assert.NoError(t, err)
}

func TestADrainNamesWhatTheNetworkLacks(t *testing.T) {
	for why, lack := range map[string]struct {
		connected  []model.Node
		attributes map[string]int
	}{
		"it has no attribute memUsed, which a migration over the network to node#1, node#2 needs; it would help to give it that attribute": {
			[]model.Node{0, 1, 2}, nil,
		},
		"the network has no route to node#1, node#2; it would help to connect its node to node#1": {
			[]model.Node{1, 2}, map[string]int{"memUsed": 1000},
		},
		"it dirties its memory faster than the network copies it to node#1, node#2; it would help to widen the route to node#1": {
			[]model.Node{0, 1, 2}, map[string]int{"memUsed": 1000, "coldDirtyRate": 500},
		},
	} {
		m, network := halfFull(), view.NewNetwork()
		hub := network.AddSwitch(view.Unlimited)
		for _, n := range lack.connected {
			network.Connect(hub, n, 1000)
		}
		m.Attach(network)
		for name, value := range lack.attributes {
			m.VMAttributes().Set(0, name, model.Int(value))
		}
		c, err := cluster.FromInstance(constraint.Instance{Model: m})
		require.NoError(t, err)
		_, err = cluster.Drain(t.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{"0"}}, cluster.Options{})
		var refusal *cluster.Refusal
		require.ErrorAs(t, err, &refusal)
		require.Len(t, refusal.Stuck, 1)
		assert.Equal(t, why, refusal.Stuck[0].String())
	}
}
