package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/draft"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// ConsolidateJob asks for the cluster to run on the fewest nodes.
type ConsolidateJob struct {
	// NoFailover lets a loss of one node that is survived now be fatal afterwards.
	NoFailover bool `json:"noFailover,omitzero"`
}

// Name implements Job.
func (ConsolidateJob) Name() string { return "consolidate" }

// Consolidation is the result of [Consolidate].
type Consolidation struct {
	*Result
	// On is how many nodes stay on. No plan leaves fewer than Bound.
	On, Bound int
}

// Consolidate empties nodes that are up and shuts them down, so that the fewest stay
// on. Among as few, it keeps those that take the fewest moves. It boots no node.
func Consolidate(ctx context.Context, c *Cluster, job ConsolidateJob, o Options) (*Consolidation, error) {
	ctx = grace.Share(ctx)
	p, err := newProblem(ctx, c, o)
	if err != nil {
		return nil, err
	}
	if err := job.bind(ctx, p); err != nil {
		return nil, err
	}
	if c.Quorum == 0 && !slices.ContainsFunc(p.nodesIn(Up), func(n model.Node) bool { return len(p.Model.VMsOn(n)) > 0 }) && p.spareVotes() > 0 {
		c = c.clone() // with every node off, none would be left to boot the others
		c.Quorum, p.cluster = 1, c
	}
	p.keepWishes()
	p.Objective = constraint.InOrder(constraint.MinimizeOnlineNodes{}, constraint.Wishes{}, constraint.MinimizeMoves{}, constraint.MinimizeMTTR{})
	start := placement.Of(p.start, p.Constraints)
	question := draft.Consolidation{Start: start, Domains: p.guarded(start), Quorum: c.Quorum + len(p.nodesIn(Unreachable))}
	for _, n := range start.NodesOf(p.nodesIn(Up)) {
		if start.Open(n) && !p.holdsOn(start, n) {
			question.Candidates = append(question.Candidates, n)
		}
	}
	bound, report := question.Bound(ctx), o.progress("nodes shut down")
	drafting, cancel := halfOf(ctx)
	defer cancel()
	on := len(p.nodesIn(Up, Cordoned, Maintenance, Unreachable))
	packed := question.Solve(drafting, func(online int) { report(on-online, on-bound) })
	hurried := drafting.Err() != nil

	best, err := p.fork().shutDownAsDrafted(ctx, start, packed)
	if refused(err) || err == nil && (p.small() || o.optimizes()) {
		var proved int
		best, proved, err = p.consolidateFreely(ctx, question, packed, best)
		bound = max(bound, proved)
	}
	if cutShort(ctx, err) {
		best, err = p.proposeNothing(ctx)
		hurried = true
	}
	if err != nil {
		return nil, err
	}
	if o.Record != nil {
		*o.Record = best.record
	}
	on, best.Interrupted = int(best.Cost[0]), best.Interrupted || hurried
	best.Bound = append(constraint.Cost{int64(bound)}, make(constraint.Cost, len(best.Cost)-1)...) // the solve's supposed a draft
	result, err := best.problem.result(ctx, job, best.Result)
	return &Consolidation{result, on, bound}, err
}

// holdsOn reports whether a node has a VM that no plan takes off it.
func (p *problem) holdsOn(start *placement.Placement, n placement.Node) bool {
	for _, state := range p.Model.Guests(start.NodeIDs[n]) {
		if state == model.Sleeping {
			return true
		}
	}
	return slices.ContainsFunc(start.Guests(n), func(v placement.VM) bool { return !start.Movable(v) })
}

func (p *problem) shutDownAsDrafted(ctx context.Context, start, packed *placement.Placement) (*proposal, error) {
	unneeded := func(n placement.Node) string { return p.node(start.NodeIDs[n]).Name + " is not needed" }
	for _, n := range start.NodesOf(p.nodesIn(Up)) {
		if packed.Online(n) {
			p.add(constraint.Online(start.NodeIDs[n]), "it stays on")
		} else {
			p.add(constraint.Offline(start.NodeIDs[n]), unneeded(n))
		}
	}
	exactly := p.fork()
	made, err := exactly.proposeDraft(ctx, start, draft.Moves(start, packed), func(m placement.Move) string {
		if packed.Online(m.From) {
			return "makes room on the nodes that stay on"
		}
		return unneeded(m.From)
	})
	if !refused(err) {
		return made, err
	}
	// The draft has broken a rule that it does not know, which other hosts may mend.
	p.hint = exactly.hint
	return p.propose(func() (*solver.Result, error) { return p.briefly(mendSteps).search(ctx) })
}

// consolidateFreely lets the solver choose the nodes, and returns the better of its plan and the
// draft's, which may be nil. The bound is the solver's, or 0.
func (p *problem) consolidateFreely(ctx context.Context, question draft.Consolidation, packed *placement.Placement, drafted *proposal) (_ *proposal, bound int, err error) {
	p = p.fork()
	// The quorum is met by the first of the draft's nodes, which may rule the best plan out.
	voters := len(question.Candidates) - p.spareVotes()
	kept := slices.DeleteFunc(slices.Clone(question.Candidates), func(n placement.Node) bool { return !packed.Online(n) })
	slices.SortStableFunc(kept, func(a, b placement.Node) int {
		return cmp.Or(slices.Compare(packed.Capacity(b), packed.Capacity(a)), len(packed.Guests(b))-len(packed.Guests(a)))
	})
	for _, n := range kept[:min(max(0, voters), len(kept))] {
		p.add(constraint.Online(packed.NodeIDs[n]), p.quorum())
	}
	if drafted != nil {
		p.hint = solver.HostsAfter(drafted.Plan)
	} else {
		p.hint = p.hostsAfter(packed, draft.Moves(question.Start, packed))
	}
	found, err := p.propose(func() (*solver.Result, error) { return p.search(ctx) })
	if err != nil {
		if drafted != nil && refused(err) {
			return drafted, 0, nil
		}
		return nil, 0, err
	}
	if voters <= 0 {
		bound = int(found.Bound[0])
	}
	if drafted != nil && drafted.Cost.Compare(found.Cost) <= 0 {
		found = drafted
	}
	return found, bound, nil
}

// bind lets only nodes that are up be shut down, and none be booted.
func (job ConsolidateJob) bind(ctx context.Context, p *problem) error {
	for _, n := range p.nodesIn(Cordoned, Maintenance) {
		p.add(constraint.Online(n), p.stateOf(n))
	}
	for _, n := range p.nodesIn(Standby) {
		p.add(constraint.Offline(n), p.stateOf(n))
	}
	if job.NoFailover {
		return nil
	}
	return p.keepSurvivedLosses(ctx)
}

func (job ConsolidateJob) promise(ctx context.Context, p *problem) error { return job.bind(ctx, p) }

func (ConsolidateJob) verify(ctx context.Context, p *problem, rest *plan.Plan) ([][]int, error) {
	return p.judgeWithQuorum(ctx, rest)
}
