// Package view holds the facts that a model can carry beside its mapping:
// resources, names and the network. A view describes the cluster as it is, and
// never states a wish.
//
// Every view is cloned in constant time; the first change to a copy pays for it.
package view

import (
	"fmt"
	"iter"

	"github.com/reseat-go/reseat/model"
)

// MaxAmount is the largest capacity, consumption or limit. It keeps the sums
// over a cluster within an int64.
const MaxAmount int64 = 1e12

// Resource is something that nodes have and running VMs consume, such as memory.
type Resource struct {
	name, id     string
	capacities   amounts[model.Node]
	consumptions amounts[model.VM]
	measured     bool
}

// ResourceID returns the ID of the view for the resource of that name.
func ResourceID(name string) string { return "resource." + name }

// NewResource returns a resource that has the default amounts everywhere.
func NewResource(name string, defaultCapacity, defaultConsumption int64) *Resource {
	return &Resource{
		name: name, id: ResourceID(name),
		capacities:   amounts[model.Node]{fallback: defaultCapacity},
		consumptions: amounts[model.VM]{fallback: defaultConsumption},
	}
}

// NewUsage returns a resource whose consumptions are measured, such as the CPU time
// that VMs really use. It steers an objective, and is no limit: a node may pass its capacity.
func NewUsage(name string, defaultCapacity, defaultConsumption int64) *Resource {
	r := NewResource(name, defaultCapacity, defaultConsumption)
	r.measured = true
	return r
}

// Measured reports whether the resource is a usage, and so no limit.
func (r *Resource) Measured() bool { return r.measured }

// FindResource returns the model's resource of that name.
func FindResource(m *model.Model, name string) (*Resource, bool) {
	return model.FindView[*Resource](m, ResourceID(name))
}

// ID returns ResourceID of the name.
func (r *Resource) ID() string { return r.id }

// Name returns the name by which constraints and actions know the resource.
func (r *Resource) Name() string { return r.name }

// DefaultCapacity returns the capacity of a node that was given none.
func (r *Resource) DefaultCapacity() int64 { return r.capacities.fallback }

// DefaultConsumption returns the consumption of a VM that was given none.
func (r *Resource) DefaultConsumption() int64 { return r.consumptions.fallback }

// Capacity returns how much a node has.
func (r *Resource) Capacity(n model.Node) int64 {
	return r.capacities.fallback + r.capacities.offsets.At(n)
}

// Consumption returns how much a VM takes while it runs.
func (r *Resource) Consumption(vm model.VM) int64 {
	return r.consumptions.fallback + r.consumptions.offsets.At(vm)
}

// SetCapacity sets how much a node has.
func (r *Resource) SetCapacity(n model.Node, amount int64) { r.capacities.set(n, amount) }

// SetConsumption sets how much a VM takes while it runs.
func (r *Resource) SetConsumption(vm model.VM, amount int64) { r.consumptions.set(vm, amount) }

// Capacities yields the capacities that differ from the default, by ascending id.
func (r *Resource) Capacities() iter.Seq2[model.Node, int64] { return r.capacities.all }

// Consumptions yields the consumptions that differ from the default, by ascending id.
func (r *Resource) Consumptions() iter.Seq2[model.VM, int64] { return r.consumptions.all }

// Clone returns an independent copy.
func (r *Resource) Clone() model.View {
	return &Resource{r.name, r.id, r.capacities.clone(), r.consumptions.clone(), r.measured}
}

// Equal reports whether other is a resource with the same name and amounts.
func (r *Resource) Equal(other model.View) bool {
	o, ok := other.(*Resource)
	return ok && r.name == o.name && r.measured == o.measured && r.capacities.equal(&o.capacities) && r.consumptions.equal(&o.consumptions)
}

// Substitute gives fresh the consumption of old.
func (r *Resource) Substitute(old, fresh model.VM) { r.SetConsumption(fresh, r.Consumption(old)) }

// Validate reports an amount that is negative or above MaxAmount.
func (r *Resource) Validate(m *model.Model) error {
	if err := r.capacities.validate("capacity", m.NodeName); err != nil {
		return err
	}
	return r.consumptions.validate("consumption", m.VMName)
}

// CheckAmount reports an amount that is negative or above MaxAmount.
func CheckAmount(amount int64) error {
	if !inRange(amount) {
		return fmt.Errorf("%d is not between 0 and %d", amount, MaxAmount)
	}
	return nil
}

func inRange(amount int64) bool { return 0 <= amount && amount <= MaxAmount }

type amounts[E model.Element] struct {
	fallback int64
	// offsets holds differences from the fallback, so that a read needs no test.
	offsets model.Table[E, int64]
	// outOfRange is set once an entry has been out of range: until then, validate reads none.
	outOfRange bool
}

func (a *amounts[E]) set(e E, amount int64) {
	if amount == a.fallback {
		a.offsets.Delete(e)
		return
	}
	a.offsets.Set(e, amount-a.fallback)
	a.outOfRange = a.outOfRange || !inRange(amount)
}

func (a *amounts[E]) all(yield func(E, int64) bool) {
	for e, offset := range a.offsets.All() {
		if !yield(e, a.fallback+offset) {
			return
		}
	}
}

func (a *amounts[E]) clone() amounts[E] {
	return amounts[E]{a.fallback, a.offsets.Clone(), a.outOfRange}
}

func (a *amounts[E]) equal(other *amounts[E]) bool {
	return a.fallback == other.fallback && a.offsets.EqualFunc(&other.offsets, func(x, y int64) bool { return x == y })
}

func (a *amounts[E]) validate(what string, name func(E) string) error {
	if err := CheckAmount(a.fallback); err != nil {
		return fmt.Errorf("default %s: %w", what, err)
	}
	if !a.outOfRange {
		return nil
	}
	for e, amount := range a.all {
		if err := CheckAmount(amount); err != nil {
			return fmt.Errorf("%s of %s: %w", what, name(e), err)
		}
	}
	return nil
}
