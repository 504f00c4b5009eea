package constraint_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// filled returns nodes that each run perNode VMs; VM v is on node v % nodes.
func filled(nodes, perNode int, capacity int64) (constraint.Instance, *plan.Plan) {
	m, random := model.New(), rand.New(rand.NewPCG(1, 2))
	cpu, mem := view.NewResource("cpu", 8*capacity, 1), view.NewResource("mem", capacity, 1)
	m.Attach(cpu)
	m.Attach(mem)
	for range nodes {
		m.AddNode()
	}
	for i := range nodes * perNode {
		vm := m.AddRunningVM(model.Node(i % nodes))
		cpu.SetConsumption(vm, 2+random.Int64N(6))
		m.VMAttributes().Set(vm, "boot", model.Int(5))
		m.VMAttributes().Set(vm, "template", model.String("debian"))
	}
	return constraint.Instance{Model: m}, &plan.Plan{Origin: m}
}

func ids[E model.Element](first, count int) []E {
	list := make([]E, count)
	for i := range list {
		list[i] = E(first + i)
	}
	return list
}

// datacenter has three-tier applications of 17 VMs, each kept to one rack of 250 nodes.
func datacenter(nodes int) (constraint.Instance, *plan.Plan) {
	const rackSize, appSize = 250, 17
	inst, p := filled(nodes, 6, 8)
	var racks []model.NodeSet
	for first := 0; first < nodes; first += rackSize {
		racks = append(racks, model.SetOf(ids[model.Node](first, rackSize)...))
	}
	parts := model.GroupsOf(racks...)
	add := func(c ...constraint.Constraint) { inst.Constraints = append(inst.Constraints, c...) }
	for rack := 0; rack < 6*nodes; rack += rackSize {
		for first := rack; first+appSize <= rack+rackSize; first += appSize {
			app := ids[model.VM](first, appSize)
			add(constraint.Spread(app[:6]...), constraint.Spread(app[6:12]...), constraint.Spread(app[12:]...),
				constraint.Continuous(constraint.AmongRule{VMs: model.SetOf(app...), Parts: parts}))
		}
	}
	for _, n := range ids[model.Node](0, nodes) {
		add(constraint.Online(n))
		vm := model.VM(n)
		if n%10 < 3 {
			to := n/rackSize*rackSize + (n+100)%rackSize
			move := migrate(vm, n, to, 0)
			move.Post = []plan.Event{{VM: vm, Resource: "mem", Amount: 2}}
			p.Actions = append(p.Actions, move)
			add(constraint.Preserve(vm, "mem", 2))
		} else if n%10 < 6 {
			add(constraint.Preserve(vm, "mem", 1))
		}
	}
	return inst, p
}

// evacuation empties half the nodes, two VMs each, through a core that carries four at a time.
func evacuation(migrations int) (constraint.Instance, *plan.Plan) {
	nodes := migrations / 2
	inst, p := filled(nodes, 2, 2)
	m, network := inst.Model, view.NewNetwork()
	old, fresh := network.AddSwitch(-1), network.AddSwitch(-1)
	network.Bridge(old, fresh, 4000)
	for _, n := range ids[model.Node](0, nodes) {
		to := m.AddNode()
		network.Connect(old, n, 1000)
		network.Connect(fresh, to, 1000)
		for leg, vm := range []model.VM{model.VM(n), model.VM(int(n) + nodes)} {
			m.VMAttributes().Set(vm, "memUsed", model.Int(1000))
			start := 9 * (2*int(n/4) + leg)
			p.Actions = append(p.Actions,
				plan.Action{Kind: plan.MigrateVM, VM: vm, From: n, To: to, Start: start, End: start + 9, Bandwidth: 1000})
			inst.Constraints = append(inst.Constraints, constraint.Fence(vm, to))
		}
	}
	m.Attach(network)
	return inst, p
}

// relay moves each VM of one spread into the place that the next has left.
func relay(length int) (constraint.Instance, *plan.Plan) {
	inst, p := filled(length, 1, 1)
	inst.Model.AddNode()
	for i := range length {
		p.Actions = append(p.Actions, migrate(model.VM(i), model.Node(i), model.Node(i+1), length-1-i))
	}
	vms := ids[model.VM](0, length)
	inst.Constraints = []constraint.Constraint{
		constraint.Spread(vms...), constraint.Serialize(vms...), constraint.ConcurrentMigrations(1, 1),
	}
	return inst, p
}

// crowd moves a tenth of the VMs of 50 nodes one node on, one at a time from each.
func crowd(perNode int) (constraint.Instance, *plan.Plan) {
	const nodes = 50
	inst, p := filled(nodes, perNode, int64(perNode)+1)
	for i := range nodes * perNode / 10 {
		p.Actions = append(p.Actions, migrate(model.VM(i), model.Node(i%nodes), model.Node((i+1)%nodes), i/nodes))
	}
	inst.Constraints = []constraint.Constraint{constraint.Continuous(constraint.Lonely(ids[model.VM](0, nodes*perNode)...))}
	inst.Objective = constraint.Balance{Resources: []string{"cpu", "mem"}, Tolerance: 0.05}
	return inst, p
}

// BenchmarkJudge times all that a solve asks of this package.
func BenchmarkJudge(b *testing.B) {
	for _, family := range []struct {
		name  string
		build func(int) (constraint.Instance, *plan.Plan)
		sizes []int
	}{
		{"datacenter/nodes", datacenter, []int{500, 5000, 50000}},
		{"network/migrations", evacuation, []int{100, 1700, 17000}},
		{"relay/moves", relay, []int{1000, 10000}},
		{"crowd/perNode", crowd, []int{500, 5000}},
	} {
		for _, size := range family.sizes {
			b.Run(fmt.Sprint(family.name, "=", size), func(b *testing.B) {
				inst, p := family.build(size)
				b.ReportAllocs()
				for b.Loop() {
					require.NoError(b, inst.Validate())
					_, err := constraint.Dependencies(inst, p)
					require.NoError(b, err)
				}
			})
		}
	}
}
