package solver_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

// A VM fits on neither node until another has made room for it.
func ExampleSolve() {
	m := model.New()
	a, b := m.AddNode(), m.AddNode()
	m.AddRunningVM(a)
	pinned, large := m.AddRunningVM(b), m.AddReadyVM()
	mem := view.NewResource("mem", 8, 3)
	mem.SetConsumption(large, 6)
	m.Attach(mem)

	result, err := solver.Solve(context.Background(), constraint.Instance{
		Model:       m,
		Constraints: []constraint.Constraint{constraint.Running(large), constraint.Root(pinned)},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Print(result.Plan)
	// Output:
	// 0-1 migrate vm#0 from node#0 to node#1
	// 1-2 boot vm#2 on node#0
}

func ExampleOptimize() {
	m := model.New()
	for range 6 {
		m.AddRunningVM(m.AddNode())
	}
	m.Attach(view.NewResource("cpu", 8, 2))

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	result, err := solver.Solve(ctx, constraint.Instance{Model: m, Objective: constraint.MinimizeOnlineNodes{}}, solver.Optimize())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("nodes online:", result.Cost[0], "optimal:", result.Optimal())
	// Output: nodes online: 2 optimal: true
}

func ExampleInfeasibleError() {
	m := model.New()
	a, b := m.AddNode(), m.AddNode()
	web1, web2, db := m.AddRunningVM(a), m.AddRunningVM(b), m.AddRunningVM(a)

	_, err := solver.Solve(context.Background(), constraint.Instance{
		Model:       m,
		Constraints: []constraint.Constraint{constraint.Spread(web1, web2), constraint.Root(db), constraint.Offline(b)},
	})
	if infeasible, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		fmt.Println(infeasible.Conflict.Indexes, infeasible.Conflict)
	}
	// Output: [0 2] spread(vm#0, vm#1) needs 2 nodes; offline(node#1) leaves 1
}
