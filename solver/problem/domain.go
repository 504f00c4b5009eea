package problem

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Restrict has a VM, if it ends running, end within nodes and arrive nowhere else.
func (p *Problem) Restrict(vm model.VM, nodes model.NodeSet) { p.narrow(p.VM(vm), nodes, false) }

// Exclude has a VM neither end on nodes nor arrive on one of them.
func (p *Problem) Exclude(vm model.VM, nodes model.NodeSet) { p.narrow(p.VM(vm), nodes, true) }

// Quarantine lets no VM arrive on a node, and has those of its own that end running stay.
func (p *Problem) Quarantine(node model.Node) {
	only, staying, changes := model.SetOf(node), int64(0), false
	for _, id := range p.Model().VMsOn(node) {
		vm := p.VM(id)
		p.narrow(vm, only, false)
		if vm.Next() == model.Running {
			staying++
		}
		changes = changes || vm.Changes()
	}
	for _, vm := range p.Arriving(node) {
		p.Exclude(vm, only)
	}
	// Under a guard, a limit on the count spares a clause for each VM of the cluster.
	// But a stop-over could borrow the slot of a VM that changes state.
	if stopOvers := p.out.StopOvers; p.guard() == spec.True || stopOvers && changes {
		p.Close(node)
	} else {
		p.Limit(p.Count(), only, staying, stopOvers)
	}
}

// Vacate has no VM end running on a node, and none arrive on it.
func (p *Problem) Vacate(node model.Node) {
	only := model.SetOf(node)
	if p.guard() != spec.True && !p.out.StopOvers {
		p.Limit(p.Count(), only, 0, false) // which spares a clause for each VM of the cluster
		return
	}
	for _, vm := range slices.Concat(p.Model().VMsOn(node), p.Arriving(node)) {
		p.Exclude(vm, only)
	}
	p.Close(node)
}

// Close lets no VM of another node, and none without a host, arrive on a node, but for
// those that are on their way already.
// Under a condition it takes time in proportion to all VMs, which Quarantine does not.
func (p *Problem) Close(node model.Node) {
	if p.guard() == spec.True && len(p.Arriving(node)) == 0 {
		p.note("domain")
		p.Node(node).power().Closed = true
		return
	}
	only := model.SetOf(node)
	for v := range p.VMs() {
		if v.Source() != node && !v.transition().UnderWay {
			p.narrow(v, only, true)
		}
	}
}

type narrowing struct {
	domain  int32
	nodes   model.NodeSet
	exclude bool
}

func (p *Problem) narrow(v VM, nodes model.NodeSet, exclude bool) {
	t := v.transition()
	if !t.Runs() {
		return
	}
	if p.guard() != spec.True {
		ends, stops := v.Within(nodes), v.StopsWithin(nodes)
		if exclude {
			p.Require(ends.Not())
			p.Require(stops.Not())
		} else {
			p.Require(ends)
			p.Require(v.StopsOver().Not(), stops)
		}
		return
	}
	p.note("domain")
	if t.Keeps() && nodes.Contains(p.out.NodeIDs[t.Source]) == exclude {
		if _, forced := p.out.Causes.Forces.Get(v.id); !forced {
			p.out.Causes.Forces.Set(v.id, p.watch.Owner)
		}
	}
	// Neighbouring calls mostly narrow the same domain by the same set.
	if key := (narrowing{t.Domain, nodes, exclude}); key != p.latest.narrowing || p.latest.domain == 0 {
		domain, known := p.domains[key]
		if !known {
			domain = int32(len(p.out.Domains))
			p.out.Domains = append(p.out.Domains, p.out.Domains[t.Domain].Narrowed(p.nodeSet(nodes), exclude))
			p.domains[key] = domain
		}
		p.latest.narrowing, p.latest.domain = key, domain
	}
	t.Domain = p.latest.domain
}
