package solvertest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

// swap has two VMs on full nodes trade places, beside a spare node.
func swap() constraint.Instance {
	m := model.New()
	a, b := m.AddNode(), m.AddNode()
	m.AddNode()
	x, y := m.AddRunningVM(a), m.AddRunningVM(b)
	m.VMAttributes().Set(y, "migrate", model.Int(3))
	m.Attach(view.NewResource(solvertest.Resource, 1, 1))
	return constraint.Instance{Model: m, Constraints: []constraint.Constraint{
		constraint.Among([]model.VM{x}, []model.Node{b}), constraint.Among([]model.VM{y}, []model.Node{a}),
	}}
}

func ExampleKit_BruteForce() {
	inst := swap()
	fmt.Println("with single moves:", solvertest.Kit{}.BruteForce(inst).Plan != nil)

	inst.StopOvers = true
	best := solvertest.Kit{}.BruteForce(inst)
	fmt.Printf("%d stop-over, cost %v\n%v", best.StopOvers, best.Cost, best.Plan)
	// Output:
	// with single moves: false
	// 1 stop-over, cost 9
	// 0-1 migrate vm#0 from node#0 to node#2
	// 1-4 migrate vm#1 from node#1 to node#0
	// 4-5 migrate vm#0 from node#2 to node#1
}

func TestBruteForceSaysWhenItGivesUp(t *testing.T) {
	m := model.New()
	for range 8 {
		m.AddRunningVM(m.AddNode())
	}
	assert.False(t, solvertest.Kit{}.BruteForce(constraint.Instance{Model: m}).Exhaustive)
	assert.True(t, solvertest.Kit{}.BruteForce(swap()).Exhaustive)
}
