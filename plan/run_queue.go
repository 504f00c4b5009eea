package plan

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/reseat-go/reseat/view"
)

// runQueue tells which actions of a run may start. Its vertices are the actions
// and, after them, any milestones, which finish as soon as they are ready.
type runQueue struct {
	actions int
	awaited []int   // for each vertex, how many unfinished ones it waits for
	waiters [][]int // for each vertex, those that wait for it
	ready   []int   // in the order in which they became so
}

// newRunQueue returns the queue of a plan in which some actions have finished.
func newRunQueue(p *Plan, finished []bool) (*runQueue, error) {
	waits := p.Dependencies
	if waits == nil {
		waits = waitsOfSchedule(p)
	} else if len(waits) != len(p.Actions) {
		return nil, fmt.Errorf("the plan has %d actions, but dependencies for %d", len(p.Actions), len(waits))
	}
	q := &runQueue{actions: len(p.Actions), awaited: make([]int, len(waits)), waiters: make([][]int, len(waits))}
	for v, awaited := range waits {
		for _, u := range awaited {
			if u < 0 || u >= len(waits) {
				return nil, fmt.Errorf("action %d depends on action %d, which the plan lacks", v, u)
			}
			q.awaited[v]++
			q.waiters[u] = append(q.waiters[u], v)
		}
	}
	// What is under way goes first, so that it counts against a limit on parallel actions.
	for _, underWay := range []bool{true, false} {
		for _, i := range chronological(p.Actions) {
			if q.awaited[i] == 0 && p.Actions[i].UnderWay == underWay {
				q.ready = append(q.ready, int(i))
			}
		}
	}

	q.skip(func(i int) bool { return finished[i] })
	rehearsal := runQueue{q.actions, slices.Clone(q.awaited), q.waiters, slices.Clone(q.ready)}
	rehearsal.skip(func(int) bool { return true })
	for i := range p.Actions {
		switch {
		case rehearsal.awaited[i] > 0:
			return nil, fmt.Errorf("action %d (%s) can never start: the dependencies have a cycle", i, p.Actions[i].Describe(p.Origin))
		case finished[i] && q.awaited[i] > 0:
			return nil, fmt.Errorf("action %d (%s) cannot have finished: one that it depends on has not", i, p.Actions[i].Describe(p.Origin))
		}
	}
	return q, nil
}

func (q *runQueue) hasReady() bool { return len(q.ready) > 0 }

func (q *runQueue) next() int {
	i := q.ready[0]
	q.ready = q.ready[1:]
	return i
}

func (q *runQueue) finish(action int) {
	for over := []int{action}; len(over) > 0; over = over[1:] {
		for _, v := range q.waiters[over[0]] {
			switch q.awaited[v]--; {
			case q.awaited[v] > 0:
			case v < q.actions:
				q.ready = append(q.ready, v)
			default:
				over = append(over, v)
			}
		}
	}
}

// skip finishes the chosen actions as they become ready, and leaves the others ready.
func (q *runQueue) skip(chosen func(action int) bool) {
	var left []int
	for q.hasReady() {
		if i := q.next(); chosen(i) {
			q.finish(i)
		} else {
			left = append(left, i)
		}
	}
	q.ready = left
}

// waitsOfSchedule makes each action wait for all that end no later than it
// starts. To keep that linear, milestone k stands for the first k+1 to end.
func waitsOfSchedule(p *Plan) [][]int {
	n := len(p.Actions)
	byEnd := chronological(p.Actions)
	slices.SortStableFunc(byEnd, func(i, j int32) int {
		a, b := &p.Actions[i], &p.Actions[j]
		if order := cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Start, b.Start)); order != 0 {
			return order
		}
		return cmp.Compare(p.growth(a), p.growth(b)) // at one instant, room is freed before it is taken
	})
	waits := make([][]int, 2*n)
	for k, i := range byEnd {
		waits[n+k] = []int{int(i)}
		if k > 0 {
			waits[n+k] = append(waits[n+k], n+k-1)
		}
		if earlier := sort.Search(k, func(e int) bool { return p.Actions[byEnd[e]].End > p.Actions[i].Start }); earlier > 0 {
			waits[i] = []int{n + earlier - 1}
		}
	}
	return waits
}

// growth returns 1 for an allocation above the origin's amount, and otherwise 0.
func (p *Plan) growth(a *Action) int {
	if a.Kind != Allocate {
		return 0
	}
	if resource, ok := view.FindResource(p.Origin, a.Resource); ok && a.Amount > resource.Consumption(a.VM) {
		return 1
	}
	return 0
}
