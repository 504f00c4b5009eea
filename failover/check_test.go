package failover

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// Only a fault of the search could give the checker such restarts.
func TestTheCheckerRefusesRestartsThatAreNotValid(t *testing.T) {
	m, mem := model.New(), view.NewResource("mem", 2, 1)
	m.Attach(mem)
	for range 4 {
		m.AddRunningVM(m.AddNode())
	}
	m.AddRunningVM(3)
	loss := func(vm model.VM, host model.Node) Loss {
		return Loss{Nodes: model.SetOf(m.Host(vm)), Verdict: Survived, Restarts: []Restart{{vm, host}}}
	}
	verify := func(rule constraint.Constraint, losses ...Loss) error {
		inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{rule}}
		timeline, err := inst.Timeline(inst.Baseline())
		require.NoError(t, err)
		c := newChecker(timeline, inst.Constraints)
		for i := range losses {
			if err := c.verify(&losses[i], false); err != nil {
				return err
			}
		}
		return c.verifyLocal(t.Context(), losses)
	}
	for want, err := range map[string]error{
		"node#3 runs out of mem":  verify(constraint.Spread(), loss(0, 3)),
		"node#0 is off":           verify(constraint.Spread(), loss(0, 0)),
		"not of the 2 that need":  verify(constraint.Spread(), loss(3, 0)),
		"they break ban":          verify(constraint.Ban(0, 1), loss(2, 1), loss(0, 1)),
		"they break cordon":       verify(constraint.Cordon(1), loss(0, 1)),
		"they break lonely":       verify(constraint.Lonely(0), loss(0, 1)),
		"they break split":        verify(constraint.Split([]model.VM{0}, []model.VM{1}), loss(0, 1)),
		"they break resourceCapa": verify(constraint.ResourceCapacity("mem", 1, 1), loss(0, 1)),
		// Played in one plan, these two restarts would only trade places.
		"node#0 are not valid: they break discrete spread": verify(constraint.Spread(0, 1), loss(0, 1), loss(1, 0)),
		"node#1 are not valid: they break discrete spread": verify(constraint.Spread(0, 1), loss(0, 2), loss(1, 0)),
	} {
		assert.ErrorContains(t, err, want) //nolint:testifylint // each case stands alone
	}
	require.NoError(t, verify(constraint.Spread(0, 1), loss(0, 2), loss(1, 2)), "only one node is lost at a time")

	// These have more VMs than a loss involves, and are broken on node 3.
	for _, wide := range []constraint.Constraint{constraint.Lonely(0, 2, 3), constraint.Split([]model.VM{0, 2, 3}, []model.VM{1, 4})} {
		require.ErrorContains(t, verify(wide, loss(0, 1)), "they break")
		require.NoError(t, verify(wide, loss(0, 2)))
	}
}
