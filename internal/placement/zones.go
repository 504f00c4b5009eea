package placement

import "github.com/reseat-go/reseat/model"

// zones are groups of nodes, or each node by itself.
type zones struct {
	parts  model.NodeGroups
	zoning zoning
}

type zoning int

const (
	byNode zoning = iota
	// byPart leaves a node that is in no part out of every zone, and byPartOrNode gives it its own.
	byPart
	byPartOrNode
)

const noZone = -1

func (z zones) of(f *facts, n Node) int {
	if z.zoning == byNode || n == Nowhere {
		return int(n)
	}
	part := z.parts.IndexOf(f.NodeIDs[n])
	if part == noZone && z.zoning == byPartOrNode {
		return z.parts.Len() + int(n)
	}
	return part
}

// has reports whether a node is in one of the parts.
func (z zones) has(f *facts, n Node) bool { return z.parts.IndexOf(f.NodeIDs[n]) != noZone }

// A census counts a group of VMs by zone. It scans a small group, and tallies a large one.
type census struct {
	zones
	vms     model.VMSet
	members []VM
	// total indexes the tally of all zones. Those of the first few zones follow it.
	total, tallied int
}

const scannedMembers = 12

func (f *facts) newCensus(vms model.VMSet, z zones) *census {
	c := &census{zones: z, vms: vms, members: f.running(vms)}
	if len(c.members) <= scannedMembers {
		return c
	}
	if c.tallied = z.parts.Len(); z.zoning == byNode {
		c.tallied = len(f.NodeIDs)
	}
	c.total = f.newTallies(1 + c.tallied)
	for _, v := range c.members {
		f.talliedOf[v] = append(f.talliedOf[v], c)
	}
	return c
}

func (c *census) tally(p *Placement, n Node, sign int64) {
	zone := c.of(p.facts, n)
	if zone == noZone {
		return
	}
	if p.tallies[c.total] += sign; zone < c.tallied {
		p.tallies[c.total+1+zone] += sign
	}
}

// count returns how many members are in the zone of a node, and in any zone.
func (c *census) count(p *Placement, n Node) (there, anywhere int64) {
	zone := c.of(p.facts, n)
	switch {
	case zone == noZone:
		return 0, 0
	case zone < c.tallied:
		return p.tallies[c.total+1+zone], p.tallies[c.total]
	case len(c.members) > scannedMembers: // members seldom stray from the parts, so other nodes have no tally
		for _, v := range p.guests[n] {
			there += one(c.vms.Contains(p.VMIDs[v]))
		}
		return there, p.tallies[c.total]
	}
	for _, v := range c.members {
		other := c.of(p.facts, p.host[v])
		there, anywhere = there+one(other == zone), anywhere+one(other != noZone)
	}
	return there, anywhere
}

// opens returns 1 if a member on a node would take the group into a zone beyond the first, and else 0.
func (c *census) opens(p *Placement, _ VM, n Node) int64 {
	there, anywhere := c.count(p, n)
	return one(there == 0 && anywhere > 0)
}

// A groupCensus counts disjoint groups of VMs, each by itself and all together.
type groupCensus struct {
	groups model.VMGroups
	each   []*census
	all    *census
}

func (f *facts) newGroupCensus(groups model.VMGroups, z zones) *groupCensus {
	g := &groupCensus{groups: groups}
	var all []model.VM
	for _, group := range groups.Sets() {
		g.each, all = append(g.each, f.newCensus(group, z)), append(all, group.Elements()...)
	}
	g.all = f.newCensus(model.SetOf(all...), z)
	return g
}

func (g *groupCensus) of(f *facts, v VM) *census { return g.each[g.groups.IndexOf(f.VMIDs[v])] }

// intrudes returns 1 if a VM on a node would take its group into a zone that only others are in, and else 0.
func (g *groupCensus) intrudes(p *Placement, v VM, n Node) int64 {
	there, _ := g.all.count(p, n)
	friends, _ := g.of(p.facts, v).count(p, n)
	return one(there > 0 && friends == 0)
}

func one(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
