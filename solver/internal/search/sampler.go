package search

import (
	"math/rand/v2"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A sampler draws exchanges, millions a second. So it cuts each random number into several.
type sampler struct {
	s      *Search
	random *rand.PCG
	mix
	// lots has each VM that can move, the large ones more often: they decide the most.
	lots []spec.VM
	// overloaded lists the nodes that were so when it was last noted.
	overloaded []spec.Node
	// online, unless nil, are the only nodes to draw.
	online []spec.Node

	// These choose among the lists of nodes that attract a VM.
	attracting []spec.Node
	lists      int
	choose     func([]spec.Node)
}

// A mix says how often, of 256 times, a sampler draws each sort of thing.
type mix struct {
	overloadedGuest, attracted, home, swap uint64
	// draws is the most exchanges for one VM in a row.
	draws int
}

func newSampler(s *Search, random *rand.PCG) sampler {
	x := sampler{s: s, random: random, mix: annealingMix()}
	for i := range s.p.VMs {
		if v := spec.VM(i); s.a.Movable(v) {
			for range 1 + int(min(lotsPerBulk*s.bulk(v), mostLots)) {
				x.lots = append(x.lots, v)
			}
		}
	}
	return x
}

// below returns a number below n, from the low 32 of some random bits.
func below(bits uint64, n int) int { return int(uint64(uint32(bits)) * uint64(n) >> 32) }

func (x *sampler) noteOverloads() {
	x.overloaded = x.overloaded[:0]
	for _, t := range x.s.a.Violated() {
		if n := x.s.a.ViolatedNode(t); n != spec.NoNode {
			x.overloaded = append(x.overloaded, n)
		}
	}
}

// drawVM returns any that can move or, now and then, a guest of an overloaded node.
func (x *sampler) drawVM() spec.VM {
	bits := x.random.Uint64()
	if len(x.overloaded) > 0 && bits&255 < x.overloadedGuest {
		if guests := x.s.a.Guests(x.overloaded[below(bits, len(x.overloaded))]); len(guests) > 0 {
			return guests[below(bits>>32, len(guests))]
		}
	}
	return x.lots[below(bits>>32, len(x.lots))]
}

// drawTargets returns the nodes to try for v: mostly some to which its costs draw it, if there are any.
func (x *sampler) drawTargets(v spec.VM) []spec.Node {
	x.attracting, x.lists = x.s.p.Candidates(v), 0
	if x.online != nil && len(x.online) < len(x.attracting) && len(x.online) > 0 {
		x.attracting = x.online
	}
	if x.choose == nil {
		x.choose = x.chooseAttracting // made once, since it would escape each time
	}
	if x.random.Uint64()&255 < x.attracted {
		x.s.a.AttractByCost(v, x.choose)
	}
	return x.attracting
}

func (x *sampler) chooseAttracting(nodes []spec.Node) {
	x.lists++
	if len(nodes) > 0 && below(x.random.Uint64(), x.lists) == 0 {
		x.attracting = nodes
	}
}

// drawExchange returns one that takes v home or to one of the nodes, and random bits to spare.
func (x *sampler) drawExchange(v spec.VM, nodes []spec.Node) (e eval.Exchange, spare uint64) {
	first, second := x.random.Uint64(), x.random.Uint64()
	e = eval.Exchange{VM: v, To: nodes[below(first>>32, len(nodes))], Guest: spec.NoVM}
	if second&255 < x.home && x.lists == 0 && x.s.a.Moves(v) && x.s.p.VMs[v].Keeps() {
		e.To = x.s.p.VMs[v].Source
	}
	if guests := x.s.a.Guests(e.To); second>>8&255 < x.swap && len(guests) > 0 {
		e.Guest = guests[below(first, len(guests))]
	}
	return e, second >> 16
}
