package cluster

import (
	"math"

	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// The seconds that actions are taken to last, besides the copying of a migration.
const (
	migrationOverhead = 3
	vmStartSeconds    = 30
	bootSeconds       = 180
	shutdownSeconds   = 60
)

// unit returns how much of a resource counts as 1 in the model.
func (c *Cluster) unit(resource string) int64 {
	if c.inBytes(resource) {
		return MiB
	}
	return 1
}

// buildModel gives the problem the model of its cluster. A VM of a failed node is ready.
func (p *problem) buildModel() {
	c := p.cluster
	if c.instance != nil {
		p.Model, p.nodes.ids, p.vms.ids = c.instance.model.Clone(), c.instance.nodes, c.instance.vms
	} else {
		p.Model = model.New()
	}
	for i, n := range c.Nodes {
		p.Model.SetOnline(p.nodes.id(i), n.State.Online())
	}
	for i := range c.VMs {
		vm, id := &c.VMs[i], p.vms.id(i)
		if host, ok := p.nodes.find(vm.Node); ok && vm.State == Running && p.Model.Online(host) {
			p.Model.SetRunning(id, host)
		} else if p.Model.State(id) != model.Sleeping {
			p.Model.SetReady(id)
		}
	}
	if c.instance == nil {
		p.Model.Attach(p.nodes.byName)
		p.Model.Attach(p.vms.byName)
		for _, name := range c.resourceNames() {
			p.Model.Attach(c.resourceView(name))
		}
		p.estimateDurations()
		p.markLocalVMs()
	}
	p.resources = model.ViewsOf[*view.Resource](p.Model)
}

// resourceView rounds what nodes hold down, and what VMs take up.
func (c *Cluster) resourceView(name string) *view.Resource {
	r, unit := view.NewResource(name, 0, 0), c.unit(name)
	ratio, reserve := c.overcommit(name), c.Resources[name].Reserve
	for i, n := range c.Nodes {
		const slack = 1e-6 // so that a node which sets the ratio is not past it
		holds := float64(max(0, n.Capacity.Of(name)-reserve))/float64(unit)*ratio + slack
		r.SetCapacity(model.Node(i), int64(min(holds, float64(view.MaxAmount))))
	}
	for i := range c.VMs {
		r.SetConsumption(model.VM(i), min((c.VMs[i].Size.Of(name)+unit-1)/unit, view.MaxAmount))
	}
	return r
}

func (p *problem) estimateDurations() {
	c, nodes, vms := p.cluster, p.Model.NodeAttributes(), p.Model.VMAttributes()
	for i := range c.Nodes {
		nodes.Set(model.Node(i), "boot", model.Int(bootSeconds))
		nodes.Set(model.Node(i), "shutdown", model.Int(shutdownSeconds))
	}
	for i := range c.VMs {
		if id := model.VM(i); p.Model.State(id) == model.Running {
			vms.Set(id, "migrate", model.Int(c.migrationSeconds(&c.VMs[i])))
		} else {
			vms.Set(id, "boot", model.Int(vmStartSeconds))
		}
	}
}

// markLocalVMs says which VMs die with their node, where their constraints would mislead: one on an
// unreachable node is rooted and yet must restart, and a pinned one that is pending or migrating is not rooted.
func (p *problem) markLocalVMs() {
	for i := range p.cluster.VMs {
		vm, id := &p.cluster.VMs[i], model.VM(i)
		host := p.Model.Host(id)
		if local := vm.Pinned || vm.LocalDisk > 0; local || host != model.NoNode && p.node(host).State == Unreachable {
			p.Model.VMAttributes().Set(id, failover.Local, model.Bool(local))
		}
	}
}

// migrationSeconds goes by what a VM is allocated and not by what it uses, so that it does not drift.
func (c *Cluster) migrationSeconds(vm *VM) int {
	bandwidth := c.Migration.Bandwidth
	if bandwidth == 0 {
		bandwidth = DefaultBandwidth
	}
	copied, overhead := float64(c.Copied(vm)), float64(migrationOverhead)
	if vm.Restarts {
		overhead = vmStartSeconds
	}
	return int(min(overhead+math.Ceil(8*copied/float64(bandwidth)), math.MaxInt32))
}
