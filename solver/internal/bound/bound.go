// Package bound finds what every plan must do and cost, and refutes by counting
// the problems that have none.
package bound

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Bound is what holds for every plan of single moves.
type Bound struct {
	// Cost is at most that of any plan, compared level by level in order.
	Cost spec.Cost
	// Floor is at most the cost of any plan on each level by itself.
	Floor spec.Cost
	// Forced lists the VMs that need a new host.
	Forced []spec.VM
	// Expected lists the cheapest VMs whose leaving relieves each overloaded node.
	Expected []spec.VM
}

type analysis struct {
	p    *spec.Problem
	ways *spec.Ways
	// stopOvers has refutations cover plans with stop-overs too.
	stopOvers bool
	forced    []bool // by VM
	// cursor is where the last trip found a host, and probes counts the nodes tried.
	cursor, probes int
	// soonest is the least wait for any node to be online.
	soonest int
	Bound
}

// Compute returns the bound, or a proof that no plan exists. With stopOvers the
// proof covers them, but the cost still is that of plans of single moves.
func Compute(p *spec.Problem, stopOvers bool) (*Bound, *spec.Refutation) {
	if p.Refuted != nil {
		return nil, p.Refuted
	}
	a := &analysis{p: p, ways: p.NewWays(), stopOvers: stopOvers, forced: make([]bool, len(p.VMs))}
	a.Floor, a.soonest = p.Objective.Base, soonest(p)
	for _, step := range []func() *spec.Refutation{a.transitions, a.power, a.totals, a.overloads, a.sums} {
		if refutation := step(); refutation != nil {
			return nil, refutation
		}
	}
	return &a.Bound, nil
}

func refute(vms []spec.VM, format string, args ...any) *spec.Refutation {
	return &spec.Refutation{Subject: spec.NoOwner, Claim: fmt.Sprintf(format, args...), VMs: vms}
}

// transitions prices those that happen for sure.
func (a *analysis) transitions() *spec.Refutation {
	p := a.p
	var links linkLoads
	for i := range p.VMs {
		v, t := spec.VM(i), &p.VMs[i]
		if !t.Runs() {
			if t.Changes() {
				a.Floor[p.Objective.Ends] += int64(t.Duration)
			}
			continue
		}
		if t.Keeps() && p.Allows(v, t.Source) {
			continue
		}
		a.forced[v], a.Forced = true, append(a.Forced, v)
		trip, refutation := a.trip(v)
		if refutation != nil {
			return refutation
		}
		if a.Floor[p.Objective.Ends] += int64(trip.end); t.Keeps() && p.Objective.MoveTime != 0 {
			a.Floor[p.Objective.MoveTime] += int64(trip.time)
		}
		links.add(a, v, trip)
	}
	a.Floor[p.Objective.Ends] += links.queueing()
	return nil
}

// power prices the nodes that switch for sure, and the fees that are sure.
func (a *analysis) power() *spec.Refutation {
	p := a.p
	for i := range p.Nodes {
		n, power := spec.Node(i), &p.Nodes[i]
		if power.Default() == power.Online {
			continue
		}
		var empty int
		for _, v := range p.Residents.Of(n) {
			switch t := &p.VMs[v]; {
			case t.Sleeps():
				return refute([]spec.VM{v}, "%s sleeps on %s, which must then stay online", p.VMName(v), p.NodeName(n))
			case t.Runs():
				trip, _ := a.trip(v) // transitions has refuted those that fail
				empty = max(empty, trip.end)
			default:
				empty = max(empty, int(t.Duration))
			}
		}
		a.Floor[p.Objective.Ends] += int64(empty) + int64(power.Duration)
	}
	for _, fee := range p.Objective.Fees {
		if a.certain(fee.Lit) {
			a.Floor[fee.Rank] += fee.Weight
		}
	}
	a.priceOnlineNodes()
	return nil
}

// certain reports whether a literal holds in every plan, as far as is known.
func (a *analysis) certain(l spec.Lit) bool {
	switch atom := &a.p.Atoms[l.Atom()]; atom.Kind {
	case spec.Online:
		power := &a.p.Nodes[atom.Node]
		return !power.Free() && power.MayBeOn != l.Negated()
	case spec.Moves:
		return a.forced[atom.VM] && !l.Negated()
	default:
		return false
	}
}

// totals spares a search that more load than room would make long and vain.
func (a *analysis) totals() *spec.Refutation {
	for i, d := range a.p.Dimensions {
		var left int64
		for _, n := range a.p.AllNodes {
			if a.p.Nodes[n].MayBeOn {
				left = min(spec.Unlimited, left+a.p.HomeRoom[a.p.Slot(n)+i])
			} else {
				left -= a.p.HomeLoad(n, i)
			}
		}
		for _, v := range a.p.Changing {
			if a.p.VMs[v].Runs() {
				left -= d.After[v]
			}
		}
		if left < 0 {
			return Count(a.p)
		}
	}
	return nil
}

func (a *analysis) sums() *spec.Refutation {
	for i := range a.p.Sums {
		sum := &a.p.Sums[i]
		var least int64
		for _, w := range sum.Lits {
			if a.certain(w.Lit) {
				least += w.Weight
			}
		}
		if least > sum.Limit && sum.Guard == spec.True {
			return &spec.Refutation{Subject: sum.Owner, Claim: fmt.Sprintf("is exceeded by at least %d", least-sum.Limit)}
		}
	}
	return nil
}

// priceOnlineNodes charges for the fewest nodes that can hold the load, at the lowest fees.
func (a *analysis) priceOnlineNodes() {
	p := a.p
	var fees [spec.Ranks][]int64
	charged := make([]bool, len(p.Nodes))
	for _, fee := range p.Objective.Fees {
		atom := &p.Atoms[fee.Lit.Atom()]
		if atom.Kind == spec.Online && !fee.Lit.Negated() && p.Nodes[atom.Node].Free() && !charged[atom.Node] {
			fees[fee.Rank], charged[atom.Node] = append(fees[fee.Rank], fee.Weight), true
		}
	}
	if !slices.Contains(charged, true) {
		return
	}
	var needed, paying int
	for _, d := range p.Dimensions {
		load, rooms := totalLoad(p, d), []int64(nil)
		for n := range p.Nodes {
			if charged[n] {
				rooms = append(rooms, d.Final[n])
			} else if p.Nodes[n].MayBeOn {
				load = max(0, load-d.Final[n])
			}
		}
		slices.Sort(rooms)
		count := 0
		for ; load > 0 && count < len(rooms); count++ {
			load -= rooms[len(rooms)-1-count]
		}
		needed = max(needed, count)
	}
	for _, weights := range fees {
		paying += len(weights)
	}
	for rank, weights := range fees {
		slices.Sort(weights)
		// The nodes that pay on other ranks may be the ones that are online.
		for _, weight := range weights[:max(0, needed-(paying-len(weights)))] {
			a.Floor[rank] += weight
		}
	}
}

func totalLoad(p *spec.Problem, d *spec.Dimension) (load int64) {
	for v := range p.VMs {
		if p.VMs[v].Runs() {
			load += d.After[v]
		}
	}
	return load
}
