package stack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/reseat-go/reseat/stack"
)

func Example() {
	hardware, err := stack.ReadHardware("hardware.txt", strings.NewReader(`
		2
		east 4096
		west 4096
		2
		e1 east 10.0.1.1 16 8 8
		w1 west 10.0.2.1 16 8 8`))
	if err != nil {
		log.Fatal(err)
	}
	cloud := stack.New()
	err = errors.Join(
		cloud.SetHardware(hardware),
		cloud.SetImages([]stack.Image{{Name: "debian", SizeMB: 700, Path: "/images/debian.img"}}),
		cloud.SetFlavors([]stack.Flavor{{Name: "small", Resources: stack.Resources{Mem: 2, Disks: 1, VCPUs: 1}}}),
	)
	if err != nil {
		log.Fatal(err)
	}

	web, err := cloud.Create(stack.Request{Name: "web", Image: "debian", Flavor: "small"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("web runs on", web.Machine)

	change, err := cloud.PlanDrain(context.Background(), stack.Drain{Rack: web.Rack})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(change)
	if err := cloud.Apply(change); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cloud.Instances())
	// Output:
	// web runs on e1
	// plan with 1 migration
	//   0-1 migrate web from e1 to w1
	//   1-2 shut down e1
	// [{web debian small w1 west}]
}
