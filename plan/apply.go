package plan

import (
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// Apply carries the action out on m, whole and with its events. It looks at
// states only: neither capacities nor times. If it fails, m is unchanged.
func (a Action) Apply(m *model.Model) error {
	next, err := a.applicable(m)
	if err != nil {
		return fmt.Errorf("cannot %s: %w", a.headline(m), err)
	}
	applyHook(m, a.Pre)
	switch {
	case a.Kind.OnNode():
		m.SetOnline(a.Node, a.Kind != ShutdownNode)
	case a.Kind == Allocate:
		applyHook(m, []Event{a.allocation()})
	case next.State == model.Ready:
		m.SetReady(a.VM)
	case next.State == model.Running:
		m.SetRunning(a.VM, next.Host)
	case next.State == model.Sleeping:
		m.SetSleeping(a.VM, next.Host)
	default:
		m.Kill(a.VM)
	}
	applyHook(m, a.Post)
	return nil
}

func (a *Action) allocation() Event {
	return Event{Kind: AllocateEvent, VM: a.VM, Resource: a.Resource, Amount: a.Amount}
}

// applicable returns where the action leaves its VM, if it has one.
func (a *Action) applicable(m *model.Model) (next model.Placement, err error) {
	for _, hook := range [...][]Event{a.Pre, a.Post} {
		for _, e := range hook {
			if err := e.applicable(m); err != nil {
				return next, err
			}
		}
	}
	switch a.Kind {
	case Allocate:
		return next, a.allocation().applicable(m)
	case BootNode:
		return next, requireNode(m, a.Node, false)
	case ShutdownNode, MaintainNode:
		if guests := m.VMsOn(a.Node); len(guests) > 0 {
			return next, fmt.Errorf("%s is still %s there", m.VMName(guests[0]), m.State(guests[0]))
		}
		return next, requireNode(m, a.Node, true)
	default:
		if next, err = a.outcome(m, m.Placement(a.VM)); err != nil || next.Host == model.NoNode {
			return next, err
		}
		return next, requireNode(m, next.Host, true)
	}
}

// outcome returns where the action leaves a VM that it finds at now. It is the
// life cycle of VMs; m gives names and tells which nodes exist.
func (a *Action) outcome(m *model.Model, now model.Placement) (model.Placement, error) {
	unplaced := func(state model.State) model.Placement { return model.Placement{State: state, Host: model.NoNode} }
	var before, after model.Placement
	switch a.Kind {
	case ForgeVM:
		before, after = unplaced(model.Killed), unplaced(model.Ready)
	case BootVM:
		before, after = unplaced(model.Ready), running(a.Node)
	case ShutdownVM:
		before, after = running(a.Node), unplaced(model.Ready)
	case SuspendVM:
		before, after = running(a.From), model.Placement{State: model.Sleeping, Host: a.To}
	case ResumeVM:
		before, after = model.Placement{State: model.Sleeping, Host: a.From}, running(a.To)
	case MigrateVM:
		before, after = running(a.From), running(a.To)
	case KillVM:
		before, after = now, unplaced(model.Killed)
	default:
		return now, errors.New("there is no such kind of action")
	}
	switch {
	case a.VM < 0:
		return now, errors.New("the VM's id is negative")
	case now != before || now.State == model.Killed && a.Kind == KillVM:
		return now, fmt.Errorf("%s is %s", m.VMName(a.VM), describePlacement(m, now))
	case before == after:
		return now, errors.New("it is there already")
	case (after.State == model.Running || after.State == model.Sleeping) && !m.HasNode(after.Host):
		return now, fmt.Errorf("the model lacks %s", m.NodeName(after.Host))
	}
	return after, nil
}

func running(host model.Node) model.Placement {
	return model.Placement{State: model.Running, Host: host}
}

func describePlacement(m *model.Model, p model.Placement) string {
	switch p.State {
	case model.Killed:
		return "not in the mapping"
	case model.Ready:
		return "ready"
	default:
		return p.State.String() + " on " + m.NodeName(p.Host)
	}
}

func requireNode(m *model.Model, n model.Node, online bool) error {
	switch {
	case !m.HasNode(n):
		return fmt.Errorf("the model lacks %s", m.NodeName(n))
	case m.Online(n) == online:
		return nil
	case online:
		return fmt.Errorf("%s is offline", m.NodeName(n))
	default:
		return fmt.Errorf("%s is online", m.NodeName(n))
	}
}

func (e Event) applicable(m *model.Model) error {
	switch e.Kind {
	case SubstituteEvent:
		return nil
	case AllocateEvent:
		if _, ok := view.FindResource(m, e.Resource); !ok {
			return errNoResource(e.Resource)
		}
		return view.CheckAmount(e.Amount)
	default:
		return errors.New("there is no such kind of event")
	}
}

func errNoResource(name string) error { return fmt.Errorf("the model has no resource %q", name) }

// applyHook substitutes first, since that copies the amounts that allocations then change.
func applyHook(m *model.Model, events []Event) {
	for _, e := range events {
		if e.Kind == SubstituteEvent {
			m.Substitute(e.VM, e.NewVM)
		}
	}
	for _, e := range events {
		if resource, ok := view.FindResource(m, e.Resource); ok && e.Kind == AllocateEvent {
			resource.SetConsumption(e.VM, e.Amount)
		}
	}
}
