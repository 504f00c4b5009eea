package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// MaxFit is the most VMs that [Fit] counts.
const MaxFit = 500_000

// FitJob asks how many more VMs of one size a cluster takes.
type FitJob struct {
	VM Size `json:"vm"`
	// Room is set in a plan's job. It has how many such VMs must fit on each node that the plan makes room on.
	Room map[string]int `json:"room,omitempty"`
}

// Name implements Job.
func (FitJob) Name() string { return "fit" }

// Filling is a number of new VMs, and how many of them each node takes.
type Filling struct {
	Count      int            `json:"count"`
	Placements map[string]int `json:"placements"`
}

// Capacity is the result of [Fit]. Its plan makes the room, and starts no VM.
type Capacity struct {
	*Result
	Filling
	// Bound is a count that no plan of as many moves passes.
	Bound int
	// WithFailover is what fits, after the plan, while the loss of any one node is survived.
	WithFailover Filling
}

// Fit counts the VMs of a size that fit on the nodes that are up, under the rules. With
// MaxMoves in the options, it moves up to that many VMs so that more do.
func Fit(ctx context.Context, c *Cluster, job FitJob, o Options) (*Capacity, error) {
	ctx = grace.Share(ctx)
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	budget := 0
	if o.MaxMoves != nil { // which counts the migrations under way
		most := int64(len(c.VMs))
		if o.StopOvers {
			most *= 2
		}
		budget = max(0, int(min(*o.MaxMoves, most))-len(p.UnderWay))
	}
	p.keepPower()
	p.keepWishes()
	p.Objective = constraint.InOrder(constraint.MinimizeMoves{}, constraint.Wishes{}, constraint.MinimizeMTTR{})
	f, err := newFitting(p, job.VM, budget)
	if err != nil {
		return nil, err
	}
	most, err := f.most(ctx)
	if err != nil {
		return nil, err
	}
	most.Interrupted = len(most.hosts) < f.bound && (f.hurried || ctx.Err() != nil)
	capacity := &Capacity{Filling: p.filling(most.hosts), Bound: f.bound}
	job.Room = map[string]int{}
	for _, a := range most.Plan.Actions {
		if name := p.node(a.From).Name; !a.UnderWay && capacity.Placements[name] > 0 {
			job.Room[name] = capacity.Placements[name]
		}
	}
	if o.Record != nil {
		*o.Record = most.record
	}
	if capacity.Result, err = most.problem.result(ctx, job, most.Result); err != nil {
		return nil, err
	}
	safe, obstacle, err := f.mostWithFailover(ctx, most)
	if capacity.WithFailover = p.filling(safe); obstacle != "" {
		capacity.Unresolved = append(capacity.Unresolved, obstacle)
	}
	return capacity, err
}

func (p *problem) filling(hosts []model.Node) Filling {
	f := Filling{Count: len(hosts), Placements: map[string]int{}}
	for _, n := range hosts {
		f.Placements[p.node(n).Name]++
	}
	return f
}

// amounts returns a size in the model's units, for each resource that limits.
func (p *problem) amounts(size Size) (amounts []int64, err error) {
	for _, name := range slices.Sorted(maps.Keys(size.Other)) {
		if !p.cluster.hasResource(name) {
			return nil, p.cluster.noSuchResource(name)
		}
	}
	for _, r := range p.resources {
		amount, unit := size.Of(r.Name()), p.cluster.unit(r.Name())
		if amount < 0 {
			return nil, fmt.Errorf("the new VM cannot have less than no %s", r.Name())
		}
		amounts = append(amounts, min(amount/unit+min(1, amount%unit), view.MaxAmount))
	}
	if !slices.ContainsFunc(amounts, func(amount int64) bool { return amount > 0 }) {
		return nil, errors.New("the new VM takes no resource, so any number would fit")
	}
	return amounts, nil
}

func (FitJob) promise(_ context.Context, p *problem) error {
	p.keepPower()
	return nil
}

// verify judges the room apart from failover, since a restart may use what is kept for a new VM.
func (job FitJob) verify(ctx context.Context, p *problem, rest *plan.Plan) ([][]int, error) {
	roomy := p.fork()
	roomy.dropConstraints(isAboutFailover)
	if err := job.requireRoom(roomy); err != nil {
		return nil, err
	}
	if _, err := roomy.judge(ctx, rest); err != nil {
		return nil, err
	}
	return p.judge(ctx, rest)
}

func (job FitJob) requireRoom(p *problem) error {
	amounts, err := p.amounts(job.VM)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(job.Room)) {
		n, found := p.nodes.find(name)
		if !found || p.node(n).State != Up {
			return fmt.Errorf("%s, on which it makes room, is no longer up", name)
		}
		for k, r := range p.resources {
			left := p.start.Capacity(r.Name(), n) - int64(min(job.Room[name], MaxFit))*amounts[k]
			p.add(constraint.ResourceCapacity(r.Name(), max(0, left), n), fmt.Sprintf("%s must have room for %s", name, english.Count(job.Room[name], "new VM")))
		}
	}
	return nil
}
