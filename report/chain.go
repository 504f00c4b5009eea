package report

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// A chainLink is an action of the chain that sets a plan's length.
type chainLink struct {
	Action int `json:"action"`
	// Synced tells that it is timed to switch over with the one before, and does not follow it.
	Synced bool `json:"synced,omitzero"`
}

// chain goes back from the action that ends last, each time to the one that kept it from
// starting sooner. It returns them in the order of time.
func (p *playback) chain(actions []pageAction) (links []chainLink) {
	if len(actions) == 0 {
		return nil
	}
	c := newChainer(p, actions)
	i := slices.MinFunc(c.byEnd[p.Plan.Length()], c.byStart)
	for i != plan.NoAction {
		c.taken[i] = true
		cause, synced := c.causeOf(i)
		links, i = append(links, chainLink{i, synced}), cause
	}
	slices.Reverse(links)
	return links
}

type chainer struct {
	actions []pageAction
	taken   []bool
	byEnd   map[int][]int
	// together has, for each action that ends a move, those that switch over at that instant and may be bound to.
	together map[int][]int
	// certain tells that those are known to be bound, by a Sync.
	certain bool
}

func newChainer(p *playback, actions []pageAction) *chainer {
	c := &chainer{actions: actions, taken: make([]bool, len(actions)), byEnd: map[int][]int{}, together: map[int][]int{}}
	for i, a := range actions {
		c.byEnd[a.End] = append(c.byEnd[a.End], i)
	}
	c.certain = p.Constraints != nil || p.Plan.Maintains()
	if !c.certain {
		c.bind(p, slices.Collect(p.timeline.Touched()))
	}
	for _, rule := range p.Constraints {
		if sync, ok := rule.(constraint.SyncRule); ok {
			c.bind(p, sync.VMs.Elements())
		}
	}
	return c
}

// bind groups the moves of some VMs by the instant at which they switch over.
func (c *chainer) bind(p *playback, vms []model.VM) {
	byInstant := map[int][]int{}
	for _, vm := range vms {
		moves := p.timeline.Moves(vm)
		if len(moves) == 0 {
			continue
		}
		move := moves[len(moves)-1]
		instant := move.End
		if postCopy, _ := p.before.VMAttributes().Get(vm, "postCopy").Bool(); postCopy {
			instant = move.Start
		}
		byInstant[instant] = append(byInstant[instant], p.played[move.First])
	}
	for _, group := range byInstant {
		for _, i := range group {
			c.together[i] = group
		}
	}
}

// causeOf returns the action that best explains why one starts no sooner, or plan.NoAction.
func (c *chainer) causeOf(i int) (cause int, synced bool) {
	a := &c.actions[i]
	if cause = c.awaited(i); cause != plan.NoAction || a.Start == 0 {
		return cause, false
	}
	// A partner explains the time only if it could not start sooner itself.
	partner := c.earliest(c.together[i], func(j int) bool { return c.actions[j].Start == 0 || c.awaited(j) != plan.NoAction })
	// A limit that the dependencies do not show, such as that on a node's migrations, is most likely shared.
	neighbour := c.earliest(c.byEnd[a.Start], func(j int) bool {
		return slices.ContainsFunc(c.actions[j].Nodes, func(n int) bool { return slices.Contains(a.Nodes, n) })
	})
	switch {
	case partner != plan.NoAction && (c.certain || neighbour == plan.NoAction):
		return partner, true
	case neighbour != plan.NoAction:
		return neighbour, false
	}
	return c.earliest(c.byEnd[a.Start], func(int) bool { return true }), false
}

// awaited returns an action that one waits for, and that ends just as it starts.
func (c *chainer) awaited(i int) int {
	return c.earliest(c.actions[i].Waits, func(j int) bool { return c.actions[j].End == c.actions[i].Start })
}

// earliest returns the first to start of the candidates that suit and are not on the chain yet.
func (c *chainer) earliest(candidates []int, suits func(int) bool) int {
	best := plan.NoAction
	for _, j := range candidates {
		if !c.taken[j] && suits(j) && (best == plan.NoAction || c.byStart(j, best) < 0) {
			best = j
		}
	}
	return best
}

func (c *chainer) byStart(i, j int) int { return cmp.Compare(c.actions[i].Start, c.actions[j].Start) }
