package model

import (
	"slices"
	"strconv"
	"strings"
)

// View adds facts about the cluster as it is, such as resources or a network.
// It never states a wish: that is what constraints are for.
type View interface {
	// ID tells the view from the model's others.
	ID() string
	// Clone returns a deep copy. Every solve calls it, perhaps from several
	// goroutines at once; a Table makes it free.
	Clone() View
	// Equal reports whether other holds the same facts.
	Equal(other View) bool
	// Substitute records that the VM fresh takes the place of old.
	Substitute(old, fresh VM)
}

// Validator is a View that can tell whether its facts make sense in a model.
type Validator interface {
	Validate(m *Model) error
}

// Informative is a View that has no bearing on plans, and so needs no injector.
type Informative interface {
	// Informative is a marker, and is never called.
	Informative()
}

// Namer is a View that gives elements the names used in messages and output.
type Namer[E Element] interface {
	Name(e E) (string, bool)
}

// Attach adds a view, in place of any that has the same ID.
func (m *Model) Attach(v View) {
	if i, found := m.searchView(v.ID()); found {
		m.views[i] = v
	} else {
		m.views = slices.Insert(m.views, i, v)
	}
}

// Detach removes the view with that ID, if there is one.
func (m *Model) Detach(id string) {
	if i, found := m.searchView(id); found {
		m.views = slices.Delete(m.views, i, i+1)
	}
}

// Views returns the views, ordered by ID.
func (m *Model) Views() []View { return slices.Clone(m.views) }

func (m *Model) searchView(id string) (int, bool) {
	return slices.BinarySearchFunc(m.views, id, func(v View, id string) int { return strings.Compare(v.ID(), id) })
}

// FindView returns the view with that ID, if the model has one of type V.
func FindView[V View](m *Model, id string) (view V, ok bool) {
	if i, found := m.searchView(id); found {
		view, ok = m.views[i].(V)
	}
	return view, ok
}

// ViewsOf returns the views of type V, ordered by ID.
func ViewsOf[V View](m *Model) []V {
	var views []V
	for _, v := range m.views {
		if typed, ok := v.(V); ok {
			views = append(views, typed)
		}
	}
	return views
}

// VMName returns the name of a VM, or one like "vm#7" if no view names it.
func (m *Model) VMName(vm VM) string { return nameOf(m, vm, "vm#") }

// NodeName returns the name of a node, or one like "node#7" if no view names it.
func (m *Model) NodeName(n Node) string { return nameOf(m, n, "node#") }

func nameOf[E Element](m *Model, e E, prefix string) string {
	for _, v := range m.views {
		if namer, ok := v.(Namer[E]); ok {
			if name, ok := namer.Name(e); ok {
				return name
			}
		}
	}
	return prefix + strconv.Itoa(int(e))
}
