package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

func setMem(m *model.Model, vm model.VM, amount int64) {
	mem, _ := view.FindResource(m, "mem")
	mem.SetConsumption(vm, amount)
}

func TestApplyAndDescribe(t *testing.T) {
	grow := oneSecond(plan.MigrateVM, runner, 0, busy, spare)
	grow.Bandwidth, grow.Post = 1000, []plan.Event{{VM: runner, Resource: "mem", Amount: 4}}
	for description, test := range map[string]struct {
		action plan.Action
		effect func(*model.Model)
	}{
		"boot node#2":                       {oneSecond(plan.BootNode, 0, 0, dark), func(m *model.Model) { m.SetOnline(dark, true) }},
		"shut down node#1":                  {oneSecond(plan.ShutdownNode, 0, 0, spare), func(m *model.Model) { m.SetOnline(spare, false) }},
		"forge vm#3":                        {oneSecond(plan.ForgeVM, newcomer, 0), func(m *model.Model) { m.SetReady(newcomer) }},
		"boot vm#2 on node#1":               {oneSecond(plan.BootVM, waiter, 0, spare), func(m *model.Model) { m.SetRunning(waiter, spare) }},
		"shut down vm#0 on node#0":          {oneSecond(plan.ShutdownVM, runner, 0, busy), func(m *model.Model) { m.SetReady(runner) }},
		"suspend vm#0 on node#0":            {oneSecond(plan.SuspendVM, runner, 0, busy, busy), func(m *model.Model) { m.SetSleeping(runner, busy) }},
		"resume vm#1 from node#0 to node#1": {oneSecond(plan.ResumeVM, dozer, 0, busy, spare), func(m *model.Model) { m.SetRunning(dozer, spare) }},
		"kill vm#2":                         {oneSecond(plan.KillVM, waiter, 0, model.NoNode), func(m *model.Model) { m.Kill(waiter) }},
		"set mem of vm#0 to 7":              {plan.Action{Kind: plan.Allocate, Resource: "mem", Amount: 7}, func(m *model.Model) { setMem(m, runner, 7) }},
		"migrate vm#0 from node#0 to node#1 at 1000 Mbit/s, then set mem to 4": {grow, func(m *model.Model) {
			m.SetRunning(runner, spare)
			setMem(m, runner, 4)
		}},
	} {
		got, want := smallCluster(), smallCluster()
		assert.Equal(t, description, test.action.Describe(got))
		require.NoError(t, test.action.Apply(got), description)
		test.effect(want)
		assert.True(t, want.Equal(got), description)
	}
}

func TestApplyChangesNothingWhenItFails(t *testing.T) {
	grow := plan.Event{VM: runner, Resource: "mem", Amount: 4}
	for want, action := range map[string]plan.Action{
		"cannot migrate vm#0 from node#0 to node#2: node#2 is offline": hooked(oneSecond(plan.MigrateVM, runner, 0, busy, dark), grow),
		"cannot shut down node#0: vm#0 is still running there":         oneSecond(plan.ShutdownNode, 0, 0, busy),
		"cannot boot vm#1 on node#1: vm#1 is sleeping on node#0":       oneSecond(plan.BootVM, dozer, 0, spare),
		"cannot forge vm#-1: the VM's id is negative":                  oneSecond(plan.ForgeVM, -1, 0),
		`cannot set gpu of vm#0 to 0: the model has no resource "gpu"`: {Kind: plan.Allocate, Resource: "gpu"},
		"cannot boot vm#2 on node#1: there is no such kind of event":   hooked(oneSecond(plan.BootVM, waiter, 0, spare), grow, plan.Event{Kind: 9}),
	} {
		m := smallCluster()
		require.EqualError(t, action.Apply(m), want)
		assert.True(t, m.Equal(smallCluster()), want)
	}
}

func TestResultOfAReinstantiation(t *testing.T) {
	p := &plan.Plan{Origin: smallCluster(), Actions: reinstantiation(runner, newcomer)}
	p.Actions[0], p.Actions[2] = p.Actions[2], p.Actions[0]
	m, err := p.Result()
	require.NoError(t, err)
	mem, _ := view.FindResource(m, "mem")
	assert.EqualValues(t, 5, mem.Consumption(newcomer), "the allocation wins, though it is listed before the substitution")
	assert.Equal(t, spare, m.Host(newcomer))
	assert.Equal(t, model.Ready, m.State(runner))
	assert.True(t, plan.Clonable(m)(newcomer))
	assert.True(t, p.Origin.Equal(smallCluster()))

	p.Actions = p.Actions[:2]
	_, err = p.Result()
	assert.EqualError(t, err, "at 1 s: cannot boot vm#3 on node#1: vm#3 is not in the mapping")
}
