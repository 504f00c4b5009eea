package eval

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// waits estimates what only a schedule can tell: how long an arrival waits for
// room, for a link or for a VM that it may not meet.
type waits struct {
	// spare is, by Slot, what each node would have left at time 0 if every arrival started then.
	spare    []int64
	arrivals []int32 // by node
	traffic  []traffic

	leavers []leaver
	path    []spec.Node // the nodes whose room the estimate under way waits for
	visits  int         // left to it
}

// traffic is what the movers put on a channel.
type traffic struct{ amount, time int64 }

// A leaver is a VM that leaves a node, and when.
type leaver struct {
	vm  spec.VM
	end float64
}

// waitVisits is how many nodes an estimate visits, following VMs that wait in turn.
const waitVisits = 8

func newWaits(p *spec.Problem, ways *spec.Ways) waits {
	return waits{
		spare: slices.Clone(p.StartRoom), arrivals: make([]int32, len(p.Nodes)), traffic: make([]traffic, len(ways.Channels)),
	}
}

func (a *Assignment) spareOn(n spec.Node) []int64 { return a.spare[int(n)*a.width:][:a.width] }

func (a *Assignment) countTraffic(v spec.VM, at Spot, sign int64) {
	spare, t := a.spareOn(at.Node), &a.p.VMs[v]
	if at == a.Home(v) {
		// One that stays shrinks at once.
		for i, d := range a.p.Dimensions {
			spare[i] += sign * (d.Before[v] - d.Kept(v))
		}
		return
	}
	a.arrivals[at.Node] += int32(sign)
	for d, size := range a.Sizes(v) {
		spare[d] -= sign * size
	}
	if len(a.traffic) > 0 && t.Keeps() && at.Via == spec.NoNode && !at.Way.Copies() {
		_, _ = a.ways.Migration(v, t.Source, at.Node) // for its loads: the spot was found possible
		a.Work += 6 + len(a.ways.Loads)
		for _, load := range a.ways.Loads {
			a.traffic[load.Channel].amount += sign * load.Amount
			a.traffic[load.Channel].time += sign * load.Amount * int64(at.Way.Length)
		}
	}
}

// Arrival is an estimate of how an unplaced VM would get to a node.
type Arrival struct {
	Way spec.Way
	// Queue is the seconds that it would wait for channels, and Wait those that it would
	// wait for anything. Wait is infinite if it seems to wait for itself.
	Queue, Wait float64
	// LongestQueue is the part of Queue that is spent at one channel.
	LongestQueue float64
}

// Arrive estimates the arrival of v on n, which is not its home. It reports false if
// there is no way there. It spares the costly part if the arrival takes longer than
// enough seconds even without it.
func (a *Assignment) Arrive(v spec.VM, n spec.Node, enough float64) (arrival Arrival, possible bool) {
	way, err := a.ways.Quickest(v, n)
	if err != nil {
		return arrival, false
	}
	arrival.Way = way
	if len(a.ways.Loads) > 0 {
		arrival.Queue, arrival.LongestQueue = a.queueing()
		other, copies := a.p.Copy(v)
		if copies && a.p.Objective.MoveTime == 0 && float64(other.Time()) < float64(way.Time())+arrival.Queue {
			arrival = Arrival{Way: other}
		}
	}
	wait := arrival.Queue
	if node := &a.p.Nodes[n]; !node.Online {
		wait = max(wait, float64(node.Duration))
	}
	a.visits = waitVisits
	if sizes := a.Sizes(v); a.MustWait(n, sizes) {
		wait = max(wait, 1)
		if float64(arrival.Way.Time())+wait < enough {
			wait = max(wait, a.clearance(v, n, sizes))
		}
	}
	arrival.Wait = max(0, max(wait, a.blockersLeave(v, n))-float64(arrival.Way.Lead))
	return arrival, true
}

// queueing estimates the delay that the migration last asked for meets on its channels, and on the worst.
func (a *Assignment) queueing() (wait, longest float64) {
	a.Work += 6 + len(a.ways.Loads)
	for _, load := range a.ways.Loads {
		t, channel := a.traffic[load.Channel], a.ways.Channels[load.Channel]
		if t.amount+load.Amount > channel.Limit && channel.Guard.Holds(a.truth) {
			queue := float64(t.time) / float64(max(1, channel.Limit))
			wait, longest = wait+queue, max(longest, queue)
		}
	}
	return wait, longest
}

// MustWait reports whether a VM of these sizes must wait for room on n.
func (a *Assignment) MustWait(n spec.Node, sizes []int64) bool {
	for d, spare := range a.spareOn(n) {
		if sizes[d] > 0 && sizes[d] > spare {
			return true
		}
	}
	return false
}

// Congested reports whether some arrival on n must wait for room.
func (a *Assignment) Congested(n spec.Node) bool {
	return a.arrivals[n] > 0 && slices.ContainsFunc(a.spareOn(n), func(spare int64) bool { return spare < 0 })
}

// clearance estimates when n has room for all its arrivals and for sizes more,
// which may be nil. It is infinite if that takes the unplaced VM to have left its own host.
func (a *Assignment) clearance(unplaced spec.VM, n spec.Node, sizes []int64) (time float64) {
	first := len(a.leavers)
	a.visits--
	a.path = append(a.path, n)
	for _, v := range a.p.Residents.Of(n) {
		if a.p.VMs[v].Ran() && !a.Stays(v) {
			end := a.departure(unplaced, v)
			a.leavers = append(a.leavers, leaver{v, end})
		}
	}
	leavers := a.leavers[first:]
	a.Work += 2 + 2*len(leavers) + len(a.p.Residents.Of(n))/4 + a.width/2
	slices.SortFunc(leavers, func(x, y leaver) int { return cmp.Compare(x.end, y.end) })
	for i, spare := range a.spareOn(n) {
		need := -spare
		if sizes != nil {
			if sizes[i] == 0 {
				continue
			}
			need += sizes[i]
		}
		var last float64
		for j := 0; j < len(leavers) && need > 0; j++ {
			need, last = need-a.p.Dimensions[i].Before[leavers[j].vm], leavers[j].end
		}
		if need > 0 {
			last = max(last, a.MoveTime) // a VM has yet to be chosen to leave
		}
		time = max(time, last)
	}
	a.leavers, a.path = a.leavers[:first], a.path[:len(a.path)-1]
	return time
}

// departure estimates when v has left its source.
func (a *Assignment) departure(unplaced, v spec.VM) float64 {
	at := a.Spot(v)
	switch {
	case v == unplaced:
		return math.Inf(1)
	case at.Node == spec.NoNode:
		return float64(a.p.VMs[v].Duration)
	case !a.Congested(at.Node):
		return float64(at.Way.Time())
	case slices.Contains(a.path, at.Node):
		return math.Inf(1)
	case a.visits <= 0:
		return float64(at.Way.Time()) + a.MoveTime
	default:
		return float64(at.Way.Time()) + a.clearance(unplaced, at.Node, nil)
	}
}

// blockersLeave estimates when the VMs that v may never meet have left n.
func (a *Assignment) blockersLeave(v spec.VM, n spec.Node) (time float64) {
	residents := a.p.Residents.Of(n)
	if len(a.blockers) == 0 || int(a.occupants[n]-a.arrivals[n]) == len(residents) {
		return 0 // nothing leaves n
	}
	a.Work += len(residents) / 4
	for _, resident := range residents {
		if a.Stays(resident) || resident == v || !a.p.VMs[resident].Ran() {
			continue
		}
		if !slices.ContainsFunc(a.blockers, func(e blocker) bool { return e.Blocks(resident, v) }) {
			continue
		}
		if t := &a.p.VMs[v]; t.Ran() && a.host[resident] == t.Source {
			return math.Inf(1)
		}
		time = max(time, a.departure(v, resident))
	}
	return time
}
