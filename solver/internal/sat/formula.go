// Package sat is the one place that uses the SAT solver gini. It adds what gini
// lacks: constants, weighted sums, and calls that are budgeted in work rather
// than in time, and so give the same answers on a fast machine and a busy one.
package sat

import (
	"reflect"
	"slices"

	"github.com/go-air/gini"
	"github.com/go-air/gini/inter"
	"github.com/go-air/gini/z"
)

// Lit is a literal of a Formula.
type Lit z.Lit

// The constants, which are the two literals of gini's first variable.
const (
	True  Lit = 2
	False Lit = 3
)

// Not returns the opposite literal.
func (l Lit) Not() Lit { return l ^ 1 }

// Const returns True or False.
func Const(value bool) Lit {
	if value {
		return True
	}
	return False
}

// maxClauses bounds a formula: a larger one takes too much memory, and too long to stop.
const maxClauses = 3 << 20

// Formula is a set of clauses, and at most one call to solve it. It must be closed.
type Formula struct {
	solver  *gini.Gini
	clauses int
	stop    func() bool
	void    bool

	call        inter.Solve // paused, unless nil
	status      Status
	assumptions []Lit
	// allowed is the count of propagations that the budgets so far pay for.
	allowed int64
}

// New returns an empty formula. Building and solving it end soon after stop returns true.
func New(stop func() bool) *Formula {
	f := &Formula{solver: gini.New(), stop: stop}
	f.solver.Add(z.Lit(f.Var()))
	f.solver.Add(z.LitNull)
	return f
}

// Void reports whether the formula has grown too large or has been stopped. It
// then lacks clauses, and must not be solved.
func (f *Formula) Void() bool {
	f.void = f.void || f.stop()
	return f.void
}

// Abandon makes the formula Void.
func (f *Formula) Abandon() { f.void = true }

// Size returns the number of clauses.
func (f *Formula) Size() int { return f.clauses }

// Var returns a fresh literal.
func (f *Formula) Var() Lit {
	if f.void {
		return True
	}
	return Lit(f.solver.Lit())
}

// Add requires one of the literals.
func (f *Formula) Add(clause ...Lit) {
	if f.void || slices.Contains(clause, True) {
		return
	}
	for _, l := range clause {
		if l != False {
			f.solver.Add(z.Lit(l))
		}
	}
	f.solver.Add(z.LitNull)
	if f.clauses++; f.clauses%4096 == 0 {
		f.void = f.clauses > maxClauses || f.stop()
	}
}

// Or returns a literal that holds exactly if one of lits does.
func (f *Formula) Or(lits ...Lit) Lit {
	if slices.Contains(lits, True) {
		return True
	}
	lits = slices.DeleteFunc(slices.Clone(lits), func(l Lit) bool { return l == False })
	switch len(lits) {
	case 0:
		return False
	case 1:
		return lits[0]
	}
	or := f.Var()
	for _, l := range lits {
		f.Add(l.Not(), or)
	}
	f.Add(append(lits, or.Not())...)
	return or
}

// And returns a literal that holds exactly if both do.
func (f *Formula) And(a, b Lit) Lit { return f.Or(a.Not(), b.Not()).Not() }

// AtMostOne takes a clause per pair of few literals, and else three per literal
// (the sequential counter of Sinz, 2005).
func (f *Formula) AtMostOne(lits []Lit) {
	if len(lits) <= 7 {
		for i, a := range lits {
			for _, b := range lits[:i] {
				f.Add(a.Not(), b.Not())
			}
		}
		return
	}
	seen := lits[0]
	for _, l := range lits[1:] {
		next := f.Var()
		f.Add(seen.Not(), l.Not())
		f.Add(seen.Not(), next)
		f.Add(l.Not(), next)
		seen = next
	}
}

// Status is the answer of a call.
type Status int

// The answers, with gini's values.
const (
	Unknown       Status = 0
	Satisfiable   Status = 1
	Unsatisfiable Status = -1
)

// Start begins a call. The one before it must have given an answer, and not one
// with an empty Core.
func (f *Formula) Start(assumptions ...Lit) {
	// Adding a clause, even one that holds, has gini forget the last call's conflict.
	// It would learn from it first, which corrupts its state if that refutes the formula.
	f.solver.Add(z.Lit(True))
	f.solver.Add(z.LitNull)
	f.assumptions, f.allowed = assumptions, f.propagations()
	for _, l := range assumptions {
		f.solver.Assume(z.Lit(l))
	}
	f.call = f.solver.GoSolve()
	f.pause()
}

// Run lets the call make that many more propagations, and returns its answer and
// how many were left. After Unknown, another Run goes on with the same call.
//
// gini may overshoot before it pauses. That changes nothing: its course does not
// depend on pauses, and an answer is held back until the budgets have paid for it.
func (f *Formula) Run(work int) (status Status, left int) {
	f.allowed += int64(work)
	for f.call != nil && f.propagations() <= f.allowed && !f.stop() {
		f.call.Unpause()
		f.pause()
	}
	if f.call != nil || f.propagations() > f.allowed {
		return Unknown, 0
	}
	return f.status, int(min(f.allowed-f.propagations(), int64(work)))
}

func (f *Formula) pause() {
	if status, paused := f.call.Pause(); !paused {
		f.call, f.status = nil, Status(status)
	}
}

// propagations reads gini's count of its work, for which its API has no method.
func (f *Formula) propagations() int64 {
	return reflect.ValueOf(f.solver).Elem().FieldByName("xo").Elem().FieldByName("Trail").Elem().FieldByName("Props").Int()
}

// Close ends any call, and its goroutine.
func (f *Formula) Close() {
	if f.call != nil {
		f.call.Unpause()
		f.call.Stop()
		f.call = nil
	}
}

// Value returns the value of a literal after the answer Satisfiable.
func (f *Formula) Value(l Lit) bool { return f.solver.Value(z.Lit(l)) }

// Core returns assumptions that caused the answer Unsatisfiable, in their order.
func (f *Formula) Core() []Lit {
	failed := map[z.Var]bool{}
	for _, l := range f.solver.Why(nil) {
		failed[l.Var()] = true
	}
	return slices.DeleteFunc(slices.Clone(f.assumptions), func(l Lit) bool { return !failed[z.Lit(l).Var()] })
}
