package constraint_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

type instance = constraint.Instance

func mem(inst *instance) *view.Resource {
	resource, _ := view.FindResource(inst.Model, "mem")
	return resource
}

func with(constraints ...constraint.Constraint) func(*instance) {
	return func(inst *instance) { inst.Constraints = constraints }
}

func resized(action plan.Action, pre, post int64) plan.Action {
	action.Pre = []plan.Event{{VM: action.VM, Resource: "mem", Amount: pre}}
	action.Post = []plan.Event{{VM: action.VM, Resource: "mem", Amount: post}}
	return action
}

func TestVerify(t *testing.T) {
	fillN1 := func(inst *instance) { mem(inst).SetCapacity(n1, 2) }
	overloadN2 := func(inst *instance) {
		inst.Model.SetRunning(idle, n2)
		mem(inst).SetCapacity(n2, 3)
		mem(inst).SetConsumption(a, 1)
		mem(inst).SetConsumption(b, 0)
	}
	for name, test := range map[string]struct {
		setUp   func(*instance)
		actions actions
		want    string
	}{
		"nothing to do":          {with(), nil, ""},
		"room freed, then taken": {fillN1, follow(), ""},
		"room taken early":       {fillN1, overtake(), "n1 holds 4 of mem at 0 s, and has room for 2"},
		"overload left":          {overloadN2, nil, "n2 holds 4 of mem at the end, and has room for 3"},
		"overload repaired":      {overloadN2, actions{migrate(c, n2, n3, 0), migrate(a, n0, n2, 1)}, ""},
		"arrival at an overload": {overloadN2, actions{migrate(c, n2, n3, 1), migrate(a, n0, n2, 0)}, "n2 holds 5 of mem at 0 s, and has room for 3"},
		"nothing added to it":    {overloadN2, actions{migrate(c, n2, n3, 1), migrate(b, n1, n2, 0)}, ""},
		"shrunk before landing":  {with(constraint.Preserve(a, "mem", 1)), actions{resized(migrate(a, n0, n1, 0), 1, 1)}, ""},
		"shrunk after landing": {with(constraint.Preserve(a, "mem", 1)),
			actions{resized(migrate(a, n0, n1, 0), 3, 1)}, "n1 holds 5 of mem at 0 s, and has room for 4"},
		"growth is reserved": {with(constraint.Preserve(a, "mem", 3)),
			actions{resized(migrate(a, n0, n1, 0), 2, 3), migrate(b, n1, n3, 0)}, "n1 holds 5 of mem at 0 s, and has room for 4"},
		"the largest preserve": {with(constraint.Preserve(a, "mem", 1), constraint.Preserve(a, "mem", 3)), actions{allocate(a, n0, 3, 0)}, ""},
		"preserve shrinks":     {with(constraint.Preserve(a, "mem", 1)), nil, "preserve(a, mem, 1) is broken: a has 2 of mem at the end"},
		"resized unasked":      {with(), actions{allocate(a, n0, 3, 0)}, "a goes from 2 to 3 of mem, and no constraint asks for that"},
		"stopped unasked":      {with(), actions{act(plan.ShutdownVM, a, n0, 0)}, "a ends up ready, and no constraint asks for that"},
		"the smallest overbook": {with(constraint.Overbook(n0, "mem", 2), constraint.Overbook(n0, "mem", 1.25), constraint.Preserve(a, "mem", 6)),
			actions{allocate(a, n0, 6, 0)}, "n0 holds 6 of mem at 0 s, and has room for 5"},
		"wrong duration": {func(inst *instance) { inst.Model.VMAttributes().Set(a, "migrate", model.Int(4)) },
			stopOver()[:1], "at 0 s, migrate a from n0 to n3: it takes 4 s, not 1 s"},
		"a copy boots like the original": {func(inst *instance) { inst.Model.VMAttributes().Set(a, "boot", model.Int(4)) },
			recreate(), "at 1 s, boot vm#5 on n3, in place of a: it takes 4 s, not 1 s"},
		"the caller's durations": {func(inst *instance) { inst.Durations = plan.Durations{plan.BootNode: plan.Constant(9)} },
			actions{act(plan.BootNode, 0, off, 0)}, "at 0 s, boot off: it takes 9 s, not 1 s"},
		"too long": {func(inst *instance) { inst.MaxEnd = 1 },
			follow(), "at 1 s, migrate a from n0 to n1: it ends at 2 s, past the limit of 1 s"},
		"a stop-over": {func(inst *instance) { inst.StopOvers = true }, stopOver(), ""},
		"no stop-overs": {with(), stopOver(),
			"at 2 s, migrate a from n3 to n1: the VM moves a second time, and stop-overs are not allowed"},
		"two stop-overs": {func(inst *instance) { inst.StopOvers = true }, append(stopOver(), migrate(a, n1, n0, 3)),
			"at 3 s, migrate a from n1 to n0: the VM moves a third time, and may stop over only once"},
		"balance powers nothing": {func(inst *instance) { inst.Objective = constraint.Balance{Resources: []string{"mem"}} },
			actions{act(plan.BootNode, 0, off, 0)}, "at 0 s, boot off: no constraint asks for it, and balancing powers no node on or off"},
	} {
		t.Run(name, func(t *testing.T) {
			inst := instance{Model: cluster(t)}
			test.setUp(&inst)
			require.NoError(t, inst.Validate())
			requireError(t, test.want, constraint.Verify(inst, &plan.Plan{Origin: inst.Model, Actions: test.actions}))
		})
	}
}

func TestViolationTellsWhichConstraint(t *testing.T) {
	inst := instance{Model: cluster(t), Constraints: rules{constraint.Root(c), constraint.Root(b)}}
	var violation *constraint.Violation
	require.ErrorAs(t, constraint.Verify(inst, &plan.Plan{Actions: follow()}), &violation)
	assert.Equal(t, 1, violation.Constraint)

	stale := inst.Model.Clone()
	stale.SetRunning(c, n3)
	require.ErrorAs(t, constraint.Verify(inst, &plan.Plan{Origin: stale}), &violation)
	assert.Equal(t, -1, violation.Constraint)
	assert.EqualError(t, violation, "the plan starts from other nodes, VMs or hosts than the instance has")
}

// networked joins n0, n1 and n2 to a switch; a and b take 9 s at 1000 Mbit/s.
func networked(t *testing.T, link, fabric int64) instance {
	m, network := cluster(t), view.NewNetwork()
	hub := network.AddSwitch(fabric)
	for _, n := range (nodes{n0, n1, n2}) {
		network.Connect(hub, n, link)
	}
	m.Attach(network)
	m.VMAttributes().Set(a, "memUsed", model.Int(1000))
	m.VMAttributes().Set(b, "memUsed", model.Int(1000))
	return instance{Model: m}
}

func transfer(vm model.VM, from, to model.Node, start, seconds int, bandwidth int64) plan.Action {
	action := migrate(vm, from, to, start)
	action.End, action.Bandwidth = start+seconds, bandwidth
	return action
}

func TestVerifyNetwork(t *testing.T) {
	swap := actions{transfer(a, n0, n1, 0, 9, 1000), transfer(b, n1, n0, 0, 9, 1000)}
	for name, test := range map[string]struct {
		link, fabric int64
		actions      actions
		want         string
	}{
		"full duplex":   {1000, -1, swap, ""},
		"a full switch": {1000, 1500, swap, "switch 0 carries 2000 Mbit/s at 0 s, and has room for 1500"},
		"unlimited":     {-1, -1, actions{migrate(c, n2, n0, 0)}, ""},
		"a copy":        {1000, -1, recreate(), ""},
		"no route":      {1000, -1, stopOver()[:1], "at 0 s, migrate a from n0 to n3: the network has no such route"},
		"too quick":     {1000, -1, actions{transfer(a, n0, n1, 0, 1, 1000)}, "at 0 s, migrate a from n0 to n1 at 1000 Mbit/s: it takes 9 s, not 1 s"},
		"throttled": {1000, -1, actions{transfer(a, n0, n1, 0, 18, 500)},
			"at 0 s, migrate a from n0 to n1 at 500 Mbit/s: it must take its route's bottleneck, 1000 Mbit/s"},
		"no memUsed": {1000, -1, actions{transfer(c, n2, n1, 0, 9, 1000)},
			"at 0 s, migrate c from n2 to n1 at 1000 Mbit/s: c has no attribute memUsed, which a migration over the network needs"},
		"too slow a link": {9, -1, actions{transfer(a, n0, n1, 0, 9, 9)},
			"at 0 s, migrate a from n0 to n1 at 9 Mbit/s: it never ends, as the VM dirties its memory as fast as it is sent"},
	} {
		t.Run(name, func(t *testing.T) {
			requireError(t, test.want, constraint.Verify(networked(t, test.link, test.fabric), &plan.Plan{Actions: test.actions}))
		})
	}
}

func TestCost(t *testing.T) {
	// The copy's steps leave a gap, and c moves late.
	steps := append(recreate(), migrate(c, n2, n1, 6), allocate(b, n1, 2, 9))
	steps[2].Start, steps[2].End = 4, 5
	steps = append(steps, act(plan.ShutdownNode, 0, n0, 5))
	for _, test := range []struct {
		objective constraint.Objective
		want      constraint.Cost
	}{
		{nil, constraint.Cost{5 + 7 + 6}},
		{constraint.MinimizeMTTRMigrationScheduling{}, constraint.Cost{18}},
		{constraint.MinimizeMigrations{}, constraint.Cost{3 + 1}},
		{constraint.MinimizeOnlineNodes{}, constraint.Cost{3, 18}},
		// Against a mean of a half, one node of three ends full and one empty: a quarter beyond the tolerance.
		{constraint.Balance{Resources: []string{"mem"}, Tolerance: 0.25}, constraint.Cost{2 * (int64(constraint.BalanceScale) / 16 / 3), 18}},
	} {
		inst := instance{Model: cluster(t), Constraints: rules{constraint.Offline(n0)}, Objective: test.objective}
		verdict, err := constraint.Judge(inst, &plan.Plan{Actions: steps})
		require.NoError(t, err)
		assert.Equal(t, test.want, verdict.Cost, "%T", test.objective)
	}
}

func TestWishesCostTheirWeight(t *testing.T) {
	inst := instance{Model: cluster(t), Constraints: rules{
		constraint.Soft(5, constraint.Root(a)), constraint.Soft(7, constraint.Root(c)), constraint.Soft(11, constraint.Root(b)),
	}}
	verdict, err := constraint.Judge(inst, &plan.Plan{Actions: follow()})
	require.NoError(t, err)
	assert.Equal(t, []int{0, 2}, verdict.Broken)
	assert.Equal(t, "(16, 3)", verdict.Cost.String())

	verdict, err = constraint.Judge(inst, &plan.Plan{})
	require.NoError(t, err)
	assert.Equal(t, constraint.Cost{0, 0}, verdict.Cost)
}

func TestSyncTakesTheStartOfAPostCopy(t *testing.T) {
	inst := instance{Model: cluster(t), Constraints: rules{constraint.Sync(a, b)}}
	inst.Model.VMAttributes().Set(a, "postCopy", model.Bool(true))
	require.NoError(t, constraint.Verify(inst, &plan.Plan{Actions: follow()}))
	require.Error(t, constraint.Verify(inst, &plan.Plan{Actions: overtake()}))
}

func TestDeadlineSeconds(t *testing.T) {
	now := time.Date(2026, time.March, 1, 13, 0, 0, 0, time.FixedZone("east", 7200))
	for timestamp, want := range map[string]int{
		"+00:00:00": 0, "+12:00:00": 43200, "+24:00:01": 86401, "+0:90:0": 5400,
		"13:00:00": 0, "13:01:30": 90, "12:59:59": 86399, "01:00:00": 43200,
	} {
		got, err := constraint.Deadline(a, timestamp).Seconds(now)
		require.NoError(t, err, timestamp)
		assert.Equal(t, want, got, timestamp)
	}
	for _, timestamp := range []string{"", "soon", "+10", "+00:10", "24:00:00", "12:60:00", "+-1:00:00", "1:2:3:4", "+99999999999999999999:00:00"} {
		_, err := constraint.Deadline(a, timestamp).Seconds(now)
		assert.ErrorContains(t, err, "is neither an offset", timestamp)
	}
}

func TestAfterFollowsACopy(t *testing.T) {
	inst := instance{Model: cluster(t), Constraints: rules{constraint.Running(a), constraint.Soft(2, constraint.Spread(a, b))}}
	after, err := inst.After(&plan.Plan{Actions: recreate()})
	require.NoError(t, err)
	assert.Equal(t, constraint.Running(fresh), after.Constraints[0])
	assert.Equal(t, "soft(2, spread(b, a))", after.Constraints[1].Describe(after.Model), "the name goes to the copy")
	assert.Equal(t, model.Ready, after.Model.State(a))
	assert.Equal(t, constraint.Running(a), inst.Constraints[0])
}
