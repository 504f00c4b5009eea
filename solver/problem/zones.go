package problem

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Zones divides the nodes, for the terms about who shares what.
type Zones struct{ zones *spec.Zones }

// EachNode makes a zone of each node.
func EachNode() Zones { return Zones{} }

// Zones makes a zone of each group. The groups must be disjoint.
func (p *Problem) Zones(groups model.NodeGroups) Zones {
	z, known := p.zones[groups]
	if known {
		return Zones{z}
	}
	if !groups.Disjoint() {
		p.fail("a node is in two zones")
	}
	z = &spec.Zones{Of: slices.Repeat([]spec.Zone{spec.NoZone}, len(p.out.Nodes))}
	for i, group := range groups.Sets() {
		set := p.nodeSet(group)
		z.Groups, z.Nodes = append(z.Groups, set), append(z.Nodes, set.Elements()...)
		for _, n := range set.Elements() {
			z.Of[n] = spec.Zone(i)
		}
	}
	p.zones[groups] = z
	return Zones{z}
}

// Together has the VMs that end running do so in at most limit zones, and on no
// node outside the zones.
func (p *Problem) Together(vms model.VMSet, zones Zones, limit int) {
	t := spec.Together{Term: p.term("together"), Zones: zones.zones, Max: p.classLimit(limit), VMs: p.endRunning(vms)}
	if len(t.VMs) > limit || zones.zones != nil && len(t.VMs) > 0 {
		p.out.Togethers = append(p.out.Togethers, t)
	}
}

// Apart lets no zone host VMs of two classes: at the end or, if continuous, at
// any instant. Nodes outside the zones are free. No VM that the term is about
// may be in two classes.
func (p *Problem) Apart(classes []model.VMSet, zones Zones, continuous bool) {
	a := spec.Apart{Term: p.term("apart"), Zones: zones.zones, Max: 1, Continuous: continuous}
	a.Members = p.membersOf(classes, continuous)
	p.postApart(a)
}

// membersOf lists the VMs of some classes that a term is about.
func (p *Problem) membersOf(classes []model.VMSet, continuous bool) (members []spec.Member) {
	for class, vms := range classes {
		for _, id := range vms.Elements() {
			members = p.appendMember(members, id, int32(class), continuous)
		}
	}
	var listed model.Table[spec.VM, bool]
	for i := 0; i < len(members) && len(classes) > 1; i++ {
		if listed.At(members[i].VM) {
			p.fail("%s is in two classes", p.out.VMName(members[i].VM))
		}
		listed.Set(members[i].VM, true)
	}
	return members
}

// Isolate lets no node host both one of the VMs and another VM.
func (p *Problem) Isolate(vms model.VMSet, continuous bool) {
	a := spec.Apart{Term: p.term("apart"), Max: 1, Exclusive: true, Continuous: continuous}
	a.Members = p.membersOf([]model.VMSet{vms}, continuous)
	p.postApart(a)
}

// Scatter lets no zone host more than limit of the VMs. One that moves within a
// zone counts once. Nodes outside the zones are free.
func (p *Problem) Scatter(vms model.VMSet, zones Zones, limit int, continuous bool) {
	a := spec.Apart{Term: p.term("apart"), Zones: zones.zones, Max: p.classLimit(limit), Continuous: continuous}
	a.Members = p.scratch.newMembers(vms.Len())
	for class, id := range vms.Elements() {
		a.Members = p.appendMember(a.Members, id, int32(class), continuous)
	}
	if len(a.Members) > limit {
		p.postApart(a)
	}
}

func (p *Problem) classLimit(limit int) int32 {
	return int32(min(p.amount(int64(limit)), math.MaxInt32))
}

func (p *Problem) appendMember(members []spec.Member, id model.VM, class int32, continuous bool) []spec.Member {
	if v := p.vm(id); v != spec.NoVM {
		if t := &p.out.VMs[v]; t.Runs() || continuous && t.Ran() {
			return append(members, spec.Member{VM: v, Class: class})
		}
	}
	return members
}

func (p *Problem) postApart(a spec.Apart) {
	a.Crowded = p.crowded(&a)
	if a.Crowded && a.Continuous {
		p.RefuteStart()
	} else if len(a.Members) > 0 {
		if p.out.Aparts == nil {
			// Most constraints of a large instance are of this kind, if any is.
			p.out.Aparts = make([]spec.Apart, 0, len(p.instance.Constraints)-max(0, int(p.watch.Owner)))
		}
		p.out.Aparts = append(p.out.Aparts, a)
	}
}

// apartScratch is scratch space for counting who is where at the start.
type apartScratch struct {
	zones   []zoneCount
	round   int32
	members []spec.Member
}

type zoneCount struct{ round, lastClass, classes, vms int32 }

// newMembers takes a list from a block, since there are often thousands of short ones.
func (c *apartScratch) newMembers(size int) []spec.Member {
	if len(c.members) < size {
		c.members = make([]spec.Member, max(size, min(4096, 64*size)))
	}
	list := c.members[:0:size]
	c.members = c.members[size:]
	return list
}

// crowded reports whether the members that run at the start break the term.
func (p *Problem) crowded(a *spec.Apart) bool {
	c, size := &p.scratch, len(p.out.Nodes)
	if a.Zones != nil {
		size = len(a.Zones.Groups)
	}
	if len(c.zones) < size {
		c.zones = make([]zoneCount, size)
	}
	c.round++
	for _, m := range a.Members {
		t := &p.out.VMs[m.VM]
		zone := a.Zones.Zone(t.Source)
		if !t.Ran() || zone == spec.NoZone {
			continue
		}
		count := &c.zones[zone]
		if count.round != c.round {
			*count = zoneCount{round: c.round, lastClass: m.Class, classes: 1}
		} else if count.lastClass != m.Class {
			count.lastClass = m.Class
			count.classes++
		}
		count.vms++
		if count.classes > a.Max {
			return true
		}
	}
	return a.Exclusive && slices.ContainsFunc(a.Members, func(m spec.Member) bool {
		t := &p.out.VMs[m.VM]
		if !t.Ran() || c.zones[t.Source].round != c.round {
			return false
		}
		c.zones[t.Source].round = 0
		return p.running(t.Source) > c.zones[t.Source].vms
	})
}

func (p *Problem) running(n spec.Node) (count int32) {
	for _, state := range p.Model().Guests(p.out.NodeIDs[n]) {
		if state == model.Running {
			count++
		}
	}
	return count
}
