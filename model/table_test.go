package model_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/model"
)

func anyID() *rapid.Generator[model.VM] {
	ids := rapid.OneOf(rapid.Int32Range(0, 20), rapid.Int32Range(0, 400), rapid.Int32Range(math.MaxInt32-3, math.MaxInt32))
	return rapid.Map(ids, func(id int32) model.VM { return model.VM(id) })
}

func TestTablesAndTheirClonesBehaveLikeMaps(t *testing.T) {
	type pair struct {
		table model.Table[model.VM, int]
		twin  map[model.VM]int
	}
	rapid.Check(t, func(t *rapid.T) {
		m := model.New()
		m.SetReady(30)
		pairs := []*pair{{twin: map[model.VM]int{}}, {model.VMTable[int](m), map[model.VM]int{}}}
		for step := range rapid.IntRange(0, 150).Draw(t, "steps") {
			p, id := rapid.SampledFrom(pairs).Draw(t, "table"), anyID().Draw(t, "id")
			switch rapid.IntRange(0, 9).Draw(t, "operation") {
			case 5:
				pairs = append(pairs, &pair{p.table.Clone(), maps.Clone(p.twin)})
			case 6, 7:
				p.table.Delete(id)
				delete(p.twin, id)
			default:
				p.table.Set(id, step%3)
				p.twin[id] = step % 3
			}
			want, has := p.twin[id]
			got, ok := p.table.Get(id)
			require.True(t, got == want && ok == has && p.table.At(id) == want)
		}
		for _, p := range pairs {
			var ids []model.VM
			for id := range p.table.All() {
				ids = append(ids, id)
			}
			require.Equal(t, slices.Sorted(maps.Keys(p.twin)), ids)
			require.Equal(t, p.twin, maps.Collect(p.table.All()))
			require.Equal(t, len(p.twin), p.table.Len())
			require.Equal(t, maps.Equal(p.twin, pairs[0].twin), p.table.EqualFunc(&pairs[0].table, func(a, b int) bool { return a == b }))
		}
	})
}

func TestACompactTableIsFlatWhateverTheOrderOfItsIDs(t *testing.T) {
	var table model.Table[model.VM, bool]
	for vm := model.VM(9999); vm >= 0; vm-- {
		table.Set(vm, true)
	}
	assert.Zero(t, testing.AllocsPerRun(1, func() { table.All()(func(model.VM, bool) bool { return true }) }))
}

func TestATableYieldsNoEntryThatWasDeletedMeanwhile(t *testing.T) {
	const far = model.VM(1 << 20)
	for name, prepare := range map[string]func(*model.Table[model.VM, int]){
		"in place": func(*model.Table[model.VM, int]) {},
		"cloned":   func(table *model.Table[model.VM, int]) { table.Clone() },
		"grown":    func(table *model.Table[model.VM, int]) { table.Grow(1000) },
	} {
		var table model.Table[model.VM, int]
		for _, vm := range []model.VM{0, 1, 2, far, far + 1} {
			table.Set(vm, 7)
		}
		got := map[model.VM]int{}
		for vm, value := range table.All() {
			got[vm] = value
			prepare(&table)
			table.Delete(vm + 1)
		}
		assert.Equal(t, map[model.VM]int{0: 7, 2: 7, far: 7}, got, name)
	}
}

func TestSetsBehaveLikeLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOf(anyID()).Draw(t, "ids")
		if rapid.Bool().Draw(t, "compact") {
			ids = rapid.SliceOfN(rapid.Map(anyID(), func(id model.VM) model.VM { return 70 + id%300 }), 30, 90).Draw(t, "ids")
		}
		set := model.SetOf(ids...)
		require.Equal(t, slices.Compact(slices.Sorted(slices.Values(ids))), set.Elements())
		for _, id := range append(rapid.SliceOf(anyID()).Draw(t, "others"), append(ids, -1, math.MinInt32)...) {
			require.Equal(t, slices.Contains(ids, id), set.Contains(id))
		}
		require.True(t, set.Equal(model.SetOf(set.Elements()...)))
	})
}

func TestGroups(t *testing.T) {
	set := model.SetOf[model.Node]
	racks := model.GroupsOf(set(0, 1), set(), set(2), set(1, 0), set())
	assert.Equal(t, 3, racks.Len(), "repeats are dropped")
	assert.True(t, racks.Disjoint())
	assert.Equal(t, []int{0, 2, -1}, []int{racks.IndexOf(1), racks.IndexOf(2), racks.IndexOf(3)})
	assert.True(t, racks.Equal(model.GroupsOf(set(0, 1), set(), set(2))))

	overlapping := model.GroupsOf(set(0, 1), set(1, 2))
	assert.False(t, overlapping.Disjoint())
	assert.Zero(t, overlapping.IndexOf(1))
	assert.Equal(t, -1, model.NodeGroups{}.IndexOf(0))
}

func BenchmarkOverlappingGroups(b *testing.B) {
	var pairs []model.NodeSet
	for pair := range model.Node(300 * 300) {
		pairs = append(pairs, model.SetOf(pair/300, pair%300))
	}
	for b.Loop() {
		require.Equal(b, 300*301/2, model.GroupsOf(pairs...).Len())
	}
}
