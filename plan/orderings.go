package plan

import (
	"cmp"
	"slices"
	"sort"
)

// Orderings collects which actions must wait for which, so that a plan stays
// safe without a clock, however long each action really takes.
//
// It only ever keeps an order that the plan has, so the result has no cycle.
type Orderings struct {
	t     *Timeline
	edges []edge
	frees []Change // scratch of Within
}

type edge struct{ before, after int32 }

// NewOrderings returns the orderings that any plan needs: each VM's actions in
// turn, a node up before VMs arrive and down after they leave, and room freed
// before it is taken.
func NewOrderings(t *Timeline) *Orderings {
	o := &Orderings{t: t, edges: make([]edge, 0, 2*len(t.actions))}
	for k := range t.tracks {
		o.inTurn(t.byVM[t.tracks[k].actions.from:t.tracks[k].actions.to])
	}
	for i := range t.actions {
		switch a := &t.actions[i]; a.Kind {
		case BootNode:
			for stay := range t.StaysOn(a.Node) {
				o.Add(i, stay.Arrival)
			}
		case ShutdownNode:
			for _, last := range t.leavers(a.Node) {
				o.Add(last, i)
			}
		default:
		}
	}
	for i, s := range t.sites {
		for r, resource := range t.resources {
			if cell := i*len(t.resources) + r; t.loads.changeCount(cell) > 1 && !resource.Measured() {
				o.Within(t.loads.At(cell), resource.Capacity(s.node))
			}
		}
	}
	return o
}

// inTurn orders the actions of one VM, but for allocations of different resources.
func (o *Orderings) inTurn(actions []int32) {
	for k, i := range actions {
		a := &o.t.actions[i]
		for _, j := range slices.Backward(actions[:k]) {
			earlier := &o.t.actions[j]
			decisive := earlier.Kind != Allocate || a.Kind == Allocate && earlier.Resource == a.Resource
			if decisive || a.Kind != Allocate {
				o.Add(int(j), int(i))
			}
			if decisive {
				break
			}
		}
	}
}

// Add makes the action after wait for the end of the action before. It does
// nothing if either is NoAction, if the plan does not have them in that order, or if
// the later one is under way.
func (o *Orderings) Add(before, after int) {
	if before != NoAction && after != NoAction && o.end(before) <= o.start(after) && !o.t.actions[after].UnderWay {
		o.edges = append(o.edges, edge{int32(before), int32(after)})
	}
}

// start and end count in quarters of a second, to spell out the order within an
// instant: actions end, allocations shrink, allocations grow, actions start.
func (o *Orderings) start(action int) int {
	switch a := &o.t.actions[action]; {
	case a.Kind != Allocate:
		return 4*a.Start + 2
	case o.t.notes[action].grows:
		return 4*a.Start + 1
	default:
		return 4 * a.Start
	}
}

func (o *Orderings) end(action int) int {
	if a := &o.t.actions[action]; a.Kind != Allocate {
		return 4 * a.End
	}
	return o.start(action) + 1
}

// Within keeps a level at or below a limit, given that the plan does. If it
// starts above, nothing raises it until it is back below.
//
// Each rise is paid for with room that is spare from the start, or else with
// what the earliest falls free, and waits for those falls alone. As no room is
// spent twice, no order of events can pass the limit.
func (o *Orderings) Within(level Level, limit int64) {
	spare := limit - level.Initial
	frees := o.frees[:0]
	// frees[:repaid] bring the level back to the limit. Those from there up to
	// open are at hand, and hold atHand; those from next on are untouched.
	var repaid, open, next int
	var atHand int64
	for _, s := range level.Changes() {
		if s.Amount < 0 {
			frees = append(frees, Change{Amount: -s.Amount, Action: s.Action})
			if spare < 0 {
				spare -= s.Amount
				repaid, open, next = len(frees), len(frees), len(frees)
			}
			continue
		}
		for _, free := range frees[:repaid] {
			o.Add(free.Action, s.Action)
		}
		for ; spare+atHand < s.Amount && next < len(frees); open, next = open+1, next+1 {
			frees[open] = frees[next]
			atHand += frees[open].Amount
		}
		// The latest is needed in any case; spending it first may spare waiting for earlier ones.
		need := s.Amount
		for need > spare && open > repaid {
			free := &frees[open-1]
			o.Add(free.Action, s.Action)
			spent := min(need, free.Amount)
			need, atHand, free.Amount = need-spent, atHand-spent, free.Amount-spent
			if free.Amount == 0 {
				open--
			}
		}
		spare -= need
	}
	o.frees = frees
}

// Keep makes each of the actions wait for all those that end before it starts.
func (o *Orderings) Keep(actions []int) {
	byEnd := slices.Clone(actions)
	slices.SortFunc(byEnd, func(a, b int) int { return cmp.Compare(o.end(a), o.end(b)) })
	latestStart := make([]int, len(byEnd)+1) // among the first so many
	for k, i := range byEnd {
		latestStart[k+1] = max(latestStart[k], o.start(i))
	}
	for _, i := range actions {
		ended := sort.Search(len(byEnd), func(k int) bool { return o.end(byEnd[k]) > o.start(i) })
		// One that ends before another of them starts is waited for through that other.
		for k := ended - 1; k >= 0 && o.end(byEnd[k]) > latestStart[ended]; k-- {
			o.Add(byEnd[k], i)
		}
	}
}

// Dependencies returns, for each action, those that it waits for, in ascending order.
func (o *Orderings) Dependencies() [][]int {
	lists, storage := make([][]int, len(o.t.actions)), make([]int, len(o.edges))
	counts := make([]int32, len(lists))
	for _, e := range o.edges {
		counts[e.after]++
	}
	for i, count := range counts {
		lists[i], storage = storage[:0:count], storage[count:]
	}
	for _, e := range o.edges {
		lists[e.after] = append(lists[e.after], int(e.before))
	}
	for i, list := range lists {
		if len(list) > 1 {
			slices.Sort(list)
			lists[i] = slices.Compact(list)
		}
	}
	return lists
}
