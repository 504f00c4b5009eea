package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func TestFailRestartsWhatShouldRun(t *testing.T) {
	down, restart := constraint.Offline(n2), constraint.Running(c)
	suspend := plan.Action{Kind: plan.SuspendVM, VM: c, From: n2, To: n2, End: 1}
	for name, test := range map[string]struct {
		given           rules
		underWay, going actions
		local           bool
		want            rules
	}{
		"running":        {want: rules{down, restart}},
		"asked to stop":  {given: rules{constraint.Ready(c)}, want: rules{constraint.Ready(c), down}},
		"local":          {local: true, want: rules{down}},
		"being killed":   {underWay: actions{act(plan.KillVM, c, n2, 0)}, want: rules{down}},
		"shutting down":  {underWay: actions{act(plan.ShutdownVM, c, n2, 0)}, want: rules{down}},
		"falling asleep": {underWay: actions{suspend}, want: rules{down}},
		"leaving":        {underWay: actions{migrate(c, n2, n3, 0)}, want: rules{down, restart}},
		"arriving":       {underWay: actions{migrate(a, n0, n2, 0)}, want: rules{down, restart}},
		"booting":        {underWay: actions{act(plan.BootVM, idle, n2, 0)}, want: rules{constraint.Running(idle), down, restart}},
		"waking":         {underWay: actions{wake(n3)}, want: rules{constraint.Running(asleep), down, restart}},
		"elsewhere":      {underWay: actions{migrate(a, n0, n3, 0)}, going: actions{migrate(a, n0, n3, 0)}, want: rules{down, restart}},
	} {
		t.Run(name, func(t *testing.T) {
			before := instance{Model: cluster(t), Constraints: test.given, UnderWay: test.underWay}
			before.Model.VMAttributes().Set(c, "local", model.Bool(test.local))
			after := before.Fail(n2)
			require.NoError(t, after.Validate())
			assert.Equal(t, test.want, after.Constraints)
			assert.Equal(t, test.going, after.UnderWay)
			assert.False(t, after.Model.Online(n2))
			assert.Equal(t, model.Ready, after.Model.State(asleep))
			assert.Equal(t, n2, before.Model.Host(c), "the instance that it was called on is unchanged")
		})
	}
}
