package exact

import "github.com/reseat-go/reseat/solver/internal/sat"

// A budget counts work, in propagations, over formulas that follow one another.
type budget struct {
	limit  int
	closed int          // the work that is not the open formula's
	f      *sat.Formula // nil if none is open
}

// grant allows that much more work. A debt carries over, but a surplus does not.
func (b *budget) grant(work int) { b.limit = min(b.limit, b.spent()) + work }

func (b *budget) spend(work int) { b.closed += work }

func (b *budget) spent() int {
	if b.f == nil {
		return b.closed
	}
	return b.closed + b.f.Work()
}

func (b *budget) left() int { return b.limit - b.spent() }

// newFormula closes the formula before, and returns another whose work it counts.
func (b *budget) newFormula(stop func() bool) *sat.Formula {
	b.close()
	b.f = sat.New(stop)
	return b.f
}

func (b *budget) close() {
	if b.f != nil {
		b.f.Close()
		b.closed, b.f = b.spent(), nil
	}
}
