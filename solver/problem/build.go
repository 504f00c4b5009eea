package problem

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/build/entry"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Injectors finds and calls the injector of each part of an instance. Package
// inject implements it, and plugins have no use for it.
type Injectors interface {
	States(p *Problem, c constraint.Constraint) error
	Views(m *model.Model) []NamedView
	Constraint(p *Problem, c constraint.Constraint, wrapped bool) error
	Degree(p *Problem, c constraint.Constraint) (Degree, error)
	Objective(p *Problem, o constraint.Objective) error
}

func init() { entry.Build = build }

// build runs the injection workflow on a valid instance. Both watch and trace may be nil.
func build(ctx context.Context, inst constraint.Instance, injectors any, watch *spec.Watch, trace *slog.Logger) (_ *entry.Built, err error) {
	if watch == nil {
		watch = new(spec.Watch)
	}
	if trace != nil && trace.Enabled(ctx, slog.LevelDebug) {
		watch.Terms = map[string]int{}
	}
	w := workflow{ctx: ctx, p: newProblem(inst, watch), injectors: injectors.(Injectors), trace: trace}
	w.p.injectors = w.injectors
	defer spec.Recover(&err, w.p.injecting)

	phases := []func() error{
		w.p.startUnderWay, w.injectStates, w.p.settle, w.p.fixUnderWay,
		w.injectViews, w.injectConstraints, w.injectPostponed, w.finishViews, w.injectObjective,
		w.p.measureQuantities, w.p.measureCosts,
	}
	for _, phase := range phases {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	w.p.out.Seal()
	return &entry.Built{Spec: w.p.out, Plan: w.p.plan}, nil
}

type workflow struct {
	ctx       context.Context
	p         *Problem
	injectors Injectors
	trace     *slog.Logger
	// calls counts those of injectors.
	calls int
}

// An ended context is heeded only past these sizes, so that a small problem
// still gets its bound.
const shortCalls, shortAtoms, shortDimensions = 1 << 10, 1 << 16, 1 << 4

func (w *workflow) interrupted() error {
	w.calls++
	if w.calls > shortCalls || len(w.p.out.Atoms) > shortAtoms || len(w.p.out.Dimensions) > shortDimensions {
		return w.ctx.Err()
	}
	return nil
}

// injecting names the part whose injector runs.
func (b *builder) injecting() string {
	if owner := b.watch.Owner; owner != spec.NoOwner {
		return spec.NameOf(b.instance.Constraints[owner])
	}
	return b.part
}

// finish ends the call of one injector.
func (w *workflow) finish(step string, err error) error {
	if err == nil {
		err = w.p.err
	}
	if err != nil {
		if invalid, ok := errors.AsType[inputError](err); ok {
			return invalid.error
		}
		return &spec.Fault{Name: w.p.injecting(), Err: err}
	}
	if watch := w.p.watch; watch.Terms != nil && (len(watch.Terms) > 0 || step != "states") {
		part := w.p.part
		if watch.Owner != spec.NoOwner {
			part = w.p.instance.Constraints[watch.Owner].Describe(w.p.Model())
		}
		w.trace.Debug("injected", "step", step, "part", part, "terms", watch.TakeTerms())
	}
	return w.interrupted()
}

func (w *workflow) injectStates() error { return w.eachConstraint("states", w.injectors.States) }

func (w *workflow) injectConstraints() error {
	return w.eachConstraint("constraint", func(p *Problem, c constraint.Constraint) error {
		return w.injectors.Constraint(p, c, false)
	})
}

func (w *workflow) eachConstraint(step string, inject func(*Problem, constraint.Constraint) error) error {
	for i, c := range w.p.instance.Constraints {
		w.p.watch.Owner = spec.Owner(i)
		if err := w.finish(step, inject(w.p, c)); err != nil {
			return err
		}
	}
	w.p.watch.Owner = spec.NoOwner
	return nil
}

func (w *workflow) injectViews() error {
	views := w.injectors.Views(w.p.Model())
	for _, v := range views {
		if err := w.injectView(v, views, nil); err != nil {
			return err
		}
	}
	return nil
}

// injectView injects what v depends on, and then v. Path leads to v.
func (w *workflow) injectView(v NamedView, all []NamedView, path []string) error {
	if _, done := FindView[View](w.p, v.ID); done {
		return nil
	}
	name := "view " + v.ID
	if i := slices.Index(path, v.ID); i >= 0 {
		cycle := strings.Join(append(path[i:], v.ID), " -> ")
		return &spec.Fault{Name: name, Err: fmt.Errorf("its dependencies form a cycle: %s", cycle)}
	}
	w.p.part = name
	injector := v.New()
	if err := checkHooks(injector); err != nil {
		return &spec.Fault{Name: name, Err: err}
	}
	if dependent, ok := injector.(Dependent); ok {
		for _, id := range dependent.Dependencies() {
			i := slices.IndexFunc(all, func(other NamedView) bool { return other.ID == id })
			if i < 0 {
				return &spec.Fault{Name: name, Err: fmt.Errorf("it depends on the view %q, which the model lacks", id)}
			}
			if err := w.injectView(all[i], all, append(path, v.ID)); err != nil {
				return err
			}
		}
	}
	w.p.part = name
	err := injector.Inject(w.p)
	w.p.views = append(w.p.views, injectedView{v.ID, injector})
	return w.finish("view", err)
}

func (w *workflow) finishViews() error {
	for _, v := range w.p.views {
		if finisher, ok := v.View.(Finisher); ok {
			w.p.part = "view " + v.id
			if err := w.finish("before solve", finisher.BeforeSolve(w.p)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *workflow) injectPostponed() error {
	for ; len(w.p.postponed) > 0; w.p.postponed = w.p.postponed[1:] {
		w.p.postponed[0]()
		if err := w.finish("later", nil); err != nil {
			return err
		}
	}
	w.p.watch.Owner, w.p.enclosing = spec.NoOwner, spec.True
	return nil
}

func (w *workflow) injectObjective() error {
	objective := w.p.instance.Objective
	if objective == nil {
		objective = constraint.MinimizeMTTR{}
	}
	w.p.part = spec.NameOf(objective)
	err := w.injectors.Objective(w.p, objective)
	// Where the objective ignores time, plans that end sooner still win ties:
	// that rules out idle waits and needless actions.
	if o := &w.p.out.Objective; o.Ends == 0 {
		o.Ends = o.Last + 1
	}
	return w.finish("objective", err)
}
