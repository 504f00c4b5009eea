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
	// needed marks the candidates that a tenant keeps, or that have a VM which could be on no other that is kept.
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
	s.keepTenantsNodes()
	s.keepFewer(least)
	s.trim(least)
	s.rehouseTenants(least)
	s.saveMoves()
	return s.best
}

// keepTenantsNodes marks as needed the largest nodes of each tenant, until they hold its VMs.
// A tenant that is left with none would have to empty another's.
func (s *consolidator) keepTenantsNodes() {
	p := s.Start
	for _, vms := range p.Tenants() {
		var hosts []node
		for _, v := range vms {
			if n := p.Host(v); !slices.Contains(hosts, n) {
				hosts = append(hosts, n)
			}
		}
		slices.SortStableFunc(hosts, func(a, b node) int { return cmp.Compare(s.scale.Of(p.Capacity(b)), s.scale.Of(p.Capacity(a))) })
		for k := 0; k < len(hosts) && (k == 0 || !hasRoom(p, hosts[:k], hosts[k:])); k++ {
			s.needed[hosts[k]] = true
		}
	}
}

// rehouseTenants goes on with no node marked as needed, if that saves one. A tenant may do with a
// large node that is not its own yet, or with a small one that has to stay on.
func (s *consolidator) rehouseTenants(least int) {
	if s.kept <= least || s.Start.Tenants() == nil {
		return
	}
	marked := s.needed
	s.needed = make([]bool, len(marked))
	if failed := s.keepFirstOf([]choice{{s.ranked(1), s.kept - 1}}); failed > 0 {
		s.needed = marked
		return
	}
	s.keepFewer(least)
	s.trim(least)
}

// keepFewer tries numbers of the largest candidates. The answer is mostly at the bound
// or just above, so the steps up from it start small.
func (s *consolidator) keepFewer(low int) {
	largest := s.ranked(1)
	for low < s.kept && s.ctx.Err() == nil {
		var choices []choice
		for step, from := 0, low; from < s.kept; step = max(1, 2*step) {
			k := min(from+step/2, (from+s.kept)/2)
			choices, from = append(choices, choice{largest, k}), k+1
		}
		if failed := s.keepFirstOf(choices); failed > 0 {
			low = choices[failed-1].kept + 1
		}
	}
}

// saveMoves prefers a smaller node with more VMs, as long as as few nodes still do.
func (s *consolidator) saveMoves() {
	blends := []float64{0}
	for fails, works, left := 0.0, 1.0, 1+tradeOffs; left > 0 && works > 0 && s.ctx.Err() == nil; {
		for from := fails; len(blends) < left; {
			from = (from + works) / 2
			blends = append(blends, from)
		}
		choices := make([]choice, left)
		for i, blend := range blends {
			choices[i] = choice{s.ranked(blend), s.kept}
		}
		failed := s.keepFirstOf(choices)
		if failed == left {
			return
		} else if failed > 0 {
			fails = blends[failed-1]
		}
		works, left, blends = blends[failed], left-failed-1, nil
	}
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

// A choice is so many of the candidates, the first in some order.
type choice struct {
	order []node
	kept  int
}

// keepFirstOf offers the first of some choices that does, and returns how many fail before it.
func (s *consolidator) keepFirstOf(choices []choice) (failed int) {
	packed, needed := make([]*placement.Placement, len(choices)), make([][]bool, len(choices))
	failed = firstThatWorks(s.ctx, len(choices), func(ctx context.Context, i int) bool {
		needed[i] = slices.Clone(s.needed)
		packed[i] = s.keep(ctx, choices[i], needed[i])
		return packed[i] != nil
	})
	if failed < len(choices) {
		s.needed = needed[failed]
		s.offer(packed[failed], choices[failed].kept)
	}
	return failed
}

// keep returns the placement on a choice, with the needed nodes ahead of the rest, or nil.
// It marks those that it finds needed.
func (s *consolidator) keep(ctx context.Context, c choice, needed []bool) *placement.Placement {
	for {
		rest := slices.DeleteFunc(slices.Clone(c.order), func(n node) bool { return needed[n] })
		spared := c.kept - (len(c.order) - len(rest))
		if spared < 0 {
			return nil
		}
		p := s.Start.Clone()
		packed, stranded := s.shutDown(ctx, p, rest[spared:])
		again, kept := false, slices.Collect(p.OpenNodes())
		for _, v := range stranded {
			if !slices.ContainsFunc(kept, func(n node) bool { return p.Could(v, n) }) {
				needed[p.Host(v)], again = true, true
			}
		}
		if !again {
			return packed
		}
	}
}

// trim shuts down, one at a time, those of the best placement's nodes that can be emptied.
func (s *consolidator) trim(least int) {
	nodes := slices.DeleteFunc(s.ranked(1), func(n node) bool { return !s.best.Online(n) || s.needed[n] })
	slices.Reverse(nodes)
	for s.kept > least {
		packed := make([]*placement.Placement, min(refusals, len(nodes)))
		first := firstThatWorks(s.ctx, len(packed), func(ctx context.Context, i int) bool {
			packed[i], _ = s.shutDown(ctx, s.best.Clone(), nodes[i:i+1])
			return packed[i] != nil
		})
		if first == len(packed) {
			return
		}
		s.offer(packed[first], s.kept-1)
		nodes = nodes[first+1:]
	}
}

// shutDown switches some nodes off, and returns a copy in which they are empty and the
// others have the holes that failover needs. That is nil if it finds none.
func (s *consolidator) shutDown(ctx context.Context, p *placement.Placement, nodes []node) (_ *placement.Placement, stranded []vm) {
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
	}{{even, coolest{even, func(vm) [][]node { return [][]node{kept} }}}, {tight, makingRoom{tightest{tight, s.scale, kept}, restart.NewRoomMaker(ctx, tight)}}} {
		if ctx.Err() != nil {
			return nil, nil
		}
		_, stranded = attempt.Evacuate(nodes, s.scale, func([]vm) placement.Preference { return attempt.Preference })
		if len(stranded) == 0 && restart.Mend(ctx, attempt.Placement, s.Domains, restart.Means{Home: s.Start.Host, AllOrNothing: true}) == 0 {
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
