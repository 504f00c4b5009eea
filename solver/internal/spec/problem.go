// Package spec is a reconfiguration problem as the engines read it: dense
// indexes, flat arrays and a handful of terms. It knows no constraint by name.
// Package problem writes it; once sealed, any number of goroutines may read it.
package spec

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/model"
)

// VM indexes the VMs of a Problem. It is not the model's id.
type VM int32

// Node indexes the nodes of a Problem. It is not the model's id.
type Node int32

// NodeSet is a set of node indexes.
type NodeSet = model.Set[Node]

// The absent element.
const (
	NoVM   VM   = -1
	NoNode Node = -1
)

const (
	// Unlimited is a limit that no sum of amounts reaches, with room to add to it.
	Unlimited int64 = 1 << 61
	// Never is a time that no plan reaches, with room to add to it.
	Never = math.MaxInt >> 2
)

// Problem is everything that a plan must respect, and what it costs.
type Problem struct {
	// Model, VMIDs and NodeIDs give elements their names in a Refutation.
	Model   *model.Model
	VMIDs   []model.VM
	NodeIDs []model.Node

	VMs     []Transition
	Nodes   []Power
	Domains []Domain // the first allows every node
	Atoms   []Atom   // the first is always true

	// Copying answers for a VM that may be re-instantiated. It is a function since few are ever asked about.
	Copying func(VM) Copying

	Dimensions []*Dimension
	Terms

	Orders      []Order
	Syncs       []Sync
	Cumulatives []Cumulative
	Carriers    []Carrier
	Crowdings   []Crowding
	// Nearby, unless nil, has the zones within which migrations hold few channels.
	Nearby *Zones

	MaxEnd    int // Never, if the plan may take any time
	StopOvers bool

	Objective Objective

	Causes Causes

	// Refuted is set if the terms contradicted each other as they were posted.
	Refuted *Refutation

	Index
}

// Method is a set of ways to move a running VM.
type Method uint8

// The methods.
const (
	Migrate Method = 1 << iota
	Reinstantiate
)

// Transition is what a VM does in the plan. Its states are given; its host and
// its times are for the engines to choose.
type Transition struct {
	Before, After model.State
	Methods       Method // none, for a VM that may not move
	// UnderWay tells that the action has begun, and that Duration is what it has left.
	UnderWay bool
	Source   Node // where it runs or sleeps at the start
	Domain   int32
	// Duration is that of the change of state, or of a migration that no Carrier times.
	Duration int32
}

// Copying is the durations of the steps of a re-instantiation.
type Copying struct{ Forge, Boot, Shutdown int }

// Ran reports whether the VM runs at the start.
func (t *Transition) Ran() bool { return t.Before == model.Running }

// Runs reports whether the VM runs at the end, and so needs a host.
func (t *Transition) Runs() bool { return t.After == model.Running }

// Sleeps reports whether the VM sleeps at the end, and so keeps its node online.
func (t *Transition) Sleeps() bool { return t.After == model.Sleeping }

// Changes reports whether the VM changes state, and so has an action for sure.
func (t *Transition) Changes() bool { return t.Before != t.After }

// Keeps reports whether the VM runs throughout: it stays or it moves.
func (t *Transition) Keeps() bool { return t.Ran() && t.Runs() }

// Home returns the host on which the VM needs no action, or NoNode.
func (t *Transition) Home() Node {
	if t.Keeps() {
		return t.Source
	}
	return NoNode
}

// Power is what a node may do in the plan.
type Power struct {
	Online            bool // at the start
	MayBeOn, MayBeOff bool // at the end
	Closed            bool // to the VMs of other nodes
	Duration          int32
	Atom              int32 // that of its being online at the end; 0 if no term asks
}

// Free reports whether the engines choose the node's final state.
func (p *Power) Free() bool { return p.MayBeOn && p.MayBeOff }

// Default returns the final state of a node that switches only if it must.
func (p *Power) Default() bool { return p.MayBeOn && (p.Online || !p.MayBeOff) }

// Allows reports whether v may end on n, whatever the other VMs do.
func (p *Problem) Allows(v VM, n Node) bool {
	t, node := &p.VMs[v], &p.Nodes[n]
	return node.MayBeOn && (n == t.Source || t.mayEnter(node)) && p.inDomain(t, n)
}

// Admits reports whether v may arrive on n from elsewhere, if only for a while.
func (p *Problem) Admits(v VM, n Node) bool {
	t := &p.VMs[v]
	return t.mayEnter(&p.Nodes[n]) && p.inDomain(t, n)
}

func (p *Problem) inDomain(t *Transition, n Node) bool {
	return t.Domain == 0 || p.Domains[t.Domain].Contains(n)
}

func (t *Transition) mayEnter(node *Power) bool { return !node.Closed && !t.pinned() }

// Candidates returns a superset of the nodes that v may use.
func (p *Problem) Candidates(v VM) []Node {
	if d := &p.Domains[p.VMs[v].Domain]; d.Limited {
		return d.Only.Elements()
	}
	return p.AllNodes
}

// NearbyNodes returns the nodes that v likely migrates to over the fewest channels, if any are known.
func (p *Problem) NearbyNodes(v VM) []Node {
	if t := &p.VMs[v]; p.Nearby != nil && t.Keeps() && p.Nearby.Of[t.Source] != NoZone {
		return p.Nearby.Groups[p.Nearby.Of[t.Source]].Elements()
	}
	return nil
}

// PricesChoices reports whether the objective has a fee on a variable that no placement decides.
func (p *Problem) PricesChoices() bool {
	return slices.ContainsFunc(p.Objective.Fees, func(fee Fee) bool {
		return fee.Rank >= FirstObjective && p.Atoms[fee.Lit.Atom()].Kind == Choice
	})
}

// MovesRank returns the last level before those of time on which VMs pay a fee to move.
func (p *Problem) MovesRank() (rank Rank, counted bool) {
	for _, fee := range p.Objective.Fees {
		if p.Atoms[fee.Lit.Atom()].Kind == Moves && !fee.Lit.Negated() && fee.Rank < p.Objective.TimeRank() {
			rank, counted = max(rank, fee.Rank), true
		}
	}
	return rank, counted
}

// ZoneCount returns how many zones there are.
func (p *Problem) ZoneCount(zones *Zones) int {
	if zones == nil {
		return len(p.Nodes)
	}
	return len(zones.Groups)
}

// EditDimensionIndexes visits each index of a dimension that a term or a cost holds.
// It copies them first, so that changing one leaves any other problem as it is.
func (p *Problem) EditDimensionIndexes(visit func(*int)) {
	p.dimensionIndexes(visit)
	p.Objective.dimensionIndexes(visit)
}

// VMName returns the user's name for v.
func (p *Problem) VMName(v VM) string { return p.Model.VMName(p.VMIDs[v]) }

// NodeName returns the user's name for n.
func (p *Problem) NodeName(n Node) string { return p.Model.NodeName(p.NodeIDs[n]) }

// Owner is the index of the constraint that posted a term.
type Owner int32

// NoOwner posts the terms of views and objectives.
const NoOwner Owner = -1
