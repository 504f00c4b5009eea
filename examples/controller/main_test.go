package main

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

func Example() {
	main()
	// Output:
	// 0 s: migrate vm#0 from node#0 to node#1: required by drain(node#0)
	// 0 s: migrate vm#1 from node#0 to node#2: required by drain(node#0)
	// 0 s: migrate vm#2 from node#0 to node#3: required by drain(node#0)
	// 1 s: boot vm#12 on node#1: required by running(vm#12)
	// 2 s: migrate vm#8 from node#2 to node#3: makes room for vm#13
	// 6 s: boot vm#13 on node#2: required by running(vm#13)
}

// churn asks for a VM and, now and then, for a drain. Older VMs make way, so that the load stays the same.
func (c *controller) churn(rng *rand.Rand, born *[]model.VM) {
	c.request(1 + rng.Int64N(6))
	*born = append(*born, c.toBoot[len(c.toBoot)-1])
	oldest := (*born)[0]
	moving := false
	for _, a := range c.underWay {
		moving = moving || a.VM == oldest
	}
	if len(*born) > 12 && c.cluster.State(oldest) == model.Running && !moving {
		c.cluster.Kill(oldest)
		*born = (*born)[1:]
	}
	if c.drained() && rng.IntN(4) == 0 {
		c.toDrain = []model.Node{model.Node(rng.IntN(c.cluster.NodeCount()))}
	}
}

func TestNoNodeIsEverOvercommitted(t *testing.T) {
	c, rng := newController(16, 3), rand.New(rand.NewPCG(1, 2))
	memory, _ := view.FindResource(c.cluster, "mem")
	var born []model.VM
	for range 1000 {
		c.churn(rng, &born)
		_, _, err := c.reconcile(t.Context())
		require.NoError(t, err)
		var loads [16]int64
		for vm, at := range c.cluster.VMs() {
			if at.State == model.Running {
				loads[at.Host] += memory.Consumption(vm)
			}
		}
		for _, a := range c.underWay {
			loads[destination(a)] += memory.Consumption(a.VM)
		}
		for n, load := range loads {
			require.LessOrEqual(t, load, memory.Capacity(model.Node(n)))
		}
		require.NoError(t, c.tick())
	}
}

// BenchmarkReconcile times one turn of the loop on 30,000 VMs, with some ten actions under way.
func BenchmarkReconcile(b *testing.B) {
	c, rng := newController(5000, 6), rand.New(rand.NewPCG(1, 2))
	var born []model.VM
	for b.Loop() {
		c.churn(rng, &born)
		_, _, err := c.reconcile(b.Context())
		require.NoError(b, err)
		require.NoError(b, c.tick())
	}
}
