package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// obstacle is one thing that keeps a VM from one node.
type obstacle struct {
	// what is a format, with a %s for the nodes that have the obstacle.
	what, remedy string
	// effort ranks remedies: more time, then a cordon, then the share of a node that must be freed, then a rule.
	effort float64
}

const (
	timeEffort   = -1
	cordonEffort = 0
	ruleEffort   = 2
	otherEffort  = 3
)

// unexplained stands for a deadlock, a limit on time, or a search that ended too soon.
var unexplained = obstacle{what: "no way was found to %s within the time and the limits"}

const moreTime = "allow the plan more time"

// obstacleAt returns the first thing that keeps a VM from a node, and whether it is
// the only one. It does not look into that if the remedy would take the given effort.
func (q *inquiry) obstacleAt(vm model.VM, n model.Node, rules []int, enough float64) (first obstacle, alone bool) {
	found := q.plainObstacles(vm, n)
	if len(found) > 1 || len(found) == 1 && (found[0].effort >= enough || found[0].remedy == "") {
		return found[0], false
	}
	if len(rules) > 0 && (q.trials <= 0 || q.ctx.Err() != nil) {
		return append(found, unexplained)[0], false
	}
	broken := q.brokenBy(vm, n, rules)
	if len(rules) > 0 && q.ctx.Err() != nil { // so that a rule may only seem broken
		return append(found, unexplained)[0], false
	}
	for _, s := range broken {
		text := s.String()
		found = append(found, obstacle{strings.ReplaceAll(text, "%", "%%") + " bars %s", "relax " + text, ruleEffort})
	}
	switch {
	case found != nil:
		return found[0], len(found) == 1
	case q.MaxEnd > 0: // the move could follow the plan
		return obstacle{unexplained.what, moreTime, timeEffort}, true
	}
	return unexplained, false
}

// plainObstacles are those of the node's state and size, and of the way to it.
func (q *inquiry) plainObstacles(vm model.VM, n model.Node) (found []obstacle) {
	node := q.node(n)
	closed := "nothing arrives on %s (" + node.State.String() + ")"
	switch node.State {
	case Up, Standby:
	case Cordoned, Maintenance:
		found = append(found, obstacle{closed, "set the state of " + node.Name + " to up", cordonEffort})
	default:
		return []obstacle{{what: closed}}
	}
	if cores := q.vm(vm).Size.CPU; q.cluster.instance == nil && cores > node.Capacity.CPU {
		return append(found, obstacle{what: fmt.Sprintf("there are fewer than %d cores on %%s", cores)})
	}
	if o, blocked := q.networkObstacle(vm, n); blocked {
		found = append(found, o)
	}
	for _, r := range q.resources {
		name := r.Name()
		needs, holds := r.Consumption(vm), q.end.Capacity(name, n)
		short := q.end.Load(name, n).Final() + needs - holds
		if short <= 0 {
			continue
		}
		o := obstacle{what: "there is too little " + strings.ReplaceAll(name, "%", "%%") + " on %s"}
		if needs <= holds && short <= q.start.Load(name, n).Final() { // what the plan brings there is not there to free
			o.remedy, o.effort = "free "+q.amount(name, short)+" on "+node.Name, float64(short)/float64(max(holds, 1))
		} else {
			o.remedy, o.effort = "add "+q.amount(name, short)+" to "+node.Name, otherEffort-1/float64(1+short)
		}
		found = append(found, o)
	}
	if found == nil && q.startsOverloaded(n) {
		return []obstacle{{"nothing arrives on %s (overloaded at the start)", "plan again once the overload of " + node.Name + " has ended", timeEffort}}
	}
	return found
}

func (q *inquiry) networkObstacle(vm model.VM, n model.Node) (_ obstacle, blocked bool) {
	host, runs := q.end.Host(vm)
	if q.router == nil || !runs {
		return obstacle{}, false
	}
	_, bandwidth, routed := q.router.Route(host, n, nil)
	memory, err := view.MemoryOf(q.Model, vm)
	switch _, converges := memory.TransferTime(bandwidth); {
	case !routed:
		return obstacle{"the network has no route to %s", "connect its node to " + q.node(n).Name, otherEffort}, true
	case err != nil && bandwidth != view.Unlimited:
		return obstacle{"it has no attribute memUsed, which a migration over the network to %s needs", "give it that attribute", cordonEffort}, true
	case !converges:
		return obstacle{"it dirties its memory faster than the network copies it to %s", "widen the route to " + q.node(n).Name, otherEffort}, true
	}
	return obstacle{}, false
}

// brokenBy plays one move, and returns the rules that it breaks.
func (q *inquiry) brokenBy(vm model.VM, n model.Node, rules []int) (broken []source) {
	if len(rules) == 0 {
		return nil
	}
	q.trials--
	m := q.after.Model
	actions := []plan.Action{{Kind: plan.BootVM, VM: vm, Node: n, Start: 1, End: 2}}
	if m.State(vm) == model.Running {
		actions[0] = plan.Action{Kind: plan.MigrateVM, VM: vm, From: m.Host(vm), To: n, Start: 1, End: 2}
	}
	if !m.Online(n) {
		actions = append(actions, plan.Action{Kind: plan.BootNode, Node: n, End: 1})
	}
	t, err := q.after.Timeline(&plan.Plan{Origin: m, Actions: actions})
	if err != nil {
		return nil
	}
	t.Rules = asRules(q.Constraints)
	for _, i := range rules {
		if isFailover(q.Constraints[i]) {
			q.trials -= failoverTrials
		}
		if failover.Check(q.ctx, q.Constraints[i], t) != nil && !slices.Contains(broken, q.sources[i]) {
			broken = append(broken, q.sources[i])
		}
	}
	return broken
}
