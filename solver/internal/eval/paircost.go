package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// pairCost evaluates the prices of the distances between VMs.
type pairCost struct {
	a *Assignment
	*spec.PairCost
	partners spec.Lists[spec.VM, partner]
	// zoneOf is indexed by one more than a node. NoNode has a zone of its own, at no
	// distance from any, which spares the inner loop a branch.
	zoneOf []spec.Zone
	row    []int64
}

type partner struct {
	vm     spec.VM
	weight int64
}

// PairCosts implements spec.CostVisitor.
func (b builder) PairCosts(costs []spec.PairCost) {
	for i := range costs {
		c := &costs[i]
		zones := b.p.ZoneCount(c.Zones)
		e := &pairCost{a: b.Assignment, PairCost: c, zoneOf: []spec.Zone{spec.Zone(zones)}, row: make([]int64, zones+1)}
		for _, n := range b.p.AllNodes {
			e.zoneOf = append(e.zoneOf, c.Zones.Zone(n))
		}
		e.partners = spec.ListsOf(len(b.p.VMs), func(add func(spec.VM, partner)) {
			for _, pair := range c.Pairs {
				add(pair.A, partner{pair.B, pair.Weight})
				add(pair.B, partner{pair.A, pair.Weight})
			}
		})
		farthest := max(1, c.Between(0, spec.Node(len(b.p.Nodes)-1)))
		for _, pair := range c.Pairs {
			b.cost[c.Rank] += e.of(pair)
			b.noteGradual(c.Rank, float64(pair.Weight)*float64(farthest))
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
	partners, hosts, distances := e.partners.Of(v), e.a.host, e.distancesFrom(v, n)
	e.a.Work += len(partners) / 4
	var sum int64
	for _, p := range partners {
		host := hosts[p.vm]
		price := p.weight * distances[e.zoneOf[host+1]]
		if host == n {
			price = 0
		}
		sum += price
	}
	d.Cost[e.Rank] += sum
}

// distancesFrom returns those from n, by zone: at least to the zones of v's partners.
func (e *pairCost) distancesFrom(v spec.VM, n spec.Node) []int64 {
	zone := e.zoneOf[n+1]
	if e.Table != nil {
		return e.Table[zone]
	}
	for _, p := range e.partners.Of(v) {
		if host := e.a.host[p.vm]; host != spec.NoNode {
			e.a.Work++
			e.row[e.zoneOf[host+1]] = e.Distance(zone, e.zoneOf[host+1])
		}
	}
	return e.row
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
