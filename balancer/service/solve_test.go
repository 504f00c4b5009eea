package service_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func solve(ctx context.Context, inst constraint.Instance) (*solver.Result, error) {
	return solver.Solve(ctx, inst, solver.With(service.Plugin().Bindings...))
}

func TestSolverFindsAPlanExactlyWhenEnoughVMsCanServe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, p := randomPlan(t)
		atFirst := int64(len(inst.Model.VMsOn(0)))
		var boots, stops, moves int64
		for _, a := range p.Actions {
			switch a.Kind {
			case plan.BootVM:
				boots++
			case plan.ShutdownVM:
				stops++
			default:
				moves++
				inst.Constraints = append(inst.Constraints, constraint.Ban(a.VM, 0))
				attributes := inst.Model.VMAttributes()
				attributes.Set(a.VM, "migrate", model.Int(rapid.IntRange(1, 9).Draw(t, "migrate")))
				attributes.Set(a.VM, "clone", model.Bool(rapid.Bool().Draw(t, "clone")))
				attributes.Set(a.VM, "template", model.String("web"))
			}
		}
		atLeast := rapid.Int64Range(0, atFirst+1).Draw(t, "min")
		inst.Constraints = append(inst.Constraints, service.InService(shop(), atLeast))
		inst.StopOvers = rapid.Bool().Draw(t, "stop-overs")

		// Nothing does better than to boot, then move one VM at a time, and then stop.
		best := min(atFirst, atFirst+boots-min(moves, 1), atFirst+boots-stops)
		result, err := solve(context.Background(), inst)
		if atLeast > best {
			var infeasible *solver.InfeasibleError
			require.ErrorAs(t, err, &infeasible)
			require.Contains(t, infeasible.Conflict.Indexes, len(inst.Constraints)-1)
			return
		}
		require.NoError(t, err)
		require.NoError(t, constraint.Verify(inst, result.Plan))
	})
}

func TestSolverSaysWhenTooFewServeAtTheStart(t *testing.T) {
	_, err := solve(t.Context(), constraint.Instance{
		Model:       cluster(t, 1, 0, model.NoNode),
		Constraints: []constraint.Constraint{service.InService(shop(), 2)},
	})
	assert.ErrorContains(t, err, "inService(http://shop.test:80, 2) is broken at the start, when the number of VMs in service is 1")
}

func ExampleInService() {
	m, services := model.New(), new(service.View)
	m.Attach(services)
	old, spare := m.AddNode(), m.AddNode()
	for _, err := range []error{
		services.SetAddress(old, address(old)),
		services.SetAddress(spare, address(spare)),
		services.Serve(shop(), m.AddRunningVM(old), m.AddRunningVM(old), m.AddRunningVM(old), m.AddRunningVM(old)),
	} {
		if err != nil {
			log.Fatal(err)
		}
	}
	for _, atLeast := range []int64{0, 2, 3} {
		result, err := solver.Solve(context.Background(), constraint.Instance{
			Model:       m,
			Constraints: []constraint.Constraint{constraint.Offline(old), service.InService(shop(), atLeast)},
		}, solver.With(service.Plugin().Bindings...))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("with %d in service, the drain takes %d s\n", atLeast, result.Plan.Length())
	}
	// Output:
	// with 0 in service, the drain takes 2 s
	// with 2 in service, the drain takes 3 s
	// with 3 in service, the drain takes 5 s
}

// BenchmarkInService drains one node in fifty. Each VM serves, and each front
// end can spare one of its thirty.
func BenchmarkInService(b *testing.B) {
	const perNode, perFrontEnd = 6, 30
	for _, nodes := range []int{50, 5000} {
		inst := constraint.Instance{Model: cluster(b, nodes)}
		v, _ := service.FindView(inst.Model)
		for i := range nodes * perNode / perFrontEnd {
			front, vms := shop(), make([]model.VM, perFrontEnd)
			front.Domain = fmt.Sprintf("site%d.test", i)
			for k := range vms {
				vms[k] = inst.Model.AddRunningVM(model.Node((i*perFrontEnd + k) / perNode))
			}
			require.NoError(b, v.Serve(front, vms...))
			inst.Constraints = append(inst.Constraints, service.InService(front, perFrontEnd-1))
		}
		for n := 0; n < nodes; n += 50 {
			inst.Constraints = append(inst.Constraints, constraint.Offline(model.Node(n)))
		}
		b.Run(fmt.Sprintf("nodes=%d", nodes), func(b *testing.B) {
			for b.Loop() {
				_, err := solve(b.Context(), inst)
				require.NoError(b, err)
			}
		})
	}
}
