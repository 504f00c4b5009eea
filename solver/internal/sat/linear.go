package sat

import (
	"cmp"
	"slices"
)

// Linear is a whole number of either sign: a constant, plus the weights of the
// literals that hold. Unlike a Number it is exact, and so can be bounded from both sides.
type Linear struct {
	Constant int64
	terms    []Step // each of a variable that is not negated
}

// Add adds a weight that counts if l holds.
func (x *Linear) Add(l Lit, weight int64) {
	if l&1 == 1 {
		x.Constant, l, weight = x.Constant+weight, l.Not(), -weight
	}
	if l == True {
		x.Constant += weight
	} else if weight != 0 {
		x.terms = append(x.terms, Step{weight, l})
	}
}

// AddTimes adds a multiple of another number.
func (x *Linear) AddTimes(other Linear, factor int64) {
	x.Constant += factor * other.Constant
	for _, t := range other.terms {
		x.Add(t.Lit, factor*t.Value)
	}
}

// Merge adds up the weights of each literal that was added more than once.
func (x *Linear) Merge() {
	slices.SortFunc(x.terms, func(a, b Step) int { return cmp.Compare(a.Lit, b.Lit) })
	var merged []Step
	for _, t := range x.terms {
		if last := len(merged) - 1; last >= 0 && merged[last].Lit == t.Lit {
			merged[last].Value += t.Value
		} else {
			merged = append(merged, t)
		}
	}
	x.terms = slices.DeleteFunc(merged, func(t Step) bool { return t.Value == 0 })
}

// span returns the least and the most that the number can be.
func (x *Linear) span() (least, most int64) {
	least, most = x.Constant, x.Constant
	for _, t := range x.terms {
		least, most = least+min(0, t.Value), most+max(0, t.Value)
	}
	return least, most
}

// Numbers returns some that add up to x. The first is a constant, which may be negative.
func (x *Linear) Numbers() []Number {
	least, _ := x.span()
	numbers := []Number{Weigh(True, least)}
	for _, t := range x.terms {
		if t.Value < 0 {
			t = Step{-t.Value, t.Lit.Not()}
		}
		numbers = append(numbers, Number{t})
	}
	return numbers
}

// Largest returns the largest of some numbers, of which there must be one.
func (f *Formula) Largest(numbers ...Linear) Linear {
	least, most := numbers[0].span()
	for _, x := range numbers {
		low, high := x.span()
		least, most = max(least, low), max(most, high)
	}
	largest := f.between(least, most)
	if least == most {
		return largest
	}
	var equals []Lit
	for _, x := range numbers {
		if _, high := x.span(); high >= least {
			equal := f.Var()
			f.requireAtMost(x, largest)
			f.requireAtMost(largest, x, equal.Not())
			equals = append(equals, equal)
		}
	}
	f.Add(equals...)
	return largest
}

// between returns a fresh number, in binary.
func (f *Formula) between(least, most int64) Linear {
	x := Linear{Constant: least}
	for digit, left := int64(1), most-least; left > 0; digit *= 2 {
		x.Add(f.Var(), min(digit, left))
		left -= digit
	}
	return x
}

// Quotient returns a number that is never negative over a positive divisor, rounded up.
func (f *Formula) Quotient(x Linear, divisor int64) Linear {
	least, most := x.span()
	least, most = (max(0, least)+divisor-1)/divisor, (most+divisor-1)/divisor
	quotient := f.between(least, most)
	if least < most {
		var product Linear
		product.AddTimes(quotient, divisor)
		f.requireAtMost(x, product)
		product.Constant -= divisor - 1
		f.requireAtMost(product, x)
	}
	return quotient
}

func (f *Formula) requireAtMost(x, limit Linear, relaxation ...Lit) {
	var difference Linear
	difference.AddTimes(x, 1)
	difference.AddTimes(limit, -1)
	difference.Merge()
	f.AtMost(difference.Numbers(), 0, relaxation...)
}

// OneOf returns the value of the option that holds, or 0. At most one may.
func (f *Formula) OneOf(options []Step) Number {
	if i := slices.IndexFunc(options, func(o Step) bool { return o.Lit == True }); i >= 0 {
		return Weigh(True, options[i].Value)
	}
	return f.Max(0, options)
}
