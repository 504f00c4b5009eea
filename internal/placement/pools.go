package placement

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// A pool limits the load of a set of nodes.
type pool struct {
	source
	resource int // or -1, for the number of VMs
	// Each step of load beyond the limit, or part of one, is a degree.
	limit, step int64
	// load and settled index the tallies of the load as it is, and as Settle has left it.
	load, settled int
}

// limitResource indexes a rule, and reports whether Admits knows it in full.
func (f *facts) limitResource(t *plan.Timeline, s source, c constraint.ResourceCapacityRule) bool {
	o := &pool{source: s, resource: slices.Index(f.Resources, c.Resource), limit: c.Amount, step: t.TypicalConsumption(c.Resource)}
	if o.resource < 0 {
		return false
	}
	f.pool(c.Nodes, o)
	if keepsTypicalSize(t, c.Resource) {
		return true
	}
	o.step, o.tolerated = math.MaxInt64/4, min(o.tolerated, 1) // so a load that is past the limit may rise to any other
	return c.Check(t) == nil
}

func (f *facts) pool(nodes model.NodeSet, o *pool) {
	o.load, o.settled = f.newTallies(1), f.newTallies(1)
	for _, id := range nodes.Elements() {
		f.poolsAt[f.Node(id)] = append(f.poolsAt[f.Node(id)], o)
	}
	f.pools = append(f.pools, o)
}

func (o *pool) size(p *Placement, v VM) int64 {
	if o.resource < 0 {
		return 1
	}
	return p.Size(v)[o.resource]
}

// room returns how much more the pool takes before its degree passes the one that was settled.
func (o *pool) room(p *Placement) int64 {
	degree := (max(0, p.tallies[o.settled]-o.limit) + o.step - 1) / o.step
	return max(0, o.limit+degree*o.step-p.tallies[o.load])
}

// loosen raises the settled load to the least that has the tolerated degree.
func (o *pool) loosen(p *Placement) {
	if o.tolerated > 0 {
		p.tallies[o.settled] = max(p.tallies[o.settled], o.limit+(o.tolerated-1)*o.step+1)
	}
}

// Headroom returns how much more of a resource may start on a node and the others that a hard rule
// limits with it, and the index of that rule. Of several such rules, it goes by the tightest.
func (p *Placement) Headroom(n Node, resource int) (room int64, rule int, limited bool) {
	return p.tightest(n, func(o *pool) int64 { return one(o.resource == resource) })
}

// Quota is like Headroom, in VMs of the size of one that has no host.
func (p *Placement) Quota(v VM, n Node) (count int64, rule int, limited bool) {
	return p.tightest(n, func(o *pool) int64 { return o.size(p, v) })
}

// tightest returns the least room of the hard pools of a node, each in its own unit. It passes over those whose unit is 0.
func (p *Placement) tightest(n Node, unitOf func(*pool) int64) (least int64, rule int, limited bool) {
	for _, o := range p.poolsAt[n] {
		unit := unitOf(o)
		if unit == 0 || !o.hard() {
			continue
		}
		if room := o.room(p) / unit; !limited || room < least {
			least, rule, limited = room, o.index, true
		}
	}
	return least, rule, limited
}

// Limits returns how many hard rules limit the load of a node, alone or with others.
func (p *Placement) Limits(n Node) (count int) {
	for _, o := range p.poolsAt[n] {
		count += int(one(o.hard()))
	}
	return count
}

// settleLoad counts a VM in the settled load of the pools where it is, and no longer of those where it was.
func (p *Placement) settleLoad(v VM) {
	if p.pools == nil {
		return
	}
	shift := func(n Node, sign int64) {
		if n == Nowhere {
			return
		}
		for _, o := range p.poolsAt[n] {
			p.tallies[o.settled] += sign * o.size(p, v)
		}
	}
	shift(p.settledHost[v], -1)
	shift(p.host[v], 1)
	p.settledHost[v] = p.host[v]
}

// Overfull reports whether a node is among some whose load is past a hard limit.
func (p *Placement) Overfull(n Node) bool {
	for _, o := range p.poolsAt[n] {
		if o.hard() && p.tallies[o.load] > o.limit {
			return true
		}
	}
	return false
}

// keepsTypicalSize reports whether a plan leaves the mean size of the VMs as it is. That is the
// unit of a resource's degree, which a loss after the plan is judged in.
func keepsTypicalSize(t *plan.Timeline, resource string) bool {
	r, _ := view.FindResource(t.Origin(), resource)
	for vm := range t.Touched() {
		if t.Origin().State(vm) == model.Killed || t.Final(vm).State == model.Killed || t.Consumption(resource, vm) != r.Consumption(vm) {
			return false
		}
	}
	return true
}
