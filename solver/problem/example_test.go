package problem_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// Standby has Backup end online if the VM ends running on Host.
type Standby struct {
	VM           model.VM
	Host, Backup model.Node
}

func (s Standby) Describe(*model.Model) string { return fmt.Sprintf("standby(%v, %v)", s.VM, s.Backup) }

func (s Standby) Check(t *plan.Timeline) error {
	if host, runs := t.Host(s.VM); runs && host == s.Host && !t.Online(s.Backup) {
		return errors.New("the backup ends offline")
	}
	return nil
}

// A clause says what no named term does: either the VM is elsewhere, or the backup is online.
func ExampleProblem_Require() {
	standby := inject.Constraint(func(p *problem.Problem, s Standby) error {
		p.Require(p.VM(s.VM).On(s.Host).Not(), p.Node(s.Backup).Online())
		return nil
	})

	m := model.New()
	host, backup := m.AddNode(), m.AddOfflineNode()
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{Standby{m.AddRunningVM(host), host, backup}}}
	result, err := solver.Solve(context.Background(), inst, solver.With(standby))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Print(result.Plan)
	// Output: 0-1 boot node#1
}
