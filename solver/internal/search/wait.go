package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

const (
	// waitNodes is how many nodes the estimate of a wait visits, following VMs that wait in turn.
	waitNodes = 8
	// deadlockPrice is paid for an arrival that seems to wait for itself. The
	// estimate can be wrong, so it is a price and not a ban.
	deadlockPrice = 24.0
)

// journey returns how the VM would get to n, and the energy of the delays that
// it would suffer and cause. It spares the costly estimates once budget is spent.
func (s *State) journey(q *quest, n spec.Node, budget float64) (at spot, delay float64, ok bool) {
	p, v := s.p, q.vm
	way, err := s.ways.Quickest(v, n)
	if err != nil {
		return at, 0, false
	}
	var wait float64
	s.visits = waitNodes
	if len(s.ways.Loads) > 0 {
		s.steps += 4
		wait = s.queueing()
		if other, possible := p.Copy(v); possible && float64(other.Time()) < float64(way.Time())+wait && p.Objective.MoveTime == 0 {
			way, wait = other, 0
		}
	}
	if power := &p.Nodes[n]; !power.Online {
		wait = max(wait, float64(power.Duration))
	}
	endWorth := s.worth[p.Objective.Ends]
	if s.lacks(n, q.sizes) {
		wait = max(wait, 1)
		if times(way.Time(), s.moveWorth)+times(wait, endWorth) < budget {
			wait = max(wait, s.clearance(v, n, q.sizes))
		}
	}
	wait = max(wait, s.rivalsLeave(v, n)) - float64(way.Lead)
	at = spot{node: n, via: spec.NoNode, way: way}
	if math.IsInf(wait, 1) {
		return at, deadlockPrice, true
	}
	wait = max(0, wait)
	if t := &p.VMs[v]; t.Keeps() && s.congested(t.Source) {
		wait = 2*wait + float64(way.Time()) // another VM waits for this one's room
	}
	return at, wait * endWorth, true
}

// queueing estimates the delay that the migration last asked for meets on its channels.
func (s *State) queueing() (wait float64) {
	for _, load := range s.ways.Loads {
		t, channel := s.traffic[load.Channel], s.ways.Channels[load.Channel]
		if t.amount+load.Amount > channel.Limit && channel.Guard.Holds(s.truth) {
			wait += float64(t.time) / float64(max(1, channel.Limit))
		}
	}
	return wait
}

// lacks reports whether a VM of these sizes must wait for room on n.
func (s *State) lacks(n spec.Node, sizes []int64) bool {
	slot := s.p.Slot(n)
	for d, size := range sizes {
		if size > 0 && size > s.spare[slot+d] {
			return true
		}
	}
	return false
}

// congested reports whether some arrival on n must wait for room.
func (s *State) congested(n spec.Node) bool {
	slot := s.p.Slot(n)
	return len(s.arrivals[n]) > 0 && slices.ContainsFunc(s.spare[slot:slot+len(s.perUnit)], func(spare int64) bool { return spare < 0 })
}

// A leaver is a VM that leaves a node, and when.
type leaver struct {
	vm  spec.VM
	end float64
}

// clearance estimates when n has room for all its arrivals and for sizes more,
// which may be nil. It is infinite if that takes the lifted VM to have left its own host.
func (s *State) clearance(lifted spec.VM, n spec.Node, sizes []int64) float64 {
	first := len(s.leavers)
	s.visits--
	s.waitingOn = append(s.waitingOn, n)
	for _, v := range s.p.Residents.Of(n) {
		if s.p.VMs[v].Ran() && !s.stays(v) {
			end := s.departure(lifted, v)
			s.leavers = append(s.leavers, leaver{v, end})
		}
	}
	leavers := s.leavers[first:]
	s.steps += 2 + 2*len(leavers)
	slices.SortFunc(leavers, func(a, b leaver) int { return cmp.Compare(a.end, b.end) })
	var time float64
	slot := s.p.Slot(n)
	for i, d := range s.p.Dimensions {
		need := -s.spare[slot+i]
		if sizes != nil {
			if need += sizes[i]; sizes[i] == 0 {
				continue
			}
		}
		var last float64
		for j := 0; j < len(leavers) && need > 0; j++ {
			need, last = need-d.Before[leavers[j].vm], leavers[j].end
		}
		if need > 0 {
			last = max(last, s.moveTime) // a VM has yet to be chosen to leave
		}
		time = max(time, last)
	}
	s.leavers, s.waitingOn = s.leavers[:first], s.waitingOn[:len(s.waitingOn)-1]
	return time
}

// departure estimates when v has left its source.
func (s *State) departure(lifted, v spec.VM) float64 {
	at := s.spotOf(v)
	switch {
	case v == lifted:
		return math.Inf(1)
	case at.node == spec.NoNode:
		return float64(s.p.VMs[v].Duration)
	case !s.congested(at.node):
		return float64(at.way.Time())
	case slices.Contains(s.waitingOn, at.node):
		return math.Inf(1)
	case s.visits <= 0:
		return float64(at.way.Time()) + s.moveTime
	default:
		return float64(at.way.Time()) + s.clearance(lifted, at.node, nil)
	}
}

// rivalsLeave estimates when the VMs that v may never meet have left n.
func (s *State) rivalsLeave(v spec.VM, n spec.Node) (time float64) {
	p := s.p
	if int(s.guests[n])-len(s.arrivals[n]) == len(p.Residents.Of(n)) {
		return 0 // nothing leaves n
	}
	for _, m := range p.ApartsOf.Of(v) {
		a := &p.Aparts[m.Term]
		if !a.Continuous || a.Zones != nil || a.Max != 1 || !a.Guard.Holds(s.truth) {
			continue
		}
		for _, resident := range p.Residents.Of(n) {
			if !p.VMs[resident].Ran() || s.stays(resident) || resident == v {
				continue
			}
			if class, counts := p.ClassOf(resident, m.Term); !counts || class == m.Class {
				continue
			}
			if p.VMs[v].Ran() && s.host[resident] == p.VMs[v].Source {
				return math.Inf(1)
			}
			time = max(time, s.departure(v, resident))
		}
	}
	return time
}
