package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func parse(t *testing.T, modelText, assignment string) *contest {
	t.Helper()
	c, err := read(strings.NewReader(modelText), strings.NewReader(assignment))
	require.NoError(t, err)
	return c
}

func TestTheSampleReachesTheOptimumOfAllAssignments(t *testing.T) {
	c := parse(t, sampleModel, sampleAssignment)
	inst, valid := c.instance(), 0
	var best constraint.Cost
	for code := range 1 << (2 * len(c.processes)) {
		var p plan.Plan
		for vm, process := range c.processes {
			if to := model.Node(code >> (2 * vm) & 3); to != process.source {
				p.Actions = append(p.Actions, plan.Action{Kind: plan.MigrateVM, VM: model.VM(vm), From: process.source, To: to, End: 1})
			}
		}
		if verdict, err := constraint.Judge(inst, &p); err == nil {
			valid++
			if best == nil || verdict.Cost.Compare(best) < 0 {
				best = verdict.Cost
			}
		}
	}
	require.Greater(t, valid, 1)
	_, result, err := c.solve(solver.Optimize())
	require.NoError(t, err)
	assert.Equal(t, best, result.Cost)
	assert.True(t, result.Optimal())
	assert.NotEmpty(t, result.Plan.Actions)
}

// planted writes an instance whose safety capacities are just the loads of a hidden
// assignment, from which a third of the processes have strayed. Moves are free.
func planted(machines, perMachine int) (modelText, assignment string) {
	const resources = 3
	rng := rand.New(rand.NewPCG(1, 1))
	var head, processes, sources strings.Builder
	hidden, original := make([][resources]int, machines), make([][resources]int, machines)
	count := machines * perMachine
	for i := range count {
		source := i % machines
		if rng.IntN(3) == 0 {
			source = rng.IntN(machines / 4)
		}
		fmt.Fprintln(&sources, source)
		fmt.Fprint(&processes, i)
		for r := range resources {
			size := 1 + int(100*rng.ExpFloat64())
			hidden[i%machines][r] += size
			original[source][r] += size
			fmt.Fprint(&processes, " ", size)
		}
		fmt.Fprintln(&processes, " 0")
	}
	fmt.Fprintln(&head, resources, "1 10 0 10 0 10", machines)
	for n := range machines {
		fmt.Fprint(&head, n%2, n%5)
		for r := range resources {
			fmt.Fprint(&head, " ", original[n][r]+hidden[n][r]/2)
		}
		fmt.Fprintln(&head, "", hidden[n][0], hidden[n][1], hidden[n][2], strings.Repeat("0 ", machines))
	}
	return fmt.Sprint(&head, " ", count, " ", strings.Repeat("1 0 ", count), count, " ", &processes, " 0 0 0 0"), sources.String()
}

func TestAnnealingTakesOffNearlyAllOfAPlantedCost(t *testing.T) {
	modelText, assignment := planted(20, 15)
	c := parse(t, modelText, assignment)
	_, idle, err := c.solve(solver.StepLimit(0))
	require.NoError(t, err)
	_, result, err := c.solve(solver.Optimize(), solver.StepLimit(30))
	require.NoError(t, err)
	assert.Less(t, result.Cost[0], idle.Cost[0]/10)
}

func TestAFaultyFileIsNamed(t *testing.T) {
	for want, files := range map[string][2]string{
		"the model: it ends too early":                                {sampleModel[:40], sampleAssignment},
		`the model: expected a whole number below 2, found "x"`:       {"2 x", sampleAssignment},
		`the assignment: expected a whole number below 4, found "4"`:  {sampleModel, "0 4"},
		`the model: expected its end, found "junk"`:                   {sampleModel + " junk", sampleAssignment},
		`the assignment: expected its end, found "1"`:                 {sampleModel, sampleAssignment + " 1"},
		`the model: expected a whole number below 1048576, found "x"`: {"0 100000 x", sampleAssignment},
	} {
		_, err := read(strings.NewReader(files[0]), strings.NewReader(files[1]))
		assert.EqualError(t, err, want)
	}
}

func TestAnOverloadThatNoMoveRelievesIsTheFaultOfTheInput(t *testing.T) {
	_, _, err := parse(t, sampleModel, "0 0 0 0 0 0").solve()
	require.ErrorAs(t, err, new(*solver.InvalidError))
	assert.ErrorContains(t, err, "the original assignment overloads machine 0 with resource 0")
}

func TestTheCommandLine(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("model", []byte(strings.ReplaceAll(sampleModel, "\n", "\r\n")), 0o600))
	require.NoError(t, os.WriteFile("old", []byte(sampleAssignment), 0o600))
	for args, want := range map[string]string{
		"model":                         "usage",
		"-t 1":                          "usage",
		"-p model -i old":               "usage",
		"-p model -i old -o new more":   "usage",
		"-p model -i old -o new -t -1":  "-t must be from 0",
		"-p model -i old -o new -t NaN": "-t must be from 0",
		"-p model -i absent -o new":     "open absent",
	} {
		require.ErrorContains(t, run(strings.Fields(args)), want, args)
	}
	require.NoError(t, run(strings.Fields("-p model -i old -o new -t 0")))
	written, err := os.ReadFile("new")
	require.NoError(t, err)
	assert.Equal(t, sampleAssignment+"\n", string(written))
}
