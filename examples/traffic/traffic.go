package main

import (
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/problem"
)

// The distances between two nodes. Traffic within a node is free.
const sameRack, otherRack = 1, 4

// MinimizeTraffic is the sum of each flow times the distance that it goes, and then
// constraint.MinimizeMTTR. Every node must be in a rack.
type MinimizeTraffic struct {
	Flows []problem.Pair
	Racks model.NodeGroups
}

func distance(rackA, rackB int) int64 {
	if rackA == rackB {
		return sameRack
	}
	return otherRack
}

// Cost implements constraint.Objective.
func (o MinimizeTraffic) Cost(t *plan.Timeline) constraint.Cost {
	var traffic int64
	for _, flow := range o.Flows {
		a, runsA := t.Host(flow.A)
		b, runsB := t.Host(flow.B)
		if runsA && runsB && a != b {
			traffic += flow.Weight * distance(o.Racks.IndexOf(a), o.Racks.IndexOf(b))
		}
	}
	return append(constraint.Cost{traffic}, constraint.MinimizeMTTR{}.Cost(t)...)
}

// Describe implements constraint.Objective.
func (MinimizeTraffic) Describe(*model.Model) string { return "minimizeTraffic" }

func injectTraffic(p *problem.Problem, o MinimizeTraffic) error {
	p.NewLevel().AddPairCosts(p.Zones(o.Racks), distance, o.Flows...)
	p.NewLevel().AddEnds()
	return nil
}
