package cluster_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

func TestFailoverMovesNoSurvivor(t *testing.T) {
	losses := lossesOf(t, scattered, "")
	assert.Equal(t, cluster.Domain{
		Name: "a", Nodes: []string{"a"}, Survives: new(false), Restarts: map[string]string{}, Stranded: []string{"big"}, Pinned: []string{},
		Why: "big needs 30 GiB of mem, and the most that a node has free is 11 GiB of mem, on b",
	}, losses["a"])
	assert.Equal(t, map[string]string{"b1": "c", "b2": "d"}, losses["b"].Restarts)
	_, err := cluster.Drain(t.Context(), clusterOf(t, scattered), cluster.DrainJob{Nodes: cluster.Selection{"a"}}, cluster.Options{})
	require.NoError(t, err, "a drain does move them")
}

func TestFailoverRestartsOnlyWhereAVMMayArrive(t *testing.T) {
	require.True(t, *lossesOf(t, withSpare(t), "")["a"].Survives)
	for _, text := range []string{
		edited(t, withSpare(t), "d: {cpu: 16,", "d: {state: cordoned, cpu: 16,"),
		edited(t, withSpare(t), "d: {cpu: 16,", "d: {state: standby, cpu: 16,"),
		edited(t, withSpare(t), "d: {cpu: 16,", "d: {cpu: 1,", "big: {node: a, cpu: 1", "big: {node: a, cpu: 2"),
		edited(t, withSpare(t), "d2: {node: c", "d2: {movingTo: d, node: c"),
		withSpare(t) + "rules: [{ban: big, nodes: d}]",
	} {
		assert.False(t, *lossesOf(t, text, "")["a"].Survives, text)
	}
}

func TestFailoverNamesAShortfallThatRoundingWouldHide(t *testing.T) {
	losses := lossesOf(t, `
nodes: {a: {cpu: 8, mem: 4TiB}, b: {cpu: 8, mem: 2097151MiB}}
vms: {v: {node: a, cpu: 1, mem: 1TiB}, w: {node: a, cpu: 1, mem: 1TiB}}
`, "")
	assert.Equal(t, "v, w need 1 MiB of mem more than the nodes that could take one have free", losses["a"].Why)
}

func TestFailoverListsThePinnedApart(t *testing.T) {
	for _, tie := range []string{"pinned: true", "localDisk: 10GiB"} {
		a := lossesOf(t, edited(t, scattered, "big: {", "big: {"+tie+", "), "")["a"]
		assert.True(t, *a.Survives)
		assert.Equal(t, []string{"big"}, a.Pinned)
	}
}

func TestTheVMsOfAnUnreachableNodeMustRestart(t *testing.T) {
	unreachable := []string{"a: {cpu", "a: {state: unreachable, cpu"}
	loss := lossesOf(t, edited(t, scattered, unreachable...), "")["a"]
	assert.False(t, *loss.Survives)
	assert.Equal(t, []string{"big"}, loss.Stranded)
	assert.Empty(t, loss.Pinned)
	assert.Equal(t, map[string]string{"big": "d"}, lossesOf(t, edited(t, withSpare(t), unreachable...), "")["a"].Restarts)

	made, err := cluster.Consolidate(t.Context(), clusterOf(t, edited(t, withSpare(t), unreachable...)), cluster.ConsolidateJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Empty(t, made.Actions, "big needs d")
}

func TestAPinnedVMDiesWithTheNodeThatItIsMigratingTo(t *testing.T) {
	loss := lossesOf(t, edited(t, withSpare(t), "big: {", "big: {pinned: true, movingTo: d, "), "")["d"]
	assert.Equal(t, []string{"big"}, loss.Pinned)
	assert.Empty(t, loss.Restarts)
}

func TestFailoverByLabel(t *testing.T) {
	losses := lossesOf(t, edited(t, withSpare(t), "d: {cpu: 16, mem: 32GiB, labels: {rack: right}}", "d: {cpu: 16, mem: 32GiB}"), "rack")
	assert.Len(t, losses, 3, "a node that lacks the label fails alone")
	assert.Equal(t, []string{"a", "b"}, losses["left"].Nodes)
	assert.False(t, *losses["left"].Survives)
	assert.True(t, *losses["right"].Survives)

	losses = lossesOf(t, edited(t, scattered, "nodes:\n", "nodes:\n  left: {cpu: 16, mem: 32GiB}\n"), "rack")
	assert.Equal(t, []string{"a", "b"}, losses["left"].Nodes)
	assert.Equal(t, []string{"left"}, losses["left (no rack)"].Nodes)

	_, err := cluster.Failover(t.Context(), clusterOf(t, scattered), cluster.FailoverJob{By: "rak"}, cluster.Options{})
	require.ErrorContains(t, err, "rack")
}

func TestFixFailover(t *testing.T) {
	c := clusterOf(t, scattered)
	fixed, err := cluster.FixFailover(t.Context(), c, cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, fixed.Actions, 2)
	assert.Empty(t, fatalIn(t, c.After(fixed.Actions)))
	_, err = saved(t, fixed.Plan).Check(t.Context(), c, nil, cluster.Options{})
	require.NoError(t, err)
	_, err = saved(t, fixed.Plan).Check(t.Context(), clusterOf(t, scattered+"rules: [{fence: big, nodes: a}]"), nil, cluster.Options{})
	require.ErrorContains(t, err, "the loss of any one node must be survived, but")

	_, err = cluster.FixFailover(t.Context(), c, cluster.FailoverJob{By: "rack"}, cluster.Options{})
	require.ErrorContains(t, err, "no moves can make the loss of right be survived: without it, big, b1, c1, d1 need 5 times 11 GiB of mem")
}

func TestFixFailoverCountsOnNoRoomForAnOverloadThatMayStay(t *testing.T) {
	c := clusterOf(t, `
nodes: {a: {cpu: 4, mem: 12GiB}, b: {cpu: 16, mem: 6GiB}, c: {cpu: 8, mem: 12GiB}, d: {cpu: 8, mem: 6GiB}}
resources: {cpu: {overcommit: 1}}
vms:
  a1: {node: a, cpu: 3, mem: 3GiB}
  a2: {node: a, cpu: 1, mem: 3GiB}
  b1: {node: b, cpu: 1, mem: 4GiB}
  b2: {node: b, cpu: 2, mem: 1GiB}
  d1: {node: d, cpu: 2, mem: 7GiB}
  d2: {node: d, cpu: 3, mem: 7GiB}
rules: [{gather: [a1, b1, b2]}, {spread: [a1, d1, d2]}]`)
	fix, err := cluster.FixFailover(t.Context(), c, cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, fix.Actions, 1)
	assert.Empty(t, fatalIn(t, c.After(fix.Actions)))
}

func TestFixFailoverBreaksAWishIfItMust(t *testing.T) {
	c := clusterOf(t, `
nodes: {a: {cpu: 8, mem: 10GiB}, b: {cpu: 8, mem: 10GiB}, c: {cpu: 8, mem: 8GiB}}
vms: {a1: {node: a, cpu: 1, mem: 5GiB}, b1: {node: b, cpu: 1, mem: 3GiB}, c1: {node: c, cpu: 5, mem: 6GiB}}
rules: [{ban: [a1, b1], nodes: a}, {spread: [a1, b1], weight: 3}]`)
	fix, err := cluster.FixFailover(t.Context(), c, cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, fix.Actions, 2)
	assert.Empty(t, fatalIn(t, c.After(fix.Actions)))
}

func TestFixFailoverBootsAStandbyNodeOnlyIfItMust(t *testing.T) {
	text := edited(t, scattered, "vms:", "  e: {cpu: 16, mem: 32GiB, state: standby}\nvms:")
	fixed, err := cluster.FixFailover(t.Context(), clusterOf(t, text), cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.NotContains(t, steps(fixed), "boot e")
	fixed, err = cluster.FixFailover(t.Context(), clusterOf(t, edited(t, text, "mem: 10GiB", "mem: 21GiB")), cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"boot e"}, steps(fixed))
}

func TestBalanceKeepsWhatWasSurvived(t *testing.T) {
	for _, text := range []string{withSpare(t), edited(t, withSpare(t), "a: {cpu: 16,", "a: {state: cordoned, cpu: 16,")} {
		c := clusterOf(t, text)
		careful, err := cluster.Balance(t.Context(), c, cluster.BalanceJob{}, cluster.Options{})
		require.NoError(t, err)
		assert.Empty(t, fatalIn(t, c.After(careful.Actions)))
		even, err := cluster.Balance(t.Context(), c, cluster.BalanceJob{NoFailover: true}, cluster.Options{})
		require.NoError(t, err)
		assert.Equal(t, []string{"a"}, fatalIn(t, c.After(even.Actions)))
	}
}

func TestTheFailoverRule(t *testing.T) {
	const rule = "rules: [{failover: node}]"
	broken := clusterOf(t, scattered+rule)
	status, err := cluster.Status(t.Context(), broken, cluster.Options{})
	require.NoError(t, err)
	require.Len(t, status.Broken, 1)
	assert.Contains(t, status.Broken[0], "the loss of a is not survived")

	repaired, err := cluster.Repair(t.Context(), broken, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, repaired.Actions, 2)
	assert.Empty(t, repaired.Unresolved)

	kept := clusterOf(t, withSpare(t)+rule)
	even, err := cluster.Balance(t.Context(), kept, cluster.BalanceJob{NoFailover: true}, cluster.Options{})
	require.NoError(t, err)
	assert.Empty(t, fatalIn(t, kept.After(even.Actions)))
	_, err = cluster.Drain(t.Context(), kept, cluster.DrainJob{Nodes: cluster.Selection{"a"}}, cluster.Options{})
	refusal, refused := errors.AsType[*cluster.Refusal](err)
	require.True(t, refused, "%v", err)
	assert.Equal(t, []string{"the rule {failover: node} (line 15)"}, refusal.Conflict)
	partial, err := cluster.Drain(t.Context(), kept, cluster.DrainJob{Nodes: cluster.Selection{"a"}, Partial: true}, cluster.Options{})
	require.NoError(t, err)
	assert.Contains(t, partial.Unresolved[0], "(line 15) bars d")

	restarted, err := cluster.Repair(t.Context(), clusterOf(t, edited(t, withSpare(t), "a: {", "a: {state: failed, ")+rule), cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"start big a d"}, steps(restarted), "that is what the room was kept for")

	_, err = cluster.Status(t.Context(), clusterOf(t, scattered+"rules: [{failover: true}]"), cluster.Options{})
	require.ErrorContains(t, err, "write it as {failover: node}")
}

func TestDrainSeesThatTwoRestartsWouldMeet(t *testing.T) {
	const racks = `
nodes:
  a: {cpu: 16, mem: 32GiB, labels: {rack: left}}
  b: {cpu: 16, mem: 32GiB, labels: {rack: right}}
  c: {cpu: 16, mem: 32GiB, labels: {rack: right}}
  d: {cpu: 16, mem: 32GiB, labels: {rack: left}}
vms:
  a1: {node: a, cpu: 1, mem: 1GiB}
  a2: {node: a, cpu: 1, mem: 1GiB}
  b1: {node: b, cpu: 1, mem: 1GiB}
`
	for _, rule := range []string{"{spread: '??', across: rack, max: 2}", "{runningCapacity: [b, c], amount: 2}"} {
		drained, err := cluster.Drain(t.Context(), clusterOf(t, racks+"rules: ["+rule+"]"), cluster.DrainJob{Nodes: cluster.Selection{"d"}}, cluster.Options{})
		require.NoError(t, err)
		assert.Contains(t, strings.Join(drained.Unresolved, "\n"), "failover is lost", rule)
	}
}

// even has 4 nodes that are 64% full of small VMs. Three can hold them, and two cannot.
func even(t *testing.T) *cluster.Cluster {
	text := "rules: [{failover: node}]\nnodes:\n"
	for _, n := range "abcd" {
		text += fmt.Sprintf("  %c: {cpu: 32, mem: 100GiB}\n", n)
	}
	c := clusterOf(t, text)
	for i := range 64 {
		c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprint("v", i), Node: c.Nodes[i%4].Name, Size: cluster.Size{CPU: 1, Mem: 4 * cluster.GiB}})
	}
	return c
}

func TestADrainThatAFailoverRuleForbids(t *testing.T) {
	const why = "cannot drain a and keep failover: if b failed too, v0, v1, v2, v3 and 60 more need 256 GiB of mem, and the nodes that could take one have 200 GiB of mem free"
	for _, state := range []cluster.NodeState{cluster.Up, cluster.Cordoned} {
		c := even(t)
		c.Nodes[0].State = state
		_, err := cluster.Drain(t.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{"a"}}, cluster.Options{})
		requireImpossible(t, err)
		require.EqualError(t, err, why)
	}
	_, err := cluster.Roll(t.Context(), even(t), cluster.RollJob{}, cluster.Options{})
	requireImpossible(t, err)
	require.EqualError(t, err, "cannot roll: "+why)

	partial, err := cluster.Drain(t.Context(), even(t), cluster.DrainJob{Nodes: cluster.Selection{"a"}, Partial: true}, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, partial.Actions, 2, "since two nodes hold 50 of the VMs")
	assert.Contains(t, partial.Unresolved[0], "the rule {failover: node} (line 1) bars")
}

func TestDrainSaysThatFailoverIsLost(t *testing.T) {
	drained, err := cluster.Drain(t.Context(), clusterOf(t, withSpare(t)), cluster.DrainJob{Nodes: cluster.Selection{"a"}}, cluster.Options{})
	require.NoError(t, err)
	require.Len(t, drained.Unresolved, 1)
	assert.Contains(t, drained.Unresolved[0], "without a, failover is lost: the loss of any of 3 nodes (b, c, d) would not be survived")
}

const quiet = `
nodes:
  a: {cpu: 16, mem: 32GiB}
  b: {cpu: 16, mem: 32GiB}
  c: {cpu: 16, mem: 32GiB}
  d: {cpu: 16, mem: 32GiB}
vms:
  a1: {node: a, cpu: 1, mem: 4GiB}
  b1: {node: b, cpu: 1, mem: 4GiB}
  b2: {node: b, cpu: 1, mem: 4GiB}
  b3: {node: b, cpu: 1, mem: 4GiB}
  c1: {node: c, cpu: 1, mem: 4GiB}
  c2: {node: c, cpu: 1, mem: 4GiB}
  d1: {node: d, cpu: 1, mem: 4GiB}
`

func TestABrokenFailoverRuleIsToldInLabelsAndUnits(t *testing.T) {
	for by, lost := range map[string]string{"node": "a", "rack": "rack=left"} {
		status, err := cluster.Status(t.Context(), withFailoverRule(t, clusterOf(t, scattered), by), cluster.Options{})
		require.NoError(t, err)
		require.Len(t, status.Broken, 1)
		assert.Contains(t, status.Broken[0], "the loss of "+lost+" is not survived: big needs 30 GiB of mem, and the most that a node has free is 11 GiB of mem")
		assert.NotContains(t, status.Broken[0], "MiB")
	}
}

func TestAFixMakesRoomForAVMThatSmallerOnesCrowdOut(t *testing.T) {
	text := `
resources: {gpu: {}}
nodes:
  a: {cpu: 64, mem: 128GiB, gpu: 4}
  b: {cpu: 64, mem: 128GiB, gpu: 4}
`
	for i := range 60 { // too many to try every placement
		text += fmt.Sprintf("  plain%d: {cpu: 64, mem: 128GiB}\n", i)
	}
	text += `vms:
  a1: {node: a, cpu: 1, mem: 32GiB, gpu: 1}
  a2: {node: a, cpu: 1, mem: 16GiB, gpu: 1}
  a3: {node: a, cpu: 1, mem: 16GiB, gpu: 1}
  a4: {node: a, cpu: 1, mem: 40GiB}
  b1: {node: b, cpu: 1, mem: 16GiB, gpu: 1}
  b2: {node: b, cpu: 1, mem: 80GiB}`
	fix, err := cluster.FixFailover(t.Context(), clusterOf(t, text), cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	require.Len(t, fix.Actions, 1)
	assert.Equal(t, "b2", fix.Actions[0].VM)
}
