package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// pairCost evaluates the prices of the distances between VMs.
type pairCost struct {
	a *Assignment
	*spec.PairCost
	partners spec.Lists[spec.VM, partner]
}

type partner struct {
	vm     spec.VM
	weight int64
}

// PairCosts implements spec.CostVisitor.
func (b builder) PairCosts(costs []spec.PairCost) {
	for i := range costs {
		c := &costs[i]
		e := &pairCost{b.Assignment, c, spec.ListsOf(len(b.p.VMs), func(add func(spec.VM, partner)) {
			for _, pair := range c.Pairs {
				add(pair.A, partner{pair.B, pair.Weight})
				add(pair.B, partner{pair.A, pair.Weight})
			}
		})}
		farthest := max(1, c.Between(0, spec.Node(len(b.p.Nodes)-1)))
		for _, pair := range c.Pairs {
			b.cost[c.Rank] += e.of(pair)
			b.typical[c.Rank].add(float64(pair.Weight) * float64(farthest))
		}
		b.addCost(e)
	}
}

func (e *pairCost) of(pair spec.Pair) int64 {
	a, b := e.a.host[pair.A], e.a.host[pair.B]
	if a == spec.NoNode || b == spec.NoNode {
		return 0
	}
	return pair.Weight * e.Between(a, b)
}

func (e *pairCost) Delta(v spec.VM, n spec.Node, d *Delta) {
	partners := e.partners.Of(v)
	e.a.Work += len(partners) / 3
	for _, p := range partners {
		if host := e.a.host[p.vm]; host != spec.NoNode {
			d.Cost[e.Rank] += p.weight * e.Between(n, host)
		}
	}
}

func (*pairCost) Separable() {}

func (e *pairCost) Sample(c *Candidates) {
	for i := range c.sample(len(e.Pairs)) {
		if pair := e.Pairs[i]; e.of(pair) > 0 {
			c.addVM(pair.A)
			c.addVM(pair.B)
			return
		}
	}
}

// Attract visits the host of one of v's partners, and then its zone.
func (e *pairCost) Attract(v spec.VM, visit func([]spec.Node)) {
	partners := e.partners.Of(v)
	if len(partners) == 0 {
		return
	}
	if n := e.a.host[partners[e.a.rng.IntN(len(partners))].vm]; n != spec.NoNode {
		visit(e.a.p.AllNodes[n : n+1])
		visit(e.a.nodesOf(e.Zones, e.Zones.Zone(n)))
	}
}
