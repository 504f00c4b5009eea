package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// options say what an encoding covers.
type options struct {
	timed, stopOvers bool
	// horizon is the latest end that a timed encoding allows.
	horizon int
	// maxEnds, if limitEnds is set, is the most that the ends may add up to.
	limitEnds bool
	maxEnds   int64
	// cores makes each rule that reads held variables depend on an assumption, so
	// that a core can name them.
	cores bool
}

// An encoding is the formula of a scope. Its formula must be closed.
type encoding struct {
	*encoder
	*scope
	options
	f *sat.Formula

	// These are made on demand for what is held.
	transitions map[spec.VM]*transition
	powers      map[spec.Node]*power
	atoms       map[int32]sat.Lit
	visitors    map[spec.Node][]spec.VM // the free VMs that may come from other nodes

	// reads lists the held variables that were looked at, with repeats.
	reads []variable
	holds []hold
	// confined and truncated tell that a plan may lie outside the scope's nodes, or past the horizon.
	confined, truncated bool

	ticks       []int
	precedences map[precedence]sat.Lit
}

// A hold is the assumption that the variables that a rule has read are as in the base.
type hold struct {
	lit       sat.Lit
	variables []variable
}

// open returns an encoding, in an empty formula, that has the scope's variables and no rule yet.
func (c *encoder) open(f *sat.Formula, s *scope, o options) *encoding {
	e := &encoding{
		encoder: c, scope: s, options: o, f: f,
		transitions: make(map[spec.VM]*transition, len(s.vms)), powers: make(map[spec.Node]*power, len(s.nodes)),
		atoms: map[int32]sat.Lit{}, visitors: map[spec.Node][]spec.VM{},
	}
	e.chooseTransitions()
	if e.timed {
		e.chooseTimes()
	}
	return e
}

// encodeRules adds every rule that the scope bears on.
func (e *encoding) encodeRules() {
	for _, i := range e.rules.touchedBy(e.scope, &e.base) {
		if e.f.Void() {
			return
		}
		if r := e.rules.items[i]; e.timed || !r.timed {
			e.enforce(r)
		}
	}
	if e.timed {
		e.limitChannels()
	}
}

// enforce encodes a rule. It is relaxed if its guard is false, or if what it reads is let go.
func (e *encoding) enforce(r rule) {
	e.f.Spend(1)
	first := len(e.reads)
	guard, assumption := e.lit(r.guard), sat.True
	if guard == sat.False {
		return
	}
	if e.cores {
		assumption = e.f.Var()
	}
	clauses := e.f.Size()
	r.encode(e, []sat.Lit{guard.Not(), assumption.Not()})
	if e.cores && len(e.reads) > first && e.f.Size() > clauses {
		e.holds = append(e.holds, hold{assumption, e.reads[first:]})
	} else {
		e.f.Add(assumption)
	}
}

// held reports whether a variable is outside the scope, and if so notes that it was read.
func (e *encoding) held(x variable) bool {
	if e.frees(x) {
		return false
	}
	e.reads = append(e.reads, x)
	return true
}

// lit returns the literal of the formula for one of the problem.
func (e *encoding) lit(l spec.Lit) sat.Lit {
	i := l.Atom()
	switch {
	case l == spec.True || l == spec.False:
		return sat.Const(l == spec.True)
	case e.held(ofAtom(e.p, i)):
		return sat.Const(l.Holds(e.base.Truth))
	case e.atoms[i] == 0:
		e.atoms[i] = e.atom(&e.p.Atoms[i])
	}
	if l.Negated() {
		return e.atoms[i].Not()
	}
	return e.atoms[i]
}

func (e *encoding) atom(a *spec.Atom) sat.Lit {
	switch a.Kind {
	case spec.Choice:
		return e.f.Var()
	case spec.Online:
		return e.power(a.Node).online
	case spec.Moves:
		return e.transition(a.VM).first.happens
	case spec.Stops:
		return e.transition(a.VM).second.happens
	}
	return e.anyStay(a.VM, func(s *stay) bool {
		return a.Nodes.Contains(s.node) && (a.Kind == spec.Within && s.final() || a.Kind == spec.StopsIn && s.kind == stopping)
	})
}

// decode reads the solution off a satisfying assignment. It has no cost yet, and
// the scope's tasks start at 0 unless the encoding is timed.
func (e *encoding) decode() *spec.Solution {
	p := e.p
	solution := &spec.Solution{Tasks: make([]spec.Task, 0, len(e.base.Tasks)), Truth: make([]bool, len(p.Atoms))}
	e.f.Spend(len(e.base.Tasks) / tasksPerWork)
	for _, t := range e.base.Tasks {
		if !e.frees(ofActor(t.Actor)) {
			solution.Tasks = append(solution.Tasks, t)
		}
	}
	copy(solution.Truth, e.base.Truth)
	solution.Truth[spec.True.Atom()] = true
	for atom, l := range e.atoms {
		solution.Truth[atom] = e.f.Value(l)
	}
	for _, v := range e.vms {
		t := e.transition(v)
		via, host := spec.NoNode, p.VMs[v].Home()
		if e.decodeLeg(&t.first, solution) {
			host = solution.Tasks[len(solution.Tasks)-1].To
		}
		if e.decodeLeg(&t.second, solution) {
			via, host = host, solution.Tasks[len(solution.Tasks)-1].To
		}
		for _, atom := range p.AtomsOf.Of(v) {
			solution.Truth[atom] = p.Atoms[atom].OfVM(p.VMs[v].Source, via, host)
		}
	}
	for _, n := range e.nodes {
		w := e.power(n)
		e.decodeLeg(&w.leg, solution)
		if atom := p.Nodes[n].Atom; atom != 0 {
			solution.Truth[atom] = e.f.Value(w.online)
		}
	}
	return solution
}

// tasksPerWork is how many tasks are copied in the time of a propagation.
const tasksPerWork = 4

// decodeLeg appends the leg's task, if it happens.
func (e *encoding) decodeLeg(l *leg, solution *spec.Solution) (happens bool) {
	for _, o := range l.options {
		if e.f.Value(o.lit) {
			if e.timed {
				o.Start = l.start.value(e.f)
			}
			solution.Tasks = append(solution.Tasks, o.Task)
			return true
		}
	}
	return false
}
