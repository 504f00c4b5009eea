package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// lapseWork bounds the work of asking foreign rules about each loss in each wave: that of
// about 150 nodes with 30 VMs each.
const lapseWork = 100_000_000

// asksForeignRules reports whether the lapses of the waves take those rules into account.
func (r *rolling) asksForeignRules() bool {
	return len(r.job.Nodes)*r.first.Model.NodeCount()*r.first.Model.VMCount() <= lapseWork
}

// lapseAfter returns that of a wave, whose plan ends in a placement. It spoils the placement.
func (r *rolling) lapseAfter(ctx context.Context, before *problem, made *plan.Plan, at *placement.Placement, out []model.Node) (l lapse, err error) {
	ctx, release := grace.After(ctx)
	defer release()
	switch {
	case r.safe == nil || out != nil && r.keepsSafe:
	case at.Foreign && r.asksForeignRules():
		var exposed []failover.Loss
		exposed, err = before.exposedAfter(ctx, made, out)
		l = lapseOf(exposed, out, r.wasSafe)
	default:
		most := len(at.NodeIDs)
		if out != nil && r.lapses != nil { // only the first wave's is told in full
			most = 1
		}
		l, err = before.quickLapse(ctx, at, out, r.wasSafe, most)
	}
	if unfinished(err) {
		err = undecided(err)
	}
	return l, err
}

func (r *rolling) wasSafe(n model.Node) bool {
	return r.safe.Domains.Len() == 0 || r.safe.Domains.IndexOf(n) >= 0
}

func (r *rolling) warnings() (texts []string) {
	during := slices.DeleteFunc(slices.Clone(r.lapses), func(l lapse) bool { return l.out == nil })
	if len(during) > 0 {
		l := during[0]
		texts = append(texts, fmt.Sprintf("failover is lost during %d of %s; with %s out, %s",
			len(during), english.Count(r.waves, "wave"), constraint.ListNodes(r.Model, l.out), r.exposure(l.nodes, l.why)))
	}
	for _, l := range r.lapses[len(during):] {
		texts = append(texts, "after the roll, "+r.exposure(l.nodes, l.why))
	}
	return texts
}
