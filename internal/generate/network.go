package generate

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// network replaces two thirds of the nodes by the other third, which are larger
// and must boot first. Each VM's destination is given, so only the schedule is open.
func network(c *cluster) {
	const (
		rackSize                 = 24
		oldLink, newLink, uplink = 1000, 2000, 10000 // Mb/s
		bootTime, shutdownTime   = 90, 20
	)
	fresh := make([]model.Node, c.Nodes/3)
	old := c.Nodes - len(fresh)
	slots := c.addResource("cpu", c.PerNode, 1)
	for range old {
		n := c.addNode()
		c.Model.NodeAttributes().Set(n, "shutdown", model.Int(shutdownTime))
		for range c.PerNode {
			c.describeMemory(c.addVM(n))
		}
	}
	for i := range fresh {
		fresh[i] = c.Model.AddOfflineNode()
		c.Model.NodeAttributes().Set(fresh[i], "boot", model.Int(bootTime))
		slots.SetCapacity(fresh[i], int64(len(c.vms)/len(fresh)+1))
	}

	net := view.NewNetwork()
	core := net.AddSwitch(view.Unlimited)
	connect := func(nodes []model.Node, link int64) {
		for rack := range slices.Chunk(nodes, rackSize) {
			top := net.AddSwitch(view.Unlimited)
			net.Bridge(core, top, uplink)
			for _, n := range rack {
				net.Connect(top, n, link)
			}
		}
	}
	connect(c.nodes, oldLink)
	connect(fresh, newLink)
	c.Model.Attach(net)

	for i, vm := range sample(c, c.vms, len(c.vms)) {
		c.require(constraint.Fence(vm, fresh[i%len(fresh)]))
	}
	c.drain(c.nodes)
	c.Objective = constraint.MinimizeMTTRMigrationScheduling{}
}

// describeMemory gives a VM 1 to 8 GB, which half of the VMs keep rewriting.
func (c *cluster) describeMemory(vm model.VM) {
	attributes := c.Model.VMAttributes()
	attributes.Set(vm, "memUsed", model.Int(1000<<c.between(0, 3)))
	if c.between(0, 1) == 1 {
		attributes.Set(vm, "hotDirtySize", model.Int(c.between(20, 60)))
		attributes.Set(vm, "coldDirtyRate", model.Float(float64(c.between(2, 16))/2))
	}
}
