package bound

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// linkLoads gathers, for each channel, the migrations that cross it for sure and
// take more than half of it: those can only go one after the other.
type linkLoads struct {
	lengths map[int32][]int
}

// add counts a forced VM on the first such channel, so that no wait is counted twice.
func (l *linkLoads) add(a *analysis, v spec.VM, t trip) {
	transition := &a.p.VMs[v]
	if t.hosts != 1 || len(a.ways.Channels) == 0 || !transition.Keeps() || transition.Methods != spec.Migrate || !a.p.Nodes[t.host].Online {
		return
	}
	way, _ := a.ways.Migration(v, transition.Source, t.host) // trip has found it possible
	for _, load := range a.ways.Loads {
		if c := a.ways.Channels[load.Channel]; 2*load.Amount > c.Limit && c.Guard == spec.True {
			if l.lengths == nil {
				l.lengths = map[int32][]int{}
			}
			l.lengths[load.Channel] = append(l.lengths[load.Channel], way.Length)
			return
		}
	}
}

// queueing returns the least total wait, which the shortest-first order gives.
func (l *linkLoads) queueing() (wait int64) {
	for _, lengths := range l.lengths {
		slices.Sort(lengths)
		for i, length := range lengths {
			wait += int64(length) * int64(len(lengths)-1-i)
		}
	}
	return wait
}
