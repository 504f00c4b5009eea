// Command rack drains a rack whose migrations share one uplink. The network decides
// how long each takes, and how many go at once.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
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
	for _, a := range result.Plan.Actions {
		if a.Kind.OnNode() {
			fmt.Printf("%s is off after %d s\n", m.NodeName(a.Node), a.End)
		} else {
			fmt.Printf("%s leaves %s from %d s to %d s, at %d Mbit/s\n", m.VMName(a.VM), m.NodeName(a.From), a.Start, a.End, a.Bandwidth)
		}
	}
}
