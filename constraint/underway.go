package constraint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// ErrUnderWay is wrapped by the error of Validate for a fault in an instance's UnderWay.
var ErrUnderWay = errors.New("an action under way makes no sense")

// Baseline returns the plan that starts nothing: it has only the actions under way.
func (inst Instance) Baseline() *plan.Plan {
	p := &plan.Plan{Origin: inst.Model, Actions: slices.Clone(inst.UnderWay)}
	for i := range p.Actions {
		p.Actions[i].UnderWay = true
	}
	return p
}

func (inst Instance) validateUnderWay() error {
	if len(inst.UnderWay) == 0 {
		return nil
	}
	for _, a := range inst.UnderWay {
		if err := checkUnderWayForm(inst.Model, &a); err != nil {
			return fmt.Errorf("%w: %s: %w", ErrUnderWay, a.Describe(inst.Model), err)
		}
	}
	if _, err := plan.NewTimeline(inst.Baseline()); err != nil {
		return fmt.Errorf("%w: %w", ErrUnderWay, err)
	}
	return nil
}

func checkUnderWayForm(m *model.Model, a *plan.Action) error {
	replaces := func(e plan.Event) bool { return e.Kind == plan.SubstituteEvent }
	shrinks := func(e plan.Event) bool {
		r, known := view.FindResource(m, e.Resource)
		return known && e.Amount < r.Consumption(a.VM) || slices.ContainsFunc(a.Pre, func(pre plan.Event) bool { return pre.Resource == e.Resource })
	}
	switch {
	case slices.ContainsFunc(a.Post, shrinks):
		return errors.New("an event after it may only grow a resource that none sets before it")
	case a.Kind >= plan.Allocate:
		return errors.New("such an action cannot be under way")
	case slices.ContainsFunc(a.Pre, replaces):
		return errors.New("a re-instantiation cannot be under way: solve once it has ended")
	case a.Start != 0 || a.End < 1 || a.End > plan.MaxDuration:
		return fmt.Errorf("its Start must be 0, and its End the seconds that it has left, from 1 to %d", plan.MaxDuration)
	}
	return nil
}

// actor is the VM or the node that an action is for.
type actor struct {
	node bool
	id   int32
}

func actorOf(a *plan.Action) actor {
	if a.Kind.OnNode() {
		return actor{true, int32(a.Node)}
	}
	return actor{false, int32(a.VM)}
}

// checkUnderWay makes sure that the plan has just the instance's actions under way,
// and nothing else for their VMs.
func (inst Instance) checkUnderWay(t *plan.Timeline) error {
	expected := make(map[actor]*plan.Action, len(inst.UnderWay))
	for i := range inst.UnderWay {
		expected[actorOf(&inst.UnderWay[i])] = &inst.UnderWay[i]
	}
	actions, found := t.Actions(), 0
	for i := range actions {
		a := &actions[i]
		if len(expected) == 0 && !a.UnderWay {
			continue
		}
		who := actorOf(a)
		if vm, onVM := t.Subject(i); onVM {
			who.id = int32(vm)
		}
		switch want := expected[who]; {
		case want != nil && a.UnderWay && sameAction(a, want):
			found++
		case a.UnderWay:
			return actionFault(t, i, "the instance has no such action under way")
		case want != nil:
			return actionFault(t, i, "another action is under way: %s", want.Describe(t.Origin()))
		}
	}
	if found < len(expected) {
		return fmt.Errorf("%d actions are under way, and the plan has %d of them", len(expected), found)
	}
	return nil
}

func sameAction(a, b *plan.Action) bool {
	return a.Kind == b.Kind && a.Start == b.Start && a.End == b.End && a.Node == b.Node && a.From == b.From && a.To == b.To &&
		slices.Equal(a.Pre, b.Pre) && slices.Equal(a.Post, b.Post)
}

// isUnderWay reports whether a VM has an action that began before the plan.
func isUnderWay(t *plan.Timeline, vm model.VM) bool {
	span, ok := t.Transition(vm)
	return ok && t.Actions()[span.First].UnderWay
}
