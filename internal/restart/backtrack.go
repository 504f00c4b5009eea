package restart

import "slices"

// backtracking tries every way to place some VMs, in a fixed order of them.
type backtracking struct {
	*Search
	order  []vm
	effort Effort
	// accepts, unless nil, is asked after each VM is put, with how many are.
	accepts func(placed int) bool
	// deepest is how many VMs were ever placed at once.
	deepest int
}

// exhaust decides the outcome, unless the effort runs out. It leaves the VMs lifted.
func (s *Search) exhaust(b *backtracking, o *Outcome) {
	b.Search = s
	found := b.place(0, 0)
	switch {
	case found:
		o.Verdict = Survived
		s.note(o)
		s.LiftAll(b.order)
	case b.effort > 0:
		o.Verdict, o.Proof = Fatal, Proof{Argument: EveryWay, VMs: slices.Clone(b.order[:min(b.deepest+1, len(b.order))])}
	}
}

// place finds hosts for the VMs from position i on. The previous VM took its candidate of that rank.
func (b *backtracking) place(i, previous int) bool {
	b.deepest = max(b.deepest, i)
	if i == len(b.order) {
		return true
	}
	if b.ctx.Err() != nil {
		b.effort = 0
	}
	v := b.order[i]
	nodes, first := b.candidates(v), 0
	if i > 0 && b.twins(b.order[i-1], v) {
		first = previous
	}
	for rank := first; rank < len(nodes) && b.effort > 0; rank++ {
		b.effort--
		n := nodes[rank]
		if !b.Admits(v, n) {
			continue
		}
		b.Put(v, n)
		if (b.accepts == nil || b.accepts(i+1)) && b.place(i+1, rank) {
			return true
		}
		b.Lift(v)
	}
	return false
}

// twins can stand for each other, so only one order of their hosts is tried.
func (b *backtracking) twins(u, v vm) bool {
	return b.accepts == nil && b.Plain(u) && b.Plain(v) && slices.Equal(b.Size(u), b.Size(v))
}
