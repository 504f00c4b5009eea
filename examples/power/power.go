package main

import (
	"fmt"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

const (
	powerID         = "power"
	maxWattsPerUnit = 1000
)

// Power tells what each running VM draws: so many watts for each unit that it
// consumes of a resource, and perhaps more for a device of its own.
type Power struct {
	Resource     string
	WattsPerUnit int64
	Devices      model.Table[model.VM, int64]
}

// Draw returns the watts of a VM that consumes that many units.
func (v *Power) Draw(vm model.VM, units int64) int64 { return v.WattsPerUnit*units + v.Devices.At(vm) }

// ID implements model.View.
func (*Power) ID() string { return powerID }

// Clone implements model.View.
func (v *Power) Clone() model.View { return &Power{v.Resource, v.WattsPerUnit, v.Devices.Clone()} }

// Equal implements model.View.
func (v *Power) Equal(other model.View) bool {
	o, ok := other.(*Power)
	return ok && v.Resource == o.Resource && v.WattsPerUnit == o.WattsPerUnit &&
		v.Devices.EqualFunc(&o.Devices, func(a, b int64) bool { return a == b })
}

// Substitute implements model.View: a VM's copy gets its device.
func (v *Power) Substitute(old, fresh model.VM) {
	if watts, ok := v.Devices.Get(old); ok {
		v.Devices.Delete(old)
		v.Devices.Set(fresh, watts)
	}
}

// Validate implements model.Validator.
func (v *Power) Validate(m *model.Model) error {
	if _, ok := view.FindResource(m, v.Resource); !ok {
		return fmt.Errorf("power is drawn by the resource %q, which the model lacks", v.Resource)
	}
	if v.WattsPerUnit < 0 || v.WattsPerUnit > maxWattsPerUnit {
		return fmt.Errorf("wattsPerUnit must be between 0 and %d", maxWattsPerUnit)
	}
	return nil
}

func powerFields(f *json.Fields, v *Power) {
	f.Text("rc", &v.Resource)
	f.Amount("wattsPerUnit", &v.WattsPerUnit)
	f.VMAmounts("devices", &v.Devices)
}

// meter is the view's part in one solve.
type meter struct {
	view         *Power
	units, watts *problem.Dimension
}

func newMeter(v *Power) *meter { return &meter{view: v} }

// Dependencies has the resource injected first.
func (m *meter) Dependencies() []string { return []string{view.ResourceID(m.view.Resource)} }

// Inject gives each VM a size in watts, for constraints to bound.
func (m *meter) Inject(p *problem.Problem) error {
	resource, err := inject.FindResource(p, m.view.Resource)
	if err != nil {
		return err
	}
	m.units = resource.Dimension
	m.watts = p.NewDimension("watts", func(vm model.VM) int64 { return m.view.Draw(vm, m.units.Size(vm)) }, nil)
	return nil
}

// BeforeSolve follows the VMs that constraints have resized since Inject.
func (m *meter) BeforeSolve(p *problem.Problem) error {
	for vm := range p.VMs() {
		if id, units := vm.ID(), m.units.NextSize(vm.ID()); units != m.units.Size(id) {
			m.watts.SetNextSize(id, m.view.Draw(id, units))
		}
	}
	return nil
}
