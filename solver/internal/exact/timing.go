package exact

import (
	"maps"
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
func (e *encoding) endWithin(holdings []holding, limit int64, excuses []sat.Lit) {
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
	e.f.AtMost(load, limit, excuses...)
}

func most(shares []share) (sum int64) {
	for _, s := range shares {
		sum += s.amount
	}
	return sum
}

// within lets no holding start if that passes the limit; the caller bounds the
// end. A level only falls when a holding ends, so it is enough to look just
// before each such end: a sum per holding that ends, whatever the horizon.
func (e *encoding) within(holdings []holding, limit int64, excuses []sat.Lit) {
	holdings = slices.DeleteFunc(holdings, func(h holding) bool { return h.amount == 0 || h.present == sat.False })
	var all grouped[share]
	var ends grouped[*leg]
	var initial int64
	for _, h := range holdings {
		if all.add(share{h.group, h.amount}, h.present); h.until != nil {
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
		// A level that starts too high may stay so until something is added.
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
		e.f.AtMost(load, limit, append([]sat.Lit{e.f.Or(ends.lits[ending]...).Not(), added.Not()}, excuses...)...)
	}
}

// orderPower has VMs arrive after their node's boot, and leave before its shutdown.
func (e *encoding) orderPower() {
	for _, n := range e.nodes {
		w := e.power(n)
		if w.start == nil {
			continue
		}
		stays, actors := e.staysOn(n)
		held, _ := e.excuses(spec.True, append(actors, spec.NodeActor(n)))
		for _, v := range e.p.Residents.Of(n) {
			if j := e.journey(v); !e.p.VMs[v].Ran() && j.first.end != nil {
				stays = append(stays, stay{vm: v, present: sat.True, until: &j.first}) // it sleeps there until then
			}
		}
		for _, s := range stays {
			excuses := []sat.Lit{s.present.Not(), w.happens.Not()}
			if !e.freeVM[s.vm] {
				excuses = append(excuses, held...)
			}
			if !e.p.Nodes[n].Online {
				e.enforce(precedence{w.end, 0, s.from.start}, excuses...)
			} else if s.until != nil {
				e.enforce(precedence{s.until.end, 0, w.start}, excuses...)
			}
		}
	}
}

// A moment is what an instant is, unless one of the excuses holds.
type moment struct {
	time    *clock
	excuses []sat.Lit
}

func (e *encoding) legsOf(a spec.Actor) []*leg {
	if a.VM == spec.NoVM {
		return []*leg{&e.power(a.Node).leg}
	}
	j := e.journey(a.VM)
	return []*leg{&j.first, &j.second}
}

// moments finds an instant. Of a stop-over, the start is the first leg's unless lastLeg is set.
func (e *encoding) moments(i spec.Instant, lastLeg bool) (moments []moment) {
	if i.Actor == spec.Origin() {
		return []moment{{time: fixed(0)}}
	}
	legs := e.legsOf(i.Actor)
	if !i.End && !lastLeg {
		legs = legs[:1]
	}
	for k, l := range legs {
		m := moment{l.start, []sat.Lit{l.happens.Not()}}
		if i.End {
			m.time = l.end
		}
		if k+1 < len(legs) {
			m.excuses = append(m.excuses, legs[k+1].happens)
		}
		if m.time != nil {
			moments = append(moments, m)
		}
	}
	return moments
}

func (e *encoding) order() {
	for _, o := range e.p.Orders {
		excuses, relevant := e.excuses(o.Guard, []spec.Actor{o.Earlier.Actor, o.Later.Actor})
		if !relevant {
			continue
		}
		for _, earlier := range e.moments(o.Earlier, false) {
			for _, later := range e.moments(o.Later, false) {
				e.enforce(precedence{earlier.time, o.Gap, later.time}, slices.Concat(excuses, earlier.excuses, later.excuses)...)
			}
		}
	}
}

// synchronize ties each instant to a clock that they have in common.
func (e *encoding) synchronize() {
	for _, s := range e.p.Syncs {
		excuses, relevant := e.excuses(s.Guard, actorsOf(s.Instants, func(i spec.Instant) spec.Actor { return i.Actor }))
		if !relevant {
			continue
		}
		common := e.newClock(e.ticks)
		for _, instant := range s.Instants {
			for _, m := range e.moments(instant, true) {
				e.enforce(precedence{m.time, 0, common}, slices.Concat(excuses, m.excuses)...)
				e.enforce(precedence{common, 0, m.time}, slices.Concat(excuses, m.excuses)...)
			}
		}
	}
}

func (e *encoding) limitLevels() {
	for _, level := range e.p.Cumulatives {
		excuses, relevant := e.excuses(level.Guard, actorsOf(level.Uses, func(u spec.Use) spec.Actor { return u.Actor }))
		if !relevant {
			continue
		}
		var holdings []holding
		add := func(h holding) {
			h.group = len(holdings)
			holdings = append(holdings, h)
		}
		limit := level.Limit - level.Initial
		for _, use := range level.Uses {
			both := min(use.Raise, use.Lower)
			for _, l := range e.legsOf(use.Actor) {
				if l.start == nil {
					continue
				}
				add(holding{present: l.happens, amount: both, from: l, until: l})
				add(holding{present: l.happens, amount: use.Raise - both, from: l})
				// What a leg lowers for good is part of the initial level until it ends.
				add(holding{present: l.happens, amount: use.Lower - both, until: l})
				add(holding{present: l.happens.Not(), amount: use.Lower - both})
				limit += use.Lower - both
			}
		}
		e.endWithin(holdings, limit, excuses)
		e.within(holdings, limit, excuses)
	}
}

func (e *encoding) limitChannels() {
	if len(e.ways.Channels) == 0 {
		return
	}
	type use struct {
		leg    *leg
		amount int64
	}
	uses, actors := map[int32]*grouped[use]{}, map[int32][]spec.Actor{}
	vms := slices.Clone(e.vms)
	for _, t := range e.base.Tasks {
		if t.VM != spec.NoVM && !e.freeVM[t.VM] && t.Leg != spec.FromStop {
			vms = append(vms, t.VM)
		}
	}
	for _, v := range vms {
		for _, l := range e.legsOf(spec.ActorOf(v)) {
			for _, o := range l.options {
				if o.Copies() || !e.p.VMs[v].Keeps() {
					continue
				}
				_, _ = e.ways.Migration(v, o.From, o.To) // for its loads: the option was found possible
				for _, load := range e.ways.Loads {
					if uses[load.Channel] == nil {
						uses[load.Channel] = &grouped[use]{}
					}
					uses[load.Channel].add(use{l, load.Amount}, o.lit)
					actors[load.Channel] = append(actors[load.Channel], o.Actor)
				}
			}
		}
	}
	for _, channel := range slices.Sorted(maps.Keys(uses)) {
		c := e.ways.Channels[channel]
		if excuses, relevant := e.excuses(c.Guard, actors[channel]); relevant {
			var holdings []holding
			for i, u := range uses[channel].keys {
				holdings = append(holdings, holding{e.f.Or(uses[channel].lits[u]...), u.amount, u.leg, u.leg, i})
			}
			e.within(holdings, c.Limit, excuses)
		}
	}
}
