package balancer_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/balancer"
	_ "github.com/reseat-go/reseat/internal/seeded"
)

func TestChangeableSetEmitsWhatAListWouldHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var emitted []balancer.Snapshot[int]
		set := balancer.NewChangeableSet(func(s balancer.Snapshot[int]) { emitted = append(emitted, s) })
		list := []int{}
		var wanted [][]int
		for range rapid.IntRange(0, 200).Draw(t, "requests") {
			kind := rapid.SampledFrom([]balancer.Kind{balancer.Add, balancer.Remove, "other"}).Draw(t, "kind")
			value := rapid.IntRange(0, 7).Draw(t, "value")
			before := len(list)
			switch i := slices.Index(list, value); {
			case kind == balancer.Add && i < 0:
				list = append(list, value)
			case kind == balancer.Remove && i >= 0:
				list = slices.Delete(list, i, i+1)
			}
			changed := set.Apply(balancer.ChangeRequest[int]{Kind: kind, Value: value})
			require.Equal(t, len(list) != before, changed)
			if changed {
				wanted = append(wanted, slices.Clone(list))
			}
		}
		// Only now are the snapshots read: later changes must have left them alone.
		require.Len(t, emitted, len(wanted))
		for i, snapshot := range emitted {
			require.Equal(t, wanted[i], slices.AppendSeq([]int{}, snapshot.All()))
			require.Equal(t, len(wanted[i]), snapshot.Len())
		}
	})
}

func TestChangeableSetIsNotCopiedPerRequest(t *testing.T) {
	set := balancer.NewChangeableSet(func(balancer.Snapshot[int]) {})
	for i := range 10_000 {
		set.Apply(balancer.ChangeRequest[int]{Kind: balancer.Add, Value: i})
	}
	allocations := testing.AllocsPerRun(30_000, func() {
		set.Apply(balancer.ChangeRequest[int]{Kind: balancer.Remove, Value: 7})
		set.Apply(balancer.ChangeRequest[int]{Kind: balancer.Add, Value: 7})
	})
	assert.LessOrEqual(t, allocations, 1.0, "the new member, and nothing else")
}
