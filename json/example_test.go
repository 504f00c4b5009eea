package json_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func ExampleReadInstance() {
	_, err := json.ReadInstance(strings.NewReader(`{
  "model": {
    "mapping": {"onlineNodes": {}, "offlineNodes": [0], "readyVMs": [0]},
    "attributes": {}, "views": []
  },
  "constraints": [{"id": "running", "vm": 1}],
  "objective": {"id": "minimizeMTTR"}
}`))
	fmt.Println(err)
	// Output: line 6, column 43, at /constraints/0/vm: VM 1 is not declared in the mapping
}

// Licence lets some VMs run on a limited number of nodes.
type Licence struct {
	VMs   model.VMSet
	Nodes int64
}

func (l Licence) Describe(*model.Model) string { return fmt.Sprintf("licence(%d)", l.Nodes) }

func (l Licence) Check(t *plan.Timeline) error {
	hosts := map[model.Node]bool{}
	for _, vm := range l.VMs.Elements() {
		if end := t.Final(vm); end.State == model.Running {
			hosts[end.Host] = true
		}
	}
	if int64(len(hosts)) > l.Nodes {
		return fmt.Errorf("its VMs end on %d nodes", len(hosts))
	}
	return nil
}

func licenceFields(f *json.Fields, l *Licence) {
	f.VMSet("vms", &l.VMs)
	if f.Amount("nodes", &l.Nodes); l.Nodes == 0 {
		f.Failf("nodes", "a licence covers at least one node")
	}
}

func ExampleConstraint() {
	registry, err := json.NewRegistry(json.Constraint("licence", licenceFields))
	if err != nil {
		log.Fatal(err)
	}
	m := model.New()
	db := m.AddRunningVM(m.AddNode())
	inst := constraint.Instance{Model: m, Constraints: []constraint.Constraint{Licence{model.SetOf(db), 1}}}
	if err := registry.WriteInstance(os.Stdout, inst); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"model":{"mapping":{"onlineNodes":{
	// "0":{"runningVMs":[0],"sleepingVMs":[]}},
	// "offlineNodes":[],
	// "readyVMs":[]},
	// "attributes":{"vms":{},"nodes":{}},
	// "views":[]},
	// "constraints":[
	// {"id":"licence","vms":[0],"nodes":1}],
	// "objective":{"id":"minimizeMTTR"}}
}
