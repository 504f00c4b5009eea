package solver_test

import (
	"context"
	"slices"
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

// handles are obtained outside a wish, and used within it.
type handles struct {
	vm        problem.VM
	dimension *problem.Dimension
}

// wishUsing returns an instance in which VM 0 must move, with a wish that does use and then is broken.
func wishUsing(use func(*problem.Problem, handles)) constraint.Instance {
	var h handles
	obtain := posting(func(p *problem.Problem) { h = handles{p.VM(0), p.Count()} })
	wish := posting(func(p *problem.Problem) { use(p, h) })
	wish.check = func(*plan.Timeline) error { return holds(false) }
	return eviction(obtain, constraint.Soft(1, wish))
}

func TestWhatCannotBeConditionalIsRefused(t *testing.T) {
	for name, use := range map[string]func(*problem.Problem, handles){
		"Forbid":      func(_ *problem.Problem, h handles) { h.vm.Forbid(problem.Migrate) },
		"SetCapacity": func(_ *problem.Problem, h handles) { h.dimension.SetCapacity(1, 0) },
		"SetNextSize": func(_ *problem.Problem, h handles) { h.dimension.SetNextSize(0, 2) },
		"NewLevel":    func(p *problem.Problem, _ handles) { p.NewLevel() },
	} {
		require.ErrorContains(t, pluginFault(t, wishUsing(use), withProbes()), "cannot be conditional", name)
	}
	underWhen := posting(func(p *problem.Problem) { p.When(p.NewBool()).Count().SetCapacity(1, 0) })
	assert.ErrorContains(t, pluginFault(t, eviction(underWhen), withProbes()), "cannot be conditional")
}

func TestAWishCanGiveWay(t *testing.T) {
	for name, use := range map[string]func(*problem.Problem, handles){
		"through an earlier handle": func(_ *problem.Problem, h handles) { h.vm.Stay() },
		"with a dimension of its own": func(p *problem.Problem, _ handles) {
			d := p.NewDimension("own", func(model.VM) int64 { return 0 }, nil)
			d.SetNextSize(0, 1)
			p.Limit(d, model.SetOf[model.Node](0, 1, 2), 0, false)
		},
	} {
		result, err := solver.Solve(t.Context(), wishUsing(use), withProbes())
		require.NoError(t, err, name)
		assert.Len(t, result.Broken, 1, name)
	}
}

type (
	hookless       struct{}
	misspelt       struct{ hookless }
	wrongSignature struct{ hookless }
	byPointer      struct{ hookless }
)

func (hookless) Inject(*problem.Problem) error      { return nil }
func (misspelt) BeforeSlove(*problem.Problem) error { return nil }
func (wrongSignature) Amend(*problem.Draft)         {}
func (*byPointer) Dependencies() []string           { return nil }

func TestAHookThatWouldNeverBeCalledIsNamed(t *testing.T) {
	for want, injector := range map[string]problem.View{
		"not a problem.Finisher: the method BeforeSlove must be named BeforeSolve":  misspelt{},
		"the method BeforeSlove must be named BeforeSolve":                          &misspelt{},
		"Amend is a func(*problem.Draft), and must be a func(*problem.Draft) error": wrongSignature{},
		"Dependencies takes a pointer, and the injector is a value":                 byPointer{},
	} {
		fault := pluginFault(t, eviction(), solver.With(inject.SolverView("mine", func() problem.View { return injector })))
		assert.Equal(t, "view mine", fault.Name)
		assert.ErrorContains(t, fault, want)
	}
}

func TestALongInjectionEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const all, cancelAt = 5000, 2000
	calls := 0
	counted := posting(func(*problem.Problem) {
		calls++
		if calls == cancelAt {
			cancel()
		}
	})
	_, err := solver.Solve(ctx, eviction(slices.Repeat([]constraint.Constraint{counted}, all)...), withProbes())
	require.ErrorAs(t, err, new(*solver.UndecidedError))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, cancelAt, calls)
}

// flat is an evaluator to which each VM adds the same, wherever it is.
type flat int64

func (f flat) Delta(model.VM, model.Node) int64 { return int64(f) }
func (flat) Place(model.VM, model.Node)         {}
func (flat) Remove(model.VM, model.Node)        {}

func TestACostOutsideItsRangeNamesThePlugin(t *testing.T) {
	for want, post := range map[string]func(*problem.Problem){
		"the price -1 is negative": func(p *problem.Problem) {
			p.NewLevel().AddMoveCost(func(model.VM, model.Node, model.Node) int64 { return -1 })
		},
		"gives a placement 9, which is not from 0 to 5": func(p *problem.Problem) {
			p.NewLevel().AddQuantity(p.Evaluate(model.SetOf[model.VM](0), 5, func() problem.Evaluator { return flat(9) }).Times(1))
		},
	} {
		inst := eviction()
		inst.Objective = posting(post)
		assert.ErrorContains(t, pluginFault(t, inst, withProbes()), want)
	}
}
