package cluster_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/cluster"
)

// drawFaultyCluster returns a small cluster in which anything may be wrong.
func drawFaultyCluster(t *rapid.T) *cluster.Cluster {
	pick := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") }
	c := &cluster.Cluster{Resources: map[string]cluster.Resource{cluster.CPU: {Overcommit: 2}}}
	var hosts, all, vms []string
	for i := range 3 + pick(3) {
		n := cluster.Node{
			Name: fmt.Sprint("n", i), Labels: map[string]string{"rack": fmt.Sprint(i / 2)},
			Capacity: cluster.Size{CPU: int64(2 + pick(4)), Mem: int64(4+pick(8)) * cluster.GiB},
		}
		if i > 0 && pick(3) == 2 {
			n.State = cluster.NodeState(pick(int(cluster.Unreachable) + 1))
		}
		if c.Nodes, all = append(c.Nodes, n), append(all, n.Name); n.State != cluster.Off && n.State != cluster.Standby {
			hosts = append(hosts, n.Name)
		}
	}
	for i := range 2 + pick(7) {
		vm := cluster.VM{Name: fmt.Sprint("v", i), Node: hosts[pick(len(hosts))], Size: cluster.Size{CPU: int64(1 + pick(3)), Mem: int64(1+pick(4)) * cluster.GiB}}
		switch pick(12) {
		case 8:
			vm.Pinned = true
		case 9:
			vm.State, vm.Node = cluster.Pending, ""
		case 10:
			vm.State = cluster.Stopped
		case 11:
			if vm.Node != "n0" && stateOf(c, vm.Node) != cluster.Failed {
				vm.MovingTo = "n0"
			}
		}
		c.VMs, vms = append(c.VMs, vm), append(vms, vm.Name)
	}
	some := func(names []string) cluster.Selection {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "")
	}
	for range pick(4) {
		r := cluster.Rule{Kind: []string{cluster.Spread, cluster.Gather, cluster.Fence, cluster.Ban}[pick(4)], VMs: some(vms), Weight: int64(pick(4) / 3)}
		if r.Kind == cluster.Fence || r.Kind == cluster.Ban {
			r.Nodes = some(all)
		} else if r.Kind == cluster.Spread && pick(2) == 1 {
			r.Across, r.Max = "rack", int64(1+pick(2))
		}
		c.Rules = append(c.Rules, r)
	}
	return c
}

func nodeOf(c *cluster.Cluster, name string) *cluster.Node {
	return &c.Nodes[slices.IndexFunc(c.Nodes, func(n cluster.Node) bool { return n.Name == name })]
}

func stateOf(c *cluster.Cluster, node string) cluster.NodeState { return nodeOf(c, node).State }

// referee plays actions by the words of the manual. It shares no code with the jobs or their constraints.
type referee struct {
	*rapid.T
	c      *cluster.Cluster
	booted map[string]bool
	// on has the nodes that each VM occupies.
	on map[string][]string
}

func (r *referee) degree(rule cluster.Rule) (degree int) {
	inZone := map[string]int{}
	for _, vm := range rule.VMs {
		zones := map[string]bool{}
		for _, n := range r.on[vm] {
			zones[cmp.Or(nodeOf(r.c, n).Labels[rule.Across], n)] = true
		}
		for zone := range zones {
			inZone[zone]++
		}
	}
	if rule.Kind == cluster.Gather {
		return max(0, len(inZone)-1)
	}
	for _, count := range inZone {
		degree += max(0, count-int(max(1, rule.Max)))
	}
	return degree
}

func (r *referee) arrive(vm cluster.VM, node string) {
	n := nodeOf(r.c, node)
	require.True(r, n.State == cluster.Up || r.booted[node], "%s arrives on %s", vm.Name, node)
	require.LessOrEqual(r, vm.Size.CPU, n.Capacity.CPU)
	r.on[vm.Name] = append(r.on[vm.Name], node)
	var cpu, mem int64
	for _, guest := range r.c.VMs {
		if slices.Contains(r.on[guest.Name], node) {
			cpu, mem = cpu+guest.Size.CPU, mem+guest.Size.Mem
		}
	}
	require.True(r, cpu <= 2*n.Capacity.CPU && mem <= n.Capacity.Mem, "%s does not fit on %s", vm.Name, node)
	for _, rule := range r.c.Rules {
		if rule.Weight == 0 && rule.Nodes != nil && slices.Contains(rule.VMs, vm.Name) {
			require.Equal(r, rule.Kind == cluster.Fence, slices.Contains(rule.Nodes, node), "%s arrives against %v", vm.Name, rule)
		}
	}
}

func (r *referee) begin(a cluster.Action) {
	if a.Action == cluster.Boot {
		require.Equal(r, cluster.Standby, stateOf(r.c, a.Node))
		return
	}
	require.Contains(r, []cluster.Verb{cluster.Migrate, cluster.Start}, a.Action)
	vm := r.c.VMs[slices.IndexFunc(r.c.VMs, func(vm cluster.VM) bool { return vm.Name == a.VM })]
	require.False(r, vm.Pinned || vm.MovingTo != "" || vm.State == cluster.Stopped, "%s is touched", vm.Name)
	if a.Action == cluster.Migrate {
		require.Equal(r, []string{a.From}, r.on[a.VM])
		require.NotEqual(r, cluster.Unreachable, stateOf(r.c, a.From))
	} else {
		require.Empty(r, r.on[a.VM])
	}
	r.arrive(vm, a.To)
}

// play returns where a plan leaves each VM.
func play(t *rapid.T, c *cluster.Cluster, plan *cluster.Plan) map[string][]string {
	r := referee{T: t, c: c, booted: map[string]bool{}, on: map[string][]string{}}
	for _, vm := range c.VMs {
		if vm.State == cluster.Running && stateOf(c, vm.Node) != cluster.Failed {
			r.on[vm.Name] = slices.DeleteFunc([]string{vm.Node, vm.MovingTo}, func(n string) bool { return n == "" })
		}
	}
	var ceilings []int
	for _, rule := range c.Rules {
		ceilings = append(ceilings, r.degree(rule))
	}
	holds := func(kind string) {
		for i, rule := range c.Rules {
			if rule.Kind == kind && rule.Weight == 0 {
				require.LessOrEqual(t, r.degree(rule), ceilings[i], "%v gets worse", rule)
			}
		}
	}
	actions := plan.Named(c)
	for now := range plan.Length() + 1 {
		for _, a := range plan.Actions {
			if vm := plan.Origin.VMName(a.VM); a.UnderWay && a.End == now {
				r.on[vm] = r.on[vm][1:]
			}
		}
		for _, a := range actions {
			if a.End == now && a.Action == cluster.Migrate {
				r.on[a.VM] = []string{a.To}
			} else if a.End == now && a.Action == cluster.Boot {
				r.booted[a.Node] = true
			}
		}
		for _, a := range actions {
			if a.Start == now {
				require.NotEmpty(t, a.Why)
				r.begin(a)
				holds(cluster.Spread)
			}
		}
	}
	holds(cluster.Gather)
	return r.on
}

func TestNoJobMakesAnythingWorse(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c := drawFaultyCluster(rt)
		rt.Log(written(t, c))
		accept := func(r *cluster.Result, err error) (*cluster.Result, map[string][]string) {
			require.NoError(rt, err)
			rt.Log(r.Plan.Job.Name(), steps(r))
			_, err = r.Plan.Check(t.Context(), c, nil, cluster.Options{})
			require.NoError(rt, err)
			return r, play(rt, c, r.Plan)
		}
		accept(cluster.Repair(t.Context(), c, cluster.Options{}))
		accept(cluster.Balance(t.Context(), c, cluster.BalanceJob{}, cluster.Options{}))

		job := cluster.DrainJob{Nodes: cluster.Selection{"n0"}, Partial: true}
		partial, on := accept(cluster.Drain(t.Context(), c, job, cluster.Options{}))
		left := slices.ContainsFunc(c.VMs, func(vm cluster.VM) bool { return slices.Contains(on[vm.Name], "n0") })
		job.Partial = false
		whole, err := cluster.Drain(t.Context(), c, job, cluster.Options{})
		refusal, refused := errors.AsType[*cluster.Refusal](err)
		require.Equal(rt, left, refused, "%v", err)
		if refused {
			require.True(rt, refusal.Proved())
			require.NotEmpty(rt, refusal.Stuck)
		} else {
			accept(whole, err)
		}

		c = c.After(partial.Actions)
		accept(cluster.Restore(t.Context(), c, partial.Plan, cluster.Options{}))
	})
}
