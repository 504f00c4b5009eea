package proxmox

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

type node struct {
	cluster.Node
	arch, cpuModel, release string
	trouble                 string // why it is unreachable
	// What the node itself says.
	listed []listedGuest
	moves  map[int]string // the target of each guest that it is sending away
}

func (n *node) reachable() bool { return n.State != cluster.Unreachable }

func (n *node) lose(why string) { n.State, n.trouble = cluster.Unreachable, why }

// survey gathers what is known of a cluster.
type survey struct {
	settings  Settings
	partial   bool    // it has only some of the nodes
	nodes     []*node // by name
	nodeNamed map[string]*node
	guests    []*guest // by id
	storages  map[string]*storage
	ha        ha
	replicas  map[int][]string // the nodes to which each guest is replicated
	mappings  []mapping
	quorum    int

	resources map[string]cluster.Resource
	rules     []cluster.Rule
	notes     []string
}

func newSurvey(resources []resource, settings Settings) *survey {
	s := &survey{settings: settings, nodeNamed: map[string]*node{}, storages: map[string]*storage{}, resources: map[string]cluster.Resource{}}
	for _, r := range resources {
		switch r.Type {
		case "node":
			s.nodeNamed[string(r.Node)] = r.node()
		case "storage":
			s.addStorage(r)
		}
	}
	for _, n := range s.nodeNamed {
		s.nodes = append(s.nodes, n)
	}
	slices.SortFunc(s.nodes, func(a, b *node) int { return cmp.Compare(a.Name, b.Name) })
	s.setGuests(resources)
	return s
}

func (s *survey) setGuests(resources []resource) {
	s.guests = nil
	for _, r := range resources {
		if r.isGuest() {
			s.guests = append(s.guests, r.guest())
		}
	}
	slices.SortFunc(s.guests, func(a, b *guest) int { return cmp.Compare(a.id, b.id) })
}

func (s *survey) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// cluster draws the conclusions.
func (s *survey) cluster() *cluster.Cluster {
	s.dropTemplates()
	s.nameGuests()
	for _, g := range s.guests {
		s.pinIfBusy(g)
	}
	s.heedHardware()
	s.heedTags()
	s.heedHA()
	s.noteReleases()

	c := &cluster.Cluster{Resources: s.resources, Rules: s.rules, Quorum: s.quorum}
	for _, n := range s.nodes {
		if !n.reachable() {
			s.note("Node %s is unreachable, so it takes nothing and its guests stay: %s.", n.Name, n.trouble)
		}
		c.Nodes = append(c.Nodes, n.Node)
	}
	for _, g := range s.guests {
		g.ID, g.Labels = g.sid(), g.labels()
		c.VMs = append(c.VMs, g.VM)
	}
	c.Notes = s.notes
	return c
}

func (s *survey) dropTemplates() {
	all := len(s.guests)
	s.guests = slices.DeleteFunc(s.guests, func(g *guest) bool { return g.template })
	if templates := all - len(s.guests); templates > 0 {
		s.note("Templates are left out, since they never run: %d.", templates)
	}
}

// nameGuests adds its id to the name of each guest that shares it.
func (s *survey) nameGuests() {
	holders := map[string]int{}
	for _, g := range s.guests {
		holders[g.Name]++
	}
	for _, g := range s.guests {
		if g.Name == "" || holders[g.Name] > 1 {
			g.Name = qualifiedName(g.Name, g.id)
		}
	}
}

// qualifiedName is no guest's own name, which cannot have an @.
func qualifiedName(name string, id int) string {
	return fmt.Sprintf("%s@%d", cmp.Or(name, "guest"), id)
}

// pinIfBusy pins a guest that cannot move now, whatever its hardware.
func (s *survey) pinIfBusy(g *guest) {
	if !g.running() {
		return
	}
	switch n := s.nodeNamed[g.Node]; {
	case g.Size.Mem == 0:
		g.pin("its size is unknown")
		if n.State == cluster.Up {
			n.State = cluster.Cordoned
			s.note("Node %s takes nothing, since the size of its guest %s is unknown.", n.Name, g.Name)
		}
	case g.managed() && !n.reachable():
		g.pin("HA restarts it if its node has died")
	case g.Paused:
		g.pin("it is paused")
	case g.lock != "":
		g.pin("it is locked (%s)", g.lock)
	case g.managed() && g.haState != "started":
		g.pin("its HA state is %s", g.haState)
	case g.managed() && n.State == cluster.Maintenance:
		g.pin("its node is in maintenance mode, so HA moves it")
	}
	g.Restarts = g.kind == lxc
	if g.Restarts && !s.settings.RestartContainers {
		g.pin("a container must restart to move, which restartContainers allows")
	}
}

func (s *survey) noteReleases() {
	var releases []string
	for _, n := range s.nodes {
		if n.release != "" && !slices.Contains(releases, n.release) {
			releases = append(releases, n.release)
		}
	}
	if len(releases) > 1 {
		s.note("The nodes run different releases (%s), and a migration to an older one may fail.", strings.Join(releases, ", "))
	}
}

// addRule adds a rule over guests, unless they are too few for it to mean anything.
// Its Name is what it comes from, so that messages say "the rule from storage ceph".
func (s *survey) addRule(rule cluster.Rule, guests []*guest) {
	if len(guests) == 0 || len(guests) == 1 && rule.Nodes == nil {
		return
	}
	for _, g := range guests {
		rule.VMs = append(rule.VMs, g.Name)
	}
	rule.Name = "from " + rule.Name
	s.rules = append(s.rules, rule)
}

// nodesWhere returns the names of some nodes.
func (s *survey) nodesWhere(wanted func(*node) bool) []string {
	var names []string
	for _, n := range s.nodes {
		if wanted(n) {
			names = append(names, n.Name)
		}
	}
	return names
}

func roundUpToMiB(bytes int64) int64 { return (bytes + cluster.MiB - 1) / cluster.MiB * cluster.MiB }

func roundCores(cores float64) float64 { return math.Round(100*cores) / 100 }
