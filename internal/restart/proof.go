package restart

import (
	"cmp"
	"slices"

	"github.com/reseat-go/reseat/internal/placement"
)

// Argument is a way to prove that VMs cannot restart.
type Argument uint8

// The arguments.
const (
	// Alone: one VM has no host, whatever the others do.
	Alone Argument = iota
	// Total: the VMs need more of a resource than the nodes that could take one have free.
	Total
	// Slots: they need more multiples of the smallest one's size than those nodes have.
	Slots
	// EveryWay: each way to place them was tried.
	EveryWay
)

// Proof shows that some VMs of a domain cannot all restart.
type Proof struct {
	Argument Argument
	VMs      []vm
	// For Total and Slots, the VMs need Need of a resource, and there is Have. A slot is of Size.
	Resource         int
	Need, Have, Size int64
	// Rules has the indexes of the foreign rules and the limits that the proof needs.
	Rules []int
}

// refute looks for a proof that takes no search. Every VM of the loss is lifted.
func (s *Search) refute(stranded []vm, proof *Proof) bool {
	for _, v := range stranded {
		if s.ctx.Err() != nil {
			return false
		}
		if s.firstHost(v, s.candidates(v), false) == placement.Nowhere {
			*proof = Proof{Argument: Alone, VMs: []vm{v}}
			return true
		}
	}
	return s.countEachSize(s.vms, proof) || len(stranded) > 0 && s.countEachSize(s.confinedLike(stranded[0]), proof)
}

// confinedLike returns the VMs that the rules keep off each node that they keep one off, or nil if that is all of them.
func (s *Search) confinedLike(v vm) []vm {
	if s.Plain(v) {
		return nil
	}
	bars := func(u vm, n node) bool { _, objects := s.Objector(u, n); return objects }
	barred := slices.DeleteFunc(slices.Clone(s.open), func(n node) bool { return !s.Online(n) || !bars(v, n) })
	confined := slices.DeleteFunc(slices.Clone(s.vms), func(u vm) bool {
		return slices.ContainsFunc(barred, func(n node) bool { return !bars(u, n) })
	})
	if len(confined) == len(s.vms) {
		return nil
	}
	return confined
}

// countEachSize counts, for each resource and each size, those of some VMs that are at least as large.
func (s *Search) countEachSize(some []vm, proof *Proof) bool {
	for k := range s.Resources {
		r := (s.scarcest + k) % len(s.Resources)
		vms := slices.Clone(some)
		slices.SortStableFunc(vms, func(a, b vm) int { return cmp.Compare(s.Size(b)[r], s.Size(a)[r]) })
		for i, v := range vms {
			lastOfSize := i+1 == len(vms) || s.Size(vms[i+1])[r] < s.Size(v)[r]
			if lastOfSize && s.Size(v)[r] > 0 && s.ctx.Err() == nil && s.count(vms[:i+1], r, proof) {
				return true
			}
		}
	}
	return false
}

// count compares what some VMs need of a resource with what they can use. The last is the smallest.
func (s *Search) count(vms []vm, r int, proof *Proof) bool {
	smallest := vms[len(vms)-1]
	slot, nodes := s.Size(smallest)[r], s.open
	if r == s.scarcest {
		nodes = s.candidates(smallest)
	}
	var need, slotsNeeded, free, slots int64
	for _, v := range vms {
		need, slotsNeeded = need+s.Size(v)[r], slotsNeeded+s.Size(v)[r]/slot
	}
	counted := map[int]int64{} // by rule, the room on the nodes that it limits
	var limits []int
	for _, n := range nodes {
		room := s.Free(n)[r]
		if room < slot || !s.admitsAny(vms, n) {
			continue
		}
		slots += room / slot
		if headroom, rule, limited := s.Headroom(n, r); limited {
			if left := headroom - counted[rule]; left < room {
				room, limits = left, append(limits, rule)
			}
			counted[rule] += room
		}
		free += room
		if free >= need && slots >= slotsNeeded {
			return false
		}
	}
	*proof = Proof{Argument: Total, VMs: vms, Resource: r, Need: need, Have: free, Rules: limits}
	if free >= need {
		*proof = Proof{Argument: Slots, VMs: vms, Resource: r, Need: slotsNeeded, Have: slots, Size: slot}
	}
	return true
}

func (s *Search) admitsAny(vms []vm, n node) bool {
	for _, v := range slices.Backward(vms) {
		if s.Admits(v, n) {
			return true
		}
	}
	return false
}
