package stack_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/stack"
)

// best tries every placement of instances on the machines that allowed accepts.
// It returns the fewest moves, and with those the fewest instances that had to
// find a machine and went to a rack that lacks their image. It ignores the
// order of moves, so a plan may take more.
func (n *naive) best(instances []stack.Instance, homeless func(stack.Instance) bool,
	allowed func(stack.Instance, stack.Machine) bool,
) (cost []int) {
	machines := slices.Clone(n.hardware.Machines)
	var place func(rest []stack.Instance, moves, misses int)
	place = func(rest []stack.Instance, moves, misses int) {
		if cost != nil && slices.Compare([]int{moves, misses}, cost) >= 0 {
			return
		}
		if len(rest) == 0 {
			cost = []int{moves, misses}
			return
		}
		in := rest[0]
		for i, m := range machines {
			left := minus(m.Resources, n.flavors[in.Flavor].Resources)
			if !allowed(in, m) || isNegative(left) {
				continue
			}
			machines[i].Resources = left
			place(rest[1:], moves+count(in.Machine != "" && in.Machine != m.Name),
				misses+count(homeless(in) && !slices.Contains(n.cached[m.Rack], in.Image)))
			machines[i] = m
		}
	}
	place(instances, 0, 0)
	return cost
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func drawCrowdedTwins(t *rapid.T) *twins {
	w := drawTwins(t, 4)
	for range rapid.IntRange(3, 9).Draw(t, "creates") {
		w.createBoth(t)
	}
	for range rapid.IntRange(0, 2).Draw(t, "deletes") {
		w.deleteBoth(t)
	}
	return w
}

// checkChange holds a change, or its refusal, against the best placement.
func (w *twins) checkChange(t *rapid.T, change *stack.Change, err error, instances []stack.Instance,
	homeless func(stack.Instance) bool, allowed func(stack.Instance, stack.Machine) bool,
) {
	w.check(t) // planning changes nothing
	best := w.best(instances, homeless, allowed)
	if best == nil {
		require.Error(t, err)
		return
	}
	if why, ok := errors.AsType[*solver.InfeasibleError](err); ok && why.Conflict.Deadlock {
		return
	}
	require.NoError(t, err)
	require.NoError(t, w.cloud.Apply(change))
	reloaded(t, w.cloud) // which refuses an overloaded machine

	require.Len(t, w.cloud.Instances(), len(instances))
	misses, forced := 0, 0
	for i, after := range w.cloud.Instances() {
		require.Equal(t, instances[i].Name, after.Name)
		require.True(t, allowed(instances[i], machine(after.Machine, after.Rack, stack.Resources{})))
		misses += count(homeless(instances[i]) && !slices.Contains(w.cached[after.Rack], after.Image))
		forced += count(homeless(instances[i]) && instances[i].Machine != "")
	}
	require.True(t, change.Fewest)
	if best[0] <= forced+1 { // with one bystander at most, the moves can always be ordered
		require.Equal(t, best, []int{int(change.Migrations()), misses})
	}
}

func TestDrainMatchesExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawCrowdedTwins(t)
		target := rapid.SampledFrom(w.hardware.Machines).Draw(t, "target")
		d := rapid.SampledFrom([]stack.Drain{{Rack: target.Rack}, {Machine: target.Name}}).Draw(t, "drain")
		leaves := func(m stack.Machine) bool { return m.Rack == d.Rack || m.Name == d.Machine }

		change, err := w.cloud.PlanDrain(context.Background(), d)
		w.checkChange(t, change, err, w.instances,
			func(in stack.Instance) bool { return in.Rack == d.Rack || in.Machine == d.Machine },
			func(_ stack.Instance, m stack.Machine) bool { return !leaves(m) })
		if err == nil {
			require.Equal(t, slices.DeleteFunc(w.hardware.Machines, leaves), w.cloud.Hardware().Machines)
		}
	})
}

func TestRoomMatchesExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawCrowdedTwins(t)
		r := w.drawRequest(t)
		isNew := func(in stack.Instance) bool { return in.Name == r.Name }
		admits := map[string]bool{}
		for _, rack := range w.hardware.Racks {
			admits[rack.Name] = rack.CacheMB >= w.images[r.Image].SizeMB
		}

		change, err := w.cloud.PlanRoom(context.Background(), r)
		if err != nil {
			require.ErrorIs(t, err, stack.ErrNotEnough)
		}
		instances := append(slices.Clone(w.instances), stack.Instance{Name: r.Name, Image: r.Image, Flavor: r.Flavor})
		w.checkChange(t, change, err, instances, isNew,
			func(in stack.Instance, m stack.Machine) bool { return !isNew(in) || admits[m.Rack] })
	})
}

func TestApplyRefusesAStalePlan(t *testing.T) {
	c := smallCloud(t)
	change, err := c.PlanDrain(t.Context(), stack.Drain{Rack: "west"})
	require.NoError(t, err)
	require.ErrorContains(t, smallCloud(t).Apply(change), "not made for the cloud as it is now")

	require.NoError(t, c.Delete("web"))
	before := snapshotOf(c)
	require.ErrorContains(t, c.Apply(change), "not made for the cloud as it is now")
	assert.Equal(t, before, snapshotOf(c))
}
