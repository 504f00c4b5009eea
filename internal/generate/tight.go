package generate

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/model"
)

// tight plants a plan by playing it backwards from the final placement: VMs go
// one at a time, and once each, to a node that has room. First large ones fill
// the nodes to drain. Then others break up the gaps that those left, so that a
// plan must make room before it can use it.
func tight(c *cluster) {
	const drainedPercent, drainedFill, triesPerGap = 5, 600, 16
	for range c.Nodes {
		n, quarters := c.addNode(), int64(c.between(3, 5))
		for _, r := range c.resources {
			r.SetCapacity(n, r.DefaultCapacity()*quarters/4)
		}
	}
	nodes := sample(c, c.nodes, c.Nodes)
	drained, kept := nodes[:percentOf(c.Nodes, drainedPercent)], nodes[percentOf(c.Nodes, drainedPercent):]
	first := c.resources[0]
	for _, n := range kept {
		c.populate(n, max(1, int(first.Capacity(n)/cpuPerVM)), thousandths(c.Fill))
	}

	final, past := c.Model.Clone(), newRewind(c)
	vms := sample(c, c.vms, len(c.vms))
	pulled := min(len(vms)/2, len(drained)*c.PerNode*drainedFill/whole+1)
	slices.SortStableFunc(vms[:2*pulled], func(a, b model.VM) int {
		return cmp.Compare(first.Consumption(b), first.Consumption(a))
	})
	gaps := make([]model.Node, pulled)
	for i, vm := range vms[:pulled] {
		gaps[i] = c.Model.Host(vm)
		past.move(vm, drained[i%len(drained)])
	}
	for _, vm := range vms[pulled:min(len(vms), triesPerGap*pulled)] {
		if from := c.Model.Host(vm); past.move(vm, gaps[c.random.IntN(len(gaps))]) {
			gaps = append(gaps, from)
		}
	}

	for _, replicas := range c.services() {
		c.spreadOver(replicas, func(vm model.VM) []model.Node { return []model.Node{c.Model.Host(vm), final.Host(vm)} })
	}
	c.drain(drained)
}

// rewind moves the VMs of a cluster within its capacities.
type rewind struct {
	*cluster
	used [][]int64 // by resource and node
}

func newRewind(c *cluster) rewind {
	used := make([][]int64, len(c.resources))
	for i, r := range c.resources {
		used[i] = make([]int64, len(c.nodes))
		for _, vm := range c.vms {
			used[i][c.Model.Host(vm)] += r.Consumption(vm)
		}
	}
	return rewind{c, used}
}

// move reports whether the node had room for the VM.
func (w rewind) move(vm model.VM, to model.Node) bool {
	for i, r := range w.resources {
		if w.used[i][to]+r.Consumption(vm) > r.Capacity(to) {
			return false
		}
	}
	for i, r := range w.resources {
		w.used[i][w.Model.Host(vm)] -= r.Consumption(vm)
		w.used[i][to] += r.Consumption(vm)
	}
	w.Model.SetRunning(vm, to)
	return true
}
