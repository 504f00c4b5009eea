package sat

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
)

// Step is a value and a literal.
type Step struct {
	Value int64
	Lit   Lit
}

// Number is a natural number in unary: each step's literal holds if the number
// reaches its value, and may hold even if not. That suffices for upper limits.
// The values are positive and ascend.
type Number []Step

// Weigh returns the number that is weight if l holds, and else 0.
func Weigh(l Lit, weight int64) Number {
	if l == False || weight == 0 {
		return nil
	}
	return Number{{weight, l}}
}

// Max returns the largest value among the options whose literal holds. The number is at least floor.
func (f *Formula) Max(floor int64, options []Step) Number {
	for _, o := range options {
		if o.Lit == True {
			floor = max(floor, o.Value)
		}
	}
	options = slices.DeleteFunc(slices.Clone(options), func(o Step) bool { return o.Lit == False || o.Value <= floor })
	slices.SortStableFunc(options, func(a, b Step) int { return cmp.Compare(a.Value, b.Value) })
	n := Weigh(True, floor)
	for _, o := range options {
		if len(n) == 0 || n[len(n)-1].Value != o.Value {
			n = f.extend(n, o.Value)
		}
		f.Add(o.Lit.Not(), n[len(n)-1].Lit)
	}
	return n
}

func (f *Formula) extend(n Number, value int64) Number {
	l := f.Var()
	if len(n) > 0 {
		f.Add(l.Not(), n[len(n)-1].Lit)
	}
	return append(n, Step{value, l})
}

// Total is a sum of numbers on which to put upper limits.
//
// It is a generalised totalizer (Joshi, Martins and Manquinho, 2015), which
// propagates fully but takes a clause per pair of partial sums. Where that is
// too many it is a network of binary adders (Eén and Sörensson, 2006).
type Total struct {
	f     *Formula
	floor int64 // the part that is constant
	most  int64 // of the rest
	// Either two halves in unary, or bits from the lowest.
	left, right Number
	bits        []Lit
}

// Total returns the sum of the numbers, for limits up to ceiling. It spends at
// most about that many clauses on a totalizer.
func (f *Formula) Total(numbers []Number, ceiling int64, clauses int) *Total {
	t := &Total{f: f}
	var parts []Number
	for _, n := range numbers {
		var floor int64
		for len(n) > 0 && n[0].Lit == True {
			floor, n = n[0].Value, n[1:]
		}
		if t.floor += floor; len(n) == 0 {
			continue
		}
		if floor > 0 {
			n = slices.Clone(n)
			for i := range n {
				n[i].Value -= floor
			}
		}
		parts, t.most = append(parts, n), t.most+n[len(n)-1].Value
	}
	ceiling -= t.floor
	if ceiling < 0 || len(parts) == 0 {
		return t
	}
	// Numbers of like size have sums in common.
	slices.SortStableFunc(parts, func(a, b Number) int { return cmp.Compare(a[len(a)-1].Value, b[len(b)-1].Value) })
	half := len(parts) / 2
	budget := clauses
	left, right := outline(parts[:half], ceiling, &budget), outline(parts[half:], ceiling, &budget)
	f.work += len(parts) + (clauses-budget)/4
	if budget >= 0 {
		t.left, t.right = f.totalize(left, ceiling), f.totalize(right, ceiling)
	} else {
		t.bits = f.addInBinary(parts)
	}
	return t
}

// Floor returns the part of the total that is constant.
func (t *Total) Floor() int64 { return t.floor }

// A tree is a totalizer that has its values but no clauses yet. Every value past
// the ceiling counts as the first one past it.
type tree struct {
	values      []int64
	leaf        Number
	left, right *tree
}

// outline takes the clauses that the tree needs from the budget, and gives up once that is negative.
func outline(parts []Number, ceiling int64, budget *int) *tree {
	t := &tree{}
	switch len(parts) {
	case 0:
		return t
	case 1:
		t.leaf = parts[0]
		for _, step := range t.leaf {
			if t.values = append(t.values, min(step.Value, ceiling+1)); step.Value > ceiling {
				break
			}
		}
		t.leaf = t.leaf[:len(t.values)]
		return t
	}
	t.left, t.right = outline(parts[:len(parts)/2], ceiling, budget), outline(parts[len(parts)/2:], ceiling, budget)
	t.values = slices.Concat(t.left.values, t.right.values)
	for _, a := range t.left.values {
		for _, b := range t.right.values {
			if *budget--; *budget < 0 {
				return &tree{}
			}
			if t.values = append(t.values, min(a+b, ceiling+1)); a+b > ceiling {
				break
			}
		}
	}
	slices.Sort(t.values)
	t.values = slices.Compact(t.values)
	return t
}

func (f *Formula) totalize(t *tree, ceiling int64) Number {
	if t.left == nil {
		return t.leaf
	}
	var sum Number
	for _, value := range t.values {
		sum = f.extend(sum, value)
	}
	zero := Number{{0, True}}
	left, right := slices.Concat(zero, f.totalize(t.left, ceiling)), slices.Concat(zero, f.totalize(t.right, ceiling))
	for _, a := range left {
		for _, b := range right {
			if a.Value+b.Value > 0 {
				f.Add(a.Lit.Not(), b.Lit.Not(), sum.reaches(min(a.Value+b.Value, ceiling+1)))
			}
			if a.Value+b.Value > ceiling {
				break
			}
		}
	}
	return sum
}

// reaches returns the literal that holds if the number is at least value.
func (n Number) reaches(value int64) Lit {
	if value <= 0 {
		return True
	}
	if i := sort.Search(len(n), func(i int) bool { return n[i].Value >= value }); i < len(n) {
		return n[i].Lit
	}
	return False
}

func (f *Formula) addInBinary(parts []Number) (sum []Lit) {
	var columns [65][]Lit
	for _, n := range parts {
		var below int64
		for _, step := range n {
			for weight := uint64(step.Value - below); weight != 0; weight &= weight - 1 {
				column := &columns[bits.TrailingZeros64(weight)]
				*column = append(*column, step.Lit)
			}
			below = step.Value
		}
	}
	for i := range 64 {
		column := columns[i]
		for len(column) > 1 {
			if len(column) == 2 {
				column = append(column, False)
			}
			bit, carry := f.fullAdder(column[0], column[1], column[2])
			column, columns[i+1] = append(column[3:], bit), append(columns[i+1], carry)
		}
		sum = append(sum, append(column, False)[0])
	}
	return sum
}

func (f *Formula) fullAdder(a, b, c Lit) (sum, carry Lit) {
	sum, carry = f.Var(), f.Var()
	// The adder is its own dual: negating the inputs negates the outputs.
	for _, sign := range []Lit{0, 1} {
		a, b, c, sum, carry := a^sign, b^sign, c^sign, sum^sign, carry^sign
		f.Add(a.Not(), b.Not(), carry)
		f.Add(a.Not(), c.Not(), carry)
		f.Add(b.Not(), c.Not(), carry)
		f.Add(a.Not(), b.Not(), c.Not(), sum)
		f.Add(a.Not(), b, c, sum)
		f.Add(a, b.Not(), c, sum)
		f.Add(a, b, c.Not(), sum)
	}
	return sum, carry
}

// Limit requires the total to be at most limit, unless a relaxation literal holds.
func (t *Total) Limit(limit int64, relaxation ...Lit) {
	require := func(lits ...Lit) { t.f.AddUnless(relaxation, lits...) }
	switch limit -= t.floor; {
	case limit < 0:
		require()
	case limit >= t.most:
	case t.bits == nil:
		require(t.right.reaches(limit + 1).Not())
		for _, a := range t.left {
			require(a.Lit.Not(), t.right.reaches(limit+1-a.Value).Not())
			if a.Value > limit {
				break
			}
		}
	default:
		// The total passes the limit at the highest bit where it has 1 and the limit 0.
		var higher []Lit
		for i, bit := range slices.Backward(t.bits) {
			if limit>>i&1 == 1 {
				higher = append(higher, bit.Not())
			} else {
				require(append(slices.Clone(higher), bit.Not())...)
			}
		}
	}
}

// AtMost requires a sum to be at most limit, unless a relaxation literal holds.
func (f *Formula) AtMost(numbers []Number, limit int64, relaxation ...Lit) {
	var most int64
	for _, n := range numbers {
		if len(n) > 0 {
			most += n[len(n)-1].Value
		}
	}
	if most > limit && !f.void && !slices.Contains(relaxation, True) {
		f.Total(numbers, limit, 2000+200*len(numbers)).Limit(limit, relaxation...)
	}
}
