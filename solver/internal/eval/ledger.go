package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Term numbers the terms of all kinds. The nodes' capacities come first.
type Term int32

// NoTerm is the absent term.
const NoTerm Term = -1

// CapacityOf returns the term that bounds a node's final load.
func CapacityOf(n spec.Node) Term { return Term(n) }

// Violation is how far a term is from holding, which it does at 0. It is whole, so
// that undoing a change restores it exactly.
type Violation int64

// OneVM is the violation that about one move mends.
const OneVM Violation = 1 << 10

// overflow is the violation of passing a limit by so many typical VMs: a part for
// the fact, since even the least excess takes a move, and a part for the amount.
func (c *capacity) overflow(typicalVMs float64) Violation {
	const largest = 1 << 30
	switch {
	case typicalVMs <= 0:
		return 0
	case typicalVMs > largest:
		return largest * OneVM
	}
	return c.least + Violation(typicalVMs*float64(OneVM))
}

// Delta is what a change adds to the cost and to the violations.
type Delta struct {
	Cost  spec.Cost
	terms []termDelta
}

type termDelta struct {
	term   Term
	amount Violation
}

func (d *Delta) reset() *Delta {
	d.Cost, d.terms = spec.Cost{}, d.terms[:0]
	return d
}

func (d *Delta) violate(t Term, amount Violation) {
	if amount != 0 {
		d.terms = append(d.terms, termDelta{t, amount})
	}
}

// Of returns what the change adds to the violation of one term.
func (d *Delta) Of(t Term) (amount Violation) {
	for _, change := range d.terms {
		if change.term == t {
			amount += change.amount
		}
	}
	return amount
}

const (
	// BaseWeight is what it first costs to violate a term by OneVM, in typical moves.
	// At 2, a VM takes a host with a wait of one move before it overloads another.
	BaseWeight = 2.0
	// guardedStrength is what a term under a guard counts for, so that the search would
	// rather break it than a term that cannot be given up.
	guardedStrength = 0.25
	// heaviest keeps a weight that is scaled over and over finite.
	heaviest = 1e9
)

// ledger is what the placement costs and violates.
type ledger struct {
	// cost is that of the placement if no task had to wait.
	cost      spec.Cost
	terms     []account
	violated  indexSet[Term]
	guardedBy spec.Lists[int32, Term] // by atom
	heavy     []Term                  // those whose weight is above the base
	// total adds up the violations by their strength, and penalty by their weight too.
	total, penalty float64
}

type account struct {
	violation Violation
	weight    float64
	// strength is 1 for a term that always binds, and 0 while its guard is false.
	strength float32
	guard    spec.Lit
}

func (l *ledger) appendTerms(count int, measure func(i int) (spec.Lit, Violation)) Term {
	first := Term(len(l.terms))
	l.terms = slices.Grow(l.terms, count)
	for i := range count {
		guard, violation := measure(i)
		l.terms = append(l.terms, account{violation: violation, weight: BaseWeight, guard: guard})
	}
	return first
}

// openLedger follows the last appendTerms.
func (a *Assignment) openLedger() {
	a.violated = newIndexSet[Term](len(a.terms))
	var guarded []Term
	for i := range a.terms {
		term := &a.terms[i]
		if term.guard != spec.True {
			guarded = append(guarded, Term(i))
		}
		if term.violation == 0 { // as nearly all are
			term.strength = a.strengthUnder(term.guard)
		} else {
			a.followGuard(Term(i))
		}
	}
	a.guardedBy = spec.ListsOf(len(a.p.Atoms), func(add func(int32, Term)) {
		for _, t := range guarded {
			add(a.terms[t].guard.Atom(), t)
		}
	})
}

// followGuard has a term bind or not, as its guard now says.
func (a *Assignment) followGuard(t Term) {
	term := &a.terms[t]
	violation := term.violation
	a.addViolation(t, -violation)
	term.strength = a.strengthUnder(term.guard)
	a.addViolation(t, violation)
}

func (a *Assignment) strengthUnder(guard spec.Lit) float32 {
	switch {
	case guard == spec.True:
		return 1
	case guard.Holds(a.truth):
		return guardedStrength
	default:
		return 0
	}
}

func (l *ledger) book(d *Delta, sign int64) {
	for rank, amount := range &d.Cost {
		l.cost[rank] += sign * amount
	}
	for _, change := range d.terms {
		l.addViolation(change.term, Violation(sign)*change.amount)
	}
}

func (l *ledger) addViolation(t Term, amount Violation) {
	if amount == 0 {
		return
	}
	term := &l.terms[t]
	term.violation += amount
	l.total += term.inVMs(amount)
	l.penalty += Times(term.inVMs(amount), term.weight)
	l.violated.set(t, term.violation > 0 && term.strength > 0)
}

func (t *account) inVMs(amount Violation) float64 {
	return Times(amount, float64(t.strength)/float64(OneVM))
}

// Cost returns what the placement would cost if no task had to wait.
func (l *ledger) Cost() spec.Cost { return l.cost }

// Violated lists the terms that bind and do not hold. It is valid until the next change.
func (l *ledger) Violated() []Term { return l.violated.list }

// IsViolated reports whether a term binds and does not hold.
func (l *ledger) IsViolated(t Term) bool { return l.violated.has(t) }

// Violation returns how far a term is from holding, whether or not it binds.
func (l *ledger) Violation(t Term) Violation { return l.terms[t].violation }

// Remaining returns about how many VMs must move for one term to hold. It is less
// for a term that can be given up, and 0 for one that does not bind.
func (l *ledger) Remaining(t Term) float64 { return l.terms[t].inVMs(l.terms[t].violation) }

// TotalRemaining is the sum of Remaining over the terms.
func (l *ledger) TotalRemaining() float64 { return l.total }

// Strength returns what the violation of a term counts for: 1, less under a guard, or 0 if it does not bind.
func (l *ledger) Strength(t Term) float64 { return float64(l.terms[t].strength) }

// Guard returns the literal under which a term binds.
func (l *ledger) Guard(t Term) spec.Lit { return l.terms[t].guard }

// Weight returns what it costs to violate a term by OneVM.
func (l *ledger) Weight(t Term) float64 { return l.terms[t].weight }

// AddWeight makes a term dearer to violate.
func (l *ledger) AddWeight(t Term, amount float64) {
	term := &l.terms[t]
	if term.weight == BaseWeight {
		l.heavy = append(l.heavy, t)
	}
	term.weight += amount
	l.penalty += Times(l.Remaining(t), amount)
}

// ScaleWeights multiplies the weights of the violated terms by one factor, and those of
// the others by another, down to the base.
func (l *ledger) ScaleWeights(violated, others float64) {
	l.heavy = slices.DeleteFunc(l.heavy, func(t Term) bool {
		term := &l.terms[t]
		if !l.violated.has(t) {
			term.weight = max(BaseWeight, Times(term.weight, others))
		}
		return term.weight == BaseWeight
	})
	for _, t := range l.violated.list {
		l.AddWeight(t, Times(min(l.Weight(t), heaviest), violated-1))
	}
}

// ResetWeights takes every weight back to the base.
func (l *ledger) ResetWeights() {
	for _, t := range l.heavy {
		l.terms[t].weight = BaseWeight
	}
	l.heavy, l.penalty = l.heavy[:0], Times(l.total, BaseWeight)
}

// Penalty returns the weighted violation that a change adds.
func (l *ledger) Penalty(d *Delta) (penalty float64) {
	for _, change := range d.terms {
		term := &l.terms[change.term]
		penalty += Times(term.inVMs(change.amount), term.weight)
	}
	return penalty
}

// Worsens reports whether a change adds to the violation of a term that binds, other than except.
func (l *ledger) Worsens(d *Delta, except Term) bool {
	for _, change := range d.terms {
		if change.amount > 0 && change.term != except && l.terms[change.term].strength > 0 {
			return true
		}
	}
	return false
}

// Adds returns what a change adds to TotalRemaining.
func (l *ledger) Adds(d *Delta) (added float64) {
	for _, change := range d.terms {
		added += l.terms[change.term].inVMs(change.amount)
	}
	return added
}
