package placement

import (
	"math"
	"slices"
)

// Scale makes amounts of several resources one number. It has a weight for each.
type Scale []float64

// Of returns the weighted sum of some amounts.
func (s Scale) Of(amounts []int64) (sum float64) {
	for r, amount := range amounts {
		sum += float64(float64(amount) * s[r]) // the conversion forbids fusing, which some processors would do
	}
	return sum
}

// Pressure returns the scale on which a resource counts by how full the online nodes
// are of it, to the fourth power, so that the one that runs out first all but decides.
func (p *Placement) Pressure() Scale {
	scale := make(Scale, len(p.Resources))
	for r := range scale {
		var capacity, free int64
		for n := range Node(len(p.NodeIDs)) {
			if p.online[n] {
				capacity, free = capacity+p.Capacity(n)[r], free+p.Free(n)[r]
			}
		}
		if capacity > 0 {
			full := float64(1+capacity-free) / float64(capacity)
			scale[r] = full * full * full * full / float64(capacity)
		}
	}
	return scale
}

// SortLargestFirst sorts VMs by their size on a scale, and then by index.
func (p *Placement) SortLargestFirst(vms []VM, scale Scale) {
	// Plain numbers sort fastest. The bits of a positive float are in its order.
	p.sortKeys = p.sortKeys[:0]
	for _, v := range vms {
		p.sortKeys = append(p.sortKeys, uint64(^math.Float32bits(float32(scale.Of(p.Size(v)))))<<32|uint64(v))
	}
	slices.Sort(p.sortKeys)
	for i, key := range p.sortKeys {
		vms[i] = VM(uint32(key))
	}
}

// A Move takes a VM from one node to another.
type Move struct {
	VM       VM
	From, To Node
}

// Undo takes moves back.
func (p *Placement) Undo(moves []Move) {
	for _, m := range slices.Backward(moves) {
		p.Move(m.VM, m.From)
	}
}

// Preference says where the VMs of an evacuation should go.
type Preference interface {
	// Tiers lists the nodes for a VM. One of a later tier is taken only if none of an earlier will do.
	Tiers(v VM) [][]Node
	// Score ranks the nodes of a tier, the lowest first. None is below 0.
	Score(v VM, n Node) float64
}

// RoomMaker is a Preference that will move other VMs for one that no node takes.
type RoomMaker interface {
	// MakeRoom makes moves after which some node takes a VM that has no host, if it finds any.
	MakeRoom(v VM) []Move
}

// Evacuate moves the VMs of some offline nodes, the largest first, and no other unless the preference
// is a RoomMaker. Each move keeps the rules while the VMs after it are still where they were.
// If some VMs find no host, it changes nothing and returns them, which proves nothing.
func (p *Placement) Evacuate(nodes []Node, scale Scale, prefer func(vms []VM) Preference) (moves []Move, stranded []VM) {
	e := evacuation{Placement: p, leaving: make([]bool, len(p.NodeIDs))}
	var vms []VM
	for _, n := range nodes {
		vms, e.leaving[n] = append(vms, p.guests[n]...), true
	}
	if stuck := slices.DeleteFunc(slices.Clone(vms), p.Movable); len(stuck) > 0 {
		return nil, stuck
	}
	p.SortLargestFirst(vms, scale)
	e.preference = prefer(vms)
	for range 2 { // the second time, those that were stranded choose first
		moves, stranded = e.lodge(slices.Concat(stranded, vms))
		if len(stranded) == 0 {
			return net(moves), nil
		}
		p.Undo(moves)
	}
	return nil, stranded
}

// net joins the moves of each VM into one, or none.
func net(moves []Move) (joined []Move) {
	index := make(map[VM]int, len(moves))
	for _, m := range moves {
		if i, again := index[m.VM]; again {
			joined[i].To = m.To
		} else {
			index[m.VM], joined = len(joined), append(joined, m)
		}
	}
	return slices.DeleteFunc(joined, func(m Move) bool { return m.From == m.To })
}

// LiftAll lifts those of the VMs that have a host.
func (p *Placement) LiftAll(vms []VM) {
	for _, v := range vms {
		if p.host[v] != Nowhere {
			p.Lift(v)
		}
	}
}

type evacuation struct {
	*Placement
	leaving    []bool // by node
	preference Preference
}

// lodge moves each VM that is yet to leave to its best host, and returns those that none takes.
func (e *evacuation) lodge(vms []VM) (moves []Move, stranded []VM) {
	var homes []Node
	for _, v := range vms {
		if !e.leaving[e.host[v]] {
			continue
		}
		party := e.party(v)
		homes = homes[:0]
		for _, u := range party {
			homes = append(homes, e.Lift(u))
		}
		host := e.bestHost(party, e.Suits)
		if host == Nowhere {
			host = e.bestHost(party, e.Takes)
		}
		if maker, ok := e.preference.(RoomMaker); ok && host == Nowhere && stranded == nil {
			moves = append(moves, maker.MakeRoom(v)...)
			host = e.bestHost(party, e.Takes)
		}
		for i, u := range party {
			if host == Nowhere {
				e.Move(u, homes[i])
			} else {
				e.Move(u, host)
				moves = append(moves, Move{u, homes[i], host})
			}
		}
		if host == Nowhere {
			stranded = append(stranded, v)
		}
	}
	return moves, stranded
}

// party returns a VM, and the others that are yet to leave and belong on its node.
func (e *evacuation) party(v VM) []VM {
	party := []VM{v}
	for i := 0; i < len(party); i++ {
		for _, r := range e.gradedOf[party[i]] {
			if rule := &e.graded[r]; rule.gathers && rule.hard() {
				for _, u := range rule.members {
					if e.leaving[e.host[u]] && !slices.Contains(party, u) {
						party = append(party, u)
					}
				}
			}
		}
	}
	return party
}

func (e *evacuation) bestHost(party []VM, accepts func(VM, Node) bool) Node {
	v := party[0]
	for _, tier := range e.preference.Tiers(v) {
		best, least := Nowhere, math.Inf(1)
		for _, n := range e.WithRoom(v, tier, false) {
			if score := e.preference.Score(v, n); score < least && e.acceptsAll(party, n, accepts) {
				best, least = n, score
			}
			if least == 0 {
				break
			}
		}
		if best != Nowhere {
			return best
		}
	}
	return Nowhere
}

func (p *Placement) acceptsAll(party []VM, n Node, accepts func(VM, Node) bool) bool {
	accepted := accepts(party[0], n)
	if !accepted || len(party) == 1 {
		return accepted
	}
	p.Put(party[0], n)
	defer p.Lift(party[0])
	return p.acceptsAll(party[1:], n, accepts)
}

// Disperses reports whether each VM of a node could start on another of the hosts, which
// it takes in order, one for each. That shows, with nothing lifted, that all of them could.
// A no proves nothing: it gives up wherever one VM's choice may bear on another's.
func (p *Placement) Disperses(n Node, hosts []Node) bool {
	rules := make([]int32, 0, 64)
	for _, v := range p.guests[n] {
		for _, r := range p.gradedOf[v] {
			if slices.Contains(rules, r) {
				return false
			}
			rules = append(rules, r)
		}
		i := slices.IndexFunc(hosts, func(host Node) bool { return host != n && p.poolsAt[host] == nil && p.Admits(v, host) })
		if i < 0 {
			return false
		}
		hosts = hosts[i+1:]
	}
	return true
}
