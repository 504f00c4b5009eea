package solver_test

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/generate"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// benchTimeout bounds each solve. One that it cuts short reports the metric "interrupted".
const benchTimeout = 10 * time.Second

// benchInstance makes what "reseat generate" does, with defaults in place of the zeros that it would refuse.
func benchInstance(b *testing.B, name string, p generate.Params) constraint.Instance {
	b.Helper()
	kind, err := generate.Find(name)
	require.NoError(b, err)
	p.PerNode, p.Resources = cmp.Or(p.PerNode, kind.Defaults.PerNode), cmp.Or(p.Resources, kind.Defaults.Resources)
	p.Fill = cmp.Or(p.Fill, kind.Defaults.Fill)
	inst, err := kind.Instance(p)
	require.NoError(b, err)
	return inst
}

func timeSolves(b *testing.B, inst constraint.Instance) (result *solver.Result, err error) {
	b.ReportAllocs()
	for b.Loop() {
		ctx, cancel := context.WithTimeout(b.Context(), benchTimeout)
		result, err = solver.Solve(ctx, inst)
		cancel()
	}
	return result, err
}

// timePlans reports the last level of the cost as "cost", and those before it by their index.
func timePlans(b *testing.B, inst constraint.Instance) *solver.Result {
	b.Helper()
	result, err := timeSolves(b, inst)
	require.NoError(b, err)
	last := len(result.Cost) - 1
	b.ReportMetric(float64(result.Cost[last]), "cost")
	b.ReportMetric(float64(result.Bound[last]), "bound")
	for level, cost := range result.Cost[:last] {
		b.ReportMetric(float64(cost), fmt.Sprintf("cost%d", level))
		b.ReportMetric(float64(result.Bound[level]), fmt.Sprintf("bound%d", level))
	}
	if result.Interrupted {
		b.ReportMetric(1, "interrupted")
	}
	return result
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range []struct {
		name, kind string
		params     generate.Params
		nodes      []int
	}{
		{"growth", "growth", generate.Params{}, []int{500, 5000}},
		{"growth-rules", "growth", generate.Params{Rules: 1}, []int{500, 5000}},
		{"reboot", "reboot", generate.Params{}, []int{500, 5000}},
		{"reboot-rules", "reboot", generate.Params{Rules: 1}, []int{500, 5000}},
		{"drain-grow", "drain-grow", generate.Params{Rules: 0.5}, []int{500, 5000, 50000}},
		{"ten-resources", "drain-grow", generate.Params{Rules: 0.5, Resources: 10}, []int{500, 5000}},
		{"500-per-node", "drain-grow", generate.Params{Rules: 0.5, PerNode: 500, Fill: 0.9}, []int{50}},
		{"tight-91", "tight", generate.Params{Rules: 0.4, Fill: 0.91}, []int{32, 200, 1000}},
		{"tight-95", "tight", generate.Params{Rules: 0.4, Fill: 0.95}, []int{32, 200, 1000}},
		{"tight-97", "tight", generate.Params{Rules: 0.4, Fill: 0.97}, []int{32, 200, 1000}},
		{"network", "network", generate.Params{}, []int{36, 648, 6480}},
		{"network-dense", "network", generate.Params{PerNode: 36}, []int{72}},
		{"boot-one", "boot-one", generate.Params{Rules: 0.5}, []int{20, 5000}},
		{"drain-one", "drain-one", generate.Params{Rules: 0.5}, []int{20, 5000}},
		{"spread", "spread", generate.Params{}, []int{125, 1250, 12500}},
		{"chain", "chain", generate.Params{}, []int{101, 1001, 10001}},
	} {
		for _, shape.params.Nodes = range shape.nodes {
			b.Run(fmt.Sprint(shape.name, "/nodes=", shape.params.Nodes), func(b *testing.B) {
				timePlans(b, benchInstance(b, shape.kind, shape.params))
			})
		}
	}
}

// BenchmarkInfeasible times the proof and its explanation.
func BenchmarkInfeasible(b *testing.B) {
	for _, kind := range []string{"conflict", "overfull"} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprint(kind, "/nodes=", nodes), func(b *testing.B) {
				_, err := timeSolves(b, benchInstance(b, kind, generate.Params{Nodes: nodes, Rules: 0.5}))
				var infeasible *solver.InfeasibleError
				require.ErrorAs(b, err, &infeasible)
				b.ReportMetric(float64(len(infeasible.Conflict.Indexes)), "conflicting")
				if !infeasible.Conflict.Minimal {
					b.ReportMetric(1, "not-minimal")
				}
			})
		}
	}
}

// BenchmarkBalance runs with equal durations too, since only then is the
// cheapest plan the one with the fewest moves.
func BenchmarkBalance(b *testing.B) {
	for _, variant := range []struct {
		name      string
		durations plan.Durations
	}{{"mixed-durations", nil}, {"equal-durations", plan.Durations{plan.MigrateVM: plan.Constant(1)}}} {
		for _, nodes := range []int{50, 500, 5000} {
			b.Run(fmt.Sprint(variant.name, "/nodes=", nodes), func(b *testing.B) {
				inst := benchInstance(b, "balance", generate.Params{Nodes: nodes})
				inst.Durations = variant.durations
				moves := countActions(timePlans(b, inst).Plan, plan.MigrateVM)
				fewest := fewestMoves(inst.Model, inst.Objective.(constraint.Balance).Tolerance)
				b.ReportMetric(float64(moves)/float64(fewest), "moves/fewest")
			})
		}
	}
}

func BenchmarkConsolidate(b *testing.B) {
	for _, nodes := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			inst := benchInstance(b, "consolidate", generate.Params{Nodes: nodes})
			online := nodes - countActions(timePlans(b, inst).Plan, plan.ShutdownNode)
			var fewest int64
			for _, r := range model.ViewsOf[*view.Resource](inst.Model) {
				fewest = max(fewest, (totalLoad(inst.Model, r)+r.DefaultCapacity()-1)/r.DefaultCapacity())
			}
			b.ReportMetric(float64(online)/float64(fewest), "online/fewest")
		})
	}
}

func countActions(p *plan.Plan, kind plan.Kind) (count int) {
	for _, a := range p.Actions {
		if a.Kind == kind {
			count++
		}
	}
	return count
}

func totalLoad(m *model.Model, r *view.Resource) (load int64) {
	for vm := range m.VMs() {
		load += r.Consumption(vm)
	}
	return load
}

// fewestMoves bounds the moves that balance equal nodes, with no help from the
// solver: it tries every set of VMs that could leave each node.
func fewestMoves(m *model.Model, tolerance float64) (moves int) {
	resources := model.ViewsOf[*view.Resource](m)
	limits := make([]float64, len(resources))
	for i, r := range resources {
		limits[i] = float64(totalLoad(m, r))/float64(m.NodeCount()) + tolerance*float64(r.DefaultCapacity())
	}
	suffices := func(vms []model.VM, leaving uint) bool {
		for i, r := range resources {
			var load int64
			for bit, vm := range vms {
				if leaving>>bit&1 == 0 {
					load += r.Consumption(vm)
				}
			}
			if float64(load) > limits[i] {
				return false
			}
		}
		return true
	}
	for n := range m.Nodes() {
		vms := m.VMsOn(n)
		fewest := len(vms)
		for leaving := range uint(1) << len(vms) {
			if count := bits.OnesCount(leaving); count < fewest && suffices(vms, leaving) {
				fewest = count
			}
		}
		moves += fewest
	}
	return moves
}
