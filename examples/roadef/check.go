package main

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// rules are the contest's constraints, and costs its objective. Their methods judge
// a plan with no help from the solver.
type (
	rules struct{ *contest }
	costs struct{ *contest }
)

func (rules) Describe(*model.Model) string { return "machineReassignment" }
func (costs) Describe(*model.Model) string { return "minimizeReassignmentCost" }

func hostOf(t *plan.Timeline, vm model.VM) model.Node {
	host, _ := t.Host(vm) // every process runs
	return host
}

// loads returns, by machine and resource, what ends there and what has left it.
func (c *contest) loads(t *plan.Timeline) (used, left [][]int64) {
	row := func() []int64 { return make([]int64, len(c.resources)) }
	used, left = list(len(c.machines), row), list(len(c.machines), row)
	for vm, p := range c.processes {
		host := hostOf(t, model.VM(vm))
		for r, size := range p.sizes {
			used[host][r] += size
			if host != p.source {
				left[p.source][r] += size
			}
		}
	}
	return used, left
}

func (c rules) Check(t *plan.Timeline) error {
	used, left := c.loads(t)
	for n, m := range c.machines {
		for r, resource := range c.resources {
			if used[n][r] > m.capacity[r] || resource.transient && used[n][r]+left[n][r] > m.capacity[r] {
				return fmt.Errorf("machine %d lacks resource %d", n, r)
			}
		}
	}
	type presence struct{ service, neighbourhood int }
	present := map[presence]bool{}
	for vm, p := range c.processes {
		present[presence{p.service, c.machines[hostOf(t, model.VM(vm))].neighbourhood}] = true
	}
	for i, s := range c.services {
		hosts, locations := map[model.Node]bool{}, map[int]bool{}
		for _, vm := range s.processes {
			m := &c.machines[hostOf(t, vm)]
			hosts[hostOf(t, vm)], locations[m.location] = true, true
			if slices.ContainsFunc(s.needs, func(other int) bool { return !present[presence{other, m.neighbourhood}] }) {
				return fmt.Errorf("service %d is away from one that it needs", i)
			}
		}
		if len(hosts) < len(s.processes) || len(locations) < s.locations {
			return fmt.Errorf("service %d is on %d machines in %d locations", i, len(hosts), len(locations))
		}
	}
	return nil
}

func (c costs) Cost(t *plan.Timeline) constraint.Cost {
	var total int64
	used, _ := c.loads(t)
	for n, m := range c.machines {
		for r, resource := range c.resources {
			total += resource.weight * max(0, used[n][r]-m.safety[r])
		}
		for _, b := range c.balances {
			total += b.weight * max(0, b.ratio*(m.capacity[b.a]-used[n][b.a])-(m.capacity[b.b]-used[n][b.b]))
		}
	}
	moved := make([]int64, 1+len(c.services))
	for vm, p := range c.processes {
		if host := hostOf(t, model.VM(vm)); host != p.source {
			total += c.movePrice(model.VM(vm), p.source, host)
			moved[p.service]++
		}
	}
	return constraint.Cost{total + c.serviceWeight*slices.Max(moved)}
}
