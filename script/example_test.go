package script_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
)

func ExampleRun() {
	const source = `namespace shop;
@host[1..4] : server<boot=30>;
web[1..2] : small;
spread($me);
for $rack in @host[1..4] % 2 { runningCapacity($rack, 10); }`

	s, err := script.Run(model.New(), "shop.btrp", strings.NewReader(source))
	if err != nil {
		log.Fatal(err)
	}
	for i, c := range s.Constraints {
		fmt.Println(s.Positions[i], c.Describe(s.Model))
	}
	// Output:
	// shop.btrp:4:1 spread(shop.web1, shop.web2)
	// shop.btrp:5:32 runningCapacity({@host1, @host2}, 10)
	// shop.btrp:5:32 runningCapacity({@host3, @host4}, 10)
}

func ExampleWith() {
	evacuate := script.Call{
		Name:   "evacuate",
		Params: []script.Param{script.VMs, script.Nodes},
		Build: func(a script.Args) (rules []constraint.Constraint, err error) {
			for _, vm := range a.VMList(0) {
				rules = append(rules, constraint.BanRule{VM: vm, Nodes: a.Nodes(1)}, constraint.NoDelay(vm))
			}
			return rules, nil
		},
	}
	const source = "namespace shop; db : large; @old : server; evacuate(db, @old);"

	s, err := script.Run(model.New(), "shop.btrp", strings.NewReader(source), script.With(evacuate))
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range s.Constraints {
		fmt.Println(c.Describe(s.Model))
	}
	// Output:
	// ban(shop.db, {@old})
	// noDelay(shop.db)
}
