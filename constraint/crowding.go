package constraint

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// This file has the two measures that the degrees of groups are made of.

// crowding returns the most classes that zones hold at one instant beyond limit each.
// A node of the zone -1 counts in none.
func crowding(stays []plan.Stay, zone func(model.Node) int, class func(model.VM) int, limit int64) (peak int64) {
	type cell struct{ zone, class int }
	type event struct {
		cell
		time int
		step int64
	}
	var events []event
	for _, s := range stays {
		c := cell{zone(s.Node), class(s.VM)}
		if c.zone < 0 {
			continue
		}
		events = append(events, event{c, s.From, 1})
		if s.Until != plan.Forever {
			events = append(events, event{c, s.Until, -1})
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.step, b.step)) })
	vms, classes := map[cell]int64{}, map[int]int64{}
	var excess int64
	for _, e := range events {
		vms[e.cell] += e.step
		if vms[e.cell] == max(0, e.step) { // the class has just come to the zone, or left it
			before := classes[e.zone]
			classes[e.zone] += e.step
			excess += max(0, before+e.step-limit) - max(0, before-limit)
		}
		peak = max(peak, excess)
	}
	return peak
}

func ownZone(n model.Node) int { return int(n) }

// extraParts returns how many parts beyond one the VMs end in or, in the continuous
// mode, start or end in. A node that is in no part counts as one.
func (m Mode) extraParts(t *plan.Timeline, vms model.VMSet, parts model.NodeGroups) int64 {
	used := map[int]bool{}
	for _, stay := range m.appendStays(nil, t, vms) {
		if stay.From != plan.Before && stay.Until != plan.Forever {
			continue
		}
		if part := parts.IndexOf(stay.Node); part >= 0 {
			used[part] = true
		} else {
			used[parts.Len()+int(stay.Node)] = true
		}
	}
	return int64(max(0, len(used)-1))
}
