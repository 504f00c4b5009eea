package main

import (
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver/problem"
)

var errNoPower = errors.New("the model has no view " + powerID)

// Cap bounds what the VMs of a rack draw at the end.
type Cap struct {
	Rack  model.NodeSet
	Watts int64
}

// Check implements constraint.Constraint.
func (c Cap) Check(t *plan.Timeline) error {
	power, ok := model.FindView[*Power](t.Origin(), powerID)
	if !ok {
		return errNoPower
	}
	var watts int64
	for _, n := range c.Rack.Elements() {
		for stay := range t.StaysOn(n) {
			if stay.Until == plan.Forever {
				watts += power.Draw(stay.VM, t.Consumption(power.Resource, stay.VM))
			}
		}
	}
	if watts > c.Watts {
		return fmt.Errorf("the rack draws %d W", watts)
	}
	return nil
}

// Describe implements constraint.Constraint.
func (c Cap) Describe(m *model.Model) string {
	return fmt.Sprintf("powerCap({%s}, %d W)", constraint.ListNodes(m, c.Rack.Elements()), c.Watts)
}

// Validate implements constraint.Validator.
func (c Cap) Validate(v *constraint.Validation) {
	v.Nodes(c.Rack)
	v.Amount("watts", c.Watts)
	if _, ok := model.FindView[*Power](v.Model(), powerID); !ok {
		v.Failf("%w", errNoPower)
	}
}

func capFields(f *json.Fields, c *Cap) {
	f.NodeSet("nodes", &c.Rack)
	f.Amount("watts", &c.Watts)
}

func injectCap(p *problem.Problem, c Cap) error {
	m, ok := problem.FindView[*meter](p, powerID)
	if !ok {
		return errNoPower
	}
	p.Limit(m.watts, c.Rack, c.Watts, false)
	return nil
}

// Plugin bundles the view and the constraint that reads it.
func Plugin() plugin.Plugin {
	return plugin.Join(
		plugin.View(powerID, powerFields, newMeter),
		plugin.Constraint("powerCap", capFields, injectCap),
	)
}
