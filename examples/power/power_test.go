package main

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/examples/internal/overhead"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

func Example() {
	cli.Run(context.Background(), []string{"solve", "cluster.json", "--optimize"}, nil, os.Stdout, os.Stderr, Plugin())
	// Output:
	// 1 action in 5 s, sum of end times 5 s, optimal
	// 0-5 migrate db from a1 to b2: required by powerCap({a1, a2}, 400 W)
}

func TestAgainstBruteForce(t *testing.T) {
	solvertest.Kit{
		Plugin: Plugin(),
		Generate: func(t *rapid.T, inst *constraint.Instance) {
			m := inst.Model
			power := &Power{Resource: solvertest.Resource, WattsPerUnit: 10}
			power.Devices.Set(solvertest.VM(t, m), 25)
			m.Attach(power)
			inst.Constraints = append(inst.Constraints,
				constraint.Preserve(solvertest.VM(t, m), solvertest.Resource, rapid.Int64Range(0, 3).Draw(t, "size")),
				Cap{model.SetOf(solvertest.Nodes(t, m)...), 80 - rapid.Int64Range(0, 80).Draw(t, "cut")})
		},
		Untimed: func(c constraint.Constraint) bool { _, ok := c.(Cap); return ok },
	}.Run(t)
}

func TestValidate(t *testing.T) {
	m := model.New()
	m.Attach(view.NewResource("cpu", 8, 1))
	require.ErrorContains(t, (&Power{Resource: "gpu"}).Validate(m), `"gpu", which the model lacks`)
	require.ErrorContains(t, (&Power{Resource: "cpu", WattsPerUnit: -1}).Validate(m), "between 0 and 1000")
	require.ErrorIs(t, constraint.Instance{Model: m, Constraints: []constraint.Constraint{Cap{}}}.Validate(), errNoPower)
}

// BenchmarkPower caps each of 125 racks of 40 nodes at 10% above what it draws,
// and one rack in ten at 3% below.
func BenchmarkPower(b *testing.B) {
	overhead.Measure(b, Plugin(), func(inst *constraint.Instance) {
		m := inst.Model
		resource := model.ViewsOf[*view.Resource](m)[0]
		power := &Power{Resource: resource.Name(), WattsPerUnit: 10}
		for vm := range m.VMs() {
			if vm%100 == 0 {
				power.Devices.Set(vm, 300)
			}
		}
		m.Attach(power)
		var nodes []model.Node
		for n := range m.Nodes() {
			nodes = append(nodes, n)
		}
		for i, rack := range slices.Collect(slices.Chunk(nodes, 40)) {
			var watts int64
			for _, n := range rack {
				for vm := range m.Guests(n) {
					watts += power.Draw(vm, resource.Consumption(vm))
				}
			}
			percent := int64(110)
			if i%10 == 0 {
				percent = 97
			}
			inst.Constraints = append(inst.Constraints, Cap{model.SetOf(rack...), watts * percent / 100})
		}
	})
}
