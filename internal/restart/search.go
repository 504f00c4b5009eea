// Package restart finds where the VMs of failed nodes can start again, proves that
// they cannot, or finds the moves after which they can.
package restart

import (
	"context"
	"math"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
)

type (
	vm   = placement.VM
	node = placement.Node
)

// LocalAttribute says whether a VM dies with its node. Without it, a pinned one does.
const LocalAttribute = "local"

// Verdict is whether the VMs of a domain can restart.
type Verdict uint8

// The verdicts.
const (
	Undecided Verdict = iota
	Survived
	Fatal
)

// Outcome is what the loss of a domain would lead to.
type Outcome struct {
	Verdict Verdict
	// VMs are those that need a host. Hosts has that of each in the best attempt, or Nowhere.
	VMs   []vm
	Hosts []node
	// Tied are those that die with their node.
	Tied []vm
	// Proof is set if the loss is fatal.
	Proof Proof
}

// Stranded returns the VMs that have no host.
func (o *Outcome) Stranded() (vms []placement.VM) {
	for i, host := range o.Hosts {
		if host == placement.Nowhere {
			vms = append(vms, o.VMs[i])
		}
	}
	return vms
}

// Effort is how many pairs of a VM and a node an exhaustive search may try for one domain.
type Effort int

// Quick serves a search that asks about thousands of placements. What it decides, Thorough decides alike.
const (
	Quick    Effort = 1 << 13
	Thorough Effort = 1 << 20
)

// reorderings is how many times the VMs that were stranded are tried again, first.
const reorderings = 2

// Search answers for one placement, which it changes only during a call. Once its context
// has ended, it soon gives any question up as undecided.
type Search struct {
	*placement.Placement
	ranking
	ctx  context.Context
	tied []bool

	// These describe the loss in hand.
	lost        []node
	vms, others []vm
	homes       []node // of vms and then others, as they were lifted
	lifted      []vm
	wasOnline   []bool
}

// NewSearch returns one for a placement. After any change to that, call Refresh.
func NewSearch(ctx context.Context, p *placement.Placement) *Search {
	s := &Search{Placement: p, ctx: ctx, tied: make([]bool, len(p.VMIDs))}
	s.weights, s.ranked = make(placement.Scale, len(p.Resources)), make([]int64, len(p.NodeIDs)*len(p.Resources))
	for v, id := range p.VMIDs {
		local, stated := p.Origin.VMAttributes().Get(id, LocalAttribute).Bool()
		s.tied[v] = local || !stated && p.Pinned(vm(v))
	}
	s.Refresh()
	return s
}

func (s *Search) clone() *Search {
	return &Search{Placement: s.Clone(), ranking: s.ranking.clone(), ctx: s.ctx, tied: s.tied}
}

// lose switches the nodes off, and lifts their VMs. Those that can restart are s.vms, the largest first.
func (s *Search) lose(domain []node) {
	s.lost, s.lifted, s.homes, s.wasOnline = domain, s.lifted[:0], s.homes[:0], s.wasOnline[:0]
	s.vms, s.others = s.vms[:0], s.others[:0]
	for _, n := range domain {
		s.lifted, s.wasOnline = append(s.lifted, s.Guests(n)...), append(s.wasOnline, s.Online(n))
		s.SetOnline(n, false)
	}
	for _, v := range s.lifted {
		s.homes = append(s.homes, s.Lift(v))
		if s.tied[v] {
			s.others = append(s.others, v)
		} else {
			s.vms = append(s.vms, v)
		}
	}
	s.SortLargestFirst(s.vms, s.weights)
}

// regain undoes lose, and any restart since.
func (s *Search) regain() {
	s.LiftAll(s.vms)
	for i, v := range s.lifted {
		s.Put(v, s.homes[i])
	}
	for i, n := range s.lost {
		s.SetOnline(n, s.wasOnline[i])
	}
}

// Lose tells what the loss of some nodes would lead to, under the rules that the placement knows.
func (s *Search) Lose(domain []node, effort Effort) Outcome {
	s.lose(domain)
	defer s.regain()
	o := Outcome{VMs: slices.Clone(s.vms), Hosts: make([]node, len(s.vms)), Tied: slices.Clone(s.others)}
	order, left := s.vms, math.Inf(1)
	for attempt := range 2 * (1 + reorderings) {
		stranded := s.fit(order, attempt%2 == 1)
		if bulk := s.bulkOf(stranded); bulk < left || len(stranded) == 0 {
			left = bulk
			s.note(&o)
		}
		if len(stranded) == 0 {
			o.Verdict = Survived
			return o
		}
		s.LiftAll(s.vms)
		if attempt == 0 && s.refute(stranded, &o.Proof) {
			o.Verdict = Fatal
			return o
		}
		if attempt%2 == 1 {
			order = putFirst(stranded, order)
		}
	}
	s.exhaust(&backtracking{order: s.vms, effort: effort}, &o)
	return o
}

// putFirst returns a copy of all the VMs that starts with some, which are in the same order.
func putFirst(some, all []vm) []vm {
	order := append(make([]vm, 0, len(all)), some...)
	for _, v := range all {
		if len(some) > 0 && v == some[0] {
			some = some[1:]
		} else {
			order = append(order, v)
		}
	}
	return order
}

func (s *Search) bulkOf(vms []vm) (sum float64) {
	for _, v := range vms {
		sum += s.weights.Of(s.Size(v))
	}
	return sum
}

func (s *Search) note(o *Outcome) {
	for i, v := range o.VMs {
		o.Hosts[i] = s.Host(v)
	}
}

// fit puts each VM on the first node that admits it, from the roomiest on or from the tightest.
func (s *Search) fit(vms []vm, tightest bool) (stranded []vm) {
	var nodes []node
	for i, v := range vms {
		if s.ctx.Err() != nil {
			return append(stranded, vms[i:]...)
		}
		if i == 0 || !slices.Equal(s.Size(v), s.Size(vms[i-1])) { // or else the nodes that were too full still are
			nodes = s.candidates(v)
		}
		nodes = s.fromFirstWithRoom(v, nodes, tightest)
		if host := s.firstHost(v, nodes, tightest); host != placement.Nowhere {
			s.Put(v, host)
		} else {
			stranded = append(stranded, v)
		}
	}
	return stranded
}

func (s *Search) fromFirstWithRoom(v vm, nodes []node, backward bool) []node {
	for i := range s.WithRoom(v, nodes, backward) {
		if backward {
			return nodes[:i+1]
		}
		return nodes[i:]
	}
	return nil
}

func (s *Search) firstHost(v vm, nodes []node, backward bool) node {
	for _, n := range s.WithRoom(v, nodes, backward) {
		if s.Admits(v, n) {
			return n
		}
	}
	return placement.Nowhere
}

// PlainlySurvives reports whether the loss of a node is survived with room to spare. It is
// several times faster than Lose, which must decide if it says no.
func (s *Search) PlainlySurvives(n node) bool { return s.Disperses(n, s.open) }

// Tied reports whether a VM dies with its node.
func (s *Search) Tied(v vm) bool { return s.tied[v] }
