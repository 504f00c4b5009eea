package problem

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Instant is the start or the end of a transition. A term about it binds only if
// the transition happens, which that of the zero Instant never does.
type Instant struct {
	instant  spec.Instant
	possible bool
}

// Origin is the start of the plan.
func Origin() Instant { return Instant{spec.Instant{Actor: spec.Origin()}, true} }

// Order has later come at least gap seconds after earlier. The gap may be
// negative: Order(vm.End(), -60, Origin()) is a deadline of one minute.
func (p *Problem) Order(earlier Instant, gap int, later Instant) {
	gap = clamp(gap, plan.MaxTime+1)
	if term := p.term("order"); earlier.possible && later.possible {
		p.out.Orders = append(p.out.Orders, spec.Order{Term: term, Earlier: earlier.instant, Later: later.instant, Gap: gap})
	}
}

// Sync has the instants coincide. Of a VM that stops over, the last leg counts.
func (p *Problem) Sync(instants ...Instant) {
	s := spec.Sync{Term: p.term("sync")}
	for _, i := range instants {
		if i.possible {
			s.Instants = append(s.Instants, i.instant)
		}
	}
	if len(s.Instants) > 1 {
		p.out.Syncs = append(p.out.Syncs, s)
	}
}

// Use is what a transition does to a shared quantity, if it happens. Each leg of a
// stop-over does it.
type Use struct {
	By Transition
	// Raise is added as the transition starts, and Lower is taken off as it ends.
	Raise, Lower int64
}

// Share keeps a quantity within limit at every instant, the start included.
func (p *Problem) Share(initial, limit int64, uses ...Use) { p.share(initial, limit, nil, uses) }

func (p *Problem) share(initial, limit int64, slack spec.Slack, uses []Use) {
	shared := spec.Cumulative{Term: p.term("shared quantity"), Initial: initial, Limit: clamp(limit, Unlimited), Slack: slack}
	if initial > limit {
		p.RefuteStart()
		return
	}
	// One use per actor keeps the engines simple.
	position := make(map[spec.Actor]int, len(uses))
	for _, use := range uses {
		start := use.By.Start()
		if !start.possible {
			continue
		}
		i, known := position[start.instant.Actor]
		if !known {
			i = len(shared.Uses)
			position[start.instant.Actor] = i
			shared.Uses = append(shared.Uses, spec.Use{Actor: start.instant.Actor})
		}
		shared.Uses[i].Raise += p.amount(use.Raise)
		shared.Uses[i].Lower += p.amount(use.Lower)
	}
	p.out.Cumulatives = append(p.out.Cumulatives, shared)
}

// Passage is how a migration goes.
type Passage struct {
	// Duration is in seconds. With 0, the migration lasts as long as it otherwise would.
	Duration int
	// The migration holds Amount of each of Channels from its start to its end.
	Amount   int64
	Channels []int32
	// AtSource, which may be left 0, is how many of the first Channels every
	// migration from this node holds, with this Amount, wherever it goes. On a large
	// cluster, the lower bound counts the queues at those channels only.
	AtSource int
}

// Route returns the passage of a migration, or why it cannot take place. It may
// reuse the slice of channels from call to call. It gives a duration either for
// every migration that it allows, or for none.
type Route func(vm model.VM, from, to model.Node) (Passage, error)

// Carry has migrations share channels, with the given limits, according to where
// they go. Each goroutine of the solver calls newRoute for a Route of its own.
// Under a guard, only the limits are conditional.
func (p *Problem) Carry(limits []int64, newRoute func() Route) {
	name := p.injecting()
	checked := func() spec.Route {
		defer spec.NamePanic(name)
		route := newRoute()
		return func(vm model.VM, from, to model.Node) (spec.Passage, error) {
			defer spec.NamePanic(name)
			passage, err := route(vm, from, to)
			if err == nil && !inRange(&passage, len(limits)) {
				panic(fmt.Sprintf("the passage %+v is out of range", passage))
			}
			return spec.Passage(passage), err
		}
	}
	p.out.Carriers = append(p.out.Carriers, spec.Carrier{Term: p.term("channels"), Limits: limits, NewRoute: checked})
}

// Nearby hints that a migration within one of the zones holds few channels, so
// that the search may try those first. It rules out no plan. The last call counts.
func (p *Problem) Nearby(zones Zones) { p.out.Nearby = zones.zones }

func inRange(passage *Passage, channels int) bool {
	return passage.Duration >= 0 && passage.Duration <= plan.MaxDuration && passage.Amount >= 0 &&
		!slices.ContainsFunc(passage.Channels, func(c int32) bool { return uint(c) >= uint(channels) })
}
