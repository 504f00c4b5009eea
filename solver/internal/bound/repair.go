package bound

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A repair prices the moves that broken terms ask of VMs that could stay. One move
// can mend several terms, so each term is priced at what the earlier ones have
// left of the VMs' costs: a cost partitioning, whose parts add up to a true bound.
type repair struct {
	*analysis
	evictor evictor
	// nodeCosts has what it takes to mend each node by itself.
	nodeCosts []int64
	// charged has what the terms over several nodes have taken of each VM's cost.
	charged map[spec.VM]int64
}

// repairCosts returns the least cost of those moves, and the least in a plan that
// pays no excess. It fills in Expected.
func (a *analysis) repairCosts() (sure, ideal int64, refutation *spec.Refutation) {
	p := a.p
	r := &repair{analysis: a, evictor: newEvictor(a), nodeCosts: make([]int64, len(p.Nodes)), charged: map[spec.VM]int64{}}
	r.priceCrowdedNodes()
	e := &r.evictor
	for _, n := range p.AllNodes {
		if !p.Nodes[n].MayBeOn {
			continue
		}
		cost, possible := e.relieve(n, false)
		if !possible {
			return 0, 0, e.refutation(n)
		}
		cost = max(cost, r.nodeCosts[n])
		r.nodeCosts[n], sure = cost, sure+cost
		if len(p.ExcessesAt.Of(n)) > 0 {
			// With no excess at all, the node also sheds what would cost something.
			expected := slices.Clone(e.best)
			if more, possible := e.relieve(n, true); possible {
				cost = max(cost, more)
			} else {
				e.best = expected
			}
		}
		ideal += cost
		a.Expected = append(a.Expected, e.best...)
	}
	// Both come on top of the nodes' costs, but may be the same moves.
	sure += max(r.priceRoom(), r.priceGroups())
	return sure, max(sure, ideal), nil
}

// fewForced is the most VMs for which making room is worth a look at every node.
const fewForced = 4

// priceRoom returns the least that it costs to let in the forced VM that is hardest to place.
func (r *repair) priceRoom() (cost int64) {
	if len(r.Forced) <= fewForced {
		for _, v := range r.Forced {
			cost = max(cost, r.makeRoom(v))
		}
	}
	return cost
}

// makeRoom returns the least that it adds to a node's cost to let a VM in.
func (r *repair) makeRoom(v spec.VM) int64 {
	p, e := r.p, &r.evictor
	e.incoming = v
	defer func() { e.incoming = spec.NoVM }()
	nodes := p.Candidates(v)
	if slices.ContainsFunc(nodes, func(n spec.Node) bool { return p.Allows(v, n) && !e.measure(n, false) }) {
		return 0
	}
	least := int64(math.MaxInt64)
	for _, n := range nodes {
		// A node that costs nothing yet takes a move, and no move costs less than 1.
		if !p.Allows(v, n) || least == 0 || least == 1 && r.nodeCosts[n] == 0 {
			continue
		}
		if cost, possible := e.relieve(n, false); possible {
			least = min(least, max(0, cost-r.nodeCosts[n]))
		}
	}
	if least == math.MaxInt64 {
		return 0
	}
	return least
}

// A resident is a VM that could stay, as a term sees it.
type resident struct {
	vm      spec.VM
	zone    spec.Zone
	class   int32
	cost    int64
	movable bool
}

// couldStay reports whether v runs throughout, and need not move.
func (a *analysis) couldStay(v spec.VM) bool { return a.p.VMs[v].Keeps() && !a.forced[v] }

// withCosts gives residents their whole costs.
func (r *repair) withCosts(residents []resident) []resident {
	for i := range residents {
		residents[i].cost, residents[i].movable = r.price(residents[i].vm)
	}
	return residents
}

// charge prices a term at what is left of its residents' costs, and takes that from them.
func (r *repair) charge(residents []resident, leastCost func([]resident) int64) int64 {
	for i, res := range r.withCosts(residents) {
		if res.movable {
			residents[i].cost = max(0, res.cost-r.nodeCosts[r.p.VMs[res.vm].Source]-r.charged[res.vm])
		}
	}
	least := leastCost(residents)
	if least > 0 {
		// No VM needs to give more than the term costs in all.
		for _, res := range residents {
			r.charged[res.vm] += least
		}
	}
	return least
}

// keepClasses returns the least cost of moving all classes but so many. The residents come by class.
func keepClasses(residents []resident, count int32) (cost int64) {
	var classes []int64
	for class := range runs(residents, func(r resident) int32 { return r.class }) {
		if slices.ContainsFunc(class, func(r resident) bool { return !r.movable }) {
			count--
		} else {
			classes = append(classes, totalCost(class))
		}
	}
	slices.SortFunc(classes, func(a, b int64) int { return cmp.Compare(b, a) })
	for _, class := range classes[min(len(classes), max(0, int(count))):] {
		cost += class
	}
	return cost
}

func totalCost(residents []resident) (cost int64) {
	for _, r := range residents {
		if r.movable {
			cost += r.cost
		}
	}
	return cost
}
