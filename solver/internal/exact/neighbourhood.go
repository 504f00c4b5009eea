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
		x.grow(s, r.obstacles, len(s.vms)/2+firstVariables, len(s.nodes)/4)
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

// grow frees the choices among the variables and up to most of the others, a few
// nodes of each narrow domain, and some more nodes at random.
func (x *Finder) grow(s *scope, variables []variable, most, moreNodes int) {
	p, b := x.p, &x.encoder.base
	x.budget.spend(len(variables))
	for _, y := range shuffled(x.rng, slices.Clone(variables)) {
		if y.kind != choiceVariable {
			if most <= 0 || s.frees(y) {
				continue
			}
			most--
		}
		s.add(y, b)
	}
	for _, v := range s.vms {
		if candidates := p.Candidates(v); len(candidates) < len(p.Nodes) {
			x.addNodes(s, candidates, domainNodes)
		}
	}
	x.addNodes(s, p.AllNodes, moreNodes)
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
