package spec

import "slices"

// What a problem settles by itself, before any search.

// FixedHost returns the only node on which v may end, or NoNode if it may have a choice.
func (p *Problem) FixedHost(v VM) Node {
	t := &p.VMs[v]
	if t.pinned() {
		return t.Source
	}
	if d := &p.Domains[t.Domain]; d.single() && t.Runs() {
		return d.Only.Elements()[0]
	}
	return NoNode
}

// MayFixHosts is false only if no VM has a FixedHost. It is much quicker than asking of each.
func (p *Problem) MayFixHosts() bool {
	for v := range p.VMs {
		if p.VMs[v].pinned() {
			return true
		}
	}
	return slices.ContainsFunc(p.Domains, func(d Domain) bool { return d.single() })
}

func (t *Transition) pinned() bool { return t.Methods == 0 && t.Keeps() }

func (d *Domain) single() bool { return d.Limited && d.Only.Len() == 1 }

// NeedsHost reports whether v runs at the end, and cannot do so by staying as it is.
func (p *Problem) NeedsHost(v VM) bool {
	t := &p.VMs[v]
	return t.Runs() && (!t.Ran() || !p.Nodes[t.Source].MayBeOn || !p.inDomain(t, t.Source))
}

// Certain reports whether a literal plainly holds in every plan.
func (p *Problem) Certain(l Lit) bool {
	holds := !l.Negated()
	switch a := &p.Atoms[l.Atom()]; a.Kind {
	case Constant:
		return holds
	case Online:
		power := &p.Nodes[a.Node]
		return !power.Free() && power.MayBeOn == holds
	case Within:
		if n := p.FixedHost(a.VM); n != NoNode {
			return a.Nodes.Contains(n) == holds
		}
		return !holds && a.Nodes.Len() == 1 && !p.Allows(a.VM, a.Nodes.Elements()[0])
	case Moves:
		if p.NeedsHost(a.VM) {
			return holds
		}
		return !holds && p.VMs[a.VM].Methods == 0
	case Stops, StopsIn:
		return !holds && p.VMs[a.VM].Methods&Migrate == 0
	default:
		return false
	}
}

// LatestStart returns the time by which v's transition must start, or Never.
func (p *Problem) LatestStart(v VM) int { return p.window(v).latestStart }

// LatestEnd returns the time by which v's transition must end, or Never.
func (p *Problem) LatestEnd(v VM) int { return p.window(v).latestEnd }
