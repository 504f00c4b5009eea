package spec

import (
	"slices"

	"github.com/reseat-go/reseat/model"
)

// Domain is the nodes that a VM may arrive on or end on.
type Domain struct {
	Limited bool // to Only
	Only    NodeSet
	Except  []NodeSet
}

// Contains reports whether the domain has the node.
func (d *Domain) Contains(n Node) bool {
	if d.Limited {
		return d.Only.Contains(n)
	}
	for _, set := range d.Except {
		if set.Contains(n) {
			return false
		}
	}
	return true
}

// Narrowed returns the part of the domain that is within a set or, with exclude, outside it.
func (d *Domain) Narrowed(set NodeSet, exclude bool) Domain {
	from := set
	switch {
	case exclude && !d.Limited:
		return Domain{Except: append(slices.Clip(d.Except), set)}
	case !d.Limited && len(d.Except) == 0:
		return Domain{Limited: true, Only: set}
	case exclude:
		from = d.Only
	}
	kept := slices.DeleteFunc(slices.Clone(from.Elements()), func(n Node) bool {
		return !d.Contains(n) || set.Contains(n) == exclude
	})
	return Domain{Limited: true, Only: model.SetOf(kept...)}
}
