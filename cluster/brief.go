package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// Brief is what a person needs besides a plan's actions in order to judge it.
type Brief struct {
	// Goal says what was asked in a few words, such as "Drain pve02". Terms has a
	// sentence for each of the job's options and limits.
	Goal  string
	Terms []string
	// States has the nodes that were not up, and Restarts the VMs that a move restarts.
	States   map[string]NodeState
	Restarts []string
	// Of the measures in the plan's origin, Bytes has the sizes, with the bytes in an amount
	// of 1. Steps has the usages of what is counted, with the amount that makes 1.
	Bytes, Steps map[string]int64
}

// Brief words what the plan's file says of it. The plan must have a Job.
func (p *Plan) Brief() Brief {
	b := Brief{States: p.seen.States, Restarts: p.seen.Restarts, Bytes: map[string]int64{}, Steps: map[string]int64{}}
	b.describeJob(p.Job)
	b.describeLimits(p.Limits)
	for _, r := range model.ViewsOf[*view.Resource](p.Origin) {
		if slices.Contains(p.seen.Sizes, strings.TrimPrefix(r.Name(), usagePrefix)) {
			b.Bytes[r.Name()] = MiB
		} else if r.Measured() && strings.HasPrefix(r.Name(), usagePrefix) {
			b.Steps[r.Name()] = usageSteps
		}
	}
	return b
}

func (b *Brief) add(format string, arguments ...any) {
	b.Terms = append(b.Terms, fmt.Sprintf(format, arguments...))
}

func (b *Brief) addIf(holds bool, format string, arguments ...any) {
	if holds {
		b.add(format, arguments...)
	}
}

func (b *Brief) describeJob(job Job) {
	const noFailover = "The loss of a node that is survived now need not be afterwards."
	switch job := job.(type) {
	case DrainJob:
		b.nameNodes("Drain", job.Nodes)
		b.addIf(job.Partial, "The VMs that cannot leave may stay.")
	case RestoreJob:
		b.Goal = "Take VMs back to the nodes that they left"
	case RepairJob:
		b.Goal = "Repair the cluster"
	case BalanceJob:
		b.describeBalance(job)
		b.addIf(job.NoFailover, noFailover)
	case ConsolidateJob:
		b.Goal = "Consolidate onto the fewest nodes"
		b.addIf(job.NoFailover, noFailover)
	case FailoverJob:
		b.Goal = "Survive the loss of any node"
		if job.By != "" {
			b.Goal = "Survive the loss of any " + job.By
		}
	case FitJob:
		vms := 0
		for _, room := range job.Room {
			vms += room
		}
		b.Goal = "Make room for " + count(vms, "new VM")
		b.add("Each has %d cpu and %s.", job.VM.CPU, RoundBytes(job.VM.Mem))
	case RollJob:
		b.nameNodes("Maintain", job.Nodes)
		b.Goal += " in turn"
		b.addIf(job.Parallel > 0, "A wave has at most %s.", count(job.Parallel, "node"))
		b.addIf(job.Parallel == AsManyAsFit, "A wave has as many nodes as fit.")
		b.addIf(job.By != "", "The nodes of a wave have the same %s.", job.By)
	case SolveJob:
		b.Goal = "Make every rule hold"
		b.addIf(job.Offline != nil, "Empty and shut down %s.", strings.Join(job.Offline, ", "))
	}
}

// nameNodes keeps the goal short, and lists a long selection among the terms.
func (b *Brief) nameNodes(verb string, nodes Selection) {
	const most = 4
	all := strings.Join(nodes, ", ")
	if b.Goal = verb + " " + all; len(nodes) > most {
		b.Goal = fmt.Sprintf("%s %s and %d more", verb, strings.Join(nodes[:2], ", "), len(nodes)-2)
		b.add("They are %s.", all)
	}
}

func (b *Brief) describeBalance(job BalanceJob) {
	b.Goal = "Balance the load"
	var measures []string
	for _, m := range job.By {
		measures = append(measures, m.Name)
		b.addIf(m.Weight != 0 && m.Weight != 1, "The weight of %s is %g.", m.Name, m.Weight)
	}
	if measures != nil {
		b.Goal += " of " + strings.Join(measures, ", ")
	}
	tolerance := DefaultTolerance
	if job.Tolerance != nil {
		tolerance = *job.Tolerance
	}
	b.add("Bring each node within %.3g points of the mean.", 100*tolerance)
	b.addIf(job.Above > 0, "Act only if a node is above %.3g%%.", 100*job.Above)
}

func (b *Brief) describeLimits(l Limits) {
	if l.MaxMoves != nil {
		b.add("There may be at most %s.", count(int(*l.MaxMoves), "move"))
	}
	b.addIf(l.PerNode != 0, "At most %s at once may touch a node.", count(int(l.PerNode), "migration"))
	b.addIf(l.MaxEnd != 0, "Every action must end within %d s.", l.MaxEnd)
	b.addIf(l.StopOvers, "A VM may wait on a spare node.")
	b.addIf(l.Scripts != nil, "The constraints of %s count as rules.", strings.Join(l.Scripts, ", "))
}

// restartedBy returns the names of the VMs that a plan restarts by moving them.
func (p *problem) restartedBy(made *plan.Plan) (names []string) {
	for _, a := range made.Actions {
		if a.Kind == plan.MigrateVM && p.cluster.instance == nil && p.vm(a.VM).Restarts {
			names = append(names, p.vm(a.VM).Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sizes returns the resources that the model has in MiB.
func (p *problem) sizes() (names []string) {
	for _, resource := range p.measures() {
		if p.cluster.inBytes(resource) {
			names = append(names, resource)
		}
	}
	return names
}
