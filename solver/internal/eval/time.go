package eval

import "github.com/reseat-go/reseat/solver/internal/spec"

// timeDelta adds what a VM's own task costs if it need not wait.
func (a *Assignment) timeDelta(v spec.VM, at Spot, d *Delta) {
	o, time := &a.p.Objective, int64(at.Way.Time())
	d.Cost[o.Ends] += time
	if o.MoveTime != 0 && a.p.VMs[v].Keeps() {
		d.Cost[o.MoveTime] += time
	}
	if at.Via != spec.NoNode {
		d.Cost[spec.StopOvers]++
	}
}

func (a *Assignment) measureTime() {
	p, d := a.p, a.delta.reset()
	for i, v := range a.movers.list {
		a.timeDelta(v, a.spots[i], d)
	}
	for _, v := range p.Changing {
		if !p.VMs[v].Runs() {
			d.Cost[p.Objective.Ends] += int64(p.VMs[v].Duration)
		}
	}
	for _, n := range p.AllNodes {
		switches := a.Online(n) != p.Nodes[n].Online
		a.switched.set(n, switches)
		if switches {
			d.Cost[p.Objective.Ends] += int64(p.Nodes[n].Duration)
		}
	}
	a.book(d, 1)
}
