package solver

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
	"github.com/reseat-go/reseat/view"
)

// A reasoner finds what would go wrong without each action of a verified plan. It asks
// the cheapest source that knows: what the injectors noted, the loads of one node, the
// evaluators, and last the constraints' own checks.
type reasoner struct {
	inst     constraint.Instance
	p        *spec.Problem
	solution *spec.Solution
	plan     *plan.Plan
	verdict  *constraint.Verdict
	t        *plan.Timeline

	resources []*view.Resource
	hasWishes bool
	// These are made when they are first needed.
	placement *eval.Assignment
	tasks     map[actor]*spec.Task
	levels    []plan.Subject
	// judgeable is what is left of judgingWork.
	judgeable int
}

// An actor is a VM or a node, by its id. The other is negative.
type actor struct {
	vm   model.VM
	node model.Node
}

// judgingWork is the total size, in VMs and constraints, of the plans that may be judged
// in full for reasons that only a schedule shows. Few plans have any.
const judgingWork = 1 << 18

func (s *solve) reasons(p *spec.Problem, solution *spec.Solution, made *plan.Plan, verdict *constraint.Verdict) []plan.Reason {
	r := &reasoner{
		inst: s.inst, p: p, solution: solution, plan: made, verdict: verdict, t: verdict.Timeline, judgeable: judgingWork,
		resources: slices.DeleteFunc(model.ViewsOf[*view.Resource](s.inst.Model), (*view.Resource).Measured),
		hasWishes: slices.ContainsFunc(s.inst.Constraints, isWish),
	}
	reasons := make([]plan.Reason, len(made.Actions))
	for i := range reasons {
		var found bool
		if reasons[i], found = r.reason(i); !found {
			reasons[i] = r.byJudging(i)
		}
	}
	return reasons
}

func (r *reasoner) reason(action int) (plan.Reason, bool) {
	a := &r.plan.Actions[action]
	vm, onVM := r.t.Subject(action)
	switch moves := r.t.Moves(vm); {
	case a.UnderWay:
		return plan.Reason{Cause: plan.WasUnderWay}, true
	case !onVM:
		return r.ofSwitch(a)
	case a.Kind == plan.Allocate:
		return r.ofResize(a.VM, a.Resource)
	case len(moves) == 2 && moves[0].First == action:
		return forAction(moves[1].First)
	case len(moves) == 2:
		return r.ofMove(moves[1])
	}
	if owner, forced := r.p.Causes.Forces.Get(vm); forced {
		return r.owned(owner)
	}
	if moves := r.t.Moves(vm); len(moves) == 1 {
		return r.ofMove(moves[0]) // the three steps of a re-instantiation have one reason
	}
	return plan.Reason{}, false
}

func forAction(action int) (plan.Reason, bool) {
	return plan.Reason{Cause: plan.ForAction, Index: action}, true
}

// owned returns the reason that names a constraint. It reports false for NoOwner.
func (r *reasoner) owned(owner spec.Owner) (plan.Reason, bool) {
	if owner == spec.NoOwner {
		return plan.Reason{}, false
	}
	reason := plan.Reason{Cause: plan.ForConstraint, Index: int(owner), Subject: r.inst.Constraints[owner]}
	if isWish(r.inst.Constraints[owner]) {
		reason.Cause = plan.ForWish
	}
	return reason, true
}

func isWish(c constraint.Constraint) bool {
	_, soft := c.(constraint.SoftRule)
	return soft
}

func (r *reasoner) ofSwitch(a *plan.Action) (plan.Reason, bool) {
	if owner, demanded := r.p.Causes.Switches.Get(a.Node); demanded {
		return r.owned(owner)
	}
	if a.Kind == plan.BootNode {
		for stay := range r.t.StaysOn(a.Node) {
			return forAction(stay.Arrival)
		}
	}
	task := r.task(actor{-1, a.Node})
	if task == nil {
		return plan.Reason{}, false
	}
	return r.whatIf(eval.Flip(r.placement.Idle(task.Node)), spec.NoNode)
}

func (r *reasoner) ofResize(vm model.VM, resource string) (plan.Reason, bool) {
	for _, d := range r.p.Dimensions {
		if owner, resized := d.Causes.Resizes.Get(vm); resized && d.Name == resource {
			return r.owned(owner)
		}
	}
	return plan.Reason{}, false
}

// ofMove finds why a VM cannot remain where a move takes it from.
func (r *reasoner) ofMove(move plan.Move) (plan.Reason, bool) {
	if span, switched := r.t.Power(move.From); switched && !r.t.Online(move.From) {
		if owner, demanded := r.p.Causes.Switches.Get(move.From); demanded {
			return r.owned(owner)
		}
		return forAction(span.First)
	}
	for _, resource := range r.resources {
		reason, found := r.lackOfRoom(move, resource.Name())
		if !found {
			continue
		}
		// A VM that moves for a wish of its own frees room only by the way.
		if reason.Cause == plan.ForAction && r.hasWishes {
			if own, known := r.ofPlacement(move); known && own.Cause == plan.ForWish {
				return own, true
			}
		}
		return reason, true
	}
	return r.ofPlacement(move)
}

// ofPlacement finds what would break or cost more if a VM ended where a move takes it from.
func (r *reasoner) ofPlacement(move plan.Move) (plan.Reason, bool) {
	task := r.task(actor{move.VM, model.NoNode})
	if task == nil {
		return plan.Reason{}, false
	}
	at := r.placement.Home(task.VM)
	if task.Leg == spec.FromStop {
		at = eval.Direct(task.From, task.Way)
	}
	// Without its move, a VM would not grow either. So what only its new size breaks is no reason.
	for _, resource := range r.resources {
		if r.t.Consumption(resource.Name(), move.VM) > resource.Consumption(move.VM) {
			if reason, found := r.owned(r.meetingAt(task.VM, at)); found {
				return reason, true
			}
			return r.ofResize(move.VM, resource.Name())
		}
	}
	return r.whatIf(eval.Move(task.VM, at), at.Node)
}

// meetingAt returns a constraint about who shares a zone that v would break on a spot, or NoOwner.
func (r *reasoner) meetingAt(v spec.VM, at eval.Spot) spec.Owner {
	a := r.placement
	defer a.Rollback(0)
	a.Commit(eval.Move(v, at))
	for _, t := range a.Violated() {
		if a.IgnoresSizes(t) {
			return a.Owner(t)
		}
	}
	return spec.NoOwner
}

// lackOfRoom finds whether the node that a VM leaves needs the room that it frees.
func (r *reasoner) lackOfRoom(move plan.Move, resource string) (plan.Reason, bool) {
	level, capacity := r.t.Load(resource, move.From), r.verdict.Limit(resource, move.From)
	load, freed := level.Initial, int64(0)
	for _, change := range level.Changes() {
		if change.Action == move.Last && change.Amount < 0 {
			freed = -change.Amount
			continue
		}
		if load += change.Amount; freed > 0 && change.Amount > 0 && load > capacity {
			return forAction(change.Action)
		}
	}
	switch grows := r.t.Consumption(resource, move.VM) - freed; {
	case freed > 0 && load > capacity:
		return plan.Reason{Cause: plan.ForOverload, Subject: plan.Name(resource)}, true
	case grows > 0 && load+grows > capacity:
		return r.ofResize(move.VM, resource)
	}
	return plan.Reason{}, false
}

// task returns the last task of an actor, or nil for an action that a view has added.
func (r *reasoner) task(of actor) *spec.Task {
	if r.placement == nil {
		r.placement = eval.New(r.p, r.p.NewWays(), rand.New(rand.NewPCG(0, 0)), eval.OneVM)
		r.placement.Adopt(r.solution)
		r.placement.Keep()
		r.tasks = make(map[actor]*spec.Task, len(r.solution.Tasks))
		for i := range r.solution.Tasks {
			if t := &r.solution.Tasks[i]; t.VM == spec.NoVM {
				r.tasks[actor{-1, r.p.NodeIDs[t.Node]}] = t
			} else {
				r.tasks[actor{r.p.VMIDs[t.VM], model.NoNode}] = t
			}
		}
	}
	return r.tasks[of]
}

// whatIf finds what undoing an action would violate, or else make dearer. The change loads
// that node, unless it is NoNode.
func (r *reasoner) whatIf(undo eval.Change, node spec.Node) (reason plan.Reason, found bool) {
	a := r.placement
	before := a.Cost()
	a.Commit(undo)
	for _, t := range a.Violated() {
		owner := a.Owner(t)
		if t == eval.CapacityOf(node) {
			owner = r.limiter(node)
		}
		if next, known := r.owned(owner); known && (!found || next.Cause == plan.ForConstraint) {
			reason, found = next, true
		}
	}
	after := a.Cost()
	rank := spec.Wishes
	for rank < r.p.Objective.Last && after[rank] == before[rank] {
		rank++
	}
	if found || after[rank] <= before[rank] {
		a.Rollback(0)
		return reason, found
	}
	if reason, found = r.owned(r.payer(rank)); found {
		return reason, true
	}
	return r.forLevel(int(rank - firstRank(r.p))), true
}

// limiter returns the constraint whose limit an overloaded node passes.
func (r *reasoner) limiter(n spec.Node) spec.Owner {
	for i, room := range r.placement.Room(n) {
		if owner, limited := r.p.Dimensions[i].Causes.Limits.Get(r.p.NodeIDs[n]); limited && room < 0 {
			return owner
		}
	}
	return spec.NoOwner
}

// payer undoes the change in hand, and returns the wish that it makes dearer on a level, if any.
func (r *reasoner) payer(rank spec.Rank) spec.Owner {
	a, charges := r.placement, r.p.Derived.Charges
	var without []int64
	for i := 0; i < len(charges) && charges[i].Rank == rank; i++ { // those of wishes come first
		without = append(without, a.Quantity(charges[i].Quantity))
	}
	a.Rollback(0)
	for i, value := range without {
		if value > a.Quantity(charges[i].Quantity) {
			return charges[i].Owner
		}
	}
	return spec.NoOwner
}

func (r *reasoner) forLevel(level int) plan.Reason {
	if r.levels == nil {
		for _, l := range r.verdict.Levels() {
			r.levels = append(r.levels, plan.Name(cmp.Or(l.Name, "cost")))
		}
	}
	reason := plan.Reason{Cause: plan.ForObjective, Index: level}
	if level < len(r.levels) {
		reason.Subject = r.levels[level]
	}
	return reason
}

// byJudging takes the action out of the plan, and has the checks say what breaks. Where
// that is too much work or names nothing, the reason is an action that waits for it.
func (r *reasoner) byJudging(action int) plan.Reason {
	r.judgeable -= len(r.p.VMs) + len(r.inst.Constraints) + len(r.plan.Actions)
	if r.judgeable >= 0 {
		verdict, err := constraint.Judge(r.inst, r.without(action))
		if violation, ok := errors.AsType[*constraint.Violation](err); ok && violation.Constraint >= 0 {
			reason, _ := r.owned(spec.Owner(violation.Constraint))
			return reason
		}
		if err == nil {
			return r.dearer(verdict)
		}
	}
	for later, awaited := range r.plan.Dependencies {
		if slices.Contains(awaited, action) {
			reason, _ := forAction(later)
			return reason
		}
	}
	return plan.Reason{Cause: plan.ForObjective, Index: len(r.verdict.Cost) - 1, Text: needless}
}

const needless = "the search did not find a plan without it"

// without returns the plan less an action, and the other steps of its re-instantiation.
func (r *reasoner) without(action int) *plan.Plan {
	omitted := []int{action}
	vm, onVM := r.t.Subject(action)
	if moves := r.t.Moves(vm); onVM && len(moves) == 1 && moves[0].Forge != plan.NoAction {
		omitted = []int{moves[0].Forge, moves[0].First, moves[0].Last}
	}
	rest := &plan.Plan{Origin: r.plan.Origin}
	for i, a := range r.plan.Actions {
		if !slices.Contains(omitted, i) {
			rest.Actions = append(rest.Actions, a)
		}
	}
	return rest
}

// dearer names what costs more in a valid plan that lacks an action.
func (r *reasoner) dearer(without *constraint.Verdict) plan.Reason {
	for _, i := range without.Broken {
		if wish, ok := r.inst.Constraints[i].(constraint.SoftRule); ok && wish.Degree(without.Timeline) > wish.Degree(r.t) {
			reason, _ := r.owned(spec.Owner(i))
			return reason
		}
	}
	for level, cost := range without.Cost {
		if cost > r.verdict.Cost[level] {
			return r.forLevel(level)
		}
	}
	return plan.Reason{Cause: plan.ForObjective, Index: len(r.verdict.Cost) - 1, Text: needless}
}
