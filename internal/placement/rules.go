package placement

import (
	"iter"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Hard returns the rule that a constraint lays on the hosts of VMs. It is nil for a
// wish, and for a constraint on something else: states, power, sizes or the course of a plan.
func Hard(c constraint.Constraint) constraint.Constraint {
	switch c := c.(type) {
	case constraint.KeepRule:
		return Hard(c.Constraint)
	case constraint.SoftRule, constraint.StateRule, constraint.PowerRule, constraint.MaxOnlineRule,
		constraint.PreserveRule, constraint.OverbookRule, constraint.AllowOverloadRule,
		constraint.SeqRule, constraint.NoDelayRule, constraint.DeadlineRule, constraint.PrecedenceRule,
		constraint.SerializeRule, constraint.SyncRule, constraint.ConcurrentMigrationsRule, constraint.MigrationBudgetRule,
		contingency:
		return nil
	default:
		return c
	}
}

// A contingency is a rule about what would follow a failure. It does not bind after one.
type contingency interface {
	FailureDomains(*model.Model) []model.NodeSet
}

// rules are the constraints, indexed by what they are about.
type rules struct {
	named     model.Table[model.VM, bool] // by a foreign rule
	pinned    []bool
	closers   []source // by node
	barsOf    [][]bar  // by VM
	graded    []graded
	gradedOf  [][]int32   // by VM
	talliedOf [][]*census // by VM
	pools     []*pool
	poolsAt   [][]*pool // by node
	// exclusive has the graded rules that bind the other VMs too, where they would join members.
	exclusive   []int32
	exclusiveOf [][]int32 // by member, or nil if there is no such rule
	tallyCount  int
}

// source is the constraint that a rule comes from.
type source struct {
	constraint.Constraint
	index int // among those of Of
	// from is the first arrival that the rule binds.
	from arrival
	// tolerated is the degree of a kept rule at the start, if actions are under way. A continuous rule
	// counts a migrating VM at both its ends, so that may be above the degree once they have ended.
	tolerated int64
}

// A bar keeps a VM inside or outside some nodes.
type bar struct {
	source
	nodes  model.NodeSet
	inside bool
}

// Pinned reports whether a VM may not move.
func (r *rules) Pinned(v VM) bool { return r.pinned[v] }

// Closed reports whether a rule lets nothing arrive on a node.
func (r *rules) Closed(n Node) bool { return r.closers[n].hard() }

// Plain reports whether no rule that Admits knows tells a VM from another of its size.
func (r *rules) Plain(v VM) bool {
	return len(r.barsOf[v])+len(r.gradedOf[v]) == 0
}

// Peers yields, for each hard rule about who shares a zone with a VM, the VMs that it names.
func (r *rules) Peers(v VM) iter.Seq[[]VM] {
	return func(yield func([]VM) bool) {
		for _, i := range r.gradedOf[v] {
			if rule := &r.graded[i]; rule.hard() && !yield(rule.members) {
				return
			}
		}
	}
}

// An arrival is the way in which a VM comes to a node. Each asks more than the one before.
type arrival int

const (
	starting arrival = iota
	migrating
	wishing
)

func (p *Placement) objector(v VM, n Node, how arrival) *source {
	if closer := &p.closers[n]; closer.binds(how) && p.online[n] {
		return closer
	}
	for i := range p.barsOf[v] {
		if b := &p.barsOf[v][i]; b.binds(how) && b.nodes.Contains(p.NodeIDs[n]) != b.inside {
			return &b.source
		}
	}
	if s := p.gradedObjector(p.gradedOf[v], v, n, how); s != nil {
		return s
	}
	if s := p.gradedObjector(p.guarding(n), v, n, how); s != nil {
		return s
	}
	for _, pool := range p.poolsAt[n] {
		if pool.binds(how) && pool.size(p, v) > pool.room(p) {
			return &pool.source
		}
	}
	return nil
}

func (s source) binds(how arrival) bool { return s.Constraint != nil && how >= s.from }

func (s source) hard() bool { return s.binds(starting) }

func (f *facts) readRules(t *plan.Timeline, constraints []constraint.Constraint) {
	vms, nodes := len(f.VMIDs), len(f.NodeIDs)
	f.rules = rules{
		pinned: make([]bool, vms), barsOf: make([][]bar, vms), gradedOf: make([][]int32, vms), talliedOf: make([][]*census, vms),
		closers: make([]source, nodes), poolsAt: make([][]*pool, nodes),
	}
	for i, c := range constraints {
		s := source{Constraint: Hard(c), index: i}
		switch c := c.(type) {
		case constraint.SoftRule:
			s.Constraint, s.from = Hard(c.Constraint), wishing
		case constraint.KeepRule:
			if s.Constraint != nil && len(t.Baseline().Actions()) > 0 {
				s.tolerated = constraint.DegreeOf(s.Constraint, t.Baseline())
			}
		case constraint.AllowOverloadRule:
			f.closeOverloaded(t, c.Nodes, source{Constraint: c, index: i, from: migrating})
		}
		if s.Constraint != nil && !f.read(t, s) && s.hard() {
			f.noteForeign(s.Constraint)
		}
	}
}

// read indexes a rule, and reports whether Admits knows it in full.
func (f *facts) read(t *plan.Timeline, s source) bool {
	switch c := s.Constraint.(type) {
	case constraint.RootRule:
		if v, runs := f.VM(c.VM); runs && s.hard() {
			f.pinned[v] = true
		}
	case constraint.BanRule:
		f.bar(c.VM, bar{s, c.Nodes, false})
	case constraint.FenceRule:
		f.bar(c.VM, bar{s, c.Nodes, true})
	case constraint.CordonRule:
		f.close(c.Node, s)
	case constraint.DrainRule:
		f.close(c.Node, s)
	case constraint.QuarantineRule:
		f.close(c.Node, s)
		for vm := range f.Origin.Guests(c.Node) {
			f.bar(vm, bar{s, model.SetOf(c.Node), true})
		}
	case constraint.SpreadRule:
		f.scatter(s, c.VMs, zones{}, 1)
	case constraint.SpreadAcrossRule:
		f.scatter(s, c.VMs, zones{c.Parts, byPart}, c.Max)
	case constraint.GatherRule:
		f.gather(s, c.VMs)
	case constraint.AmongRule:
		if !c.Parts.Disjoint() {
			return false
		}
		f.among(s, c)
	case constraint.SplitRule:
		f.split(s, c)
	case constraint.SplitAmongRule:
		if !c.Groups.Disjoint() {
			return false
		}
		f.splitAmong(s, c)
	case constraint.LonelyRule:
		f.lonely(s, c)
	case constraint.RunningCapacityRule:
		f.pool(c.Nodes, &pool{source: s, resource: -1, limit: c.Amount, step: 1})
	case constraint.ResourceCapacityRule:
		return f.limitResource(t, s, c)
	default:
		return false
	}
	return true
}

// noteForeign marks the VMs that a rule names, which one that follows their copies gives away.
func (f *facts) noteForeign(c constraint.Constraint) {
	f.Foreign = true
	if naming, ok := c.(constraint.Substituter); ok {
		defer func() { _ = recover() }() // the marks only steer, and no copy is made that the rule would have to follow
		naming.Substitute(func(vm model.VM) model.VM {
			f.named.Set(vm, true)
			return vm
		})
	}
}

// UnderForeignRule reports whether a hard rule that Admits does not know is seen to name a VM.
func (f *facts) UnderForeignRule(v VM) bool { return f.named.At(f.VMIDs[v]) }

func (f *facts) bar(id model.VM, b bar) {
	if v, runs := f.VM(id); runs {
		f.barsOf[v] = append(f.barsOf[v], b)
	}
}

func (f *facts) close(id model.Node, s source) {
	if closer := &f.closers[f.Node(id)]; !closer.binds(s.from) {
		*closer = s
	}
}

// closeOverloaded keeps migrations off the nodes that start overloaded, even once they have room.
func (f *facts) closeOverloaded(t *plan.Timeline, nodes model.NodeSet, s source) {
	for _, id := range nodes.Elements() {
		if slices.ContainsFunc(f.Resources, func(r string) bool { return t.Load(r, id).Initial > t.Capacity(r, id) }) {
			f.close(id, s)
		}
	}
}

func (f *facts) running(ids model.VMSet) []VM {
	vms := make([]VM, 0, ids.Len())
	for _, id := range ids.Elements() {
		if v, runs := f.VM(id); runs {
			vms = append(vms, v)
		}
	}
	return vms
}

func (f *facts) newTallies(count int) (first int) {
	f.tallyCount += count
	return f.tallyCount - count
}
