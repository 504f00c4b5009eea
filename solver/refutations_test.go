package solver_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/planted"
	"github.com/reseat-go/reseat/view"
)

// filled returns nodes of one capacity, each with so many VMs of size 1 that migrate in 2 s.
func filled(nodes int, capacity int64, vms int) *planted.Cluster {
	c := planted.NewCluster(slices.Repeat([]int64{capacity}, nodes)...)
	for n := range model.Node(nodes) {
		c.Run(n, 1, slices.Repeat([]int{2}, vms)...)
	}
	return c
}

// These take SAT exponential time, and counting none.
func TestCountingRefutes(t *testing.T) {
	perNode := constraint.ConcurrentMigrations(1, constraint.NoLimit)
	for name, test := range map[string]struct {
		build  func() *planted.Cluster
		size   int
		reason string
	}{
		"a window too short for a node's queue": {
			func() *planted.Cluster { return filled(20, 100, 14).Add(perNode, constraint.Offline(3)).Within(28) },
			2, "14 migrations from node#3 cannot all run at once: they take at least 28 s, and have 27 s",
		},
		"a window too short for a link's": {
			func() *planted.Cluster {
				return filled(400, 100, 14).Racks(20, 900, 9000).Add(constraint.Offline(3)).Within(28)
			},
			1, "14 migrations from node#3 cannot all run at once",
		},
		"a window too short for a rack's": {
			func() *planted.Cluster {
				return filled(20, 100, 7).Racks(2, 900, 900).Add(constraint.Offline(0), constraint.Offline(1)).Within(28)
			},
			2, "14 migrations of vm#0, vm#1 and 12 more cannot all run at once",
		},
		"deadlines at one destination": {
			func() *planted.Cluster {
				c := filled(20, 100, 1).Add(perNode)
				for vm := range model.VM(12) {
					c.Add(constraint.Fence(vm, 19), constraint.Deadline(vm, "+00:00:23"))
				}
				return c
			},
			25, "12 migrations to node#19 cannot all run at once: they take at least 24 s, and have 23 s",
		},
		"a chain of gathers": {
			func() *planted.Cluster {
				c := filled(30, 12, 2)
				for vm := range model.VM(20) {
					c.Add(constraint.Gather(vm, vm+1))
				}
				return c
			},
			12, "and 11 more needs 13 of mem in one place",
		},
		"too many nodes emptied": {
			func() *planted.Cluster { return filled(12, 10, 7).Add(constraint.RunningCapacity(0, 0, 2, 4, 6)) },
			1, "the VMs need 84 of mem; runningCapacity",
		},
		"one VM too many, with no move": {
			func() *planted.Cluster { return filled(15, 10, 3).Boot(16, 4).Add(constraint.MigrationBudget(0)) },
			17, "the VMs left to place need 64 of mem",
		},
		"or with too few": {
			func() *planted.Cluster { return filled(15, 10, 3).Boot(18, 4).Add(constraint.MigrationBudget(2)) },
			19, "migrationBudget(2) is exceeded by at least 1",
		},
		"too few to mend the groups": {
			func() *planted.Cluster {
				c := filled(30, 10, 1).Add(constraint.MigrationBudget(14))
				for vm := range model.VM(15) {
					c.Add(constraint.Gather(2*vm, 2*vm+1))
				}
				return c
			},
			16, "migrationBudget(14) is exceeded by at least 1",
		},
		"or to empty the nodes": {
			func() *planted.Cluster {
				var nodes []model.Node
				for n := range model.Node(30) {
					nodes = append(nodes, n)
				}
				return filled(30, 10, 3).Add(constraint.MaxOnline(20, nodes...), constraint.MigrationBudget(29))
			},
			2, "migrationBudget(29) is exceeded by at least 1",
		},
		"too many VMs that want a node to themselves": {
			func() *planted.Cluster {
				c := filled(30, 4, 3)
				for vm := range model.VM(11) {
					c.Add(constraint.Lonely(3 * vm))
				}
				return c
			},
			11, "11 groups need a node to themselves, and the other VMs need 79 of mem",
		},
		"nodes that each run out of another resource": {
			func() *planted.Cluster {
				c, cpu := planted.NewCluster(slices.Repeat([]int64{1, 3}, 8)...), view.NewResource("cpu", 3, 1)
				for n := range model.Node(8) {
					cpu.SetCapacity(2*n+1, 1)
				}
				c.Model.Attach(cpu)
				return c.Boot(17, 1)
			},
			17, "the VMs need 17 slots with 1 of cpu and 1 of mem; the nodes have 16",
		},
	} {
		t.Run(name, func(t *testing.T) {
			conflict := conflictOf(t, test.build().Instance)
			assert.Len(t, conflict.Indexes, test.size)
			assert.Contains(t, conflict.Reason, test.reason)
		})
	}
}
