package exact

import (
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Sizes, in placement variables.
const (
	// smallProblem is encoded whole from the start.
	smallProblem = 1500
	// largestScope is never exceeded.
	largestScope = 200_000
)

// Work is counted in propagations. Adding a clause takes about as long as this many.
const clauseWork = 3

// Lead is a search that is stuck.
type Lead interface {
	// Tangle returns a valid placement some of whose tasks are Unscheduled, or nil.
	Tangle() *spec.Solution
	// Attempt returns a placement, and Trouble the VMs and nodes of terms that it breaks.
	Attempt() *spec.Solution
	Trouble() ([]spec.VM, []spec.Node)
}

// Finder looks for any plan, or for the proof that there is none. It frees a
// neighbourhood of the trouble and holds the rest by assumptions; an unsatisfiable
// core says what to free next, up to the whole problem.
type Finder struct {
	p         *spec.Problem
	stopOvers bool
	rng       *rand.Rand
	stop      func() bool
	small     int // the size up to which the whole problem comes first

	e     *encoding // whose call is under way, or nil
	truth []bool    // of the atoms, where the search is stuck
	kept  []sat.Lit
	// A neighbourhood is given up for another once it has spent its patience, which then grows.
	spent, patience int
	credit          int
}

// NewFinder returns a Finder, which must be closed.
func NewFinder(p *spec.Problem, stopOvers bool, seed uint64, stop func() bool) *Finder {
	return &Finder{p: p, stopOvers: stopOvers, rng: rand.New(rand.NewPCG(seed, 0)), stop: stop, small: smallProblem, patience: 1 << 20}
}

// Close ends the work under way.
func (x *Finder) Close() {
	if x.e != nil {
		x.e.f.Close()
		x.e = nil
	}
}

// Step works about that much. It returns a proof, or a candidate, or neither. A
// candidate has no cost, and may be no more than a placement.
func (x *Finder) Step(work int, lead Lead) (*spec.Solution, *spec.Refutation) {
	if x.credit += work; x.e == nil && x.credit > 0 {
		x.begin(lead)
	}
	for x.e != nil && x.credit > 0 && !x.stop() {
		status, left := x.e.f.Run(x.credit)
		x.spent, x.credit = x.spent+x.credit-left, left
		switch status {
		case sat.Satisfiable:
			defer x.Close()
			return x.e.decode(), nil
		case sat.Unsatisfiable:
			if refutation := x.widen(); refutation != nil {
				return nil, refutation
			}
		case sat.Unknown:
			if x.spent > x.patience && !x.e.isWhole(x.p) {
				x.patience += x.patience / 2
				x.Close()
			}
		}
	}
	return nil, nil
}

func (x *Finder) begin(lead Lead) {
	var trouble []spec.Actor
	base := lead.Tangle()
	placed := base != nil
	if !placed {
		vms, nodes := lead.Trouble()
		trouble = append(actorsOf(vms, spec.ActorOf), actorsOf(nodes, spec.NodeActor)...)
		base = lead.Attempt()
	}
	for _, t := range base.Tasks {
		if t.Start == spec.Unscheduled {
			trouble = append(trouble, t.Actor)
		}
	}
	x.truth = base.Truth
	sc := whole(x.p)
	o := options{timed: placed || x.stopOvers, stopOvers: x.stopOvers, horizon: firstHorizon(base), endsBudget: -1}
	// Only a base that has times can be held in a timed encoding.
	if x.spent = 0; sc.size(x.p) > x.small && o.timed == placed {
		sc = x.grown(scope{base: base}, trouble, len(trouble), min(8, len(x.p.Nodes)/4))
	}
	x.start(sc, o)
}

// firstHorizon leaves room for a few tasks after those of an attempt.
func firstHorizon(attempt *spec.Solution) int {
	latest, longest := 0, 4
	for _, t := range attempt.Tasks {
		latest, longest = max(latest, t.End()), max(longest, t.Time())
	}
	return latest + 2*longest
}

func (x *Finder) start(sc scope, o options) {
	x.Close()
	if x.credit -= len(x.p.VMs) / 4; sc.size(x.p) > largestScope {
		return
	}
	e := encode(x.p, sc, o, x.stop)
	if x.credit -= clauseWork * e.f.Size(); !e.f.Void() {
		x.e, x.kept = e, nil
		// Wishes that the search has kept are given up only if a core has them.
		for _, fee := range x.p.Objective.Fees {
			if i := fee.Lit.Atom(); x.p.Atoms[i].Kind == spec.Choice && e.atoms[i] != 0 && !fee.Lit.Holds(x.truth) {
				x.kept = append(x.kept, e.lit(fee.Lit).Not())
			}
		}
		e.f.Start(slices.Concat(e.holds, x.kept)...)
	}
}

// widen answers an unsatisfiable call with a wider one, or with a proof.
func (x *Finder) widen() *spec.Refutation {
	e, o := x.e, x.e.options
	var held []spec.Actor
	core := e.f.Core()
	if i := slices.IndexFunc(core, func(l sat.Lit) bool { return e.heldBy[l] == nil }); i >= 0 {
		x.kept = slices.DeleteFunc(x.kept, func(l sat.Lit) bool { return l == core[i] || l == core[i].Not() })
		x.credit -= len(x.kept)
		e.f.Start(slices.Concat(e.holds, x.kept)...)
		return nil
	}
	for _, hold := range core {
		held = append(held, e.heldBy[hold]...)
	}
	if e.truncated {
		o.horizon *= 3
	} else if o.timed {
		o.horizon = spec.Never
	}
	switch {
	case len(held) > 0:
		x.start(x.grown(e.scope, held, len(e.vms)+8, len(e.nodes)/4), o)
	case e.confined:
		x.start(x.grown(e.scope, nil, 0, len(e.nodes)+1), o)
	case e.truncated:
		x.start(e.scope, o)
	default:
		x.Close()
		return &spec.Refutation{Subject: spec.NoOwner, VMs: e.vms}
	}
	return nil
}

// grown adds to a scope up to most of the actors, the nodes that its VMs use or
// may only use, and some more nodes at random.
func (x *Finder) grown(sc scope, actors []spec.Actor, most, moreNodes int) scope {
	p := x.p
	vms, nodes := make([]bool, len(p.VMs)), make([]bool, len(p.Nodes))
	for _, v := range sc.vms {
		vms[v] = true
	}
	for _, n := range sc.nodes {
		nodes[n] = true
	}
	x.rng.Shuffle(len(actors), func(i, j int) { actors[i], actors[j] = actors[j], actors[i] })
	for _, a := range actors[:min(len(actors), most)] {
		if a.VM == spec.NoVM {
			nodes[a.Node] = true
			continue
		}
		if vms[a.VM] = true; p.VMs[a.VM].Source != spec.NoNode {
			nodes[p.VMs[a.VM].Source] = true
		}
		if candidates := p.Candidates(a.VM); len(candidates) < len(p.Nodes) && len(candidates) > 0 {
			for range 4 {
				nodes[candidates[x.rng.IntN(len(candidates))]] = true
			}
		}
	}
	for _, t := range sc.base.Tasks {
		if t.To != spec.NoNode && vms[t.VM] {
			nodes[t.To] = true
		}
	}
	for _, n := range x.rng.Perm(len(nodes)) {
		if moreNodes > 0 && !nodes[n] {
			nodes[n] = true
			moreNodes--
		}
	}
	return scope{marked[spec.VM](vms), marked[spec.Node](nodes), sc.base}
}

func marked[T ~int32](marks []bool) (list []T) {
	for i, marked := range marks {
		if marked {
			list = append(list, T(i))
		}
	}
	return slices.Clip(list)
}
