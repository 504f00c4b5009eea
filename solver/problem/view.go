package problem

import "iter"

// View is the solver-side part of a view. It may also be a [Dependent], a
// [Finisher], a [Substituter] or an [Amender]. A method that is nearly one of
// theirs, by its name or its signature, fails the solve.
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
