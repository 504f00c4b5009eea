package solver_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

// probe is a view that is its own injector, and calls hook at each step.
type probe struct {
	id    string
	needs []string
	hook  func(step string)
	amend func(*problem.Draft)
}

func (v *probe) ID() string                  { return v.id }
func (v *probe) Clone() model.View           { return v }
func (v *probe) Equal(other model.View) bool { return v == other }
func (v *probe) Dependencies() []string      { return v.needs }

func (v *probe) call(step string) error {
	if v.hook != nil {
		v.hook(step + " " + v.id)
	}
	return nil
}

func (v *probe) Inject(*problem.Problem) error      { return v.call("inject") }
func (v *probe) BeforeSolve(*problem.Problem) error { return v.call("close") }

func (v *probe) Substitute(old, fresh model.VM) {
	_ = v.call(fmt.Sprintf("substitute %d by %d in", old, fresh)) // it has no way to fail
}

func (v *probe) Amend(d *problem.Draft) error {
	if v.amend != nil {
		v.amend(d)
	}
	return v.call("amend")
}

// scripted is a constraint and an objective that does what its fields say.
type scripted struct {
	inject func(*problem.Problem) error
	check  func(*plan.Timeline) error
	order  func(*plan.Timeline, *plan.Orderings)
	cost   func() constraint.Cost
}

func (scripted) Describe(*model.Model) string          { return "scripted()" }
func (c scripted) Cost(*plan.Timeline) constraint.Cost { return c.cost() }

func (c scripted) Check(t *plan.Timeline) error {
	if c.check == nil {
		return nil
	}
	return c.check(t)
}

func (c scripted) Order(t *plan.Timeline, o *plan.Orderings) {
	if c.order != nil {
		c.order(t, o)
	}
}

func injectScripted(p *problem.Problem, c scripted) error {
	if c.inject == nil {
		return nil
	}
	return c.inject(p)
}

func posting(post func(*problem.Problem)) scripted {
	return scripted{inject: func(p *problem.Problem) error {
		post(p)
		return nil
	}}
}

func withProbes() solver.Option {
	return solver.With(
		inject.View(func(v *probe) *probe { return v }), inject.Constraint(injectScripted), inject.Objective(injectScripted))
}

// eviction has nodes 0 to 2, and VM 0, which must leave node 0.
func eviction(constraints ...constraint.Constraint) constraint.Instance {
	m := model.New()
	vm := m.AddRunningVM(m.AddNode())
	m.AddNode()
	m.AddNode()
	return constraint.Instance{Model: m, Constraints: append([]constraint.Constraint{constraint.Ban(vm, 0)}, constraints...)}
}

func withViews(inst constraint.Instance, views ...model.View) constraint.Instance {
	for _, v := range views {
		inst.Model.Attach(v)
	}
	return inst
}

// clonable makes re-instantiation the quicker way to move VM 0.
func clonable(inst constraint.Instance) constraint.Instance {
	attributes := inst.Model.VMAttributes()
	attributes.Set(0, "clone", model.Bool(true))
	attributes.Set(0, "template", model.String("small"))
	attributes.Set(0, "migrate", model.Int(60))
	return inst
}

func pluginFault(t *testing.T, inst constraint.Instance, options ...solver.Option) *solver.PluginError {
	t.Helper()
	_, err := solver.Solve(t.Context(), inst, options...)
	var fault *solver.PluginError
	require.ErrorAs(t, err, &fault)
	return fault
}

func TestInjectionOrder(t *testing.T) {
	var steps []string
	note := func(step string) { steps = append(steps, step) }
	inst := withViews(clonable(eviction(posting(func(*problem.Problem) { note("constraint") }))),
		&probe{id: "a", needs: []string{"c", "hidden"}, hook: note}, &probe{id: "b", hook: note}, &probe{id: "c", needs: []string{"b"}, hook: note})
	inst.Objective = scripted{
		cost: func() constraint.Cost { return constraint.Cost{3} },
		inject: func(p *problem.Problem) error {
			p.NewLevel().AddEnds()
			note("objective")
			return nil
		},
	}
	hidden := inject.SolverView("hidden", func() *probe { return &probe{id: "hidden", hook: note} })
	_, err := solver.Solve(t.Context(), inst, withProbes(), solver.With(hidden))
	require.NoError(t, err)

	each := func(step string) string { return fmt.Sprintf("%[1]s b, %[1]s c, %[1]s hidden, %[1]s a", step) }
	want := []string{each("inject"), "constraint", each("close"), "objective", each("substitute 0 by 1 in"), each("amend")}
	assert.Equal(t, strings.Join(want, ", "), strings.Join(steps, ", "))
}

func TestFaultyDependenciesAreNamed(t *testing.T) {
	needing := func(id string, needs ...string) model.View { return &probe{id: id, needs: needs} }
	for want, views := range map[string][]model.View{
		"view b: its dependencies form a cycle: b -> c -> b":            {needing("a", "b"), needing("b", "c"), needing("c", "b")},
		"view a: its dependencies form a cycle: a -> a":                 {needing("a", "a")},
		`view b: it depends on the view "racks", which the model lacks`: {needing("a", "b"), needing("b", "racks")},
	} {
		assert.EqualError(t, pluginFault(t, withViews(eviction(), views...), withProbes()), want)
	}
}

func TestATypeWithNoInjectorIsNamed(t *testing.T) {
	objective := eviction()
	objective.Objective = scripted{}
	for _, c := range []struct {
		inst constraint.Instance
		name string
	}{
		{eviction(scripted{}), "solver_test.scripted"},
		{eviction(constraint.Soft(1, scripted{})), "solver_test.scripted"},
		{objective, "solver_test.scripted"},
		{withViews(eviction(), &probe{id: "racks"}), "view racks"},
	} {
		fault := pluginFault(t, c.inst)
		require.ErrorIs(t, fault, inject.ErrNoInjector)
		require.ErrorContains(t, fault, c.name)
	}
}

type notes struct{ *probe }

func (n notes) Clone() model.View { return n }
func (notes) Informative()        {}

func TestAnInformativeViewNeedsNoInjector(t *testing.T) {
	inst := withViews(eviction(), notes{&probe{id: "notes"}}, &probe{id: "reader", needs: []string{"notes"}})
	_, err := solver.Solve(t.Context(), inst, withProbes())
	require.NoError(t, err)
}

func TestABuiltInInjectorCanBeReplaced(t *testing.T) {
	for _, spared := range []model.Node{1, 2} {
		wider := inject.Constraint(func(p *problem.Problem, c constraint.BanRule) error {
			p.Exclude(c.VM, model.SetOf(append([]model.Node{spared}, c.Nodes.Elements()...)...))
			return nil
		})
		result, err := solver.Solve(t.Context(), eviction(), solver.With(wider))
		require.NoError(t, err)
		assert.Equal(t, 3-spared, result.Plan.Actions[0].To)
	}
}

// A mapper is how an injector that replaces a built-in one can still call it.
func TestSolvesCanShareAMapper(t *testing.T) {
	builtIn := inject.NewMapper()
	wrappers := solver.With(
		inject.Constraint(func(p *problem.Problem, c constraint.BanRule) error { return builtIn.Constraint(p, c, false) }),
		inject.Constraint(func(p *problem.Problem, c constraint.FenceRule) error { return builtIn.Constraint(p, c, false) }))
	rules := slices.Repeat([]constraint.Constraint{constraint.Ban(0, 1), constraint.Fence(0, 1, 2)}, 10_000)
	var solves sync.WaitGroup
	for range 4 {
		solves.Go(func() {
			if result, err := solver.Solve(t.Context(), eviction(rules...), wrappers); assert.NoError(t, err) {
				assert.Equal(t, model.Node(2), result.Plan.Actions[0].To)
			}
		})
	}
	solves.Wait()
}

func TestAConstraintFindsViewsByType(t *testing.T) {
	racks := &probe{id: "racks"}
	reader := posting(func(p *problem.Problem) {
		found, _ := problem.FindView[*probe](p, "racks")
		assert.Same(t, racks, found)
		_, ok := problem.FindView[*inject.Resource](p, "racks")
		assert.False(t, ok)
		cpu, err := inject.FindResource(p, "cpu")
		require.NoError(t, err)
		cpu.Dimension.SetCapacity(1, 0)
	})
	result, err := solver.Solve(t.Context(), withViews(eviction(reader), racks, view.NewResource("cpu", 4, 1)), withProbes())
	require.NoError(t, err)
	assert.Equal(t, model.Node(2), result.Plan.Actions[0].To)
}

func TestInjectorsReadTransitions(t *testing.T) {
	var seen []string
	inst := eviction(constraint.Offline(2), posting(func(p *problem.Problem) {
		for vm := range p.VMs() {
			seen = append(seen, fmt.Sprintf("vm %d on %d: %s to %s, keeps %t", vm.ID(), vm.Source(), vm.State(), vm.Next(), vm.Keeps()))
		}
		for node := range p.Nodes() {
			if online, fixed := node.Next(); fixed {
				seen = append(seen, fmt.Sprintf("node %d: online %t to %t", node.ID(), node.WasOnline(), online))
			}
		}
	}), constraint.Running(1))
	inst.Model.AddReadyVM()
	_, err := solver.Solve(t.Context(), inst, withProbes())
	require.NoError(t, err)
	assert.Equal(t, []string{
		"vm 0 on 0: running to running, keeps true", "vm 1 on -1: ready to running, keeps false", "node 2: online true to false",
	}, seen)
}

func TestTheWayToMoveCanBeReplaced(t *testing.T) {
	inst := clonable(eviction())
	result, err := solver.Solve(t.Context(), inst)
	require.NoError(t, err)
	assert.Equal(t, constraint.Cost{3}, result.Cost, "a forge, a boot and a shutdown")

	result, err = solver.Solve(t.Context(), inst, solver.With(inject.Transitions("no copies", func(vm problem.VM) error {
		vm.Forbid(problem.Reinstantiate)
		return nil
	})))
	require.NoError(t, err)
	assert.Equal(t, constraint.Cost{60}, result.Cost, "a migration")
}

func TestAViewAddsActionsAndEvents(t *testing.T) {
	event := plan.Event{Kind: plan.AllocateEvent, Resource: "cpu", Amount: 1}
	restate := plan.Action{Kind: plan.Allocate, Resource: "cpu", Amount: 1}
	inst := withViews(eviction(), view.NewResource("cpu", 4, 1), &probe{id: "restater", amend: func(d *problem.Draft) {
		d.Plan.Actions[0].Post = append(d.Plan.Actions[0].Post, event)
		d.Plan.Actions = append(d.Plan.Actions, restate)
	}})
	result, err := solver.Solve(t.Context(), inst, withProbes())
	require.NoError(t, err)
	require.Len(t, result.Plan.Actions, 2)
	assert.Equal(t, restate, result.Plan.Actions[0], "actions are in order of time")
	assert.Equal(t, []plan.Event{event}, result.Plan.Actions[1].Post)
}

func TestAConstraintDeclaresOrderings(t *testing.T) {
	second := posting(func(p *problem.Problem) { p.Order(p.VM(0).End(), 5, p.Node(2).Start()) })
	for _, want := range [][]int{nil, {0}} {
		result, err := solver.Solve(t.Context(), eviction(constraint.Offline(2), second), withProbes())
		require.NoError(t, err)
		assert.Equal(t, 6, result.Plan.Actions[1].Start)
		assert.ElementsMatch(t, want, result.Plan.Dependencies[1])
		second.order = func(_ *plan.Timeline, o *plan.Orderings) { o.Add(0, 1) }
	}
}

func TestAPluginIsExplainedLikeABuiltIn(t *testing.T) {
	inst := eviction(constraint.Online(1), posting(func(p *problem.Problem) { p.VM(0).Stay() }))
	_, err := solver.Solve(t.Context(), inst, withProbes())
	var infeasible *solver.InfeasibleError
	require.ErrorAs(t, err, &infeasible)
	assert.Equal(t, []int{0, 2}, infeasible.Conflict.Indexes)
	assert.Contains(t, infeasible.Conflict.Reason, "scripted()")
}

func TestPanicsNameThePlugin(t *testing.T) {
	const name = "solver_test.scripted"
	carrying := func(newRoute func() problem.Route) constraint.Instance {
		return eviction(posting(func(p *problem.Problem) { p.Carry(nil, newRoute) }))
	}
	aiming := func(objective scripted) constraint.Instance {
		inst := eviction()
		inst.Objective = objective
		return inst
	}
	costless := posting(func(p *problem.Problem) { p.NewLevel() })
	costless.cost = func() constraint.Cost { panic("oops") }
	type fault struct {
		inst constraint.Instance
		name string
	}
	cases := map[string]fault{
		"injector":      {eviction(posting(func(*problem.Problem) { panic("oops") })), name},
		"soft injector": {eviction(constraint.Soft(1, posting(func(*problem.Problem) { panic("oops") }))), name},
		"check":         {eviction(scripted{check: func(*plan.Timeline) error { panic("oops") }}), name},
		"soft check":    {eviction(constraint.Soft(1, scripted{check: func(*plan.Timeline) error { panic("oops") }})), name},
		"order":         {eviction(scripted{order: func(*plan.Timeline, *plan.Orderings) { panic("oops") }}), name},
		"validation":    {eviction(unsound{}), "solver_test.unsound"},
		"router":        {carrying(func() problem.Route { panic("oops") }), name},
		"route": {carrying(func() problem.Route {
			return func(model.VM, model.Node, model.Node) (problem.Passage, error) { panic("oops") }
		}), name},
		"objective": {aiming(posting(func(*problem.Problem) { panic("oops") })), name},
		"cost":      {aiming(costless), name},
	}
	for _, step := range []string{"inject", "close", "substitute", "amend"} {
		cases["view "+step] = fault{withViews(clonable(eviction()), &probe{id: "racks", hook: func(at string) {
			if strings.HasPrefix(at, step) {
				panic("oops")
			}
		}}), "view racks"}
	}
	for where, c := range cases {
		t.Run(where, func(t *testing.T) {
			fault := pluginFault(t, c.inst, withProbes(), solver.Optimize())
			assert.Contains(t, fault.Name, c.name)
			assert.ErrorContains(t, fault, "oops")
		})
	}
}

type unsound struct{ scripted }

func (unsound) Validate(*constraint.Validation) { panic("oops") }

func TestErrorsOfInjectors(t *testing.T) {
	cause := errors.New("the inventory is out of date")
	fault := pluginFault(t, eviction(scripted{inject: func(*problem.Problem) error { return cause }}), withProbes())
	require.ErrorIs(t, fault, cause)
	assert.Equal(t, "solver_test.scripted", fault.Name)

	blaming := scripted{inject: func(*problem.Problem) error { return problem.Invalid("%w", cause) }}
	_, err := solver.Solve(t.Context(), eviction(blaming), withProbes())
	var invalid *solver.InvalidError
	require.ErrorAs(t, err, &invalid)
	assert.ErrorIs(t, err, cause)
}

func TestMisuseNamesTheInjector(t *testing.T) {
	for want, misuse := range map[string]func(*problem.Problem){
		"the model has no node 9":   func(p *problem.Problem) { p.Restrict(0, model.SetOf[model.Node](9)) },
		"the amount -1 is negative": func(p *problem.Problem) { p.Limit(p.Count(), model.SetOf[model.Node](1), -1, false) },
		"inject.States":             func(p *problem.Problem) { p.VM(0).SetNext(model.Ready) },
		"cannot be conditional":     func(p *problem.Problem) { p.When(p.NewBool()).VM(0).Forbid(problem.Migrate) },
		"a node is in two zones": func(p *problem.Problem) {
			p.Zones(model.GroupsOf(model.SetOf[model.Node](0, 1), model.SetOf[model.Node](1)))
		},
	} {
		fault := pluginFault(t, eviction(posting(misuse)), withProbes())
		assert.Equal(t, "solver_test.scripted", fault.Name)
		assert.ErrorContains(t, fault, want)
	}
}

func TestAnImpossiblePassageNamesThePlugin(t *testing.T) {
	for _, passage := range []problem.Passage{{Channels: []int32{1}}, {Channels: []int32{-1}}, {Amount: -1}, {Duration: -1}} {
		route := problem.Route(func(model.VM, model.Node, model.Node) (problem.Passage, error) { return passage, nil })
		carrying := posting(func(p *problem.Problem) { p.Carry([]int64{1}, func() problem.Route { return route }) })
		fault := pluginFault(t, eviction(carrying), withProbes())
		assert.Equal(t, "solver_test.scripted", fault.Name)
		assert.ErrorContains(t, fault, "out of range")
	}
}

func TestTheLargestLimitsBindNothing(t *testing.T) {
	for name, post := range map[string]func(*problem.Problem){
		"sum":   func(p *problem.Problem) { p.AtMost(math.MaxInt64, p.VM(0).On(1).Times(-1)) },
		"level": func(p *problem.Problem) { p.Share(-1, math.MaxInt64, problem.Use{By: p.VM(0), Raise: 1, Lower: 2}) },
		"order": func(p *problem.Problem) { p.Order(p.VM(0).End(), math.MinInt, problem.Origin()) },
	} {
		t.Run(name, func(t *testing.T) {
			// A queue that the bound overlooks brings in the exact engine.
			inst := eviction(posting(post), constraint.Ban(0, 2), constraint.ConcurrentMigrations(1, 1), constraint.Ban(1, 0))
			inst.Model.AddRunningVM(0)
			result, err := solver.Solve(t.Context(), inst, withProbes(), solver.Optimize(), solver.StepLimit(20))
			require.NoError(t, err)
			assert.Equal(t, constraint.Cost{3}, result.Cost)
			assert.True(t, result.Optimal())
		})
	}
}

func TestAnInjectorThatDisagreesWithItsCheckIsNamed(t *testing.T) {
	lax := scripted{check: func(*plan.Timeline) error { return errors.New("the VM moves") }}
	require.EqualError(t, pluginFault(t, eviction(lax), withProbes()),
		"solver_test.scripted: its injector admits a plan that its check refuses: scripted() is broken: the VM moves")
	wished := eviction(constraint.Soft(2, lax))
	require.ErrorContains(t, pluginFault(t, wished, withProbes()), "soft solver_test.scripted: its injector and its check disagree")
	wished.Objective = constraint.InOrder(constraint.MinimizeMoves{}, constraint.Wishes{})
	require.ErrorContains(t, pluginFault(t, wished, withProbes()), "soft solver_test.scripted: its injector gives the plan the cost")

	objective := posting(func(p *problem.Problem) { p.NewLevel().AddEnds() })
	objective.cost = func() constraint.Cost { return constraint.Cost{7} }
	inst := eviction()
	inst.Objective = objective
	require.EqualError(t, pluginFault(t, inst, withProbes()), "solver_test.scripted: its injector gives the plan the cost 1, and its Cost method 7")

	hasty := &probe{id: "hasty", amend: func(d *problem.Draft) { d.Plan.Actions[0].End = 0 }}
	require.ErrorContains(t, pluginFault(t, withViews(eviction(), hasty), withProbes()), "it takes no time")
}

func TestTraceShowsOrderTermsAndPhases(t *testing.T) {
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	two := posting(func(p *problem.Problem) {
		p.Require(p.VM(0).On(1).Not())
		p.Require(p.VM(0).Moves())
	})
	inst := withViews(eviction(two), &probe{id: "a", needs: []string{"b"}}, &probe{id: "b"})
	_, err := solver.Solve(t.Context(), inst, withProbes(), solver.Trace(logger))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)view b.*view a.*ban\(vm#0[^\n]*domain.*scripted\(\)[^\n]*(2 clause|clause\W*2).*before solve.*objective.*bound.*verified`, log.String())
}

func TestANegativeCostEndsTheSearch(t *testing.T) {
	inst := eviction()
	rebate := posting(func(p *problem.Problem) {
		level := p.NewLevel()
		level.Add(p.VM(0).On(1).Times(-9), p.VM(0).On(2).Times(-9))
		level.AddEnds()
	})
	rebate.cost = func() constraint.Cost { return constraint.Cost{1 - 9} }
	inst.Objective = rebate
	const plenty = 100
	result, err := solver.Solve(t.Context(), inst, withProbes(), solver.StepLimit(plenty))
	require.NoError(t, err)
	assert.Less(t, result.Steps, plenty)
}
