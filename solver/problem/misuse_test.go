package problem_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// free is an objective by which every plan costs nothing.
type free struct{}

func (free) Describe(*model.Model) string        { return "free" }
func (free) Cost(*plan.Timeline) constraint.Cost { return constraint.Cost{0} }

type posting func(*problem.Problem, problem.Level)

// evict moves two VMs to the only other node, with an objective that posts what it is told to.
func evict(t *testing.T, post posting) error {
	t.Helper()
	m := model.New()
	source, _ := m.AddNode(), m.AddNode()
	m.AddRunningVM(source)
	m.AddRunningVM(source)
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Offline(source)}, Objective: free{}}
	_, err := solver.Solve(t.Context(), inst, solver.StepLimit(20), solver.With(inject.Objective(func(p *problem.Problem, _ free) error {
		post(p, p.NewLevel())
		return nil
	})))
	return err
}

func assertFault(t *testing.T, post posting, want string) {
	t.Helper()
	err := evict(t, post)
	require.ErrorAs(t, err, new(*solver.PluginError))
	assert.ErrorContains(t, err, want)
}

func TestACostThatCouldOverflowIsRefused(t *testing.T) {
	for name, post := range map[string]posting{
		"moves": func(_ *problem.Problem, l problem.Level) {
			l.AddMoveCost(func(model.VM, model.Node, model.Node) int64 { return math.MaxInt64 })
		},
		"pairs": func(_ *problem.Problem, l problem.Level) {
			l.AddPairCosts(problem.EachNode(), func(int, int) int64 { return 1 << 32 }, problem.Pair{A: 0, B: 1, Weight: 1 << 32})
		},
		"loads": func(p *problem.Problem, l problem.Level) {
			l.AddLoadCost(1, 0, problem.UnitPrice{Dimension: p.Count(), Price: 1 << 62})
		},
		"fees": func(p *problem.Problem, l problem.Level) {
			for range 16 {
				l.Add(p.NewBool().Times(1 << 59))
			}
		},
		"excess":    func(p *problem.Problem, l problem.Level) { l.AddExcess(p.Count(), 1, 1<<60, 0) },
		"allowance": func(_ *problem.Problem, l problem.Level) { l.AddLoadCost(1, math.MinInt64) },
	} {
		t.Run(name, func(t *testing.T) { assertFault(t, post, "could pass") })
	}
}

func TestAnAllowanceMayBeEndless(t *testing.T) {
	assert.NoError(t, evict(t, func(p *problem.Problem, l problem.Level) {
		l.AddLoadCost(1, math.MaxInt64, problem.UnitPrice{Dimension: p.Count(), Price: 1})
	}))
}

func TestWhatAnotherProblemMadeIsRefused(t *testing.T) {
	var (
		d *problem.Dimension
		q problem.Quantity
	)
	require.NoError(t, evict(t, func(p *problem.Problem, _ problem.Level) { d, q = p.Count(), p.Sum(1) }))
	for name, post := range map[string]posting{
		"Bound":         func(p *problem.Problem, _ problem.Level) { p.Bound(q, 1) },
		"Max":           func(p *problem.Problem, _ problem.Level) { p.Max(q) },
		"AddQuantity":   func(_ *problem.Problem, l problem.Level) { l.AddQuantity(q.Times(1)) },
		"FinalLoad":     func(p *problem.Problem, _ problem.Level) { p.FinalLoad(d, model.SetOf[model.Node](1)) },
		"LimitFinal":    func(p *problem.Problem, _ problem.Level) { p.LimitFinal(d, 1, 0) },
		"LimitArrivals": func(p *problem.Problem, _ problem.Level) { p.LimitArrivals(d, 1, 0) },
		"AddExcess":     func(_ *problem.Problem, l problem.Level) { l.AddExcess(d, 1, 1, 0) },
		"AddLoadCost": func(_ *problem.Problem, l problem.Level) {
			l.AddLoadCost(1, 0, problem.UnitPrice{Dimension: d, Price: 1})
		},
	} {
		t.Run(name, func(t *testing.T) { assertFault(t, post, "of another problem") })
	}
}
