package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// Report is how a cluster stands.
type Report struct {
	Nodes []NodeStatus `json:"nodes"`
	// Broken has a sentence for each fault: a VM that is down, an overload, a broken rule or wish.
	Broken   []string   `json:"broken"`
	Failover Resilience `json:"failover"`
	// Notes and Measures are as in [Result].
	Notes    []string `json:"notes"`
	Measures []string `json:"-"`
}

// NodeStatus is how a node stands. A VM that is migrating counts where it is going.
type NodeStatus struct {
	Name  string    `json:"name"`
	State NodeState `json:"state"`
	// VMs is how many run on it.
	VMs int `json:"vms"`
	// Load is, for each resource that it has, what is allocated over what it holds.
	// Under "usage.cpu" and the like, it is what is used over its capacity less the reserve.
	Load map[string]float64 `json:"load"`
}

// Status reports on a cluster.
func Status(ctx context.Context, c *Cluster, o Options) (*Report, error) {
	ctx = grace.Share(ctx)
	p, err := readProblem(c, o)
	if err != nil {
		return nil, err
	}
	measures := p.measures()
	for _, resource := range c.resourceNames() {
		if c.hasUsage(resource) {
			measures = append(measures, usagePrefix+resource)
			if err := p.attachMeasure(usagePrefix + resource); err != nil {
				return nil, err
			}
		}
	}
	resilience, err := p.resilience(ctx)
	return &Report{Nodes: p.statuses(p.start), Broken: p.faults(ctx, p.start), Failover: resilience, Notes: p.notes, Measures: measures}, err
}

// statuses returns how a plan leaves each node.
func (p *problem) statuses(t *plan.Timeline) []NodeStatus {
	measures := model.ViewsOf[*view.Resource](p.Model)
	statuses := make([]NodeStatus, len(p.cluster.Nodes))
	used := make([]int64, len(measures))
	for i, node := range p.cluster.Nodes {
		n := p.nodes.id(i)
		s := NodeStatus{Name: node.Name, State: node.State, Load: make(map[string]float64, len(measures))}
		if online := t.Online(n); online && !node.State.Online() {
			s.State = Up
		} else if !online && node.State.Online() {
			s.State = Standby
		}
		clear(used)
		for stay := range t.StaysOn(n) {
			if stay.Until == plan.Forever {
				s.VMs++
				for k, r := range measures {
					used[k] += r.Consumption(stay.VM)
				}
			}
		}
		for k, r := range measures {
			holds := max(r.Capacity(n), t.Capacity(r.Name(), n)) // the timeline knows of overbooking
			if holds > 0 || used[k] > 0 && node.State != Unreachable {
				s.Load[r.Name()] = float64(used[k]) / float64(max(holds, 1))
			}
		}
		statuses[i] = s
	}
	return statuses
}

// faults has a sentence for each thing that a plan leaves wrong.
func (p *problem) faults(ctx context.Context, t *plan.Timeline) []string {
	return slices.Concat(p.downVMs(t), p.nodeFaults(t), p.brokenRules(ctx, t))
}

func (p *problem) downVMs(t *plan.Timeline) (faults []string) {
	for _, id := range p.toStart() {
		if _, runs := t.Host(id); !runs {
			faults = append(faults, p.whyDown(id))
		}
	}
	return faults
}

// toStart returns the VMs that should run and do not.
func (p *problem) toStart() (vms []model.VM) {
	for i := range p.cluster.VMs {
		if id := p.vms.id(i); p.cluster.VMs[i].State != Stopped && p.Model.State(id) != model.Running {
			vms = append(vms, id)
		}
	}
	return vms
}

func (p *problem) whyDown(id model.VM) string {
	vm := p.vm(id)
	if vm.State == Pending {
		return vm.Name + " is pending"
	}
	return fmt.Sprintf("%s is down, since %s has failed", vm.Name, vm.Node)
}

func (p *problem) nodeFaults(t *plan.Timeline) (faults []string) {
	for i, node := range p.cluster.Nodes {
		n := p.nodes.id(i)
		if node.State == Unreachable {
			faults = append(faults, p.stateOf(n))
			continue
		}
		for _, r := range p.resources {
			if used, holds := t.Load(r.Name(), n).Final(), t.Capacity(r.Name(), n); used > holds {
				faults = append(faults, fmt.Sprintf("%s is overloaded: its VMs have %s, and it holds %s",
					node.Name, p.amount(r.Name(), used), p.amount(r.Name(), holds)))
			}
		}
		if node.State != Maintenance {
			continue
		}
		if left := guests(t, n); left != nil {
			faults = append(faults, fmt.Sprintf("%s, and runs %s", p.stateOf(n), constraint.ListVMs(p.Model, left)))
		}
	}
	return faults
}

// guests returns the VMs that a plan leaves running on a node, in order.
func guests(t *plan.Timeline, n model.Node) (vms []model.VM) {
	for stay := range t.StaysOn(n) {
		if stay.Until == plan.Forever {
			vms = append(vms, stay.VM)
		}
	}
	slices.Sort(vms)
	return vms
}

// brokenRules has one sentence for a rule, however many of its clauses are broken.
func (p *problem) brokenRules(ctx context.Context, t *plan.Timeline) (faults []string) {
	ctx, release := grace.After(ctx)
	defer release()
	for next := 0; next < len(p.clauses); {
		var cause error
		rule, more := p.clauses[next].rule, -1
		for ; next < len(p.clauses) && p.clauses[next].rule == rule; next++ {
			c := p.clauses[next]
			err := failover.Check(ctx, c.Constraint, t)
			if err != nil && !isFailover(c.Constraint) { // which is about the end already
				err = c.atEnd().Check(t)
			}
			if err != nil {
				more++
				if cause == nil {
					cause = cmp.Or(p.crowdedZone(c, t), p.exceededLimit(c, t), p.fatalLoss(ctx, c, t), err)
				}
			}
		}
		if unfinished(cause) {
			faults = append(faults, fmt.Sprintf("%v may be broken: %v", source{rule: rule}, cause))
			continue
		} else if cause == nil {
			continue
		}
		// The sentence is about one instant, so it need not say which.
		text := fmt.Sprintf("%v is broken: %s", source{rule: rule}, p.withUnit(strings.ReplaceAll(cause.Error(), " "+constraint.When(plan.Forever), "")))
		if more > 0 {
			text += fmt.Sprintf(", and %d more like that", more)
		}
		faults = append(faults, text)
	}
	return faults
}

// exceededLimit words a broken resourceCapacity in the cluster's units, which its constraint does not know.
func (p *problem) exceededLimit(c clause, t *plan.Timeline) error {
	limit, ok := c.Constraint.(constraint.ResourceCapacityRule)
	if !ok {
		return nil
	}
	var load int64
	for _, n := range limit.Nodes.Elements() {
		load += t.Load(limit.Resource, n).Final()
	}
	return fmt.Errorf("the VMs on %s have %s, which is %s too much",
		constraint.ListNodes(p.Model, limit.Nodes.Elements()), p.amount(limit.Resource, load), p.amount(limit.Resource, load-limit.Amount))
}

// crowdedZone words a spread across a label by that label, which its constraint does not know.
func (p *problem) crowdedZone(c clause, t *plan.Timeline) error {
	spread, ok := c.Constraint.(constraint.SpreadAcrossRule)
	if !ok || c.rule.Across == "" {
		return nil
	}
	inZone := map[string][]model.VM{}
	for _, vm := range spread.VMs.Elements() {
		if host, runs := t.Host(vm); runs {
			if zone, labelled := p.node(host).Labels[c.rule.Across]; labelled {
				inZone[zone] = append(inZone[zone], vm)
			}
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(inZone)) {
		if int64(len(inZone[zone])) > spread.Max {
			return fmt.Errorf("%s run in %s=%s", constraint.ListVMs(p.Model, inZone[zone]), c.rule.Across, zone)
		}
	}
	return nil
}
