package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A holding is an amount held from the start of a leg to the end of a leg. Nil
// is the start, or the end, of the plan.
type holding struct {
	present     sat.Lit
	amount      int64
	from, until *leg
	// Holdings of one group, which have the same amount, count once.
	group int
}

type share struct {
	group  int
	amount int64
}

// endWithin bounds the holdings that last.
func (e *encoding) endWithin(holdings []holding, limit int64, relaxation []sat.Lit) {
	e.f.Spend(len(holdings))
	var groups grouped[share]
	for _, h := range holdings {
		if h.until == nil {
			groups.add(share{h.group, h.amount}, h.present)
		}
	}
	if most(groups.keys) <= limit {
		return
	}
	var load []sat.Number
	for _, g := range groups.keys {
		load = append(load, sat.Weigh(e.f.Or(groups.lits[g]...), g.amount))
	}
	e.f.AtMost(load, limit, relaxation...)
}

func most(shares []share) (sum int64) {
	for _, s := range shares {
		sum += s.amount
	}
	return sum
}

// withheld returns the holdings, and one throughout for each part of a slack that is not granted.
func (e *encoding) withheld(holdings []holding, slack spec.Slack) []holding {
	for i, w := range slack {
		holdings = append(holdings, holding{present: e.lit(w.Lit), amount: w.Weight, group: -1 - i})
	}
	return holdings
}

func litsOf(weighted []spec.Weighted) []spec.Lit {
	return collect(weighted, func(w spec.Weighted) spec.Lit { return w.Lit })
}

// within lets no holding start if that passes the limit; the caller bounds the end.
func (e *encoding) within(holdings []holding, limit int64, relaxation []sat.Lit) {
	holdings = slices.DeleteFunc(holdings, func(h holding) bool { return h.amount == 0 || h.present == sat.False })
	var all grouped[share]
	var initial int64
	for _, h := range holdings {
		all.add(share{h.group, h.amount}, h.present)
		if h.from == nil {
			initial += h.amount
		}
	}
	if most(all.keys) <= limit {
		e.f.Spend(len(holdings))
		return
	}
	e.beforeEachEnd(holdings, initial > limit, func(held []share, lits []sat.Lit, unless []sat.Lit) {
		load := make([]sat.Number, len(held))
		for i, s := range held {
			load[i] = sat.Weigh(lits[i], s.amount)
		}
		e.f.AtMost(load, limit, append(unless, relaxation...)...)
	})
}

// beforeEachEnd has bound limit what is held just before each holding ends, unless a
// literal of unless holds. A load only falls then, so that is enough, whatever the horizon.
// Each share that is held has its literal true. A load that startsHigh may stay so until
// something is added.
func (e *encoding) beforeEachEnd(holdings []holding, startsHigh bool, bound func(held []share, lits, unless []sat.Lit)) {
	e.f.Spend(len(holdings))
	if !slices.ContainsFunc(holdings, func(h holding) bool { return h.from != nil }) {
		return
	}
	var all grouped[share]
	var ends grouped[*leg]
	for _, h := range holdings {
		all.add(share{h.group, h.amount}, h.present)
		if h.until != nil {
			ends.add(h.until, h.present)
		}
	}
	for _, ending := range ends.keys {
		if e.f.Void() {
			return
		}
		e.f.Spend(len(holdings))
		added := sat.True
		if startsHigh {
			added = e.f.Var()
		}
		counted := map[share]sat.Lit{}
		for _, h := range holdings {
			notYet, noLonger := sat.False, sat.False
			if h.from != nil && h.from != ending {
				notYet = e.ensures(precedence{ending.end, 0, h.from.start})
			}
			if h.until != nil {
				noLonger = e.ensures(precedence{h.until.end, 1, ending.end})
			}
			if h.from != nil {
				e.f.Add(h.present.Not(), notYet, added)
			}
			key := share{h.group, h.amount}
			switch {
			case notYet == sat.True || noLonger == sat.True:
			case notYet == sat.False && noLonger == sat.False && len(all.lits[key]) == 1:
				counted[key] = h.present
			default:
				if counted[key] == 0 {
					counted[key] = e.f.Var()
				}
				e.f.Add(h.present.Not(), notYet, noLonger, counted[key])
			}
		}
		held := slices.DeleteFunc(slices.Clone(all.keys), func(key share) bool { return counted[key] == 0 })
		lits := collect(held, func(key share) sat.Lit { return counted[key] })
		bound(held, lits, []sat.Lit{e.f.Or(ends.lits[ending]...).Not(), added.Not()})
	}
}
