package main

import (
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver/problem"
)

// Licence lets its VMs end up running on at most Max nodes.
type Licence struct {
	VMs model.VMSet
	Max int64
}

// Check judges a plan, with no help from the solver.
func (l Licence) Check(t *plan.Timeline) error {
	if used := l.nodesUsed(t); used > l.Max {
		return fmt.Errorf("its VMs run on %d nodes", used)
	}
	return nil
}

func (l Licence) nodesUsed(t *plan.Timeline) int64 {
	hosts := map[model.Node]bool{}
	for _, vm := range l.VMs.Elements() {
		if n, runs := t.Host(vm); runs {
			hosts[n] = true
		}
	}
	return int64(len(hosts))
}

// Degree is the nodes beyond Max. A wish pays for each, and Keep lets them get no more.
func (l Licence) Degree(t *plan.Timeline) int64 { return l.nodesUsed(t) - l.Max }

// Describe names the licence in messages.
func (l Licence) Describe(m *model.Model) string {
	return fmt.Sprintf("licence({%s}, %d)", constraint.ListVMs(m, l.VMs.Elements()), l.Max)
}

// Substitute follows the VMs that a plan replaces by copies.
func (l Licence) Substitute(successor func(model.VM) model.VM) constraint.Constraint {
	return Licence{constraint.SubstituteSet(l.VMs, successor), l.Max}
}

func fields(f *json.Fields, l *Licence) {
	f.VMSet("vms", &l.VMs)
	f.Amount("max", &l.Max)
}

func inject(p *problem.Problem, l Licence) error {
	p.Together(l.VMs, problem.EachNode(), int(min(l.Max, int64(l.VMs.Len()))))
	return nil
}

// measure is Degree for the solver.
func measure(p *problem.Problem, l Licence) (problem.Degree, error) {
	return p.ZonesUsed(l.VMs, problem.EachNode(), false).Degree().Less(l.Max), nil
}

// Plugin bundles the type, its JSON form, its injector and its measure.
func Plugin() plugin.Plugin {
	return plugin.Join(plugin.Constraint("licence", fields, inject), plugin.Degree(measure))
}
