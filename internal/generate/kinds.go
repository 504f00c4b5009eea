package generate

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

func growth(c *cluster) {
	c.load(c.Nodes)
	c.applications()
	c.grow(10)
	for _, n := range c.nodes {
		c.require(constraint.Online(n))
	}
}

func reboot(c *cluster) {
	wave := percentOf(c.Nodes, 5)
	c.load(c.Nodes - wave)
	c.applications()
	c.drain(sample(c, c.nodes, wave))
	for range wave {
		c.require(constraint.Online(c.Model.AddOfflineNode()))
	}
	for range percentOf(len(c.vms), 2) {
		c.boot()
	}
}

// applications spreads each tier of the ruled applications, and keeps the last
// tier in one rack.
func (c *cluster) applications() {
	const rackSize, tiers, tierSize = 250, 3, 6
	racks := make([]model.NodeSet, max(1, len(c.nodes)/rackSize))
	guests := make([][]model.VM, len(racks))
	for i := range racks {
		first, end := i*len(c.nodes)/len(racks), (i+1)*len(c.nodes)/len(racks)
		racks[i], guests[i] = model.SetOf(c.nodes[first:end]...), c.vms[first*c.PerNode:end*c.PerNode]
	}
	parts := model.GroupsOf(racks...)
	for _, vms := range guests {
		for i, tier := range slices.Collect(slices.Chunk(sample(c, vms, c.ruled(len(vms))), tierSize)) {
			if c.spread(tier); i%tiers == tiers-1 {
				c.require(constraint.Continuous(constraint.AmongRule{VMs: model.SetOf(tier...), Parts: parts}))
			}
		}
	}
}

// loadWithServices makes a cluster that needs no change.
func (c *cluster) loadWithServices() {
	c.load(c.Nodes)
	for _, replicas := range c.services() {
		c.spread(replicas)
	}
}

func drainAndGrow(c *cluster) {
	c.loadWithServices()
	c.drain(sample(c, c.nodes, percentOf(c.Nodes, 2)))
	c.grow(5)
}

func bootOne(c *cluster) {
	c.loadWithServices()
	c.boot()
}

func drainOne(c *cluster) {
	c.loadWithServices()
	c.drain(sample(c, c.nodes, 1))
}

// firstVMs returns one VM of each of the nodes, which load made.
func (c *cluster) firstVMs(nodes []model.Node) []model.VM {
	vms := make([]model.VM, len(nodes))
	for i, n := range nodes {
		vms[i] = c.vms[int(n)*c.PerNode]
	}
	return vms
}

func wideSpread(c *cluster) {
	c.load(c.Nodes)
	hosts := sample(c, c.nodes, percentOf(c.Nodes, 80))
	c.require(constraint.Spread(c.firstVMs(hosts)...))
	c.drain(hosts[:percentOf(c.Nodes, 10)])
}

func chain(c *cluster) {
	c.addResource("cpu", 1, 1)
	for range c.Nodes {
		c.addNode()
	}
	order := sample(c, c.nodes, c.Nodes)
	for i, next := range order[1:] {
		c.require(constraint.Fence(c.addVM(order[i]), next))
	}
}

// conflict hides among the other constraints four peers that have three nodes to share.
func conflict(c *cluster) {
	drainAndGrow(c)
	hosts := sample(c, c.nodes, 4)
	peers := c.firstVMs(hosts)
	c.require(constraint.Spread(peers...))
	for _, vm := range peers {
		c.require(constraint.Fence(vm, hosts...))
	}
	c.drain(hosts[:1])
	c.random.Shuffle(len(c.Constraints), func(i, j int) {
		c.Constraints[i], c.Constraints[j] = c.Constraints[j], c.Constraints[i]
	})
}

// overfull leaves online a tenth less than the first resource needs.
func overfull(c *cluster) {
	c.loadWithServices()
	r := c.resources[0]
	var load int64
	for _, vm := range c.vms {
		load += r.Consumption(vm)
	}
	kept := int(load * 9 / 10 / r.DefaultCapacity())
	c.drain(sample(c, c.nodes, c.Nodes-kept))
}

// unevenLoad makes nodes that are in turn hot, average and cold, with VMs of like sizes.
func (c *cluster) unevenLoad() {
	const hot, cold = 950, 200
	fewest := max(1, c.PerNode/3)
	for i := range c.Nodes {
		switch n := c.addNode(); i % 3 {
		case 0:
			c.populate(n, c.PerNode, (hot+cold)/2)
		case 1:
			c.populate(n, 2*c.PerNode-fewest, hot)
		default:
			c.populate(n, fewest, cold)
		}
	}
}

func balance(c *cluster) {
	c.unevenLoad()
	objective := constraint.Balance{Tolerance: 0.05}
	for _, r := range c.resources {
		objective.Resources = append(objective.Resources, r.Name())
	}
	c.Objective = objective
}

func consolidate(c *cluster) {
	c.unevenLoad()
	c.Objective = constraint.MinimizeOnlineNodes{}
}
