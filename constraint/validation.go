package constraint

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// Validation is what a Validator reports to. It keeps the first fault, so a
// Validator just lists what it names. Large shared sets are checked once.
type Validation struct {
	model       *model.Model
	constraints []Constraint
	underWay    []plan.Action
	resources   []*view.Resource
	err         error

	declared       map[model.VM]bool // VMs to forge or killed already; nil until one is missed
	nodeSets       map[model.NodeSet]bool
	nodeGroups     map[model.NodeGroups]bool
	gaplessVMCount int64 // 0 unless the VMs are exactly those with lower ids
}

func newValidation(m *model.Model, constraints []Constraint, underWay []plan.Action) *Validation {
	v := &Validation{
		model: m, constraints: constraints, underWay: underWay, resources: model.ViewsOf[*view.Resource](m),
		nodeSets: map[model.NodeSet]bool{}, nodeGroups: map[model.NodeGroups]bool{},
	}
	if int64(m.VMCount()) == m.NextVM() {
		v.gaplessVMCount = m.NextVM()
	}
	return v
}

// Model returns the instance's model.
func (v *Validation) Model() *model.Model { return v.model }

// Failf reports a fault, formatted as by fmt.Errorf.
func (v *Validation) Failf(format string, arguments ...any) {
	if v.err == nil {
		v.err = fmt.Errorf(format, arguments...)
	}
}

// VM demands a VM that is in the mapping, or that a Ready or Killed constraint names.
func (v *Validation) VM(vm model.VM) {
	if v.model.State(vm) == model.Killed && !v.isDeclared(vm) {
		v.Failf("the model lacks %s", v.model.VMName(vm))
	}
}

func (v *Validation) isDeclared(vm model.VM) bool {
	if v.declared == nil {
		v.declared = map[model.VM]bool{}
		for _, c := range v.constraints {
			if rule, ok := c.(StateRule); ok && rule.VM >= 0 && (rule.State == model.Ready || rule.State == model.Killed) {
				v.declared[rule.VM] = true
			}
		}
		for _, a := range v.underWay {
			if a.Kind == plan.ForgeVM {
				v.declared[a.VM] = true
			}
		}
	}
	return v.declared[vm]
}

// VMs demands of each VM what VM does.
func (v *Validation) VMs(set model.VMSet) {
	vms := set.Elements()
	if len(vms) > 0 && vms[0] >= 0 && int64(vms[len(vms)-1]) < v.gaplessVMCount {
		return
	}
	for _, vm := range vms {
		v.VM(vm)
	}
}

// VMGroups demands of each group what VMs does.
func (v *Validation) VMGroups(groups model.VMGroups) {
	for _, set := range groups.Sets() {
		v.VMs(set)
	}
}

// Node demands a node of the model.
func (v *Validation) Node(n model.Node) {
	if !v.model.HasNode(n) {
		v.Failf("the model lacks %s", v.model.NodeName(n))
	}
}

// Nodes demands nodes of the model.
func (v *Validation) Nodes(set model.NodeSet) {
	const worthRemembering = 32
	if set.Len() >= worthRemembering {
		if v.nodeSets[set] {
			return
		}
		v.nodeSets[set] = true
	}
	for _, n := range set.Elements() {
		v.Node(n)
	}
}

// NodeGroups demands groups of nodes of the model.
func (v *Validation) NodeGroups(groups model.NodeGroups) {
	if !v.nodeGroups[groups] {
		v.nodeGroups[groups] = true
		for _, set := range groups.Sets() {
			v.Nodes(set)
		}
	}
}

// Resource demands the name of a resource of the model that is a limit.
func (v *Validation) Resource(name string) {
	v.Measure(name)
	if slices.ContainsFunc(v.resources, func(r *view.Resource) bool { return r.Measured() && r.Name() == name }) {
		v.Failf("%q is a measured usage, which only an objective can weigh", name)
	}
}

// Measure demands the name of a resource or of a measured usage of the model.
func (v *Validation) Measure(name string) {
	if slices.ContainsFunc(v.resources, func(r *view.Resource) bool { return r.Name() == name }) {
		return
	}
	known := list(v.resources, func(r *view.Resource) string { return fmt.Sprintf("%q", r.Name()) })
	if known == "" {
		known = "none"
	}
	v.Failf("the model has no resource %q; it has %s", name, known)
}

// Amount demands an amount from 0 to view.MaxAmount. The message calls it what.
func (v *Validation) Amount(what string, amount int64) {
	if err := view.CheckAmount(amount); err != nil {
		v.Failf("%s: %w", what, err)
	}
}

func requireDisjoint[E model.Element](v *Validation, groups model.Groups[E], name func(E) string) {
	if groups.Disjoint() {
		return
	}
	for i, set := range groups.Sets() {
		for _, e := range set.Elements() {
			if groups.IndexOf(e) != i {
				v.Failf("%s is in two groups", name(e))
				return
			}
		}
	}
}
