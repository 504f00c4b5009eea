package cluster_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
)

// unevenCluster has about 20 VMs to a node. Half of them are spread in pairs, of which one in twenty shares a node.
func unevenCluster(nodes int) *cluster.Cluster {
	random, c := rand.New(rand.NewPCG(1, 2)), new(cluster.Cluster)
	for i := range nodes {
		n := cluster.Node{Name: fmt.Sprintf("pve-%05d", i), Capacity: cluster.Size{CPU: 64, Mem: 512 * cluster.GiB}}
		c.Nodes = append(c.Nodes, n)
		for range 10 + random.IntN(21) {
			size := cluster.Size{CPU: 1 << random.IntN(4), Mem: 2 * cluster.GiB << random.IntN(5)}
			c.VMs = append(c.VMs, cluster.VM{Name: fmt.Sprintf("vm-%06d", len(c.VMs)), Node: n.Name, Size: size})
		}
	}
	for i := 0; i < len(c.VMs)/2; i += 2 {
		peer := i + len(c.VMs)/2
		if random.IntN(20) == 0 {
			peer = i + 1
		}
		c.Rules = append(c.Rules, cluster.Rule{Kind: cluster.Spread, VMs: cluster.Selection{c.VMs[i].Name, c.VMs[peer].Name}})
	}
	return c
}

func eachSize(b *testing.B, run func(b *testing.B, c *cluster.Cluster)) {
	for _, nodes := range []int{20, 1000, 10_000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			b.ReportAllocs()
			run(b, unevenCluster(nodes))
		})
	}
}

func BenchmarkRead(b *testing.B) {
	eachSize(b, func(b *testing.B, c *cluster.Cluster) {
		text := written(b, c)
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			clusterOf(b, text)
		}
	})
}

func BenchmarkWriteAfter(b *testing.B) {
	eachSize(b, func(b *testing.B, c *cluster.Cluster) {
		f, err := cluster.Read(strings.NewReader(written(b, c)))
		require.NoError(b, err)
		for i := 0; i < len(c.VMs); i += 10 {
			c.VMs[i].Node = c.Nodes[0].Name
		}
		for b.Loop() {
			require.NoError(b, f.WriteAfter(io.Discard, c))
		}
	})
}

func benchmarkJob(b *testing.B, job func(*cluster.Cluster) (*cluster.Result, error)) {
	eachSize(b, func(b *testing.B, c *cluster.Cluster) {
		for b.Loop() {
			r, err := job(c)
			require.NoError(b, err)
			b.ReportMetric(float64(len(r.Actions)), "actions")
		}
	})
}

func BenchmarkDrain(b *testing.B) {
	benchmarkJob(b, func(c *cluster.Cluster) (*cluster.Result, error) {
		return cluster.Drain(b.Context(), c, cluster.DrainJob{Nodes: cluster.Selection{"*[02468]0"}}, cluster.Options{})
	})
}

func BenchmarkRepair(b *testing.B) {
	benchmarkJob(b, func(c *cluster.Cluster) (*cluster.Result, error) {
		c.Nodes[1].State, c.Nodes[2].State = cluster.Failed, cluster.Maintenance
		return cluster.Repair(b.Context(), c, cluster.Options{})
	})
}

func BenchmarkBalance(b *testing.B) {
	benchmarkJob(b, func(c *cluster.Cluster) (*cluster.Result, error) {
		return cluster.Balance(b.Context(), c, cluster.BalanceJob{}, cluster.Options{})
	})
}
