// Command start is the smallest use of reseat as a library: it empties a node,
// and then asks for something that cannot be done.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

func main() {
	m := model.New()
	a, b, spare := m.AddNode(), m.AddNode(), m.AddOfflineNode()
	web1, web2 := m.AddRunningVM(a), m.AddRunningVM(b)
	m.Attach(view.NewResource("mem", 64, 16)) // each node has 64, and each VM takes 16

	inst := constraint.Instance{
		Model:       m,
		Constraints: []constraint.Constraint{constraint.Spread(web1, web2), constraint.Offline(a)},
	}
	result, err := solver.Solve(context.Background(), inst)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Plan)

	inst.Constraints = append(inst.Constraints, constraint.Offline(spare))
	_, err = solver.Solve(context.Background(), inst)
	if infeasible, ok := errors.AsType[*solver.InfeasibleError](err); ok {
		fmt.Println(infeasible.Conflict)
	} else {
		log.Fatal("expected a conflict, got ", err)
	}
}
