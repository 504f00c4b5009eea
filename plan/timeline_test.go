package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// The elements of smallCluster.
const (
	busy, spare, dark               model.Node = 0, 1, 2
	runner, dozer, waiter, newcomer model.VM   = 0, 1, 2, 3
)

// smallCluster has a VM running and one asleep on busy, and one that is ready.
func smallCluster() *model.Model {
	m := model.New()
	m.AddRunningVM(m.AddNode())
	m.AddSleepingVM(busy)
	m.AddReadyVM()
	m.AddNode()
	m.AddOfflineNode()
	m.Attach(view.NewResource("mem", 8, 2))
	m.VMAttributes().Set(runner, "clone", model.Bool(true))
	m.VMAttributes().Set(runner, "template", model.String("debian"))
	return m
}

// oneSecond returns an action on a node, or from one to another.
func oneSecond(kind plan.Kind, vm model.VM, start int, nodes ...model.Node) plan.Action {
	a := plan.Action{Kind: kind, VM: vm, Start: start, End: start + 1}
	if len(nodes) == 2 {
		a.From, a.To = nodes[0], nodes[1]
	} else if len(nodes) == 1 {
		a.Node = nodes[0]
	}
	return a
}

func hooked(a plan.Action, pre ...plan.Event) plan.Action {
	a.Pre = pre
	return a
}

func reinstantiation(old, fresh model.VM) []plan.Action {
	return []plan.Action{
		oneSecond(plan.ForgeVM, fresh, 0),
		hooked(oneSecond(plan.BootVM, fresh, 1, spare),
			plan.Event{VM: fresh, Resource: "mem", Amount: 5}, plan.Event{Kind: plan.SubstituteEvent, VM: old, NewVM: fresh}),
		oneSecond(plan.ShutdownVM, old, 2, busy),
	}
}

func TestTimelineFollowsAReinstantiatedVM(t *testing.T) {
	steps := append(reinstantiation(runner, newcomer), oneSecond(plan.BootNode, 0, 4, dark))
	timeline, err := plan.NewTimeline(&plan.Plan{Origin: smallCluster(), Actions: steps})
	require.NoError(t, err)

	stays := []plan.Stay{
		{VM: runner, Node: busy, From: plan.Before, Until: 3, Arrival: plan.NoAction, Departure: 2},
		{VM: runner, Node: spare, From: 1, Until: plan.Forever, Arrival: 1, Departure: plan.NoAction},
	}
	assert.Equal(t, stays, slices.Collect(timeline.Stays(runner)))
	assert.Equal(t, stays[:1], slices.Collect(timeline.StaysOn(busy)))
	assert.Equal(t, stays[1:], slices.Collect(timeline.StaysOn(spare)))
	assert.Equal(t, []model.Node{busy, spare}, slices.Collect(timeline.Hosts(runner)))
	assert.Empty(t, slices.Collect(timeline.Stays(dozer)))
	assert.Equal(t, []model.VM{runner}, slices.Collect(timeline.Touched()))
	assert.Equal(t, newcomer, timeline.Successor(runner))

	span := plan.Span{Start: 1, End: 3, First: 1, Last: 2}
	assert.Equal(t, []plan.Move{{Span: span, VM: runner, From: busy, To: spare, Forge: 0}}, timeline.Moves(runner))
	transition, _ := timeline.Transition(runner)
	assert.Equal(t, span, transition)
	power, _ := timeline.Power(dark)
	assert.Equal(t, timeline.Span(3), power)
	assert.True(t, timeline.Online(dark))

	assert.EqualValues(t, 5, timeline.Consumption("mem", runner))
	assert.Equal(t, []plan.Change{{Time: 3, Amount: -2, Action: 2}}, timeline.Load("mem", busy).Changes())
	assert.EqualValues(t, 5, timeline.Load("mem", spare).Final())
}

func TestTimelineKnowsNothingOfWhatTheModelLacks(t *testing.T) {
	m := smallCluster()
	timeline, err := plan.NewTimeline(&plan.Plan{Origin: m})
	require.NoError(t, err)
	assert.Equal(t, model.Killed, timeline.Final(-5).State)
	assert.False(t, timeline.Online(99))
	assert.Zero(t, timeline.Load("mem", 99).Final())
	assert.Zero(t, timeline.Load("gpu", busy).Final()+timeline.Capacity("gpu", busy)+timeline.Consumption("gpu", runner))

	timeline.SetCapacity("mem", busy, 12)
	assert.EqualValues(t, 12, timeline.Capacity("mem", busy))
	assert.True(t, m.Equal(smallCluster()))
}

func TestTimelineRefusesAnImpossiblePlan(t *testing.T) {
	type actions = []plan.Action
	leave := oneSecond(plan.MigrateVM, runner, 0, busy, spare)
	wake := oneSecond(plan.ResumeVM, dozer, 0, busy, spare)
	halt := oneSecond(plan.ShutdownNode, 0, 1, busy)
	resize := plan.Action{Kind: plan.Allocate, Resource: "mem", Amount: 3}
	for want, steps := range map[string]actions{
		"at -1 s, cannot boot node#2: its times must be between 0 and": {oneSecond(plan.BootNode, 0, -1, dark)},
		"it ends at 1 s, before it starts":                             {{Kind: plan.BootNode, Node: dark, Start: 2, End: 1}},
		"it takes no time":                                             {{Kind: plan.BootNode, Node: dark}},
		"an allocation takes no time":                                  {oneSecond(plan.Allocate, runner, 0)},
		"there is no such kind of action":                              {oneSecond(77, runner, 0)},
		"boot node#1: node#1 is online":                                {oneSecond(plan.BootNode, 0, 0, spare)},
		"boot node#9: the model lacks node#9":                          {oneSecond(plan.BootNode, 0, 0, 9)},
		"the node has another action":                                  {oneSecond(plan.BootNode, 0, 0, dark), oneSecond(plan.ShutdownNode, 0, 1, dark)},
		"vm#1 is still there":                                          {leave, halt},
		"vm#0 is still there":                                          {oneSecond(plan.SuspendVM, runner, 0, busy, busy), wake, halt},
		"node#2 is offline":                                            {oneSecond(plan.BootVM, waiter, 0, dark)},
		"node#2 is not online until 1 s":                               {oneSecond(plan.BootVM, waiter, 0, dark), oneSecond(plan.BootNode, 0, 0, dark)},
		"to node#9: the model lacks node#9":                            {oneSecond(plan.MigrateVM, runner, 0, busy, 9)},
		"vm#0 is running on node#0":                                    {oneSecond(plan.MigrateVM, runner, 0, spare, busy)},
		"it is there already":                                          {oneSecond(plan.MigrateVM, runner, 0, busy, busy)},
		"vm#3 is not in the mapping":                                   {oneSecond(plan.KillVM, newcomer, 0)},
		"a VM sleeps where it ran":                                     {oneSecond(plan.SuspendVM, runner, 0, busy, spare)},
		"it has no attribute template":                                 {oneSecond(plan.ForgeVM, newcomer, 0)},
		"may do so only once":                                          {leave, oneSecond(plan.ShutdownVM, runner, 1, spare)},
		"overlaps another action of the VM: mi":                        {leave, leave},
		"overlaps another action of the VM: se":                        {resize, resize},
		"the VM is ready":                                              {{Kind: plan.Allocate, VM: waiter, Resource: "mem"}},
		`the model has no resource "gpu"`:                              {hooked(leave, plan.Event{Resource: "gpu"})},
		"-3 is not between 0 and":                                      {hooked(leave, plan.Event{Resource: "mem", Amount: -3})},
		"it has an event for another VM, vm#2":                         {hooked(leave, plan.Event{VM: waiter, Resource: "mem"})},
		"can have events":                                              {hooked(halt, plan.Event{Resource: "mem"})},
		"a substitution belongs in":                                    {hooked(leave, plan.Event{Kind: plan.SubstituteEvent})},
		"vm#1 cannot be re-instantiated":                               reinstantiation(dozer, newcomer),
		"the copy of vm#0 needs a new id":                              reinstantiation(runner, waiter),
		"forge vm#3: a re-instantiation must":                          reinstantiation(runner, newcomer)[:2],
		"node#1: a re-instantiation must":                              reinstantiation(runner, newcomer)[1:],
	} {
		_, err := plan.NewTimeline(&plan.Plan{Origin: smallCluster(), Actions: steps})
		assert.ErrorContains(t, err, want)
	}
}
