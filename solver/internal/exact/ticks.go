package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// maxTicks bounds the distinct times of an encoding.
const maxTicks = 1 << 13

// firstHorizon leaves room for a few tasks after those of a solution.
func firstHorizon(solution *spec.Solution) int {
	latest, longest := 0, 4
	for _, t := range solution.Tasks {
		latest, longest = max(latest, t.End()), max(longest, t.Time())
	}
	return latest + 2*longest
}

// listTicks finds the times that matter. A schedule can be moved earlier until
// each time follows from a fixed one by a chain of distinct tasks and gaps, so
// sums of those suffice, however long the durations are.
func (e *encoding) listTicks() {
	anchors, links := e.chains()
	e.ticks = distinct(anchors)
	forth, back := e.ticks[len(e.ticks)-1], 0
	for _, link := range links {
		forth, back = forth+max(0, slices.Max(link)), back-min(0, slices.Min(link))
	}
	enough := min(forth, e.p.MaxEnd)
	if e.limitEnds {
		enough = min(enough, int(e.maxEnds))
	}
	e.truncated, e.horizon = e.horizon < enough, min(e.horizon, enough)
	for _, link := range links {
		if len(e.between(0, e.horizon)) > e.horizon {
			break // every second is a tick
		}
		sums := e.ticks
		for _, length := range link {
			for _, tick := range e.ticks {
				if tick+length <= e.horizon+back {
					sums = append(sums, tick+length)
				}
			}
		}
		e.f.Spend(len(sums) / 2)
		if e.ticks = distinct(sums); len(e.ticks) > 4*maxTicks || len(e.between(0, e.horizon)) > maxTicks {
			e.f.Abandon()
		}
		if e.f.Void() {
			return
		}
	}
	e.ticks = e.between(0, e.horizon)
}

// chains returns the fixed times, and for each link that a chain may have the lengths that it may add.
func (e *encoding) chains() (anchors []int, links [][]int) {
	anchors = []int{0}
	for _, t := range e.base.Tasks {
		if t.Start != spec.Unscheduled && !e.frees(ofActor(t.Actor)) {
			anchors = append(anchors, t.Start, t.End())
		}
	}
	e.f.Spend(len(anchors) + len(e.p.Orders) + len(e.p.Syncs))
	// A chain runs backward through a task whose end is bound to another instant.
	backward := map[spec.Actor]bool{}
	for _, o := range e.p.Orders {
		if o.Later.Actor == spec.Origin() || !e.frees(ofActor(o.Later.Actor)) {
			continue
		}
		if backward[o.Later.Actor] = backward[o.Later.Actor] || o.Later.End; o.Gap != 0 {
			links = append(links, []int{o.Gap})
		}
	}
	for _, s := range e.p.Syncs {
		for _, instant := range s.Instants {
			backward[instant.Actor] = backward[instant.Actor] || instant.End
		}
	}
	e.eachFreeLeg(func(l *leg) {
		var lengths []int
		for _, o := range l.options {
			if anchors, lengths = append(anchors, o.Lead), append(lengths, o.Length); backward[o.Actor] {
				lengths = append(lengths, -o.Length)
			}
		}
		if len(lengths) > 0 {
			links = append(links, distinct(lengths))
		}
	})
	return anchors, links
}

// between returns the ticks from first to last, or first alone if there are none.
func (e *encoding) between(first, last int) []int {
	i, _ := slices.BinarySearch(e.ticks, first)
	j, _ := slices.BinarySearch(e.ticks, last+1)
	if i >= j {
		return []int{first}
	}
	return e.ticks[i:j]
}

func distinct(values []int) []int {
	slices.Sort(values)
	return slices.Compact(values)
}
