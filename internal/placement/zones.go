package placement

import (
	"iter"

	"github.com/reseat-go/reseat/model"
)

// graded is a rule about who shares a zone.
type graded struct {
	source
	members []VM
	// added returns what an unplaced member adds to the degree on a node.
	added func(p *Placement, v VM, n Node) int64
	// crowds tells that the degree counts a migrating VM at both its ends.
	crowds bool
	// gathers tells that the members belong on one node.
	gathers bool
	// distinct tells that each belongs on a node of its own.
	distinct bool
}

// zones are groups of nodes, or each node by itself.
type zones struct {
	parts   model.NodeGroups
	grouped bool
}

const noZone = -1

func (z zones) of(f *facts, n Node) int {
	if z.grouped && n != Nowhere {
		return z.parts.IndexOf(f.NodeIDs[n])
	}
	return int(n)
}

// A census counts a group of VMs by zone. It scans a small group, and tallies a large one.
type census struct {
	zones
	members []VM
	// total indexes the tally of all zones, which those of each follow.
	total int
}

const scannedMembers = 12

func (f *facts) newCensus(vms model.VMSet, z zones) *census {
	c := &census{zones: z, members: f.running(vms)}
	if len(c.members) <= scannedMembers {
		return c
	}
	if z.grouped {
		c.total = f.newTallies(1 + z.parts.Len())
	} else {
		c.total = f.newTallies(1 + len(f.NodeIDs))
	}
	for _, v := range c.members {
		f.talliedOf[v] = append(f.talliedOf[v], c)
	}
	return c
}

func (c *census) tally(p *Placement, n Node, sign int64) {
	if zone := c.of(p.facts, n); zone != noZone {
		p.tallies[c.total] += sign
		p.tallies[c.total+1+zone] += sign
	}
}

// count returns how many members are in the zone of a node, and in any zone.
func (c *census) count(p *Placement, n Node) (there, anywhere int64) {
	zone := c.of(p.facts, n)
	switch {
	case zone == noZone:
		return 0, 0
	case len(c.members) > scannedMembers:
		return p.tallies[c.total+1+zone], p.tallies[c.total]
	}
	for _, v := range c.members {
		other := c.of(p.facts, p.host[v])
		there, anywhere = there+one(other == zone), anywhere+one(other != noZone)
	}
	return there, anywhere
}

func one(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (f *facts) grade(rule graded) {
	for _, v := range rule.members {
		f.gradedOf[v] = append(f.gradedOf[v], int32(len(f.graded)))
	}
	f.graded = append(f.graded, rule)
}

// scatter counts the VMs beyond the most that each zone may have.
func (f *facts) scatter(s source, vms model.VMSet, z zones, most int64) {
	c := f.newCensus(vms, z)
	f.grade(graded{source: s, members: c.members, crowds: true, distinct: !z.grouped, added: func(p *Placement, _ VM, n Node) int64 {
		there, _ := c.count(p, n)
		return one(there >= most && z.of(f, n) != noZone)
	}})
}

// Spreads yields the VMs of each hard rule that keeps them on distinct nodes, with its degree.
func (p *Placement) Spreads() iter.Seq2[[]VM, int] {
	return func(yield func([]VM, int) bool) {
		for i := range p.graded {
			if rule := &p.graded[i]; rule.distinct && rule.hard() && !yield(rule.members, int(p.degree[i])) {
				return
			}
		}
	}
}

// together counts the zones beyond the first.
func (f *facts) together(s source, vms model.VMSet, z zones) {
	c := f.newCensus(vms, z)
	f.grade(graded{source: s, members: c.members, gathers: !z.grouped, added: func(p *Placement, _ VM, n Node) int64 {
		there, anywhere := c.count(p, n)
		return one(there == 0 && anywhere > 0)
	}})
}

// apart counts the pairs of VMs of different groups that share a zone.
func (f *facts) apart(s source, groups model.VMGroups, z zones) {
	var all []model.VM
	own := make([]*census, groups.Len())
	for i, group := range groups.Sets() {
		own[i], all = f.newCensus(group, z), append(all, group.Elements()...)
	}
	everyone := f.newCensus(model.SetOf(all...), z)
	f.grade(graded{source: s, members: everyone.members, crowds: true, added: func(p *Placement, v VM, n Node) int64 {
		there, _ := everyone.count(p, n)
		friends, _ := own[groups.IndexOf(f.VMIDs[v])].count(p, n)
		return there - friends
	}})
}
