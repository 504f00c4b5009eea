package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func TestWaves(t *testing.T) {
	m := model.New()
	a, b, c := m.AddNode(), m.AddNode(), m.AddNode()
	vm := m.AddRunningVM(a)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.MigrateVM, Start: 0, End: 2, VM: vm, From: a, To: c},
		{Kind: plan.MaintainNode, Start: 2, End: 5, Node: a},
		{Kind: plan.MaintainNode, Start: 5, End: 8, Node: b},
		{Kind: plan.MigrateVM, Start: 8, End: 10, VM: vm, From: c, To: a},
	}}
	assert.True(t, p.Maintains())
	assert.Equal(t, []plan.Wave{
		{First: 0, Maintenance: 1, End: 2, Start: 0},
		{First: 2, Maintenance: 2, End: 3, Start: 5},
		{First: 3, Maintenance: 4, End: 4, Start: 8},
	}, p.Waves())

	after, err := p.Result()
	require.NoError(t, err)
	assert.True(t, after.SameMapping(m), "each node is back")
	_, err = plan.NewTimeline(p)
	require.ErrorContains(t, err, "a timeline for each of its Waves")
	require.ErrorContains(t, p.Actions[1].Apply(m), "cannot maintain node#0: vm#0 is still running there")
}
