package restart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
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
	// Rules describes the foreign rules that the proof needs.
	Rules []string
}

// refute looks for a proof that takes no search. Every VM of the loss is lifted.
func (s *Search) refute(stranded []vm, proof *Proof) bool {
	for _, v := range stranded {
		if s.firstHost(v, false) == placement.Nowhere {
			*proof = Proof{Argument: Alone, VMs: []vm{v}}
			return true
		}
	}
	for k := range s.Resources {
		r := (s.scarcest + k) % len(s.Resources)
		vms := slices.Clone(s.vms)
		slices.SortStableFunc(vms, func(a, b vm) int { return cmp.Compare(s.Size(b)[r], s.Size(a)[r]) })
		for i, v := range vms {
			lastOfSize := i+1 == len(vms) || s.Size(vms[i+1])[r] < s.Size(v)[r]
			if lastOfSize && s.Size(v)[r] > 0 && s.count(vms[:i+1], r, proof) {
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
	for _, n := range nodes {
		if room := s.Free(n)[r]; room >= slot && s.admitsAny(vms, n) {
			free, slots = free+room, slots+room/slot
		}
		if free >= need && slots >= slotsNeeded {
			return false
		}
	}
	*proof = Proof{Argument: Total, VMs: vms, Resource: r, Need: need, Have: free}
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

// Amount writes a quantity of a resource.
type Amount func(resource string, amount int64) string

// PlainAmount is the Amount that knows no units: "8 of mem".
func PlainAmount(resource string, amount int64) string { return fmt.Sprint(amount, " of ", resource) }

// Explain puts a proof about a domain in words.
func (s *Search) Explain(domain []node, proof Proof, amount Amount) string {
	s.lose(domain)
	defer s.regain()
	return s.explain(proof, amount)
}

func (s *Search) explain(proof Proof, amount Amount) string {
	vms := constraint.ListVMs(s.Origin, s.IDsOf(proof.VMs))
	switch proof.Argument {
	case Alone:
		return s.explainAlone(proof.VMs[0], amount)
	case Total:
		resource := s.Resources[proof.Resource]
		return fmt.Sprintf("%s need %s, and the nodes that could take one have %s free",
			vms, amount(resource, proof.Need), amount(resource, proof.Have))
	case Slots:
		return fmt.Sprintf("%s need %d times %s in one piece, and the nodes that could take one have that %d times",
			vms, proof.Need, amount(s.Resources[proof.Resource], proof.Size), proof.Have)
	default:
		text, rules := "every way to place "+vms+" runs out of room", s.rulesAgainst(proof.VMs, proof.Rules)
		if len(rules) > 0 {
			text += " or breaks " + strings.Join(rules, " or ")
		}
		return text
	}
}

func (s *Search) explainAlone(v vm, amount Amount) string {
	name := s.Origin.VMName(s.VMIDs[v])
	nodes := slices.Collect(s.OpenNodes())
	if len(nodes) == 0 {
		return "no other node takes VMs, so none takes " + name
	}
	var needs []string
	for r, size := range s.Size(v) {
		roomiest := slices.MaxFunc(nodes, func(a, b node) int { return cmp.Compare(s.Free(a)[r], s.Free(b)[r]) })
		if free := s.Free(roomiest)[r]; free < size {
			return fmt.Sprintf("%s needs %s, and the most that a node has free is %s, on %s",
				name, amount(s.Resources[r], size), amount(s.Resources[r], max(0, free)), s.Origin.NodeName(s.NodeIDs[roomiest]))
		}
		if size > 0 {
			needs = append(needs, amount(s.Resources[r], size))
		}
	}
	if rules := s.objectors(v, nil); len(rules) > 0 {
		return fmt.Sprintf("%s is kept off each node that has room for it by %s", name, strings.Join(rules, " or "))
	}
	return fmt.Sprintf("%s needs %s, and no node has room for all of that", name, strings.Join(needs, " and "))
}

// objectors appends the rules that keep a VM off nodes that have room for it, up to a few.
func (s *Search) objectors(v vm, rules []string) []string {
	const enough = 4
	for _, n := range s.candidates(v) {
		if len(rules) >= enough || !s.Online(n) || !placement.Holds(s.Free(n), s.Size(v)) {
			continue
		}
		if rule := s.Objector(v, n); rule != nil && !slices.Contains(rules, rule.Describe(s.Origin)) {
			rules = append(rules, rule.Describe(s.Origin))
		}
	}
	return rules
}

// rulesAgainst appends the rules that VMs meet as they are placed one after the other.
func (s *Search) rulesAgainst(vms []vm, rules []string) []string {
	for _, v := range vms {
		rules = s.objectors(v, rules)
		s.fit([]vm{v}, false)
	}
	return rules
}
