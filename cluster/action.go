package cluster

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/plan"
)

// Verb is what an [Action] does.
type Verb string

// The verbs. A plan of [Solve] may have others, which are the ids of their kinds in JSON.
const (
	Migrate  Verb = "migrate"
	Start    Verb = "start" // a VM
	Boot     Verb = "boot"  // a node
	Shutdown Verb = "shutdown"
	Maintain Verb = "maintain"
)

var verbs = map[string]Verb{"migrateVM": Migrate, "bootVM": Start, "bootNode": Boot, "shutdownNode": Shutdown, "maintainNode": Maintain}

// Action is a step of a plan, in the cluster's names.
type Action struct {
	Action Verb   `json:"action"`
	VM     string `json:"vm,omitempty"`
	// From is the node that VM leaves. For a start, it is the node that failed, if one did.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Node is the subject of an action that has no VM.
	Node string `json:"node,omitempty"`
	// Start and End are estimates, in seconds from the start of the plan.
	Start int    `json:"start"`
	End   int    `json:"end"`
	Why   string `json:"why"`
}

// Named returns the plan's actions in the order of time, less those that were under
// way already or have finished. The cluster tells which failed node a VM starts again from.
func (p *Plan) Named(c *Cluster, finished ...int) []Action {
	finished = slices.Sorted(slices.Values(finished))
	actions := make([]Action, 0, len(p.Actions))
	var down map[string]string
	for i, a := range p.Actions {
		if _, done := slices.BinarySearch(finished, i); done || a.UnderWay {
			continue
		}
		named := p.named(i)
		if a.Kind == plan.BootVM {
			if down == nil {
				down = c.hostsOfRunning()
			}
			named.From = down[named.VM]
		}
		actions = append(actions, named)
	}
	slices.SortStableFunc(actions, func(a, b Action) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return actions
}

func (c *Cluster) hostsOfRunning() map[string]string {
	hosts := make(map[string]string, len(c.VMs))
	for i := range c.VMs {
		if vm := &c.VMs[i]; vm.State == Running {
			hosts[vm.Name] = vm.Node
		}
	}
	return hosts
}

func (p *Plan) named(index int) Action {
	a, m := p.Actions[index], p.Origin
	named := Action{Action: cmp.Or(verbs[a.Kind.String()], Verb(a.Kind.String())), Start: a.Start, End: a.End, Why: p.Why(index)}
	if a.Kind.OnNode() {
		named.Node = m.NodeName(a.Node)
		return named
	}
	named.VM = m.VMName(a.VM)
	switch a.Kind {
	case plan.MigrateVM, plan.SuspendVM, plan.ResumeVM:
		named.From, named.To = m.NodeName(a.From), m.NodeName(a.To)
	case plan.BootVM:
		named.To = m.NodeName(a.Node)
	case plan.ShutdownVM:
		named.From = m.NodeName(a.Node)
	default:
	}
	return named
}

// After returns the cluster once the actions, and the migrations under way, have
// ended. A node that was shut down is on standby. The overcommit of CPU is stated,
// since its default would follow the VMs.
func (c *Cluster) After(actions []Action) *Cluster {
	after := c.clone()
	after.fixOvercommit(c.overcommit(CPU))
	for i := range after.VMs {
		if vm := &after.VMs[i]; vm.MovingTo != "" {
			vm.Node, vm.MovingTo = vm.MovingTo, ""
		}
	}
	after.advance(actions)
	return after
}

// fixOvercommit gives CPU a ratio, unless it has one.
func (c *Cluster) fixOvercommit(ratio float64) {
	cpu := c.Resources[CPU]
	if cpu.Overcommit != 0 || c.instance != nil {
		return
	}
	cpu.Overcommit = ratio
	if c.Resources == nil {
		c.Resources = map[string]Resource{}
	}
	c.Resources[CPU] = cpu
}

// advance carries out, in order, those of the actions that the cluster does not show yet.
func (c *Cluster) advance(actions []Action) {
	if len(actions) == 0 {
		return
	}
	nodes, vms := nodeCatalog(c.Nodes), vmCatalog(c.VMs)
	stateOf := func(name string) NodeState {
		if n, ok := nodes.byName.Lookup(name); ok {
			return c.Nodes[n].State
		}
		return Off
	}
	for _, a := range actions {
		if n, ok := nodes.byName.Lookup(a.Node); ok {
			c.Nodes[n].advance(a)
		} else if vm, ok := vms.byName.Lookup(a.VM); ok && (a.To == "" || stateOf(a.To).Online()) {
			c.VMs[vm].advance(a, stateOf(c.VMs[vm].Node))
		}
	}
}

func (n *Node) advance(a Action) {
	switch {
	case a.Action == Boot && n.State == Standby:
		n.State = Up
	case a.Action == Shutdown && n.State.Online():
		n.State = Standby
	}
}

func (vm *VM) advance(a Action, host NodeState) {
	switch {
	case a.Action == Migrate && vm.State == Running && vm.Node == a.From && (vm.MovingTo == "" || vm.MovingTo == a.To):
		vm.Node, vm.MovingTo = a.To, ""
	case a.Action == Start && (vm.State == Pending || vm.State == Running && host == Failed):
		vm.Node, vm.State = a.To, Running
	case a.Action == Verb(plan.ShutdownVM.String()):
		vm.State = Stopped
	}
}
