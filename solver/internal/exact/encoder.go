// Package exact encodes a problem, or a neighbourhood of it, for the SAT solver.
// It finds the plans that the search misses, improves parts of large ones, and
// proves that there is no plan, or none cheaper.
//
// An encoding is either untimed, and then only about the final placement, or
// timed, and then exact. Most questions are settled by the far smaller first.
//
// Each kind of term or cost has a file, with its method of the encoder. For each
// term, that calls addRule or addCost with what the term is about and a function
// that encodes it. The function reads the plan through the encoding's lit, endsOn,
// finalStays and staysOn, which give constants for what a neighbourhood holds, and
// passes its relaxation literals to every clause that requires something. It need
// not know of neighbourhoods, guards or cores.
package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An encoder makes the encodings of one problem. It serves one goroutine.
type encoder struct {
	p    *spec.Problem
	ways *spec.Ways
	// base says what the variables outside a scope do.
	base  base
	rules catalog[rule]
	costs catalog[cost]
}

func newEncoder(p *spec.Problem) *encoder {
	c := &encoder{p: p, ways: p.NewWays(), base: base{p: p}}
	c.addNodes()
	p.Visit(c)
	p.Objective.Visit(c)
	c.addOrders()
	c.addSyncs()
	c.addCumulatives()
	c.addCrowdings()
	return c
}

// A rule is a term, ready to be encoded.
type rule struct {
	guard spec.Lit
	timed bool // it says nothing of the final placement
	// encode requires the term, unless one of the relaxation literals holds.
	encode func(e *encoding, relaxation []sat.Lit)
}

// A cost is part of a level of the objective.
type cost struct {
	rank spec.Rank
	// encode returns numbers that add up to at least the cost. Given constants, they
	// must be constants that add up to exactly the cost.
	encode func(e *encoding) []sat.Number
}

// A subject is what a term or a cost is about. A neighbourhood encodes it only if
// it frees some of that.
type subject struct {
	vms   []spec.VM
	nodes []spec.Node // their power, and whatever is on them
	lits  []spec.Lit
	// neighbours adds whatever shares a node with the VMs.
	neighbours bool
}

func subjectOf(actors []spec.Actor) (s subject) {
	for _, a := range actors {
		if a.VM != spec.NoVM {
			s.vms = append(s.vms, a.VM)
		} else if a.Node != spec.NoNode {
			s.nodes = append(s.nodes, a.Node)
		}
	}
	return s
}

func (c *encoder) addRule(r rule, about subject) {
	if r.guard != spec.True {
		about.lits = append(slices.Clip(about.lits), r.guard)
	}
	c.rules.add(r, about)
}

func (c *encoder) addCost(k cost, about subject) { c.costs.add(k, about) }

// collect maps a slice.
func collect[From, To any](items []From, get func(From) To) []To {
	list := make([]To, len(items))
	for i, item := range items {
		list[i] = get(item)
	}
	return list
}
