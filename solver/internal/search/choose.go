package search

import (
	"iter"
	"math"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A scan for a host stops at the first of these counts. In a roomy cluster that
// comes soon; in a crowded one it never does, and the best fit of all is found.
const (
	enoughIdeal  = 6   // hosts that cost nothing but the move
	enoughQueued = 32  // hosts that break nothing, but are behind a busy channel
	scanEffort   = 128 // hosts of any kind; more for a first placement, or once repairs fail
	misfitSample = 96  // hosts without the room, tried if no host is ideal
	// fitWorth makes the fullest host win among equals, which keeps room for large VMs.
	fitWorth = 0.01
	// ejectionWorth has a chain prefer ever smaller VMs, so that it comes to an end.
	ejectionWorth = 3.0
)

// A quest is the search for the best spot of one lifted VM.
type quest struct {
	vm     spec.VM
	barred spec.Node
	// The spot must add less than allowed to the harm of the focus.
	focus   term
	allowed float64
	// harmless refuses the spots that break a term, home aside.
	harmless bool
	// noise is the most that chance adds to the price of a spot.
	noise float64
	// effort is how many hosts a scan may weigh.
	effort int

	best  spot
	price float64 // the energy that best adds; to begin with, the most that is of interest

	sizes                   []int64
	stakes                  []stake
	onFocus                 float64
	ideals, queued, weighed int
}

// A stake is what it adds to make one of the VM's atoms true.
type stake struct {
	atom               *spec.Atom
	harm, fee, onFocus float64
}

// ask starts a quest with no conditions, for the caller to adjust.
func (s *State) ask(v spec.VM) *quest {
	s.quest = quest{
		vm: v, barred: spec.NoNode, focus: noTerm, allowed: 1, best: nowhere(), price: math.Inf(1),
		effort: scanEffort * (1 + s.chain.failures),
		sizes:  s.quest.sizes[:0], stakes: s.quest.stakes[:0],
	}
	return &s.quest
}

// find ends a quest. Its best spot is nowhere if it found none.
func (s *State) find(q *quest) spot {
	p, v := s.p, q.vm
	for _, d := range p.Dimensions {
		q.sizes = append(q.sizes, d.After[v])
	}
	for _, i := range p.AtomsOf.Of(v) {
		q.onFocus = 0
		harm := s.sumStake(q, i)
		q.stakes = append(q.stakes, stake{&p.Atoms[i], harm, s.feeStake(i), q.onFocus})
	}
	if source := p.VMs[v].Source; source != spec.NoNode {
		if s.consider(q, source); q.ideals > 0 && q.noise == 0 {
			return q.best
		}
	}
	s.eachHint(q, func(nodes []spec.Node) { s.scan(q, nodes) })
	if q.ideals == 0 {
		s.scan(q, s.candidates(v))
	}
	if q.ideals == 0 && (!q.harmless || s.margin != nil) {
		s.eachHint(q, func(nodes []spec.Node) { s.sample(q, nodes) })
		s.sample(q, s.candidates(v))
	}
	return q.best
}

// eachHint visits the nodes that the VM's terms draw it to, which a scan of a
// large cluster would be slow to meet.
func (s *State) eachHint(q *quest, visit func([]spec.Node)) {
	for _, i := range s.p.TogethersOf.Of(q.vm) {
		t := &s.p.Togethers[i]
		zones, _ := s.groupings[i].welcoming(t.Max)
		for _, z := range zones {
			if t.Zones == nil {
				visit(s.p.AllNodes[z.zone : z.zone+1])
			} else {
				visit(t.Zones.Groups[z.zone].Elements())
			}
		}
	}
	for _, m := range s.p.ApartsOf.Of(q.vm) {
		a := &s.p.Aparts[m.Term]
		for i := 0; a.Exclusive && i < min(2*len(a.Members), 32); i++ {
			if n := s.host[a.Members[s.rng.IntN(len(a.Members))].VM]; n != spec.NoNode {
				visit(s.p.AllNodes[n : n+1])
			}
		}
	}
	for _, stake := range q.stakes {
		if stake.atom.Kind == spec.Within && stake.harm+stake.fee < 0 {
			visit(stake.atom.Nodes.Elements())
		}
	}
}

// candidates returns a superset of the nodes on which v can end.
func (s *State) candidates(v spec.VM) []spec.Node {
	nodes := s.p.Candidates(v)
	for _, i := range s.p.TogethersOf.Of(v) {
		if t := &s.p.Togethers[i]; t.Guard == spec.True && t.Zones != nil && len(t.Zones.Nodes) < len(nodes) {
			nodes = t.Zones.Nodes
		}
	}
	return nodes
}

// blocks yields all the nodes, a few at a time. It starts anywhere and leaps
// about, since neighbours tend to be alike: in one rack, or all still booting.
func (s *State) blocks(nodes []spec.Node) iter.Seq[[]spec.Node] {
	const size, leap = 8, 1_000_003 // a prime above any count of blocks, so each comes once
	return func(yield func([]spec.Node) bool) {
		count := (len(nodes) + size - 1) / size
		if count == 0 {
			return
		}
		block, stride := s.rng.IntN(count), leap%count
		for range count {
			if s.steps += 3; !yield(nodes[block*size : min(len(nodes), (block+1)*size)]) {
				return
			}
			if block += stride; block >= count {
				block -= count
			}
		}
	}
}

// scan considers the nodes that have the room.
func (s *State) scan(q *quest, nodes []spec.Node) {
	limit := q.weighed + q.effort
	for block := range s.blocks(nodes) {
		for _, n := range block {
			if s.fits(q, n) {
				s.consider(q, n)
			}
		}
		if q.ideals >= enoughIdeal || q.queued >= enoughQueued || q.weighed >= limit {
			return
		}
	}
}

// sample considers some of the nodes that scan passes over, few of them offline.
func (s *State) sample(q *quest, nodes []spec.Node) {
	online, offline := 0, 0
	for block := range s.blocks(nodes) {
		for _, n := range block {
			switch {
			case !s.p.Nodes[n].MayBeOn || s.fits(q, n):
			case s.online[n]:
				online++
				s.consider(q, n)
			case offline < misfitSample/4:
				offline++
				s.consider(q, n)
			}
		}
		if online >= misfitSample {
			return
		}
	}
}

func (s *State) fits(q *quest, n spec.Node) bool {
	slot := int(n) * len(q.sizes)
	for d, size := range q.sizes {
		if size > s.room[slot+d] || s.margin != nil && size > 0 && size > s.room[slot+d]-s.margin[slot+d] {
			return false
		}
	}
	return s.online[n]
}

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
		if harm += ejectionWorth * s.ejection(q, n); len(q.stakes) == 0 && harm >= q.price {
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
		price += float64(at.way.Time())*s.moveWorth + delay + fitWorth*fit
	}
	if harm+fee+delay <= negligible {
		q.ideals++
	} else if harm+fee <= negligible && len(s.traffic) > 0 {
		q.queued++
	}
	if q.noise > 0 {
		price += q.noise * s.rng.Float64()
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
	if harm *= s.severity(t); t == q.focus {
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
		before += float64(max(0, -room)) * s.perUnit[d]
		after += float64(max(0, size-room)) * s.perUnit[d]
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
		over += float64(max(0, size-s.room[slot+d])) * s.perUnit[d]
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
	return min(smallest-over, 0.8+0.25*over) * s.weight[n]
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
		fee += float64(s.excessChange(e, q.sizes[e.Dimension])) * s.worth[e.Rank]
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
		energy += float64(fee.Weight) * s.worth[fee.Rank]
	}
	return energy
}
