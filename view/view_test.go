package view_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

func TestResourceListsWhatDiffersFromTheDefault(t *testing.T) {
	mem := view.NewResource("mem", 64, 4)
	mem.SetCapacity(1, 0)
	mem.SetCapacity(2, 128)
	mem.SetCapacity(2, 64)
	mem.SetConsumption(1<<30, 9)
	mem.Substitute(1<<30, 7)
	assert.Equal(t, map[model.Node]int64{1: 0}, maps.Collect(mem.Capacities()))
	assert.Equal(t, map[model.VM]int64{7: 9, 1 << 30: 9}, maps.Collect(mem.Consumptions()))
	assert.Equal(t, []int64{64, 0, 4, 9}, []int64{mem.Capacity(2), mem.Capacity(1), mem.Consumption(0), mem.Consumption(7)})
}

func TestResourceValidate(t *testing.T) {
	m, mem := model.New(), view.NewResource("mem", 64, 4)
	require.EqualError(t, view.NewResource("mem", -1, 0).Validate(m), "default capacity: -1 is not between 0 and 1000000000000")
	mem.SetConsumption(3, view.MaxAmount+1)
	require.EqualError(t, mem.Clone().(*view.Resource).Validate(m), "consumption of vm#3: 1000000000001 is not between 0 and 1000000000000")
	mem.SetConsumption(3, view.MaxAmount)
	require.NoError(t, mem.Validate(m))
}

// testClone makes sure that a change to a view, or to its clone, leaves the other alone.
func testClone[V model.View](t *testing.T, build func() V, changes ...func(V)) {
	for i, change := range changes {
		original := build()
		clone := original.Clone().(V)
		require.True(t, clone.Equal(original))
		change(clone)
		require.False(t, clone.Equal(original), "change %d", i)
		require.True(t, original.Equal(build()), "change %d", i)

		clone = original.Clone().(V)
		change(original)
		require.True(t, clone.Equal(build()), "change %d", i)
	}
}

func TestClonesAreIndependent(t *testing.T) {
	testClone(t, func() *view.Resource {
		mem := view.NewResource("mem", 64, 4)
		mem.SetCapacity(0, 1)
		mem.SetConsumption(0, 1)
		return mem
	}, func(r *view.Resource) { r.SetCapacity(0, 2) }, func(r *view.Resource) { r.SetConsumption(0, 4) })

	type names = *view.Names[model.VM]
	testClone(t, func() names {
		v := view.NewVMNames()
		require.NoError(t, v.Set(0, "web"))
		return v
	}, func(v names) { require.NoError(t, v.Set(0, "www")) }, func(v names) { v.Remove(0) }, func(v names) { v.Substitute(0, 1) })

	testClone(t, func() *view.Network {
		n := view.NewNetwork()
		n.SetRoute(0, 1, view.Hop{Link: n.Connect(n.AddSwitch(-1), 0, 1000)})
		return n
	}, func(n *view.Network) { n.AddSwitch(5) }, func(n *view.Network) { n.Connect(0, 1, 5) }, func(n *view.Network) { n.SetRoute(0, 1) })
}

func TestNames(t *testing.T) {
	m, vms, nodes := model.New(), view.NewVMNames(), view.NewNodeNames()
	m.Attach(vms)
	m.Attach(nodes)
	require.NoError(t, vms.Set(0, "web"))
	vms.Grow(100)
	require.NoError(t, vms.Set(0, "www"))
	require.NoError(t, vms.Set(0, "web"))
	require.NoError(t, nodes.Set(0, "web"))
	require.EqualError(t, vms.Set(1, "www"), `the name "www" is given to both id 0 and id 1`)
	before := m.Clone()

	m.Substitute(0, 5)
	assert.Equal(t, map[string]model.VM{"web": 5, "www": 5}, maps.Collect(vms.All()))
	assert.Equal(t, []string{"vm#0", "web", "web"}, []string{m.VMName(0), m.VMName(5), m.NodeName(0)})
	holder, _ := vms.Lookup("www")
	assert.EqualValues(t, 5, holder)
	old, _ := view.VMNames(before)
	holder, found := old.Lookup("www")
	assert.True(t, found && holder == 0)

	vms.Remove(5)
	_, found = vms.Lookup("www")
	assert.False(t, found)
}

func BenchmarkNames(b *testing.B) {
	names := make([]string, 30_000)
	for i := range names {
		names[i] = fmt.Sprint("vm", i)
	}
	for _, vms := range []int{1, len(names)} {
		b.Run(fmt.Sprint("vms=", vms), func(b *testing.B) {
			for b.Loop() {
				v := view.NewVMNames()
				v.Grow(len(names))
				for i, name := range names {
					if err := v.Set(model.VM(i%vms), name); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
