package problem

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Quantity is a whole number that follows from the final placement. The solver
// computes it, and never has to search for it. Bound one with [Problem.Bound], or pay
// for it with [Level.AddQuantity]. The zero Quantity is 0.
//
// Whatever the placement, a quantity must stay within ±2⁶⁰.
type Quantity struct {
	maker *builder // nil for the zero Quantity
	index int32
}

// Addend is a part of a sum: a [Weighted] literal, or a [Scaled] quantity.
type Addend interface {
	addTo(p *Problem, sum *spec.Quantity)
}

// Scaled counts for Quantity times Factor, which may be negative.
type Scaled struct {
	Quantity Quantity
	Factor   int64
}

// Times scales the quantity, for a sum.
func (q Quantity) Times(factor int64) Scaled { return Scaled{q, factor} }

func (s Scaled) addTo(p *Problem, sum *spec.Quantity) {
	if s.Quantity != (Quantity{}) && s.Factor != 0 {
		sum.Parts = append(sum.Parts, spec.Part{Quantity: p.indexOf(s.Quantity), Weight: s.Factor})
	}
}

func (w Weighted) addTo(_ *Problem, sum *spec.Quantity) {
	positive, constant := normalized(w)
	sum.Constant += constant
	if positive.Weight > 0 {
		sum.Lits = append(sum.Lits, positive)
	}
}

func (p *Problem) derive(q spec.Quantity) Quantity {
	p.note("quantity")
	p.out.Derived.Quantities = append(p.out.Derived.Quantities, q)
	p.derivedBy = append(p.derivedBy, p.injecting())
	return Quantity{p.builder, int32(len(p.out.Derived.Quantities) - 1)}
}

// FinalLoad returns the total size of the VMs that end on the nodes.
func (p *Problem) FinalLoad(d *Dimension, nodes model.NodeSet) Quantity {
	return p.derive(spec.Quantity{Kind: spec.LoadOfNodes, Dimension: p.dimension(d), Nodes: p.nodeSet(nodes)})
}

// CountByZone returns how many of the VMs end running in each zone, in the order of
// the zones' groups. With EachNode, that is the order of [Problem.Nodes].
func (p *Problem) CountByZone(vms model.VMSet, zones Zones) []Quantity {
	group := &spec.Group{VMs: p.endRunning(vms), Zones: zones.zones}
	p.countOn(group.VMs)
	counts := make([]Quantity, p.out.ZoneCount(zones.zones))
	for zone := range counts {
		counts[zone] = p.derive(spec.Quantity{Kind: spec.CountInZone, Group: group, Zone: spec.Zone(zone)})
	}
	return counts
}

// Sum returns a constant plus the addends.
func (p *Problem) Sum(constant int64, addends ...Addend) Quantity {
	sum := spec.Quantity{Kind: spec.SumOfParts, Constant: constant}
	for _, addend := range addends {
		addend.addTo(p, &sum)
	}
	return p.derive(sum)
}

// PositivePart returns q, or 0 if that is more.
func (p *Problem) PositivePart(q Quantity) Quantity { return p.Max(q, Quantity{}) }

// Quotient returns q over a positive divisor, rounded up, or 0 if that is more.
func (p *Problem) Quotient(q Quantity, divisor int64) Quantity {
	if divisor < 1 || divisor > mostQuantity {
		p.fail("the divisor %d is not from 1 to 2⁶⁰", divisor)
		return Quantity{}
	}
	part := spec.Part{Quantity: p.PositivePart(q).index, Weight: 1}
	return p.derive(spec.Quantity{Kind: spec.Quotient, Parts: []spec.Part{part}, Constant: divisor})
}

// widestMax is the most parts that a maximum looks through when one changes. More make a tree.
const widestMax = 16

// Max returns the largest of the quantities, or 0 if there is none.
func (p *Problem) Max(quantities ...Quantity) Quantity {
	if len(quantities) > widestMax {
		var maxima []Quantity
		for chunk := range slices.Chunk(quantities, widestMax) {
			maxima = append(maxima, p.Max(chunk...))
		}
		return p.Max(maxima...)
	}
	largest := spec.Quantity{Kind: spec.MaxOfParts}
	for _, q := range quantities {
		q.Times(1).addTo(p, &largest)
	}
	if len(largest.Parts) == len(quantities) && len(quantities) > 0 {
		largest.Constant = -mostQuantity
	}
	return p.derive(largest)
}

// Bound requires a quantity to be at most limit. For a lower bound, bound
// Sum(0, q.Times(-1)) by the negated limit.
func (p *Problem) Bound(q Quantity, limit int64) {
	// Presolve can draw conclusions from a sum of literals alone.
	index := p.indexOf(q)
	if sum := &p.out.Derived.Quantities[index]; sum.Kind == spec.SumOfParts && len(sum.Parts) == 0 && len(sum.Lits) > 0 {
		lits := make([]Weighted, len(sum.Lits))
		for i, w := range sum.Lits {
			lits[i] = Lit{w.Lit}.Times(w.Weight)
		}
		p.AtMost(clamp(limit, Unlimited)-sum.Constant, lits...)
		return
	}
	bound := spec.Bound{Term: p.term("bound"), Quantity: index, Limit: clamp(limit, Unlimited)}
	p.out.Derived.Bounds = append(p.out.Derived.Bounds, bound)
}

// AddQuantity has the plan pay each quantity times its factor.
func (l Level) AddQuantity(terms ...Scaled) {
	addends := make([]Addend, len(terms))
	for i, term := range terms {
		addends[i] = term
	}
	l.p.note("cost")
	charge := spec.Charge{Rank: l.rank, Owner: l.p.watch.Owner, Quantity: l.p.indexOf(l.p.Sum(0, addends...))}
	l.p.out.Derived.Charges = append(l.p.out.Derived.Charges, charge)
}

func (p *Problem) indexOf(q Quantity) int32 {
	if q.maker == p.builder {
		return q.index
	}
	if q.maker != nil {
		p.failForeign("quantity")
	}
	return p.Sum(0).index
}

// mostQuantity leaves room to add two quantities, and to take one from another.
const mostQuantity = 1 << 60

// measureQuantities finds the range of each quantity, now that the VMs' sizes are final.
func (b *builder) measureQuantities() error {
	quantities := b.out.Derived.Quantities
	for i := range quantities {
		q := &quantities[i]
		if q.Kind == spec.LoadOfNodes {
			q.Most = b.totalSize(q.Dimension)
		}
		if measure(q, quantities) {
			continue
		}
		if slices.ContainsFunc(b.out.Derived.Charges, func(c spec.Charge) bool { return int(c.Quantity) == i && c.Owner != spec.NoOwner }) {
			return errHeavyWishes.error
		}
		return &spec.Fault{Name: b.derivedBy[i], Err: errTooLarge}
	}
	for _, c := range b.out.Derived.Charges {
		b.out.Objective.Base[c.Rank] += quantities[c.Quantity].Least
	}
	return nil
}

// totalSize returns the sum of the VMs' next sizes, which must be final.
func (b *builder) totalSize(dimension int) int64 {
	total, known := b.totalSizes[dimension]
	if !known {
		for _, size := range b.out.Dimensions[dimension].After {
			total = min(total+size, Unlimited)
		}
		b.totalSizes[dimension] = total
	}
	return total
}

// measure sets a quantity's range from those of its parts, and reports whether it is small enough.
func measure(q *spec.Quantity, all []spec.Quantity) bool {
	switch q.Kind {
	case spec.SumOfParts:
		q.Least, q.Most = q.Constant, q.Constant
		reach := math.Abs(float64(q.Constant))
		add := func(weight, least, most int64) {
			q.Least, q.Most = q.Least+min(weight*least, weight*most), q.Most+max(weight*least, weight*most)
			reach += float64(math.Abs(float64(weight)) * float64(max(most, -least)))
		}
		for _, w := range q.Lits {
			add(w.Weight, 0, 1)
		}
		for _, part := range q.Parts {
			add(part.Weight, all[part.Quantity].Least, all[part.Quantity].Most)
		}
		return reach <= mostQuantity
	case spec.MaxOfParts:
		q.Least, q.Most = q.Constant, q.Constant
		for _, part := range q.Parts {
			q.Least, q.Most = max(q.Least, all[part.Quantity].Least), max(q.Most, all[part.Quantity].Most)
		}
	case spec.CountInZone:
		q.Most = int64(len(q.Group.VMs))
	case spec.Quotient:
		q.Most = (all[q.Parts[0].Quantity].Most + q.Constant - 1) / q.Constant
	case spec.LoadOfNodes, spec.Crowded, spec.ZonesUsed, spec.Evaluated:
	}
	return q.Most <= mostQuantity
}
