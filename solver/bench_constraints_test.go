package solver_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// benchRow is some nodes of a cluster that is 60% full, and the six VMs of each.
type benchRow struct {
	inst  *constraint.Instance
	cpu   *view.Resource
	nodes []model.Node
	vms   [][]model.VM
}

func (r benchRow) add(rules ...constraint.Constraint) {
	r.inst.Constraints = append(r.inst.Constraints, rules...)
}

// drain adds the rules, and empties the first tenth of the row under them.
func (r benchRow) drain(rules ...constraint.Constraint) {
	r.add(rules...)
	for _, n := range r.nodes[:len(r.nodes)/10] {
		r.add(constraint.Offline(n))
	}
}

// column returns one VM of each node.
func (r benchRow) column(i int) (vms []model.VM) {
	for _, guests := range r.vms {
		vms = append(vms, guests[i])
	}
	return vms
}

func (r benchRow) parts(size int) [][]model.Node { return slices.Collect(slices.Chunk(r.nodes, size)) }

// swap adds two full nodes whose VMs must trade places, and a spare one.
func (r benchRow) swap() {
	m := r.inst.Model
	a, b := m.AddNode(), m.AddNode()
	m.AddNode()
	for _, way := range [][2]model.Node{{a, b}, {b, a}} {
		vm, partner := m.AddRunningVM(way[0]), m.AddRunningVM(way[1])
		r.cpu.SetConsumption(vm, r.cpu.DefaultCapacity())
		r.add(constraint.Gather(vm, partner), constraint.Root(partner)) // a fence would forbid the stop too
	}
	r.inst.StopOvers = true
}

type benchRule struct {
	name string
	add  func(benchRow)
}

// timeRules applies each rule to every row of a small and of a large cluster.
func timeRules(b *testing.B, rowSize func(nodes int) int, rules []benchRule) {
	for _, rule := range rules {
		for _, nodes := range []int{20, 5000} {
			b.Run(fmt.Sprint(rule.name, "/nodes=", nodes), func(b *testing.B) {
				inst := benchInstance(b, "drain-one", generate.Params{Nodes: nodes, Fill: 0.6})
				inst.Constraints = nil
				cpu, _ := view.FindResource(inst.Model, "cpu")
				cluster := benchRow{inst: &inst, cpu: cpu}
				for n := range inst.Model.Nodes() {
					cluster.nodes, cluster.vms = append(cluster.nodes, n), append(cluster.vms, inst.Model.VMsOn(n))
				}
				for first, size := 0, rowSize(nodes); first < nodes; first += size {
					rule.add(benchRow{&inst, cpu, cluster.nodes[first:][:size], cluster.vms[first:][:size]})
				}
				timePlans(b, inst)
			})
		}
	}
}

// BenchmarkConstraints has one constraint for every ten nodes, which forces or hinders moves.
func BenchmarkConstraints(b *testing.B) {
	timeRules(b, func(int) int { return 10 }, []benchRule{
		{"running", func(r benchRow) {
			vm := r.inst.Model.AddReadyVM()
			r.cpu.SetConsumption(vm, r.cpu.DefaultCapacity()/4)
			r.add(constraint.Running(vm))
		}},
		{"ready", func(r benchRow) { r.add(constraint.Ready(r.vms[0][0])) }},
		{"sleeping", func(r benchRow) { r.add(constraint.Sleeping(r.vms[0][0])) }},
		{"killed", func(r benchRow) { r.add(constraint.Killed(r.vms[0][0])) }},
		{"online", func(r benchRow) { r.add(constraint.Online(r.inst.Model.AddOfflineNode())) }},
		{"offline", func(r benchRow) { r.drain() }},
		{"ban", func(r benchRow) { r.add(constraint.Ban(r.vms[0][0], r.nodes...)) }},
		{"fence", func(r benchRow) { r.add(constraint.Fence(r.vms[0][0], r.nodes[5:]...)) }},
		{"root", func(r benchRow) { r.drain(constraint.Root(r.vms[1][0])) }},
		{"quarantine", func(r benchRow) { r.drain(constraint.Quarantine(r.nodes[1])) }},
		{"spread", func(r benchRow) { r.add(constraint.Discrete(constraint.Spread(r.vms[0]...))) }},
		{"spread-continuous", func(r benchRow) { r.drain(constraint.Spread(r.column(0)...)) }},
		{"gather", func(r benchRow) { r.add(constraint.Gather(r.column(0)[:3]...)) }},
		{"lonely", func(r benchRow) { r.add(constraint.Lonely(r.vms[0][:4]...)) }},
		{"lonely-continuous", func(r benchRow) { r.drain(constraint.Continuous(constraint.Lonely(r.vms[1]...))) }},
		{"split", func(r benchRow) { r.add(constraint.Split(r.column(0), r.column(1))) }},
		{"among", func(r benchRow) { r.add(constraint.Among(r.column(0)[3:7], r.parts(5)...)) }},
		{"splitAmong", func(r benchRow) {
			r.add(constraint.SplitAmong([][]model.VM{r.column(0)[:2], r.column(1)[:2]}, r.parts(5)))
		}},
		{"spreadAcross", func(r benchRow) {
			r.add(constraint.Discrete(constraint.SpreadAcross(r.column(0)[:4], 1, r.parts(2)...)))
		}},
		{"preserve", func(r benchRow) { r.add(constraint.Preserve(r.vms[0][0], "cpu", r.cpu.DefaultCapacity()*2/3)) }},
		{"overbook", func(r benchRow) { r.drain(constraint.Overbook(r.nodes[1], "cpu", 1.5)) }},
		{"resourceCapacity", func(r benchRow) {
			r.add(constraint.ResourceCapacity("cpu", r.cpu.DefaultCapacity(), r.nodes[:3]...))
		}},
		{"runningCapacity", func(r benchRow) { r.add(constraint.RunningCapacity(12, r.nodes[:3]...)) }},
		{"maxOnline", func(r benchRow) { r.add(constraint.MaxOnline(9, r.nodes...)) }},
		{"seq", func(r benchRow) {
			r.add(constraint.Sleeping(r.vms[0][0]), constraint.Ready(r.vms[1][0]), constraint.Seq(r.column(0)[:2]...))
		}},
		{"noDelay", func(r benchRow) { r.drain(constraint.NoDelay(r.vms[0][0])) }},
		{"precedence", func(r benchRow) { r.drain(constraint.Precedence(r.vms[0][0], r.vms[0][1])) }},
		{"serialize", func(r benchRow) { r.drain(constraint.Serialize(r.vms[0]...)) }},
		{"sync", func(r benchRow) { r.drain(constraint.Sync(r.vms[0]...)) }},
		{"deadline", func(r benchRow) {
			r.drain(constraint.Serialize(r.vms[0]...), constraint.Deadline(r.vms[0][5], "+00:00:07"))
		}},
		{"soft-kept", func(r benchRow) { r.add(constraint.Soft(1, constraint.Discrete(constraint.Spread(r.vms[0]...)))) }},
		{"soft-broken", func(r benchRow) {
			peers := r.column(0)[:3]
			for _, vm := range peers {
				r.add(constraint.Fence(vm, r.nodes[:3]...))
			}
			r.drain(constraint.Soft(1, constraint.Spread(peers...)))
		}},
		{"stop-overs", benchRow.swap},
	})
}

// BenchmarkWideConstraints has one constraint over the whole cluster.
func BenchmarkWideConstraints(b *testing.B) {
	balance := constraint.Balance{Resources: []string{"cpu", "mem"}, Tolerance: 0.05}
	timeRules(b, func(nodes int) int { return nodes }, []benchRule{
		{"lonely", func(r benchRow) { r.add(constraint.Lonely(r.column(0)[:len(r.nodes)/5]...)) }},
		{"split", func(r benchRow) {
			r.add(constraint.Split(r.column(0)[:len(r.nodes)/5], r.column(1)[:len(r.nodes)/5]))
		}},
		{"among", func(r benchRow) { r.add(constraint.Among(r.column(0), r.parts(len(r.nodes)/2)...)) }},
		{"spreadAcross", func(r benchRow) { r.drain(constraint.SpreadAcross(r.column(0)[:len(r.nodes)/2], 5, r.parts(5)...)) }},
		{"runningCapacity", func(r benchRow) {
			half := r.nodes[:len(r.nodes)/2]
			r.add(constraint.RunningCapacity(int64(5*len(half)), half...))
		}},
		{"maxOnline", func(r benchRow) { r.add(constraint.MaxOnline(int64(len(r.nodes)*8/10), r.nodes...)) }},
		{"serialize", func(r benchRow) { r.drain(constraint.Serialize(slices.Concat(r.vms...)...)) }},
		{"concurrentMigrations-perNode", func(r benchRow) { r.drain(constraint.ConcurrentMigrations(2, constraint.NoLimit)) }},
		{"concurrentMigrations-total", func(r benchRow) { r.drain(constraint.ConcurrentMigrations(2, 10)) }},
		{"migrationBudget", func(r benchRow) { r.drain(constraint.MigrationBudget(int64(len(r.nodes) / 10 * 6))) }},
		{"migrationBudget-balance", func(r benchRow) {
			r.inst.Objective = balance
			r.add(constraint.MigrationBudget(int64(len(r.nodes) / 10)))
		}},
		{"minimizeMigrations", func(r benchRow) {
			r.inst.Objective = constraint.MinimizeMigrations{}
			r.drain()
		}},
	})
}
