package stack_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/stack"
)

const mostInstances = 8

// best tries every order of single moves to machines that allowed accepts. It
// returns the fewest migrations and, with those, the fewest homeless instances
// that went to a rack that lacks their image; or nil if they cannot all find a home.
func (n *naive) best(instances []stack.Instance, homeless func(stack.Instance) bool,
	allowed func(stack.Instance, stack.Machine) bool,
) (cost []int) {
	machines := n.hardware.Machines
	free := map[string]stack.Resources{}
	for _, m := range machines {
		free[m.Name] = n.free(m)
	}
	waiting := 0
	for _, in := range instances {
		waiting += count(homeless(in))
	}
	seen := map[[mostInstances]int]bool{}
	// moved has, for each instance that has moved, 1 + the index of its new machine.
	var explore func(moved [mostInstances]int, waiting, migrations, misses int)
	explore = func(moved [mostInstances]int, waiting, migrations, misses int) {
		if seen[moved] || cost != nil && slices.Compare([]int{migrations, misses}, cost) >= 0 {
			return
		}
		if seen[moved] = true; waiting == 0 {
			cost = []int{migrations, misses}
			return
		}
		for i, in := range instances {
			need := n.flavors[in.Flavor].Resources
			for j, m := range machines {
				from, to := free[in.Machine], free[m.Name]
				if moved[i] != 0 || m.Name == in.Machine || !allowed(in, m) || isNegative(minus(to, need)) {
					continue
				}
				next := moved
				next[i] = 1 + j
				free[in.Machine], free[m.Name] = minus(from, minus(stack.Resources{}, need)), minus(to, need)
				explore(next, waiting-count(homeless(in)), migrations+count(in.Machine != ""),
					misses+count(homeless(in) && !slices.Contains(n.cached[m.Rack], in.Image)))
				free[in.Machine], free[m.Name] = from, to
			}
		}
	}
	explore([mostInstances]int{}, waiting, 0, 0)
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
	for range rapid.IntRange(3, mostInstances-1).Draw(t, "creates") {
		w.createBoth(t)
	}
	for range rapid.IntRange(0, 2).Draw(t, "deletes") {
		w.deleteBoth(t)
	}
	return w
}

// checkChange holds a change, or its refusal, against the best plan.
func (w *twins) checkChange(t *rapid.T, change *stack.Change, err error, instances []stack.Instance,
	homeless func(stack.Instance) bool, allowed func(stack.Instance, stack.Machine) bool,
) {
	w.check(t) // planning changes nothing
	best := w.best(instances, homeless, allowed)
	if best == nil && err != nil {
		return
	}
	require.NoError(t, err)
	require.NoError(t, w.cloud.Apply(change))
	reloaded(t, w.cloud) // which refuses an overloaded machine

	require.Len(t, w.cloud.Instances(), len(instances))
	misses := 0
	for i, after := range w.cloud.Instances() {
		require.Equal(t, instances[i].Name, after.Name)
		require.True(t, allowed(instances[i], machine(after.Machine, after.Rack, stack.Resources{})))
		misses += count(homeless(instances[i]) && !slices.Contains(w.cached[after.Rack], after.Image))
	}
	require.True(t, change.Fewest)
	if best != nil { // or else the plan has a stop-over
		got := []int{int(change.Migrations()), misses}
		require.Equal(t, best, got)
	}
}

func TestDrainMatchesExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawCrowdedTwins(t)
		target := rapid.SampledFrom(w.hardware.Machines).Draw(t, "target")
		d := rapid.SampledFrom([]stack.Drain{{Rack: target.Rack}, {Machine: target.Name}}).Draw(t, "drain")
		leaves := func(m stack.Machine) bool { return m.Rack == d.Rack || m.Name == d.Machine }

		change, err := w.cloud.PlanDrain(context.Background(), d)
		if err != nil {
			require.ErrorAs(t, err, new(*solver.InfeasibleError))
		}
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

func TestManyEvacueesFillTheRacksThatCacheTheirImage(t *testing.T) {
	c := cloudOf(t, `3
		old 10
		cold 5
		warm 10
		3
		o old 10.0.0.1 100 100 100
		c cold 10.0.0.2 100 100 100
		w warm 10.0.0.3 41 41 41`, "1\ni 1 /i", "1\nf 1 1 1")
	for i := range 101 { // the last one warms the cache that has the most space
		_, err := c.Create(stack.Request{Name: fmt.Sprint("vm", i), Image: "i", Flavor: "f"})
		require.NoError(t, err)
	}
	change, err := c.PlanDrain(t.Context(), stack.Drain{Rack: "old"})
	require.NoError(t, err)
	require.NoError(t, c.Apply(change))

	byRack := map[string]int{}
	for _, in := range c.Instances() {
		byRack[in.Rack]++
	}
	assert.Equal(t, map[string]int{"warm": 41, "cold": 60}, byRack)
}

func TestDrainStopsOverToSwapTwoInstances(t *testing.T) {
	// The evacuee fits only on a, and only once the instances of a and b have
	// swapped. Neither has room for both, so one must wait on the machine that leaves.
	c := cloudOf(t, "3\na 10.0.0.1 10 9 9\nb 10.0.0.2 6 9 9\nold 10.0.0.3 13 9 9", "1\ni /i", "2\nsix 6 1 1\nfive 5 1 1")
	for i, flavor := range []string{"six", "five", "five"} {
		_, err := c.Create(stack.Request{Name: fmt.Sprint("vm", i), Image: "i", Flavor: flavor})
		require.NoError(t, err)
	}
	change, err := c.PlanDrain(t.Context(), stack.Drain{Machine: "old"})
	require.NoError(t, err)
	assert.EqualValues(t, 4, change.Migrations())
	require.NoError(t, c.Apply(change))

	var hosts []string
	for _, in := range c.Instances() {
		hosts = append(hosts, in.Machine)
	}
	assert.Equal(t, []string{"b", "a", "a"}, hosts)
}
