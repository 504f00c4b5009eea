// Package sat is the one place that uses the SAT solver gini. It adds what gini
// lacks: constants, weighted sums, and calls that are budgeted in work rather
// than in time, and so give the same answers on a fast machine and a busy one.
package sat

import (
	"slices"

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
//
// It keeps its clauses until a call needs them. So gini is made at the right size,
// and not at all for a formula that its constants decide.
type Formula struct {
	literals      []Lit // of every clause, each ended by 0
	vars, clauses int
	contradicted  bool // by an empty clause
	checks        []func() [][]Lit
	stop          func() bool
	void          bool
	work          int
	call
}

// New returns an empty formula. Building and solving it end soon after stop returns true.
func New(stop func() bool) *Formula { return &Formula{vars: 1, stop: stop} }

// Void reports whether the formula has grown too large or has been stopped. It
// then lacks clauses, and gives no answer.
func (f *Formula) Void() bool {
	f.void = f.void || f.stop()
	return f.void
}

// Abandon makes the formula Void.
func (f *Formula) Abandon() { f.void = true }

// Size returns the number of clauses.
func (f *Formula) Size() int { return f.clauses }

// Work returns what has gone into the formula so far, in propagations or in steps that take as long.
func (f *Formula) Work() int { return f.work }

// Spend counts the caller's own work on the formula.
func (f *Formula) Spend(work int) { f.work += work }

// Var returns a fresh literal.
func (f *Formula) Var() Lit {
	f.vars++
	return Lit(z.Var(f.vars).Pos())
}

// Add requires one of the literals.
func (f *Formula) Add(clause ...Lit) { f.AddUnless(nil, clause...) }

// AddUnless requires one of the literals, unless one of the relaxation literals holds.
func (f *Formula) AddUnless(relaxation []Lit, clause ...Lit) {
	if f.void || slices.Contains(clause, True) || slices.Contains(relaxation, True) {
		return
	}
	first := len(f.literals)
	for _, part := range [...][]Lit{clause, relaxation} {
		for _, l := range part {
			if l != False {
				f.literals = append(f.literals, l)
			}
		}
	}
	f.contradicted = f.contradicted || len(f.literals) == first
	f.literals = append(f.literals, 0)
	f.work++
	if f.clauses++; f.clauses%pollClauses == 0 {
		f.void = f.clauses > maxClauses || f.stop()
	}
}

// pollClauses is how many clauses are handled between two calls of stop.
const pollClauses = 4096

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
