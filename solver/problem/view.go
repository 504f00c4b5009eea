package problem

import "iter"

// View is the solver-side part of a view. It may also have any of these methods:
//
//	// Dependencies returns the IDs of the views to inject before this one.
//	Dependencies() []string
//	// BeforeSolve posts what is known only once every constraint is injected.
//	BeforeSolve(p *Problem) error
//	// Substitute tells that the plan replaces a VM by a fresh copy.
//	Substitute(old, fresh model.VM)
//	// Amend adds the view's own actions and events to the plan.
//	Amend(d *Draft) error
type View interface {
	Inject(p *Problem) error
}

// NamedView is the ID of a view, and the maker of its injector.
type NamedView struct {
	ID  string
	New func() View
}

type injectedView struct {
	id string
	View
}

// FindView returns the injector of the view with that ID, if it is a V and has
// been injected.
func FindView[V View](p *Problem, id string) (view V, ok bool) {
	for _, v := range p.views {
		if v.id == id {
			view, ok = v.View.(V)
		}
	}
	return view, ok
}

// ViewsOf yields the injectors of type V that have been injected, in that order.
func ViewsOf[V View](p *Problem) iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, v := range p.views {
			if view, ok := v.View.(V); ok && !yield(view) {
				return
			}
		}
	}
}
