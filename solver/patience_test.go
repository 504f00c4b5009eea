package solver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func TestPatience(t *testing.T) {
	// The VMs must trade full nodes, which no count refutes.
	m := model.New()
	m.Attach(view.NewResource("mem", 1, 1))
	var ring []constraint.Constraint
	const nodes = 40
	for i := range model.Node(nodes) {
		ring = append(ring, constraint.Ban(m.AddRunningVM(m.AddNode()), i))
	}
	inst := constraint.Instance{Model: m, Constraints: ring}
	_, err := solver.Solve(t.Context(), inst, solver.Patience(1))
	var undecided *solver.UndecidedError
	require.ErrorAs(t, err, &undecided)
	assert.Equal(t, 1, undecided.Steps)

	for range nodes {
		m.AddNode()
	}
	want, err := solver.Solve(t.Context(), inst)
	require.NoError(t, err)
	got, err := solver.Solve(t.Context(), inst, solver.Patience(1))
	require.NoError(t, err)
	assert.Equal(t, want.Plan.Actions, got.Plan.Actions)
}
