// Roadef solves the machine reassignment problem of the ROADEF/EURO 2012 challenge,
// which Google posed, with a constraint and an objective on reseat's public API.
//
//	roadef -t SECONDS -p MODEL -i ORIGINAL -o NEW -s SEED
//
// With no arguments it solves a small case of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
)

var errUsage = errors.New("usage: roadef [-t SECONDS] -p MODEL -i ORIGINAL -o NEW [-s SEED]")

func main() {
	log.SetFlags(0)
	if len(os.Args) == 1 {
		demonstrate()
	} else if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	began, flags := time.Now(), flag.NewFlagSet("roadef", flag.ExitOnError)
	seconds, seed := flags.Float64("t", 10, "the time to take, in seconds"), flags.Uint64("s", 0, "the seed")
	modelPath, oldPath := flags.String("p", "", "the model's file"), flags.String("i", "", "the original assignment's file")
	newPath := flags.String("o", "", "the file to write the new assignment to")
	if flags.Parse(args) != nil || flags.NArg() > 0 || *modelPath == "" || *oldPath == "" || *newPath == "" {
		return errUsage
	}
	if valid := *seconds >= 0 && *seconds <= 1e9; !valid {
		return fmt.Errorf("-t must be from 0 to a billion seconds, not %v", *seconds)
	}
	c, err := readFiles(*modelPath, *oldPath)
	if err != nil {
		return err
	}
	left := time.Duration(*seconds*float64(time.Second)) - time.Since(began)
	hosts, result, err := c.solve(solver.Seed(*seed), solver.OptimizeFor(left))
	if err != nil {
		return err
	}
	fmt.Println("cost", result.Cost)
	return os.WriteFile(*newPath, []byte(strings.Trim(fmt.Sprint(hosts), "[]")+"\n"), 0o666)
}

// Four machines in two neighbourhoods, and six processes of three services.
const sampleModel, sampleAssignment = `2  1 12  0 3
4  0 0 32 256 18 96 0 1 3 3  0 1 16 256 9 128 1 0 3 3  1 2 16 128 12 64 3 3 0 1  1 2 16 128 6 64 3 3 1 0
3  2 0  1 1 0  1 0
6  0 12 16 40  0 8 24 40  1 7 120 2  2 3 32 5  2 1 48 5  1 2 8 2
1  0 1 8 1
1 10 4`, `0 3 0 0 2 3`

func demonstrate() {
	c, err := read(strings.NewReader(sampleModel), strings.NewReader(sampleAssignment))
	if err != nil {
		log.Fatal(err)
	}
	hosts, result, err := c.solve(solver.Optimize())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("hosts", hosts, "cost", result.Cost, "optimal", result.Optimal())
}

// instance makes nodes of the machines and VMs of the processes, with the same numbers.
func (c *contest) instance() constraint.Instance {
	m := model.New()
	for range c.machines {
		m.AddNode()
	}
	for _, p := range c.processes {
		m.AddRunningVM(p.source)
	}
	return constraint.Instance{Model: m, Constraints: []constraint.Constraint{rules{c}}, Objective: costs{c}}
}

// solve returns the machine of each process.
func (c *contest) solve(options ...solver.Option) ([]model.Node, *solver.Result, error) {
	inst := c.instance()
	options = append(options, solver.With(
		inject.SolverView(resourcesID, func() *resources { return &resources{contest: c} }),
		inject.Constraint(injectRules), inject.Objective(injectCosts)))
	result, err := solver.Solve(context.Background(), inst, options...)
	if err != nil {
		return nil, nil, err
	}
	after, err := inst.After(result.Plan)
	if err != nil {
		return nil, nil, err
	}
	hosts := make([]model.Node, len(c.processes))
	for vm := range hosts {
		hosts[vm] = after.Model.Host(model.VM(vm))
	}
	return hosts, result, nil
}
