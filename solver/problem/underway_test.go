package problem_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func TestAConflictSaysThatTheNodeIsBeingSwitched(t *testing.T) {
	m := model.New()
	n := m.AddNode()
	_, err := solver.Solve(t.Context(), constraint.Instance{
		Model:       m,
		Constraints: []constraint.Constraint{constraint.Online(n)},
		UnderWay:    []plan.Action{{Kind: plan.ShutdownNode, Node: n, End: 4}},
	})
	assert.EqualError(t, err, "no plan exists: online(node#0) contradicts an action under way, which switches node#0")
}
