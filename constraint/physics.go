package constraint

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// This file holds what binds every plan, whatever the constraints.

func actionFault(t *plan.Timeline, action int, format string, arguments ...any) error {
	a := t.Actions()[action]
	return fmt.Errorf("%s, %s: %w", When(a.Start), a.Describe(t.Origin()), fmt.Errorf(format, arguments...))
}

func checkDuration(t *plan.Timeline, action, want int) error {
	if span := t.Span(action); span.End-span.Start != want {
		return actionFault(t, action, "it takes %d s, not %d s", want, span.End-span.Start)
	}
	return nil
}

// checkTimes judges the length of the plan, and that of each action that does not use the network.
func (inst Instance) checkTimes(t *plan.Timeline) error {
	_, networked := view.FindNetwork(inst.Model)
	var durations [plan.Allocate]func(int32) (int, error)
	actions := t.Actions()
	for i := range actions {
		a := &actions[i]
		if inst.MaxEnd > 0 && a.End > inst.MaxEnd {
			return actionFault(t, i, "it ends at %d s, past the limit of %d s", a.End, inst.MaxEnd)
		}
		if a.UnderWay || a.Kind == plan.Allocate || a.Kind == plan.MigrateVM && networked {
			continue
		}
		if durations[a.Kind] == nil {
			durations[a.Kind] = inst.Durations.Of(inst.Model, a.Kind)
		}
		id := int32(a.Node)
		if vm, ok := t.Subject(i); ok {
			id = int32(vm)
		}
		want, err := durations[a.Kind](id)
		if err != nil {
			return actionFault(t, i, "%w", err)
		}
		if err := checkDuration(t, i, want); err != nil {
			return err
		}
	}
	return nil
}

func (inst Instance) checkLegs(t *plan.Timeline) error {
	moves := t.AllMoves()
	for i, move := range moves {
		switch {
		case !inst.StopOvers && i > 0 && moves[i-1].VM == move.VM:
			return actionFault(t, move.First, "the VM moves a second time, and stop-overs are not allowed")
		case i > 1 && moves[i-2].VM == move.VM:
			return actionFault(t, move.First, "the VM moves a third time, and may stop over only once")
		}
	}
	return nil
}

// checkCapacities lets a node start overloaded, but take nothing until it fits.
func (v *Verdict) checkCapacities() error {
	t := v.Timeline
	for _, resource := range limitingResources(t.Origin()) {
		name := resource.Name()
		for n := range t.Origin().Nodes() {
			usage, limit := t.Load(name, n), v.Limit(name, n)
			load := usage.Initial
			for _, change := range usage.Changes() {
				load += change.Amount
				if load > limit && change.Amount > 0 {
					return errOverload(t, n, name, load, limit, change.Time)
				}
			}
			if load > limit {
				return errOverload(t, n, name, load, limit, plan.Forever)
			}
		}
	}
	return nil
}

// limitingResources leaves out the measured usages.
func limitingResources(m *model.Model) []*view.Resource {
	return slices.DeleteFunc(model.ViewsOf[*view.Resource](m), (*view.Resource).Measured)
}

// traffic is what migrations put on each channel of the network.
type traffic struct {
	usages plan.Levels
	limits []int64
}

func checkNetwork(t *plan.Timeline) (traffic, error) {
	network, ok := view.FindNetwork(t.Origin())
	if !ok || len(t.AllMoves()) == 0 {
		return traffic{}, nil
	}
	router := network.Router()
	limits := router.Limits()
	// Routes can be thousands of channels long, so the changes are counted before they are stored.
	var channels []int32
	var changes int
	for _, move := range t.AllMoves() {
		channels, _, _ = router.Route(move.From, move.To, channels)
		changes += 2 * len(channels)
	}
	usages := plan.MakeLevels(len(limits), changes)
	for _, move := range t.AllMoves() {
		if move.Forge != plan.NoAction {
			continue
		}
		var bandwidth int64
		if channels, bandwidth, ok = router.Route(move.From, move.To, channels); !ok {
			return traffic{}, actionFault(t, move.First, "the network has no such route")
		}
		if err := checkTransfer(t, move, bandwidth); err != nil {
			return traffic{}, err
		}
		for _, channel := range channels {
			usages.Hold(int(channel), move.Span, bandwidth)
		}
	}
	for channel, limit := range limits {
		if load, time := usages.At(channel).Peak(); load > limit {
			return traffic{}, fmt.Errorf("%s carries %d Mbit/s %s, and has room for %d",
				router.ChannelName(t.Origin(), channel), load, When(time), limit)
		}
	}
	return traffic{usages, limits}, nil
}

func checkTransfer(t *plan.Timeline, move plan.Move, bandwidth int64) error {
	if t.Actions()[move.First].UnderWay {
		return nil
	}
	stated := t.Actions()[move.First].Bandwidth
	if bandwidth == view.Unlimited {
		if stated != 0 && stated != view.Unlimited {
			return actionFault(t, move.First, "its route has no limit, so it takes no set bandwidth")
		}
		return checkDuration(t, move.First, 1)
	}
	if stated != bandwidth {
		return actionFault(t, move.First, "it must take its route's bottleneck, %d Mbit/s", bandwidth)
	}
	memory, err := view.MemoryOf(t.Origin(), move.VM)
	if err != nil {
		return actionFault(t, move.First, "%w", err)
	}
	seconds, ok := memory.TransferTime(bandwidth)
	if !ok {
		return actionFault(t, move.First, "it never ends, as the VM dirties its memory as fast as it is sent")
	}
	return checkDuration(t, move.First, seconds)
}
