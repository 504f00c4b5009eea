package main

import (
	"context"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/examples/internal/overhead"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/solvertest"
)

func Example() {
	cli.Run(context.Background(), []string{"solve", "cluster.json", "--optimize"}, nil, os.Stdout, os.Stderr, Plugin())
	// Output:
	// 1 action in 4 s, sum of end times 4 s, optimal
	// 0-4 migrate db4 from n3 to n2: required by licence({db1, db2, db3, db4}, 2)
}

func TestAgainstBruteForce(t *testing.T) {
	solvertest.Kit{
		Plugin: Plugin(),
		Generate: func(t *rapid.T, inst *constraint.Instance) {
			vms := model.SetOf(solvertest.VMs(t, inst.Model)...)
			inst.Constraints = append(inst.Constraints, Licence{vms, rapid.Int64Range(1, 2).Draw(t, "max")})
		},
		Untimed: func(c constraint.Constraint) bool { _, ok := c.(Licence); return ok },
	}.Run(t)
}

// No node has room for all four VMs, so the wish can only be granted in part.
func Example_wish() {
	cli.Run(context.Background(), []string{"solve", "wish.json", "--optimize"}, nil, os.Stdout, os.Stderr, Plugin())
	// Output:
	// 1 action in 4 s, weight of broken wishes 10 (was 20), sum of end times 4 s, optimal
	// 0-4 migrate db4 from n3 to n2: serves soft(10, licence({db1, db2, db3, db4}, 1))
	// broken wishes:
	//   /constraints/0: soft(10, licence({db1, db2, db3, db4}, 1))
}

func TestTheDegreeAgainstBruteForce(t *testing.T) {
	solvertest.Kit{
		Plugin: Plugin(),
		Generate: func(t *rapid.T, inst *constraint.Instance) {
			l := Licence{model.SetOf(solvertest.VMs(t, inst.Model)...), rapid.Int64Range(0, 2).Draw(t, "max")}
			wish, kept := constraint.Soft(3, l), constraint.Keep(l)
			forms := [][]constraint.Constraint{{wish}, {kept}, {wish, kept}}
			inst.Constraints = append(inst.Constraints, rapid.SampledFrom(forms).Draw(t, "form")...)
		},
		Untimed: func(c constraint.Constraint) bool { _, ok := c.(Licence); return ok },
	}.Run(t)
}

// BenchmarkLicence puts a tenth of the VMs under 250 licences of 12 VMs each. A
// licence covers just as many nodes as are in use, and one in ten a node fewer.
func BenchmarkLicence(b *testing.B) {
	overhead.Measure(b, Plugin(), func(inst *constraint.Instance) {
		var vms []model.VM
		for vm := range inst.Model.VMs() {
			if vm%10 == 0 {
				vms = append(vms, vm)
			}
		}
		for i, covered := range slices.Collect(slices.Chunk(vms, 12)) {
			hosts := make([]model.Node, len(covered))
			for j, vm := range covered {
				hosts[j] = inst.Model.Host(vm)
			}
			licence := Licence{model.SetOf(covered...), int64(model.SetOf(hosts...).Len())}
			if i%10 == 0 {
				licence.Max--
			}
			inst.Constraints = append(inst.Constraints, licence)
		}
	})
}
