package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// scattered has 33 GiB free beside big, in pieces too small for it.
const scattered = `
nodes:
  a: {cpu: 16, mem: 32GiB, labels: {rack: left}}
  b: {cpu: 16, mem: 32GiB, labels: {rack: left}}
  c: {cpu: 16, mem: 32GiB, labels: {rack: right}}
  d: {cpu: 16, mem: 32GiB, labels: {rack: right}}
vms:
  big: {node: a, cpu: 1, mem: 30GiB}
  b1: {node: b, cpu: 1, mem: 11GiB}
  b2: {node: b, cpu: 1, mem: 10GiB}
  c1: {node: c, cpu: 1, mem: 11GiB}
  c2: {node: c, cpu: 1, mem: 10GiB}
  d1: {node: d, cpu: 1, mem: 11GiB}
  d2: {node: d, cpu: 1, mem: 10GiB}
`

// withSpare is scattered once its small VMs have left d, so that any node can be lost.
func withSpare(t *testing.T) string {
	return edited(t, scattered, "d1: {node: d", "d1: {node: b", "d2: {node: d", "d2: {node: c")
}

func lossesOf(t *testing.T, text, by string) map[string]cluster.Domain {
	t.Helper()
	report, err := cluster.Failover(t.Context(), clusterOf(t, text), cluster.FailoverJob{By: by}, cluster.Options{})
	require.NoError(t, err)
	byName := map[string]cluster.Domain{}
	for _, d := range report.Domains {
		byName[d.Name] = d
	}
	return byName
}

func fatalIn(t testing.TB, c *cluster.Cluster) []string {
	t.Helper()
	report, err := cluster.Status(t.Context(), c, cluster.Options{})
	require.NoError(t, err)
	return append(report.Failover.Fatal, report.Failover.Undecided...)
}

// saved returns a plan as it comes back from its file.
func saved(t *testing.T, p *cluster.Plan) *cluster.Plan {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, p.Write(&file, nil))
	read, err := cluster.ReadPlan(&file, nil)
	require.NoError(t, err)
	return read
}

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

func TestConsolidate(t *testing.T) {
	for name, c := range map[string]struct {
		text       string
		noFailover bool
		off        string
	}{
		"keeps the node with the most VMs":   {quiet, true, "a c d"},
		"keeps a second for failover":        {quiet, false, "a d"},
		"keeps the quorum":                   {quiet + "quorum: 3", true, "d"},
		"keeps a pinned VM's node":           {edited(t, quiet, "a1: {", "a1: {pinned: true, "), true, "b c d"},
		"leaves a cordoned node alone":       {edited(t, quiet, "d: {", "d: {state: cordoned, "), true, "a c"},
		"keeps one more than a spread needs": {quiet + "rules: [{spread: [b1, c1]}]", false, "d"},
		"keeps a fenced VM's node":           {quiet + "rules: [{fence: d1, nodes: d}]", true, "a b c"},
	} {
		t.Run(name, func(t *testing.T) {
			made, err := cluster.Consolidate(t.Context(), clusterOf(t, c.text), cluster.ConsolidateJob{NoFailover: c.noFailover}, cluster.Options{})
			require.NoError(t, err)
			var off []string
			for _, n := range made.After {
				if n.State == cluster.Standby {
					off = append(off, n.Name)
				}
			}
			assert.Equal(t, c.off, strings.Join(off, " "))
			assert.Equal(t, []int{4 - len(off), 4 - len(off)}, []int{made.On, made.Bound})
			_, err = saved(t, made.Plan).Check(t.Context(), clusterOf(t, c.text), nil, cluster.Options{})
			require.NoError(t, err)
		})
	}
}

func TestAConsolidationGoesStale(t *testing.T) {
	made, err := cluster.Consolidate(t.Context(), clusterOf(t, quiet), cluster.ConsolidateJob{}, cluster.Options{})
	require.NoError(t, err)
	_, err = saved(t, made.Plan).Check(t.Context(), clusterOf(t, quiet+"quorum: 3"), nil, cluster.Options{})
	require.ErrorContains(t, err, "the quorum is 3 nodes")
	_, err = saved(t, made.Plan).Check(t.Context(), clusterOf(t, quiet+"  new: {node: c, cpu: 1, mem: 8GiB}"), nil, cluster.Options{})
	require.ErrorContains(t, err, "each loss of a node that is survived must stay so")
}

func fitOf(t *testing.T, text, size string, moves int64) (*cluster.Capacity, error) {
	c := clusterOf(t, text)
	vm, err := c.ParseSize(size)
	if err != nil {
		return nil, err
	}
	return cluster.Fit(t.Context(), c, cluster.FitJob{VM: vm}, cluster.Options{Limits: cluster.Limits{MaxMoves: &moves}})
}

func TestFit(t *testing.T) {
	for _, c := range []struct {
		text, size  string
		moves       int64
		count, safe int
	}{
		{quiet, "cpu=1,mem=8GiB", 0, 11, 8},
		{quiet, "cpu=17,mem=1GiB", 0, 0, 0},
		{quiet, "cpu=1,mem=32GiB", 0, 0, 0},
		{quiet, "cpu=1,mem=32GiB", 2, 2, 1},
		{edited(t, quiet, "d: {", "d: {state: cordoned, "), "mem=8GiB", 0, 8, 5},
		{quiet + "rules: [{lonely: d1}]", "mem=8GiB", 0, 8, 0},
		{quiet + "rules: [{runningCapacity: [a, d], amount: 4}]", "mem=8GiB", 0, 7, 3},
		{scattered, "mem=8GiB", 0, 3, 0},
	} {
		fit, err := fitOf(t, c.text, c.size, c.moves)
		require.NoError(t, err)
		assert.Equal(t, []int{c.count, c.count, c.safe}, []int{fit.Count, fit.Bound, fit.WithFailover.Count}, "%+v", c)
	}
}

func TestFitCountsTheRoomOfANodeThatItRelieves(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 2, mem: 3GiB}}
vms: {a1: {node: a, cpu: 1, mem: 3GiB}, a2: {node: a, cpu: 1, mem: 6GiB}}`
	fit, err := fitOf(t, text, "cpu=4,mem=2GiB", 1)
	require.NoError(t, err)
	assert.Equal(t, []string{"migrate a1 a b"}, steps(fit.Result))
	assert.Equal(t, map[string]int{"a": 1}, fit.Placements)

	// Only a2 makes enough room, once b1 has made way for it. The draft does not see that far.
	fit, err = fitOf(t, `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 2, mem: 6GiB}, c: {cpu: 2, mem: 1GiB}}
vms: {a1: {node: a, cpu: 1, mem: 3GiB, pinned: true}, a2: {node: a, cpu: 1, mem: 6GiB}, b1: {node: b, cpu: 1, mem: 1GiB}}`, "cpu=4,mem=5GiB", 2)
	require.NoError(t, err)
	assert.Equal(t, 1, fit.Bound)
}

func TestFitRefusesABadSize(t *testing.T) {
	for size, want := range map[string]string{
		"mem=16":           "unit",
		"cpus=4":           `did you mean "cpu"`,
		"4":                "resource=amount",
		"cpu=1,cpu=2":      "twice",
		"cpu=1.5":          "whole number",
		"cpu=0":            "takes no resource",
		"cpu=0,mem=100KiB": "at most 500000 are counted",
	} {
		_, err := fitOf(t, edited(t, quiet, "mem: 32GiB", "mem: 2TiB"), size, 0)
		require.ErrorContains(t, err, want, size)
	}
}

func TestThePlanOfAFitMustStillMakeItsRoom(t *testing.T) {
	fit, err := fitOf(t, quiet, "mem=32GiB", 1)
	require.NoError(t, err)
	require.Len(t, fit.Actions, 1)
	_, err = saved(t, fit.Plan).Check(t.Context(), clusterOf(t, quiet), nil, cluster.Options{})
	require.NoError(t, err)
	_, err = saved(t, fit.Plan).Check(t.Context(), clusterOf(t, quiet+"  new: {cpu: 1, mem: 1GiB, node: "+fit.Actions[0].From+"}"), nil, cluster.Options{})
	require.ErrorContains(t, err, "must have room for 1 new VM")
}

func TestTheRoomOfAFitServesFailoverUntilItIsTaken(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}}
vms: {a1: {node: a, cpu: 1, mem: 2GiB}, b1: {node: b, cpu: 1, mem: 2GiB}}
rules: [{failover: node}]`
	fit, err := fitOf(t, text, "mem=8GiB", 1)
	require.NoError(t, err)
	require.Len(t, fit.Actions, 1)
	_, err = saved(t, fit.Plan).Check(t.Context(), clusterOf(t, text), nil, cluster.Options{})
	require.NoError(t, err)
}

func rollOf(t *testing.T, text string, job cluster.RollJob) (*cluster.Rollout, error) {
	roll, err := cluster.Roll(t.Context(), clusterOf(t, text), job, cluster.Options{})
	if err == nil {
		_, stale := saved(t, roll.Plan).Check(t.Context(), clusterOf(t, text), nil, cluster.Options{})
		require.NoError(t, stale)
	}
	return roll, err
}

func waveSizes(roll *cluster.Rollout) (sizes []int) {
	for _, w := range roll.Waves {
		if len(w.Nodes) > 0 {
			sizes = append(sizes, len(w.Nodes))
		}
	}
	return sizes
}

func TestRollWaves(t *testing.T) {
	racks := strings.NewReplacer("32GiB, labels", "64GiB, labels").Replace(scattered)
	for _, c := range []struct {
		text  string
		job   cluster.RollJob
		sizes []int
	}{
		{quiet, cluster.RollJob{}, []int{1, 1, 1, 1}},
		{quiet, cluster.RollJob{Nodes: cluster.Selection{"b", "d"}}, []int{1, 1}},
		{quiet, cluster.RollJob{Parallel: cluster.AsManyAsFit}, []int{2, 2}},
		{quiet + "quorum: 3", cluster.RollJob{Parallel: cluster.AsManyAsFit}, []int{1, 1, 1, 1}},
		{quiet + "rules: [{spread: [a1, b1, c1]}]", cluster.RollJob{Parallel: 2}, []int{1, 1, 1, 1}},
		{quiet + "rules: [{gather: b*}]", cluster.RollJob{Parallel: 2}, []int{2, 2}},
		{edited(t, quiet, "a1: {", "a1: {movingTo: d, "), cluster.RollJob{Parallel: 2}, []int{2, 2}},
		{edited(t, quiet, "d: {", "d: {state: cordoned, "), cluster.RollJob{}, []int{1, 1, 1, 1}},
		{racks, cluster.RollJob{By: "rack"}, []int{2, 2}},
		{scattered, cluster.RollJob{By: "rack"}, []int{1, 1, 1, 1}},
	} {
		roll, err := rollOf(t, c.text, c.job)
		require.NoError(t, err, "%+v", c)
		assert.Equal(t, c.sizes, waveSizes(roll), "%+v", c)
		assert.Equal(t, len(c.sizes), roll.Bound, "%+v", c)
	}
}

func TestRollIsRefusedBeforeAnythingStarts(t *testing.T) {
	for text, want := range map[string]string{
		edited(t, quiet, "c2: {", "c2: {pinned: true, "):     "cannot roll: cannot drain c: 1 VM cannot leave",
		quiet + "rules: [{spread: [a1, b1, c1, d1]}]":        "cannot roll: cannot drain a",
		quiet + "quorum: 4":                                  "the quorum is 4 nodes, so that none can be out",
		edited(t, quiet, "d: {", "d: {state: unreachable, "): "d is unreachable, so it cannot be maintained",
	} {
		_, err := rollOf(t, text, cluster.RollJob{})
		refusal, refused := errors.AsType[*cluster.Refusal](err)
		require.True(t, refused, "%v", err)
		assert.True(t, refusal.Proved())
		assert.Contains(t, refusal.Reason, want)
	}
}

func TestARollThatIsUndecidedDoesNotSayThatItCannotBeDone(t *testing.T) {
	c := clusterOf(t, quiet+"rules: [{failover: node}]")
	c.Nodes, c.VMs = nil, nil
	for n, sizes := range [][]int64{ // of a node, and then of its VMs
		{64, 32, 16, 8, 8, 4, 4, 2},
		{128, 32, 16, 16, 16, 8, 8, 8, 4, 4, 2},
		{96, 32, 8, 8, 4, 4, 2},
		{64, 16, 8, 8, 4, 4, 2},
		{64, 16, 8, 8, 8, 4, 4, 2, 2},
		{96, 32, 16, 16, 8, 4, 4, 2, 2},
	} {
		node := fmt.Sprint("n", n)
		c.Nodes = append(c.Nodes, cluster.Node{Name: node, Capacity: cluster.Size{CPU: 64, Mem: sizes[0] * cluster.GiB}})
		for _, size := range sizes[1:] {
			c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprint("v", len(c.VMs)), Node: node, Size: cluster.Size{CPU: 1, Mem: size * cluster.GiB}})
		}
	}
	_, err := cluster.Roll(t.Context(), c, cluster.RollJob{Nodes: cluster.Selection{"n0"}}, cluster.Options{})
	require.EqualError(t, err, "undecided: n0 can be emptied, but no way was found to keep failover then")
}

func TestRollComesBackToADeadlockedNode(t *testing.T) {
	// To empty c, the VMs of a and b must first trade places, and neither has the room.
	roll, err := rollOf(t, `
nodes: {a: {cpu: 8, mem: 7GiB}, b: {cpu: 8, mem: 9GiB}, c: {cpu: 8, mem: 11GiB}}
vms:
  a1: {node: a, cpu: 1, mem: 4GiB}
  b1: {node: b, cpu: 1, mem: 6GiB}
  c1: {node: c, cpu: 1, mem: 4GiB}
  c2: {node: c, cpu: 1, mem: 1GiB}
`, cluster.RollJob{})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1}, waveSizes(roll))
}

func TestADeadlockIsNoProofAgainstARoll(t *testing.T) {
	// b can be empty only with a1 and a2 on c, and the others on a. No drain gets there, but a roll could.
	const text = `
resources: {cpu: {overcommit: 1}}
nodes: {a: {cpu: 16, mem: 10GiB}, b: {cpu: 16, mem: 16GiB}, c: {cpu: 8, mem: 8GiB}}
vms:
  b1: {node: b, cpu: 5, mem: 5GiB}
  c1: {node: c, cpu: 5, mem: 3GiB}
  a1: {node: a, cpu: 2, mem: 7GiB}
  a2: {node: a, cpu: 3, mem: 1GiB}
  c2: {node: c, cpu: 3, mem: 2GiB}
rules: [{gather: [a1, b1]}]`
	for _, nodes := range []cluster.Selection{{"b"}, nil} {
		_, err := rollOf(t, text, cluster.RollJob{Nodes: nodes})
		require.ErrorAs(t, err, new(*solver.UndecidedError))
		require.ErrorContains(t, err, "for lack of a safe order")
	}
}

func TestRollEmptiesACordonedNodeLast(t *testing.T) {
	// Once c1 is on b, which it can never leave, a1 has nowhere to go.
	const text = `
nodes: {a: {cpu: 8, mem: 6GiB}, b: {cpu: 8, mem: 8GiB}, c: {cpu: 16, mem: 10GiB, state: cordoned}}
vms: {a1: {node: a, cpu: 1, mem: 4GiB}, c1: {node: c, cpu: 3, mem: 5GiB}}`
	for _, parallel := range []int{1, 2} {
		roll, err := rollOf(t, text, cluster.RollJob{Parallel: parallel})
		require.NoError(t, err)
		assert.Contains(t, roll.Waves[len(waveSizes(roll))-1].Nodes, "c")
	}
}

func TestRollComesBackToANodeThatNeedsAnOverloadedOne(t *testing.T) {
	// Only b may take a1, and not until it has been emptied.
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}, c: {cpu: 8, mem: 16GiB}}
vms: {a1: {node: a, cpu: 1, mem: 4GiB}, b1: {node: b, cpu: 1, mem: 5GiB}, b2: {node: b, cpu: 1, mem: 4GiB}}
rules: [{ban: a1, nodes: c}]`
	roll, err := rollOf(t, text, cluster.RollJob{Nodes: cluster.Selection{"a", "b"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, roll.Waves[0].Nodes)

	_, err = rollOf(t, text, cluster.RollJob{Nodes: cluster.Selection{"a"}})
	require.ErrorContains(t, err, "1 VM cannot leave while other nodes are overloaded")
	require.ErrorAs(t, err, new(*solver.UndecidedError))

	_, err = rollOf(t, edited(t, text, "a1: {", "a1: {pinned: true, "), cluster.RollJob{})
	requireImpossible(t, err)
}

func TestRollBootsAStandbyNodeIfItMust(t *testing.T) {
	text := edited(t, quiet, "vms:", "  e: {cpu: 16, mem: 32GiB, state: standby}\nvms:")
	roll, err := rollOf(t, text, cluster.RollJob{})
	require.NoError(t, err)
	assert.NotContains(t, steps(roll.Result), "boot e")
	roll, err = rollOf(t, text+"rules: [{spread: [a1, b1, c1, d1]}]", cluster.RollJob{})
	require.NoError(t, err)
	assert.Equal(t, "boot e", steps(roll.Result)[0])
}

func TestRollSaysThatFailoverIsLostAndRestoresIt(t *testing.T) {
	roll, err := rollOf(t, withSpare(t), cluster.RollJob{})
	require.NoError(t, err)
	require.NotEmpty(t, roll.Unresolved)
	assert.Contains(t, roll.Unresolved[0], "failover is lost during 4 of 4 waves")
	assert.Empty(t, fatalIn(t, clusterOf(t, withSpare(t)).After(roll.Actions)))
}

func TestRollKeepsAFailoverRule(t *testing.T) {
	roll, err := rollOf(t, quiet+"rules: [{failover: node}]", cluster.RollJob{Parallel: cluster.AsManyAsFit})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2}, waveSizes(roll))
	assert.NotContains(t, fmt.Sprint(roll.Unresolved), "failover")
	_, err = rollOf(t, withSpare(t)+"rules: [{failover: node}]", cluster.RollJob{})
	require.ErrorContains(t, err, "cannot roll")
	_, err = rollOf(t, withSpare(t)+"rules: [{failover: node, weight: 1}]", cluster.RollJob{})
	require.NoError(t, err)
}

func TestARollRunsWaveByWaveAndStopsAtAFailure(t *testing.T) {
	roll, err := rollOf(t, quiet, cluster.RollJob{Parallel: 2})
	require.NoError(t, err)
	c, p := clusterOf(t, quiet), saved(t, roll.Plan)
	runnable, err := p.Check(t.Context(), c, nil, cluster.Options{})
	require.NoError(t, err)
	first := p.Waves()[0]
	_, err = plan.Run(t.Context(), runnable, plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		if step.Index == first.Maintenance {
			return errors.New("it did not come back")
		}
		return nil
	}), plan.KeepGoing())
	stopped, ok := errors.AsType[*plan.RunError](err)
	require.True(t, ok, "%v", err)
	assert.Len(t, stopped.Finished, first.End-1, "nothing of the next wave starts")

	_, err = p.Check(t.Context(), c, stopped.Finished, cluster.Options{})
	require.NoError(t, err)
	last := roll.Waves[1].Nodes[0]
	_, err = p.Check(t.Context(), clusterOf(t, quiet+"  new: {cpu: 1, mem: 1GiB, node: "+last+"}"), stopped.Finished, cluster.Options{})
	require.ErrorContains(t, err, last+" is to be maintained, but new is on "+last)
}

// few is a plugin's rule that no draft knows: a node runs at most Most VMs.
type few struct{ Most int64 }

func (few) Describe(*model.Model) string { return "few" }

func (c few) Check(t *plan.Timeline) error {
	for n := range t.Origin().Nodes() {
		if err := constraint.RunningCapacity(c.Most, n).Check(t); err != nil {
			return err
		}
	}
	return nil
}

func TestTheCapacityJobsKeepAPluginsRule(t *testing.T) {
	codecs, err := json.NewRegistry(json.Constraint("few", func(f *json.Fields, c *few) { f.Amount("most", &c.Most) }))
	require.NoError(t, err)
	o := cluster.Options{Codecs: codecs, Solver: []solver.Option{solver.With(inject.Constraint(func(p *problem.Problem, c few) error {
		for n := range p.Nodes() {
			p.Limit(p.Count(), model.SetOf(n.ID()), c.Most, false)
		}
		return nil
	}))}}
	// With every node at its most, only the solver proves that no VM has a host.
	packed := &cluster.Cluster{Rules: clusterOf(t, quiet+"rules: [{few: 3}]").Rules}
	for n := range 60 {
		packed.Nodes = append(packed.Nodes, cluster.Node{Name: fmt.Sprint(n), Labels: map[string]string{"row": fmt.Sprint(n / 30)}})
		for range 3 {
			packed.VMs = append(packed.VMs, cluster.VM{Name: fmt.Sprint(len(packed.VMs)), Node: fmt.Sprint(n)})
		}
	}
	rows, err := cluster.Failover(t.Context(), packed, cluster.FailoverJob{By: "row"}, o)
	require.NoError(t, err)
	assert.Equal(t, new(false), rows.Domains[0].Survives)

	c := clusterOf(t, quiet+"rules: [{few: 3}]")

	report, err := cluster.Failover(t.Context(), c, cluster.FailoverJob{}, o)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"b1": "a", "b2": "a", "b3": "d"}, report.Domains[1].Restarts)

	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{NoFailover: true}, o)
	require.NoError(t, err)
	assert.Equal(t, 3, made.On)

	fit, err := cluster.Fit(t.Context(), c, cluster.FitJob{VM: cluster.Size{Mem: 4 * cluster.GiB}}, o)
	require.NoError(t, err)
	assert.Equal(t, []int{5, 5, 2}, []int{fit.Count, fit.Bound, fit.WithFailover.Count})

	drained, err := cluster.Drain(t.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{"a"}}, o)
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(drained.Unresolved), "without a, failover is lost", "though there is room")

	roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{Parallel: cluster.AsManyAsFit}, o)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1, 1}, waveSizes(roll))
	assert.Contains(t, fmt.Sprint(roll.Unresolved), "failover is lost during 4 of 4 waves")
	_, err = roll.Plan.Check(t.Context(), c, nil, o)
	require.NoError(t, err)
}

func TestAnEndedContextGivesNoWrongAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := clusterOf(t, quiet)
	report, err := cluster.Failover(ctx, c, cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(report.Domains, func(d cluster.Domain) bool { return d.Survives != nil }))

	fit, err := cluster.Fit(ctx, c, cluster.FitJob{VM: cluster.Size{Mem: 8 * cluster.GiB}}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, 11, fit.Count)

	made, err := cluster.Consolidate(ctx, c, cluster.ConsolidateJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{4, 2}, []int{made.On, made.Bound})

	_, err = cluster.Roll(ctx, c, cluster.RollJob{}, cluster.Options{})
	require.ErrorIs(t, err, context.Canceled)
}

func ExampleFailover() {
	file, _ := cluster.Read(strings.NewReader(scattered))
	c, _ := file.Cluster()
	report, _ := cluster.Failover(context.Background(), c, cluster.FailoverJob{}, cluster.Options{})
	fmt.Println(report.Domains[0].Why)
	// Output: big needs 30 GiB of mem, and the most that a node has free is 11 GiB of mem, on b
}

func TestARollTakesFirstANodeThatTheOthersWouldBlock(t *testing.T) {
	y := toy{capacities: []int{7, 7, 7, 11}, sizes: []int{4, 3, 5, 2}, start: hosts{0, 2, 0, 3}, spread: true, banned: true, cordoned: 1 << 2}
	roll, err := cluster.Roll(t.Context(), y.cluster(), cluster.RollJob{Parallel: 2}, cluster.Options{})
	require.NoError(t, err)
	assert.Contains(t, roll.Waves[0].Nodes, "n3")
}

func TestARollTakesLastANodeThatAVMCannotReturnTo(t *testing.T) {
	y := toy{capacities: []int{8, 8, 7, 11}, sizes: []int{4, 6, 5}, start: hosts{0, 0, 3}, spread: true}
	roll, err := cluster.Roll(t.Context(), y.cluster(), cluster.RollJob{Parallel: 2}, cluster.Options{})
	require.NoError(t, err)
	require.Equal(t, []int{2, 2}, waveSizes(roll))
	assert.Contains(t, roll.Waves[1].Nodes, "n0")
}
