package constraint

import (
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// demander is a constraint that permits what no plan may do unasked: change a
// VM's state or size, or fill a node past its capacity.
type demander interface{ demand(d *demands) }

// demands is what the demanders of an instance ask for together.
type demands struct {
	t          *plan.Timeline
	constraint int // the one being read
	states     model.Table[model.VM, bool]
	resources  []resourceDemands
	// overloadable marks the nodes that may end as overloaded as they start.
	overloadable model.Table[model.Node, bool]
	// exceeded lists the preserves whose VM ends with more, which a larger one must explain.
	exceeded []indexedPreserve
}

type resourceDemands struct {
	*view.Resource
	granted    model.Table[model.VM, bool] // a preserve asks for just what the VM ends with
	overbooked model.Table[model.Node, bool]
}

type indexedPreserve struct {
	PreserveRule
	index int
}

func (inst Instance) demands(p *plan.Plan) (*demands, error) {
	m := inst.Model
	if p.Origin != nil && !p.Origin.SameMapping(m) {
		return nil, errors.New("the plan starts from other nodes, VMs or hosts than the instance has")
	}
	t, err := plan.NewTimeline(&plan.Plan{Origin: m, Actions: p.Actions})
	if err != nil {
		return nil, err
	}
	t.Now, t.Rules = inst.Now, func(yield func(plan.Rule) bool) {
		for i := 0; i < len(inst.Constraints) && yield(inst.Constraints[i]); {
			i++
		}
	}
	d := &demands{t: t, states: model.VMTable[bool](m)}
	for _, resource := range model.ViewsOf[*view.Resource](m) {
		d.resources = append(d.resources, resourceDemands{Resource: resource})
	}
	for i, c := range inst.Constraints {
		if rule, ok := c.(demander); ok {
			d.constraint = i
			rule.demand(d)
		}
	}
	return d, nil
}

// resource returns a stand-in for one that the model lacks.
func (d *demands) resource(name string) *resourceDemands {
	for i := range d.resources {
		if d.resources[i].Name() == name {
			return &d.resources[i]
		}
	}
	return &resourceDemands{Resource: view.NewResource(name, 0, 0)}
}

func (d *demands) preserve(c PreserveRule) {
	switch has, runs := c.final(d.t); {
	case runs && has > c.Amount:
		d.exceeded = append(d.exceeded, indexedPreserve{c, d.constraint})
	case runs && has == c.Amount && !isUnderWay(d.t, c.VM): // one that is under way suits no smaller preserve
		r := d.resource(c.Resource)
		if r.granted.Len() == 0 {
			r.granted = model.VMTable[bool](d.t.Origin())
		}
		r.granted.Set(c.VM, true)
	}
}

func (d *demands) overbook(c OverbookRule) {
	r := d.resource(c.Resource)
	usable := c.Usable(r.Capacity(c.Node))
	if !r.overbooked.At(c.Node) || usable < d.t.Capacity(c.Resource, c.Node) {
		r.overbooked.Set(c.Node, true)
		d.t.SetCapacity(c.Resource, c.Node, usable)
	}
}

// check makes sure that VMs change state and size only as asked. It relies on
// each constraint's own Check having passed.
func (d *demands) check() *Violation {
	t, m := d.t, d.t.Origin()
	for _, c := range d.exceeded {
		if !d.resource(c.Resource).granted.At(c.VM) {
			return &Violation{c.index, c.Describe(m), c.mismatch(t)}
		}
	}
	for vm := range t.Touched() {
		if isUnderWay(t, vm) {
			continue
		}
		state := t.Final(vm).State
		if state != m.State(vm) && !d.states.At(vm) {
			return fault(fmt.Errorf("%s ends up %s, and no constraint asks for that", m.VMName(vm), state))
		}
		for i := range d.resources {
			r := &d.resources[i]
			if has := t.Consumption(r.Name(), vm); state == model.Running && has != r.Consumption(vm) && !r.granted.At(vm) {
				return fault(fmt.Errorf("%s goes from %d to %d of %s, and no constraint asks for that",
					m.VMName(vm), r.Consumption(vm), has, r.Name()))
			}
		}
	}
	return nil
}
