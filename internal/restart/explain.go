package restart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/placement"
	"github.com/reseat-go/reseat/model"
)

// Wording puts the parts of a proof in the reader's terms.
type Wording struct {
	Amount func(resource string, amount int64) string
	// Rule describes the constraint at an index.
	Rule func(index int) string
}

// PlainWording knows no units, and has each constraint describe itself.
func PlainWording(m *model.Model, constraints []constraint.Constraint) Wording {
	return Wording{
		Amount: func(resource string, amount int64) string { return fmt.Sprint(amount, " of ", resource) },
		Rule:   func(index int) string { return placement.Hard(constraints[index]).Describe(m) },
	}
}

func (w Wording) rules(indexes []int) string {
	var texts []string
	for _, index := range indexes {
		if text := w.Rule(index); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "; ")
}

// namedRules are enough for one sentence.
const namedRules = 4

// Explain puts a proof about a domain in words.
func (s *Search) Explain(domain []node, proof Proof, words Wording) string {
	s.lose(domain)
	defer s.regain()
	return s.explain(proof, words)
}

func (s *Search) explain(proof Proof, words Wording) string {
	vms := constraint.ListVMs(s.Origin, s.IDsOf(proof.VMs))
	switch proof.Argument {
	case Alone:
		return s.explainAlone(proof.VMs[0], words)
	case Total:
		resource := s.Resources[proof.Resource]
		need, have := words.Amount(resource, proof.Need), words.Amount(resource, proof.Have)
		if need == have { // once rounded
			return fmt.Sprintf("%s need %s more than the nodes that could take one have free%s",
				vms, words.Amount(resource, proof.Need-proof.Have), s.proviso(proof, words))
		}
		return fmt.Sprintf("%s need %s, and the nodes that could take one have %s free%s", vms, need, have, s.proviso(proof, words))
	case Slots:
		return fmt.Sprintf("%s need %d times %s in one piece, and the nodes that could take one have that %d times%s",
			vms, proof.Need, words.Amount(s.Resources[proof.Resource], proof.Size), proof.Have, s.proviso(proof, words))
	default:
		text, rules := "every way to place "+vms+" runs out of room", proof.Rules
		for _, v := range proof.VMs { // to meet the rules that they set each other
			rules = s.objectors(v, rules)
			s.fit([]vm{v}, false)
		}
		if len(rules) > 0 {
			text += " or is barred: " + words.rules(rules)
		}
		return text
	}
}

// proviso names a few of the rules that a count rests on, since their room seems free to the reader.
func (s *Search) proviso(proof Proof, words Wording) string {
	rules := slices.Clone(proof.Rules)
	for _, n := range s.open {
		if !s.Online(n) || s.admitsAny(proof.VMs, n) {
			continue
		}
		if rule, objects := s.chiefObjector(proof.VMs, n); objects {
			rules = append(rules, rule)
		}
	}
	if slices.Sort(rules); len(rules) == 0 {
		return ""
	}
	rules = slices.Compact(rules)
	return ", given " + words.rules(rules[:min(len(rules), namedRules)])
}

// chiefObjector returns the rule that keeps the most of some VMs off a node that has room for them.
func (s *Search) chiefObjector(vms []vm, n node) (chief int, objects bool) {
	barred := map[int]int{} // by rule
	for _, v := range slices.Backward(vms) {
		if !placement.Holds(s.Free(n), s.Size(v)) {
			continue
		}
		if rule, bars := s.Objector(v, n); bars {
			if barred[rule]++; barred[rule] > barred[chief] {
				chief = rule
			}
		}
	}
	return chief, len(barred) > 0
}

func (s *Search) explainAlone(v vm, words Wording) string {
	name := s.Origin.VMName(s.VMIDs[v])
	if rules := s.objectors(v, nil); len(rules) > 0 {
		return fmt.Sprintf("each node that has room for %s is barred: %s", name, words.rules(rules))
	}
	nodes := slices.DeleteFunc(slices.Collect(s.OpenNodes()), s.Overloaded)
	if len(nodes) == 0 {
		return "no other node takes VMs, so none takes " + name
	}
	var needs []string
	for r, size := range s.Size(v) {
		roomiest := slices.MaxFunc(nodes, func(a, b node) int { return cmp.Compare(s.Free(a)[r], s.Free(b)[r]) })
		if free := s.Free(roomiest)[r]; free < size {
			return fmt.Sprintf("%s needs %s, and the most that a node has free is %s, on %s",
				name, words.Amount(s.Resources[r], size), words.Amount(s.Resources[r], free), s.Origin.NodeName(s.NodeIDs[roomiest]))
		}
		if size > 0 {
			needs = append(needs, words.Amount(s.Resources[r], size))
		}
	}
	return fmt.Sprintf("%s needs %s, and no node has room for all of that", name, strings.Join(needs, " and "))
}

// objectors appends the rules that keep a VM off open nodes that have room for it, up to a few.
func (s *Search) objectors(v vm, rules []int) []int {
	for _, n := range s.candidates(v) {
		if len(rules) >= namedRules || !s.Online(n) || !placement.Holds(s.Free(n), s.Size(v)) {
			continue
		}
		if rule, objects := s.Objector(v, n); objects && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}
