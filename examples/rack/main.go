// Command rack drains a rack whose migrations share one uplink. The network decides
// how long each takes, and how many go at once.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/view"
)

const (
	nodeLink = 1000 // Mbit/s
	uplink   = 2000
)

func main() {
	m, network := model.New(), view.NewNetwork()
	memory := view.NewResource("mem", 16_000, 0)
	m.Attach(network)
	m.Attach(memory)

	core := network.AddSwitch(view.Unlimited)
	addRack := func() (nodes []model.Node) {
		top := network.AddSwitch(view.Unlimited)
		network.Bridge(core, top, uplink)
		for range 3 {
			n := m.AddNode()
			network.Connect(top, n, nodeLink)
			nodes = append(nodes, n)
		}
		return nodes
	}
	old := addRack()
	addRack()

	inst := constraint.Instance{Model: m}
	for i, megabytes := range []int{1000, 2000, 4000, 8000} {
		vm := m.AddRunningVM(old[i%len(old)])
		memory.SetConsumption(vm, int64(megabytes))
		m.VMAttributes().Set(vm, "memUsed", model.Int(megabytes))
	}
	for _, n := range old {
		inst.Constraints = append(inst.Constraints, constraint.Offline(n))
	}

	result, err := solver.Solve(context.Background(), inst, solver.Optimize())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("cost %v, optimal: %t\n", result.Cost, result.Optimal())
	timeline, err := plan.NewTimeline(result.Plan)
	if err != nil {
		log.Fatal(err)
	}
	var traffic plan.Level
	for vm := range m.VMs() {
		move := timeline.Moves(vm)[0]
		bandwidth := result.Plan.Actions[move.First].Bandwidth
		traffic.Hold(move.Span, bandwidth)
		fmt.Printf("%s leaves %s in %d s, at %d Mbit/s\n", m.VMName(vm), m.NodeName(move.From), move.End-move.Start, bandwidth)
	}
	peak, _ := traffic.Peak()
	fmt.Printf("the uplink carries at most %d Mbit/s\n", peak)
}
