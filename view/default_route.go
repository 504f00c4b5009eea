package view

import (
	"slices"

	"github.com/reseat-go/reseat/model"
)

// search is a whole depth-first search from one switch. The order in which it
// goes does not depend on the goal, so it holds the route to every node.
type search struct {
	gaps  []visit
	steps []step // by wire to a switch, in the order taken
	// channels has what each step adds to the route that leads to it, in the same order.
	channels []int32
}

type visit struct {
	order int32 // from 1; 0 if the gap is out of reach
	step  int32 // the one that led there, or none
}

type step struct {
	wire, previous int32
	// The steps from runStart to this one each follow the one before. In a meshed
	// network a route has thousands of steps, but few such runs to copy.
	runStart int32
	from, to int32 // in channels
	// bandwidth is the least capacity of the route so far.
	bandwidth int32
}

func (r *Router) defaultRoute(from, to model.Node, channels []int32) (_ []int32, bandwidth int64, ok bool) {
	first, leaves := r.firstWire.Get(from)
	entry, arrives := r.firstWire.Get(to)
	if !leaves || !arrives || from == to {
		return channels, 0, false
	}
	start := r.wires[first].near
	s := r.searchFrom(start)
	last, best := int32(none), visit{}
	for ; entry != none; entry = r.wires[entry].sibling {
		v := s.gaps[r.wires[entry].gap]
		if v.order > 0 && (last == none || v.order < best.order || v.order == best.order && entry < last) {
			last, best = entry, v
		}
	}
	if last == none {
		return channels, 0, false
	}
	channels = appendChannels(channels, r.wires[first].channel(true), r.switchChannel[start], r.wires[last].channel(false))
	bandwidth = min(r.bandwidth(channels), s.bandwidth(best.step))
	for i := best.step; i != none; {
		run := &s.steps[s.steps[i].runStart]
		channels, i = append(channels, s.channels[run.from:s.steps[i].to]...), run.previous
	}
	return channels, bandwidth, true
}

func appendChannels(list []int32, channels ...int32) []int32 {
	for _, c := range channels {
		if c != none {
			list = append(list, c)
		}
	}
	return list
}

func (s *search) bandwidth(step int32) int64 {
	if step == none {
		return Unlimited
	}
	return int64(s.steps[step].bandwidth)
}

// searchFrom takes each trunk at most once. A trunk that once failed to lead to
// a node cannot be on the first route to it, so this finds what backtracking
// would, in linear time.
func (r *Router) searchFrom(start int32) *search {
	if s := r.searches[start]; s != nil {
		return s
	}
	s := &search{gaps: make([]visit, len(r.trunks)+len(r.searches)), steps: make([]step, 0, len(r.trunks)/2)}
	next := slices.Clone(r.firstTrunk)
	// passes counts how often the route so far comes to each switch.
	passes := make([]int32, len(r.searches))
	passes[start]++
	at, via := start, int32(none)
	for order := int32(1); ; order++ {
		if gap := &s.gaps[next[at]+at]; gap.order == 0 {
			*gap = visit{order, via}
		}
		switch {
		case next[at] < r.firstTrunk[at+1]:
			trunk := r.trunks[next[at]]
			next[at]++
			if r.takenBy[trunk] == s {
				continue
			}
			r.takenBy[trunk] = s
			w := &r.wires[trunk]
			link, entered := w.channel(at == w.far), int32(none)
			at = w.otherEnd(at)
			if passes[at] == 0 {
				entered = r.switchChannel[at]
			}
			passes[at]++
			via = r.addStep(s, trunk, via, link, entered)
		case via != none:
			passes[at]--
			at, via = r.wires[s.steps[via].wire].otherEnd(at), s.steps[via].previous
		default:
			r.searches[start] = s
			return s
		}
	}
}

// addStep returns the index of a new step, which adds these channels to the route.
func (r *Router) addStep(s *search, trunk, previous int32, channels ...int32) int32 {
	index, from := int32(len(s.steps)), int32(len(s.channels))
	s.channels = appendChannels(s.channels, channels...)
	bandwidth := min(s.bandwidth(previous), r.bandwidth(s.channels[from:]))
	runStart := index
	if previous != none && previous == index-1 {
		runStart = s.steps[previous].runStart
	}
	s.steps = append(s.steps, step{trunk, previous, runStart, from, int32(len(s.channels)), int32(bandwidth)})
	return index
}
