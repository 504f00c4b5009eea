package bound

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A job is a forced migration, or the emptying of a node, as it waits in queues.
// All its figures are the least over the destinations that it may have.
type job struct {
	vm spec.VM
	// end is its earliest with no queue, and due its latest.
	length, end, due int
	holds            []hold
}

// A hold is what a job takes of a channel wherever it goes: an amount while it
// lasts, and an area, the amount times the length, in all.
type hold struct {
	channel      int32
	amount, area int64
}

// widestChannel is the largest limit that is counted. It keeps areas from overflowing.
const widestChannel = 1 << 32

// traffic is the forced migrations, and the channels that they share: those of
// the carriers, then one for each Cumulative, then the pooled one.
type traffic struct {
	*analysis
	jobs   []job
	limits []int64 // by channel; 0 for one that is not counted
	// pooled is the channel that stands for all those among which jobs have a
	// choice, such as those of their destinations.
	pooled   int32
	optional []bool // by channel

	// The route last tried is number route, and holds amounts[c] of each c with heldBy[c] == route.
	route   int
	heldBy  []int
	amounts []int64

	scratch columns
}

// newTraffic returns nil if nothing makes migrations queue.
func (a *analysis) newTraffic() *traffic {
	p := a.p
	if len(a.Forced) == 0 || len(a.ways.Channels)+len(p.Cumulatives) == 0 {
		return nil
	}
	t := &traffic{analysis: a}
	for _, c := range a.ways.Channels {
		t.addChannel(c.Limit, c.Guard == spec.True)
	}
	t.optional, t.heldBy, t.amounts = make([]bool, len(t.limits)), make([]int, len(t.limits)), make([]int64, len(t.limits))
	uses := t.addCumulatives()
	t.pooled = int32(len(t.limits))

	// A VM that can be copied need not queue.
	migrants := slices.DeleteFunc(slices.Clone(a.Forced), func(v spec.VM) bool { return p.VMs[v].Methods != spec.Migrate })
	t.jobs = make([]job, 0, len(migrants))
	var routes int
	for _, v := range migrants {
		routes += len(p.Candidates(v))
	}
	affordable := routes <= a.routes || a.persistent
	for _, v := range migrants {
		everyRoute := a.routes > 0 && len(p.Carriers) > 0 && (affordable || len(p.Candidates(v)) <= fewHosts)
		if j, possible := t.newJob(v, everyRoute); possible {
			for _, use := range uses[v] {
				j.holds = append(j.holds, hold{use.Channel, use.Amount, use.Amount * int64(j.length)})
			}
			t.jobs = append(t.jobs, j)
		}
	}
	var pool int64
	for c, optional := range t.optional {
		if optional {
			pool += t.limits[c]
		}
	}
	t.addChannel(pool, true)
	return t
}

func (t *traffic) addChannel(limit int64, binds bool) {
	if !binds || limit < 0 || limit > widestChannel {
		limit = 0
	}
	t.limits = append(t.limits, limit)
}

// addCumulatives makes a channel of each Cumulative whose users give back what they take.
func (t *traffic) addCumulatives() map[spec.VM][]spec.Load {
	uses := map[spec.VM][]spec.Load{}
	for _, c := range t.p.Cumulatives {
		channel := int32(len(t.limits))
		freesMore := slices.ContainsFunc(c.Uses, func(u spec.Use) bool { return u.Lower > u.Raise })
		t.addChannel(c.Limit-c.Initial, c.Guard == spec.True && !freesMore)
		for _, use := range c.Uses {
			if use.VM != spec.NoVM && use.Raise > 0 && use.Raise <= t.limits[channel] {
				uses[use.VM] = append(uses[use.VM], spec.Load{Channel: channel, Amount: use.Raise})
			}
		}
	}
	return uses
}

// mayGoTo reports whether v's first migration may take it to n.
func (t *traffic) mayGoTo(v spec.VM, n spec.Node) bool {
	if t.stopOvers {
		return n != t.p.VMs[v].Source && t.p.Admits(v, n)
	}
	return n != t.p.VMs[v].Source && t.p.Allows(v, n) && t.canHold(v, n)
}

// newJob finds what a VM's migration holds. Unless it tries every route, it knows
// only the channels that their carriers tie to the source.
func (t *traffic) newJob(v spec.VM, everyRoute bool) (j job, possible bool) {
	p, source := t.p, t.p.VMs[v].Source
	j = job{vm: v, length: spec.Never}
	longest, fewest := 0, len(t.limits)
	pooled := hold{t.pooled, spec.Unlimited, spec.Unlimited}
	for k, n := range p.Candidates(v) {
		t.routes--
		if !everyRoute && (possible || t.routes < 0 && k >= lastLooks) {
			break
		}
		if !t.mayGoTo(v, n) {
			continue
		}
		way, err := t.ways.Migration(v, source, n)
		if err != nil {
			continue
		}
		loads := t.noteRoute(everyRoute)
		if !possible {
			j.holds = make([]hold, 0, len(loads)+1)
			for _, load := range loads {
				j.holds = append(j.holds, hold{load.Channel, spec.Unlimited, spec.Unlimited})
			}
		}
		j.holds = t.keepCommon(j.holds, way.Length)
		for _, load := range loads {
			pooled.lower(load.Amount, way.Length)
		}
		t.markOptional(loads, j.holds)
		j.length, longest, fewest, possible = min(j.length, way.Length), max(longest, way.Length), min(fewest, len(loads)), true
	}
	if !everyRoute && t.ways.Timed {
		j.length, longest = unknownMove().time, spec.Never
		for i := range j.holds {
			j.holds[i].lower(j.holds[i].amount, j.length)
		}
	}
	if fewest > len(j.holds) {
		j.holds = append(j.holds, pooled)
	}
	j.end, j.due = max(j.length, int(t.ends[v])), min(p.LatestEnd(v), p.LatestStart(v)+longest)
	if power := &p.Nodes[source]; !power.MayBeOn && p.MaxEnd != spec.Never {
		j.due = min(j.due, p.MaxEnd-int(power.Duration))
	}
	return j, possible
}

func (h *hold) lower(amount int64, length int) {
	h.amount, h.area = min(h.amount, amount), min(h.area, amount*int64(length))
}

// noteRoute returns the loads that count of the migration last asked for, each channel once.
func (t *traffic) noteRoute(all bool) []spec.Load {
	t.route++
	t.routes -= len(t.ways.Loads) / loadsPerLook
	return slices.DeleteFunc(t.ways.Loads, func(load spec.Load) bool {
		c := load.Channel
		if t.limits[c] == 0 || load.Amount == 0 || t.heldBy[c] == t.route || !all && !load.AtSource {
			return true
		}
		t.heldBy[c], t.amounts[c] = t.route, load.Amount
		return false
	})
}

// keepCommon returns the holds that the route last tried has too.
func (t *traffic) keepCommon(holds []hold, length int) []hold {
	kept := holds[:0]
	for _, h := range holds {
		if t.heldBy[h.channel] == t.route {
			h.lower(t.amounts[h.channel], length)
			kept = append(kept, h)
		} else {
			t.optional[h.channel] = true
		}
	}
	return kept
}

// markOptional marks the channels of the route last tried that are not among the holds.
func (t *traffic) markOptional(loads []spec.Load, holds []hold) {
	for _, h := range holds {
		t.heldBy[h.channel] = 0
	}
	for _, load := range loads {
		t.optional[load.Channel] = t.optional[load.Channel] || t.heldBy[load.Channel] == t.route
	}
}
