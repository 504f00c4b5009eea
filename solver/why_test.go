package solver_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/solver/solvertest"
)

func whys(p *plan.Plan) (sentences []string) {
	for i := range p.Actions {
		sentences = append(sentences, p.Why(i))
	}
	return sentences
}

func TestReasonsNameWhatTheUserNamed(t *testing.T) {
	for want, ask := range map[string]func(*site) constraint.Instance{
		"[required by offline(n1) required by offline(n1)]": func(s *site) constraint.Instance {
			s.vm("web", 1, 1)
			return s.with(constraint.Offline(s.n[1]))
		},
		"[relieves an overload of mem]": func(s *site) constraint.Instance {
			s.replicas(2, 1, 6)
			return s.with()
		},
		"[makes room for db required by running(db)]": func(s *site) constraint.Instance {
			s.vm("web", 1, 4)
			db := s.vm("db", 0, 8)
			return s.with(constraint.Running(db), constraint.Fence(db, s.n[1]))
		},
		"[serves soft(2, spread(a, b))]": func(s *site) constraint.Instance {
			return s.with(constraint.Soft(2, constraint.Spread(s.vm("a", 1, 1), s.vm("b", 1, 1))))
		},
		"[lowers the imbalance]": func(s *site) constraint.Instance {
			s.replicas(2, 1, 4)
			return s.balancing(nil)
		},
		"[gives web a host required by drain(n1)]": func(s *site) constraint.Instance {
			s.vm("web", 1, 1)
			s.SetOnline(s.n[2], false)
			return s.with(constraint.Drain(s.n[1]))
		},
		"[lets n2 shut down lowers the number of online nodes]": func(s *site) constraint.Instance {
			s.replicas(2, 1, 1)
			s.vm("web", 2, 1)
			return constraint.Instance{Model: s.Model, Objective: constraint.MinimizeOnlineNodes{}}
		},
	} {
		assert.Equal(t, want, fmt.Sprint(whys(solve(t, ask(newSite(10, 10))).Plan)))
	}
}

// Tiny instances, whose plans are optimal, have their reasons checked by solvertest.
func TestReasonsAreTrueOfLargerPlans(t *testing.T) {
	for seed := range uint64(60) {
		inst, _ := planted.Instance(seed, 6+int(seed%20), 0)
		result, err := solver.Solve(t.Context(), inst, solver.StepLimit(200))
		require.NoError(t, err, "seed %d", seed)
		require.NoError(t, solvertest.CheckReasons(inst, result.Plan), "seed %d", seed)
	}
}

// awaiting is a driver that notes what it is asked.
type awaiting struct{ calls chan string }

func (d awaiting) Do(_ context.Context, step plan.Step) error {
	d.calls <- fmt.Sprint("do ", step.Action.VM)
	return nil
}

func (d awaiting) Await(_ context.Context, step plan.Step) error {
	d.calls <- fmt.Sprint("await ", step.Action.VM)
	return nil
}

func TestAPlanWaitsForWhatIsUnderWay(t *testing.T) {
	s := newSite(10, 10)
	mover, fresh := s.vm("mover", 1, 6), s.vm("fresh", 0, 6)
	inst := s.with(constraint.Running(fresh))
	inst.UnderWay = []plan.Action{{Kind: plan.MigrateVM, VM: mover, From: s.n[1], To: s.n[2], End: 7}}

	// n2 looks empty, and n1 has the room only once the migration is over.
	p := solve(t, inst).Plan
	assert.Equal(t, "0-7 migrate mover from n1 to n2\n7-8 boot fresh on n1\n", p.String())
	assert.Equal(t, []string{"already under way", "required by running(fresh)"}, whys(p))

	driver := awaiting{make(chan string, 2)}
	_, err := plan.Run(t.Context(), p, plan.DriverFunc(driver.Do))
	require.ErrorContains(t, err, "the driver cannot wait for it")
	_, err = plan.Run(t.Context(), p, driver)
	require.NoError(t, err)
	assert.Equal(t, []string{"await 0", "do 1"}, []string{<-driver.calls, <-driver.calls})

	require.ErrorContains(t, constraint.Verify(inst, p.Only([]int{1})), "1 actions are under way")
	inst.Constraints = []constraint.Constraint{constraint.Drain(s.n[2])}
	assert.Contains(t, conflictOf(t, inst).String(), "under way")
	inst.Constraints = []constraint.Constraint{constraint.Cordon(s.n[2])}
	assert.Len(t, solve(t, inst).Plan.Actions, 1)
}

func TestActionsUnderWayMustSuitTheModel(t *testing.T) {
	s := newSite(10, 10)
	vm := s.vm("web", 1, 2)
	move := plan.Action{Kind: plan.MigrateVM, VM: vm, From: s.n[1], To: s.n[2], End: 1}
	changed := func(change func(*plan.Action)) []plan.Action {
		a := move
		change(&a)
		return []plan.Action{a}
	}
	for want, actions := range map[string][]plan.Action{
		"its Start must be 0":      changed(func(a *plan.Action) { a.Start, a.End = 1, 2 }),
		"seconds that it has left": changed(func(a *plan.Action) { a.End = 0 }),
		"web is running on n1":     changed(func(a *plan.Action) { a.From, a.To = a.To, a.From }),
		"the model lacks node#9":   changed(func(a *plan.Action) { a.To = model.Node(9) }),
		"cannot be under way":      changed(func(a *plan.Action) { a.Kind = plan.Allocate }),
		"overlaps another action":  {move, move},
	} {
		inst := s.with()
		inst.UnderWay = actions
		err := inst.Validate()
		require.ErrorIs(t, err, constraint.ErrUnderWay)
		assert.ErrorContains(t, err, want)
	}
}
