// Package exact encodes a problem, or a neighbourhood of it, for the SAT solver.
// It finds the plans that the search misses, and proves that there is none, or
// none cheaper.
//
// An encoding is either untimed, and then only about the final placement, or
// timed, and then exact. Most questions are settled by the far smaller first.
package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A scope is the VMs and the nodes that an encoding may change. The others are
// held as they are in the base.
type scope struct {
	vms   []spec.VM
	nodes []spec.Node
	base  *spec.Solution
}

func whole(p *spec.Problem) scope {
	vms := make([]spec.VM, len(p.VMs))
	for v := range vms {
		vms[v] = spec.VM(v)
	}
	return scope{vms, p.AllNodes, &spec.Solution{}}
}

func (s *scope) isWhole(p *spec.Problem) bool {
	return len(s.vms) == len(p.VMs) && len(s.nodes) == len(p.Nodes)
}

// size estimates the number of placement variables.
func (s *scope) size(p *spec.Problem) (size int) {
	for _, v := range s.vms {
		if t := &p.VMs[v]; t.Runs() && (t.Changes() || t.Methods != 0) {
			size += min(len(s.nodes), len(p.Candidates(v)))
		}
	}
	return size
}

// options say what an encoding covers.
type options struct {
	timed, stopOvers bool
	// horizon is the latest end that a timed encoding allows.
	horizon int
	// endsBudget, unless negative, is the most that the ends may add up to.
	endsBudget int64
}

type encoding struct {
	p    *spec.Problem
	f    *sat.Formula
	ways *spec.Ways
	scope
	options

	freeVM, freeNode []bool
	journeys         []*journey // by VM, made on demand for those that are held
	powers           []*power   // by node, likewise
	baseTasks        map[spec.Actor][]spec.Task
	visitors         map[spec.Node][]spec.VM // the VMs of other nodes that may come
	atoms            []sat.Lit

	// holds are assumed: each says that some VMs outside the scope do as in the base.
	holds  []sat.Lit
	heldBy map[sat.Lit][]spec.Actor
	// confined and truncated tell that a plan may lie outside the scope's nodes, or past the horizon.
	confined, truncated bool

	ticks    []int
	ordering map[precedence]sat.Lit
}

func encode(p *spec.Problem, sc scope, o options, stop func() bool) *encoding {
	e := &encoding{
		p: p, f: sat.New(stop), ways: p.NewWays(), scope: sc, options: o,
		freeVM: make([]bool, len(p.VMs)), freeNode: make([]bool, len(p.Nodes)),
		journeys: make([]*journey, len(p.VMs)), powers: make([]*power, len(p.Nodes)),
		baseTasks: map[spec.Actor][]spec.Task{}, visitors: map[spec.Node][]spec.VM{},
		atoms: make([]sat.Lit, len(p.Atoms)), heldBy: map[sat.Lit][]spec.Actor{}, ordering: map[precedence]sat.Lit{},
	}
	for _, v := range sc.vms {
		e.freeVM[v] = true
	}
	for _, n := range sc.nodes {
		e.freeNode[n] = true
	}
	for _, t := range sc.base.Tasks {
		if !e.free(t.Actor) {
			if e.baseTasks[t.Actor] = append(e.baseTasks[t.Actor], t); t.To != spec.NoNode {
				e.visit(t.VM, t.To)
			}
		}
	}
	steps := []func(){e.chooseJourneys, e.limitRooms, e.limitPools, e.separate, e.gather, e.limitSums}
	if o.timed {
		steps = slices.Insert(steps, 1, e.chooseTimes)
		steps = append(steps, e.orderPower, e.order, e.synchronize, e.limitLevels, e.limitChannels)
	}
	for _, step := range steps {
		if !e.f.Void() {
			step()
		}
	}
	return e
}

func (e *encoding) free(a spec.Actor) bool {
	if a.VM != spec.NoVM {
		return e.freeVM[a.VM]
	}
	return a.Node != spec.NoNode && e.freeNode[a.Node]
}

func (e *encoding) visit(v spec.VM, n spec.Node) {
	if list := e.visitors[n]; n != e.p.VMs[v].Source && (len(list) == 0 || list[len(list)-1] != v) {
		e.visitors[n] = append(list, v)
	}
}

func actorsOf[T any](items []T, actor func(T) spec.Actor) []spec.Actor {
	actors := make([]spec.Actor, len(items))
	for i, item := range items {
		actors[i] = actor(item)
	}
	return actors
}

// excuses returns the literals under which a term about the actors does not bind:
// its guard is false, or a held actor is let go. It reports false if no choice of
// this encoding bears on the term.
func (e *encoding) excuses(guard spec.Lit, actors []spec.Actor) (excuses []sat.Lit, relevant bool) {
	held := slices.DeleteFunc(slices.Clone(actors), func(a spec.Actor) bool { return a == spec.Origin() || e.free(a) })
	if guard == spec.True && !slices.ContainsFunc(actors, e.free) {
		return nil, false
	}
	return e.excusesOf(guard, held), true
}

func (e *encoding) excusesOf(guard spec.Lit, held []spec.Actor) []sat.Lit {
	hold := sat.True
	if len(held) > 0 {
		hold = e.f.Var()
		e.holds, e.heldBy[hold] = append(e.holds, hold), held
	}
	return []sat.Lit{e.lit(guard).Not(), hold.Not()}
}

func (e *encoding) require(excuses []sat.Lit, clause ...sat.Lit) {
	e.f.Add(append(clause, excuses...)...)
}

func (e *encoding) lit(l spec.Lit) sat.Lit {
	i := l.Atom()
	if e.atoms[i] == 0 {
		e.atoms[i] = e.atom(&e.p.Atoms[i])
	}
	if l.Negated() {
		return e.atoms[i].Not()
	}
	return e.atoms[i]
}

func (e *encoding) atom(a *spec.Atom) sat.Lit {
	switch a.Kind {
	case spec.Constant:
		return sat.True
	case spec.Choice:
		return e.f.Var()
	case spec.Online:
		return e.power(a.Node).online
	case spec.Moves:
		return e.journey(a.VM).first.happens
	case spec.Stops:
		return e.journey(a.VM).second.happens
	}
	var within []sat.Lit
	for _, s := range e.journey(a.VM).stays {
		if a.Nodes.Contains(s.node) && (a.Kind == spec.Within && s.final() || a.Kind == spec.StopsIn && s.kind == stopping) {
			within = append(within, s.present)
		}
	}
	return e.f.Or(within...)
}

// decode reads the solution off a satisfying assignment. It has no cost yet, and
// its tasks start at 0 unless the encoding is timed.
func (e *encoding) decode() *spec.Solution {
	solution := &spec.Solution{Truth: make([]bool, len(e.atoms))}
	for i, l := range e.atoms {
		solution.Truth[i] = l != 0 && e.f.Value(l)
	}
	for _, t := range e.base.Tasks {
		if !e.free(t.Actor) {
			solution.Tasks = append(solution.Tasks, t)
		}
	}
	e.eachFreeLeg(func(l *leg) {
		for _, o := range l.options {
			if e.f.Value(o.lit) {
				if e.timed {
					o.Start = l.start.value(e.f)
				}
				solution.Tasks = append(solution.Tasks, o.Task)
			}
		}
	})
	return solution
}

func (e *encoding) eachFreeLeg(visit func(*leg)) {
	for _, v := range e.vms {
		visit(&e.journey(v).first)
		visit(&e.journey(v).second)
	}
	for _, n := range e.nodes {
		visit(&e.power(n).leg)
	}
}
