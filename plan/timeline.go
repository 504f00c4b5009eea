package plan

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

const (
	// Before is the time of the initial state, ahead of any action.
	Before = -1
	// Forever is the time of the final state, after every action.
	Forever = math.MaxInt
	// MaxTime is the latest that an action may end.
	MaxTime = min(1_000_000_000_000, math.MaxInt/8)
	// NoAction stands where there is no index of an action.
	NoAction = -1
)

// Span is the time from the start of the action First to the end of the action
// Last, which are indexes into the plan's actions and mostly the same.
type Span struct {
	Start, End  int
	First, Last int
}

// Stay is the time for which a running VM occupies a node: from the start of the
// action that brings it to the end of the one that takes it away. A VM on the
// move thus has two at once.
type Stay struct {
	VM   model.VM
	Node model.Node
	// From is Before if the VM is there at the start, and Until is Forever if it remains.
	From, Until int
	// Arrival and Departure are indexes of actions, or NoAction in those cases.
	Arrival, Departure int
}

// Move is a migration, or a re-instantiation from the boot of the copy to the
// shutdown of the original.
type Move struct {
	Span
	VM       model.VM
	From, To model.Node
	// Forge is the index of the action that makes the copy, or NoAction for a migration.
	Forge int
}

// Timeline tells who occupies what, and when, over a plan. It is what
// constraints and objectives judge. A re-instantiated VM remains one VM, which
// the timeline reports under its first id.
//
// Questions take constant time, or time in proportion to their answer. Callers
// must not change the slices that they get.
type Timeline struct {
	// Now is the time of day at which the plan starts, if that is known.
	Now time.Time
	// Rules yields the constraints of the instance that judges the plan, for what
	// depends on the others. It is nil if there is no instance.
	Rules iter.Seq[Rule]

	origin    *model.Model
	actions   []Action
	notes     []note // by action
	resources []*view.Resource
	byName    map[string]int // the resources, if they are many

	trackOf model.Table[model.VM, int32] // index in tracks, from 1
	tracks  []track                      // the VMs that have actions
	byVM    []int32                      // indexes of actions, by track and time
	stays   []linkedStay
	moves   []Move
	sizes   []int64 // final consumptions, by track and resource

	siteOf model.Table[model.Node, int32] // index in sites
	sites  []site                         // the first stands for any unknown node
	loads  Levels                         // by site and resource

	memo memo
}

type note struct {
	track int32
	grows bool // an Allocate that takes more
}

// run is a range of indexes.
type run struct{ from, to int32 }

type track struct {
	vm, successor         model.VM
	final                 model.Placement
	actions, stays, moves run
	first, last           int32 // the actions that bound the transition, or NoAction
}

type linkedStay struct {
	Stay
	earlier int32 // another arrival on the node, as an index in stays from 1; or 0
}

type site struct {
	node     model.Node
	online   bool  // at the end
	action   int32 // the node's boot or shutdown, or NoAction
	arrivals int32 // heads the list of linkedStay
}

// Origin returns the model from which the plan starts.
func (t *Timeline) Origin() *model.Model { return t.origin }

// Actions returns the plan's actions.
func (t *Timeline) Actions() []Action { return t.actions }

// Span returns the span of one action.
func (t *Timeline) Span(action int) Span { return t.span(action, action) }

func (t *Timeline) span(first, last int) Span {
	return Span{t.actions[first].Start, t.actions[last].End, first, last}
}

// Subject returns the first id of the VM that an action is for, or false for a node's action.
func (t *Timeline) Subject(action int) (model.VM, bool) {
	k := t.notes[action].track
	return t.tracks[k].vm, k != 0
}

// Touched yields the VMs that have an action.
func (t *Timeline) Touched() iter.Seq[model.VM] {
	return func(yield func(model.VM) bool) {
		for k := 1; k < len(t.tracks) && yield(t.tracks[k].vm); {
			k++
		}
	}
}

// Final returns the state and the host of a VM at the end.
func (t *Timeline) Final(vm model.VM) model.Placement {
	if k := t.trackOf.At(vm); k != 0 {
		return t.tracks[k].final
	}
	return t.origin.Placement(vm)
}

// Host returns the node on which a VM runs at the end, or false if it does not run.
func (t *Timeline) Host(vm model.VM) (model.Node, bool) {
	if p := t.Final(vm); p.State == model.Running {
		return p.Host, true
	}
	return model.NoNode, false
}

// Successor returns the id that a VM has at the end: that of its copy, if it is re-instantiated.
func (t *Timeline) Successor(vm model.VM) model.VM {
	if k := t.trackOf.At(vm); k != 0 {
		return t.tracks[k].successor
	}
	return vm
}

// Transition returns the span of a VM's moves or change of state, if it has any.
func (t *Timeline) Transition(vm model.VM) (Span, bool) {
	tr := &t.tracks[t.trackOf.At(vm)]
	if tr.first == NoAction {
		return Span{}, false
	}
	return t.span(int(tr.first), int(tr.last)), true
}

// Moves returns the moves of a VM in order: none, one, or the legs of a stop-over.
func (t *Timeline) Moves(vm model.VM) []Move {
	r := t.tracks[t.trackOf.At(vm)].moves
	return t.moves[r.from:r.to:r.to]
}

// AllMoves returns the moves of all VMs, those of each together and in order.
func (t *Timeline) AllMoves() []Move { return slices.Clip(t.moves) }

// Stays yields the stays of a VM, in order.
func (t *Timeline) Stays(vm model.VM) iter.Seq[Stay] {
	return func(yield func(Stay) bool) {
		if k := t.trackOf.At(vm); k != 0 {
			for i := t.tracks[k].stays.from; i < t.tracks[k].stays.to && yield(t.stays[i].Stay); {
				i++
			}
		} else if p := t.origin.Placement(vm); p.State == model.Running {
			yield(Stay{vm, p.Host, Before, Forever, NoAction, NoAction})
		}
	}
}

// Hosts yields the nodes of the stays of a VM, in order.
func (t *Timeline) Hosts(vm model.VM) iter.Seq[model.Node] {
	return func(yield func(model.Node) bool) {
		if k := t.trackOf.At(vm); k != 0 {
			for i := t.tracks[k].stays.from; i < t.tracks[k].stays.to && yield(t.stays[i].Node); {
				i++
			}
		} else if p := t.origin.Placement(vm); p.State == model.Running {
			yield(p.Host)
		}
	}
}

// StaysOn yields the stays on a node, in no particular order.
func (t *Timeline) StaysOn(n model.Node) iter.Seq[Stay] {
	return func(yield func(Stay) bool) {
		for vm, state := range t.origin.Guests(n) {
			stay := Stay{vm, n, Before, Forever, NoAction, NoAction}
			if k := t.trackOf.At(vm); k != 0 && state == model.Running {
				stay = t.stays[t.tracks[k].stays.from].Stay
			}
			if state == model.Running && !yield(stay) {
				return
			}
		}
		for i := t.site(n).arrivals; i != 0 && yield(t.stays[i-1].Stay); {
			i = t.stays[i-1].earlier
		}
	}
}

func (t *Timeline) site(n model.Node) *site { return &t.sites[t.siteOf.At(n)] }

// Online reports whether a node is online at the end.
func (t *Timeline) Online(n model.Node) bool { return t.site(n).online }

// Power returns the span of a node's boot or shutdown, if it has one.
func (t *Timeline) Power(n model.Node) (Span, bool) {
	if i := t.site(n).action; i != NoAction {
		return t.Span(int(i)), true
	}
	return Span{}, false
}

func (t *Timeline) resourceIndex(name string) int {
	if t.byName != nil {
		if r, known := t.byName[name]; known {
			return r
		}
	}
	for r, resource := range t.resources {
		if resource.Name() == name {
			return r
		}
	}
	return -1
}

// Consumption returns how much of a resource a VM consumes at the end, should it
// run. Like Capacity and Load, it is zero for a resource that the model lacks.
func (t *Timeline) Consumption(resource string, vm model.VM) int64 {
	r := t.resourceIndex(resource)
	if r < 0 {
		return 0
	}
	if k := t.trackOf.At(vm); k != 0 {
		return t.sizes[int(k)*len(t.resources)+r]
	}
	return t.resources[r].Consumption(vm)
}

// Capacity returns how much of a resource a node may hold: its capacity in the
// model, unless SetCapacity gave another.
func (t *Timeline) Capacity(resource string, n model.Node) int64 {
	if r := t.resourceIndex(resource); r >= 0 {
		return t.resources[r].Capacity(n)
	}
	return 0
}

// SetCapacity sets how much of a resource a node may hold, as overbooking does.
// It leaves the model as it is.
func (t *Timeline) SetCapacity(resource string, n model.Node, amount int64) {
	if r := t.resourceIndex(resource); r >= 0 {
		t.resources[r].SetCapacity(n, amount)
	}
}

// Load returns how much of a resource is taken on a node, over time.
func (t *Timeline) Load(resource string, n model.Node) Level {
	if r := t.resourceIndex(resource); r >= 0 {
		return t.loads.At(t.cell(n, r))
	}
	return Level{}
}

func (t *Timeline) cell(n model.Node, resource int) int {
	return int(t.siteOf.At(n))*len(t.resources) + resource
}
