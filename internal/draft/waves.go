package draft

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
)

// Roll is the question of how to empty nodes in turn.
type Roll struct {
	// Most is how many nodes a wave may have, and Domains are the losses that must stay survived during each.
	Most    int
	Domains [][]node
	// OneWay has the marks that the function of that name gives.
	OneWay []bool
}

// Empty moves the VMs off the first of the waves that are left, or else changes nothing. It leaves
// the Domains to the check if that has one node, which seldom takes the room that they need.
func (r Roll) Empty(ctx context.Context, p *placement.Placement, waves [][]node) (moves []placement.Move, emptied bool) {
	if len(r.Domains) == 0 || len(waves[0]) == 1 {
		return empty(ctx, p, waves)
	}
	before := p.Clone()
	if _, emptied = empty(ctx, p, waves); !emptied {
		return nil, false
	}
	defer takeOut(p, waves[0])()
	fatal := restart.Mend(ctx, p, r.Domains, restart.Means{Home: before.Host})
	if moves = Moves(before, p); fatal > 0 {
		p.Undo(moves)
		return nil, false
	}
	return moves, true
}

// takeOut switches nodes off, and returns what switches them on again.
func takeOut(p *placement.Placement, nodes []node) (putBack func()) {
	set := func(online bool) {
		for _, n := range nodes {
			p.SetOnline(n, online)
		}
	}
	set(false)
	return func() { set(true) }
}

// empty sends the VMs to nodes that are in no wave, so that they need not move again. What does
// not fit there waits on the later waves: the largest VMs, since that takes the fewest moves.
func empty(ctx context.Context, p *placement.Placement, waves [][]node) (moves []placement.Move, emptied bool) {
	pending, scale := marks(p, slices.Concat(waves...)), p.Pressure()
	done := slices.DeleteFunc(slices.Collect(p.OpenNodes()), func(n node) bool { return pending[n] })
	var next, later []node
	if len(waves) > 1 {
		next, later = waves[1], slices.Concat(waves[2:]...)
	}
	return evacuate(ctx, p, waves[0], scale, func(vms []vm) placement.Preference {
		excess := make([]int64, len(p.Resources))
		for r := range excess {
			excess[r] = -room(p, done, r)
			for _, v := range vms {
				excess[r] += p.Size(v)[r]
			}
		}
		waits := map[vm]bool{}
		for i := 0; i < len(vms) && slices.Max(append(excess, 0)) > 0; i++ {
			waits[vms[i]] = true
			for r, size := range p.Size(vms[i]) {
				excess[r] -= size
			}
		}
		settling, waiting := [][]node{done, later, next}, [][]node{later, next, done}
		return coolest{p, func(v vm) [][]node {
			if waits[v] {
				return waiting
			}
			return settling
		}}
	})
}

// evacuate empties nodes that stay on. It moves other VMs only for one that no node takes.
func evacuate(ctx context.Context, p *placement.Placement, nodes []node, scale placement.Scale, prefer func([]vm) placement.Preference) (moves []placement.Move, emptied bool) {
	defer takeOut(p, nodes)()
	moves, stranded := p.Evacuate(nodes, scale, func(vms []vm) placement.Preference {
		return makingRoom{prefer(vms), restart.NewRoomMaker(ctx, p)}
	})
	return moves, len(stranded) == 0
}

// WidestWave returns a number of nodes that no wave passes, since VMs that are
// spread need as many nodes as they have now. It is at least 1.
func WidestWave(p *placement.Placement) int {
	needed := 0
	for vms, degree := range p.Spreads() {
		needed = max(needed, len(vms)-degree)
	}
	return max(1, online(p)-needed)
}

// FewestWaves returns a number of waves of at most so many nodes that no roll goes below.
// The open nodes of a wave cannot hold more than is free on all open nodes.
func FewestWaves(p *placement.Placement, nodes []node, most int) int {
	fewest := (len(nodes) + most - 1) / most
	for r := range p.Resources {
		var capacity int64
		for _, n := range nodes {
			if p.Open(n) {
				capacity += p.Capacity(n)[r]
			}
		}
		if free := room(p, slices.Collect(p.OpenNodes()), r); free > 0 {
			fewest = max(fewest, int(min((capacity+free-1)/free, int64(len(nodes)))))
		}
	}
	return fewest
}

// Waves divides nodes into the fewest waves that it can empty. A node that
// it cannot empty even by itself comes first, and alone. The placement is left as it was.
// If the context ends, the waves are of no use.
func (r Roll) Waves(ctx context.Context, p *placement.Placement, nodes []node) (waves [][]placement.Node) {
	var easy []node
	scale := p.Pressure()
	roomiest := slices.SortedStableFunc(p.OpenNodes(), func(a, b node) int { return cmp.Compare(scale.Of(p.Free(b)), scale.Of(p.Free(a))) })
	for _, n := range nodes {
		if ctx.Err() != nil {
			return nil
		}
		if moves, emptied := evacuate(ctx, p, []node{n}, scale, func([]vm) placement.Preference { return inOrder(roomiest) }); emptied {
			p.Undo(moves)
			easy = append(easy, n)
		} else {
			waves = append(waves, []node{n})
		}
	}
	const growth = 8 // past that many waves, the search takes longer steps
	var counts []int
	for count := FewestWaves(p, easy, r.Most); count < len(easy); count += 1 + count/growth {
		counts = append(counts, count)
	}
	first := firstThatWorks(ctx, len(counts), func(ctx context.Context, i int) bool {
		return r.rehearse(ctx, p.Clone(), r.divide(p, easy, counts[i]))
	})
	return append(waves, r.divide(p, easy, append(counts, len(easy))[first])...)
}

// Merge joins as many of the first waves as can be emptied at once. In a
// tight cluster that is more with each wave, as the room gathers on the nodes that are done.
func (r Roll) Merge(ctx context.Context, p *placement.Placement, waves [][]node) [][]placement.Node {
	joined := func(count int) [][]node { return append([][]node{slices.Concat(waves[:count]...)}, waves[count:]...) }
	works, fails := 1, len(waves)+1
	for works+1 < fails && ctx.Err() == nil {
		count := min(2*works, (works+fails)/2)
		candidate := joined(count)
		var moves []placement.Move
		emptied := false
		if len(candidate[0]) <= r.Most {
			moves, emptied = r.Empty(ctx, p, candidate)
		}
		if p.Undo(moves); emptied {
			works = count
		} else {
			fails = count
		}
	}
	return joined(works)
}

// rehearse reports whether each wave can be emptied in its turn.
func (r Roll) rehearse(ctx context.Context, p *placement.Placement, waves [][]node) bool {
	for i := range waves {
		if _, emptied := r.Empty(ctx, p, waves[i:]); !emptied || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// divide deals nodes to waves of about equal capacity, the largest nodes first, so that the
// VMs of each wave fit where the wave before was. The VMs of the first wave move twice, so
// it takes the nodes that have the fewest for their size.
func (r Roll) divide(p *placement.Placement, nodes []node, count int) [][]node {
	scale, most := p.Pressure(), r.Most
	size := func(n node) float64 { return scale.Of(p.Capacity(n)) + math.SmallestNonzeroFloat32 }
	density := func(n node) float64 { return float64(len(p.Guests(n))) / size(n) }
	nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b node) int { return cmp.Compare(density(a), density(b)) })
	waves, sizes, first := make([][]node, count), make([]float64, count), 0
	if count > 1 {
		var total float64
		for _, n := range nodes {
			total += size(n)
		}
		for first = 1; len(waves[0]) < most && len(nodes) >= count && (sizes[0] < total/float64(count) || len(nodes) > most*(count-1)); {
			waves[0], sizes[0], nodes = append(waves[0], nodes[0]), sizes[0]+size(nodes[0]), nodes[1:]
		}
	}
	slices.SortStableFunc(nodes, func(a, b node) int { return cmp.Compare(size(b), size(a)) })
	for _, n := range nodes {
		smallest := -1
		for w := first; w < count; w++ {
			if len(waves[w]) < most && (smallest < 0 || sizes[w] < sizes[smallest]) {
				smallest = w
			}
		}
		waves[smallest], sizes[smallest] = append(waves[smallest], n), sizes[smallest]+size(n)
	}
	return r.Ordered(waves)
}

// OneWay marks the nodes with a VM that could not come back, for a rule, an overload or the node's state.
func OneWay(p *placement.Placement) []bool {
	marked := make([]bool, len(p.NodeIDs))
	for v := range vm(len(p.VMIDs)) {
		home := p.Lift(v)
		marked[home] = marked[home] || !p.Takes(v, home) || p.Overfull(home)
		p.Put(v, home)
	}
	return marked
}

// Ordered puts last the waves that empty a one-way node, since they take room for good that the others may need.
func (r Roll) Ordered(waves [][]node) [][]placement.Node {
	var first, last [][]node
	for _, wave := range waves {
		if slices.ContainsFunc(wave, func(n node) bool { return r.OneWay[n] }) {
			last = append(last, wave)
		} else {
			first = append(first, wave)
		}
	}
	return append(first, last...)
}

// ExactWaves returns the fewest waves of at most so many of a few nodes, given which sets can
// be empty at once. It is nil if some node cannot be. It asks of no set with a part that cannot.
func ExactWaves(nodes []node, most int, emptiable func([]node) bool) [][]placement.Node {
	members := func(set int) (wave []node) {
		for i, n := range nodes {
			if set>>i&1 == 1 {
				wave = append(wave, n)
			}
		}
		return wave
	}
	possible, best := make([]bool, 1<<len(nodes)), make([][][]node, 1<<len(nodes))
	possible[0], best[0] = true, [][]node{}
	for set := 1; set < len(best); set++ {
		possible[set] = bits.OnesCount(uint(set)) <= most
		for i := range nodes {
			possible[set] = possible[set] && (set>>i&1 == 0 || possible[set&^(1<<i)])
		}
		possible[set] = possible[set] && emptiable(members(set))
		for wave := set; wave > 0; wave = (wave - 1) & set {
			if rest := best[set&^wave]; possible[wave] && rest != nil && (best[set] == nil || len(rest)+1 < len(best[set])) {
				best[set] = append(slices.Clip(rest), members(wave))
			}
		}
	}
	return best[len(best)-1]
}
