// Package draft makes quick, constructive answers to the capacity questions: which nodes
// to keep, how many more VMs fit, and in which waves to empty nodes. A draft is only a
// placement. The solver then schedules it, and the constraints' own checks judge it.
package draft

import (
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
)

type (
	vm   = placement.VM
	node = placement.Node
)

// tightest prefers the node with the least room, so that what stays free is in large pieces.
type tightest struct {
	p     *placement.Placement
	scale placement.Scale
	nodes []node
}

func (t tightest) Tiers(vm) [][]node          { return [][]node{t.nodes} }
func (t tightest) Score(_ vm, n node) float64 { return t.scale.Of(t.p.Free(n)) }

// inOrder prefers the first of its nodes.
type inOrder []node

func (o inOrder) Tiers(vm) [][]node    { return [][]node{o} }
func (inOrder) Score(vm, node) float64 { return 0 }

// makingRoom is a preference that will also move other VMs.
type makingRoom struct {
	placement.Preference
	restart.RoomMaker
}

// coolest prefers the node whose fullest resource ends least full.
type coolest struct {
	p     *placement.Placement
	tiers func(vm) [][]node
}

func (c coolest) Tiers(v vm) [][]node { return c.tiers(v) }

func (c coolest) Score(v vm, n node) (fullest float64) {
	free, size := c.p.Free(n), c.p.Size(v)
	for r, capacity := range c.p.Capacity(n) {
		if size[r] > 0 {
			fullest = max(fullest, float64(capacity-free[r]+size[r])/float64(capacity))
		}
	}
	return fullest
}
