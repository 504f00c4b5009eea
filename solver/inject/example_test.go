package inject_test

import (
	"context"
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// A VM that is quicker to copy than to migrate is re-instantiated, unless a binding forbids that.
func ExampleTransitions() {
	m := model.New()
	old, _ := m.AddNode(), m.AddNode()
	vm := m.AddRunningVM(old)
	m.VMAttributes().Set(vm, "template", model.String("small"))
	m.VMAttributes().Set(vm, "clone", model.Bool(true))
	m.VMAttributes().Set(vm, "migrate", model.Int(60))
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Ban(vm, old)}}

	noCopies := inject.Transitions("no copies", func(vm problem.VM) error {
		vm.Forbid(problem.Reinstantiate)
		return nil
	})
	for _, bindings := range [][]inject.Binding{nil, {noCopies}} {
		result, err := solver.Solve(context.Background(), inst, solver.With(bindings...))
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(result.Plan.Actions[0].Kind, "first, and done in", result.Plan.Length(), "s")
	}
	// Output:
	// forgeVM first, and done in 3 s
	// migrateVM first, and done in 60 s
}
