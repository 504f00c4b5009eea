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
	// roomyOnly refuses the nodes that lack the room.
	roomyOnly bool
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
	if source := p.VMs[v].Source; source != spec.NoNode && (!q.roomyOnly || s.fits(q, source)) {
		if s.consider(q, source); q.ideals > 0 && q.noise == 0 {
			return q.best
		}
	}
	s.eachHint(q, func(nodes []spec.Node) { s.scan(q, nodes) })
	if q.ideals == 0 {
		s.scan(q, s.candidates(v))
	}
	if q.ideals == 0 && !q.roomyOnly && (!q.harmless || s.margin != nil) {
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
