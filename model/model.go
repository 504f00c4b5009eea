// Package model describes a cluster at one instant: its nodes and VMs, which VM
// is where, their attributes, and the views that add facts such as resources.
//
// Any number of goroutines may read, clone and solve a model that nobody changes.
package model

import (
	"fmt"
	"iter"
	"slices"
)

// Node identifies a physical machine. Ids are not negative and may have gaps.
type Node int32

// VM identifies a virtual machine. Ids are not negative and may have gaps.
type VM int32

// Element is an id: a Node or a VM.
type Element interface{ ~int32 }

// NoNode is the host of a VM that has none.
const NoNode Node = -1

// State is where a VM stands in its life cycle.
type State uint8

// The states of a VM. Only a running one consumes resources.
const (
	Killed   State = iota // not in the mapping: removed, or yet to be forged
	Ready                 // exists, with no host
	Running               // runs on an online node
	Sleeping              // suspended on an online node
)

func (s State) String() string {
	names := [...]string{"killed", "ready", "running", "sleeping"}
	if int(s) >= len(names) {
		return fmt.Sprintf("State(%d)", s)
	}
	return names[s]
}

// Placement is the state of a VM, and its host or NoNode.
type Placement struct {
	State State
	Host  Node
}

// Model is a cluster. Its setters accept anything, in any order; Validate says
// whether the result makes sense.
type Model struct {
	online Table[Node, bool]
	vms    Table[VM, vmEntry]
	// guests heads, for each host, a list that is linked through vms. Flat
	// tables keep a move at constant time and a clone free.
	guests Table[Node, VM]

	nextNode, nextVM int64

	vmAttributes   Attributes[VM]
	nodeAttributes Attributes[Node]
	views          []View
}

type vmEntry struct {
	Placement
	previous, next VM // the VM itself at either end of the list
}

// New returns an empty model.
func New() *Model { return &Model{} }

// AddNode adds an online node with a new id.
func (m *Model) AddNode() Node {
	n := Node(m.nextNode)
	m.SetOnline(n, true)
	return n
}

// AddOfflineNode adds an offline node with a new id.
func (m *Model) AddOfflineNode() Node {
	n := Node(m.nextNode)
	m.SetOnline(n, false)
	return n
}

// SetOnline sets the state of a node, and adds the node if the model lacks it.
func (m *Model) SetOnline(n Node, online bool) {
	m.online.Set(n, online)
	m.nextNode = max(m.nextNode, int64(n)+1)
}

// RemoveNode takes a node out of the mapping. Views and attributes keep its entries.
func (m *Model) RemoveNode(n Node) { m.online.Delete(n) }

// HasNode reports whether the node is in the mapping.
func (m *Model) HasNode(n Node) bool {
	_, ok := m.online.Get(n)
	return ok
}

// Online reports whether the node is in the mapping and online.
func (m *Model) Online(n Node) bool { return m.online.At(n) }

// NodeCount returns the number of nodes.
func (m *Model) NodeCount() int { return m.online.Len() }

// Nodes yields each node, by ascending id, and whether it is online.
func (m *Model) Nodes() iter.Seq2[Node, bool] { return m.online.All() }

// NextVM returns one more than the highest VM id that the model has ever had.
// It is past the range of VM once ids have run out.
func (m *Model) NextVM() int64 { return m.nextVM }

// NewVM issues an id for a VM that is not in the mapping yet, such as one to forge.
func (m *Model) NewVM() VM {
	vm := VM(m.nextVM)
	m.Reserve(vm)
	return vm
}

// Reserve keeps the model from issuing vm, or a lower id, to a new VM.
func (m *Model) Reserve(vm VM) { m.nextVM = max(m.nextVM, int64(vm)+1) }

// AddReadyVM adds a VM with a new id and no host.
func (m *Model) AddReadyVM() VM { return m.addVM(Placement{Ready, NoNode}) }

// AddRunningVM adds a VM with a new id that runs on host.
func (m *Model) AddRunningVM(host Node) VM { return m.addVM(Placement{Running, host}) }

// AddSleepingVM adds a VM with a new id that sleeps on host.
func (m *Model) AddSleepingVM(host Node) VM { return m.addVM(Placement{Sleeping, host}) }

func (m *Model) addVM(p Placement) VM {
	vm := m.NewVM()
	m.place(vm, p)
	return vm
}

// SetReady makes a VM ready, and adds it if the model lacks it.
func (m *Model) SetReady(vm VM) { m.place(vm, Placement{Ready, NoNode}) }

// SetRunning makes a VM run on host, and adds it if the model lacks it.
func (m *Model) SetRunning(vm VM, host Node) { m.place(vm, Placement{Running, host}) }

// SetSleeping makes a VM sleep on host, and adds it if the model lacks it.
func (m *Model) SetSleeping(vm VM, host Node) { m.place(vm, Placement{Sleeping, host}) }

// Kill takes a VM out of the mapping. Views and attributes keep its entries.
func (m *Model) Kill(vm VM) {
	m.unlink(vm)
	m.vms.Delete(vm)
}

func (m *Model) place(vm VM, p Placement) {
	m.Reserve(vm)
	m.unlink(vm)
	entry := vmEntry{p, vm, vm}
	if p.State != Ready {
		if head, ok := m.guests.Get(p.Host); ok {
			entry.next = head
			m.relink(head, func(e *vmEntry) { e.previous = vm })
		}
		m.guests.Set(p.Host, vm)
	}
	m.vms.Set(vm, entry)
}

func (m *Model) unlink(vm VM) {
	old := m.vms.At(vm)
	if old.State != Running && old.State != Sleeping {
		return
	}
	switch first, last := old.previous == vm, old.next == vm; {
	case first && last:
		m.guests.Delete(old.Host)
	case first:
		m.guests.Set(old.Host, old.next)
		m.relink(old.next, func(e *vmEntry) { e.previous = old.next })
	case last:
		m.relink(old.previous, func(e *vmEntry) { e.next = old.previous })
	default:
		m.relink(old.previous, func(e *vmEntry) { e.next = old.next })
		m.relink(old.next, func(e *vmEntry) { e.previous = old.previous })
	}
}

func (m *Model) relink(vm VM, change func(*vmEntry)) {
	entry := m.vms.At(vm)
	change(&entry)
	m.vms.Set(vm, entry)
}

// Placement returns the state and the host of a VM.
func (m *Model) Placement(vm VM) Placement {
	if entry := m.vms.At(vm); entry.State != Killed {
		return entry.Placement
	}
	return Placement{Killed, NoNode}
}

// State returns the state of a VM: Killed if the mapping lacks it.
func (m *Model) State(vm VM) State { return m.vms.At(vm).State }

// Host returns the node on which a VM runs or sleeps, or NoNode.
func (m *Model) Host(vm VM) Node { return m.Placement(vm).Host }

// VMCount returns the number of VMs in the mapping.
func (m *Model) VMCount() int { return m.vms.Len() }

// VMs yields each VM of the mapping, by ascending id, and its placement.
func (m *Model) VMs() iter.Seq2[VM, Placement] {
	return func(yield func(VM, Placement) bool) {
		for vm, entry := range m.vms.All() {
			if !yield(vm, entry.Placement) {
				return
			}
		}
	}
}

// Guests yields the VMs that run or sleep on a node, with their state, in no
// particular order. The model must not change meanwhile.
func (m *Model) Guests(n Node) iter.Seq2[VM, State] {
	return func(yield func(VM, State) bool) {
		for vm, more := m.guests.Get(n); more; {
			entry := m.vms.At(vm)
			if !yield(vm, entry.State) {
				return
			}
			vm, more = entry.next, entry.next != vm
		}
	}
}

// VMsOn returns the VMs that run or sleep on a node, by ascending id.
func (m *Model) VMsOn(n Node) []VM {
	var vms []VM
	for vm := range m.Guests(n) {
		vms = append(vms, vm)
	}
	slices.Sort(vms)
	return vms
}

// Validate reports the first fault of the model: a negative id, a VM on a node
// that is unknown or offline, or what a view that is a Validator finds.
func (m *Model) Validate() error {
	for n := range m.online.far {
		if n < 0 {
			return fmt.Errorf("node id %d is negative", n)
		}
	}
	for vm := range m.vms.far {
		if vm < 0 {
			return fmt.Errorf("VM id %d is negative", vm)
		}
	}
	for n, vm := range m.guests.All() {
		switch online, known := m.online.Get(n); {
		case !known:
			return fmt.Errorf("%s is on %s, which the model lacks", m.VMName(vm), m.NodeName(n))
		case !online:
			return fmt.Errorf("%s is on %s, which is offline", m.VMName(vm), m.NodeName(n))
		}
	}
	for _, v := range m.views {
		if validator, ok := v.(Validator); ok {
			if err := validator.Validate(m); err != nil {
				return fmt.Errorf("view %s: %w", v.ID(), err)
			}
		}
	}
	return nil
}

// Clone returns a deep copy. It takes no time for the mapping and the
// attributes, whose storage is copied by the first change to either model.
func (m *Model) Clone() *Model {
	c := &Model{
		online: m.online.Clone(), vms: m.vms.Clone(), guests: m.guests.Clone(),
		nextNode: m.nextNode, nextVM: m.nextVM,
		vmAttributes: m.vmAttributes.clone(), nodeAttributes: m.nodeAttributes.clone(),
		views: make([]View, len(m.views)),
	}
	for i, v := range m.views {
		c.views[i] = v.Clone()
	}
	return c
}

// Equal reports whether both models have the same mapping, attributes and views.
func (m *Model) Equal(other *Model) bool {
	return m.SameMapping(other) &&
		m.vmAttributes.equal(&other.vmAttributes) && m.nodeAttributes.equal(&other.nodeAttributes) &&
		slices.EqualFunc(m.views, other.views, View.Equal)
}

// SameMapping reports whether both models have the same nodes and VMs, in the
// same states and places.
func (m *Model) SameMapping(other *Model) bool {
	return m.online.EqualFunc(&other.online, func(a, b bool) bool { return a == b }) &&
		m.vms.EqualFunc(&other.vms, func(a, b vmEntry) bool { return a.Placement == b.Placement })
}

// Substitute gives the VM fresh the attributes of old, and has each view follow
// the change. The mapping stays as it is.
func (m *Model) Substitute(old, fresh VM) {
	for name, value := range m.vmAttributes.Of(old) {
		m.vmAttributes.Set(fresh, name, value)
	}
	for _, v := range m.views {
		v.Substitute(old, fresh)
	}
}
