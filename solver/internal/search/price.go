package search

import (
	"math"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// consider prices one node, the cheap parts first, and keeps it if it is the best so far.
func (s *State) consider(q *quest, n spec.Node) {
	p, v := s.p, q.vm
	s.steps += 2
	if n == q.barred || !p.Allows(v, n) || !s.online[n] && s.frozen(switchPower(n)) {
		return
	}
	q.onFocus = 0
	q.weighed++
	harm, fit := s.roomHarm(q, n)
	atHome := n == p.VMs[v].Home()
	if len(q.stakes) == 0 && harm >= q.price || harm > 0 && q.harmless && !atHome {
		return
	}
	if harm > 0 {
		if harm += times(ejectionWorth, s.ejection(q, n)); len(q.stakes) == 0 && harm >= q.price {
			return
		}
	}
	harm += s.zoneHarm(q, n)
	fee := s.loadFee(q, n)
	if !s.online[n] {
		harm += s.sumStake(q, p.Nodes[n].Atom)
		fee += s.powerFee(n)
	}
	// What the atoms would at best bring is a given, and not a fault of this node.
	var given float64
	for _, stake := range q.stakes {
		holds := stake.atom.OfVM(p.VMs[v].Source, spec.NoNode, n)
		if holds {
			harm, fee, q.onFocus = harm+stake.harm, fee+stake.fee, q.onFocus+stake.onFocus
		}
		if stake.atom.Kind == spec.Within {
			harm, fee = harm-min(0, stake.harm), fee-min(0, stake.fee)
			given += min(0, stake.harm) + min(0, stake.fee)
		} else if holds && !(q.harmless && stake.harm > 0) {
			harm, fee, given = harm-stake.harm, fee-stake.fee, given+stake.harm+stake.fee
		}
	}
	const negligible = 1e-9
	if q.onFocus >= q.allowed-negligible || harm > negligible && q.harmless && !atHome {
		return
	}
	at, price, delay := s.home(v), given+harm+fee, 0.0
	if !atHome {
		var ok bool
		if at, delay, ok = s.journey(q, n, q.price-price); !ok {
			return
		}
		price += times(at.way.Time(), s.moveWorth) + delay + times(fitWorth, fit) + s.stranding(q, n)
	}
	if harm+fee+delay <= negligible {
		q.ideals++
	} else if harm+fee <= negligible && len(s.traffic) > 0 {
		q.queued++
	}
	if q.noise > 0 {
		price += times(q.noise, s.rng.Float64())
	}
	if price < q.price {
		q.best, q.price = at, price
	}
}

// charge returns the energy of adding harm to a term.
func (s *State) charge(q *quest, t term, harm float64) float64 {
	if harm == 0 {
		return 0
	}
	if harm = times(harm, s.severity(t)); t == q.focus {
		q.onFocus += harm
	}
	return harm * s.weight[t]
}

// roomHarm also returns how loosely the VM would fit, from 0 to 1.
func (s *State) roomHarm(q *quest, n spec.Node) (harm, fit float64) {
	var before, after float64
	slot := s.p.Slot(n)
	for d, size := range q.sizes {
		room := s.room[slot+d]
		before += times(max(0, -room), s.perUnit[d])
		after += times(max(0, size-room), s.perUnit[d])
		if s.margin != nil {
			room -= s.margin[slot+d]
		}
		fit += min(64, float64(max(0, room-size))*s.perUnit[d])
	}
	if after > before {
		harm = s.charge(q, term(n), overflow(after)-overflow(before))
	}
	for _, i := range s.p.PoolsAt.Of(n) {
		harm += s.charge(q, s.firstPool+term(i), s.poolHarm(i, q.sizes[s.p.Pools[i].Dimension])-s.poolHarm(i, 0))
	}
	return harm, fit / (fit + 4)
}

// ejection looks one step ahead on a node that the VM would overload. It returns
// what the harm understates: the guest that then leaves is larger than the overflow.
func (s *State) ejection(q *quest, n spec.Node) float64 {
	slot, over, smallest := s.p.Slot(n), 0.0, math.Inf(1)
	for d, size := range q.sizes {
		over += times(float64(max(0, size-s.room[slot+d]))*s.perUnit[d], s.scarcity[d])
	}
	if over == 0 || s.guests[n] > 64 {
		return 0
	}
	s.onNode = s.appendGuests(s.onNode[:0], n)
	s.steps += len(s.onNode) / 2
guests:
	for _, guest := range s.onNode {
		for d, dimension := range s.p.Dimensions {
			if q.sizes[d]-s.room[slot+d] > dimension.After[guest] {
				continue guests
			}
		}
		if s.vmThaw[guest] <= s.step {
			smallest = min(smallest, s.bulk(guest))
		}
	}
	// Several smaller guests can do as well, for one move more.
	return min(smallest-over, 0.8+times(0.25, over)) * s.weight[n]
}

// stranding prices, in a crowded cluster, the scarce room that the VM would leave
// useless on n by taking the last of another dimension.
func (s *State) stranding(q *quest, n spec.Node) float64 {
	if s.crowding == 0 {
		return 0
	}
	const ample, leeway, worth = 4, 1.5, 2 // room for that many VMs is never stranded
	room := s.room[s.p.Slot(n):]
	stranded := func(added int64) (stranded float64) {
		usable := float64(ample)
		for d, size := range q.sizes {
			usable = min(usable, leeway*float64(max(0, room[d]-added*size))*s.perUnit[d])
		}
		for d, size := range q.sizes {
			if s.scarcity[d] > 1 {
				stranded += times(s.scarcity[d], max(0, min(ample, float64(room[d]-added*size)*s.perUnit[d])-usable))
			}
		}
		return stranded
	}
	return worth * s.crowding * (stranded(1) - stranded(0))
}

func (s *State) zoneHarm(q *quest, n spec.Node) (harm float64) {
	for _, m := range s.p.ApartsOf.Of(q.vm) {
		s.steps++
		harm += s.charge(q, s.firstApart+term(m.Term), float64(s.rivals(m, n)))
	}
	s.eachIsolated(q.vm, n, func(i int32) { harm += s.charge(q, s.firstApart+term(i), 1) })
	for _, i := range s.p.TogethersOf.Of(q.vm) {
		if t := &s.p.Togethers[i]; !s.groupings[i].welcomes(t.Zones.Zone(n), t.Max) {
			harm += s.charge(q, s.firstTogether+term(i), 1)
		}
	}
	return harm
}

func (s *State) loadFee(q *quest, n spec.Node) (fee float64) {
	for _, i := range s.p.ExcessesAt.Of(n) {
		e := &s.p.Objective.Excesses[i]
		fee += times(s.excessChange(e, q.sizes[e.Dimension]), s.worth[e.Rank])
	}
	return fee
}

// powerFee returns what it costs to have a node online rather than not.
func (s *State) powerFee(n spec.Node) float64 {
	power := &s.p.Nodes[n]
	fee := float64(power.Duration) * s.worth[s.p.Objective.Ends]
	if power.Online {
		fee = -fee
	}
	return fee + s.feeStake(power.Atom)
}

// sumStake returns the harm that making a false atom true adds to the sums.
func (s *State) sumStake(q *quest, atom int32) (harm float64) {
	for _, o := range s.p.Occurrences.Of(atom) {
		harm += s.charge(q, s.firstSum+term(o.Sum), s.sumHarm(o.Sum, o.Weight)-s.sumHarm(o.Sum, 0))
	}
	return harm
}

// feeStake returns what it costs that an atom be true rather than false.
func (s *State) feeStake(atom int32) (energy float64) {
	for _, fee := range s.p.FeesOf.Of(atom) {
		if fee.Lit.Negated() {
			fee.Weight = -fee.Weight
		}
		energy += times(fee.Weight, s.worth[fee.Rank])
	}
	return energy
}
