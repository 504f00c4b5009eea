package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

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
		refusal, _ := errors.AsType[*cluster.Refusal](err)
		assert.Contains(t, strings.Join(refusal.Conflict, "\n"), "no safe order of actions", "the solver's own account")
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

func TestARollMovesNoPinnedVMOnceItHasArrived(t *testing.T) {
	const loose = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}, c: {cpu: 8, mem: 8GiB}}
vms: {tape: {node: a, movingTo: b, cpu: 1, mem: 1GiB}}`
	pinned := edited(t, loose, "movingTo: b", "movingTo: b, pinned: true")
	_, err := rollOf(t, pinned, cluster.RollJob{})
	refusal, refused := errors.AsType[*cluster.Refusal](err)
	require.True(t, refused, "%v", err)
	assert.True(t, refusal.Proved())
	assert.Contains(t, refusal.Reason, "cannot drain b")

	roll, err := rollOf(t, loose, cluster.RollJob{})
	require.NoError(t, err)
	_, err = roll.Plan.Check(t.Context(), clusterOf(t, pinned), nil, cluster.Options{})
	assert.ErrorContains(t, err, "the plan is stale: tape is pinned")
}

func TestARollTakesNoRuleThatLimitsItAsAWhole(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}, c: {cpu: 8, mem: 8GiB}}
vms: {a1: {node: a, cpu: 1, mem: 1GiB}, b1: {node: b, cpu: 1, mem: 1GiB}}
`
	roll, err := rollOf(t, text, cluster.RollJob{})
	require.NoError(t, err)
	for _, rule := range []string{`{migrationBudget: 1}`, `{noDelay: b1}`, `{Deadline: b1, timestamp: "+00:01:00"}`} {
		limited := text + "rules: [" + rule + "]"
		_, err := rollOf(t, limited, cluster.RollJob{})
		require.ErrorContains(t, err, "line 4: a roll takes no rule that limits its moves or their times", rule)
		_, err = roll.Plan.Check(t.Context(), clusterOf(t, limited), nil, cluster.Options{})
		assert.ErrorAs(t, err, new(*cluster.StaleError), rule)
	}
}
