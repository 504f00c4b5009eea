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
	names    model.Table[E, []string]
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

// Set adds a name to those of e. It fails if another element has that name.
func (v *Names[E]) Set(e E, name string) error {
	if holder, taken := v.elements[name]; taken {
		if holder != e {
			return fmt.Errorf("the name %q is given to both id %d and id %d", name, holder, e)
		}
		return nil
	}
	v.own()
	v.elements[name] = e
	v.names.Set(e, append(slices.Clip(v.names.At(e)), name))
	return nil
}

// Name returns the first name of e.
func (v *Names[E]) Name(e E) (string, bool) {
	if names := v.names.At(e); len(names) > 0 {
		return names[0], true
	}
	return "", false
}

// Lookup returns the element that has the name.
func (v *Names[E]) Lookup(name string) (E, bool) {
	e, ok := v.elements[name]
	return e, ok
}

// Remove forgets all the names of e.
func (v *Names[E]) Remove(e E) {
	for _, name := range v.names.At(e) {
		v.own()
		delete(v.elements, name)
	}
	v.names.Delete(e)
}

// All yields every name and its element, by ascending id, then in the order given.
func (v *Names[E]) All() iter.Seq2[string, E] {
	return func(yield func(string, E) bool) {
		for e, names := range v.names.All() {
			for _, name := range names {
				if !yield(name, e) {
					return
				}
			}
		}
	}
}

// Clone returns an independent copy.
func (v *Names[E]) Clone() model.View {
	return &Names[E]{v.id, v.names.Clone(), v.elements, v.sharing.share()}
}

// Equal reports whether other gives the same elements the same names, in the same order.
func (v *Names[E]) Equal(other model.View) bool {
	o, ok := other.(*Names[E])
	return ok && v.names.EqualFunc(&o.names, slices.Equal)
}

// Substitute moves the names of the VM old to fresh.
func (v *Names[E]) Substitute(old, fresh model.VM) {
	names := v.names.At(E(old))
	if v.id != vmNamesID || len(names) == 0 {
		return
	}
	v.own()
	for _, name := range names {
		v.elements[name] = E(fresh)
	}
	v.names.Delete(E(old))
	v.names.Set(E(fresh), slices.Concat(names, v.names.At(E(fresh))))
}

func (v *Names[E]) own() {
	if v.sharing.claim() {
		if v.elements = maps.Clone(v.elements); v.elements == nil {
			v.elements = map[string]E{}
		}
	}
}
