package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// follower walks through the actions of one VM after another, and writes their
// stays, moves and loads into the timeline.
type follower struct {
	*Timeline
	track *track
	size  []int64 // the VM's consumptions so far
	peak  []int64 // scratch
}

func (f *follower) follow(k int) error {
	tr := &f.tracks[k]
	f.track, f.size = tr, f.sizes[k*len(f.resources):][:len(f.resources)]
	for r, resource := range f.resources {
		f.size[r] = resource.Consumption(tr.vm)
	}
	tr.final = f.origin.Placement(tr.vm)
	tr.stays.from, tr.moves.from = int32(len(f.stays)), int32(len(f.moves))
	if tr.final.State == model.Running {
		f.stays = append(f.stays, linkedStay{Stay: Stay{tr.vm, tr.final.Host, Before, Forever, NoAction, NoAction}})
	}
	actions := f.byVM[tr.actions.from:tr.actions.to]
	if err := f.putInOrder(actions); err != nil {
		return err
	}
	for len(actions) > 0 {
		var err error
		i, taken := int(actions[0]), 1
		switch a := &f.actions[i]; {
		case a.Kind == ForgeVM && a.VM != tr.vm:
			taken = 3
			i, err = f.reinstantiate(actions)
		case a.VM != tr.successor:
			err = errSteps()
		case a.Kind == Allocate:
			err = f.allocate(i)
		default:
			err = f.transit(i)
		}
		if err != nil {
			return f.fault(i, err)
		}
		actions = actions[taken:]
	}
	tr.stays.to, tr.moves.to = int32(len(f.stays)), int32(len(f.moves))
	return nil
}

// putInOrder sorts the actions of a VM, which must have only one possible order.
func (f *follower) putInOrder(actions []int32) error {
	if len(actions) == 1 {
		return nil
	}
	sortByTime(f.actions, actions)
	for k, i := range actions {
		a := &f.actions[i]
		for _, j := range slices.Backward(actions[:k]) {
			earlier := &f.actions[j]
			if earlier.End > a.Start || earlier.Start == a.End && earlier.Resource == a.Resource {
				return f.fault(int(i), fmt.Errorf("it overlaps another action of the VM: %s", earlier.headline(f.origin)))
			}
			if earlier.Start < a.Start {
				break
			}
		}
	}
	return nil
}

func (f *follower) allocate(action int) error {
	a := &f.actions[action]
	if f.track.final.State != model.Running {
		return fmt.Errorf("the VM is %s", describePlacement(f.origin, f.track.final))
	}
	r, err := f.allocated(a.allocation())
	if err != nil {
		return err
	}
	f.loads.add(f.cell(f.track.final.Host, r), Change{a.Start, a.Amount - f.size[r], action})
	f.notes[action].grows, f.size[r] = a.Amount > f.size[r], a.Amount
	return nil
}

// allocated returns the index of the resource that an event sets.
func (f *follower) allocated(e Event) (int, error) {
	r := f.resourceIndex(e.Resource)
	switch {
	case e.Kind != AllocateEvent:
		return 0, errors.New("there is no such kind of event")
	case e.VM != f.track.successor:
		return 0, fmt.Errorf("it has an event for another VM, %s", f.origin.VMName(e.VM))
	case r < 0:
		return 0, errNoResource(e.Resource)
	}
	return r, view.CheckAmount(e.Amount)
}

func (f *follower) transit(action int) error {
	a, tr := &f.actions[action], f.track
	now := tr.final
	next, err := a.outcome(f.origin, now)
	switch {
	case err != nil:
		return err
	case tr.first != NoAction && (a.Kind != MigrateVM || f.actions[tr.last].Kind != MigrateVM):
		return errOneTransition()
	case a.Kind == SuspendVM && a.To != a.From:
		return errors.New("a VM sleeps where it ran")
	case a.Kind == ForgeVM && !Forgeable(f.origin, a.VM):
		return errors.New("it has no attribute template")
	}
	if tr.first == NoAction {
		tr.first = int32(action)
	}
	tr.last, tr.final = int32(action), next
	if a.Kind == MigrateVM {
		f.moves = append(f.moves, Move{f.Span(action), tr.vm, a.From, a.To, NoAction})
	}
	if now.State == model.Running {
		f.leave(action)
	}
	if next.State == model.Running {
		return f.arrive(action, next.Host)
	}
	return nil
}

func errOneTransition() error {
	return errors.New("the VM already moves or changes state in this plan, and may do so only once")
}

func errSteps() error {
	return errors.New("a re-instantiation must forge the copy, boot it, then shut down the original")
}

// reinstantiate takes the first three actions. If it fails, it says which is at fault.
func (f *follower) reinstantiate(actions []int32) (culprit int, err error) {
	tr, forge := f.track, int(actions[0])
	if len(actions) < 3 {
		return forge, errSteps()
	}
	first, last := int(actions[1]), int(actions[2])
	boot, stop := &f.actions[first], &f.actions[last]
	switch {
	case boot.VM != f.actions[forge].VM || !substitutes(boot.Pre) || stop.Kind != ShutdownVM || stop.VM != tr.vm:
		return forge, errSteps()
	case tr.first != NoAction:
		return forge, errOneTransition()
	}
	if _, err := stop.outcome(f.origin, tr.final); err != nil {
		return last, err
	}
	tr.first, tr.last, tr.successor, tr.final = int32(first), int32(last), boot.VM, running(boot.Node)
	f.moves = append(f.moves, Move{f.span(first, last), tr.vm, stop.Node, boot.Node, forge})
	f.leave(last)
	return first, f.arrive(first, boot.Node)
}

func substitutes(hook []Event) bool {
	return slices.ContainsFunc(hook, func(e Event) bool { return e.Kind == SubstituteEvent })
}

// leave ends the latest stay. The node holds the old amounts until then,
// whatever the action's events do.
func (f *follower) leave(action int) {
	stay := &f.stays[len(f.stays)-1]
	stay.Until, stay.Departure = f.actions[action].End, action
	cell := f.cell(stay.Node, 0)
	for r, amount := range f.size {
		f.loads.add(cell+r, Change{stay.Until, -amount, action})
	}
}

// arrive begins a stay. While the action lasts, the node holds the larger of
// the amounts during it and after it.
func (f *follower) arrive(action int, n model.Node) error {
	a, s := &f.actions[action], f.site(n)
	if !f.origin.Online(n) {
		if s.action == NoAction {
			return requireNode(f.origin, n, true)
		}
		if up := f.actions[s.action].End; up > a.Start {
			return fmt.Errorf("%s is not online until %d s", f.origin.NodeName(n), up)
		}
	}
	if err := f.resize(a.Pre); err != nil {
		return err
	}
	copy(f.peak, f.size)
	if err := f.resize(a.Post); err != nil {
		return err
	}
	cell := f.cell(n, 0)
	for r, after := range f.size {
		peak := max(f.peak[r], after)
		f.loads.add(cell+r, Change{a.Start, peak, action})
		f.loads.add(cell+r, Change{a.End, after - peak, action})
	}
	f.stays = append(f.stays, linkedStay{Stay{f.track.vm, n, a.Start, Forever, action, NoAction}, s.arrivals})
	s.arrivals = int32(len(f.stays))
	return nil
}

func (f *follower) resize(events []Event) error {
	for _, e := range events {
		if e.Kind == SubstituteEvent {
			continue
		}
		r, err := f.allocated(e)
		if err != nil {
			return err
		}
		f.size[r] = e.Amount
	}
	return nil
}
