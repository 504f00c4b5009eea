// Command controller is a control loop that solves again while its last actions are still
// under way. It runs against a simulated cluster, and ends once every request is met.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// newController has a cluster of nodes with room for 16, which each run so many VMs of size 2.
func newController(nodes, perNode int) *controller {
	m := model.New()
	m.Attach(view.NewResource("mem", 16, 2))
	for range nodes {
		n := m.AddNode()
		for range perNode {
			m.VMAttributes().Set(m.AddRunningVM(n), "migrate", model.Int(4))
		}
	}
	return &controller{cluster: m}
}

// request asks for a new VM of that size.
func (c *controller) request(size int64) {
	vm := c.cluster.AddReadyVM()
	memory, _ := view.FindResource(c.cluster, "mem")
	memory.SetConsumption(vm, size)
	c.cluster.VMAttributes().Set(vm, "boot", model.Int(3))
	c.toBoot = append(c.toBoot, vm)
}

func main() {
	c := newController(4, 3)
	requests := []func(){
		func() { c.toDrain = append(c.toDrain, 0) },
		func() { c.request(8) },
		func() { c.request(10) }, // each node seems to have the room, and none has once its arrivals count
	}
	for now := 0; now < len(requests) || !c.idle(); now++ {
		if now < len(requests) {
			requests[now]()
		}
		p, started, err := c.reconcile(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		for _, i := range started {
			fmt.Printf("%d s: %s: %s\n", now, p.Actions[i].Describe(c.cluster), p.Why(i))
		}
		if err := c.tick(); err != nil {
			log.Fatal(err)
		}
	}
}
