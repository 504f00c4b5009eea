package plan_test

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

func ExampleTimeline() {
	m := model.New()
	m.Attach(view.NewResource("mem", 8, 3))
	from, to := m.AddNode(), m.AddNode()
	web, batch := m.AddRunningVM(from), m.AddRunningVM(to)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.ShutdownVM, VM: batch, Node: to, Start: 2, End: 5},
		{Kind: plan.MigrateVM, VM: web, From: from, To: to, Start: 0, End: 4},
	}}
	fmt.Print(p)

	timeline, err := plan.NewTimeline(p)
	if err != nil {
		fmt.Println(err)
		return
	}
	load := timeline.Load("mem", to)
	peak, time := load.Peak()
	fmt.Printf("node#1 peaks at %d from %d s, and holds %d after %d s\n", peak, time, load.Final(), p.Length())
	// Output:
	// 0-4 migrate vm#0 from node#0 to node#1
	// 2-5 shut down vm#1 on node#1
	// node#1 peaks at 6 from 0 s, and holds 3 after 5 s
}

func ExampleDurations() {
	m := model.New()
	m.Attach(view.NewResource("mem", 64, 16))
	vm := m.AddRunningVM(m.AddNode())

	durations := plan.Durations{plan.MigrateVM: plan.Linear("mem", 0.5, 2)}
	fmt.Println(durations.Of(m, plan.MigrateVM)(int32(vm)))
	// Output: 10 <nil>
}
