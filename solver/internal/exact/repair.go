package exact

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A repair solves one encoding, and changes as little as it can. It assumes its
// preferences, drops those that cores name until there is a solution, and then
// tries to have each of them back.
type repair struct {
	*encoding
	kept, dropped []preference
	// best is the latest solution, or nil.
	best *spec.Solution
	// obstacles are the held variables of the core, once there is no solution.
	obstacles []variable
}

// A preference is a literal that a good solution has. Those of a lower rank matter more.
type preference struct {
	lit  sat.Lit
	rank spec.Rank
}

func newRepair(e *encoding) *repair {
	r := &repair{encoding: e}
	for _, x := range e.variables {
		r.prefer(x)
	}
	slices.SortStableFunc(r.kept, byRank)
	r.start()
	return r
}

func byRank(a, b preference) int { return cmp.Compare(a.rank, b.rank) }

// prefer asks that a variable add nothing to the cost of the base.
func (r *repair) prefer(x variable) {
	add := func(l sat.Lit, rank spec.Rank) {
		if l != sat.True && l != sat.False {
			r.kept = append(r.kept, preference{l, rank})
		}
	}
	switch x.kind {
	case vmVariable:
		v := spec.VM(x.index)
		t := r.transition(v)
		add(t.second.happens.Not(), spec.StopOvers)
		_, host := r.base.route(v)
		add(r.f.Or(t.first.happens.Not(), r.endsOn(v, host)), spec.Ranks)
	case nodeVariable:
		if n := spec.Node(x.index); r.base.online(n) {
			add(r.power(n).online, spec.Ranks)
		} else {
			add(r.power(n).online.Not(), spec.Ranks)
		}
	default:
		for _, fee := range r.p.FeesOf.Of(x.index) {
			if !fee.Lit.Holds(r.base.Truth) {
				add(r.lit(fee.Lit).Not(), fee.Rank)
			}
		}
	}
}

func (r *repair) start(more ...preference) {
	assumptions := collect(r.holds, func(h hold) sat.Lit { return h.lit })
	for _, p := range slices.Concat(more, r.kept) {
		assumptions = append(assumptions, p.lit)
	}
	r.f.Start(assumptions...)
}

// run makes about that many propagations. Satisfiable means that best is final,
// and Unsatisfiable that there is no solution.
func (r *repair) run(work int) sat.Status {
	switch status := r.f.Run(work); {
	case status == sat.Unknown:
		return sat.Unknown
	case status == sat.Satisfiable:
		r.adopt()
	case r.best != nil:
		r.dropped = r.dropped[1:]
	default:
		dropped := r.drop(r.f.Core())
		if !dropped {
			return sat.Unsatisfiable
		}
		r.start()
		return sat.Unknown
	}
	if len(r.dropped) == 0 {
		return sat.Satisfiable
	}
	r.start(r.dropped[0])
	return sat.Unknown
}

// drop gives up the least important preferences of a core, and reports whether it
// has any. If not, it notes the core's obstacles.
func (r *repair) drop(core []sat.Lit) bool {
	slices.Sort(core)
	inCore := func(l sat.Lit) bool {
		_, found := slices.BinarySearch(core, l)
		return found
	}
	least := spec.Rank(-1)
	for _, p := range r.kept {
		if inCore(p.lit) {
			least = max(least, p.rank)
		}
	}
	if least >= 0 {
		r.kept, r.dropped = transferIf(r.kept, r.dropped, func(p preference) bool { return p.rank == least && inCore(p.lit) })
		slices.SortStableFunc(r.dropped, byRank)
		return true
	}
	for _, h := range r.holds {
		if inCore(h.lit) {
			r.obstacles = append(r.obstacles, h.variables...)
		}
	}
	return false
}

// adopt takes the solution that the formula has, and keeps the preferences that it meets.
func (r *repair) adopt() {
	r.best = r.decode()
	r.dropped, r.kept = transferIf(r.dropped, r.kept, func(p preference) bool { return r.f.Value(p.lit) })
}

// conclusive reports whether a repair that has no solution proves that the problem has none.
func (r *repair) conclusive() bool { return len(r.obstacles) == 0 && !r.confined && !r.truncated }

// transferIf moves some preferences from one list to the end of another.
func transferIf(from, to []preference, moves func(preference) bool) (left, grown []preference) {
	left = from[:0]
	for _, p := range from {
		if moves(p) {
			to = append(to, p)
		} else {
			left = append(left, p)
		}
	}
	return left, to
}
