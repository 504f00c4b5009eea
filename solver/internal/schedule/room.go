package schedule

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Room follows what a schedule leaves free of one dimension, so that the VMs
// that stay can grow into it.
type Room struct {
	p     *spec.Problem
	nodes []*profile // nil for those on which no task matters
	pools []*profile // nil for those that do not bind at every instant
}

// A profile is what is left from each step's time on. The first step is at 0.
type profile struct{ steps []step }

type step struct {
	time int
	left int64
}

// NewRoom returns the room that a solution leaves before any VM grows in place.
func NewRoom(p *spec.Problem, solution *spec.Solution, dimension int) *Room {
	r := &Room{p: p, nodes: make([]*profile, len(p.Nodes)), pools: make([]*profile, len(p.Pools))}
	for i := range p.Pools {
		if pool := &p.Pools[i]; pool.Continuous && pool.Dimension == dimension && pool.Guard.Holds(solution.Truth) {
			r.pools[i] = &profile{[]step{{0, pool.Limit - pool.Slack.Withheld(solution.Truth) - p.StartLoad(pool)}}}
		}
	}
	d, growing := p.Dimensions[dimension], make([]bool, len(p.Nodes))
	for v, size := range d.After {
		if size > d.Before[v] && p.VMs[v].Keeps() {
			growing[p.VMs[v].Source] = true
		}
	}
	change := func(n spec.Node, time int, amount int64) {
		if amount == 0 {
			return
		}
		if r.nodes[n] == nil && growing[n] {
			r.nodes[n] = &profile{[]step{{0, p.StartRoom[p.Slot(n)+dimension]}}}
		}
		r.each(n, func(f *profile) { f.steps = append(f.steps, step{time, amount}) })
	}
	for i := range solution.Tasks {
		if t := &solution.Tasks[i]; t.VM != spec.NoVM {
			frees, takes := p.Sizes(t, d)
			change(t.From, 0, -p.Unshrunk(t, d))
			change(t.From, t.End(), frees)
			change(t.To, t.Start, -takes)
		}
	}
	for _, f := range slices.Concat(r.nodes, r.pools) {
		if f != nil {
			f.accumulate()
		}
	}
	return r
}

// each visits the profiles that bind on a node. A node that no task touches has
// none of its own: what fits there at the end fits all along.
func (r *Room) each(n spec.Node, visit func(*profile)) {
	if f := r.nodes[n]; f != nil {
		visit(f)
	}
	for _, i := range r.p.PoolsAt.Of(n) {
		if r.pools[i] != nil {
			visit(r.pools[i])
		}
	}
}

// accumulate turns a list of changes into a step for each distinct time.
func (f *profile) accumulate() {
	slices.SortFunc(f.steps, func(a, b step) int { return cmp.Compare(a.time, b.time) })
	steps := f.steps[:1]
	for _, change := range f.steps[1:] {
		if last := &steps[len(steps)-1]; last.time == change.time {
			last.left += change.left
		} else {
			steps = append(steps, step{change.time, last.left + change.left})
		}
	}
	f.steps = steps
}

// Take reserves an amount on a node for good, and returns the earliest time from
// which it can. The amount must fit at the end.
func (r *Room) Take(n spec.Node, amount int64) (time int) {
	r.each(n, func(f *profile) {
		i := len(f.steps) - 1
		for i > 0 && f.steps[i-1].left >= amount {
			i--
		}
		time = max(time, f.steps[i].time)
	})
	r.each(n, func(f *profile) {
		i, found := slices.BinarySearchFunc(f.steps, time, func(s step, time int) int { return cmp.Compare(s.time, time) })
		if !found {
			f.steps = slices.Insert(f.steps, i, step{time, f.steps[i-1].left})
		}
		for ; i < len(f.steps); i++ {
			f.steps[i].left -= amount
		}
	})
	return time
}
