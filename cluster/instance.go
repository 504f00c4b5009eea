package cluster

import (
	"fmt"
	"strconv"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// instance is what a cluster keeps of the instance that it came from, so that
// its plans have that instance's ids, durations and network.
type instance struct {
	model *model.Model
	nodes []model.Node
	vms   []model.VM
	// underWay has the migration of each VM that is on the move.
	underWay map[model.VM]plan.Action
}

// FromInstance returns the cluster of a valid instance, with its placement
// constraints as the rules. What it asks of states and sizes is left out, but for
// a ready VM that must run, which is pending. An offline node is [Off]. A VM moves only
// by migration, and no other kind of action may be under way.
//
// Amounts have the instance's own units. States and placements may be changed in
// the result; nodes and VMs cannot be added, removed or resized.
func FromInstance(inst constraint.Instance) (*Cluster, error) {
	t, err := inst.Timeline(&plan.Plan{Origin: inst.Model})
	if err != nil {
		return nil, err
	}
	m := inst.Model.Clone()
	c := &Cluster{Resources: map[string]Resource{}, instance: &instance{model: m, underWay: map[model.VM]plan.Action{}}}
	for _, a := range inst.UnderWay {
		if a.Kind != plan.MigrateVM {
			return nil, fmt.Errorf("%s is under way, and a job can allow only for migrations: use solve, or wait for its end", a.Describe(m))
		}
		c.instance.underWay[a.VM] = a
	}
	resources := model.ViewsOf[*view.Resource](m)
	for _, r := range resources {
		c.Resources[r.Name()] = Resource{Overcommit: 1}
	}
	for id, online := range m.Nodes() {
		n := Node{Name: m.NodeName(id)}
		if !online {
			n.State = Off
		}
		for _, r := range resources {
			r.SetCapacity(id, t.Capacity(r.Name(), id)) // with what overbooking adds
			n.Capacity.Set(r.Name(), r.Capacity(id))
		}
		c.Nodes, c.instance.nodes = append(c.Nodes, n), append(c.instance.nodes, id)
	}
	var pinned, pending model.Table[model.VM, bool]
	for i, rule := range inst.Constraints {
		switch rule := rule.(type) {
		case constraint.RootRule:
			pinned.Set(rule.VM, true)
		case constraint.StateRule:
			pending.Set(rule.VM, rule.State == model.Running && m.State(rule.VM) == model.Ready)
		case constraint.PowerRule, constraint.PreserveRule, constraint.OverbookRule:
		default:
			c.Rules = append(c.Rules, Rule{Name: "/constraints/" + strconv.Itoa(i), constraint: rule})
		}
	}
	for id, at := range m.VMs() {
		vm := VM{Name: m.VMName(id), State: Stopped, Pinned: pinned.At(id) && at.State == model.Running}
		if at.State == model.Running {
			vm.State, vm.Node = Running, m.NodeName(at.Host)
		} else if pending.At(id) {
			vm.State = Pending
		}
		if a, moves := c.instance.underWay[id]; moves {
			vm.MovingTo = m.NodeName(a.To)
		}
		m.VMAttributes().Set(id, "clone", model.Value{}) // a clone would be a VM that the cluster does not have
		for _, r := range resources {
			vm.Size.Set(r.Name(), r.Consumption(id))
		}
		c.VMs, c.instance.vms = append(c.VMs, vm), append(c.instance.vms, id)
	}
	return c, nil
}
