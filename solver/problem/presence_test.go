package problem_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// lenient is a constraint whose check accepts any plan.
type lenient struct{}

func (lenient) Describe(*model.Model) string { return "lenient" }
func (lenient) Check(*plan.Timeline) error   { return nil }

func TestATermThatNeedsAVMToBootIsNotBlamedForAnotherConflict(t *testing.T) {
	m := model.New()
	first, second, _ := m.AddNode(), m.AddNode(), m.AddNode()
	old, fresh := m.AddRunningVM(first), m.AddReadyVM()
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{
		lenient{}, constraint.Running(fresh), constraint.Root(old), constraint.Offline(first),
	}}
	for name, post := range map[string]func(*problem.Problem){
		"Span":   func(p *problem.Problem) { p.Span(model.SetOf(old, fresh), problem.EachNode(), 2) },
		"Follow": func(p *problem.Problem) { p.Follow(model.SetOf(old), model.SetOf(fresh), problem.EachNode()) },
		"CountByZone": func(p *problem.Problem) {
			counts := p.CountByZone(model.SetOf(old, fresh), problem.EachNode())
			p.Bound(p.Sum(0, counts[first].Times(-1), counts[second].Times(-1)), -2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := solver.Solve(t.Context(), inst, solver.With(inject.Constraint(func(p *problem.Problem, _ lenient) error {
				post(p)
				return nil
			})))
			var infeasible *solver.InfeasibleError
			require.ErrorAs(t, err, &infeasible)
			assert.Equal(t, []int{2, 3}, infeasible.Conflict.Indexes)
		})
	}
}
