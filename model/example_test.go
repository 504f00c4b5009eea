package model_test

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
)

func Example() {
	m := model.New()
	a, b := m.AddNode(), m.AddNode()
	web := m.AddRunningVM(a)
	m.AddSleepingVM(b)
	m.VMAttributes().Set(web, "migrate", model.Int(12))

	next := m.Clone()
	next.SetRunning(web, b)
	fmt.Println(m.VMsOn(b), next.VMsOn(b), next.VMAttributes().Get(web, "migrate"))
	// Output: [1] [0 1] 12
}

func ExampleGroupsOf() {
	racks := model.GroupsOf(model.SetOf[model.Node](0, 1), model.SetOf[model.Node](2, 3))
	fmt.Println(racks.IndexOf(2), racks.Disjoint())
	// Output: 1 true
}
