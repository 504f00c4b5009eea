package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/problem"
)

const resourcesID = "resources"

// resources is the view that gives the rules and the costs their dimensions. Those
// have no capacity of their own, since the contest cares only about the end.
type resources struct {
	*contest
	dimensions []*problem.Dimension
}

func (v *resources) Inject(p *problem.Problem) error {
	for r := range v.resources {
		size := func(vm model.VM) int64 { return v.processes[vm].sizes[r] }
		v.dimensions = append(v.dimensions, p.NewDimension(fmt.Sprint("resource ", r), size, nil))
	}
	return nil
}

func dimensions(p *problem.Problem) []*problem.Dimension {
	v, _ := problem.FindView[*resources](p, resourcesID) // solve always adds it
	return v.dimensions
}

// zonesBy groups the machines by a number of theirs.
func (c *contest) zonesBy(p *problem.Problem, key func(machine) int) problem.Zones {
	nodes := map[int][]model.Node{}
	for n, m := range c.machines {
		nodes[key(m)] = append(nodes[key(m)], model.Node(n))
	}
	var sets []model.NodeSet
	for _, k := range slices.Sorted(maps.Keys(nodes)) {
		sets = append(sets, model.SetOf(nodes[k]...))
	}
	return p.Zones(model.GroupsOf(sets...))
}

func injectRules(p *problem.Problem, c rules) error {
	for r, d := range dimensions(p) {
		for node := range p.Nodes() {
			n := node.ID()
			capacity := c.machines[n].capacity[r]
			p.LimitFinal(d, n, capacity)
			if c.resources[r].transient {
				room := capacity - d.Load(n)
				if room < 0 {
					return problem.Invalid("the original assignment overloads machine %d with resource %d, which is transient", n, r)
				}
				p.LimitArrivals(d, n, room)
			}
		}
	}
	locations := c.zonesBy(p, func(m machine) int { return m.location })
	neighbourhoods := c.zonesBy(p, func(m machine) int { return m.neighbourhood })
	groups := make([]model.VMSet, len(c.services))
	for i, s := range c.services {
		groups[i] = model.SetOf(s.processes...)
	}
	for i, s := range c.services {
		p.Scatter(groups[i], problem.EachNode(), 1, false)
		p.Span(groups[i], locations, s.locations)
		for _, other := range s.needs {
			p.Follow(groups[i], groups[other], neighbourhoods)
		}
	}
	return nil
}

func injectCosts(p *problem.Problem, c costs) error {
	total, d := p.NewLevel(), dimensions(p)
	for node := range p.Nodes() {
		n := node.ID()
		m := &c.machines[n]
		for r, resource := range c.resources {
			total.AddExcess(d[r], n, resource.weight, resource.weight*m.safety[r])
		}
		for _, b := range c.balances {
			total.AddLoadCost(n, b.weight*(m.capacity[b.b]-b.ratio*m.capacity[b.a]),
				problem.UnitPrice{Dimension: d[b.a], Price: -b.weight * b.ratio}, problem.UnitPrice{Dimension: d[b.b], Price: b.weight})
		}
	}
	total.AddMoveCost(c.movePrice)
	moved := make([]problem.Quantity, len(c.services))
	for i, s := range c.services {
		var moves []problem.Addend
		for _, vm := range s.processes {
			moves = append(moves, p.VM(vm).Moves().Times(1))
		}
		moved[i] = p.Sum(0, moves...)
	}
	total.AddQuantity(p.Max(moved...).Times(c.serviceWeight))
	return nil
}
