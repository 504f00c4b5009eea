package json_test

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// cluster has six named VMs a node, with attributes, and repeats its racks in
// up to 1,500 constraints.
func cluster(b *testing.B, size int) constraint.Instance {
	b.Helper()
	m, names, memory := model.New(), view.NewVMNames(), view.NewResource("mem", 64, 1)
	m.Attach(names)
	m.Attach(memory)
	var nodes []model.Node
	var vms []model.VM
	for range size {
		n := m.AddNode()
		nodes = append(nodes, n)
		for i := range 6 {
			vm := m.AddRunningVM(n)
			vms = append(vms, vm)
			require.NoError(b, names.Set(vm, fmt.Sprint("client.VM", vm)))
			memory.SetConsumption(vm, int64(2+i))
			m.VMAttributes().Set(vm, "template", model.String("small"))
			m.VMAttributes().Set(vm, "clone", model.Bool(true))
			m.VMAttributes().Set(vm, "boot", model.Int(1+i))
		}
	}
	inst := constraint.Instance{Model: m}
	among := constraint.Among(nil, slices.Collect(slices.Chunk(nodes, 40))...)
	for tier := range slices.Chunk(vms, 6) {
		inst.Constraints = append(inst.Constraints, constraint.Spread(tier...))
		if among.VMs = model.SetOf(tier...); len(inst.Constraints) < min(3000, 15_000_000/size) {
			inst.Constraints = append(inst.Constraints, among)
		}
	}
	return inst
}

func bySize(b *testing.B, run func(*testing.B, constraint.Instance)) {
	b.Helper()
	for _, size := range []int{5, 5_000, 50_000} {
		b.Run(fmt.Sprintf("nodes=%d", size), func(b *testing.B) {
			b.ReportAllocs()
			run(b, cluster(b, size))
		})
	}
}

func BenchmarkReadInstance(b *testing.B) {
	bySize(b, func(b *testing.B, inst constraint.Instance) {
		text := written(b, json.WriteInstance, inst)
		zipped := gzipped(b, text)
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			read(b, json.ReadInstance, zipped)
		}
	})
}

func BenchmarkWritePlan(b *testing.B) {
	bySize(b, func(b *testing.B, inst constraint.Instance) {
		p := &plan.Plan{Origin: inst.Model}
		for n := range inst.Model.Nodes() {
			p.Actions = append(p.Actions, plan.Action{Kind: plan.MigrateVM, VM: model.VM(6 * n), From: n, End: 1})
		}
		for b.Loop() {
			require.NoError(b, json.WritePlan(io.Discard, p))
		}
	})
}
