package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/internal/build"
	"github.com/reseat-go/reseat/solver/internal/spec"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

// A sample is a seeded instance under construction.
type sample struct {
	constraint.Instance
	rng   *rand.Rand
	nodes []model.Node
}

type sampler func(t testing.TB) *sample

func newSample(inst constraint.Instance) *sample {
	s := &sample{Instance: inst, rng: rand.New(rand.NewPCG(1, 1))}
	for n := range inst.Model.Nodes() {
		s.nodes = append(s.nodes, n)
	}
	return s
}

// generated makes what "reseat generate" does, with the kind's defaults for the zeros, and then changes it.
func generated(name string, p generate.Params, changes ...func(*sample)) sampler {
	return func(t testing.TB) *sample {
		kind, err := generate.Find(name)
		require.NoError(t, err)
		d := kind.Defaults
		p := generate.Params{
			Nodes: p.Nodes, PerNode: cmp.Or(p.PerNode, d.PerNode), Resources: cmp.Or(p.Resources, d.Resources),
			Fill: cmp.Or(p.Fill, d.Fill), Rules: cmp.Or(p.Rules, d.Rules), Seed: p.Seed,
		}
		inst, err := kind.Instance(p)
		require.NoError(t, err)
		s := newSample(inst)
		for _, change := range changes {
			change(s)
		}
		return s
	}
}

func (s *sample) problem(t testing.TB) *build.Built {
	built, err := build.Problem(t.Context(), s.Instance, build.Options{Bindings: []inject.Binding{inject.Objective(injectTalks)}})
	require.NoError(t, err)
	return built
}

func (s *sample) require(rules ...constraint.Constraint) {
	s.Constraints = append(s.Constraints, rules...)
}

// trios returns groups of three VMs, no two of which share a VM.
func (s *sample) trios(count int) (groups [][]model.VM) {
	var vms []model.VM
	for _, i := range s.rng.Perm(s.Model.VMCount())[:3*count] {
		vms = append(vms, model.VM(i))
	}
	return slices.Collect(slices.Chunk(vms, 3))
}

func objective(o constraint.Objective) func(*sample) { return func(s *sample) { s.Objective = o } }

func rule(c constraint.Constraint) func(*sample) { return func(s *sample) { s.require(c) } }

// onlyDrains drops every other constraint.
func onlyDrains(s *sample) {
	s.Constraints = slices.DeleteFunc(s.Constraints, func(c constraint.Constraint) bool {
		_, drains := c.(constraint.PowerRule)
		return !drains
	})
}

func gathers(count int) func(*sample) {
	return func(s *sample) {
		for _, vms := range s.trios(count) {
			s.require(constraint.Gather(vms...))
		}
	}
}

// wishes asks for gathers, each with a VM that would rather stay.
func wishes(count int) func(*sample) {
	return func(s *sample) {
		for _, vms := range s.trios(count) {
			s.require(constraint.Soft(3, constraint.Gather(vms...)), constraint.Soft(1, constraint.Root(vms[0])))
		}
	}
}

// tenants keeps the VMs of each few nodes apart from all others, and drains one of those nodes in ten.
func tenants(s *sample) {
	var classes [][]model.VM
	for nodes := range slices.Chunk(s.nodes, 10) {
		classes = append(classes, nil)
		for _, n := range nodes {
			classes[len(classes)-1] = append(classes[len(classes)-1], s.Model.VMsOn(n)...)
		}
		s.require(constraint.Offline(nodes[0]))
	}
	s.require(constraint.Continuous(constraint.Split(classes...)))
}

// items gives each VM a node of its own, and asks for the fewest nodes. Each size is
// from least to most of a capacity of 1,000.
func items(count, resources int, least, most int64) sampler {
	return func(testing.TB) *sample {
		m := model.New()
		for range count {
			m.AddRunningVM(m.AddNode())
		}
		s := newSample(constraint.Instance{Model: m, Objective: constraint.MinimizeOnlineNodes{}})
		for _, name := range []string{"a", "b", "c", "d", "e"}[:resources] {
			r := view.NewResource(name, 1000, 0)
			for vm := range m.VMs() {
				r.SetConsumption(vm, least+s.rng.Int64N(most-least+1))
			}
			m.Attach(r)
		}
		return s
	}
}

// swaps has pairs of full nodes trade their VMs, by way of spare nodes that take long to boot, or not.
func swaps(pairs int) sampler {
	return func(testing.TB) *sample {
		m, cpu := model.New(), view.NewResource("cpu", 1, 0)
		m.Attach(cpu)
		s := newSample(constraint.Instance{Model: m, StopOvers: true})
		for range pairs {
			a, b := m.AddNode(), m.AddNode()
			for _, way := range [][2]model.Node{{a, b}, {b, a}} {
				vm, partner := m.AddRunningVM(way[0]), m.AddRunningVM(way[1])
				cpu.SetConsumption(vm, 1)
				s.require(constraint.Gather(vm, partner), constraint.Root(partner)) // a fence would forbid the stop too
			}
			m.AddNode()
			m.NodeAttributes().Set(m.AddOfflineNode(), "boot", model.Int(30))
		}
		return s
	}
}

func levels(p *spec.Problem, cost spec.Cost) []int64 {
	first := spec.FirstObjective
	if p.Objective.HasWishes {
		first = spec.Wishes
	}
	return cost[first : p.Objective.Last+1]
}

// talks is an objective of the distances between each VM and the next, in racks of ten nodes.
type talks struct{ constraint.MinimizeMTTR }

func injectTalks(p *problem.Problem, _ talks) error {
	var racks []model.NodeSet
	for nodes := range slices.Chunk(newSample(constraint.Instance{Model: p.Model()}).nodes, 10) {
		racks = append(racks, model.SetOf(nodes...))
	}
	var pairs []problem.Pair
	for vm, count := 0, p.Model().VMCount(); vm < count; vm++ {
		pairs = append(pairs, problem.Pair{A: model.VM(vm), B: model.VM((vm + count/7) % count), Weight: int64(1 + vm%5)})
	}
	p.NewLevel().AddPairCosts(p.Zones(model.GroupsOf(racks...)), func(a, b int) int64 { return int64(1 + 3*min(1, b-a)) }, pairs...)
	p.NewLevel().AddEnds()
	return nil
}

// shuffled fences each VM to its own rack of ten nodes, and then sends a quarter of them
// to any node that has the room. So the way back is a plan.
func shuffled(s *sample) {
	resources := model.ViewsOf[*view.Resource](s.Model)
	fits := func(vm model.VM, n model.Node) bool {
		return !slices.ContainsFunc(resources, func(r *view.Resource) bool {
			load := r.Consumption(vm)
			for _, guest := range s.Model.VMsOn(n) {
				load += r.Consumption(guest)
			}
			return load > r.Capacity(n)
		})
	}
	s.Constraints = nil
	for _, i := range s.rng.Perm(s.Model.VMCount()) {
		vm := model.VM(i)
		first := int(s.Model.Host(vm)) / 10 * 10
		s.require(constraint.Fence(vm, s.nodes[first:first+10]...))
		for try := 0; try < 20 && i%4 == 0; try++ {
			if n := s.nodes[s.rng.IntN(len(s.nodes))]; fits(vm, n) {
				s.Model.SetRunning(vm, n)
				break
			}
		}
	}
}

// snug has nodes that their VMs would fill to that share in each of three resources. But
// one VM in ten is on a node that drains.
func snug(nodes int, fill float64) sampler {
	return func(testing.TB) *sample {
		m := model.New()
		for range nodes + 1 {
			m.AddNode()
		}
		s := newSample(constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Offline(0)}})
		resources := []*view.Resource{view.NewResource("a", 1e6, 0), view.NewResource("b", 1e6, 0), view.NewResource("c", 1e6, 0)}
		for _, n := range s.nodes[1:] {
			loads := make([]int64, len(resources))
			for range 10 {
				vm := m.AddRunningVM(n * model.Node(min(1, s.rng.IntN(10))))
				for i, r := range resources {
					r.SetConsumption(vm, 10<<s.rng.IntN(4))
					loads[i] += r.Consumption(vm)
				}
			}
			for i, r := range resources {
				r.SetCapacity(n, int64(float64(loads[i])/fill))
			}
		}
		for _, r := range resources {
			m.Attach(r)
		}
		return s
	}
}

// overloaded shrinks one node in ten to below its load, and wishes that none be overloaded.
func overloaded(s *sample) {
	s.Constraints = nil
	mem, _ := view.FindResource(s.Model, "mem")
	for nodes := range slices.Chunk(s.nodes, 10) {
		n := nodes[0]
		var load int64
		for _, vm := range s.Model.VMsOn(n) {
			load += mem.Consumption(vm)
		}
		mem.SetCapacity(n, load*4/5)
		s.require(constraint.AllowOverload(n), constraint.Soft(1, constraint.ResourceCapacity("mem", mem.Capacity(n), n)))
	}
	s.Objective = constraint.InOrder(constraint.Wishes{}, constraint.MinimizeMoves{})
}
