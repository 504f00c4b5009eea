package constraint_test

import (
	"fmt"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func Example() {
	m := model.New()
	left, middle, right := m.AddNode(), m.AddNode(), m.AddNode()
	web, db := m.AddRunningVM(left), m.AddRunningVM(middle)
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{constraint.Spread(web, db)}}

	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.MigrateVM, VM: db, From: middle, To: right, Start: 0, End: 1},
		{Kind: plan.MigrateVM, VM: web, From: left, To: middle, Start: 0, End: 1},
	}}
	fmt.Println(constraint.Verify(inst, p))

	p.Actions[1].Start, p.Actions[1].End = 1, 2
	verdict, err := constraint.Judge(inst, p)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("cost", verdict.Cost, "and dependencies", verdict.Dependencies())
	// Output:
	// spread(vm#0, vm#1) is broken: vm#1 and vm#0 are both on node#1 at 0 s
	// cost 3 and dependencies [[] [0]]
}

// licence lets its VMs end on at most max nodes.
type licence struct {
	vms []model.VM
	max int
}

func (l licence) Check(t *plan.Timeline) error {
	var hosts []model.Node
	for _, vm := range l.vms {
		if host, runs := t.Host(vm); runs {
			hosts = append(hosts, host)
		}
	}
	if used := model.SetOf(hosts...).Len(); used > l.max {
		return fmt.Errorf("they end on %d nodes", used)
	}
	return nil
}

func (l licence) Describe(m *model.Model) string {
	return fmt.Sprintf("licence(%s; %d)", constraint.ListVMs(m, l.vms), l.max)
}

func ExampleConstraint() {
	m := model.New()
	rule := licence{vms: []model.VM{m.AddRunningVM(m.AddNode()), m.AddRunningVM(m.AddNode())}, max: 1}
	fmt.Println(constraint.Verify(constraint.Instance{Model: m, Constraints: []constraint.Constraint{rule}}, &plan.Plan{}))
	// Output: licence(vm#0, vm#1; 1) is broken: they end on 2 nodes
}

func ExampleContinuous() {
	m := model.New()
	n := m.AddNode()
	fmt.Println(constraint.Continuous(constraint.Fence(m.AddRunningVM(n), n)).Describe(m))
	// Output: continuous fence(vm#0, {node#0})
}
