package problem

import (
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Span has the VMs that end running do so in at least that many zones.
func (p *Problem) Span(vms model.VMSet, zones Zones, least int) {
	span := spec.Span{Term: p.term("span"), Group: p.group(vms, zones), Min: p.classLimit(max(0, least))}
	presences := &p.out.Presences
	p.countOn(presences.Groups[span.Group].VMs)
	switch members := len(presences.Groups[span.Group].VMs); {
	case least > members || least > p.out.ZoneCount(zones.zones):
		p.Refute("needs more zones than it has VMs that run, or than there are")
	case least > 0:
		presences.Spans = append(presences.Spans, span)
	}
}

// Follow lets followers end running only in the zones in which some leader does.
// Nodes outside the zones are free.
func (p *Problem) Follow(followers, leaders model.VMSet, zones Zones) {
	follow := spec.Follow{Term: p.term("follow"), Follower: p.group(followers, zones), Leader: p.group(leaders, zones)}
	p.countOn(p.out.Presences.Groups[follow.Leader].VMs)
	p.out.Presences.Follows = append(p.out.Presences.Follows, follow)
}

// countOn notes that a constraint may hold only thanks to these VMs. Explanations then take
// what starts them as given, or else the constraint would seem to be a conflict by itself.
func (b *builder) countOn(vms []spec.VM) {
	if b.watch.Roles == nil || b.watch.Owner == spec.NoOwner {
		return
	}
	for _, v := range vms {
		if starter, started := b.starters.Get(v); started {
			b.watch.Roles[starter].FreesRoom = true
		}
	}
}

type groupKey struct {
	vms   model.VMSet
	zones *spec.Zones
}

// group returns the index of a group. Copies of one set share it, and so cost nothing more.
func (p *Problem) group(vms model.VMSet, zones Zones) int32 {
	key, groups := groupKey{vms, zones.zones}, &p.out.Presences.Groups
	i, known := p.groups[key]
	if known && p.watch.Roles == nil { // an explanation must see each constraint name its VMs
		return i
	}
	if p.groups == nil {
		p.groups = map[groupKey]int32{}
	}
	p.groups[key] = int32(len(*groups))
	*groups = append(*groups, spec.Group{VMs: p.endRunning(vms), Zones: zones.zones})
	return p.groups[key]
}

// endRunning lists those of the VMs that do.
func (p *Problem) endRunning(vms model.VMSet) []spec.VM {
	running := make([]spec.VM, 0, vms.Len())
	for _, id := range vms.Elements() {
		if v := p.VM(id); v.transition().Runs() {
			running = append(running, v.index)
		}
	}
	return running
}
