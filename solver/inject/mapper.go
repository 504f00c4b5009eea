// Package inject pairs views, constraints and objectives with their injectors:
// the functions that post their meaning as terms of package problem.
//
// It also has the injectors of everything built in. They use nothing that a
// plugin cannot, and make good examples.
package inject

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/problem"
)

// Binding pairs a type with its injector. Give it to solver.With; it replaces
// any earlier one for the same type, a built-in's included.
type Binding struct{ bind func(*Mapper) }

// Constraint binds the injector of the constraints of type C.
func Constraint[C constraint.Constraint](inject func(*problem.Problem, C) error) Binding {
	return constraintBinding(inject, false)
}

// States is like Constraint, for a constraint that sets the next state of VMs.
// Its injector runs first, before the views and the other constraints, and may
// do nothing else.
func States[C constraint.Constraint](inject func(*problem.Problem, C) error) Binding {
	return constraintBinding(inject, true)
}

func constraintBinding[C constraint.Constraint](inject func(*problem.Problem, C) error, early bool) Binding {
	return Binding{func(m *Mapper) {
		of := reflect.TypeFor[C]()
		m.constraints[of] = &constraintInjector{
			of:     of,
			inject: func(p *problem.Problem, c constraint.Constraint) error { return inject(p, c.(C)) },
			early:  early,
		}
	}}
}

// Degree binds the function that measures a graded constraint of type C. Wishes for it
// need one, and so does keeping one that is broken at the start.
func Degree[C constraint.Graded](measure func(*problem.Problem, C) (problem.Degree, error)) Binding {
	return Binding{func(m *Mapper) {
		m.degrees[reflect.TypeFor[C]()] = func(p *problem.Problem, c constraint.Constraint) (problem.Degree, error) { return measure(p, c.(C)) }
	}}
}

// Objective binds the injector of the objectives of type O.
func Objective[O constraint.Objective](inject func(*problem.Problem, O) error) Binding {
	return Binding{func(m *Mapper) {
		m.objectives[reflect.TypeFor[O]()] = func(p *problem.Problem, o constraint.Objective) error { return inject(p, o.(O)) }
	}}
}

// View binds the function that makes, for each solve, the injector of a view of type V.
func View[V model.View, I problem.View](newInjector func(V) I) Binding {
	return Binding{func(m *Mapper) {
		m.views[reflect.TypeFor[V]()] = func(v model.View) problem.View { return newInjector(v.(V)) }
	}}
}

// SolverView adds to every problem a view that has no user-side type.
func SolverView[I problem.View](id string, newInjector func() I) Binding {
	return Binding{func(m *Mapper) {
		m.solverViews = slices.DeleteFunc(m.solverViews, func(v solverView) bool { return v.id == id })
		m.solverViews = append(m.solverViews, solverView{id, func() problem.View { return newInjector() }})
	}}
}

// Transitions has build adjust each VM's transition before any constraint sees
// it, for instance to forbid a method. The id tells it from other such bindings.
func Transitions(id string, build func(problem.VM) error) Binding {
	return SolverView(id, func() transitions { return build })
}

type transitions func(problem.VM) error

func (build transitions) Inject(p *problem.Problem) error {
	for vm := range p.VMs() {
		if err := build(vm); err != nil {
			return err
		}
	}
	return nil
}

// Mapper finds the injector of each type. The solver makes one for each solve.
// Several goroutines may use one at once.
type Mapper struct {
	constraints map[reflect.Type]*constraintInjector
	degrees     map[reflect.Type]func(*problem.Problem, constraint.Constraint) (problem.Degree, error)
	objectives  map[reflect.Type]func(*problem.Problem, constraint.Objective) error
	views       map[reflect.Type]func(model.View) problem.View
	solverViews []solverView

	// latest spares most look-ups, since constraints come in runs of one type.
	latest atomic.Pointer[constraintInjector]
}

type constraintInjector struct {
	of     reflect.Type
	inject func(*problem.Problem, constraint.Constraint) error
	early  bool
}

type solverView struct {
	id          string
	newInjector func() problem.View
}

// NewMapper returns a mapper with the built-in bindings, and then the given ones.
func NewMapper(bindings ...Binding) *Mapper {
	m := &Mapper{
		constraints: make(map[reflect.Type]*constraintInjector, 32),
		degrees:     make(map[reflect.Type]func(*problem.Problem, constraint.Constraint) (problem.Degree, error), 24),
		objectives:  map[reflect.Type]func(*problem.Problem, constraint.Objective) error{},
		views:       map[reflect.Type]func(model.View) problem.View{},
	}
	for _, b := range slices.Concat(builtIn(), builtInDegrees(), bindings) {
		b.bind(m)
	}
	return m
}

// ErrNoInjector is the cause of the error for a type that nothing is bound to.
var ErrNoInjector = errors.New("it has no injector: bind one with solver.With")

// injectorOf returns nil for a type that nothing is bound to.
func (m *Mapper) injectorOf(c constraint.Constraint) *constraintInjector {
	of, injector := reflect.TypeOf(c), m.latest.Load()
	if injector == nil || injector.of != of {
		injector = m.constraints[of]
		m.latest.Store(injector)
	}
	return injector
}

// States injects c if it is about the next states of VMs.
func (m *Mapper) States(p *problem.Problem, c constraint.Constraint) error {
	if injector := m.injectorOf(c); injector != nil && injector.early {
		return injector.inject(p, c)
	}
	return nil
}

// Constraint injects c, unless States has: that sees no wrapped constraint.
func (m *Mapper) Constraint(p *problem.Problem, c constraint.Constraint, wrapped bool) error {
	switch injector := m.injectorOf(c); {
	case injector == nil:
		return ErrNoInjector
	case injector.early && !wrapped:
		return nil
	default:
		return injector.inject(p, c)
	}
}

// Degree measures c, which is graded.
func (m *Mapper) Degree(p *problem.Problem, c constraint.Constraint) (problem.Degree, error) {
	measure, known := m.degrees[reflect.TypeOf(c)]
	if !known {
		return problem.Degree{}, errors.New("it has a Degree method, so the solver must measure it too: bind inject.Degree with solver.With")
	}
	return measure(p, c)
}

// Objective injects o.
func (m *Mapper) Objective(p *problem.Problem, o constraint.Objective) error {
	inject, known := m.objectives[reflect.TypeOf(o)]
	if !known {
		return ErrNoInjector
	}
	return inject(p, o)
}

// Views makes the injectors of a model's views, and the solver-only ones. A view
// needs none if it is model.Informative.
func (m *Mapper) Views(mo *model.Model) []problem.NamedView {
	var views []problem.NamedView
	for _, v := range mo.Views() {
		newInjector, known := m.views[reflect.TypeOf(v)]
		if !known {
			newInjector = func(v model.View) problem.View { return unbound{v} }
		}
		views = append(views, problem.NamedView{ID: v.ID(), New: func() problem.View { return newInjector(v) }})
	}
	for _, v := range m.solverViews {
		views = append(views, problem.NamedView{ID: v.id, New: v.newInjector})
	}
	return views
}

// unbound stands for a view with no injector, so that others can depend on it.
type unbound struct{ view model.View }

func (u unbound) Inject(*problem.Problem) error {
	if _, informative := u.view.(model.Informative); informative {
		return nil
	}
	return fmt.Errorf("%w, or make it a model.Informative if it has no bearing on plans", ErrNoInjector)
}

func builtIn() []Binding {
	return []Binding{
		View(newResource), View(newNetwork),

		States(state), Constraint(power),
		Constraint(ban), Constraint(fence), Constraint(root), Constraint(quarantine),
		Constraint(spread), Constraint(spreadAcross), Constraint(lonely), Constraint(split),
		Constraint(gather), Constraint(among), Constraint(splitAmong),
		Constraint(preserve), Constraint(overbook),
		Constraint(resourceCapacity), Constraint(runningCapacity), Constraint(maxOnline),
		Constraint(seq), Constraint(noDelay), Constraint(precedence),
		Constraint(serialize), Constraint(synchronize), Constraint(deadline),
		Constraint(concurrentMigrations), Constraint(migrationBudget), Constraint(soft), Constraint(keep),
		Constraint(cordon), Constraint(drain), Constraint(allowOverload),

		Objective(minimizeMTTR[constraint.MinimizeMTTR]),
		Objective(minimizeMTTR[constraint.MinimizeMTTRMigrationScheduling]),
		Objective(minimizeMigrations), Objective(thenTime(onlineNodes)), Objective(thenTime(imbalance)),
		Objective(minimizeMoves), Objective(wishes), Objective(inOrder),
	}
}
