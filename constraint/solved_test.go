package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func TestTheSolversPlansStayValidWhateverTheDurations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := validScenario(t)
		s.demandTheOutcome()
		result, err := solver.Solve(t.Context(), s.inst)
		require.NoError(t, err, "this plan is valid:\n%s", s.plan)
		s.plan = result.Plan
		for range 10 {
			require.NoError(t, s.replay(s.plan.Dependencies), "%s%v", s.plan, s.plan.Dependencies)
		}
	})
}

// demandTheOutcome fences most VMs to where the plan leaves them, so that a solver has work to do.
func (s *scenario) demandTheOutcome() {
	timeline, err := s.inst.Timeline(s.plan)
	require.NoError(s, err)
	for _, vm := range s.vms {
		var arrivals []model.Node
		for stay := range timeline.Stays(vm) {
			if stay.From != plan.Before {
				arrivals = append(arrivals, stay.Node)
			}
		}
		if len(arrivals) > 0 && !s.oneIn(4) {
			s.add(constraint.Fence(vm, arrivals...))
		}
	}
}
