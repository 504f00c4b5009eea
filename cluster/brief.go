package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/english"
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
	// States has the nodes that were not up, and Moves the VMs whose migration has a burden.
	States map[string]NodeState
	Moves  map[string]Burden
	// Of the measures in the plan's origin, Bytes has the sizes, with the bytes in an amount
	// of 1. Steps has the usages of what is counted, with the amount that makes 1.
	Bytes, Steps map[string]int64
}

// Burden is what the migration of a VM takes besides a copy of its memory. Its fields are those of [VM].
type Burden struct {
	Restarts  bool  `json:"restarts,omitzero"`
	LocalDisk int64 `json:"localDisk,omitzero"`
}

// Brief words what the plan's file says of it. The plan must have a Job.
func (p *Plan) Brief() Brief {
	b := Brief{States: p.seen.States, Moves: p.seen.Moves, Bytes: map[string]int64{}, Steps: map[string]int64{}}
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
		b.describeDrain(job)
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
		b.Goal = "Make room for " + english.Count(vms, "new VM")
		b.add("Each has %d cpu and %s.", job.VM.CPU, RoundBytes(job.VM.Mem))
	case RollJob:
		b.Goal = "Maintain " + english.Count(len(job.Nodes), "node") + " in turn" // a plan's job names each
		b.addIf(job.Parallel > 0, "A wave has at most %s.", english.Count(job.Parallel, "node"))
		b.addIf(job.Parallel == AsManyAsFit, "A wave has as many nodes as fit.")
		b.addIf(job.By != "", "The nodes of a wave have the same %s.", job.By)
	case SolveJob:
		b.Goal = "Make every rule hold"
		b.addIf(job.Offline != nil, "Empty and shut down %s.", strings.Join(job.Offline, ", "))
	}
}

// describeDrain keeps the goal short, and lists a long selection among the terms.
func (b *Brief) describeDrain(job DrainJob) {
	all := strings.Join(job.Nodes, ", ")
	if b.Goal = "Drain " + all; len(job.Nodes) > 4 {
		b.Goal = fmt.Sprintf("Drain %s and %d more", strings.Join(job.Nodes[:2], ", "), len(job.Nodes)-2)
		b.add("They are %s.", all)
	}
	b.addIf(job.Partial, "The VMs that cannot leave may stay.")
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
		b.add("There may be at most %s.", english.Count(int(*l.MaxMoves), "move"))
	}
	b.addIf(l.PerNode != 0, "At most %s at once may touch a node.", english.Count(int(l.PerNode), "migration"))
	b.addIf(l.MaxEnd != 0, "Every action must end within %d s.", l.MaxEnd)
	b.addIf(l.StopOvers, "A VM may wait on a spare node.")
	b.addIf(l.Scripts != nil, "The constraints of %s count as rules.", strings.Join(l.Scripts, ", "))
}

// burdens returns those of a plan's migrations, by the name of the VM.
func (p *problem) burdens(made *plan.Plan) map[string]Burden {
	burdens := map[string]Burden{}
	for _, a := range made.Actions {
		if a.Kind != plan.MigrateVM || p.cluster.instance != nil {
			continue
		}
		if vm := p.vm(a.VM); vm.Restarts || vm.LocalDisk > 0 {
			burdens[vm.Name] = Burden{vm.Restarts, vm.LocalDisk}
		}
	}
	return burdens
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
