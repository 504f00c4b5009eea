package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// ha is the configuration of the high-availability manager.
type ha struct {
	rules      []haRule // those in force
	noFailback map[string]bool
	rebalances bool
}

type haRule struct {
	Name      string          `json:"rule"`
	Type      string          `json:"type"`
	Affinity  string          `json:"affinity"`
	Resources text            `json:"resources"`
	Nodes     text            `json:"nodes"`
	Strict    flag            `json:"strict"`
	Disable   flag            `json:"disable"`
	Errors    json.RawMessage `json:"errors"`
	title     string
}

func (r haRule) gathers() bool { return r.Type == "resource-affinity" && r.Affinity == "positive" }

// haGroup is what came before node-affinity rules.
type haGroup struct {
	Name       string `json:"group"`
	Nodes      text   `json:"nodes"`
	Restricted flag   `json:"restricted"`
	NoFailback flag   `json:"nofailback"`
}

// haStatus is a row of /cluster/ha/status/current, about a node or a guest.
type haStatus struct {
	Type     string `json:"type"`
	Node     text   `json:"node"`
	Status   string `json:"status"`
	SID      string `json:"sid"`
	State    string `json:"state"`
	Group    string `json:"group"`
	Failback *flag  `json:"failback"`
}

// haService is where the manager has a guest, and where it is taking it.
type haService struct {
	Node   text   `json:"node"`
	State  string `json:"state"`
	Target text   `json:"target"`
}

func (s haService) moving() bool { return s.State == "migrate" || s.State == "relocate" }

// readServices returns the manager's own view, by sid.
func (p *Platform) readServices(ctx context.Context) (map[string]haService, error) {
	var status struct {
		Manager struct {
			Services map[string]haService `json:"service_status"`
		} `json:"manager_status"`
	}
	err := p.api.get(ctx, "/cluster/ha/status/manager_status", &status)
	return status.Manager.Services, err
}

func (p *Platform) readRules(ctx context.Context) ([]haRule, error) {
	var rules []haRule
	err := p.api.get(ctx, "/cluster/ha/rules", &rules)
	if statusOf(err) == http.StatusNotImplemented { // before release 9
		return nil, nil
	}
	return rules, err
}

func (p *Platform) readHA(ctx context.Context, s *survey) error {
	rules, err := p.readRules(ctx)
	if err != nil {
		return err
	}
	var groups []haGroup
	err = p.api.get(ctx, "/cluster/ha/groups", &groups)
	if err != nil && statusOf(err) != http.StatusNotImplemented && !strings.Contains(err.Error(), "migrated to rules") {
		return err
	}
	var statuses []haStatus
	if err := p.api.get(ctx, "/cluster/ha/status/current", &statuses); err != nil {
		return err
	}
	var options struct {
		Scheduler struct {
			Rebalances flag `json:"ha-auto-rebalance"`
		} `json:"crs"`
	}
	if err := p.api.get(ctx, "/cluster/options", &options); err != nil {
		return err
	}
	s.ha = ha{noFailback: map[string]bool{}, rebalances: bool(options.Scheduler.Rebalances)}
	members := s.takeStatuses(statuses)
	s.takeRules(rules, groups, members)
	return nil
}

// takeStatuses returns the sids in each group.
func (s *survey) takeStatuses(statuses []haStatus) map[string][]string {
	members, states := map[string][]string{}, map[string]string{}
	for _, row := range statuses {
		switch n := s.nodeNamed[string(row.Node)]; {
		case row.Type == "lrm" && strings.Contains(row.Status, "(maintenance") && n != nil && n.reachable():
			n.State = cluster.Maintenance
		case row.Type == "service":
			states[row.SID] = row.State
			members[row.Group] = append(members[row.Group], row.SID)
			s.ha.noFailback[row.SID] = row.Failback != nil && !bool(*row.Failback)
		}
	}
	for _, g := range s.guests {
		g.haState = states[g.sid()]
	}
	return members
}

func (s *survey) takeRules(rules []haRule, groups []haGroup, members map[string][]string) {
	for _, group := range groups {
		// While a cluster is upgraded, it shows each group as a rule too.
		rules = slices.DeleteFunc(rules, func(r haRule) bool { return r.Name == "ha-group-"+group.Name })
		s.ha.rules = append(s.ha.rules, haRule{
			Type: "node-affinity", Nodes: group.Nodes, Strict: group.Restricted, title: "HA group " + group.Name,
			Resources: text(strings.Join(members[group.Name], ",")),
		})
		for _, sid := range members[group.Name] {
			s.ha.noFailback[sid] = bool(group.NoFailback)
		}
	}
	for _, rule := range rules {
		rule.title = "HA rule " + rule.Name
		switch {
		case bool(rule.Disable):
		case rule.Errors != nil:
			s.note("%s is left out: it has errors, so Proxmox does not apply it.", rule.title)
		default:
			s.ha.rules = append(s.ha.rules, rule)
		}
	}
	slices.SortFunc(s.ha.rules, func(a, b haRule) int { return cmp.Compare(a.title, b.title) })
}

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
