package schedule

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// compactionWork bounds the effort of Compact, which is cubic at worst.
const compactionWork = 4 << 20

// Compact starts the tasks of a valid schedule earlier where it can, without
// delaying any. It serves schedules that Schedule cannot find by itself.
func (s *Scheduler) Compact(tasks []spec.Task, truth []bool) {
	s.begin(tasks, truth)
	s.bundle()
	bundles := make([][]int32, len(tasks))
	for i, st := range s.plans {
		bundles[st.leader] = append(bundles[st.leader], int32(i))
	}
	bundles = slices.DeleteFunc(bundles, func(b []int32) bool { return b == nil })
	limit := s.Work + compactionWork
	for moved := true; moved; {
		moved = false
		slices.SortStableFunc(bundles, func(a, b []int32) int { return cmp.Compare(tasks[a[0]].Start, tasks[b[0]].Start) })
		for _, bundle := range bundles {
			s.spend(len(bundle) * len(tasks))
			for _, shift := range shifts(tasks, bundle) {
				if s.Work > limit || s.stopped {
					return
				}
				advance(tasks, bundle, shift)
				if s.Holds(tasks, truth) {
					moved = true
					break
				}
				advance(tasks, bundle, -shift)
			}
		}
	}
}

// shifts lists, largest first, the advances that start one of a bundle's tasks
// at its own earliest time or as another ends.
func shifts(tasks []spec.Task, bundle []int32) []int {
	var shifts []int
	most := spec.Never
	for _, i := range bundle {
		t := &tasks[i]
		most = min(most, t.Start-t.Lead)
		for j := range tasks {
			shifts = append(shifts, t.Start-tasks[j].End())
		}
	}
	shifts = slices.DeleteFunc(append(shifts, most), func(shift int) bool { return shift <= 0 || shift > most })
	slices.SortFunc(shifts, func(a, b int) int { return cmp.Compare(b, a) })
	return slices.Compact(shifts)
}

func advance(tasks []spec.Task, bundle []int32, shift int) {
	for _, i := range bundle {
		tasks[i].Start -= shift
	}
}
