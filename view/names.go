package view

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/model"
)

const (
	vmNamesID   = "names.vm"
	nodeNamesID = "names.node"
)

// Names gives VMs or nodes the names that messages and output use. A name has
// one element. An element may have several names, and goes by the first.
type Names[E model.Element] struct {
	id       string
	first    model.Table[E, string]
	further  map[E][]string
	elements map[string]E
	sharing  sharing
}

// NewVMNames returns a view that names no VM yet.
func NewVMNames() *Names[model.VM] { return &Names[model.VM]{id: vmNamesID} }

// NewNodeNames returns a view that names no node yet.
func NewNodeNames() *Names[model.Node] { return &Names[model.Node]{id: nodeNamesID} }

// VMNames returns the model's names of VMs.
func VMNames(m *model.Model) (*Names[model.VM], bool) {
	return model.FindView[*Names[model.VM]](m, vmNamesID)
}

// NodeNames returns the model's names of nodes.
func NodeNames(m *model.Model) (*Names[model.Node], bool) {
	return model.FindView[*Names[model.Node]](m, nodeNamesID)
}

// ID returns "names.vm" or "names.node".
func (v *Names[E]) ID() string { return v.id }

// Informative marks the view as having no bearing on plans.
func (v *Names[E]) Informative() {}

// Grow makes room for the names of n elements.
func (v *Names[E]) Grow(n int) {
	v.own()
	v.first.Grow(n)
	elements := make(map[string]E, n)
	maps.Copy(elements, v.elements)
	v.elements = elements
}

// Set adds a name to those of e. It fails if another element has that name.
func (v *Names[E]) Set(e E, name string) error {
	holder, taken := v.elements[name]
	if !taken {
		v.add(e, name)
	} else if holder != e {
		return fmt.Errorf("the name %q is given to both id %d and id %d", name, holder, e)
	}
	return nil
}

func (v *Names[E]) add(e E, name string) {
	v.own()
	v.elements[name] = e
	if _, named := v.first.Get(e); named {
		v.further[e] = append(v.further[e], name)
	} else {
		v.first.Set(e, name)
	}
}

// Name returns the first name of e.
func (v *Names[E]) Name(e E) (string, bool) { return v.first.Get(e) }

func (v *Names[E]) namesOf(e E) []string {
	if first, named := v.first.Get(e); named {
		return append([]string{first}, v.further[e]...)
	}
	return nil
}

// Lookup returns the element that has the name.
func (v *Names[E]) Lookup(name string) (E, bool) {
	e, ok := v.elements[name]
	return e, ok
}

// Remove forgets all the names of e.
func (v *Names[E]) Remove(e E) {
	v.own()
	for _, name := range v.namesOf(e) {
		delete(v.elements, name)
	}
	v.first.Delete(e)
	delete(v.further, e)
}

// All yields every name and its element, by ascending id, then in the order given.
func (v *Names[E]) All() iter.Seq2[string, E] {
	return func(yield func(string, E) bool) {
		for e, first := range v.first.All() {
			if !yield(first, e) {
				return
			}
			for _, name := range v.further[e] {
				if !yield(name, e) {
					return
				}
			}
		}
	}
}

// Clone returns an independent copy.
func (v *Names[E]) Clone() model.View {
	return &Names[E]{v.id, v.first.Clone(), v.further, v.elements, v.sharing.share()}
}

// Equal reports whether other gives the same elements the same names, in the same order.
func (v *Names[E]) Equal(other model.View) bool {
	o, ok := other.(*Names[E])
	return ok && v.first.EqualFunc(&o.first, func(a, b string) bool { return a == b }) &&
		maps.EqualFunc(v.further, o.further, slices.Equal)
}

// Substitute moves the names of the VM old to fresh.
func (v *Names[E]) Substitute(old, fresh model.VM) {
	if v.id != vmNamesID {
		return
	}
	names := v.namesOf(E(old))
	v.Remove(E(old))
	for _, name := range names {
		v.add(E(fresh), name)
	}
}

func (v *Names[E]) own() {
	if !v.sharing.claim() {
		return
	}
	further := make(map[E][]string, len(v.further))
	for e, names := range v.further {
		further[e] = slices.Clip(names) // so that an append leaves the clones' alone
	}
	v.further, v.elements = further, maps.Clone(v.elements)
	if v.elements == nil {
		v.elements = map[string]E{}
	}
}
