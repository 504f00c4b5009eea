package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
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

// within lets no holding start if that passes the limit; the caller bounds the
// end. A load only falls when a holding ends, so it is enough to look just
// before each such end: a sum per holding that ends, whatever the horizon.
func (e *encoding) within(holdings []holding, limit int64, relaxation []sat.Lit) {
	holdings = slices.DeleteFunc(holdings, func(h holding) bool { return h.amount == 0 || h.present == sat.False })
	e.f.Spend(len(holdings))
	var all grouped[share]
	var ends grouped[*leg]
	var initial int64
	for _, h := range holdings {
		all.add(share{h.group, h.amount}, h.present)
		if h.until != nil {
			ends.add(h.until, h.present)
		}
		if h.from == nil {
			initial += h.amount
		}
	}
	if most(all.keys) <= limit || !slices.ContainsFunc(holdings, func(h holding) bool { return h.from != nil }) {
		return
	}
	for _, ending := range ends.keys {
		if e.f.Void() {
			return
		}
		e.f.Spend(len(holdings))
		// A load that starts too high may stay so until something is added.
		added := sat.True
		if initial > limit {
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
		var load []sat.Number
		for _, key := range all.keys {
			if l := counted[key]; l != 0 {
				load = append(load, sat.Weigh(l, key.amount))
			}
		}
		e.f.AtMost(load, limit, append([]sat.Lit{e.f.Or(ends.lits[ending]...).Not(), added.Not()}, relaxation...)...)
	}
}
