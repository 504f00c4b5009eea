package planted

import (
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// A Cluster is an instance that a test lays out by hand. Nodes and VMs are numbered
// from 0 as they are added, so that their ids are also their indexes in the problem.
type Cluster struct {
	constraint.Instance
	// Mem is its one resource, unless the test attaches more.
	Mem *view.Resource
}

// NewCluster returns online nodes of these capacities.
func NewCluster(capacities ...int64) *Cluster {
	c := &Cluster{Instance: constraint.Instance{Model: model.New()}, Mem: view.NewResource("mem", 0, 0)}
	for _, capacity := range capacities {
		c.Mem.SetCapacity(c.Model.AddNode(), capacity)
	}
	c.Model.Attach(c.Mem)
	return c
}

// Run adds to a node a VM of the given size for each time to migrate.
func (c *Cluster) Run(host model.Node, size int64, seconds ...int) *Cluster {
	for _, time := range seconds {
		vm := c.Model.AddRunningVM(host)
		c.Mem.SetConsumption(vm, size)
		c.Model.VMAttributes().Set(vm, "migrate", model.Int(time))
	}
	return c
}

// Boot adds so many ready VMs of the given size, which must end running.
func (c *Cluster) Boot(count int, size int64) *Cluster {
	for range count {
		vm := c.Model.AddReadyVM()
		c.Mem.SetConsumption(vm, size)
		c.Add(constraint.Running(vm))
	}
	return c
}

// Add adds constraints.
func (c *Cluster) Add(constraints ...constraint.Constraint) *Cluster {
	c.Constraints = append(c.Constraints, constraints...)
	return c
}

// Within limits the length of the plan.
func (c *Cluster) Within(seconds int) *Cluster {
	c.MaxEnd = seconds
	return c
}

// Racks gives each so many nodes a switch, under a core switch. A link of 900
// Mbit/s moves a VM in about its time to migrate, which must be set by now.
func (c *Cluster) Racks(width int, link, uplink int64) *Cluster {
	network := view.NewNetwork()
	core := network.AddSwitch(view.Unlimited)
	var rack view.SwitchID
	for n := range c.Model.Nodes() {
		if int(n)%width == 0 {
			rack = network.AddSwitch(view.Unlimited)
			network.Bridge(core, rack, uplink)
		}
		network.Connect(rack, n, link)
	}
	attributes := c.Model.VMAttributes()
	for vm := range c.Model.VMs() {
		seconds, _ := attributes.Get(vm, "migrate").Int()
		attributes.Set(vm, "memUsed", model.Int(100*seconds))
	}
	c.Model.Attach(network)
	return c
}
