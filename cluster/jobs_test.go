package cluster_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
)

// three has a VM to drain from n1. Of the others, n2 is the cooler.
const three = `nodes:
  n1: {cpu: 8, mem: 32G}
  n2: {cpu: 8, mem: 32G, labels: {rack: x}}
  n3: {cpu: 8, mem: 32G, labels: {rack: y}}
vms:
  a: {node: n1, cpu: 4, mem: 8G}
  b: {node: n2, cpu: 1, mem: 4G}
  c: {node: n3, cpu: 1, mem: 16G}
rules:
`

func drain(t *testing.T, text string, job cluster.DrainJob) (*cluster.Result, error) {
	t.Helper()
	if job.Nodes == nil {
		job.Nodes = cluster.Selection{"n1"}
	}
	return cluster.Drain(t.Context(), clusterOf(t, text), job, cluster.Options{})
}

func TestDrain(t *testing.T) {
	const n2, n3 = "n2: {cpu: 8, mem: 32G", "n3: {cpu: 8, mem: 32G"
	toN2, toN3 := []string{"migrate a n1 n2"}, []string{"migrate a n1 n3"}
	for name, c := range map[string]struct {
		text       string
		want       []string
		unresolved string
	}{
		"to the coolest node":       {three, toN2, ""},
		"not to a cordoned one":     {edited(t, three, n2, n2+", state: cordoned"), toN3, ""},
		"not to one in maintenance": {edited(t, three, n2, n2+", state: maintenance"), toN3, "n2 is in maintenance, and runs b"},
		"not to an unreachable one": {edited(t, three, n2, "n2: {state: unreachable"), toN3, "n2 is unreachable"},
		"not to a failed one":       {edited(t, three, n2, n2+", state: failed"), toN3, "b is down, since n2 has failed"},
		"not to fewer cores":        {edited(t, three, "n2: {cpu: 8", "n2: {cpu: 3"), toN3, ""},
		"not to an overloaded one": {
			"resources: {gpu: {}}\n" + edited(t, three, "mem: 4G", "mem: 4G, gpu: 1"), toN3, "n2 is overloaded: its VMs have 1 gpu, and it holds 0 gpu",
		},
		"not where a migration is bound":               {edited(t, three, "mem: 16G", "mem: 24G, movingTo: n2"), toN3, ""},
		"not against a rule":                           {three + "- {spread: [a, b]}", toN3, ""},
		"not against any constraint":                   {three + "- {amount: 8GiB, rc: mem, resourceCapacity: rack=x}", toN3, ""},
		"not against a wish":                           {three + "- {ban: a, nodes: n2, weight: 1}", toN3, ""},
		"towards a wish":                               {three + "- {gather: [a, c], weight: 1}", toN3, ""},
		"not where it is banned, though it is already": {three + "- {ban: a, nodes: [n1, n2]}", toN3, ""},
		"no bystander moves for a wish": {
			three + "- {gather: [b, c], weight: 9}", toN2, "the wish {gather: [b, c], weight: 9} (line 10) is broken",
		},
		"a broken rule is left alone":     {three + "- {fence: c, nodes: n2}", toN2, "the rule {fence: c, nodes: n2} (line 10) is broken: c is on n3"},
		"a stopped VM stays":              {edited(t, three, "mem: 8G", "mem: 8G, state: stopped"), nil, ""},
		"a VM on its way needs no action": {edited(t, three, "mem: 8G", "mem: 8G, movingTo: n3"), nil, ""},
		"a bystander makes room": {
			edited(t, three, "mem: 8G", "mem: 30G"), []string{"migrate b n2 n3", "migrate a n1 n2"}, "",
		},
		"standby is not booted for comfort": {edited(t, three, "vms:", "  n4: {cpu: 8, mem: 99G, state: standby}\nvms:"), toN2, ""},
		"standby is booted at need, and off is not": {
			edited(t, three, n2, n2+", state: cordoned", n3, n3+", state: cordoned",
				"vms:", "  n4: {cpu: 8, mem: 99G, state: off}\n  n5: {cpu: 8, mem: 8G, state: standby}\n  n6: {cpu: 8, mem: 4G, state: standby}\nvms:"),
			[]string{"boot n5", "migrate a n1 n5"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := drain(t, c.text, cluster.DrainJob{})
			require.NoError(t, err)
			assert.Equal(t, c.want, steps(r))
			faults := slices.DeleteFunc(r.Unresolved, func(text string) bool { return strings.Contains(text, "failover is lost") })
			if c.unresolved == "" {
				assert.Empty(t, faults)
			} else if assert.Len(t, faults, 1) {
				assert.Contains(t, faults[0], c.unresolved)
			}
			for _, a := range r.Actions {
				assert.NotEmpty(t, a.Why)
			}
			_, err = r.Plan.Check(t.Context(), clusterOf(t, c.text), nil, cluster.Options{})
			assert.NoError(t, err)
		})
	}
}

func TestDrainSaysWhatStopsEachVM(t *testing.T) {
	pinOthers := "- {root: [b, c]}\n"
	withD := edited(t, three, "rules:", "  d: {node: n1, cpu: 1, mem: 1G}\nrules:")
	for _, c := range []struct{ text, why, remedy string }{
		{edited(t, withD, "mem: 8G", "mem: 8G, pinned: true"), "it is pinned", "unpin it"},
		{edited(t, withD, "mem: 8G", "mem: 30G") + pinOthers + "- {ban: d, nodes: n2}", "there is too little mem on n2, n3", "free 2 GiB of mem on n2"},
		{edited(t, withD, "cpu: 4", "cpu: 9"), "there are fewer than 9 cores on n2, n3", ""},
		{withD + "- {fence: a, nodes: n1, name: licence}", "the rule licence (line 11) bars n2, n3", "relax the rule licence (line 11)"},
		{
			edited(t, withD, "n2: {", "n2: {state: cordoned, ") + "- {spread: [a, c], name: apart}\n" + pinOthers,
			"nothing arrives on n2 (cordoned); the rule apart (line 11) bars n3", "set the state of n2 to up",
		},
		{edited(t, withD, "a: {node: n1", "a: {node: n2, movingTo: n1"), "it is migrating to n1 now", "wait until that has ended"},
	} {
		_, err := drain(t, c.text, cluster.DrainJob{})
		var refusal *cluster.Refusal
		require.ErrorAs(t, err, &refusal, c.why)
		assert.True(t, refusal.Proved(), c.why)
		assert.Equal(t, []cluster.Stuck{{VM: "a", Node: "n1", Why: c.why, Remedy: c.remedy}}, refusal.Stuck)

		r, err := drain(t, c.text, cluster.DrainJob{Partial: true})
		require.NoError(t, err, c.why)
		require.Len(t, r.Actions, 1, c.why)
		assert.Equal(t, "d", r.Actions[0].VM)
		assert.Contains(t, r.Unresolved[0], "a cannot leave n1: "+c.why)
	}
}

func TestARemedyIsOneThatWouldHelp(t *testing.T) {
	withD := edited(t, three, "rules:", "  d: {node: n1, cpu: 1, mem: 7G}\nrules:")
	for name, c := range map[string]struct {
		text        string
		maxEnd      int
		why, remedy string
	}{
		"a move that is too long": {edited(t, three, "mem: 16G", "mem: 25G"), 10, "it takes about 17 s, and the plan must end within 10 s", "allow the plan more time"},
		"moves that are too many": {withD + "- {ban: [a, d], nodes: n3}\nmigration: {perNode: 1}", 20, "no way was found to n2", "allow the plan more time"},
		"an empty node has nothing to free": {
			"nodes: {n1: {cpu: 8, mem: 32G}, n2: {cpu: 8, mem: 12G}}\nvms: {a: &a {node: n1, cpu: 1, mem: 8G}, b: *a}", 0,
			"there is too little mem on n2", "add 4 GiB of mem to n2",
		},
	} {
		_, err := cluster.Drain(t.Context(), clusterOf(t, c.text), cluster.DrainJob{Nodes: cluster.Selection{"n1"}}, cluster.Options{Limits: cluster.Limits{MaxEnd: c.maxEnd}})
		var refusal *cluster.Refusal
		require.ErrorAs(t, err, &refusal, name)
		require.Len(t, refusal.Stuck, 1, name)
		assert.Contains(t, refusal.Stuck[0].Why, c.why, name)
		assert.Equal(t, c.remedy, refusal.Stuck[0].Remedy, name)
	}
}

func TestDrainTellsOfStoppedVMs(t *testing.T) {
	r, err := drain(t, edited(t, three, "rules:", "  d: {node: n1, state: stopped}\n  e: {node: n2, state: stopped}\nrules:"), cluster.DrainJob{})
	require.NoError(t, err)
	assert.Equal(t, []string{"n1 keeps 1 stopped VM: d"}, r.Notes)
}

func TestAtMostTwoMigrationsTouchANode(t *testing.T) {
	text := edited(t, three, "rules:", "  d: {node: n1, cpu: 1, mem: 8G}\n  e: {node: n1, cpu: 1, mem: 8G}\nrules:")
	for limits, want := range map[string]int{"": 2, "migration: {perNode: 3}": 3, "migration: {perNode: 3, total: 1}": 1} {
		r, err := drain(t, text+limits, cluster.DrainJob{})
		require.NoError(t, err)
		atOnce := 0
		for _, a := range r.Actions {
			assert.Equal(t, 3+14, a.End-a.Start, "8 GiB at 5 Gbit/s")
			if a.Start == 0 {
				atOnce++
			}
		}
		assert.Equal(t, want, atOnce, limits)
	}
}

func TestStatus(t *testing.T) {
	c := clusterOf(t, "resources: {mem: {reserve: 16G, overcommit: 2}}\n"+
		edited(t, three, "cpu: 4", "cpu: 40, usage: {cpu: 2}", "mem: 4G", "mem: 4G, state: pending")+"- {ban: [a, c], nodes: n*}")
	r, err := cluster.Status(t.Context(), c, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []cluster.NodeStatus{ // n1 sets the overcommit of cpu, at 5
		{Name: "n1", VMs: 1, Load: map[string]float64{"cpu": 1, "mem": 0.25, "usage.cpu": 0.25}},
		{Name: "n2", VMs: 0, Load: map[string]float64{"cpu": 0, "mem": 0, "usage.cpu": 0}},
		{Name: "n3", VMs: 1, Load: map[string]float64{"cpu": 0.025, "mem": 0.5, "usage.cpu": 0.125}},
	}, r.Nodes)
	assert.Equal(t, []string{
		"b is pending",
		"the rule {ban: [a, c], nodes: n*} (line 11) is broken: a is on n1, and 1 more like that",
	}, r.Broken)
}

func TestABrokenSpreadNamesItsZone(t *testing.T) {
	r, err := cluster.Status(t.Context(), clusterOf(t, edited(t, three, "rack: y", "rack: x")+"- {spread: '*', across: rack, name: apart}"), cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"the rule apart (line 10) is broken: b, c run in rack=x"}, r.Broken)
}

func TestRepair(t *testing.T) {
	const n1 = "n1: {cpu: 8, mem: 32G"
	for name, c := range map[string]struct {
		text       string
		want       []string
		unresolved []string
	}{
		"nothing":     {text: three},
		"failure":     {text: edited(t, three, n1, n1+", state: failed") + "- {spread: [a, b]}", want: []string{"start a n1 n3"}},
		"maintenance": {text: edited(t, three, n1, n1+", state: maintenance") + "- {spread: [a, b]}", want: []string{"migrate a n1 n3"}},
		"overload":    {text: edited(t, three, n1, "n1: {cpu: 8, mem: 7G") + "- {spread: [a, b]}", want: []string{"migrate a n1 n3"}},
		"pending":     {text: edited(t, three, "node: n1", "state: pending") + "- {fence: a, nodes: n3}", want: []string{"start a n3"}},
		"rule":        {text: three + "- {fence: a, nodes: rack=y}", want: []string{"migrate a n1 n3"}},
		"wish":        {text: three + "- {fence: a, nodes: rack=y, weight: 1}", want: []string{"migrate a n1 n3"}},
		"a rule before a wish": {
			three + "- {fence: a, nodes: n3}\n- {fence: a, nodes: n1, weight: 1000}", []string{"migrate a n1 n3"}, []string{"the wish"},
		},
		"what can be, beside what cannot": {
			edited(t, three, "mem: 4G", "mem: 4G, pinned: true") + "- {fence: [a, b], nodes: n3}", []string{"migrate a n1 n3"}, []string{"b is on n2"},
		},
		"a pinned VM dies with its node": {
			edited(t, three, n1, n1+", state: failed", "mem: 8G", "mem: 8G, pinned: true"), nil,
			[]string{"a is down, since n1 has failed, and cannot start: it is pinned"},
		},
		"maintenance that cannot end": {
			edited(t, three, n1, n1+", state: maintenance", "mem: 8G", "mem: 8G, pinned: true"), nil,
			[]string{"n1 is in maintenance, and runs a", "a cannot leave n1: it is pinned"},
		},
		"those that fit start, and the failed first": {
			`nodes: {n1: {state: failed}, n2: {cpu: 8, mem: 8G}}
vms:
  new: {state: pending, cpu: 1, mem: 6G}
  huge: {node: n1, cpu: 1, mem: 9G}
  old: {node: n1, cpu: 1, mem: 7G}`,
			[]string{"start old n1 n2"},
			[]string{"new is pending, and cannot start: there is too little mem on n2", "it would help to add 8 GiB of mem to n2"},
		},
		"VMs that are gathered start together or not at all": {
			`nodes: {n1: {cpu: 8, mem: 8G}, n2: {cpu: 8, mem: 8G}}
vms: {x: {state: pending, cpu: 1, mem: 6G}, y: {state: pending, cpu: 1, mem: 5G}}
rules: [{gather: [x, y]}, {fence: y, nodes: n2}]`,
			[]string{"start y n2"}, []string{"x is pending, and cannot start"},
		},
		"the room of a VM that a rule stops goes to another": {
			`nodes: {n1: {state: failed}, n2: {cpu: 8, mem: 8G}, n3: {cpu: 8, mem: 8G, state: cordoned}}
vms: {x: {node: n1, cpu: 1, mem: 8G}, y: {state: pending, cpu: 1, mem: 8G}, z: {node: n3, cpu: 1, mem: 8G}}
rules: [{gather: [x, z]}]`,
			[]string{"start y n2"}, []string{"x is down"},
		},
		"a node that was overloaded takes nothing yet": {
			`nodes: {n1: {cpu: 8, mem: 8G}, n2: {cpu: 1, mem: 9G}}
vms: {x: {node: n1, cpu: 1, mem: 9G}, y: {state: pending, cpu: 2, mem: 1G}}`,
			[]string{"migrate x n1 n2"}, []string{"nothing arrives on n1 (overloaded at the start); there are fewer than 2 cores on n2; it would help to plan again"},
		},
		"standby at need": {
			"nodes: {n1: {state: failed}, n2: {cpu: 8, mem: 8G, state: standby}, n3: {cpu: 8, mem: 1G, state: standby}}\nvms: {a: {node: n1, cpu: 1, mem: 2G}}",
			[]string{"boot n2", "start a n1 n2"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := cluster.Repair(t.Context(), clusterOf(t, c.text), cluster.Options{})
			require.NoError(t, err)
			assert.Equal(t, c.want, steps(r))
			require.Len(t, r.Unresolved, len(c.unresolved))
			for i, want := range c.unresolved {
				assert.Contains(t, r.Unresolved[i], want)
			}
			_, err = r.Plan.Check(t.Context(), clusterOf(t, c.text), nil, cluster.Options{})
			assert.NoError(t, err)
		})
	}
}

const uneven = `nodes:
  n1: {cpu: 8, mem: 40G}
  n2: {cpu: 8, mem: 40G}
  n3: {cpu: 8, mem: 40G, state: cordoned}
vms:
  a: {node: n1, cpu: 1, mem: 8G, usage: {cpu: 1}}
  b: {node: n1, cpu: 1, mem: 4G, usage: {cpu: 3}}
  c: {node: n1, cpu: 1, mem: 4G, usage: {cpu: 2}}
  d: {node: n3, cpu: 1, mem: 16G}
rules:
`

func TestBalance(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		job  cluster.BalanceJob
		want []string
	}{
		"in the fewest moves":   {uneven, cluster.BalanceJob{}, []string{"migrate a n1 n2"}},
		"by usage":              {uneven, cluster.BalanceJob{By: []cluster.Measure{{Name: "usage.cpu"}}}, []string{"migrate b n1 n2"}},
		"within the tolerance":  {uneven, cluster.BalanceJob{Tolerance: new(0.2)}, nil},
		"below the trigger":     {uneven, cluster.BalanceJob{Above: 0.4}, nil},
		"past the trigger":      {uneven, cluster.BalanceJob{Above: 0.39}, []string{"migrate a n1 n2"}},
		"breaking no wish":      {uneven + "- {ban: a, nodes: n2, weight: 1}", cluster.BalanceJob{}, []string{"migrate b n1 n2", "migrate c n1 n2"}},
		"and mending none else": {uneven + "- {ban: b, nodes: n1, weight: 1}", cluster.BalanceJob{}, []string{"migrate a n1 n2"}},
	} {
		t.Run(name, func(t *testing.T) {
			start := clusterOf(t, c.text)
			r, err := cluster.Balance(t.Context(), start, c.job, cluster.Options{})
			require.NoError(t, err)
			assert.ElementsMatch(t, c.want, steps(r))
			again, err := cluster.Balance(t.Context(), start.After(r.Actions), c.job, cluster.Options{})
			require.NoError(t, err)
			assert.Empty(t, again.Actions)
		})
	}

	r, err := cluster.Balance(t.Context(), clusterOf(t, uneven+"- {root: [a, b]}"), cluster.BalanceJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"the mem of n1, n2 stays more than 5 points from the mean of 20%"}, r.Unresolved)

	_, err = cluster.Balance(t.Context(), clusterOf(t, uneven), cluster.BalanceJob{By: []cluster.Measure{{Name: "usage.cpus"}}}, cluster.Options{})
	assert.EqualError(t, err, `there is no measure "usage.cpus" (did you mean "usage.cpu"?)`)
}

func TestRestore(t *testing.T) {
	text := edited(t, three, "rules:", "  d: {node: n1, cpu: 1, mem: 1G}\nrules:")
	drained, err := drain(t, text, cluster.DrainJob{})
	require.NoError(t, err)
	c := clusterOf(t, text).After(drained.Actions)
	r, err := cluster.Restore(t.Context(), c, drained.Plan, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, clusterOf(t, text).VMs, c.After(r.Actions).VMs)
	assert.Empty(t, r.Unresolved)

	c.VMs = append(c.VMs, cluster.VM{Name: "squatter", Node: "n1", Size: cluster.Size{CPU: 1, Mem: 25 * cluster.GiB}})
	r, err = cluster.Restore(t.Context(), c, drained.Plan, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"migrate d n2 n1"}, steps(r))
	assert.Equal(t, []string{"a cannot go back from n2: there is too little mem on n1; it would help to free 2 GiB of mem on n1"}, r.Unresolved)
}

func TestWishesChooseWhichVMsReturn(t *testing.T) {
	text := edited(t, three, "rules:", "  d: {node: n1, cpu: 1, mem: 8G}\nrules:")
	drained, err := drain(t, text+"- {ban: a, nodes: n2}\n- {ban: d, nodes: n3}", cluster.DrainJob{})
	require.NoError(t, err)
	for rules, want := range map[string][]string{
		"- {spread: [a, d]}\n- {ban: a, nodes: n1, weight: 1}": {"d"},
		"- {spread: [a, d]}\n- {ban: d, nodes: n1, weight: 1}": {"a"},
		"- {ban: [a, d], nodes: n1, weight: 1000}":             {"a", "d"},
		"- {fence: [a, d], nodes: n1, weight: 1000}":           {"a", "d"},
	} {
		r, err := cluster.Restore(t.Context(), clusterOf(t, text+rules).After(drained.Actions), drained.Plan, cluster.Options{})
		require.NoError(t, err)
		var returned []string
		for _, a := range r.Actions {
			returned = append(returned, a.VM)
			assert.Equal(t, "returns to where it was", a.Why)
		}
		assert.ElementsMatch(t, want, returned, rules)
	}
}

func TestSolveDoesAllOrNothing(t *testing.T) {
	text := edited(t, three, "b: {node: n2", "b: {node: n1") + "- {spread: [a, b]}\n- {fence: a, nodes: n1}\n"
	r, err := cluster.Solve(t.Context(), clusterOf(t, text), cluster.SolveJob{Offline: cluster.Selection{"n2"}}, cluster.Options{})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"migrate b n1 n3", "shutdown n2"}, steps(r))

	_, err = cluster.Solve(t.Context(), clusterOf(t, edited(t, text, "mem: 4G", "mem: 4G, pinned: true")), cluster.SolveJob{}, cluster.Options{})
	var refusal *cluster.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.ElementsMatch(t, []string{"the rule {spread: [a, b]} (line 10)", "the rule {fence: a, nodes: n1} (line 11)", "b is pinned"}, refusal.Conflict)
}

func TestSolveKeepsTheQuorum(t *testing.T) {
	job := cluster.SolveJob{Offline: cluster.Selection{"n3"}, Objective: constraint.MinimizeOnlineNodes{}}
	r, err := cluster.Solve(t.Context(), clusterOf(t, three+"quorum: 2"), job, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"shutdown n3"}, slices.DeleteFunc(steps(r), func(step string) bool { return strings.HasPrefix(step, "migrate") }))

	allNeeded := clusterOf(t, three+"quorum: 3")
	_, err = r.Plan.Check(t.Context(), allNeeded, nil, cluster.Options{})
	require.ErrorContains(t, err, "stale: the quorum is 3 nodes")

	_, err = cluster.Solve(t.Context(), allNeeded, job, cluster.Options{})
	var refusal *cluster.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.Contains(t, refusal.Conflict, "the quorum is 3 nodes")
}

func TestSolveMayTradeWithAnOverloadedNode(t *testing.T) {
	r, err := cluster.Solve(t.Context(), clusterOf(t, `nodes: {n1: {cpu: 8, mem: 4G}, n2: {cpu: 8, mem: 8G}}
vms: {big: {node: n1, cpu: 1, mem: 5G}, small: {node: n2, cpu: 1, mem: 1G}}
rules: [{fence: small, nodes: n1}]`), cluster.SolveJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"migrate big n1 n2", "migrate small n2 n1"}, steps(r))
}

func TestAJobWithNoTimeClaimsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := cluster.Drain(ctx, clusterOf(t, three), cluster.DrainJob{Nodes: cluster.Selection{"n1"}}, cluster.Options{})
	var refusal *cluster.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.False(t, refusal.Proved())
	assert.Empty(t, refusal.Stuck)

	r, err := cluster.Repair(ctx, clusterOf(t, edited(t, three, "node: n1", "state: pending")), cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a is pending, and cannot start: no way was found to n1, n2, n3 within the time and the limits"}, r.Unresolved)
}

func TestEveryConstraintCanBeARule(t *testing.T) {
	for rule, broken := range map[string]bool{
		"lonely: a": false, "root: [a, b]": false, "quarantine: n*": false, "online: n1": false, "offline: n1": true,
		"running: a": false, "ready: a": true, "noDelay: a": false, "seq: [b, a]": false, "Sync: [a, b]": false,
		"Serialize: '*'": false, "Precedence: [a, b], vm2: c": false, "Deadline: a, timestamp: '+00:10:00'": false,
		"among: [a, b], parts: [rack=x, [n1, n3]]": true, "split: [[a, b], c]": false, "splitAmong: [a, b], pParts: [n1, n2]": false,
		"maxOnline: n*, amount: 2": true, "runningCapacity: n*, amount: 3": false, "overbook: n*, rc: mem, ratio: 1.5": false,
		"resourceCapacity: n3, rc: mem, amount: 15GiB": true, "preserve: a, rc: mem, amount: 9GiB": true,
		"migrationBudget: 3": false, "concurrentMigrations: , total: 1": false, "concurrentMigrations: 1": false,
		"spreadAcross: [b, c], parts: [rack=*], max: 1": true, "lonely: a, continuous: true, weight: 2": false,
	} {
		c := clusterOf(t, three+"- {"+rule+"}")
		r, err := cluster.Status(t.Context(), c, cluster.Options{})
		require.NoError(t, err, rule)
		assert.Equal(t, broken, len(r.Broken) > 0, rule)
		_, err = cluster.Repair(t.Context(), c, cluster.Options{})
		assert.NoError(t, err, rule)
	}
}
