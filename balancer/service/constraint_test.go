package service_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// randomPlan has each VM of the shop stay, migrate, stop or boot.
func randomPlan(t *rapid.T) (constraint.Instance, *plan.Plan) {
	hosts := rapid.SliceOfN(rapid.SampledFrom([]model.Node{0, 0, 0, model.NoNode}), 1, 7).Draw(t, "hosts")
	inst := constraint.Instance{Model: cluster(t, 2, hosts...)}
	p := &plan.Plan{Origin: inst.Model}
	for vm, at := range inst.Model.VMs() {
		start := rapid.IntRange(0, 4).Draw(t, "start")
		a := plan.Action{VM: vm, Start: start, End: start + 1}
		switch choice := rapid.IntRange(0, 3).Draw(t, "choice"); {
		case choice == 0:
			continue
		case at.State == model.Ready:
			a.Kind, inst.Constraints = plan.BootVM, append(inst.Constraints, constraint.Running(vm))
		case choice == 1:
			a.Kind, inst.Constraints = plan.ShutdownVM, append(inst.Constraints, constraint.Ready(vm))
		default:
			a = migrate(vm, 0, 1, start)
		}
		p.Actions = append(p.Actions, a)
	}
	return inst, p
}

// inService counts the VMs in service once some actions have started, and some have ended.
func inService(p *plan.Plan, started, ended func(action int) bool) int64 {
	count := int64(len(p.Origin.VMsOn(0)))
	for i, a := range p.Actions {
		if a.Kind != plan.BootVM && started(i) {
			count--
		}
		if a.Kind != plan.ShutdownVM && ended(i) {
			count++
		}
	}
	return count
}

func TestInServiceHoldsOnTheClockAndInAnyRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inst, p := randomPlan(t)
		fewest := int64(len(p.Origin.VMsOn(0)))
		for now := range p.Length() {
			started := func(i int) bool { return p.Actions[i].Start <= now }
			fewest = min(fewest, inService(p, started, func(i int) bool { return p.Actions[i].End <= now }))
		}
		states := slices.Clip(inst.Constraints)
		inst.Constraints = append(states, service.InService(shop(), fewest+1)) //nolint:gocritic // states is clipped
		require.ErrorContains(t, constraint.Verify(inst, p), "the number of VMs in service is")
		inst.Constraints[len(states)] = service.InService(shop(), fewest)
		dependencies, err := constraint.Dependencies(inst, p)
		require.NoError(t, err)

		// The worst run starts all that it may, and ends one action at a time.
		ended := make([]bool, len(p.Actions))
		started := func(i int) bool { return !slices.ContainsFunc(dependencies[i], func(j int) bool { return !ended[j] }) }
		for range p.Actions {
			require.GreaterOrEqual(t, inService(p, started, func(i int) bool { return ended[i] }), fewest)
			var underWay []int
			for i := range p.Actions {
				if started(i) && !ended[i] {
					underWay = append(underWay, i)
				}
			}
			ended[rapid.SampledFrom(underWay).Draw(t, "next to end")] = true
		}
	})
}

func TestInServiceOrdersNoMoreThanItNeeds(t *testing.T) {
	m := cluster(t, 2, 0, 0, 0)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{migrate(0, 0, 1, 0), migrate(1, 0, 1, 1), migrate(2, 0, 1, 2)}}
	for atLeast, want := range [][][]int{{{}, {}, {}}, {{}, {}, {0}}, {{}, {0}, {1}}} {
		inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{service.InService(shop(), int64(atLeast))}}
		dependencies, err := constraint.Dependencies(inst, p)
		require.NoError(t, err)
		assert.Equal(t, want, dependencies)
	}
}

func TestValidationNamesTheCause(t *testing.T) {
	db := balancer.FrontEnd{Protocol: balancer.TCP, Domain: "db.test", Port: 80}
	for want, spoil := range map[string]func(*service.View, *service.InServiceRule){
		"no services view with that front end": func(_ *service.View, c *service.InServiceRule) { c.FrontEnd.Port++ },
		"is not a host name":                   func(_ *service.View, c *service.InServiceRule) { c.FrontEnd.Domain = "a b" },
		"min":                                  func(_ *service.View, c *service.InServiceRule) { c.Min = -1 },
		"both have the address 10.0.0.0":       func(v *service.View, _ *service.InServiceRule) { require.NoError(t, v.SetAddress(1, address(0))) },
		"cannot share its port":                func(v *service.View, _ *service.InServiceRule) { require.NoError(t, v.Serve(db)) },
	} {
		m, rule := cluster(t, 2, 0), service.InService(balancer.FrontEnd{Protocol: "HTTP", Domain: "Shop.Test.", Port: 80}, 1)
		require.NoError(t, constraint.Instance{Model: m, Constraints: []constraint.Constraint{rule}}.Validate())
		v, _ := service.FindView(m)
		spoil(v, &rule)
		require.ErrorContains(t, constraint.Instance{Model: m, Constraints: []constraint.Constraint{rule}}.Validate(), want)
	}
	var v service.View
	require.ErrorContains(t, v.SetAddress(0, netip.IPv4Unspecified()), "not that of one host")
	require.ErrorContains(t, v.Serve(balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "a.test"}), "needs a port")
}

func TestViewAndItsCloneAreIndependent(t *testing.T) {
	m := cluster(t, 2, 0)
	for name, change := range map[string]func(*service.View) error{
		"address": func(v *service.View) error { return v.SetAddress(0, address(7)) },
		"server":  func(v *service.View) error { return v.Serve(shop(), 7) },
	} {
		clone := m.Clone()
		require.True(t, clone.Equal(m))
		v, _ := service.FindView(clone)
		require.NoError(t, change(v))
		assert.False(t, clone.Equal(m), name)
		assert.True(t, m.Equal(cluster(t, 2, 0)), name)
	}
}
