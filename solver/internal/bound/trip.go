package bound

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A trip is the least that it takes a VM to reach a new host.
type trip struct {
	time, end int
	hosts     int // how many were found: all of them, if there are few
	host      spec.Node
}

// anyTrip is at most every trip, for when the least would take too long to find.
func anyTrip() trip { return trip{time: 1, end: 1, hosts: 2} }

const (
	// thoroughTrips is the number of nodes up to which each route is tried.
	thoroughTrips = 256
	// The context cannot cut the bound short, so past probeLimit a trip tries only a few nodes.
	probeLimit, fewProbes = 1 << 21, 8
)

// wait returns how long a node takes to be online.
func wait(node *spec.Power) int {
	if node.Online {
		return 0
	}
	return int(node.Duration)
}

func soonest(p *spec.Problem) int {
	least := spec.Never
	for n := 0; n < len(p.Nodes) && least > 0; n++ {
		if p.Nodes[n].MayBeOn {
			least = min(least, wait(&p.Nodes[n]))
		}
	}
	return least
}

// trip finds a VM's least trip, or the proof that it can make none.
func (a *analysis) trip(v spec.VM) (trip, *spec.Refutation) {
	p, t := a.p, &a.p.VMs[v]
	best, nodes := trip{time: spec.Never, end: spec.Never}, p.Candidates(v)
	if t.Keeps() && t.Methods == 0 {
		nodes = nil
	}
	var allowed, roomy bool
	var refusal error
	// Starting where the last VM found a host skips runs of nodes that are off or too small.
	for k := range nodes {
		if a.probes++; a.probes > probeLimit && k >= fewProbes {
			return anyTrip(), nil
		}
		i := (k + a.cursor) % len(nodes)
		n := nodes[i]
		if n == t.Home() || !p.Allows(v, n) {
			continue
		}
		if allowed = true; !a.canHold(v, n) {
			continue
		}
		way, err := a.ways.Quickest(v, n)
		if roomy = true; err != nil {
			refusal = err
			continue
		}
		end, boot := way.Time(), wait(&p.Nodes[n])
		if boot > 0 {
			end = max(way.Lead, boot) + way.Length
			if other, possible := p.Copy(v); possible {
				end = min(end, max(other.Lead, boot)+other.Length)
			}
			if migration, err := a.ways.Migration(v, t.Source, n); t.Keeps() && err == nil {
				end = min(end, boot+migration.Length)
			}
		}
		best = trip{min(best.time, way.Time()), min(best.end, end), best.hosts + 1, n}
		// A copy may stand in for a migration that is quicker on another route.
		routed := t.Keeps() && len(p.Carriers) > 0 && (a.ways.Timed || way.Copies() || len(nodes) <= 2)
		if routed && len(nodes) > thoroughTrips {
			return anyTrip(), nil
		}
		if !routed && boot == a.soonest {
			a.cursor, best.hosts = i, 2
			break
		}
	}
	name, only := func() string { return p.VMName(v) }, []spec.VM{v}
	switch {
	case best.hosts > 0:
		return best, nil
	case roomy && a.stopOvers:
		return anyTrip(), nil
	case roomy:
		return best, refute(only, "%s cannot move, since %v", name(), refusal)
	case allowed:
		return best, refute(only, "%s needs %s, more than any node left to it can give", name(), a.sizes(v))
	default:
		return best, refute(only, "%s has no node left to run on", name())
	}
}

func (a *analysis) canHold(v spec.VM, n spec.Node) bool {
	for _, d := range a.p.Dimensions {
		if d.After[v] > d.Final[n] {
			return false
		}
	}
	return true
}

func (a *analysis) sizes(v spec.VM) (text string) {
	for _, d := range a.p.Dimensions {
		if d.After[v] > 0 && slices.Min(d.Final) < d.After[v] {
			if text != "" {
				text += " and "
			}
			text += fmt.Sprint(d.After[v], " of ", d.Name)
		}
	}
	return text
}
