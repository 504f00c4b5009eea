package main

import (
	"math"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver/problem"
)

const attribute = "price"

// MinimizePrice is the total of the attribute price over the nodes that end
// online, and then constraint.MinimizeMTTR. A node without one is free.
type MinimizePrice struct{}

func price(m *model.Model, n model.Node) int64 {
	amount, _ := m.NodeAttributes().Get(n, attribute).Int()
	return int64(amount)
}

// Cost implements constraint.Objective.
func (MinimizePrice) Cost(t *plan.Timeline) constraint.Cost {
	var bill int64
	for n := range t.Origin().Nodes() {
		if t.Online(n) {
			bill += price(t.Origin(), n)
		}
	}
	return append(constraint.Cost{bill}, constraint.MinimizeMTTR{}.Cost(t)...)
}

// Levels implements constraint.Leveled.
func (MinimizePrice) Levels() []constraint.Level {
	bill := constraint.Level{Name: "price", Standing: true}
	return append([]constraint.Level{bill}, constraint.MinimizeMTTR{}.Levels()...)
}

// Describe implements constraint.Objective.
func (MinimizePrice) Describe(*model.Model) string { return "minimizePrice" }

// Validate implements constraint.Validator.
func (MinimizePrice) Validate(v *constraint.Validation) {
	if n, found := v.Model().NodeAttributes().Outlier(attribute, 0, math.MaxInt32, model.IntKind); found {
		v.Failf("%w", model.BadAttribute(v.Model(), n, attribute, "a whole number from 0"))
	}
}

func inject(p *problem.Problem, _ MinimizePrice) error {
	bill := p.NewLevel()
	for node := range p.Nodes() {
		bill.Add(node.Online().Times(price(p.Model(), node.ID())))
	}
	p.NewLevel().AddEnds()
	return nil
}

// Plugin bundles the objective, whose JSON has only an id, and its injector.
func Plugin() plugin.Plugin { return plugin.Objective("minimizePrice", nil, inject) }
