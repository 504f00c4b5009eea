package main

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/solvertest"
)

func Example() {
	cli.Run(context.Background(), []string{"solve", "cluster.json", "--optimize"}, nil, os.Stdout, os.Stderr, Plugin())
	// Output:
	// 4 actions in 32 s, price 50 (was 120), sum of end times 94 s, optimal
	// 0-1 migrate web from large to small: lets large shut down
	// 0-30 boot spot: gives db a host
	// 30-31 migrate db from large to spot: lets large shut down
	// 31-32 shut down large: lowers the price
}

func TestAgainstBruteForce(t *testing.T) {
	solvertest.Kit{Plugin: Plugin(), Generate: func(t *rapid.T, inst *constraint.Instance) {
		for n := range inst.Model.Nodes() {
			inst.Model.NodeAttributes().Set(n, attribute, model.Int(rapid.IntRange(0, 9).Draw(t, "price")))
		}
		inst.Objective = MinimizePrice{}
	}}.Run(t)
}

func TestAPriceMustBeAWholeNumber(t *testing.T) {
	m := model.New()
	m.NodeAttributes().Set(m.AddNode(), attribute, model.String("cheap"))
	_, err := solver.Solve(t.Context(), constraint.Instance{Model: m, Objective: MinimizePrice{}}, solver.With(Plugin().Bindings...))
	require.ErrorContains(t, err, "must be a whole number from 0")
}
