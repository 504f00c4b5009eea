package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
)

// mixedCluster has nodes of three sizes in racks of twenty, each filled to one of the shares of its
// memory, with VMs of 2 to 64 GiB. A third of the VMs are in pairs that are spread across racks.
func mixedCluster(nodes int, fills ...float64) *cluster.Cluster {
	random, c, racks := rand.New(rand.NewPCG(2, 4)), new(cluster.Cluster), max(4, nodes/20)
	var rackOf []int
	for i := range nodes {
		size := 2 + random.Int64N(3)
		n := cluster.Node{
			Name: fmt.Sprintf("pve-%05d", i), Capacity: cluster.Size{CPU: 16 * size, Mem: 128 * size * cluster.GiB},
			Labels: map[string]string{"rack": fmt.Sprint("r", i%racks)},
		}
		c.Nodes = append(c.Nodes, n)
		room := int64(fills[i%len(fills)] * float64(128*size))
		for range 60 {
			mem := []int64{2, 2, 4, 4, 4, 8, 8, 8, 8, 16, 16, 32, 48, 64}[random.IntN(14)]
			if mem <= room {
				c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprintf("vm-%06d", len(c.VMs)), Node: n.Name, Size: cluster.Size{CPU: 1 + mem/8, Mem: mem * cluster.GiB}})
				room, rackOf = room-mem, append(rackOf, i%racks)
			}
		}
	}
	for pair := range slices.Chunk(random.Perm(len(c.VMs))[:len(c.VMs)/6*2], 2) {
		if rackOf[pair[0]] != rackOf[pair[1]] {
			c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Spread, VMs: cluster.Selection{c.VMs[pair[0]].Name, c.VMs[pair[1]].Name}, Across: "rack"})
		}
	}
	return c
}

// bulkyCluster has nodes of 100 GiB in five racks, with few VMs each. Half of those are in pairs
// that are spread across racks, and some of the pairs start in one.
func bulkyCluster(nodes int, percent int64) *cluster.Cluster {
	random, c := rand.New(rand.NewPCG(1, 6)), new(cluster.Cluster)
	for i := range nodes {
		n := cluster.Node{Name: fmt.Sprint("n", i), Capacity: cluster.Size{CPU: 64, Mem: 100 * cluster.GiB}, Labels: map[string]string{"rack": fmt.Sprint(i % 5)}}
		c.Nodes = append(c.Nodes, n)
		room := percent - 8 + random.Int64N(17)
		for range 20 {
			if mem := 5 + random.Int64N(26); mem <= room {
				c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprint("v", len(c.VMs)), Node: n.Name, Size: cluster.Size{CPU: 1, Mem: mem * cluster.GiB}})
				room -= mem
			}
		}
	}
	for pair := range slices.Chunk(random.Perm(len(c.VMs))[:len(c.VMs)/4*2], 2) {
		c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Spread, VMs: cluster.Selection{c.VMs[pair[0]].Name, c.VMs[pair[1]].Name}, Across: "rack"})
	}
	return c
}

func migrations(r *cluster.Result) (count int) {
	for _, a := range r.Actions {
		if a.Action == cluster.Migrate {
			count++
		}
	}
	return count
}

var largeVM = cluster.FitJob{VM: cluster.Size{CPU: 8, Mem: 48 * cluster.GiB}}

// The figures in these tests are the best that the jobs have reached. Lower one when a job does better.

func TestQualityOfFixFailover(t *testing.T) {
	c := mixedCluster(100, 0.93)
	require.Greater(t, len(fatalIn(t, c)), 80)
	fixed, err := cluster.FixFailover(t.Context(), c, cluster.FailoverJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.LessOrEqual(t, len(fixed.Actions), 6)
	assert.Empty(t, fatalIn(t, c.After(fixed.Actions)))
}

func TestQualityOfFixFailoverByRack(t *testing.T) {
	c, job := mixedCluster(400, 0.93), cluster.FailoverJob{By: "rack"}
	fixed, err := cluster.FixFailover(t.Context(), c, job, cluster.Options{})
	require.NoError(t, err)
	assert.LessOrEqual(t, len(fixed.Actions), 139)
	report, err := cluster.Failover(t.Context(), c.After(fixed.Actions), job, cluster.Options{})
	require.NoError(t, err)
	for _, d := range report.Domains {
		assert.Equal(t, new(true), d.Survives, d.Name)
	}
}

// withFailoverRule adds the rule for a label, or for "node".
func withFailoverRule(t testing.TB, c *cluster.Cluster, by string) *cluster.Cluster {
	c.Rules = append(c.Rules, clusterOf(t, quiet+"rules: [{failover: "+by+"}]").Rules...)
	return c
}

func TestQualityOfBalanceAroundAHole(t *testing.T) {
	c, large := mixedCluster(12, 0.8, 0.4), cluster.Size{CPU: 64, Mem: 512 * cluster.GiB}
	c.Nodes = append(c.Nodes, cluster.Node{Name: "busy", Capacity: large}, cluster.Node{Name: "spare", Capacity: large})
	c.VMs = append(c.VMs, cluster.VM{Name: "giant", Node: "busy", Size: cluster.Size{CPU: 8, Mem: 400 * cluster.GiB}})
	even, err := cluster.Balance(t.Context(), c, cluster.BalanceJob{}, cluster.Options{})
	require.NoError(t, err)
	assert.Empty(t, fatalIn(t, c.After(even.Actions)))
	assert.Less(t, even.Solved.Cost[0], int64(0.0112*constraint.BalanceScale))
	assert.LessOrEqual(t, len(even.Actions), 20)
}

func TestQualityOfConsolidate(t *testing.T) {
	twoShort := mixedCluster(60, 0.2, 0.6, 0.4, 0.5)
	for i := range twoShort.VMs { // so that cores run out as memory does, but in other VMs
		twoShort.VMs[i].Size.CPU = max(1, 11-twoShort.VMs[i].Size.Mem/cluster.GiB/2)
	}
	licensed := mixedCluster(60, 0.2, 0.6, 0.4, 0.5)
	for _, vm := range licensed.VMs[:200:200][190:] {
		licensed.Rules = append(licensed.Rules, cluster.Rule{Kind: cluster.Fence, VMs: cluster.Selection{vm.Name}, Nodes: cluster.Selection{vm.Node}})
	}
	for name, q := range map[string]struct {
		cluster      *cluster.Cluster
		noFailover   bool
		above, moves int
	}{
		"with failover":         {mixedCluster(100, 0.2, 0.6, 0.4, 0.5), false, 0, 708},
		"without":               {mixedCluster(100, 0.2, 0.6, 0.4, 0.5), true, 0, 718},
		"small nodes that do":   {mixedCluster(30, 0.1, 0.1, 0.9), true, 0, 202},
		"two resources short":   {twoShort, true, 0, 466},
		"few VMs to a node":     {bulkyCluster(60, 50), true, 0, 77},
		"fenced VMs":            {licensed, true, 1, 417},
		"no room for large VMs": {mixedCluster(100, 0.93), true, 0, 170},
		"the loss of a rack":    {withFailoverRule(t, mixedCluster(100, 0.5), "rack"), true, 3, 519},
	} {
		t.Run(name, func(t *testing.T) {
			made, err := cluster.Consolidate(t.Context(), q.cluster, cluster.ConsolidateJob{NoFailover: q.noFailover}, cluster.Options{})
			require.NoError(t, err)
			assert.LessOrEqual(t, made.On-made.Bound, q.above)
			assert.LessOrEqual(t, migrations(made.Result), q.moves)
			if !q.noFailover {
				assert.Empty(t, fatalIn(t, q.cluster.After(made.Actions)))
			}
		})
	}
}

func TestQualityOfFit(t *testing.T) {
	c := mixedCluster(100, 0.5, 0.9, 0.7)
	still, err := cluster.Fit(t.Context(), c, largeVM, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, still.Bound, still.Count)
	assert.LessOrEqual(t, still.Count-still.WithFailover.Count, 8)
	moving, err := cluster.Fit(t.Context(), c, largeVM, cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(10))}})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, moving.Count-still.Count, 10)

	small, err := cluster.Fit(t.Context(), c, cluster.FitJob{VM: cluster.Size{Mem: cluster.GiB}}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, 512, small.Count-small.WithFailover.Count, "the room of the largest node, and no more")

	small, err = cluster.Fit(t.Context(), c, cluster.FitJob{VM: cluster.Size{CPU: 1, Mem: cluster.GiB}}, cluster.Options{})
	require.NoError(t, err)
	assert.LessOrEqual(t, small.Count-small.WithFailover.Count, 364, "where cores run out too")
}

func TestQualityOfRoll(t *testing.T) {
	for _, q := range []struct{ nodes, parallel, waves, moves int }{{12, 1, 12, 221}, {60, 5, 12, 1010}, {100, cluster.AsManyAsFit, 3, 2120}} {
		c := mixedCluster(q.nodes, 0.55)
		roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{Parallel: q.parallel}, cluster.Options{})
		require.NoError(t, err)
		assert.Len(t, waveSizes(roll), q.waves)
		assert.LessOrEqual(t, migrations(roll.Result), q.moves, "of %d VMs", len(c.VMs))
		for _, n := range roll.After {
			assert.InDelta(t, 0.55, n.Load[cluster.Mem], 0.055)
		}
		_, err = roll.Plan.Check(t.Context(), c, nil, cluster.Options{})
		require.NoError(t, err)
	}
}

func TestASpreadBoundsTheWaves(t *testing.T) {
	c := mixedCluster(12, 0.3)
	c.Rules = []cluster.Rule{{Kind: cluster.Spread}}
	for _, n := range c.Nodes[:10] {
		first := slices.IndexFunc(c.VMs, func(vm cluster.VM) bool { return vm.Node == n.Name })
		c.Rules[0].VMs = append(c.Rules[0].VMs, c.VMs[first].Name)
	}
	roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{Parallel: 3}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2, 2, 2, 2, 2}, waveSizes(roll))
	assert.Equal(t, 6, roll.Bound)
}

func TestOneHotNodeDoesNotLetARollLeaveAnotherEmpty(t *testing.T) {
	c := mixedCluster(12, append(slices.Repeat([]float64{0.3}, 11), 0.95)...)
	roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{}, cluster.Options{})
	require.NoError(t, err)
	for _, n := range roll.After {
		assert.Greater(t, n.Load[cluster.Mem], 0.28, n.Name)
	}
}

func TestTheRollOfOneNodeDoesNotBalanceTheRest(t *testing.T) {
	c := mixedCluster(100, 0.4, 0.4, 0.4, 0.9)
	name := c.Nodes[0].Name
	roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{Nodes: cluster.Selection{name}}, cluster.Options{})
	require.NoError(t, err)
	require.Len(t, roll.Waves, 2)
	assert.LessOrEqual(t, len(roll.Waves[1].Actions), len(roll.Waves[0].Actions))
	assert.InDelta(t, 0.65, roll.After[0].Load[cluster.Mem], 0.26)
}

func TestQualityOfARollOfBulkyVMs(t *testing.T) {
	roll, err := cluster.Roll(t.Context(), bulkyCluster(30, 65), cluster.RollJob{Parallel: cluster.AsManyAsFit}, cluster.Options{})
	require.NoError(t, err)
	assert.Len(t, waveSizes(roll), 3)
	assert.LessOrEqual(t, migrations(roll.Result), 182)
}

func TestQualityOfATightRoll(t *testing.T) {
	for name, q := range map[string]struct {
		cluster *cluster.Cluster
		waves   int
	}{
		"no rule":       {mixedCluster(100, 0.93), 17},
		"failover rule": {withFailoverRule(t, mixedCluster(100, 0.85), "node"), 8},
	} {
		roll, err := cluster.Roll(t.Context(), q.cluster, cluster.RollJob{Parallel: cluster.AsManyAsFit}, cluster.Options{})
		require.NoError(t, err, name)
		assert.LessOrEqual(t, len(waveSizes(roll)), q.waves, name)
		_, err = roll.Plan.Check(t.Context(), q.cluster, nil, cluster.Options{})
		require.NoError(t, err, name)
	}
}

func TestTheCapacityJobsGiveOnePlanOnAnyNumberOfCores(t *testing.T) {
	c := withFailoverRule(t, mixedCluster(100, 0.8), "node")
	answers := func(cores int) (texts []string) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		fixed, err := cluster.FixFailover(t.Context(), mixedCluster(100, 0.93), cluster.FailoverJob{}, cluster.Options{})
		require.NoError(t, err)
		packed, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{}, cluster.Options{})
		require.NoError(t, err)
		roll, err := cluster.Roll(t.Context(), c, cluster.RollJob{Parallel: cluster.AsManyAsFit}, cluster.Options{})
		require.NoError(t, err)
		fit, err := cluster.Fit(t.Context(), c, largeVM, cluster.Options{})
		require.NoError(t, err)
		return slices.Concat(steps(fixed), steps(packed.Result), steps(roll.Result), []string{fmt.Sprint(fit.WithFailover)})
	}
	assert.Equal(t, answers(1), answers(5))
}

func TestADraftKeepsGathersAndWishes(t *testing.T) {
	c := mixedCluster(30, 0.3)
	c.Rules = nil
	for i := 1; i < len(c.VMs); i += 4 {
		if pair := c.VMs[i-1 : i+1]; pair[0].Node == pair[1].Node {
			c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Gather, VMs: cluster.Selection{pair[0].Name, pair[1].Name}})
		} else {
			c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Ban, VMs: cluster.Selection{pair[0].Name}, Nodes: cluster.Selection{pair[1].Node}})
		}
	}
	for _, i := range []int{2, 6, 10, 14, 18, 22, 26, 30} { // which are on the first ten nodes
		c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Ban, VMs: cluster.Selection{c.VMs[i].Name}, Nodes: cluster.Selection{"*1?"}, Weight: 1})
	}
	made, err := cluster.Consolidate(t.Context(), c, cluster.ConsolidateJob{NoFailover: true}, cluster.Options{})
	require.NoError(t, err)
	assert.Equal(t, made.Bound, made.On)
	assert.Empty(t, made.Unresolved)
}

func benchmarkMixed(b *testing.B, fills []float64, job func(c *cluster.Cluster) error) {
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			c := mixedCluster(nodes, fills...)
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, job(c))
			}
		})
	}
}

func BenchmarkFailover(b *testing.B) {
	for name, job := range map[string]cluster.FailoverJob{"by node": {}, "by rack": {By: "rack"}} {
		b.Run(name, func(b *testing.B) {
			benchmarkMixed(b, []float64{0.5, 0.8, 0.7}, func(c *cluster.Cluster) error {
				_, err := cluster.Failover(b.Context(), c, job, cluster.Options{})
				return err
			})
		})
	}
}

func BenchmarkFixFailover(b *testing.B) {
	benchmarkMixed(b, []float64{0.93}, func(c *cluster.Cluster) error {
		_, err := cluster.FixFailover(b.Context(), c, cluster.FailoverJob{}, cluster.Options{})
		return err
	})
}

func BenchmarkConsolidate(b *testing.B) {
	benchmarkMixed(b, []float64{0.2, 0.6, 0.4, 0.5}, func(c *cluster.Cluster) error {
		_, err := cluster.Consolidate(b.Context(), c, cluster.ConsolidateJob{}, cluster.Options{})
		return err
	})
}

func BenchmarkConsolidateUnderARackRule(b *testing.B) {
	benchmarkMixed(b, []float64{0.85}, func(c *cluster.Cluster) error {
		_, err := cluster.Consolidate(b.Context(), withFailoverRule(b, c.After(nil), "rack"), cluster.ConsolidateJob{}, cluster.Options{})
		return err
	})
}

func BenchmarkFit(b *testing.B) {
	benchmarkMixed(b, []float64{0.5, 0.9, 0.7}, func(c *cluster.Cluster) error {
		_, err := cluster.Fit(b.Context(), c, largeVM, cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(10))}})
		return err
	})
}

func BenchmarkFitOfSmallVMs(b *testing.B) {
	for _, by := range []string{"node", "rack"} {
		b.Run("by "+by, func(b *testing.B) {
			benchmarkMixed(b, []float64{0.5, 0.9, 0.7}, func(c *cluster.Cluster) error {
				_, err := cluster.Fit(b.Context(), withFailoverRule(b, c.After(nil), by), cluster.FitJob{VM: cluster.Size{CPU: 1, Mem: cluster.GiB}}, cluster.Options{})
				return err
			})
		})
	}
}

func BenchmarkRoll(b *testing.B) {
	for name, parallel := range map[string]int{"one at a time": 1, "as many as fit": cluster.AsManyAsFit} {
		for _, fill := range []float64{0.55, 0.93} {
			b.Run(fmt.Sprintf("%s, %.0f%% full", name, 100*fill), func(b *testing.B) {
				benchmarkMixed(b, []float64{fill}, func(c *cluster.Cluster) error {
					_, err := cluster.Roll(b.Context(), c, cluster.RollJob{Parallel: parallel}, cluster.Options{})
					return err
				})
			})
		}
	}
}
