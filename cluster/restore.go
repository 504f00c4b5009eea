package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
)

// RestoreJob asks for the moves of an earlier plan to be undone.
type RestoreJob struct{}

// Name implements Job.
func (RestoreJob) Name() string { return "restore" }

// Restore takes the VMs that an earlier plan moved back to the nodes that they left,
// as far as rules and room allow. No other VM moves. Where not all can go back, the
// wishes choose which do.
func Restore(ctx context.Context, c *Cluster, earlier *Plan, o Options) (*Result, error) {
	ctx = grace.Share(ctx)
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	homes, gone := p.homes(earlier)
	p.keepOn()
	p.keepWishes()
	p.Objective = p.wishesThenFewest()
	weight := p.aboveWishes()
	fences := !p.StopOvers && !slices.ContainsFunc(p.Constraints, isFailover) // which would bind a stop-over or a restart too
	var returning []model.VM
	for vm, at := range p.Model.VMs() {
		home, moved := homes.Get(vm)
		if host, _ := p.start.Host(vm); moved && host != home {
			returning = append(returning, vm)
		}
		switch name := p.vm(vm).Name; {
		case at.State != model.Running || p.vm(vm).MovingTo != "":
		case !moved || home == at.Host:
			p.hold(vm, "only the VMs of the earlier plan move")
		default:
			if fences {
				p.add(constraint.Fence(vm, at.Host, home), name+" goes back or stays")
			}
			p.add(constraint.Soft(weight, constraint.Fence(vm, home)), "returns to where it was")
		}
	}
	result, err := p.solve(ctx, RestoreJob{})
	if err != nil {
		return nil, err
	}
	moved := solver.HostsAfter(result.Plan.Plan)
	left := slices.DeleteFunc(returning, func(vm model.VM) bool {
		host, moves := moved[vm]
		return moves && host == homes.At(vm)
	})
	stuck, err := p.stuck(ctx, result.Plan.Plan, left, func(vm model.VM, n model.Node) bool { return n == homes.At(vm) })
	result.Unresolved = slices.Concat(sentences(stuck, "cannot go back from "), gone, result.Unresolved)
	return result, err
}

// homes returns where each VM that runs was before a plan moved it, and a sentence for each other.
func (p *problem) homes(earlier *Plan) (homes model.Table[model.VM, model.Node], gone []string) {
	seen := map[string]bool{}
	for _, a := range earlier.Named(p.cluster) {
		if a.Action != Migrate || seen[a.VM] {
			continue
		}
		seen[a.VM] = true
		vm, hasVM := p.vms.find(a.VM)
		home, hasHome := p.nodes.find(a.From)
		switch {
		case !hasVM || earlier.replaced(p.vm(vm)):
			gone = append(gone, a.VM+" is no longer in the cluster")
		case p.Model.State(vm) != model.Running:
			gone = append(gone, a.VM+" does not run, and is left alone")
		case !hasHome:
			gone = append(gone, fmt.Sprintf("%s cannot go back: %s is no longer in the cluster", a.VM, a.From))
		default:
			homes.Set(vm, home)
		}
	}
	return homes, gone
}

func (RestoreJob) promise(_ context.Context, p *problem) error {
	p.keepOn()
	return nil
}
