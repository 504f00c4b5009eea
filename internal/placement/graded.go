package placement

import (
	"iter"
	"slices"

	"github.com/reseat-go/reseat/constraint"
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
	// within, unless nil, has the parts that the members belong in. One outside them makes the degree 1 at least.
	within *zones
	// strays indexes the tally of the members outside them.
	strays int
}

func (f *facts) grade(rule graded) {
	if rule.within != nil {
		rule.strays = f.newTallies(1)
	}
	for _, v := range rule.members {
		f.gradedOf[v] = append(f.gradedOf[v], int32(len(f.graded)))
	}
	f.graded = append(f.graded, rule)
}

// scatter counts the VMs beyond the most that each zone may have.
func (f *facts) scatter(s source, vms model.VMSet, z zones, most int64) {
	c := f.newCensus(vms, z)
	f.grade(graded{source: s, members: c.members, crowds: true, distinct: z.zoning == byNode, added: func(p *Placement, _ VM, n Node) int64 {
		there, _ := c.count(p, n)
		return one(there >= most && z.of(f, n) != noZone)
	}})
}

// Spreads yields the VMs of each hard rule that keeps them on distinct nodes, with the degree that a plan may leave.
func (p *Placement) Spreads() iter.Seq2[[]VM, int] {
	return func(yield func([]VM, int) bool) {
		for i := range p.graded {
			if rule := &p.graded[i]; rule.distinct && rule.hard() && !yield(rule.members, int(max(p.degree[i], rule.tolerated))) {
				return
			}
		}
	}
}

// gather counts the nodes beyond the first.
func (f *facts) gather(s source, vms model.VMSet) {
	c := f.newCensus(vms, zones{})
	f.grade(graded{source: s, members: c.members, gathers: true, added: c.opens})
}

// among counts the zones beyond the first.
func (f *facts) among(s source, rule constraint.AmongRule) {
	z := zones{rule.Parts, byPartOrNode}
	c := f.newCensus(rule.VMs, z)
	f.grade(graded{source: s, members: c.members, crowds: rule.Continuous, within: &z, added: c.opens})
}

// split counts the groups beyond the first on each node.
func (f *facts) split(s source, rule constraint.SplitRule) {
	g := f.newGroupCensus(rule.Groups, zones{})
	f.grade(graded{source: s, members: g.all.members, crowds: rule.Continuous, added: g.intrudes})
}

// splitAmong counts the zones beyond the first of each group, and the groups beyond the first in each part.
func (f *facts) splitAmong(s source, rule constraint.SplitAmongRule) {
	z := zones{rule.Parts, byPartOrNode}
	g := f.newGroupCensus(rule.Groups, z)
	f.grade(graded{source: s, members: g.all.members, crowds: rule.Continuous, within: &z, added: func(p *Placement, v VM, n Node) int64 {
		added := g.of(f, v).opens(p, v, n)
		if z.has(f, n) {
			added += g.intrudes(p, v, n)
		}
		return added
	}})
}

// lonely counts the nodes that its VMs share with others.
func (f *facts) lonely(s source, rule constraint.LonelyRule) {
	c := f.newCensus(rule.VMs, zones{})
	r := int32(len(f.graded))
	if f.exclusive = append(f.exclusive, r); f.exclusiveOf == nil {
		f.exclusiveOf = make([][]int32, len(f.VMIDs))
	}
	for _, v := range c.members {
		f.exclusiveOf[v] = append(f.exclusiveOf[v], r)
	}
	f.grade(graded{source: s, members: c.members, crowds: rule.Continuous, added: func(p *Placement, v VM, n Node) int64 {
		guests := int64(len(p.guests[n]))
		alike, _ := c.count(p, n)
		if !slices.Contains(f.exclusiveOf[v], r) {
			alike = guests - alike
		}
		return one(guests > 0 && alike == 0)
	}})
}

// Tenants returns disjoint groups of VMs that every plan leaves on nodes of their own. None is empty.
func (p *Placement) Tenants() (tenants [][]VM) {
	for _, r := range p.exclusive {
		rule := &p.graded[r]
		shared := slices.ContainsFunc(rule.members, func(v VM) bool { return p.exclusiveOf[v][0] != r })
		if rule.hard() && max(p.degree[r], rule.tolerated) == 0 && len(rule.members) > 0 && !shared {
			tenants = append(tenants, rule.members)
		}
	}
	return tenants
}

// guarding returns the rules that may keep a stranger from the guests of a node. Such a rule counts
// only if it has them all, so one guest tells.
func (p *Placement) guarding(n Node) []int32 {
	if p.exclusive == nil || len(p.guests[n]) == 0 {
		return nil
	}
	return p.exclusiveOf[p.guests[n][0]]
}

// gradedObjector returns one of some rules whose degree keeps a VM that has no host from a node, or nil.
func (p *Placement) gradedObjector(rules []int32, v VM, n Node, how arrival) *source {
	for _, r := range rules {
		rule := &p.graded[r]
		if !rule.binds(how) {
			continue
		}
		if rule.within != nil && p.ceiling[r] == 0 && !rule.within.has(p.facts, n) {
			return &rule.source
		}
		added := rule.added(p, v, n)
		if added > 0 && (p.degree[r]+added > p.ceiling[r] || how != starting && rule.crowds) {
			return &rule.source
		}
	}
	return nil
}

// settleDegree makes the present degree of a rule the one that may not be passed.
func (p *Placement) settleDegree(r int32) {
	rule := &p.graded[r]
	p.ceiling[r] = p.degree[r]
	if rule.within != nil && p.tallies[rule.strays] > 0 {
		p.ceiling[r] = max(1, p.degree[r])
	}
}
