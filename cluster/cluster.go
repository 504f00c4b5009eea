// Package cluster is the operator's side of reseat: a cluster in its own names,
// the file that holds one, and a function for each everyday job.
//
// A job takes the cluster as it is, faults and all, and makes nothing worse. It
// builds an ordinary [constraint.Instance] and has package solver plan it.
package cluster

import (
	"maps"
	"slices"
)

// The two resources that every cluster has.
const (
	CPU = "cpu" // in cores
	Mem = "mem" // in bytes
)

// Cluster is a cluster at one instant. Jobs never change it.
type Cluster struct {
	// Resources declares any resource besides CPU and Mem, which need no entry.
	Resources map[string]Resource
	Nodes     []Node
	VMs       []VM
	Rules     []Rule
	Migration Migration
	// Quorum is the fewest nodes that must be on at any instant.
	Quorum int
	// Notes say what the reader of an inventory or a platform left out, and why.
	Notes []string
	// Live tells that VMs come and go, so that a selection which matches nothing
	// is reported and is no error.
	Live bool
	// Snapshot tells that it was read live once, and so has the same leniency.
	Snapshot bool

	// instance is nil unless the cluster came from FromInstance.
	instance *instance
}

// Resource says how much of its capacity a node may hand out:
// (capacity - Reserve) × Overcommit.
type Resource struct {
	// Overcommit is 1 if it is 0. For CPU it is then 4, or the highest ratio that
	// a node already runs at if that is more.
	Overcommit float64
	Reserve    int64
	// Bytes tells that amounts are sizes, as those of Mem always are, and not counts.
	Bytes bool
}

// Size is an amount of each resource.
type Size struct {
	CPU   int64
	Mem   int64
	Other map[string]int64
}

// Of returns the amount of one resource.
func (s Size) Of(resource string) int64 {
	switch resource {
	case CPU:
		return s.CPU
	case Mem:
		return s.Mem
	}
	return s.Other[resource]
}

// Set sets the amount of one resource.
func (s *Size) Set(resource string, amount int64) {
	switch resource {
	case CPU:
		s.CPU = amount
	case Mem:
		s.Mem = amount
	default:
		if s.Other == nil {
			s.Other = map[string]int64{}
		}
		s.Other[resource] = amount
	}
}

// Node is a physical machine.
type Node struct {
	Name     string
	State    NodeState
	Capacity Size
	Labels   map[string]string
}

// VM is a virtual machine or a container.
type VM struct {
	Name string
	// ID is the platform's own id, if it has one. A plan is stale once the name
	// of a VM that it moves stands for another ID.
	ID string
	// Node is the name of its host. Only a running VM needs one.
	Node  string
	State VMState
	Size  Size
	// Usage is measured, by resource, in the units of Size. It steers balancing and
	// is never a limit. A VM counts with its size for a resource that has no entry.
	Usage  map[string]float64
	Labels map[string]string
	// Pinned keeps it from ever moving, and PinReason may say why.
	Pinned    bool
	PinReason string
	// MovingTo is the node to which it is migrating now, if any.
	MovingTo string
	// Paused tells that it holds its resources and does not execute. Only a platform
	// sets it, and an action that leaves a VM so has not finished.
	Paused bool
	// LocalDisk is the bytes that a migration copies besides the memory.
	LocalDisk int64
	// Restarts tells that a move stops it and starts it again.
	Restarts bool
}

// Migration says how fast VMs move, and how many at once.
type Migration struct {
	// Bandwidth is what one migration gets, in bits a second; 0 is [DefaultBandwidth].
	Bandwidth int64
	// PerNode is the most migrations at once from or to a node; 0 is [DefaultPerNode].
	PerNode int64
	// Total is the most migrations at once in the cluster; 0 is no limit.
	Total int64
}

// The defaults of [Migration].
const (
	DefaultBandwidth = 5_000_000_000 // two migrations fill a link of 10 Gbit/s
	DefaultPerNode   = 2
)

// resourceNames returns CPU, Mem and then the others in order.
func (c *Cluster) resourceNames() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Resources)), func(name string) bool { return name == CPU || name == Mem })
	return append([]string{CPU, Mem}, others...)
}

func (c *Cluster) hasResource(name string) bool {
	if name == CPU || name == Mem {
		return true
	}
	_, declared := c.Resources[name]
	return declared
}

func (c *Cluster) inBytes(resource string) bool {
	return c.instance == nil && (resource == Mem || resource != CPU && c.Resources[resource].Bytes)
}

// clone returns a copy whose nodes and VMs can be changed. It shares their labels.
func (c *Cluster) clone() *Cluster {
	d := *c
	d.Resources, d.Rules, d.Notes = maps.Clone(c.Resources), slices.Clone(c.Rules), slices.Clone(c.Notes)
	d.Nodes, d.VMs = slices.Clone(c.Nodes), slices.Clone(c.VMs)
	for i := range d.Nodes {
		d.Nodes[i].Capacity.Other = maps.Clone(d.Nodes[i].Capacity.Other)
	}
	for i := range d.VMs {
		vm := &d.VMs[i]
		vm.Size.Other, vm.Usage = maps.Clone(vm.Size.Other), maps.Clone(vm.Usage)
	}
	return &d
}
