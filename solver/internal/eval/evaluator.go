package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// An evaluator follows the placement in one of three ways: by each VM's host, by
// each node's load, or by the atoms. It is a termEvaluator, a costEvaluator or both.
// Its constructor measures the assignment as it is, and registers it.
type (
	// A vmEvaluator always sees the VM in question unplaced.
	vmEvaluator interface {
		// Delta adds to d what placing v on n would change.
		Delta(v spec.VM, n spec.Node, d *Delta)
	}

	// A loadEvaluator reads nothing but what is on one node. So any exchange between two
	// nodes can be priced without making it.
	loadEvaluator interface {
		// LoadDelta adds to d what a change of one node's guests would change.
		LoadDelta(c *loadChange, d *Delta)
	}

	// Either may keep tallies of its own.
	counter interface {
		// Count updates them as the unplaced v comes to n (1) or has left it (-1).
		Count(v spec.VM, n spec.Node, sign int64)
	}

	// An atomEvaluator always sees the atoms in question false.
	atomEvaluator interface {
		// Delta adds to d what an addition would change.
		Delta(x *addition, d *Delta)
		// Count updates the evaluator's own tallies as it is made (1) or has been undone (-1).
		Count(x *addition, sign int64)
	}
)

// A loadChange has one VM come to a node and another leave it. Either may be NoVM.
type loadChange struct {
	node    spec.Node
	in, out spec.VM
	sizes   []int64 // what that adds to the load of each dimension
}

// An addition makes some atoms true, and places a VM on a node unless that is NoVM.
type addition struct {
	atoms []int32
	vm    spec.VM
	node  spec.Node
}

type (
	termEvaluator interface {
		// Candidates lists what could lower the violation of the evaluator's term i.
		Candidates(i int, c *Candidates)
		// Owner returns the constraint that posted that term.
		Owner(i int) spec.Owner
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

	costAttractor interface {
		costEvaluator
		attractor
	}

	grouper interface {
		// Groups lists moves of v together with the VMs that it should not leave behind.
		Groups(v spec.VM, c *Candidates)
	}

	// nodeTerms are each about the load of one node.
	nodeTerms interface {
		NodeOf(i int) spec.Node
	}

	// A reliever has terms or costs that placing a VM can lower.
	reliever interface {
		// MayRelieve reports whether placing the unplaced v somewhere might.
		MayRelieve(v spec.VM) bool
	}

	// A separable evaluator is a vmEvaluator whose Delta does not depend on whether v is
	// placed. So a move can be priced without making it.
	separable interface {
		vmEvaluator
		Separable()
	}

	blocker interface {
		// Blocks reports whether v cannot arrive on the node of a resident until that has left.
		Blocks(resident, v spec.VM) bool
	}
)

// evaluators lists those of the kinds that the problem has, by what they can do.
type evaluators struct {
	byVM     []vmEvaluator
	byLoad   []loadEvaluator
	byAtom   []atomEvaluator
	counters []counter

	kinds []kind
	costs []costEvaluator

	attractors     []attractor
	costAttractors []costAttractor
	groupers       []grouper
	blockers       []blocker
	relievers      []reliever
	separables     []separable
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
	a.p.Visit(builder{a})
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

// addCost registers an evaluator that has costs, and no terms.
func (a *Assignment) addCost(e costEvaluator) { register(a, e) }

func register[E any](a *Assignment, e E) {
	appendIf(&a.costs, e)
	appendIf(&a.byVM, e)
	appendIf(&a.byLoad, e)
	appendIf(&a.byAtom, e)
	appendIf(&a.attractors, e)
	appendIf(&a.costAttractors, e)
	appendIf(&a.groupers, e)
	appendIf(&a.blockers, e)
	appendIf(&a.counters, e)
	appendIf(&a.relievers, e)
	appendIf(&a.separables, e)
}

func appendIf[Capability, E any](list *[]Capability, e E) {
	if capable, ok := any(e).(Capability); ok {
		*list = append(*list, capable)
	}
}
