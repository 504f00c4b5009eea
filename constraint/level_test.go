package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// unnamed is a plugin's objective that does not name its levels.
type unnamed constraint.Cost

func (o unnamed) Cost(*plan.Timeline) constraint.Cost { return constraint.Cost(o) }
func (unnamed) Describe(*model.Model) string          { return "unnamed" }

func TestTheLegendWordsTheCostOfAPlan(t *testing.T) {
	balance := constraint.Balance{Resources: []string{"mem"}}
	wish := rules{constraint.Soft(3, constraint.Gather(a, b, c))}
	moves := constraint.MinimizeMoves{}
	for want, inst := range map[string]instance{
		"sum of end times 1 s":                                     {},
		"migration time 1 s":                                       {Objective: constraint.MinimizeMigrations{}},
		"number of other VMs moved 0":                              {Objective: constraint.MinimizeMoves{Except: model.SetOf(a)}},
		"number of online nodes 4 (was 4), sum of end times 1 s":   {Objective: constraint.MinimizeOnlineNodes{}},
		"imbalance 41.5 points (was 21.7), sum of end times 1 s":   {Objective: balance},
		"imbalance 41.5 points (was 21.7), number of VMs moved 1":  {Objective: constraint.InOrder(balance, moves)},
		"weight of broken wishes 3 (was 6), sum of end times 1 s":  {Constraints: wish},
		"number of VMs moved 1, weight of broken wishes 3 (was 6)": {Constraints: wish, Objective: constraint.InOrder(moves, constraint.Wishes{})},
		"weight of broken wishes 3 (was 3), sum of end times 1 s":  {Constraints: wish, UnderWay: actions{migrate(a, n0, n1, 0)}},
		"cost 7":      {Objective: unnamed{7}},
		"cost (7, 8)": {Objective: unnamed{7, 8}},
		"cost (7, 8), number of VMs moved 1, cost 9": {Objective: constraint.InOrder(unnamed{7, 8}, moves, unnamed{9})},
	} {
		inst.Model = cluster(t)
		require.NoError(t, inst.Validate(), want)
		move := migrate(a, n0, n1, 0)
		move.UnderWay = inst.UnderWay != nil
		verdict, err := constraint.Judge(inst, &plan.Plan{Origin: inst.Model, Actions: actions{move}})
		require.NoError(t, err, want)
		assert.Equal(t, want, inst.Legend().Describe(verdict.Cost))
		assert.Len(t, verdict.Levels(), len(verdict.Cost), want)
	}
}

func TestALegendLeavesAnotherCostAsNumbers(t *testing.T) {
	assert.Equal(t, "cost (1, 2)", instance{Model: cluster(t)}.Legend().Describe(constraint.Cost{1, 2}))
	assert.Equal(t, "cost 4", constraint.Legend{}.Describe(constraint.Cost{4}))
}

func TestALevelRoundsButNeverToNothing(t *testing.T) {
	level := constraint.Level{Unit: "kW", InUnits: func(watts int64) float64 { return float64(watts) / 1000 }}
	for watts, want := range map[int64]string{0: "0 kW", 1: "under 0.1 kW", 50: "0.1 kW", 1249: "1.2 kW", 3000: "3 kW"} {
		assert.Equal(t, want, level.Amount(watts))
	}
}

func TestValidateAnOrderOfObjectives(t *testing.T) {
	type objectives = []constraint.Objective
	balance, moves := constraint.Balance{Resources: []string{"mem"}}, constraint.MinimizeMoves{}
	for want, parts := range map[string]objectives{
		"it holds no objective":                 nil,
		"one of its objectives is nil":          {moves, nil},
		"it holds another inOrder":              {constraint.InOrder(moves)},
		"it names no resource":                  {constraint.Balance{}},
		"its cost has 6 levels; the limit is 5": {moves, moves, moves, moves, balance},
		"it counts the sum of end times twice":  {constraint.MinimizeMTTR{}, balance},
		"minimizeOnlineNodes could do nothing":  {constraint.MinimizeOnlineNodes{}, balance},
	} {
		assert.ErrorContains(t, instance{Model: cluster(t), Objective: constraint.InOrder(parts...)}.Validate(), want)
	}
}
