package solver

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/internal/restart"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// A mending is a placement that survives more losses than the one that it began with.
type mending struct {
	hosts Hosts
	// exactly has a plan end in that placement. Reserves only keep its holes free, and its nodes on.
	exactly, reserves []constraint.Constraint
}

// placementAfter returns where a valid plan of the relaxed instance leaves the VMs.
func (f *survival) placementAfter(p *plan.Plan, constraints []constraint.Constraint) (*placement.Placement, *plan.Timeline) {
	t, err := f.inst.Timeline(p)
	if err != nil {
		panic(err) // it was verified
	}
	return placement.Of(t, constraints), t
}

// domains returns those that the rules ask for. To keep one, each loss that was survived must still be.
func (f *survival) domains(ctx context.Context, p *placement.Placement) (domains [][]placement.Node) {
	for _, rule := range f.rules {
		asked := p.Domains(rule.FailureDomains(f.inst.Model))
		if rule.kept {
			start, _ := f.placementAfter(f.inst.Baseline(), f.inst.Constraints)
			asked = restart.NewSearch(ctx, start).Survived(asked)
		}
		domains = append(domains, asked...)
	}
	return domains
}

// home returns the function that gives the host of a VM at the start, or Nowhere.
func (f *survival) home(p *placement.Placement) func(placement.VM) placement.Node {
	return func(v placement.VM) placement.Node {
		if at := f.inst.Model.Placement(p.VMIDs[v]); at.State == model.Running {
			return p.Node(at.Host)
		}
		return placement.Nowhere
	}
}

func (f *survival) mend(ctx context.Context, from *plan.Plan) mending {
	before, _ := f.placementAfter(from, f.inst.Constraints)
	p, domains := before.Clone(), f.domains(ctx, before)
	fatal := restart.Mend(ctx, p, domains, restart.Means{Home: f.home(p), Asleep: f.asleep(p)})
	f.config.Trace.Debug("mended failover", "domains", len(domains), "fatal", fatal)
	return f.mendingTo(before, p)
}

// curtail keeps as many of a plan's first migrations as leave each loss survived that is at the start.
// It reports false if that is none of them, or all.
func (f *survival) curtail(ctx context.Context, whole *plan.Plan) (_ mending, some bool) {
	start, _ := f.placementAfter(f.inst.Baseline(), f.inst.Constraints)
	moves := slices.DeleteFunc(slices.Clone(whole.Actions), func(a plan.Action) bool { return a.Kind != plan.MigrateVM || a.UnderWay })
	slices.SortStableFunc(moves, func(a, b plan.Action) int { return cmp.Compare(a.Start, b.Start) })
	after := func(count int) *placement.Placement {
		p := start.Clone()
		for _, a := range moves[:count] {
			if v, runs := p.VM(a.VM); runs {
				p.Move(v, p.Node(a.To))
			}
		}
		return p
	}
	safe := restart.NewSearch(ctx, start).Survived(f.domains(ctx, start))
	kept := sort.Search(len(moves), func(i int) bool { return !restart.NewSearch(ctx, after(i+1)).Survives(safe) })
	return f.mendingTo(start, after(kept)), kept > 0 && kept < len(moves)
}

// mendingTo returns the mending that has changed one placement into another.
func (f *survival) mendingTo(before, p *placement.Placement) mending {
	m, home := mending{hosts: Hosts{}}, f.home(p)
	var moves int64
	for i, id := range p.VMIDs {
		if v := placement.VM(i); p.Host(v) != home(v) {
			m.hosts[id] = p.NodeIDs[p.Host(v)]
			m.exactly = append(m.exactly, constraint.Fence(id, m.hosts[id]))
			if home(v) != placement.Nowhere {
				moves++
			}
		}
	}
	m.exactly = append(m.exactly, constraint.MigrationBudget(moves))
	for i, id := range p.NodeIDs {
		if n := placement.Node(i); p.Online(n) && len(p.Guests(n)) == 0 || p.Online(n) != before.Online(n) {
			m.exactly, m.reserves = append(m.exactly, constraint.Online(id)), append(m.reserves, constraint.Online(id))
		}
		m.reserves = append(m.reserves, reserves(before, p, placement.Node(i))...)
	}
	return m
}

// reserves returns the constraints that keep a node as roomy as a mending has made it.
func reserves(before, after *placement.Placement, n placement.Node) (limits []constraint.Constraint) {
	if placement.Holds(before.Free(n), after.Free(n)) {
		return nil
	}
	for r, resource := range after.Resources {
		if load := after.Capacity(n)[r] - after.Free(n)[r]; after.Free(n)[r] >= 0 {
			limits = append(limits, constraint.ResourceCapacity(resource, load, after.NodeIDs[n]))
		}
	}
	return limits
}

// asleep lists the nodes that end offline and need not: first those that are on now, then the largest.
func (f *survival) asleep(p *placement.Placement) (nodes []placement.Node) {
	if constraint.Balances(f.inst.Objective) {
		return nil
	}
	off := map[model.Node]bool{}
	for _, c := range f.inst.Constraints {
		if rule, ok := c.(constraint.PowerRule); ok && !rule.Online {
			off[rule.Node] = true
		}
	}
	for i, id := range p.NodeIDs {
		if n := placement.Node(i); !p.Online(n) && !p.Closed(n) && !off[id] {
			nodes = append(nodes, n)
		}
	}
	boots := func(n placement.Node) int {
		if f.inst.Model.Online(p.NodeIDs[n]) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(nodes, func(a, b placement.Node) int {
		return cmp.Or(cmp.Compare(boots(a), boots(b)), slices.Compare(p.Capacity(b), p.Capacity(a)))
	})
	return nodes
}
