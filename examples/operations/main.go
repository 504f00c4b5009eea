// Command operations asks an operator's everyday questions of one small cluster:
// balance, consolidation, limits on migrations, failure domains, wishes and stop-overs.
package main

import (
	"context"
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func main() {
	// Four nodes with room for four VMs each: two are full, and two are empty.
	m := model.New()
	m.Attach(view.NewResource("cpu", 8, 2))
	n := []model.Node{m.AddNode(), m.AddNode(), m.AddNode(), m.AddNode()}
	var vm []model.VM
	for i := range 8 {
		vm = append(vm, m.AddRunningVM(n[i/4]))
	}
	ask := func(objective constraint.Objective, rules ...constraint.Constraint) constraint.Instance {
		return constraint.Instance{Model: m, Objective: objective, Constraints: rules}
	}
	balance := constraint.Balance{Resources: []string{"cpu"}, Tolerance: 0.05}

	show("balance", ask(balance))
	show("the best balance that 2 moves buy", ask(balance, constraint.MigrationBudget(2)))
	show("balance, 1 migration a node at a time", ask(balance, constraint.ConcurrentMigrations(1, constraint.NoLimit)))
	show("consolidate", ask(constraint.MinimizeOnlineNodes{}))

	show("2 VMs a rack", ask(nil, constraint.Discrete(constraint.SpreadAcross(vm[:4], 2, n[:2], n[2:]))))

	peers := constraint.Discrete(constraint.Spread(vm[:4]...))
	show("4 peers apart, with a node off", ask(nil, peers, constraint.Offline(n[3])))
	show("the same as a wish", ask(nil, constraint.Soft(5, peers), constraint.Offline(n[3])))

	// The others stay, so neither of the two can go first.
	swap := ask(nil, constraint.Among(vm[:1], n[1:2]), constraint.Among(vm[7:], n[:1]))
	for _, other := range vm[1:7] {
		swap.Constraints = append(swap.Constraints, constraint.Root(other))
	}
	swap.StopOvers = true
	show("swap 2 VMs of full nodes, with stop-overs", swap)
}

func show(question string, inst constraint.Instance) {
	result, err := solver.Solve(context.Background(), inst, solver.Optimize())
	if err != nil {
		fmt.Printf("%s: %v\n", question, err)
		return
	}
	count := map[plan.Kind]int{}
	for _, a := range result.Plan.Actions {
		count[a.Kind]++
	}
	fmt.Printf("%s: migrations %d, shutdowns %d, in %d s\n", question, count[plan.MigrateVM], count[plan.ShutdownNode], result.Plan.Length())
	for _, i := range result.Broken {
		fmt.Println("  broken:", inst.Constraints[i].Describe(inst.Model))
	}
}
