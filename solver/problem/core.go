package problem

import (
	"math"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// newProblem returns the core problem: nodes are free to switch, and VMs keep their state.
func newProblem(inst constraint.Instance, watch *spec.Watch) *Problem {
	m := inst.Model
	out := &spec.Problem{
		Model:   m,
		VMIDs:   make([]model.VM, 0, m.VMCount()),
		VMs:     make([]spec.Transition, 0, m.VMCount()),
		NodeIDs: make([]model.Node, 0, m.NodeCount()),
		Nodes:   make([]spec.Power, 0, m.NodeCount()),
		Domains: []spec.Domain{{}},
		Atoms:   []spec.Atom{{Kind: spec.Constant}},
		MaxEnd:  spec.Never, StopOvers: inst.StopOvers,
		Objective: spec.Objective{Last: spec.Wishes, WishRank: spec.Wishes},
	}
	if inst.MaxEnd > 0 {
		out.MaxEnd = min(inst.MaxEnd, spec.Never)
	}
	b := &builder{
		out: out, instance: inst, watch: watch,
		sets: map[model.NodeSet]spec.NodeSet{}, zones: map[model.NodeGroups]*spec.Zones{}, domains: map[narrowing]int32{},
		totalSizes: map[int]int64{},
	}
	watch.Owner = spec.NoOwner
	for id, online := range m.Nodes() {
		b.nodes.add(id)
		out.NodeIDs = append(out.NodeIDs, id)
		out.Nodes = append(out.Nodes, spec.Power{Online: online, MayBeOn: true, MayBeOff: true})
	}
	for id, placement := range m.VMs() {
		b.addVM(id, placement)
	}
	return &Problem{builder: b}
}

func (b *builder) addVM(id model.VM, at model.Placement) spec.VM {
	source, hosted := b.nodes.find(at.Host)
	if !hosted {
		source = spec.NoNode
	}
	b.out.VMIDs = append(b.out.VMIDs, id)
	b.out.VMs = append(b.out.VMs, spec.Transition{})
	// In place: to copy a struct whose bytes were just set one by one stalls the processor.
	t := &b.out.VMs[len(b.out.VMs)-1]
	t.Before, t.After, t.Source = at.State, at.State, source
	b.nextVM = max(b.nextVM, int64(id)+1)
	return b.vms.add(id)
}

// settle builds the transitions, now that the next states are known.
func (b *builder) settle() (err error) {
	m, out := b.instance.Model, b.out
	var rules [plan.Allocate]func(int32) (int, error)
	duration := func(kind plan.Kind, id int32) int32 {
		if rules[kind] == nil {
			rules[kind] = b.instance.Durations.Of(m, kind)
		}
		seconds, fault := rules[kind](id)
		if fault != nil {
			err = fault
		}
		return int32(seconds)
	}
	for n, id := range out.NodeIDs {
		out.Nodes[n].Duration = duration(switchKind(&out.Nodes[n]), int32(id))
	}
	b.settled, b.nextVM = true, max(b.nextVM, m.NextVM())
	clonable, idsLeft := plan.Clonable(m), b.nextVM+int64(len(out.VMs)) <= math.MaxInt32
	for v, id := range out.VMIDs {
		t := &out.VMs[v]
		if !t.Keeps() && !t.Changes() {
			continue
		}
		t.Duration = duration(actionKind(t), int32(id))
		if t.Changes() {
			continue
		}
		t.Methods = spec.Migrate
		if idsLeft && clonable(id) {
			t.Methods |= spec.Reinstantiate
		}
	}
	out.Copying = copying(b.instance, out.VMIDs)
	return err
}

// copying returns the function that times a re-instantiation. A valid instance has
// durations for every VM of its model, so the rules give no error.
func copying(inst constraint.Instance, ids []model.VM) func(spec.VM) spec.Copying {
	m, rules := inst.Model, inst.Durations
	forge, boot, shutdown := rules.Of(m, plan.ForgeVM), rules.Of(m, plan.BootVM), rules.Of(m, plan.ShutdownVM)
	return func(v spec.VM) (c spec.Copying) {
		id := int32(ids[v])
		c.Forge, _ = forge(id)
		c.Boot, _ = boot(id)
		c.Shutdown, _ = shutdown(id)
		return c
	}
}

// numbering gives ids consecutive indexes. It stores nothing while each id is its own index.
type numbering[ID, Index model.Element] struct {
	identical, count int
	others           model.Table[ID, Index]
}

func (n *numbering[ID, Index]) add(id ID) Index {
	index := Index(n.count)
	if n.count == n.identical && int(id) == n.count {
		n.identical++
	} else {
		n.others.Set(id, index)
	}
	n.count++
	return index
}

func (n *numbering[ID, Index]) find(id ID) (Index, bool) {
	if uint(id) < uint(n.identical) {
		return Index(id), true
	}
	return n.others.Get(id)
}
