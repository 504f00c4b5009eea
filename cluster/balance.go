package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// DefaultTolerance is how far from the mean a balanced node may be.
const DefaultTolerance = 0.05

// BalanceJob asks for even loads.
type BalanceJob struct {
	// By is [Mem] if it is empty.
	By []Measure `json:"by,omitempty"`
	// Tolerance is a share of what a node holds. It is [DefaultTolerance] if it is nil.
	Tolerance *float64 `json:"tolerance,omitzero"`
	// Above, unless it is 0, has the job act only if a node's load is past that share.
	Above float64 `json:"above,omitzero"`
	// NoFailover lets a loss of one node that is survived now be fatal afterwards.
	NoFailover bool `json:"noFailover,omitzero"`
}

// Name implements Job.
func (BalanceJob) Name() string { return "balance" }

// Balance brings every node that is up within the tolerance of the mean, from above
// and from below, or as near as can be, in the fewest moves. It breaks no wish.
func Balance(ctx context.Context, c *Cluster, job BalanceJob, o Options) (*Result, error) {
	ctx = grace.Share(ctx)
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	even, err := p.evenness(job.By)
	if err != nil {
		return nil, err
	}
	even.Tolerance = DefaultTolerance
	if job.Tolerance != nil {
		even.Tolerance = *job.Tolerance
	}
	if len(even.Resources) == 0 {
		return nil, errors.New("the cluster has no resource to balance")
	}
	if err := job.bind(ctx, p); err != nil {
		return nil, err
	}
	p.keepWishes()
	for _, n := range p.nodesIn(Cordoned, Maintenance) { // which count in no mean
		for _, vm := range guests(p.start, n) {
			if p.vm(vm).MovingTo == "" {
				p.hold(vm, p.stateOf(n))
			}
		}
	}
	acts := job.Above == 0 || slices.ContainsFunc(p.statuses(p.start), func(n NodeStatus) bool {
		return n.State == Up && slices.ContainsFunc(even.Resources, func(measure string) bool { return n.Load[measure] > job.Above })
	})
	if acts {
		p.Objective = constraint.InOrder(even, constraint.MinimizeMoves{}, constraint.MinimizeMTTR{})
	} else {
		p.notes = append(p.notes, fmt.Sprintf("no node is past %s%%", formatPercent(job.Above)))
	}
	result, err := p.solve(ctx, job)
	if err != nil {
		return nil, err
	}
	result.Measures = distinct(slices.Concat(even.Resources, result.Measures))
	if acts {
		result.Unresolved = append(p.outliers(even, result.After), result.Unresolved...)
	}
	return result, nil
}

// outliers has a sentence for each measure by which nodes end outside the tolerance.
func (p *problem) outliers(even constraint.Balance, after []NodeStatus) (texts []string) {
	up := p.nodesIn(Up)
	for _, measure := range even.Resources {
		r, _ := view.FindResource(p.Model, measure)
		holds := func(n model.Node) float64 { return float64(max(r.Capacity(n), p.start.Capacity(measure, n))) }
		load := func(n model.Node) float64 { return after[p.nodes.index(n)].Load[measure] }
		var used, total float64
		for _, n := range up {
			used, total = used+load(n)*holds(n), total+holds(n)
		}
		const rounding = 1e-4
		far := slices.DeleteFunc(slices.Clone(up), func(n model.Node) bool {
			return holds(n) == 0 || math.Abs(load(n)-used/total) <= even.Tolerance+rounding
		})
		if len(far) > 0 {
			points := formatPercent(even.Tolerance) + " points"
			if points == "1 points" {
				points = "1 point"
			}
			texts = append(texts, fmt.Sprintf("the %s of %s stays more than %s from the mean of %.0f%%",
				measure, constraint.ListNodes(p.Model, far), points, 100*used/total))
		}
	}
	return texts
}

func (job BalanceJob) bind(ctx context.Context, p *problem) error {
	p.keepPower()
	if job.NoFailover {
		return nil
	}
	return p.keepSurvivedLosses(ctx)
}

func (job BalanceJob) promise(ctx context.Context, p *problem) error { return job.bind(ctx, p) }
