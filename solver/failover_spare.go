package solver

import (
	"slices"

	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/model"
)

// keepSpareNodes tries the first plan with some more nodes on, if no plan that starts anything keeps
// the rules. A mending knows nothing of a plugin's rule, which an empty node mostly suits.
func (f *survival) keepSpareNodes() error {
	if f.best != nil && f.starts(f.best.Plan) || f.over() {
		return nil
	}
	before, _ := f.placementAfter(f.first.Plan, f.inst.Constraints)
	spares := before.NodeIDsOf(f.asleep(before))
	if !before.Foreign || spares == nil {
		return nil
	}
	p := before.Clone()
	for _, n := range f.restartHosts(spares) {
		p.SetOnline(p.Node(n), true)
	}
	if f.over() { // an analysis that was cut short must leave no trace
		return nil
	}
	spared := f.mendingTo(before, p)
	return f.try(f.ctx, question{extra: spared.exactly, hint: spared.hosts, steps: steeredSteps})
}

// restartHosts returns where VMs would restart after the first plan, were the spare nodes on.
func (f *survival) restartHosts(spares []model.Node) (hosts []model.Node) {
	after, err := f.inst.After(f.first.Plan)
	if err != nil {
		panic(err) // it was verified
	}
	for _, n := range spares {
		after.Model.SetOnline(n, true)
	}
	for _, rule := range f.rules {
		// If that fails, as for a fault of a plugin, the losses that it has decided still tell.
		losses, _ := failover.Analyze(f.ctx, after, failover.Options{Domains: rule.Domains})
		for _, loss := range slices.DeleteFunc(losses, func(l failover.Loss) bool { return l.Verdict != failover.Survived }) {
			for _, r := range loss.Restarts {
				hosts = append(hosts, r.Node)
			}
		}
	}
	return hosts
}
