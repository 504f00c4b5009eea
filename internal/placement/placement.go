// Package placement keeps where each VM runs, and answers in nanoseconds whether a
// VM may go to a node. It serves the questions that try millions of hosts with no
// need of a schedule: where VMs would restart, what else fits, how to empty nodes.
//
// It knows capacities and the built-in rules about hosts. It lets any other rule
// pass, so a refusal is always true, and a consent is to be checked.
package placement

import (
	"iter"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// VM indexes the VMs of a Placement. It is not the model's id.
type VM int32

// Node indexes the nodes of a Placement. It is not the model's id.
type Node int32

// Nowhere is the host of a VM that has none.
const Nowhere Node = -1

// Placement is the hosts of the VMs that run. It serves one goroutine.
type Placement struct {
	*facts
	host     []Node
	guests   [][]VM
	position []int32 // by VM, among the guests of its host
	free     []int64 // by node and resource
	online   []bool
	// By rule. A ceiling is the degree as the last Move or Settle left it.
	degree, ceiling []int64
	tallies         []int64
	// settledHost is by VM, or nil if there is no pool.
	settledHost []Node
	sortKeys    []uint64
}

// facts are what no move changes. Clones share them.
type facts struct {
	// Origin names the elements, and VMIDs and NodeIDs give their ids by index.
	Origin  *model.Model
	VMIDs   []model.VM
	NodeIDs []model.Node
	// Resources names the amounts of Size, Free and Capacity.
	Resources []string
	// Foreign tells that there is a hard rule which Admits does not know.
	Foreign bool

	vmIndex           model.Table[model.VM, VM]
	nodeIndex         model.Table[model.Node, Node]
	sizes, capacities []int64
	busy              model.Table[model.VM, bool]
	rules
}

// Of returns the placement in which a plan ends, under those constraints. The spares are
// VMs that do not run, and may be put somewhere. They have the last indexes.
func Of(t *plan.Timeline, constraints []constraint.Constraint, spares ...model.VM) *Placement {
	m := t.Origin()
	p := &Placement{facts: &facts{Origin: m, vmIndex: model.VMTable[VM](m), nodeIndex: model.NodeTable[Node](m)}}
	p.Resources = Limited(m)
	for id := range m.Nodes() {
		p.nodeIndex.Set(id, Node(len(p.NodeIDs)))
		p.NodeIDs, p.online = append(p.NodeIDs, id), append(p.online, t.Online(id))
		for _, resource := range p.Resources {
			p.capacities = append(p.capacities, t.Capacity(resource, id))
		}
	}
	p.VMIDs, p.sizes = make([]model.VM, 0, m.VMCount()), make([]int64, 0, m.VMCount()*len(p.Resources))
	for id := range m.VMs() {
		if _, runs := t.Host(id); runs {
			p.VMIDs = append(p.VMIDs, id)
		}
	}
	p.VMIDs = append(p.VMIDs, spares...)
	for v, id := range p.VMIDs {
		p.vmIndex.Set(id, VM(v))
		for _, resource := range p.Resources {
			p.sizes = append(p.sizes, t.Consumption(resource, id))
		}
	}
	for i := range t.Actions() {
		if id, onVM := t.Subject(i); onVM && t.Actions()[i].UnderWay {
			p.busy.Set(id, true)
		}
	}
	p.readRules(t, constraints)
	p.host, p.position = make([]Node, len(p.VMIDs)), make([]int32, len(p.VMIDs))
	p.guests, p.free = make([][]VM, len(p.NodeIDs)), slices.Clone(p.capacities)
	p.degree, p.tallies = make([]int64, len(p.graded)), make([]int64, p.tallyCount)
	for v := range p.host {
		p.host[v] = Nowhere
	}
	if p.pools != nil {
		p.settledHost = slices.Clone(p.host)
	}
	for v, id := range p.VMIDs {
		if host, runs := t.Host(id); runs {
			p.Put(VM(v), p.Node(host))
			p.settleLoad(VM(v))
		}
	}
	p.ceiling = make([]int64, len(p.graded))
	for r := range int32(len(p.graded)) {
		p.settleDegree(r)
	}
	return p
}

// Limited names the resources of a model that limit what a node holds.
func Limited(m *model.Model) (names []string) {
	for _, resource := range model.ViewsOf[*view.Resource](m) {
		if !resource.Measured() {
			names = append(names, resource.Name())
		}
	}
	return names
}

// Clone returns an independent copy.
func (p *Placement) Clone() *Placement {
	c := &Placement{
		facts: p.facts, host: slices.Clone(p.host), guests: make([][]VM, len(p.guests)), position: slices.Clone(p.position),
		free: slices.Clone(p.free), online: slices.Clone(p.online),
		degree: slices.Clone(p.degree), ceiling: slices.Clone(p.ceiling), tallies: slices.Clone(p.tallies),
		settledHost: slices.Clone(p.settledHost),
	}
	all := make([]VM, 0, len(p.host))
	for n, guests := range p.guests {
		all = append(all, guests...)
		c.guests[n] = slices.Clip(all[len(all)-len(guests):])
	}
	return c
}

// VM returns the index of a VM, if it runs.
func (f *facts) VM(id model.VM) (VM, bool) { return f.vmIndex.Get(id) }

// Node returns the index of a node of the model.
func (f *facts) Node(id model.Node) Node { return f.nodeIndex.At(id) }

// NodesOf returns the indexes of nodes of the model.
func (f *facts) NodesOf(ids []model.Node) []Node {
	nodes := make([]Node, len(ids))
	for i, id := range ids {
		nodes[i] = f.Node(id)
	}
	return nodes
}

// Domains returns the indexes of the nodes of each set.
func (f *facts) Domains(sets []model.NodeSet) [][]Node {
	domains := make([][]Node, len(sets))
	for d, set := range sets {
		domains[d] = f.NodesOf(set.Elements())
	}
	return domains
}

// IDsOf returns the ids of VMs.
func (f *facts) IDsOf(vms []VM) []model.VM {
	ids := make([]model.VM, len(vms))
	for i, v := range vms {
		ids[i] = f.VMIDs[v]
	}
	return ids
}

// NodeIDsOf returns the ids of nodes, in ascending order.
func (f *facts) NodeIDsOf(nodes []Node) (ids []model.Node) {
	for _, n := range nodes {
		ids = append(ids, f.NodeIDs[n])
	}
	slices.Sort(ids)
	return ids
}

// Movable reports whether a VM may be given a move: it is neither pinned nor on its way already.
func (f *facts) Movable(v VM) bool { return !f.pinned[v] && !f.busy.At(f.VMIDs[v]) }

// Size returns how much a VM takes of each resource.
func (f *facts) Size(v VM) []int64 { return row(f.sizes, int(v), len(f.Resources)) }

// Capacity returns how much a node may hold of each resource.
func (f *facts) Capacity(n Node) []int64 { return row(f.capacities, int(n), len(f.Resources)) }

// Free returns what is left on a node of each resource. It is negative on an overloaded one.
func (p *Placement) Free(n Node) []int64 { return row(p.free, int(n), len(p.Resources)) }

// Overloaded reports whether a node has more of some resource than it holds.
func (p *Placement) Overloaded(n Node) bool {
	return slices.ContainsFunc(p.Free(n), func(free int64) bool { return free < 0 })
}

func row(table []int64, i, width int) []int64 { return table[i*width : (i+1)*width] }

// Host returns the node of a VM, or Nowhere.
func (p *Placement) Host(v VM) Node { return p.host[v] }

// Guests lists the VMs on a node, in no particular order. It is valid until the next change.
func (p *Placement) Guests(n Node) []VM { return p.guests[n] }

// Online reports whether a node is on.
func (p *Placement) Online(n Node) bool { return p.online[n] }

// SetOnline switches a node.
func (p *Placement) SetOnline(n Node, online bool) { p.online[n] = online }

// Open reports whether a node is on, and takes VMs.
func (p *Placement) Open(n Node) bool { return p.online[n] && !p.Closed(n) }

// OpenNodes yields the nodes that are open.
func (p *Placement) OpenNodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for n := range Node(len(p.NodeIDs)) {
			if p.Open(n) && !yield(n) {
				return
			}
		}
	}
}

// Put gives a host to a VM that has none, whether or not it is admitted.
func (p *Placement) Put(v VM, n Node) {
	p.book(v, n, 1)
	p.count(v, n, 1)
	p.host[v], p.position[v] = n, int32(len(p.guests[n]))
	p.guests[n] = append(p.guests[n], v)
}

// Lift takes a VM off its host, which it returns.
func (p *Placement) Lift(v VM) Node {
	n := p.host[v]
	guests := p.guests[n]
	last := guests[len(guests)-1]
	guests[p.position[v]], p.position[last] = last, p.position[v]
	p.guests[n], p.host[v] = guests[:len(guests)-1], Nowhere
	p.count(v, n, -1)
	p.book(v, n, -1)
	return n
}

// Move gives a VM another host for good. Either host may be Nowhere.
func (p *Placement) Move(v VM, n Node) {
	if p.host[v] != Nowhere {
		p.Lift(v)
	}
	if n != Nowhere {
		p.Put(v, n)
	}
	p.Settle(v)
}

// Settle makes the present degree of each rule that bears on a VM the one that may not be passed.
func (p *Placement) Settle(v VM) {
	for _, r := range p.gradedOf[v] {
		p.settleDegree(r)
	}
	for _, r := range p.exclusive {
		p.settleDegree(r)
	}
	p.settleLoad(v)
}

// Loosen lets each degree rise as far as a plan may take it, for a proof about every plan.
// No VM may be moved or settled afterwards.
func (p *Placement) Loosen() {
	for r := range p.graded {
		p.ceiling[r] = max(p.ceiling[r], p.graded[r].tolerated)
	}
	for _, o := range p.pools {
		o.loosen(p)
	}
}

// book changes the degrees by what an unplaced VM adds to them on a node.
func (p *Placement) book(v VM, n Node, sign int64) {
	for _, r := range p.gradedOf[v] {
		rule := &p.graded[r]
		p.degree[r] += sign * rule.added(p, v, n)
		if rule.within != nil && !rule.within.has(p.facts, n) {
			p.tallies[rule.strays] += sign
		}
	}
	for _, r := range p.guarding(n) {
		if !slices.Contains(p.exclusiveOf[v], r) {
			p.degree[r] += sign * p.graded[r].added(p, v, n)
		}
	}
}

func (p *Placement) count(v VM, n Node, sign int64) {
	free := p.Free(n)
	for r, size := range p.Size(v) {
		free[r] -= sign * size
	}
	for _, c := range p.talliedOf[v] {
		c.tally(p, n, sign)
	}
	for _, pool := range p.poolsAt[n] {
		p.tallies[pool.load] += sign * pool.size(p, v)
	}
}

// Holds reports whether some room is enough for a size.
func Holds(room, size []int64) bool {
	for r, amount := range size {
		if amount > room[r] {
			return false
		}
	}
	return true
}

// WithRoom yields those of some nodes that have room for a VM, with their indexes, from the first on
// or from the last. It is the innermost loop of every search for a host.
func (p *Placement) WithRoom(v VM, nodes []Node, backward bool) iter.Seq2[int, Node] {
	return func(yield func(int, Node) bool) {
		size, free, i, step := p.Size(v), p.free, 0, 1
		if backward {
			i, step = len(nodes)-1, -1
		}
		for ; uint(i) < uint(len(nodes)); i += step {
			if Holds(free[int(nodes[i])*len(size):], size) && !yield(i, nodes[i]) {
				return
			}
		}
	}
}

// Admits reports whether a VM that has no host may start on a node.
func (p *Placement) Admits(v VM, n Node) bool {
	return Holds(p.Free(n), p.Size(v)) && p.online[n] && p.objector(v, n, starting) == nil
}

// Takes reports whether a VM that was lifted may migrate to a node. That asks more
// than Admits: on its way, the VM still counts where it was.
func (p *Placement) Takes(v VM, n Node) bool {
	return Holds(p.Free(n), p.Size(v)) && p.online[n] && p.objector(v, n, migrating) == nil
}

// Suits is like Takes, and asks too that no wish be broken further.
func (p *Placement) Suits(v VM, n Node) bool {
	return Holds(p.Free(n), p.Size(v)) && p.online[n] && p.objector(v, n, wishing) == nil
}

// Could reports whether a VM could be on a node, were that on and empty.
func (f *facts) Could(v VM, n Node) bool {
	bars := func(b bar) bool { return b.hard() && b.nodes.Contains(f.NodeIDs[n]) != b.inside }
	return Holds(f.Capacity(n), f.Size(v)) && !f.Closed(n) && !slices.ContainsFunc(f.barsOf[v], bars)
}

// Objector returns the index of a constraint that keeps a VM that has no host from starting on a node, if one does.
func (p *Placement) Objector(v VM, n Node) (index int, objects bool) {
	if s := p.objector(v, n, starting); s != nil {
		return s.index, true
	}
	return 0, false
}
