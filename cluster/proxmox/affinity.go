package proxmox

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// heedHA turns HA's rules into the cluster's. It comes last, since a pin spreads to a guest's companions.
func (s *survey) heedHA() {
	managed := map[string]*guest{}
	for _, g := range s.guests {
		if g.managed() {
			managed[g.sid()] = g
			if s.ha.rebalances {
				g.pin("HA rebalances it")
			}
		}
	}
	if s.ha.rebalances && len(managed) > 0 {
		s.note("HA's guests are pinned, since ha-auto-rebalance is on and would undo their moves.")
	}
	bundles := bundlesOf(s.ha.rules)
	// HA applies a rule to the companions of those that it names.
	members := func(sid string) []*guest {
		var guests []*guest
		for _, companion := range bundles.of(sid) {
			if g := managed[companion]; g != nil {
				guests = append(guests, g)
			}
		}
		return guests
	}
	var gathered [][]*guest
	for _, rule := range s.ha.rules {
		var named [][]*guest
		for _, sid := range rule.Resources.list() {
			bundle := members(sid)
			if bundle != nil && !slices.ContainsFunc(named, func(other []*guest) bool { return other[0] == bundle[0] }) {
				named = append(named, bundle)
			}
		}
		switch all := slices.Concat(named...); {
		case rule.gathers():
			s.addRule(cluster.Rule{Kind: cluster.Gather, Name: rule.title}, all)
			gathered = append(gathered, all)
		case rule.Type == "resource-affinity" && rule.Affinity == "negative":
			s.keepApart(rule.title, named)
		case rule.Type == "node-affinity" && rule.Affinity != "negative":
			s.keepOnNodes(rule, all)
		default:
			for _, g := range all {
				g.pin("%s is of a kind that reseat does not know", rule.title)
			}
		}
	}
	for _, bundle := range gathered {
		pinTogether(bundle)
	}
}

// bundles has, for each sid, the sids that HA moves as one with it, itself included.
type bundles map[string][]string

// bundlesOf merges the positive rules that overlap.
func bundlesOf(rules []haRule) bundles {
	b := bundles{}
	for _, rule := range rules {
		if !rule.gathers() || bool(rule.Disable) || rule.Errors != nil {
			continue
		}
		var merged []string
		for _, sid := range rule.Resources.list() {
			merged = append(merged, b.of(sid)...)
		}
		slices.Sort(merged)
		merged = slices.Compact(merged)
		for _, sid := range merged {
			b[sid] = merged
		}
	}
	return b
}

func (b bundles) of(sid string) []string {
	if bundle, ok := b[sid]; ok {
		return bundle
	}
	return []string{sid}
}

// pinTogether pins a bundle if moving one guest would drag along another that must stay, or that is elsewhere.
func pinTogether(bundle []*guest) {
	for _, g := range bundle {
		for _, other := range bundle {
			switch {
			case !other.running():
			case other.Pinned:
				g.pin("HA would move %s with it, which is pinned", other.Name)
			case other.Node != g.Node || other.MovingTo != g.MovingTo:
				g.pin("HA is bringing it together with %s", other.Name)
			}
		}
	}
}

// keepApart spreads bundles. HA also refuses the node of one that is stopped.
func (s *survey) keepApart(title string, bundles [][]*guest) {
	var running [][]*guest
	var taken []string
	longest := 0
	for _, bundle := range bundles {
		alive := slices.DeleteFunc(slices.Clone(bundle), func(g *guest) bool { return !g.running() })
		if len(alive) == 0 {
			taken = append(taken, bundle[0].Node)
			continue
		}
		running, longest = append(running, alive), max(longest, len(alive))
	}
	// Each guest is in a spread with one guest of every other bundle.
	for i := range longest {
		var guests []*guest
		for _, bundle := range running {
			guests = append(guests, bundle[i%len(bundle)])
		}
		s.addRule(cluster.Rule{Kind: cluster.Spread, Name: title}, guests)
	}
	if taken != nil {
		s.addRule(cluster.Rule{Kind: cluster.Ban, Nodes: taken, Name: title}, slices.Concat(running...))
	}
}

// keepOnNodes fences guests as a node-affinity rule does. With failback, HA undoes any
// move out of the best nodes that are up, so those bind even if the rule is not strict.
func (s *survey) keepOnNodes(rule haRule, guests []*guest) {
	var listed, best []string
	highest := -1
	for _, entry := range rule.Nodes.list() {
		name, digits, _ := strings.Cut(entry, ":")
		priority, _ := strconv.Atoi(digits) // 0 by default
		n := s.nodeNamed[name]
		if n == nil {
			continue
		}
		listed = append(listed, name)
		switch {
		case !n.reachable() || n.State == cluster.Maintenance:
		case priority > highest:
			best, highest = []string{name}, priority
		case priority == highest:
			best = append(best, name)
		}
	}
	var bound, free []*guest
	for _, g := range guests {
		if best != nil && !s.ha.noFailback[g.sid()] {
			bound = append(bound, g)
		} else {
			free = append(free, g)
		}
	}
	s.addRule(cluster.Rule{Kind: cluster.Fence, Nodes: best, Name: rule.title + ", with failback"}, bound)
	if rule.Strict && listed != nil {
		s.addRule(cluster.Rule{Kind: cluster.Fence, Nodes: listed, Name: rule.title}, free)
	}
	if best != nil && (!bool(rule.Strict) || len(best) < len(listed)) {
		s.addRule(cluster.Rule{Kind: cluster.Fence, Nodes: best, Weight: 1, Name: rule.title}, free)
	}
}
