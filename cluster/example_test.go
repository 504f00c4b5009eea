package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reseat-go/reseat/cluster"
)

func ExampleDrain() {
	host, small := cluster.Size{CPU: 16, Mem: 64 * cluster.GiB}, cluster.Size{CPU: 2, Mem: 8 * cluster.GiB}
	c := &cluster.Cluster{
		Nodes: []cluster.Node{{Name: "pve01", Capacity: host}, {Name: "pve02", Capacity: host}, {Name: "pve03", Capacity: host}},
		VMs:   []cluster.VM{{Name: "web-01", Node: "pve01", Size: small}, {Name: "web-02", Node: "pve02", Size: small}},
		Rules: []cluster.Rule{{Kind: cluster.Spread, VMs: cluster.Selection{"web-*"}}},
	}
	result, err := cluster.Drain(context.Background(), c, cluster.DrainJob{Nodes: cluster.Selection{"pve01"}}, cluster.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range result.Actions {
		fmt.Printf("%s %s to %s: %s\n", a.Action, a.VM, a.To, a.Why)
	}
	// Output: migrate web-01 to pve03: pve01 is being drained
}
