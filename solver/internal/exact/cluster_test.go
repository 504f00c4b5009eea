package exact

import (
	"math/rand/v2"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// A cluster is an instance under construction, whose nodes are alike and have two resources.
type cluster struct {
	constraint.Instance
	nodes    []model.Node
	vms      []model.VM
	cpu, mem *view.Resource
}

func emptyCluster(nodes int, capacity int64) *cluster {
	c := &cluster{cpu: view.NewResource("cpu", 0, 0), mem: view.NewResource("mem", 0, 0)}
	c.Model = model.New()
	c.Model.Attach(c.cpu)
	c.Model.Attach(c.mem)
	c.addNodes(nodes, capacity)
	return c
}

func (c *cluster) addNodes(count int, capacity int64) {
	for range count {
		n := c.Model.AddNode()
		c.Model.SetOnline(n, true)
		c.cpu.SetCapacity(n, capacity)
		c.mem.SetCapacity(n, capacity)
		c.nodes = append(c.nodes, n)
	}
}

// newCluster fills each node up to a share of its scarcer resource.
func newCluster(seed uint64, nodes int, fill float64) *cluster {
	const capacity = 64
	c, random := emptyCluster(nodes, capacity), rand.New(rand.NewPCG(seed, 0))
	for n := range nodes {
		var cpu, mem int64
		for range 20 {
			x, y := 2+random.Int64N(12), 2+random.Int64N(12)
			if float64(max(cpu+x, mem+y)) <= fill*capacity {
				c.run(n, x, y)
				cpu, mem = cpu+x, mem+y
			}
		}
	}
	return c
}

// run adds a VM, which takes a second to migrate for each of its cpus.
func (c *cluster) run(node int, cpu, mem int64) model.VM {
	vm := c.Model.AddReadyVM()
	c.Model.SetRunning(vm, c.nodes[node])
	c.Model.VMAttributes().Set(vm, "migrate", model.Int(int(cpu)))
	c.cpu.SetConsumption(vm, cpu)
	c.mem.SetConsumption(vm, mem)
	c.vms = append(c.vms, vm)
	return vm
}

func (c *cluster) add(constraints ...constraint.Constraint) {
	c.Constraints = append(c.Constraints, constraints...)
}
