package cluster

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/internal/draft"
	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// rolling is a roll that is being planned. Its problem is the cluster after the waves so far.
type rolling struct {
	*problem
	first *problem
	job   RollJob
	// at is the placement of the problem.
	at    *placement.Placement
	whole plan.Plan
	// safe has the losses of one node that are survived before the roll, if there are any.
	safe *failover.Rule
	// keepsSafe tells that a hard rule has each wave keep them so.
	keepsSafe bool
	// lapses has those of the waves during which one of them is not.
	lapses  []lapse
	waves   int
	drafter draft.Roll
	// merging tells that the waves that are left may be joined.
	merging bool
	// uneven tells of the nodes that the last wave leaves outside its tolerance.
	uneven []string
	// postponed has the nodes that could not be emptied, and come again once other waves have stirred the cluster.
	postponed map[model.Node]bool
	// blocked is a node that could be drained before the roll, and not in its turn, or Nowhere.
	blocked placement.Node
}

func newRolling(ctx context.Context, p *problem, job RollJob) (_ *rolling, err error) {
	r := &rolling{first: p, job: job, whole: *p.Baseline(), blocked: placement.Nowhere}
	for range r.whole.Actions {
		r.whole.Reasons = append(r.whole.Reasons, plan.Reason{Cause: plan.WasUnderWay})
	}
	safe, some, err := p.survived(ctx, failover.AnyNode())
	if err != nil {
		return nil, err
	}
	if some {
		r.safe = &safe
		r.keepsSafe = slices.ContainsFunc(p.Constraints, func(c constraint.Constraint) bool {
			rule, ok := c.(failover.Rule)
			return ok && rule.Domains.Equal(safe.Domains)
		})
	}
	if r.problem, err = p.advanced(p.Baseline()); err != nil {
		return nil, err
	}
	r.keepWishes()
	r.at, err = r.placement()
	return r, err
}

func (p *problem) beingMaintained(n model.Node) string {
	return p.node(n).Name + " is to be maintained"
}

// emptying returns the problem of one wave.
func (p *problem) emptying(nodes []model.Node) *problem {
	q := p.fork()
	for _, n := range nodes {
		q.add(constraint.Drain(n), p.beingMaintained(n))
	}
	return q
}

// holdPower lets no node be switched.
func (p *problem) holdPower() {
	for n, online := range p.Model.Nodes() {
		p.add(constraint.PowerRule{Node: n, Online: online}, "no node is switched")
	}
}

// A draftedWave has the moves that would empty its nodes, and then what the solver made of them.
type draftedWave struct {
	// before is the cluster as the wave finds it, and problem adds the wave's goal.
	before, problem *problem
	// left has this wave, and those after it.
	left  [][]placement.Node
	nodes []model.Node
	moves []placement.Move
	after *placement.Placement

	solved *solver.Result
	lapse  lapse
	err    error
}

// restarts is how often a roll is planned anew, with a node first that the waves before it had blocked.
const restarts = 3

// emptyInSomeOrder returns the roll once it has all its waves. It leaves r as it is.
func (r *rolling) emptyInSomeOrder(ctx context.Context, waves [][]placement.Node) (*rolling, error) {
	for left := restarts; ; left-- {
		attempt := *r
		attempt.at, attempt.postponed = r.at.Clone(), map[model.Node]bool{}
		attempt.whole.Actions, attempt.whole.Reasons = slices.Clip(r.whole.Actions), slices.Clip(r.whole.Reasons)
		err := attempt.emptyInTurn(ctx, waves)
		blocked := slices.IndexFunc(waves, func(wave []placement.Node) bool { return slices.Contains(wave, attempt.blocked) })
		if blocked <= 0 || left == 0 {
			return &attempt, err
		}
		waves = slices.Concat(waves[blocked:blocked+1], waves[:blocked], waves[blocked+1:])
	}
}

// emptyInTurn plans the waves. It drafts a few ahead, so that they can be scheduled side by side.
// A wave that cannot be drafted, or whose draft does not hold, is the solver's to plan or to refuse.
func (r *rolling) emptyInTurn(ctx context.Context, waves [][]placement.Node) (err error) {
	report := r.options.progress("waves")
	for len(waves) > 0 && err == nil {
		total := r.waves + len(waves)
		report(r.waves, total)
		batch := r.draftAhead(ctx, waves)
		var workers sync.WaitGroup
		for _, w := range batch {
			workers.Go(func() { r.scheduleWave(ctx, w) })
		}
		workers.Wait()
		held := 0
		for ; held < len(batch) && batch[held].err == nil && err == nil; held++ {
			w := batch[held]
			waves, err = w.left[1:], r.append(w.problem, w.solved, w.nodes, w.lapse)
		}
		if held < len(batch) {
			r.merging = false // the drafts overlook a rule
		}
		if err == nil && (held == 0 || held < len(batch)) {
			waves, err = r.solveWave(ctx, waves)
		}
		if cutShort(ctx, err) {
			return stopped(ctx, fmt.Sprintf("with %d of %s planned", r.waves, english.Count(total, "wave")))
		}
	}
	return err
}

// draftAhead moves the placement on, by up to a wave for each core. The plan does not depend on how many.
func (r *rolling) draftAhead(ctx context.Context, waves [][]placement.Node) (batch []*draftedWave) {
	m := r.Model
	for ; len(waves) > 0 && len(batch) < runtime.GOMAXPROCS(0); waves = waves[1:] {
		if r.merging {
			waves = r.drafter.Merge(ctx, r.at, waves)
		}
		moves, emptied := r.drafter.Empty(ctx, r.at, waves)
		if !emptied {
			break
		}
		w := &draftedWave{left: waves, nodes: r.at.NodeIDsOf(waves[0]), moves: moves, after: r.at.Clone()}
		w.before = r.fork()
		w.before.Model, m = m, m.Clone()
		w.problem = w.before.emptying(w.nodes)
		for _, move := range moves {
			m.SetRunning(r.at.VMIDs[move.VM], r.at.NodeIDs[move.To])
		}
		batch = append(batch, w)
	}
	return batch
}

func (r *rolling) scheduleWave(ctx context.Context, w *draftedWave) {
	w.solved, w.err = w.problem.schedule(ctx, w.after, w.moves, func(m placement.Move) string {
		if from := w.after.NodeIDs[m.From]; slices.Contains(w.nodes, from) {
			return r.beingMaintained(from)
		}
		return "makes room for the time without " + constraint.ListNodes(w.before.Model, w.nodes)
	})
	if w.err == nil {
		w.lapse, w.err = r.lapseAfter(ctx, w.before, w.solved.Plan, w.after, w.nodes)
	}
}

// append adds a wave to the whole, and moves the problem on.
func (r *rolling) append(p *problem, solved *solver.Result, nodes []model.Node, l lapse) (err error) {
	p.reword(solved.Plan)
	made, start := solved.Plan, r.whole.Length()
	order := make([]int, len(made.Actions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(made.Actions[i].Start, made.Actions[j].Start) })
	for _, i := range order {
		a := made.Actions[i]
		a.Start, a.End = start+a.Start, start+a.End
		r.add(a, made.Why(i))
	}
	start += made.Length()
	for _, n := range nodes {
		r.add(plan.Action{Kind: plan.MaintainNode, Node: n, Start: start, End: start + cmp.Or(r.job.Maintenance, DefaultMaintenance)}, r.node(n).Name+" is empty")
	}
	if r.waves++; l.nodes != nil {
		r.lapses = append(r.lapses, l)
	}
	r.problem, err = r.advanced(made)
	return err
}

// add gives only the words of a reason, since each wave has constraints of its own.
func (r *rolling) add(a plan.Action, why string) {
	r.whole.Actions, r.whole.Reasons = append(r.whole.Actions, a), append(r.whole.Reasons, plan.Reason{Cause: plan.ForObjective, Text: why})
}

func (r *rolling) rollout(ctx context.Context, bound int) (*Rollout, error) {
	end, err := r.Timeline(r.Baseline())
	if err != nil {
		return nil, err
	}
	if r.whole.Length() > plan.MaxTime {
		return nil, fmt.Errorf("the roll would take more than %d s", plan.MaxTime)
	}
	p := r.first
	end.Rules = p.start.Rules
	result := &Result{
		Plan: p.planFor(r.job, &r.whole), Unresolved: slices.Concat(r.warnings(), r.uneven, p.faults(ctx, end)), Notes: p.notes,
		Before: p.statuses(p.start), After: p.statuses(end), Measures: p.measures(),
	}
	if r.at.Foreign && !r.asksForeignRules() && r.safe != nil {
		result.Notes = append(result.Notes, "failover may be lost in more waves than is said: in a roll this large, a plugin's rule is not asked about that")
	}
	result.Actions = result.Plan.Named(p.cluster)
	return &Rollout{result, result.Plan.namedWaves(), min(bound, r.waves)}, nil
}
