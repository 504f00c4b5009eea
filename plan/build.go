package plan

import (
	"errors"
	"fmt"
	"iter"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// NewTimeline returns the timeline of a plan whose origin is a valid model. It
// fails if an action does not suit the life cycle of its VM or node, or if a VM
// is on a node that is not online. It judges neither durations nor capacities.
//
// The timeline refers to the plan's origin and actions, which must not change.
func NewTimeline(p *Plan) (*Timeline, error) {
	t := &Timeline{origin: p.Origin, actions: p.Actions, notes: make([]note, len(p.Actions))}
	t.readOrigin()
	if err := t.groupActions(); err != nil {
		return nil, err
	}
	t.stays = make([]linkedStay, 0, len(t.tracks)+len(t.byVM))
	t.moves = make([]Move, 0, len(t.byVM))
	t.sizes = make([]int64, len(t.tracks)*len(t.resources))
	f := follower{Timeline: t, peak: make([]int64, len(t.resources))}
	for k := 1; k < len(t.tracks); k++ {
		if err := f.follow(k); err != nil {
			return nil, err
		}
	}
	if err := t.checkShutdowns(); err != nil {
		return nil, err
	}
	t.loads.seal()
	return t, nil
}

// fault says which action is wrong, and why.
func (t *Timeline) fault(action int, why error) error {
	a := &t.actions[action]
	return fmt.Errorf("at %d s, cannot %s: %w", a.Start, a.headline(t.origin), why)
}

func (t *Timeline) readOrigin() {
	m := t.origin
	t.resources = model.ViewsOf[*view.Resource](m)
	for r, resource := range t.resources {
		t.resources[r], _ = resource.Clone().(*view.Resource)
	}
	// A few names are quicker to compare than to hash.
	if len(t.resources) > 8 {
		t.byName = make(map[string]int, len(t.resources))
		for r, resource := range t.resources {
			t.byName[resource.Name()] = r
		}
	}
	t.siteOf = model.NodeTable[int32](m)
	t.sites = append(make([]site, 0, m.NodeCount()+1), site{action: NoAction})
	for n, online := range m.Nodes() {
		t.siteOf.Set(n, int32(len(t.sites)))
		t.sites = append(t.sites, site{node: n, online: online, action: NoAction})
	}
	t.loads = MakeLevels(len(t.sites)*len(t.resources), 2*len(t.actions)*len(t.resources))
	if len(t.resources) == 0 {
		return
	}
	for vm, p := range m.VMs() {
		if p.State == model.Running {
			loads := t.loads.initial[t.cell(p.Host, 0):]
			for r, resource := range t.resources {
				loads[r] += resource.Consumption(vm)
			}
		}
	}
}

// groupActions notes the action of each node, and lists those of each VM.
func (t *Timeline) groupActions() error {
	t.trackOf = model.VMTable[int32](t.origin)
	t.tracks = append(make([]track, 0, len(t.actions)+1), track{first: NoAction})
	for i := range t.actions {
		if err := t.noteCopy(&t.actions[i]); err != nil {
			return t.fault(i, err)
		}
	}
	for i := range t.actions {
		a := &t.actions[i]
		err := checkForm(a)
		if err == nil && a.Kind.OnNode() {
			err = t.notePower(i)
		} else if err == nil {
			t.notes[i].track = t.openTrack(a.VM)
			t.tracks[t.notes[i].track].actions.to++
		}
		if err != nil {
			return t.fault(i, err)
		}
	}
	var total int32
	for k := range t.tracks {
		r := &t.tracks[k].actions
		*r, total = run{total, total}, total+r.to
	}
	t.byVM = make([]int32, total)
	for i, n := range t.notes {
		if r := &t.tracks[n.track].actions; n.track != 0 {
			t.byVM[r.to] = int32(i)
			r.to++
		}
	}
	return nil
}

func (t *Timeline) openTrack(vm model.VM) int32 {
	k := t.trackOf.At(vm)
	if k == 0 {
		k = int32(len(t.tracks))
		t.trackOf.Set(vm, k)
		t.tracks = append(t.tracks, track{vm: vm, successor: vm, first: NoAction})
	}
	return k
}

// noteCopy puts the copy that an action boots on the track of the VM that it replaces.
func (t *Timeline) noteCopy(a *Action) error {
	for _, e := range a.Pre {
		switch {
		case e.Kind != SubstituteEvent:
		case a.Kind != BootVM || e.NewVM != a.VM:
			return errMisplacedSubstitution()
		case t.origin.State(e.VM) != model.Running || !Clonable(t.origin)(e.VM):
			return fmt.Errorf("%s cannot be re-instantiated: it must be running, with the attributes clone and template",
				t.origin.VMName(e.VM))
		case e.NewVM < 0 || t.origin.State(e.NewVM) != model.Killed || t.trackOf.At(e.NewVM) != 0:
			return fmt.Errorf("the copy of %s needs a new id", t.origin.VMName(e.VM))
		default:
			t.trackOf.Set(e.NewVM, t.openTrack(e.VM))
		}
	}
	return nil
}

func errMisplacedSubstitution() error {
	return errors.New("a substitution belongs in the pre hook of the new VM's boot")
}

// checkForm finds the faults that an action has whatever its place in the plan.
func checkForm(a *Action) error {
	switch {
	case a.Kind == MaintainNode:
		return errors.New("a plan that maintains nodes has a timeline for each of its Waves, and none as a whole")
	case a.Start < 0 || a.End > MaxTime:
		return fmt.Errorf("its times must be between 0 and %d s", MaxTime)
	case a.End < a.Start:
		return fmt.Errorf("it ends at %d s, before it starts", a.End)
	case a.Kind == Allocate && a.End != a.Start:
		return fmt.Errorf("it ends at %d s, but an allocation takes no time", a.End)
	case a.UnderWay && (a.Start != 0 || a.Kind == Allocate || substitutes(a.Pre)):
		return errors.New("it cannot be under way")
	case a.Kind != Allocate && a.End == a.Start:
		return errors.New("it takes no time")
	case len(a.Pre)+len(a.Post) > 0 && a.Kind != BootVM && a.Kind != ResumeVM && a.Kind != MigrateVM:
		return errors.New("only a boot, a resume or a migration of a VM can have events")
	case substitutes(a.Post):
		return errMisplacedSubstitution()
	}
	return nil
}

func (t *Timeline) notePower(action int) error {
	a := &t.actions[action]
	s := t.site(a.Node)
	if s.action != NoAction {
		return errors.New("the node has another action, and may have only one")
	}
	if err := requireNode(t.origin, a.Node, a.Kind == ShutdownNode); err != nil {
		return err
	}
	s.action, s.online = int32(action), a.Kind == BootNode
	return nil
}

// checkShutdowns makes sure that no node goes down under a VM.
func (t *Timeline) checkShutdowns() error {
	for i := range t.actions {
		if t.actions[i].Kind != ShutdownNode {
			continue
		}
		for vm, last := range t.leavers(t.actions[i].Node) {
			if last == NoAction || t.actions[last].End > t.actions[i].Start {
				return t.fault(i, fmt.Errorf("%s is still there", t.origin.VMName(vm)))
			}
		}
	}
	return nil
}

// leavers yields each VM that ever runs or sleeps on a node, with the action at
// whose end it is gone, or NoAction.
func (t *Timeline) leavers(n model.Node) iter.Seq2[model.VM, int] {
	return func(yield func(model.VM, int) bool) {
		for stay := range t.StaysOn(n) {
			if stay.Departure != NoAction && t.actions[stay.Departure].Kind == SuspendVM {
				stay.Departure = NoAction
			}
			if !yield(stay.VM, stay.Departure) {
				return
			}
		}
		for vm, state := range t.origin.Guests(n) {
			if state == model.Sleeping && !yield(vm, int(t.tracks[t.trackOf.At(vm)].first)) {
				return
			}
		}
	}
}
