package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// Exchange takes a VM from its host to a node, and a guest of that node, unless that
// is NoVM, back in its place. Most exchanges can be ruled out without making them.
type Exchange struct {
	VM    spec.VM
	To    spec.Node
	Guest spec.VM
}

// ProbeNode returns what it would change of all that reads the load of n if one VM came
// to it and another left it. Either may be NoVM. The result is valid until the next change.
func (a *Assignment) ProbeNode(n spec.Node, in, out spec.VM) *Delta {
	d := a.delta.reset()
	a.addNodeDelta(n, in, out, d)
	return d
}

// ProbeLoads is ProbeNode for both nodes of an exchange.
func (a *Assignment) ProbeLoads(x Exchange) *Delta {
	d := a.ProbeNode(x.To, x.VM, x.Guest)
	a.addNodeDelta(a.host[x.VM], x.Guest, x.VM, d)
	return d
}

func (a *Assignment) addNodeDelta(n spec.Node, in, out spec.VM, d *Delta) {
	c := &a.change
	c.node, c.in, c.out, c.sizes = n, in, out, a.none
	if in != spec.NoVM {
		c.sizes = a.Sizes(in)
	}
	if out != spec.NoVM {
		net, comes, leaves := a.exchange, c.sizes[:len(a.exchange)], a.Sizes(out)[:len(a.exchange)]
		for i := range net {
			net[i] = comes[i] - leaves[i]
		}
		c.sizes = net
	}
	a.loadDelta(c, d)
}

// SpotCost returns what v costs on n, on one level, of the costs that can be priced
// without moving it. The other VMs count where they are now.
func (a *Assignment) SpotCost(v spec.VM, n spec.Node, rank spec.Rank) int64 {
	d := &a.spotDelta
	d.Cost[rank] = 0
	for _, e := range a.separables {
		a.Work++
		e.Delta(v, n, d)
	}
	return d.Cost[rank]
}

// ViolatedNode returns the node whose load a term is about, or NoNode.
func (a *Assignment) ViolatedNode(t Term) spec.Node {
	k := a.kindOf(t)
	if e, local := k.termEvaluator.(nodeTerms); local {
		return e.NodeOf(int(t - k.first))
	}
	return spec.NoNode
}
