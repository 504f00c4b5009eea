package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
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

// haStatus is a row of /cluster/ha/status/current.
type haStatus struct {
	Type     string `json:"type"`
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

// haManager is the manager's own view.
type haManager struct {
	Status struct {
		Services map[string]haService `json:"service_status"` // by sid
	} `json:"manager_status"`
	Nodes map[string]struct {
		Mode string `json:"mode"`
	} `json:"lrm_status"`
}

func (p *Platform) readManager(ctx context.Context) (manager haManager, err error) {
	err = p.api.get(ctx, "/cluster/ha/status/manager_status", &manager)
	return manager, err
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
		if row.Type == "service" {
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
