package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

// withRule labels each VM with its node as "home", and adds a rule in which $0 and so on are the first VMs of the first nodes.
func withRule(t testing.TB, c *cluster.Cluster, rule string) *cluster.Cluster {
	for i, vm := range c.VMs {
		c.VMs[i].Labels = map[string]string{"home": vm.Node}
	}
	for i, n := range c.Nodes[:4] {
		first := slices.IndexFunc(c.VMs, func(vm cluster.VM) bool { return vm.Node == n.Name })
		rule = strings.ReplaceAll(rule, fmt.Sprint("$", i), c.VMs[first].Name)
	}
	c.Rules = clusterOf(t, quiet+"rules: ["+rule+"]").Rules
	return c
}

// twoTenants splits the VMs of the first half of the nodes from the others, but for one stray.
func twoTenants(t testing.TB, c *cluster.Cluster) *cluster.Cluster {
	withRule(t, c, "{split: [tenant=false, tenant=true]}")
	for i, vm := range c.VMs {
		vm.Labels["tenant"] = fmt.Sprint(i > 0 && vm.Node < c.Nodes[len(c.Nodes)/2].Name)
	}
	return c
}

func TestARuleThatIsBrokenHoldsUpNoCapacityJob(t *testing.T) {
	broken := func(rule string) *cluster.Cluster { return withRule(t, mixedCluster(40, 0.6), rule) }
	const racks = "[rack=r0, rack=r1, rack=r2, rack=r3]"
	for name, q := range map[string]struct {
		cluster      *cluster.Cluster
		above, moves int
	}{
		"lonely":           {broken("{lonely: [home=pve-00000, home=pve-00001, $2]}"), 1, 667},
		"split":            {twoTenants(t, mixedCluster(40, 0.6)), 0, 667},
		"among":            {broken("{among: [home=pve-00000, home=pve-00004, $1], parts: " + racks + "}"), 0, 676},
		"splitAmong":       {broken("{splitAmong: [[home=pve-00000, $2], home=pve-00001], pParts: " + racks + "}"), 0, 671},
		"runningCapacity":  {broken("{runningCapacity: rack=r0, amount: 30}"), 0, 678},
		"resourceCapacity": {broken("{resourceCapacity: rack=r0, rc: mem, amount: 500GiB}"), 0, 690},
	} {
		t.Run(name, func(t *testing.T) {
			status, err := cluster.Status(t.Context(), q.cluster, cluster.Options{})
			require.NoError(t, err)
			require.Len(t, status.Broken, 1)
			assert.Empty(t, status.Failover.Undecided)

			racks, err := cluster.Failover(t.Context(), q.cluster, cluster.FailoverJob{By: "rack"}, cluster.Options{})
			require.NoError(t, err)
			for _, d := range racks.Domains {
				assert.NotNil(t, d.Survives, d.Name)
			}

			packed, err := cluster.Consolidate(t.Context(), q.cluster, cluster.ConsolidateJob{}, cluster.Options{})
			require.NoError(t, err)
			assert.LessOrEqual(t, packed.On-packed.Bound, q.above)

			roll, err := cluster.Roll(t.Context(), q.cluster, cluster.RollJob{}, cluster.Options{})
			require.NoError(t, err)
			assert.LessOrEqual(t, migrations(roll.Result), q.moves)
			for _, made := range []*cluster.Result{packed.Result, roll.Result} {
				_, err = made.Plan.Check(t.Context(), q.cluster, nil, cluster.Options{})
				require.NoError(t, err)
			}
		})
	}
}

func TestFitMovesNoVMOffNodesThatStayPastTheirLimit(t *testing.T) {
	c := withRule(t, mixedCluster(24, 0.6), "{runningCapacity: rack=r0, amount: 30}")
	size, err := c.ParseSize("cpu=8,mem=48GiB")
	require.NoError(t, err)
	fit, err := cluster.Fit(t.Context(), c, cluster.FitJob{VM: size}, cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(5))}})
	require.NoError(t, err)
	require.NotEmpty(t, fit.Actions)
	for _, a := range fit.Actions {
		assert.Positive(t, fit.Placements[a.From], a)
	}
}

func TestALossIsProvedFatalByALimitOnTheNodesThatHaveRoom(t *testing.T) {
	c := withRule(t, mixedCluster(12, 0.65), "{name: power, resourceCapacity: [rack=r0, rack=r1], rc: mem, amount: 1400GiB}")
	report, err := cluster.Failover(t.Context(), c, cluster.FailoverJob{By: "rack"}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, new(false), report.Domains[2].Survives)
	assert.Regexp(t, "need .* of mem, and the nodes that could take one have .* free, given the rule power", report.Domains[2].Why)
}

func TestABrokenLimitIsToldInTheClustersUnits(t *testing.T) {
	c := clusterOf(t, `
nodes: {a: {cpu: 8, mem: 64G}}
vms: {v: {node: a, cpu: 1, mem: 12G}}
rules: [{name: cap, resourceCapacity: a, rc: mem, amount: 8G}]`)
	status, err := cluster.Status(t.Context(), c, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"the rule cap (line 4) is broken: the VMs on a have 12 GiB of mem, which is 4 GiB of mem too much"}, status.Broken)
}

func TestAConsolidationLeavesEachTenantItsNodes(t *testing.T) {
	var rules []string
	for i := 0; i < 40; i += 2 {
		rules = append(rules, fmt.Sprintf("{lonely: [home=pve-%05d, home=pve-%05d]}", i, i+1))
	}
	c := withRule(t, mixedCluster(100, 0.3), strings.Join(rules, ", "))
	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{NoFailover: true}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, made.Bound, made.On)
	assert.LessOrEqual(t, migrations(made.Result), 576)
}

func TestAConsolidationMovesATenantFromSmallNodesToALargeOne(t *testing.T) {
	c := &cluster.Cluster{}
	for n := range 30 {
		node := cluster.Node{Name: fmt.Sprint("n", n), Capacity: cluster.Size{CPU: 64, Mem: 512 * cluster.GiB}}
		if n < 24 {
			node.Capacity.Mem = 64 * cluster.GiB
			for v := range 6 {
				c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprintf("t%d-%d-%d", n/8, n, v), Node: node.Name, Size: cluster.Size{CPU: 1, Mem: 8 * cluster.GiB}})
			}
		}
		c.Nodes = append(c.Nodes, node)
	}
	c = withRule(t, c, "{lonely: t0-*}, {lonely: t1-*}, {lonely: t2-*}")
	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{NoFailover: true}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{3, 3}, []int{made.On, made.Bound})
}

func TestTheBoundOfAFitAllowsForLimits(t *testing.T) {
	c := withRule(t, mixedCluster(100, 0.6), "{resourceCapacity: rack=r0, rc: mem, amount: 4800GiB}")
	fit, err := cluster.Fit(t.Context(), c, largeVM, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, fit.Count, fit.Bound)

	// To move v off the cordoned node makes room under both limits.
	c = clusterOf(t, `
nodes: {a: {cpu: 8, mem: 8G}, b: {cpu: 8, mem: 8G}, both: {cpu: 8, mem: 8G, state: cordoned}, small: {cpu: 8, mem: 1G}}
vms: {v: {node: both, cpu: 1, mem: 1G}}
rules: [{runningCapacity: [a, both], amount: 1}, {runningCapacity: [b, both], amount: 1}]`)
	job := cluster.FitJob{VM: cluster.Size{CPU: 1, Mem: 2 * cluster.GiB}}
	fit, err = cluster.Fit(t.Context(), c, job, cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(1))}})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2}, []int{fit.Count, fit.Bound})
}

// A continuous rule counts a migrating VM on its old node too, so a plan may end with it as broken as that.
func TestNoProofRestsOnWhatAMigrationUnderWayMends(t *testing.T) {
	const text = `
nodes: {a: {cpu: 8, mem: 32GiB}, b: {cpu: 8, mem: 32GiB}}
vms: {stays: {node: a, cpu: 1, mem: 4GiB}, leaves: {node: a, cpu: 1, mem: 4GiB, movingTo: b}}
`
	for _, rule := range []string{
		"{spread: [stays, leaves]}", "{split: [stays, leaves], continuous: true}", "{lonely: stays, continuous: true}",
	} {
		c := clusterOf(t, text+"rules: ["+rule+"]")
		fixed, err := cluster.FixFailover(t.Context(), c, cluster.FailoverJob{}, cluster.Options{})
		require.NoError(t, err, rule)
		assert.Contains(t, steps(fixed), "migrate stays a b", rule)

		packed, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{NoFailover: true}, cluster.Options{})
		require.NoError(t, err, rule)
		assert.Equal(t, []int{1, 1}, []int{packed.On, packed.Bound}, rule)
	}
}

func BenchmarkFailoverOfTwoTenants(b *testing.B) {
	c := twoTenants(b, mixedCluster(1000, 0.65))
	for b.Loop() {
		_, err := cluster.Failover(b.Context(), c, cluster.FailoverJob{}, cluster.Options{})
		require.NoError(b, err)
	}
}

func BenchmarkConsolidateOfLonelyTenants(b *testing.B) {
	c := mixedCluster(100, 0.6)
	var rules []string
	for pair := range slices.Chunk(c.Nodes, 2) {
		rules = append(rules, fmt.Sprintf("{lonely: [home=%s, home=%s]}", pair[0].Name, pair[1].Name))
	}
	withRule(b, c, strings.Join(rules, ", "))
	for b.Loop() {
		_, err := cluster.Consolidate(b.Context(), c, cluster.ConsolidateJob{}, cluster.Options{})
		require.NoError(b, err)
	}
}
