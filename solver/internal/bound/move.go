package bound

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A move is the least that it takes a VM to reach a new host: the time of its
// actions, and their end if no other VM's hold it up.
type move struct{ time, end int }

// unknownMove is at most every move, for when the least would take too long to find.
func unknownMove() move { return move{time: 1, end: 1} }

const (
	// fewHosts is the number of nodes up to which a VM's route to each is tried.
	fewHosts = 256
	// loadsPerLook is how many channels of a route count as one look at a node.
	loadsPerLook = 8
	// lastLooks is how many nodes a VM may try once the work is used up.
	lastLooks = 8
)

// bootTime returns how long a node takes to be online.
func bootTime(node *spec.Power) int {
	if node.Online {
		return 0
	}
	return int(node.Duration)
}

func soonest(p *spec.Problem) int {
	least := spec.Never
	for n := 0; n < len(p.Nodes) && least > 0; n++ {
		if p.Nodes[n].MayBeOn {
			least = min(least, bootTime(&p.Nodes[n]))
		}
	}
	return least
}

// price returns the least cost of moving a VM that could stay, if it can move.
func (a *analysis) price(v spec.VM) (cost int64, movable bool) {
	if a.p.VMs[v].Methods == 0 {
		return 0, false
	}
	least, refutation := a.leastMove(v)
	if a.countsMoves {
		return 1, refutation == nil
	}
	return int64(least.time), refutation == nil
}

// leastMove finds that of a VM, or the proof that it can make none. It seeks the
// earliest end only for a forced VM.
func (a *analysis) leastMove(v spec.VM) (move, *spec.Refutation) {
	p, t := a.p, &a.p.VMs[v]
	best, nodes := move{spec.Never, spec.Never}, p.Candidates(v)
	if t.Keeps() && t.Methods == 0 {
		nodes = nil
	}
	var allowed bool
	var refusal error
	// Starting where the last VM found a host skips runs of nodes that are off or too small.
	for k := range nodes {
		a.hosts--
		if a.hosts < 0 && k >= lastLooks {
			return unknownMove(), nil
		}
		i := (k + a.cursor) % len(nodes)
		n := nodes[i]
		if n == t.Home() || !p.Allows(v, n) {
			continue
		}
		allowed = true
		if !a.canHold(v, n) {
			continue
		}
		way, err := a.quickest(v, n)
		if err != nil {
			refusal = err
			continue
		}
		wait := a.soonest
		if a.forced[v] {
			wait = a.wait(v, n)
		}
		best = move{min(best.time, way.Time()), min(best.end, a.endAfter(wait, v, n, way))}
		routed := t.Keeps() && !a.untimed
		if routed && len(nodes) > fewHosts {
			return unknownMove(), nil
		}
		if !routed && wait <= a.soonest {
			a.cursor = i
			break
		}
	}
	switch {
	case best.time != spec.Never:
		return best, nil
	case refusal != nil && a.stopOvers:
		return unknownMove(), nil
	case refusal != nil:
		return best, spec.Refute([]spec.VM{v}, "%s cannot move, since %v", p.VMName(v), refusal)
	case allowed:
		return best, spec.Refute([]spec.VM{v}, "%s needs %s, more than any node left to it can give", p.VMName(v), a.sizes(v))
	default:
		return best, p.RefuteHost(v)
	}
}

func (a *analysis) quickest(v spec.VM, n spec.Node) (spec.Way, error) {
	way, err := a.ways.Quickest(v, n)
	a.hosts -= len(a.ways.Loads) / loadsPerLook
	// A carrier times either every migration or none.
	a.untimed = a.untimed || err == nil && a.p.VMs[v].Keeps() && !way.Copies() && !a.ways.Timed
	return way, err
}

// endAfter returns the earliest end of v's move to n, if it cannot arrive before wait.
func (a *analysis) endAfter(wait int, v spec.VM, n spec.Node, quickest spec.Way) int {
	end := max(quickest.Lead, wait) + quickest.Length
	if t := &a.p.VMs[v]; wait > 0 && t.Methods&spec.Reinstantiate != 0 {
		if way, possible := a.p.Copy(v); possible {
			end = min(end, max(way.Lead, wait)+way.Length)
		}
		if way, err := a.ways.Migration(v, t.Source, n); err == nil {
			end = min(end, wait+way.Length)
		}
	}
	return end
}

// wait returns the earliest time at which n is online and has room for v.
func (a *analysis) wait(v spec.VM, n spec.Node) int {
	p := a.p
	wait := bootTime(&p.Nodes[n])
	for i, d := range p.Dimensions {
		if size := d.Kept(v); size > 0 && size > p.StartRoom[p.Slot(n)+i] && a.waits > 0 {
			wait = max(wait, a.timeToFree(n, d, size-p.StartRoom[p.Slot(n)+i]))
		}
	}
	return wait
}

// A departure is when a VM can have left its node, and what it frees.
type departure struct {
	time int
	size int64
}

// timeToFree returns the time before which the VMs of a node cannot have freed an amount.
func (a *analysis) timeToFree(n spec.Node, d *spec.Dimension, amount int64) (time int) {
	departures := a.departures[:0]
	for _, v := range a.p.Residents.Of(n) {
		if t := &a.p.VMs[v]; t.Ran() && (t.Changes() || t.Methods != 0) {
			departures = append(departures, departure{a.leastTimeToLeave(v), d.Before[v]})
		}
	}
	a.departures = departures
	a.waits -= 1 + len(a.p.Residents.Of(n))
	slices.SortFunc(departures, func(a, b departure) int { return cmp.Compare(a.time, b.time) })
	for i := 0; i < len(departures) && amount > 0; i++ {
		time, amount = departures[i].time, amount-departures[i].size
	}
	return time
}

// leastTimeToLeave is quick, since it looks at no destination.
func (a *analysis) leastTimeToLeave(v spec.VM) int {
	t := &a.p.VMs[v]
	if t.Keeps() && !a.untimed {
		return unknownMove().time
	}
	if way, possible := a.p.Copy(v); possible {
		return min(int(t.Duration), way.Time())
	}
	return int(t.Duration)
}

func (a *analysis) canHold(v spec.VM, n spec.Node) bool {
	for _, d := range a.p.Dimensions {
		if d.After[v] > d.Final[n] {
			return false
		}
	}
	return true
}

// sizes words those of a VM that some node lacks.
func (a *analysis) sizes(v spec.VM) string {
	shape := make([]int64, len(a.p.Dimensions))
	for i, d := range a.p.Dimensions {
		if slices.Min(d.Final) < d.After[v] {
			shape[i] = d.After[v]
		}
	}
	return wordShape(a.p, shape)
}

// wordShape words the positive ones of some sizes, which are by dimension.
func wordShape(p *spec.Problem, shape []int64) string {
	var sizes []string
	for i, size := range shape {
		if size > 0 {
			sizes = append(sizes, fmt.Sprint(size, " of ", p.Dimensions[i].Name))
		}
	}
	return strings.Join(sizes, " and ")
}
