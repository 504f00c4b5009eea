package cluster_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
)

// chain drains n1 by moving b to n3, and then a to n2.
const chain = `nodes:
  n1: {cpu: 8, mem: 32G}
  n2: {cpu: 8, mem: 32G}
  n3: {cpu: 8, mem: 32G}
vms:
  a: {node: n1, cpu: 4, mem: 30G, id: "100"}
  b: {node: n2, cpu: 1, mem: 4G}
  c: {node: n3, cpu: 1, mem: 16G, pinned: true}
rules:
`

// savedDrain returns the plan that drains n1, as it is read back from its file.
func savedDrain(t *testing.T, text string) *cluster.Plan {
	t.Helper()
	r, err := drain(t, text, cluster.DrainJob{})
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, r.Plan.Write(&file, nil))
	p, err := cluster.ReadPlan(&file, nil)
	require.NoError(t, err)
	require.Equal(t, r.Actions, p.Named(clusterOf(t, text)))
	return p
}

func actionOf(p *cluster.Plan, vm string) int {
	return slices.IndexFunc(p.Actions, func(a plan.Action) bool { return p.Origin.VMName(a.VM) == vm })
}

func TestAPlanThatIsStillSafeIsNotStale(t *testing.T) {
	p := savedDrain(t, chain)
	for name, text := range map[string]string{
		"nothing changed":       chain,
		"another VM stopped":    edited(t, chain, "pinned: true", "state: stopped"),
		"another VM is gone":    edited(t, chain, "  c: {node: n3, cpu: 1, mem: 16G, pinned: true}\n", ""),
		"ids shifted":           edited(t, chain, "nodes:", "nodes:\n  n0: {cpu: 1, mem: 1G}", "vms:", "vms:\n  new: {node: n3, cpu: 1, mem: 1G}"),
		"a VM grew, and fits":   edited(t, chain, "mem: 4G", "mem: 8G"),
		"the network is slower": chain + "migration: {bandwidth: 1Gbit/s}",
		"the node is cordoned":  edited(t, chain, "n1: {", "n1: {state: cordoned, "),
		"a rule is broken":      chain + "- {ban: c, nodes: n3}",
		"a wish is in the way":  chain + "- {ban: a, nodes: n2, weight: 1}",
	} {
		runnable, err := p.Check(t.Context(), clusterOf(t, text), nil, cluster.Options{})
		require.NoError(t, err, name)
		assert.Equal(t, []int{actionOf(p, "b")}, runnable.Dependencies[actionOf(p, "a")], name)
	}
}

func TestAStalePlanSaysWhatChanged(t *testing.T) {
	p := savedDrain(t, chain)
	for _, c := range []struct{ old, fresh, reason, change string }{
		{"b: {node: n2", "b: {node: n3", "b is on n3, and the plan takes it from n2", "b has moved from n2 to n3"},
		{"b: {", "b: {state: stopped, ", "b no longer runs", "b no longer runs"},
		{"b: {", "b: {movingTo: n3, ", "b is migrating to n3", "b is migrating to n3"},
		{"b: {", "bb: {", "b is no longer in the cluster", "b is gone"},
		{"b: {", "b: {pinned: true, ", "b is pinned", ""},
		{`"100"`, `"200"`, "a is another VM now: its id is 200, and was 100", ""},
		{"mem: 16G", "mem: 30G", "n3 would be overloaded at 0 s: its VMs would have 34 GiB of mem, and it holds 32 GiB of mem",
			"c has 30 GiB of mem, and had 16 GiB of mem"},
		{"b: {", "b: {restarts: true, ", "a move would now restart b", ""},
		{"rules:", "rules: [{resourceCapacity: n3, rc: mem, amount: 16G}]", "20480 of mem is in use at the end (in MiB)", ""},
		{"n3: {", "n3: {state: cordoned, ", "n3 is cordoned", "n3 is cordoned, and was up"},
		{"n3: {", "n3: {state: failed, ", "n3", "n3 has failed, and was up"},
		{"n1: {", "n1: {state: unreachable, ", "n1 is unreachable", "n1 is unreachable, and was up"},
		{"n2: {cpu: 8", "n2: {cpu: 2", "a needs a node with 4 cores", "n2 holds 8 cpu, and held 32 cpu"},
		{"rules:", "  new: {node: n1, cpu: 1, mem: 1G}", "n1 is being drained", "new is new, on n1"},
		{"rules:", "rules: [{spread: [b, c]}]", "the rule {spread: [b, c]} (line 9) must get no worse", ""},
		// The default overcommit would rise with this VM, and so make room for b.
		{"cpu: 1, mem: 16G", "cpu: 32, mem: 16G}\n  d: {node: n2, cpu: 99, mem: 0", "cpu", "c has 32 cpu, and had 1 cpu"},
	} {
		_, err := p.Check(t.Context(), clusterOf(t, edited(t, chain, c.old, c.fresh)), nil, cluster.Options{})
		var stale *cluster.StaleError
		require.ErrorAs(t, err, &stale, c.fresh)
		assert.Contains(t, stale.Reason, c.reason)
		if c.change != "" {
			assert.Contains(t, stale.Changes, c.change)
		}
	}
}

func TestCheckAddsTheOrderThatTodayNeeds(t *testing.T) {
	text := edited(t, chain, "mem: 30G", "mem: 8G", "b: {node: n2", "b: {node: n1") + "migration: {perNode: 1}"
	p := savedDrain(t, text)
	p.Dependencies = nil
	runnable, err := p.Check(t.Context(), clusterOf(t, text), nil, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, slices.Concat(runnable.Dependencies...), 1)
}

func TestResumingWhetherOrNotTheFileShowsIt(t *testing.T) {
	p := savedDrain(t, chain)
	finished := []int{actionOf(p, "b")}
	for _, text := range []string{
		chain,
		edited(t, chain, "b: {node: n2", "b: {node: n3"),
		edited(t, chain, "b: {node: n2", "b: {node: n2, movingTo: n3"),
		edited(t, chain, "b: {node: n2", "b: {node: n3, state: stopped"),
	} {
		_, err := p.Check(t.Context(), clusterOf(t, text), finished, cluster.Options{})
		require.NoError(t, err, text)
	}

	live := clusterOf(t, chain)
	live.Live = true // so b has gone back
	_, err := p.Check(t.Context(), live, finished, cluster.Options{})
	assert.ErrorAs(t, err, new(*cluster.StaleError))
}

func TestResumingMayUndoWhatThePlanMendedOnItsWay(t *testing.T) {
	const text = `nodes: {n1: {cpu: 8, mem: 8G}, n2: {cpu: 8, mem: 8G}}
vms: {a: {node: n1, cpu: 1, mem: 1G}, b: {node: n1, cpu: 1, mem: 1G}}
rules: [{spread: [a, b]}]`
	p := savedDrain(t, text)
	first := slices.IndexFunc(p.Actions, func(a plan.Action) bool { return a.Start == 0 })
	c := clusterOf(t, text)
	for _, now := range []*cluster.Cluster{c, p.Reached(c, []int{first})} {
		_, err := p.Check(t.Context(), now, []int{first}, cluster.Options{})
		require.NoError(t, err)
		now.Nodes[1].State = cluster.Cordoned
		_, err = p.Check(t.Context(), now, []int{first}, cluster.Options{})
		require.ErrorAs(t, err, new(*cluster.StaleError))
		now.Nodes[1].State = cluster.Up
	}
}

func TestAMigrationUnderWayMayHaveEnded(t *testing.T) {
	moving := edited(t, chain, "b: {node: n2", "b: {node: n2, movingTo: n3")
	p := savedDrain(t, moving)
	runnable, err := p.Check(t.Context(), clusterOf(t, moving), nil, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{actionOf(p, "b")}, runnable.Dependencies[actionOf(p, "a")])

	_, err = p.Check(t.Context(), clusterOf(t, edited(t, chain, "b: {node: n2", "b: {node: n3")), nil, cluster.Options{})
	require.NoError(t, err)
	_, err = p.Check(t.Context(), clusterOf(t, chain), nil, cluster.Options{}) // it was aborted
	assert.ErrorAs(t, err, new(*cluster.StaleError))
}

// requireResumable checks a plan after each set of its actions that a run could have finished.
func requireResumable(t *testing.T, text string, p *cluster.Plan) {
	t.Helper()
	c, p := clusterOf(t, text), saved(t, p)
	runnable, err := p.Check(t.Context(), c, nil, cluster.Options{})
	require.NoError(t, err)
	order, reachable := make([]int, len(p.Actions)), [][]int{nil}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return p.Actions[i].Start - p.Actions[j].Start })
	for _, i := range order {
		for _, finished := range reachable {
			if !slices.ContainsFunc(runnable.Dependencies[i], func(k int) bool { return !slices.Contains(finished, k) }) {
				reachable = append(reachable, append(slices.Clip(finished), i))
			}
		}
	}
	require.Len(t, reachable[len(reachable)-1], len(p.Actions))
	for _, finished := range reachable {
		_, err := p.Check(t.Context(), c, finished, cluster.Options{})
		require.NoError(t, err, "after %v", finished)
	}
}

func TestARollResumesUnderARuleThatIsBroken(t *testing.T) {
	for name, text := range map[string]string{
		"a spread whose VMs move together": `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}}
vms: {a1: {node: a, cpu: 1, mem: 1GiB}, a2: {node: a, cpu: 1, mem: 1GiB}}
rules: [{spread: [a1, a2]}]`,
		"a loss that is survived only while a node is empty": `
nodes: {a: {cpu: 8, mem: 10GiB}, b: {cpu: 8, mem: 10GiB}, c: {cpu: 8, mem: 10GiB}, d: {cpu: 8, mem: 10GiB}}
vms:
  a1: {node: a, cpu: 1, mem: 7GiB}
  b1: {node: b, cpu: 1, mem: 4GiB}
  b2: {node: b, cpu: 1, mem: 1GiB}
  c1: {node: c, cpu: 1, mem: 4GiB}
  d1: {node: d, cpu: 1, mem: 3GiB}
  d2: {node: d, cpu: 1, mem: 1GiB}
rules: [{failover: node}]`,
	} {
		t.Run(name, func(t *testing.T) {
			roll, err := rollOf(t, text, cluster.RollJob{})
			require.NoError(t, err)
			requireResumable(t, text, roll.Plan)
		})
	}
}

func TestAConsolidationResumesAfterAShutdown(t *testing.T) {
	const text = `
nodes: {a: {cpu: 1, mem: 1GiB}, b: {cpu: 1, mem: 1GiB}, c: {cpu: 8, mem: 8GiB}, d: {cpu: 4, mem: 2GiB}}
vms:
  a1: {node: a, cpu: 1, mem: 1GiB}
  c1: {node: c, cpu: 1, mem: 1GiB, pinned: true}
  d1: {node: d, cpu: 1, mem: 1GiB}
  d2: {node: d, cpu: 1, mem: 1GiB}
rules: [{spread: [d1, d2]}]`
	made, err := cluster.Consolidate(t.Context(), clusterOf(t, text), cluster.ConsolidateJob{NoFailover: true}, cluster.Options{})
	require.NoError(t, err)
	require.Equal(t, 1, made.On)
	requireResumable(t, text, made.Plan)
}

// resumeAmongNewVMs checks a repair of two moves after the first. By then one new VM is
// beside the place of the VM that has moved, and one beside where the other is to go.
func resumeAmongNewVMs(t *testing.T, text string, beside func(node string) string) error {
	made, err := cluster.Repair(t.Context(), clusterOf(t, text), cluster.Options{})
	require.NoError(t, err)
	require.Len(t, made.Actions, 2)
	first := slices.IndexFunc(made.Plan.Actions, func(a plan.Action) bool { return a.Start == 0 })
	now := clusterOf(t, text+fmt.Sprintf("  web3: {node: %s, cpu: 1, mem: 1GiB}\n  web4: {node: %s, cpu: 1, mem: 1GiB}",
		beside(made.Actions[0].From), beside(made.Actions[1].To)))
	_, err = made.Plan.Check(t.Context(), now, []int{first}, cluster.Options{})
	return err
}

func TestAResumedPlanGetsNoCreditForAFaultThatNeverWas(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 8GiB}, b: {cpu: 8, mem: 8GiB}, c: {cpu: 8, mem: 8GiB}, d: {cpu: 8, mem: 8GiB}}
migration: {total: 1}
rules:
  - {spread: web*}
  - {fence: web1, nodes: b}
  - {fence: web2, nodes: c}
vms:
  web1: {node: a, cpu: 1, mem: 1GiB}
  web2: {node: d, cpu: 1, mem: 1GiB}
`
	err := resumeAmongNewVMs(t, text, func(node string) string { return node })
	assert.ErrorContains(t, err, "the plan is stale: the rule {spread: web*}")
}

func TestAResumedPlanGetsNoCreditForAFaultThatNeverWasInARack(t *testing.T) {
	const text = `
nodes:
  a1: {cpu: 8, mem: 8GiB, labels: {rack: a}}
  a2: {cpu: 8, mem: 8GiB, labels: {rack: a}}
  b1: {cpu: 8, mem: 8GiB, labels: {rack: b}}
  b2: {cpu: 8, mem: 8GiB, labels: {rack: b}}
  c1: {cpu: 8, mem: 8GiB, labels: {rack: c}}
  c2: {cpu: 8, mem: 8GiB, labels: {rack: c}}
  d1: {cpu: 8, mem: 8GiB, labels: {rack: d}}
  d2: {cpu: 8, mem: 8GiB, labels: {rack: d}}
migration: {total: 1}
rules:
  - {spread: web*, across: rack}
  - {fence: web1, nodes: b1}
  - {fence: web2, nodes: c1}
vms:
  web1: {node: a1, cpu: 1, mem: 1GiB}
  web2: {node: d1, cpu: 1, mem: 1GiB}
`
	err := resumeAmongNewVMs(t, text, func(node string) string { return node[:1] + "2" })
	assert.ErrorContains(t, err, "the plan is stale: the rule {spread: web*")
}
