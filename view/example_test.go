package view_test

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

func ExampleResource() {
	m := model.New()
	small, large := m.AddNode(), m.AddNode()
	mem := view.NewResource("mem", 64, 4)
	mem.SetCapacity(large, 256)
	m.Attach(mem)

	if found, ok := view.FindResource(m, "mem"); ok {
		fmt.Println(found.Capacity(small), found.Capacity(large), found.Consumption(m.AddRunningVM(small)))
	}
	// Output: 64 256 4
}

func ExampleNetwork() {
	m, network := model.New(), view.NewNetwork()
	from, to := m.AddNode(), m.AddNode()
	hub := network.AddSwitch(view.Unlimited)
	network.Connect(hub, from, 10_000)
	network.Connect(hub, to, 1000)
	m.Attach(network)

	_, bandwidth, _ := network.Router().Route(from, to, nil)
	seconds, _ := view.Memory{Used: 3000, HotDirtySize: 5, HotDirtyDuration: 2}.TransferTime(bandwidth)
	fmt.Println(seconds, "s at", bandwidth, "Mbit/s")
	// Output: 27 s at 1000 Mbit/s
}
