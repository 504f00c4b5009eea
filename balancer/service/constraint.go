package service

import (
	"fmt"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/problem"
)

// InServiceRule keeps at least Min of the VMs that serve a front end in service
// at every instant, the start included. A VM is in service while it runs and is
// not on the move: it leaves as the action that stops or moves it starts, and
// joins as the one that brings it ends.
//
// VMs on one node share its address. Add a constraint.Spread of them if each
// must be a line of its own in the load balancer.
type InServiceRule struct {
	FrontEnd balancer.FrontEnd
	Min      int64
}

// InService keeps at least that many of a front end's VMs in service.
func InService(f balancer.FrontEnd, atLeast int64) InServiceRule { return InServiceRule{f, atLeast} }

// Describe implements constraint.Constraint.
func (c InServiceRule) Describe(*model.Model) string {
	return fmt.Sprintf("inService(%s, %d)", c.FrontEnd, c.Min)
}

// Validate implements constraint.Validator.
func (c InServiceRule) Validate(v *constraint.Validation) {
	v.Amount("min", c.Min)
	if _, err := c.FrontEnd.Canonical(); err != nil {
		v.Failf("%w", err)
	} else if _, declared := c.servers(v.Model()); !declared {
		v.Failf("the model has no %s view with that front end", ViewID)
	}
}

func (c InServiceRule) servers(m *model.Model) (vms []model.VM, declared bool) {
	v, ok := FindView(m)
	if !ok {
		return nil, false
	}
	set, declared := v.Servers(c.FrontEnd)
	return set.Elements(), declared
}

// Check implements constraint.Constraint.
func (c InServiceRule) Check(t *plan.Timeline) error {
	out, all := c.outOfService(t)
	if most, time := out.Peak(); all-most < c.Min {
		return fmt.Errorf("the number of VMs in service is %d %s", all-most, constraint.When(time))
	}
	return nil
}

// Order implements constraint.Orderer.
func (c InServiceRule) Order(t *plan.Timeline, o *plan.Orderings) {
	out, all := c.outOfService(t)
	o.Within(out, all-c.Min)
}

// outOfService counts the front end's VMs that are out of service, and all of them.
func (c InServiceRule) outOfService(t *plan.Timeline) (out plan.Level, all int64) {
	vms, _ := c.servers(t.Origin())
	for _, vm := range vms {
		ran := t.Origin().State(vm) == model.Running
		_, runs := t.Host(vm)
		span, _ := t.Transition(vm)
		if !ran {
			out.Initial++
		}
		switch {
		case ran && runs:
			for _, move := range t.Moves(vm) {
				out.Hold(move.Span, 1)
			}
		case ran:
			out.Take(span, 1)
		case runs:
			out.Free(span, 1)
		}
	}
	return out, int64(len(vms))
}

// injectInService has the VMs that are out of service share one level in time.
func injectInService(p *problem.Problem, c InServiceRule) error {
	vms, _ := c.servers(p.Model())
	var running int64
	var uses []problem.Use
	for _, id := range vms {
		vm := p.VM(id)
		use := problem.Use{By: vm}
		if vm.State() == model.Running {
			running++
			use.Raise = 1
		}
		if vm.Next() == model.Running {
			use.Lower = 1
		}
		uses = append(uses, use)
	}
	all := int64(len(vms))
	if running < c.Min {
		p.Refute(fmt.Sprintf("is broken at the start, when the number of VMs in service is %d", running))
		return nil
	}
	p.Share(all-running, all-c.Min, uses...)
	return nil
}
