package solver

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Hosts gives some VMs a node each.
type Hosts map[model.VM]model.Node

// HostsOf returns where the VMs of a model run.
func HostsOf(m *model.Model) Hosts {
	hosts := Hosts{}
	for vm, at := range m.VMs() {
		if at.State == model.Running {
			hosts[vm] = at.Host
		}
	}
	return hosts
}

// HostsAfter returns where a plan takes the VMs that it migrates, boots or resumes.
func HostsAfter(p *plan.Plan) Hosts {
	hosts, ends := Hosts{}, map[model.VM]int{}
	for _, a := range p.Actions {
		vm, host := a.VM, a.To
		if a.Kind == plan.BootVM {
			host = a.Node
		} else if a.Kind != plan.MigrateVM && a.Kind != plan.ResumeVM {
			continue
		}
		for _, e := range a.Pre {
			if e.Kind == plan.SubstituteEvent {
				vm = e.VM
			}
		}
		if a.End >= ends[vm] {
			hosts[vm], ends[vm] = host, a.End
		}
	}
	return hosts
}

// Hint has the search start with each of these VMs on its node, as it would from an
// earlier plan or placement. A hint is never a constraint: what it violates is repaired,
// and a VM or a node that the model lacks is passed over.
func Hint(hosts Hosts) Option { return func(s *solve) { s.hint = hosts } }

// indexed returns a host, or NoNode, for each VM of a problem. It is nil if there are no hosts.
func (h Hosts) indexed(p *spec.Problem) []spec.Node {
	if len(h) == 0 {
		return nil
	}
	indexes, hosts := model.NodeTable[spec.Node](p.Model), model.VMTable[spec.Node](p.Model)
	for n, id := range p.NodeIDs {
		indexes.Set(id, spec.Node(n))
	}
	for vm, host := range h {
		if n, known := indexes.Get(host); known {
			hosts.Set(vm, n)
		}
	}
	hint := slices.Repeat([]spec.Node{spec.NoNode}, len(p.VMIDs))
	for v, id := range p.VMIDs {
		if n, given := hosts.Get(id); given {
			hint[v] = n
		}
	}
	return hint
}
