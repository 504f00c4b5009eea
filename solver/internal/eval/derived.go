package eval

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// derived evaluates the quantities that follow from the placement, with their bounds
// and charges. A change is staged at the quantities that it touches, and passed on to
// those that are made of them, in order.
type derived struct {
	a     *Assignment
	first Term
	*spec.Derived
	values []int64
	// perStep is, by quantity, one over what a typical move changes of it.
	perStep    []float64
	evaluators map[int32]spec.Evaluator
	crowds     crowds
	// falls tells that placing a VM can lower some quantity.
	falls bool

	// What each thing is a part of: a Part here names the whole.
	wholesOf, ofAtom spec.Lists[int32, spec.Part]
	ofNode           spec.Lists[spec.Node, int32]
	ofVM             spec.Lists[spec.VM, int32] // of counts, the one of the first zone
	boundsOf         spec.Lists[int32, int32]
	chargesOf        spec.Lists[int32, spec.Rank]

	// staged is what the change in hand adds to each quantity. touched lists those that
	// it has reached, in order, and queued marks them.
	staged  []int64
	touched []int32
	queued  []bool
}

// Derived implements spec.TermVisitor.
func (b builder) Derived(terms *spec.Derived) {
	count := len(terms.Quantities)
	if len(terms.Bounds)+len(terms.Charges) == 0 {
		return
	}
	e := &derived{
		a: b.Assignment, Derived: terms, evaluators: map[int32]spec.Evaluator{},
		values: make([]int64, count), perStep: make([]float64, count), staged: make([]int64, count), queued: make([]bool, count),
	}
	e.crowds, b.derived = newCrowds(b.Assignment, terms.Quantities), e
	e.index()
	for i := range terms.Quantities {
		e.measure(int32(i))
	}
	for _, c := range terms.Charges {
		b.cost[c.Rank] += e.values[c.Quantity] - terms.Quantities[c.Quantity].Least
		b.noteGradual(c.Rank, 1/e.perStep[c.Quantity])
	}
	e.first = b.addTerms(e, len(terms.Bounds), func(i int) (spec.Lit, Violation) {
		return terms.Bounds[i].Guard, e.violation(int32(i), 0)
	})
}

func (e *derived) index() {
	p, count := e.a.p, len(e.Quantities)
	e.wholesOf = indexQuantities(e, count, func(i int32, q *spec.Quantity, add func(int32, spec.Part)) {
		for _, part := range q.Parts {
			add(part.Quantity, spec.Part{Quantity: i, Weight: part.Weight})
			e.falls = e.falls || part.Weight < 0
		}
	})
	e.ofAtom = indexQuantities(e, len(p.Atoms), func(i int32, q *spec.Quantity, add func(int32, spec.Part)) {
		for _, w := range q.Lits {
			if w.Lit.Negated() {
				w.Weight = -w.Weight
			}
			add(w.Lit.Atom(), spec.Part{Quantity: i, Weight: w.Weight})
			e.falls = e.falls || w.Weight < 0
		}
	})
	e.ofNode = indexQuantities(e, len(p.Nodes), func(i int32, q *spec.Quantity, add func(spec.Node, int32)) {
		for k := 0; q.Kind == spec.LoadOfNodes && k < q.Nodes.Len(); k++ {
			add(q.Nodes.Elements()[k], i)
		}
	})
	e.ofVM = indexQuantities(e, len(p.VMs), func(i int32, q *spec.Quantity, add func(spec.VM, int32)) {
		for k := 0; q.Group != nil && q.Zone == 0 && k < len(q.Group.VMs); k++ {
			add(q.Group.VMs[k], i)
		}
		e.falls = e.falls || q.Kind == spec.Evaluated
	})
	e.boundsOf = spec.ListsOf(count, func(add func(int32, int32)) {
		for i, bound := range e.Bounds {
			add(bound.Quantity, int32(i))
		}
	})
	e.chargesOf = spec.ListsOf(count, func(add func(int32, spec.Rank)) {
		for _, c := range e.Charges {
			add(c.Quantity, c.Rank)
		}
	})
}

func indexQuantities[K ~int32, T any](e *derived, size int, visit func(int32, *spec.Quantity, func(K, T))) spec.Lists[K, T] {
	return spec.ListsOf(size, func(add func(K, T)) {
		for i := range e.Quantities {
			visit(int32(i), &e.Quantities[i], add)
		}
	})
}

// measure computes a quantity from scratch, given those before it.
func (e *derived) measure(i int32) {
	a, q := e.a, &e.Quantities[i]
	var step mean
	for _, part := range q.Parts {
		step.add(float64(max(part.Weight, -part.Weight)) / e.perStep[part.Quantity])
	}
	switch q.Kind {
	case spec.SumOfParts:
		e.values[i] = q.Constant
		for _, part := range q.Parts {
			e.values[i] += part.Weight * e.values[part.Quantity]
		}
		for _, w := range q.Lits {
			step.add(float64(max(w.Weight, -w.Weight)))
			if w.Lit.Holds(a.truth) {
				e.values[i] += w.Weight
			}
		}
	case spec.MaxOfParts:
		e.values[i] = e.largest(q)
	case spec.LoadOfNodes:
		step.add(1 / a.perUnit[q.Dimension])
		for _, n := range q.Nodes.Elements() {
			e.values[i] += a.load(n, q.Dimension)
		}
	case spec.CountInZone:
		for k := 0; q.Zone == 0 && k < len(q.Group.VMs); k++ {
			if zone := q.Group.Zones.Zone(a.host[q.Group.VMs[k]]); zone != spec.NoZone {
				e.values[i+int32(zone)]++
			}
		}
	case spec.Crowded, spec.ZonesUsed:
		e.values[i] = e.crowds.measure(i)
	case spec.Quotient:
		e.values[i], step = e.quotient(q), mean{}
	case spec.Evaluated:
		step.add(float64(q.Most / int64(max(1, len(q.Group.VMs)))))
		evaluator := q.NewEvaluator()
		e.evaluators[i] = evaluator
		for _, v := range q.Group.VMs {
			if n := a.host[v]; n != spec.NoNode {
				e.values[i] += evaluator.Delta(v, n)
				evaluator.Place(v, n)
			}
		}
	}
	e.perStep[i] = 1 / step.or(1)
}

// largest returns the value of a maximum, with what is staged at its parts.
func (e *derived) largest(q *spec.Quantity) int64 {
	largest := q.Constant
	for _, part := range q.Parts {
		largest = max(largest, e.values[part.Quantity]+e.staged[part.Quantity])
	}
	e.a.Work += len(q.Parts) / 8
	return largest
}

// quotient is like largest.
func (e *derived) quotient(q *spec.Quantity) int64 {
	part := q.Parts[0].Quantity
	return (e.values[part] + e.staged[part] + q.Constant - 1) / q.Constant
}

func (e *derived) violation(i int32, added int64) Violation {
	bound := &e.Bounds[i]
	return e.a.overflow(Times(e.values[bound.Quantity]+added-bound.Limit, e.perStep[bound.Quantity]))
}

func (e *derived) stage(i int32, amount int64) {
	e.staged[i] += amount
	if e.queued[i] {
		return
	}
	e.queued[i] = true
	at := len(e.touched)
	for at > 0 && e.touched[at-1] > i {
		at--
	}
	e.touched = slices.Insert(e.touched, at, i)
}

// propagate stages an addition, or with -1 its reverse, at every quantity that it changes.
func (e *derived) propagate(x *addition, sign int64) {
	for _, atom := range x.atoms {
		for _, whole := range e.ofAtom.Of(atom) {
			e.stage(whole.Quantity, sign*whole.Weight)
		}
	}
	if x.vm != spec.NoVM {
		e.stagePlacement(x.vm, x.node, sign)
	}
	for k := 0; k < len(e.touched); k++ { //nolint:intrange // stage appends to it
		i := e.touched[k]
		if q := &e.Quantities[i]; q.Kind == spec.MaxOfParts {
			e.staged[i] = e.largest(q) - e.values[i]
		} else if q.Kind == spec.Quotient {
			e.staged[i] = e.quotient(q) - e.values[i]
		}
		if e.staged[i] == 0 {
			continue
		}
		for _, whole := range e.wholesOf.Of(i) {
			e.stage(whole.Quantity, whole.Weight*e.staged[i])
		}
	}
	e.a.Work += 2 * len(e.touched)
}

func (e *derived) stagePlacement(v spec.VM, n spec.Node, sign int64) {
	for _, i := range e.ofNode.Of(n) {
		e.stage(i, sign*e.a.Sizes(v)[e.Quantities[i].Dimension])
	}
	e.crowds.eachRaised(v, n, func(i int32) { e.stage(i, sign) })
	for _, i := range e.ofVM.Of(v) {
		q := &e.Quantities[i]
		if q.Kind == spec.Evaluated {
			e.a.Work += 4
			e.stage(i, sign*e.evaluators[i].Delta(v, n))
		} else if zone := q.Group.Zones.Zone(n); zone != spec.NoZone {
			e.stage(i+int32(zone), sign)
		}
	}
}

func (e *derived) unstage() {
	for _, i := range e.touched {
		e.staged[i], e.queued[i] = 0, false
	}
	e.touched = e.touched[:0]
}

func (e *derived) Delta(x *addition, d *Delta) {
	e.propagate(x, 1)
	for _, i := range e.touched {
		for _, bound := range e.boundsOf.Of(i) {
			d.violate(e.first+Term(bound), e.violation(bound, e.staged[i])-e.violation(bound, 0))
		}
		for _, rank := range e.chargesOf.Of(i) {
			d.Cost[rank] += e.staged[i]
		}
	}
	e.unstage()
}

func (e *derived) Count(x *addition, sign int64) {
	if sign < 0 {
		e.tell(x, sign)
	}
	e.propagate(x, sign)
	for _, i := range e.touched {
		e.values[i] += e.staged[i]
	}
	e.unstage()
	if sign > 0 {
		e.tell(x, sign)
	}
}

// tell has those that keep their own counts follow the VM of an addition.
func (e *derived) tell(x *addition, sign int64) {
	if x.vm == spec.NoVM {
		return
	}
	e.crowds.count(x.vm, x.node, int32(sign))
	method := spec.Evaluator.Place
	if sign < 0 {
		method = spec.Evaluator.Remove
	}
	for _, i := range e.ofVM.Of(x.vm) {
		if e.Quantities[i].Kind == spec.Evaluated {
			method(e.evaluators[i], x.vm, x.node)
		}
	}
}

// Quantity returns the value of one that is bounded or charged.
func (a *Assignment) Quantity(i int32) int64 { return a.derived.values[i] }

func (e *derived) Owner(i int) spec.Owner { return e.Bounds[i].Owner }

func (e *derived) MayRelieve(spec.VM) bool { return e.falls }

func (e *derived) Candidates(i int, c *Candidates) { e.addLevers(e.Bounds[i].Quantity, true, c) }

func (e *derived) Sample(c *Candidates) {
	for k := range c.sample(len(e.Charges)) {
		e.addLevers(e.Charges[k].Quantity, true, c)
		if c.Len() > 0 {
			return
		}
	}
}

// addLevers lists what could lower a quantity, or else raise it.
func (e *derived) addLevers(i int32, lower bool, c *Candidates) {
	q := &e.Quantities[i]
	if lower && e.values[i] <= q.Least || !lower && e.values[i] >= q.Most {
		return
	}
	for k := range c.sample(len(q.Lits) + len(q.Parts)) {
		if k < len(q.Lits) {
			if w := q.Lits[k]; w.Lit.Holds(e.a.truth) == (lower == (w.Weight > 0)) {
				c.flipAtom(w.Lit.Atom())
			}
		} else if part := q.Parts[k-len(q.Lits)]; q.Kind != spec.MaxOfParts || !lower || e.values[part.Quantity] == e.values[i] {
			e.addLevers(part.Quantity, lower == (part.Weight > 0), c)
		}
	}
	switch nodes := q.Nodes.Elements(); {
	case q.Kind == spec.LoadOfNodes && lower:
		for k := range c.sample(len(nodes)) {
			c.addGuests(nodes[k])
		}
	case q.Kind == spec.LoadOfNodes:
		e.addEntry(spec.VM(e.a.rng.IntN(len(e.a.p.VMs))), nodes, c)
	case q.Crowd != nil && lower:
		e.crowds.addLevers(i, c)
	case q.Group != nil:
		e.addMembers(q, lower, c)
	}
}

func (e *derived) addMembers(q *spec.Quantity, lower bool, c *Candidates) {
	for k := range c.sample(len(q.Group.VMs)) {
		v := q.Group.VMs[k]
		switch inside := q.Kind == spec.CountInZone && q.Group.Zones.Zone(e.a.host[v]) == q.Zone; {
		case q.Kind == spec.Evaluated, inside && lower:
			c.addVM(v)
		case !inside && !lower && e.a.Movable(v):
			e.addEntry(v, e.a.nodesOf(q.Group.Zones, q.Zone), c)
			return
		}
	}
}

// addEntry proposes that v go to one of some nodes, which a scan might not meet.
func (e *derived) addEntry(v spec.VM, nodes []spec.Node, c *Candidates) {
	c.addVM(v)
	c.addGroup([]spec.VM{v}, nodes)
}
