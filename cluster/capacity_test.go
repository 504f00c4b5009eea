package cluster_test

import (
	"bytes"
	"context"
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

func TestConsolidateLeavesANodeOnThoughNoVMRuns(t *testing.T) {
	c := clusterOf(t, "nodes: {a: {cpu: 4, mem: 8GiB}, b: {cpu: 4, mem: 16GiB}}\nvms: {web: {node: a, cpu: 1, mem: 1GiB, state: stopped}}")
	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1}, []int{made.On, made.Bound, len(made.Actions)})
	assert.Zero(t, c.Quorum)
}

func TestAConsolidationGoesStale(t *testing.T) {
	made, err := cluster.Consolidate(t.Context(), clusterOf(t, quiet), cluster.ConsolidateJob{}, cluster.Options{})
	require.NoError(t, err)
	_, err = saved(t, made.Plan).Check(t.Context(), clusterOf(t, quiet+"quorum: 3"), nil, cluster.Options{})
	require.ErrorContains(t, err, "the quorum is 3 nodes")
	_, err = saved(t, made.Plan).Check(t.Context(), clusterOf(t, quiet+"  new: {node: c, cpu: 1, mem: 8GiB}"), nil, cluster.Options{})
	require.ErrorContains(t, err, "each loss of a node that is survived must stay so")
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
