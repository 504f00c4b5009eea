// Package restart finds where the VMs of failed nodes can start again, proves that
// they cannot, or finds the moves after which they can.
package restart

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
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

// Search answers for one placement, which it changes only during a call.
type Search struct {
	*placement.Placement
	// scarcest is the resource with the least share free, or -1 if there is no resource.
	scarcest int
	// weights make sizes comparable: they are shares of what is free.
	weights placement.Scale
	// open lists the open nodes, the roomiest first. Room has what each has of the scarcest resource.
	open []node
	room []int64
	tied []bool

	// These describe the loss in hand.
	lost        []node
	vms, others []vm
	homes       []node // of vms and then others, as they were lifted
	lifted      []vm
	wasOnline   []bool
}

// NewSearch returns one for a placement. After any change to that, call Refresh.
func NewSearch(p *placement.Placement) *Search {
	s := &Search{Placement: p, tied: make([]bool, len(p.VMIDs)), weights: make(placement.Scale, len(p.Resources))}
	for v, id := range p.VMIDs {
		local, stated := p.Origin.VMAttributes().Get(id, LocalAttribute).Bool()
		s.tied[v] = local || !stated && p.Pinned(vm(v))
	}
	s.Refresh()
	return s
}

// Refresh takes note of the room that nodes have now.
func (s *Search) Refresh() {
	s.open, s.room, s.scarcest = slices.AppendSeq(s.open[:0], s.OpenNodes()), s.room[:0], -1
	least := math.Inf(1)
	for r := range s.Resources {
		var free, capacity int64
		for _, n := range s.open {
			free, capacity = free+max(0, s.Free(n)[r]), capacity+s.Capacity(n)[r]
		}
		s.weights[r] = 1 / float64(1+free)
		if share := float64(1+free) / float64(1+capacity); share < least {
			s.scarcest, least = r, share
		}
	}
	slices.SortFunc(s.open, func(a, b node) int {
		if order := cmp.Compare(s.key(s.Free(b)), s.key(s.Free(a))); order != 0 {
			return order
		}
		return cmp.Or(slices.Compare(s.Free(b), s.Free(a)), cmp.Compare(a, b))
	})
	for _, n := range s.open {
		s.room = append(s.room, s.key(s.Free(n)))
	}
}

func (s *Search) key(amounts []int64) int64 {
	if s.scarcest < 0 {
		return 0
	}
	return amounts[s.scarcest]
}

// candidates returns the open nodes that had enough of the scarcest resource for a VM, before the loss.
func (s *Search) candidates(v vm) []node {
	count, _ := slices.BinarySearchFunc(s.room, s.key(s.Size(v)), func(room, size int64) int {
		if room >= size {
			return -1
		}
		return 1
	})
	return s.open[:count]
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
	slices.SortFunc(s.vms, s.LargestFirst(s.weights))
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
			others := slices.DeleteFunc(slices.Clone(order), func(v vm) bool { return slices.Contains(stranded, v) })
			order = slices.Concat(stranded, others)
		}
	}
	s.exhaust(&backtracking{order: s.vms, effort: effort}, &o)
	return o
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
	for _, v := range vms {
		host := s.firstHost(v, tightest)
		if host == placement.Nowhere {
			stranded = append(stranded, v)
		} else {
			s.Put(v, host)
		}
	}
	return stranded
}

func (s *Search) firstHost(v vm, tightest bool) node {
	nodes := s.candidates(v)
	for i, n := range nodes {
		if tightest {
			n = nodes[len(nodes)-1-i]
		}
		if s.Admits(v, n) {
			return n
		}
	}
	return placement.Nowhere
}

// Survived returns those of the domains whose loss is.
func (s *Search) Survived(domains []model.NodeSet) (survived [][]placement.Node) {
	for _, set := range domains {
		if domain := s.NodesOf(set.Elements()); s.Lose(domain, Thorough).Verdict == Survived {
			survived = append(survived, domain)
		}
	}
	return survived
}

// PlainlySurvives reports whether the loss of a node is survived with room to spare. It is
// several times faster than Lose, which must decide if it says no.
func (s *Search) PlainlySurvives(n node) bool { return s.Disperses(n, s.open) }

// Tied reports whether a VM dies with its node.
func (s *Search) Tied(v vm) bool { return s.tied[v] }
