// Traffic places VMs so that those that talk most are nearest: it minimises the
// traffic between each pair, times the distance between their hosts.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

// The shape of the sample cluster.
const (
	applicationSize = 14
	rackSize        = 20
	vmsPerNode      = 7
	nodeCores       = 32
)

// sample returns a cluster of applications whose VMs are scattered at random. Its nodes
// are about three quarters full. Each VM talks to three others of its application.
func sample(applications int, seed uint64) constraint.Instance {
	rng, m, cpu := rand.New(rand.NewPCG(seed, 0)), model.New(), view.NewResource("cpu", nodeCores, 0)
	m.Attach(cpu)
	nodes := make([]model.Node, applications*applicationSize/vmsPerNode)
	for i := range nodes {
		nodes[i] = m.AddNode()
	}
	var racks []model.NodeSet
	for rack := range slices.Chunk(nodes, rackSize) {
		racks = append(racks, model.SetOf(rack...))
	}
	objective, used := MinimizeTraffic{Racks: model.GroupsOf(racks...)}, make([]int64, len(nodes))
	for range applications {
		vms := make([]model.VM, applicationSize)
		for i := range vms {
			cores, n := int64(1)<<rng.IntN(4), rng.IntN(len(nodes))
			for tries := 0; used[n]+cores > nodeCores; tries++ {
				cores, n = max(1, cores-int64(tries/len(nodes))), (n+1)%len(nodes)
			}
			vms[i] = m.AddRunningVM(nodes[n])
			cpu.SetConsumption(vms[i], cores)
			used[n] += cores
		}
		for i, vm := range vms {
			for _, step := range rng.Perm(applicationSize - 1)[:3] {
				objective.Flows = append(objective.Flows, problem.Pair{A: vm, B: vms[(i+1+step)%applicationSize], Weight: 1 + rng.Int64N(100)})
			}
		}
	}
	return constraint.Instance{Model: m, Objective: objective}
}

func solve(inst constraint.Instance, options ...solver.Option) (*solver.Result, error) {
	return solver.Solve(context.Background(), inst, append(options, solver.With(inject.Objective(injectTraffic)))...)
}

func main() {
	inst := sample(20, 1)
	idle, err := solve(inst, solver.StepLimit(0))
	if err != nil {
		log.Fatal(err)
	}
	result, err := solve(inst, solver.Optimize(), solver.StepLimit(60))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d migrations take the traffic from %d to %d\n", len(result.Plan.Actions), idle.Cost[0], result.Cost[0])
}
