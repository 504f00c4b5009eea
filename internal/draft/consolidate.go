package draft

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
)

// Consolidation is the question of how few nodes can stay on.
type Consolidation struct {
	Start *placement.Placement
	// Candidates are the open nodes that may be shut down.
	Candidates []node
	// Quorum is the fewest nodes that must stay on, and Domains are the losses that must stay survived.
	Quorum  int
	Domains [][]node
}

// Bound returns a number of online nodes that no plan goes below.
func (c Consolidation) Bound(ctx context.Context) int {
	p, search := c.Start, restart.NewSearch(ctx, c.Start)
	guarded := marks(p, slices.Concat(c.Domains...))
	allGuarded := true
	for n := range node(len(p.NodeIDs)) {
		allGuarded = allGuarded && (guarded[n] || !p.Online(n))
	}
	others := online(p) - len(c.Candidates)
	bound := max(c.Quorum, others)
	for r := range p.Resources {
		bound = max(bound, others+c.fewestFor(r, search, allGuarded))
	}
	for vms, degree := range p.Spreads() {
		nodes := len(vms) - degree
		if allGuarded && degree == 0 && slices.ContainsFunc(vms, func(v vm) bool { return !search.Tied(v) }) {
			nodes++ // for one of them to restart on
		}
		bound = max(bound, nodes)
	}
	return min(bound, online(p))
}

// fewestFor returns how many of the largest candidates it takes to hold what the open nodes
// hold of a resource. If each one's loss must be survived, that is without the largest.
func (c Consolidation) fewestFor(r int, search *restart.Search, allGuarded bool) int {
	p, candidate := c.Start, marks(c.Start, c.Candidates)
	holds := func(n node) int64 { return p.Capacity(n)[r] - min(0, p.Free(n)[r]) } // an overload may stay
	var load, tied, capacity, largest int64
	for n := range p.OpenNodes() {
		load += p.Capacity(n)[r] - p.Free(n)[r]
		for _, v := range p.Guests(n) {
			if search.Tied(v) {
				tied += p.Size(v)[r]
			}
		}
		if !candidate[n] {
			capacity, largest = capacity+holds(n), max(largest, holds(n))
		}
	}
	for k, n := range slices.SortedFunc(slices.Values(c.Candidates), func(a, b node) int { return cmp.Compare(holds(b), holds(a)) }) {
		if capacity >= load && (!allGuarded || capacity-largest >= load-tied) {
			return k
		}
		capacity, largest = capacity+holds(n), max(largest, holds(n))
	}
	return len(c.Candidates)
}

func marks(p *placement.Placement, nodes []node) []bool {
	marked := make([]bool, len(p.NodeIDs))
	for _, n := range nodes {
		marked[n] = true
	}
	return marked
}

const (
	// tradeOffs is how many blends of size and number of VMs are tried, by bisection.
	tradeOffs = 5
	// refusals is how many nodes in a row may fail to be emptied by themselves.
	refusals = 8
)

type consolidator struct {
	Consolidation
	ctx   context.Context
	scale placement.Scale
	// needed marks the candidates that have a VM which could be on no other that is kept.
	needed []bool
	best   *placement.Placement
	// kept and moves are those of the best.
	kept, moves int
	report      func(online int)
}

// Solve returns a placement on as few nodes as it finds, and then in as few moves. The others
// are offline in it. It reports the number of online nodes each time that it improves.
func (c Consolidation) Solve(ctx context.Context, report func(online int)) *placement.Placement {
	s := &consolidator{
		Consolidation: c, ctx: ctx, scale: c.Start.Pressure(), needed: make([]bool, len(c.Start.NodeIDs)),
		best: c.Start, kept: len(c.Candidates), report: report,
	}
	least := len(c.Candidates) - (online(c.Start) - c.Bound(ctx))
	// The answer is mostly at the bound or just above, so the steps up from it start small.
	low, largest := least, s.ranked(1)
	for step := 0; low < s.kept && ctx.Err() == nil; step = max(1, 2*step) {
		if k := min(low+step/2, (low+s.kept)/2); !s.keep(largest, k) {
			low = k + 1
		}
	}
	s.trim(least)
	// A smaller node with more VMs saves moves, as long as as few nodes still do.
	fails, works := 0.0, 1.0
	for i, blend := 0, 0.0; i <= tradeOffs && works > 0 && ctx.Err() == nil; i, blend = i+1, (fails+works)/2 {
		if s.keep(s.ranked(blend), s.kept) {
			works = blend
		} else {
			fails = blend
		}
	}
	return s.best
}

func online(p *placement.Placement) (count int) {
	for n := range node(len(p.NodeIDs)) {
		if p.Online(n) {
			count++
		}
	}
	return count
}

// ranked orders the candidates by a blend of their capacity (at 1) and their number of VMs (at 0).
func (s *consolidator) ranked(blend float64) []node {
	p := s.Start
	capacity, vms := 1e-300, 1e-300
	for _, n := range s.Candidates {
		capacity, vms = capacity+s.scale.Of(p.Capacity(n)), vms+float64(len(p.Guests(n)))
	}
	worth := func(n node) float64 {
		return blend*s.scale.Of(p.Capacity(n))/capacity + (1-blend)*float64(len(p.Guests(n)))/vms
	}
	return slices.SortedStableFunc(slices.Values(s.Candidates), func(a, b node) int {
		return cmp.Or(cmp.Compare(worth(b), worth(a)), cmp.Compare(len(p.Guests(b)), len(p.Guests(a))))
	})
}

// keep tries the first k of some candidates, with the needed ones ahead of the rest.
func (s *consolidator) keep(order []node, k int) bool {
	for {
		rest := slices.DeleteFunc(slices.Clone(order), func(n node) bool { return s.needed[n] })
		spared := k - (len(order) - len(rest))
		if spared < 0 {
			return false
		}
		p := s.Start.Clone()
		packed, stranded := s.shutDown(p, rest[spared:])
		if packed != nil {
			s.offer(packed, k)
			return true
		}
		again, kept := false, slices.Collect(p.OpenNodes())
		for _, v := range stranded {
			if !slices.ContainsFunc(kept, func(n node) bool { return p.Could(v, n) }) {
				s.needed[p.Host(v)], again = true, true
			}
		}
		if !again {
			return false
		}
	}
}

// trim shuts down, one at a time, those of the best placement's nodes that can be emptied.
func (s *consolidator) trim(least int) {
	refused := 0
	for _, n := range slices.Backward(s.ranked(1)) {
		if s.kept == least || refused == refusals || s.ctx.Err() != nil {
			return
		}
		if !s.best.Online(n) || s.needed[n] {
			continue
		}
		refused++
		if packed, _ := s.shutDown(s.best.Clone(), []node{n}); packed != nil {
			s.offer(packed, s.kept-1)
			refused = 0
		}
	}
}

// shutDown switches some nodes off, and returns a copy in which they are empty and the
// others have the holes that failover needs. That is nil if it finds none.
func (s *consolidator) shutDown(p *placement.Placement, nodes []node) (_ *placement.Placement, stranded []vm) {
	for _, n := range nodes {
		p.SetOnline(n, false)
	}
	kept := slices.Collect(p.OpenNodes())
	if !hasRoom(p, kept, nodes) {
		return nil, nil
	}
	// Even loads are the nicer to live with, and waste neither of two scarce resources. But they leave room in small pieces.
	even, tight := p.Clone(), p.Clone()
	for _, attempt := range []struct {
		*placement.Placement
		placement.Preference
	}{{even, coolest{even, func(vm) [][]node { return [][]node{kept} }}}, {tight, makingRoom{tightest{tight, s.scale, kept}, restart.NewRoomMaker(s.ctx, tight, s.Start.Host)}}} {
		_, stranded = attempt.Evacuate(nodes, s.scale, func([]vm) placement.Preference { return attempt.Preference })
		if len(stranded) == 0 && restart.Mend(s.ctx, attempt.Placement, s.Domains, restart.Means{Home: s.Start.Host, AllOrNothing: true}) == 0 {
			return attempt.Placement, nil
		}
	}
	return nil, stranded
}

// hasRoom reports whether some nodes have as much free, in all, as others hold.
func hasRoom(p *placement.Placement, takers, givers []node) bool {
	for r := range p.Resources {
		if room(p, takers, r) < load(p, givers, r) {
			return false
		}
	}
	return true
}

func room(p *placement.Placement, nodes []node, r int) (free int64) {
	for _, n := range nodes {
		free += max(0, p.Free(n)[r])
	}
	return free
}

func load(p *placement.Placement, nodes []node, r int) (held int64) {
	for _, n := range nodes {
		held += p.Capacity(n)[r] - p.Free(n)[r]
	}
	return held
}

func (s *consolidator) offer(p *placement.Placement, kept int) {
	moves := len(Moves(s.Start, p))
	if kept < s.kept || kept == s.kept && moves < s.moves {
		s.best, s.kept, s.moves = p, kept, moves
		s.report(online(p))
	}
}

// Moves returns those that lead from one placement to another of the same VMs.
func Moves(from, to *placement.Placement) (moves []placement.Move) {
	for v := range vm(len(from.VMIDs)) {
		if from.Host(v) != to.Host(v) {
			moves = append(moves, placement.Move{VM: v, From: from.Host(v), To: to.Host(v)})
		}
	}
	return moves
}
