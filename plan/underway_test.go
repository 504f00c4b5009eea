package plan_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// starter notes what it is asked to start. It cannot wait for what others have started.
type starter struct{ calls *[]string }

func (s starter) Do(_ context.Context, step plan.Step) error { return s.note("do", step) }

func (s starter) note(verb string, step plan.Step) error {
	*s.calls = append(*s.calls, verb+" "+step.Action.Kind.String())
	return nil
}

type awaiter struct{ starter }

func (a awaiter) Await(_ context.Context, step plan.Step) error { return a.note("await", step) }

func TestRunOnlyWaitsForAnActionUnderWay(t *testing.T) {
	m := model.New()
	old, booting := m.AddNode(), m.AddOfflineNode()
	vm := m.AddRunningVM(old)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.BootNode, Node: booting, End: 9, UnderWay: true},
		{Kind: plan.MigrateVM, VM: vm, From: old, To: booting, Start: 9, End: 10},
	}}
	var calls []string
	_, err := plan.Run(t.Context(), p, starter{&calls})
	require.ErrorContains(t, err, "under way")
	assert.Empty(t, calls)

	reached, err := plan.Run(t.Context(), p, awaiter{starter{&calls}})
	require.NoError(t, err)
	assert.Equal(t, []string{"await bootNode", "do migrateVM"}, calls)
	assert.Equal(t, booting, reached.Host(vm))
}
