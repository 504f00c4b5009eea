package bound

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// timing prices the waits of forced migrations and the nodes that switch for
// sure, and refutes the time limits that they cannot meet.
func (a *analysis) timing() *spec.Refutation {
	p, t := a.p, a.newTraffic()
	var evacuations []job
	if t != nil {
		if refutation := t.overdue(); refutation != nil {
			return refutation
		}
		for _, j := range t.jobs {
			a.Floor[p.Objective.Ends] += int64(j.end) - int64(a.ends[j.vm])
			a.ends[j.vm] = int32(j.end)
		}
		evacuations = t.evacuations()
		a.Floor[p.Objective.Ends] += t.totalWait(t.jobs) + t.totalWait(evacuations)
	}
	for _, n := range p.AllNodes {
		power := &p.Nodes[n]
		if power.Default() == power.Online {
			continue
		}
		if i := slices.IndexFunc(p.Residents.Of(n), func(v spec.VM) bool { return p.VMs[v].Sleeps() }); i >= 0 {
			v := p.Residents.Of(n)[i]
			return spec.Refute([]spec.VM{v}, "%s sleeps on %s, which must then stay online", p.VMName(v), p.NodeName(n))
		}
		end := a.emptied(n)
		if len(evacuations) > 0 && p.VMs[evacuations[0].vm].Source == n {
			end, evacuations = evacuations[0].end, evacuations[1:]
		}
		end += int(power.Duration)
		if end > p.MaxEnd && !a.stopOvers {
			return spec.Refute(p.Residents.Of(n), "%s cannot %s in less than %d s", p.NodeName(n), switchName(power), end)
		}
		a.Floor[p.Objective.Ends] += int64(end)
	}
	return nil
}

func switchName(power *spec.Power) string {
	if power.Online {
		return "be emptied and shut down"
	}
	return "boot"
}

// emptied returns the time before which a node that shuts down cannot be empty, queues aside.
func (a *analysis) emptied(n spec.Node) (time int) {
	for _, v := range a.p.Residents.Of(n) {
		if t := &a.p.VMs[v]; t.Runs() {
			time = max(time, int(a.ends[v]))
		} else {
			time = max(time, int(t.Duration))
		}
	}
	return time
}

// evacuations returns a job for the migrations off each node that shuts down, in
// the order of the nodes. Its VM is any of them.
func (t *traffic) evacuations() (evacuations []job) {
	p := t.p
	bySource := spec.ListsOf(len(p.Nodes), func(add func(spec.Node, *job)) {
		for i := range t.jobs {
			add(p.VMs[t.jobs[i].vm].Source, &t.jobs[i])
		}
	})
	backlogs := make([]backlog, len(t.limits))
	for _, n := range p.AllNodes {
		jobs := bySource.Of(n)
		if len(jobs) == 0 || p.Nodes[n].MayBeOn {
			continue
		}
		whole := job{vm: jobs[0].vm, end: t.emptied(n)}
		for _, j := range jobs {
			for _, h := range j.holds {
				if backlogs[h.channel].count == 0 && t.limits[h.channel] > 0 {
					whole.holds = append(whole.holds, h)
				}
				backlogs[h.channel].add(entry{job: j, hold: h})
			}
		}
		for i, h := range whole.holds {
			b := &backlogs[h.channel]
			whole.holds[i].area, whole.end = b.area, max(whole.end, int(min(b.duration(t.limits[h.channel]), spec.Never)))
			*b = backlog{}
		}
		evacuations = append(evacuations, whole)
	}
	return evacuations
}

// overdue refutes a queue whose jobs that are due by some time cannot all be done by then.
func (t *traffic) overdue() *spec.Refutation {
	if !t.p.HasDeadlines() {
		return nil
	}
	queues := t.queues(t.jobs)
	for c, limit := range t.limits {
		queue := queues.Of(int32(c))
		slices.SortStableFunc(queue, func(a, b entry) int { return cmp.Compare(a.due, b.due) })
		var b backlog
		for i, e := range queue {
			b.add(e)
			last := i+1 == len(queue) || queue[i+1].due > e.due
			if time := b.duration(limit); last && i > 0 && time > int64(e.due) {
				return t.refuteQueue(queue[:i+1], time)
			}
		}
	}
	return nil
}

func (t *traffic) refuteQueue(queue []entry, time int64) *spec.Refutation {
	p := t.p
	vms := make([]spec.VM, len(queue))
	source, host := p.VMs[queue[0].vm].Source, p.FixedHost(queue[0].vm)
	for i, e := range queue {
		vms[i] = e.vm
		if p.VMs[e.vm].Source != source {
			source = spec.NoNode
		}
		if p.FixedHost(e.vm) != host {
			host = spec.NoNode
		}
	}
	which := "of " + p.VMNames(vms)
	if source != spec.NoNode {
		which = "from " + p.NodeName(source)
	} else if host != spec.NoNode {
		which = "to " + p.NodeName(host)
	}
	return spec.Refute(vms, "%d migrations %s cannot all run at once: they take at least %d s, and have %d s",
		len(vms), which, time, max(0, queue[len(queue)-1].due))
}
