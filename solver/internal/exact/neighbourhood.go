package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Half or twice the sizes of a neighbourhood solve about as many tight clusters.
const (
	// What a repair frees at first, of a fault's variables and of other nodes.
	firstVariables, firstNodes = 8, 16
	// domainNodes is how many nodes each widening takes from a VM's narrow domain.
	domainNodes = 4
	// drawsPerNode is how many nodes are looked at for each that is wanted.
	drawsPerNode = 16
	// largestScope, in pairs of a VM and a node, is never exceeded.
	largestScope = 200_000
)

// begin starts to repair a fault.
func (x *Finder) begin(fault []variable) {
	x.deadline = x.budget.spent() + x.repairWork
	s := &scope{}
	x.grow(s, fault, firstVariables, firstNodes)
	x.start(s, options{timed: x.faults.timed, stopOvers: x.stopOvers, horizon: firstHorizon(&x.encoder.base.Solution), cores: true})
}

// widen follows a repair that has no solution with a wider one.
func (x *Finder) widen() {
	r := x.repair
	s, o := r.scope, r.options
	if r.truncated {
		o.horizon *= 3
	} else if o.timed {
		o.horizon = spec.Never
	}
	switch {
	case len(r.obstacles) > 0:
		x.grow(s, r.obstacles, len(s.vms)/2+firstVariables, 0)
	case r.confined:
		x.grow(s, nil, 0, len(s.nodes)+1)
	}
	x.start(s, o)
}

func (x *Finder) start(s *scope, o options) {
	if s.size(x.p) > largestScope {
		x.giveUp()
		return
	}
	f := x.budget.newFormula(func() bool { return x.overdue() || x.stop() })
	e := x.encoder.open(f, s, o)
	e.encodeRules()
	if e.f.Void() {
		x.giveUp()
		return
	}
	x.repair = newRepair(e)
}

// grow frees up to most of the variables, a few nodes of each narrow domain, and
// some more nodes, with room if possible.
func (x *Finder) grow(s *scope, variables []variable, most, moreNodes int) {
	p, b := x.p, &x.encoder.base
	x.budget.spend(len(variables))
	for _, y := range shuffled(x.rng, slices.Clone(variables)) {
		if most > 0 && !s.frees(y) {
			s.add(y, b)
			most--
		}
	}
	for _, v := range s.vms {
		if candidates := p.Candidates(v); len(candidates) < len(p.Nodes) {
			x.addNodes(s, candidates, domainNodes)
		}
	}
	moreNodes -= x.addRoomyNodes(s, moreNodes)
	x.addNodes(s, p.AllNodes, moreNodes)
}

// addRoomyNodes frees up to count nodes that have room for a VM of the scope as
// they are, among a few times as many drawn at random. It returns how many.
func (x *Finder) addRoomyNodes(s *scope, count int) (added int) {
	for draws := drawsPerNode * count; draws > 0 && added < count && len(s.vms) > 0; draws-- {
		n, v := spec.Node(x.rng.IntN(len(x.p.Nodes))), s.vms[x.rng.IntN(len(s.vms))]
		if !s.frees(ofNode(n)) && x.p.Allows(v, n) && x.hasRoom(n, v) {
			s.add(ofNode(n), &x.encoder.base)
			added++
		}
	}
	return added
}

func (x *Finder) hasRoom(n spec.Node, v spec.VM) bool {
	b := &x.encoder.base
	return !slices.ContainsFunc(x.p.Dimensions, func(d *spec.Dimension) bool {
		load, users := d.After[v], 0
		for user := range b.users(n) {
			users++
			if _, host := b.route(user); host == n {
				load += d.After[user]
			}
		}
		x.budget.spend(1 + users/tasksPerWork)
		return load > d.Final[n]
	})
}

// addNodes frees up to count more of the nodes, at random.
func (x *Finder) addNodes(s *scope, nodes []spec.Node, count int) {
	for ; count > 0 && len(nodes) > 0; count-- {
		first := x.rng.IntN(len(nodes))
		skipped := 0
		for skipped < len(nodes) && s.frees(ofNode(nodes[(first+skipped)%len(nodes)])) {
			skipped++
		}
		x.budget.spend(1 + skipped/tasksPerWork)
		if skipped == len(nodes) {
			return
		}
		s.add(ofNode(nodes[(first+skipped)%len(nodes)]), &x.encoder.base)
	}
}
