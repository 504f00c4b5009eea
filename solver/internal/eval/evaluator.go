package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// An evaluator follows the placement in one of three ways: by each VM's host, by
// each node's load, or by the atoms. It is a termEvaluator or a costEvaluator too.
// Its constructor measures the assignment as it is, and registers it.
type (
	// A vmEvaluator always sees the VM in question unplaced.
	vmEvaluator interface {
		// Delta adds to d what placing v on n would change.
		Delta(v spec.VM, n spec.Node, d *Delta)
		// Count updates the evaluator's own tallies as v comes to n (1) or has left it (-1).
		Count(v spec.VM, n spec.Node, sign int64)
	}

	// A loadEvaluator reads nothing but a node's room. So any exchange between two
	// nodes can be priced without making it.
	loadEvaluator interface {
		// LoadDelta adds to d what it would change to add sizes, which may be negative, to n.
		LoadDelta(n spec.Node, sizes []int64, d *Delta)
	}

	// An atomEvaluator always sees the atoms in question false.
	atomEvaluator interface {
		// Delta adds to d what making the atoms true would change.
		Delta(atoms []int32, d *Delta)
		// Count updates the evaluator's own tallies as they become true (1) or have become false (-1).
		Count(atoms []int32, sign int64)
	}
)

type (
	termEvaluator interface {
		// Candidates lists what could lower the violation of the evaluator's term i.
		Candidates(i int, c *Candidates)
	}

	costEvaluator interface {
		// Sample lists what could lower some part of the cost that is paid now.
		Sample(c *Candidates)
	}
)

// What an evaluator may also do, to guide the search.
type (
	attractor interface {
		// Attract visits the nodes that suit the unplaced v, if a scan would be slow to meet them.
		Attract(v spec.VM, visit func([]spec.Node))
	}

	grouper interface {
		// Groups lists moves of v together with the VMs that it should not leave behind.
		Groups(v spec.VM, c *Candidates)
	}

	blocker interface {
		// Blocks reports whether v cannot arrive on the node of a resident until that has left.
		Blocks(resident, v spec.VM) bool
	}
)

// evaluators lists those of the kinds that the problem has, by what they can do.
type evaluators struct {
	byVM   []vmEvaluator
	byLoad []loadEvaluator
	byAtom []atomEvaluator

	kinds []kind
	costs []costEvaluator

	attractors []attractor
	groupers   []grouper
	blockers   []blocker
}

// A kind owns the terms from first up to those of the next kind.
type kind struct {
	first Term
	termEvaluator
}

// builder makes the evaluators: each file adds the method of its kind.
type builder struct{ *Assignment }

// measure makes the evaluators, which measure the assignment from scratch.
func (a *Assignment) measure() {
	a.evaluators, a.ledger = evaluators{}, ledger{cost: a.p.Objective.Base}
	a.measureAtoms()
	a.measureTime()
	a.measureCapacity()
	a.p.Terms.Visit(builder{a})
	a.p.Objective.Visit(builder{a})
	a.openLedger()
	a.measureScale()
}

// addTerms registers an evaluator with count terms, and returns the first of them.
// Measure gives the guard and the violation of each.
func (a *Assignment) addTerms(e termEvaluator, count int, measure func(i int) (spec.Lit, Violation)) Term {
	first := a.appendTerms(count, measure)
	a.kinds = append(a.kinds, kind{first, e})
	register(a, e)
	return first
}

// addCost registers the evaluator of a cost.
func (a *Assignment) addCost(e costEvaluator) {
	a.costs = append(a.costs, e)
	register(a, e)
}

func register[E any](a *Assignment, e E) {
	appendIf(&a.byVM, e)
	appendIf(&a.byLoad, e)
	appendIf(&a.byAtom, e)
	appendIf(&a.attractors, e)
	appendIf(&a.groupers, e)
	appendIf(&a.blockers, e)
}

func appendIf[Capability, E any](list *[]Capability, e E) {
	if capable, ok := any(e).(Capability); ok {
		*list = append(*list, capable)
	}
}
