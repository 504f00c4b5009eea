package generate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// cluster is an instance being made. It draws whole numbers only, since
// processors differ in how they round a product that is added to.
type cluster struct {
	constraint.Instance
	Params
	random    *rand.Rand
	resources []*view.Resource
	nodes     []model.Node // those that start online
	vms       []model.VM   // those that start running
}

// whole is 100%, in the thousandths that shares are counted in.
const whole = 1000

func thousandths(share float64) int { return int(math.Round(share * whole)) }

// A node has this much of each resource for each VM that it is meant for.
const (
	cpuPerVM   = 32
	otherPerVM = 256
)

func newCluster(p Params) *cluster {
	c := &cluster{Params: p, random: rand.New(rand.NewPCG(p.Seed, 0))}
	c.Model, c.Objective = model.New(), constraint.MinimizeMTTR{}
	for r := range p.Resources {
		switch r {
		case 0:
			c.addResource("cpu", cpuPerVM*p.PerNode, 0)
		case 1:
			c.addResource("mem", otherPerVM*p.PerNode, 0)
		default:
			c.addResource("resource"+strconv.Itoa(r+1), otherPerVM*p.PerNode, 0)
		}
	}
	return c
}

func (c *cluster) addResource(name string, capacity, consumption int) *view.Resource {
	r := view.NewResource(name, int64(capacity), int64(consumption))
	c.Model.Attach(r)
	c.resources = append(c.resources, r)
	return r
}

func (c *cluster) require(rules ...constraint.Constraint) {
	c.Constraints = append(c.Constraints, rules...)
}

// between draws a number from least to most, both included.
func (c *cluster) between(least, most int) int { return least + c.random.IntN(most-least+1) }

// sample draws count of the elements, or all if there are fewer, in a random order.
func sample[E model.Element](c *cluster, elements []E, count int) []E {
	drawn := slices.Clone(elements)
	c.random.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	return drawn[:min(count, len(drawn))]
}

// percentOf is at least 1, so that a small instance keeps its shape.
func percentOf(count, percent int) int { return max(1, count*percent/100) }

func (c *cluster) addNode() model.Node {
	n := c.Model.AddNode()
	c.nodes = append(c.nodes, n)
	return n
}

func (c *cluster) addVM(host model.Node) model.VM {
	vm := c.Model.AddRunningVM(host)
	c.vms = append(c.vms, vm)
	return vm
}

// populate runs count VMs on a node, which together use fill thousandths of each
// resource. They come in four sizes, give or take a quarter in each resource,
// and the larger take longer to migrate.
func (c *cluster) populate(n model.Node, count, fill int) {
	vms, sizes, weights := make([]model.VM, count), make([]int, count), make([]int64, count)
	for i := range vms {
		vms[i], sizes[i] = c.addVM(n), c.between(1, 4)
		c.Model.VMAttributes().Set(vms[i], "migrate", model.Int(sizes[i]+c.between(1, 3)))
	}
	for _, r := range c.resources {
		var total int64
		for i, size := range sizes {
			weights[i] = int64(size * c.between(75, 125))
			total += weights[i]
		}
		left := r.Capacity(n)*int64(fill)/whole - int64(count) // once each VM has one unit
		for i, vm := range vms {
			part := left * weights[i] / total
			r.SetConsumption(vm, 1+part)
			left, total = left-part, total-weights[i]
		}
	}
}

// load adds nodes whose fill varies around the mean.
func (c *cluster) load(nodes int) {
	fill := thousandths(c.Fill)
	swing := min(whole/4, whole-fill, fill/2)
	for range nodes {
		c.populate(c.addNode(), c.PerNode, c.between(fill-swing, fill+swing))
	}
}

// ruled returns how many of count VMs or applications are under rules.
func (c *cluster) ruled(count int) int {
	return int(int64(count) * int64(thousandths(c.Rules)) / whole)
}

// spread requires those of the VMs that are on distinct nodes to remain so.
func (c *cluster) spread(vms []model.VM) {
	c.spreadOver(vms, func(vm model.VM) []model.Node { return []model.Node{c.Model.Host(vm)} })
}

// spreadOver is spread for VMs that will visit several nodes.
func (c *cluster) spreadOver(vms []model.VM, visits func(model.VM) []model.Node) {
	var peers []model.VM
	var taken []model.Node
	for _, vm := range vms {
		if nodes := visits(vm); !slices.ContainsFunc(nodes, func(n model.Node) bool { return slices.Contains(taken, n) }) {
			peers, taken = append(peers, vm), append(taken, nodes...)
		}
	}
	if len(peers) > 1 {
		c.require(constraint.Spread(peers...))
	}
}

// services puts the ruled VMs in groups of replicas.
func (c *cluster) services() [][]model.VM {
	const replicas = 4
	return slices.Collect(slices.Chunk(sample(c, c.vms, c.ruled(len(c.vms))), replicas))
}

func (c *cluster) drain(nodes []model.Node) {
	for _, n := range nodes {
		c.require(constraint.Offline(n))
	}
}

// grow makes a share of the VMs ask for 30% to 100% more of the first resource.
func (c *cluster) grow(percent int) {
	r := c.resources[0]
	for _, vm := range sample(c, c.vms, percentOf(len(c.vms), percent)) {
		amount := r.Consumption(vm)*int64(c.between(130, 200))/100 + 1
		c.require(constraint.Preserve(vm, r.Name(), min(amount, r.DefaultCapacity())))
	}
}

// boot asks for a new VM, as large as one of those that run.
func (c *cluster) boot() {
	vm, like := c.Model.AddReadyVM(), c.vms[c.random.IntN(len(c.vms))]
	for _, r := range c.resources {
		r.SetConsumption(vm, r.Consumption(like))
	}
	c.require(constraint.Running(vm))
}
