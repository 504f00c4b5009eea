package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// command is a request to the HA manager. Nothing in the API shows it until the manager has read it.
type command struct {
	guest  *Guest
	target string
	age    int
	taken  bool
}

func (s *Server) rules(r *http.Request) any {
	if s.world.Release8 {
		return notImplemented(r)
	}
	return append([]Object{}, s.world.Rules...)
}

func (s *Server) groups(*http.Request) any {
	if !s.world.Release8 && s.world.Groups == nil {
		return die("cannot index groups: ha groups have been migrated to rules")
	}
	return append([]Object{}, s.world.Groups...)
}

func (s *Server) haStatus(*http.Request) any {
	w := s.world
	rows := []Object{{"id": "quorum", "type": "quorum", "status": "OK", "quorate": flag(!w.NoQuorum)}}
	for _, n := range w.Nodes {
		status := fmt.Sprintf("%s (%s, Sat Jan  2 16:00:00 2027)", n.Name, either(n.Maintenance, "maintenance mode", "active"))
		rows = append(rows, Object{"id": "lrm:" + n.Name, "type": "lrm", "node": n.Name, "status": status})
	}
	for _, g := range w.Guests {
		if g.HA == nil {
			continue
		}
		row := Object{"id": "service:" + g.sid(), "type": "service", "sid": g.sid(), "node": g.Node, "state": g.HA.state()}
		setText(row, "group", g.HA.Group)
		if !w.Release8 {
			row["failback"] = flag(!g.HA.NoFailback)
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *Server) managerStatus(*http.Request) any {
	services := Object{}
	for _, g := range s.world.Guests {
		if g.managed() {
			service := Object{"node": cmp.Or(g.HA.node, g.Node), "state": g.HA.state()}
			setText(service, "target", g.HA.target)
			services[g.sid()] = service
		}
	}
	nodes := Object{}
	for _, n := range s.world.Nodes {
		nodes[n.Name] = Object{"mode": either(n.Maintenance, "maintenance", "active"), "state": "active"}
	}
	return Object{"lrm_status": nodes, "manager_status": Object{"master_node": s.world.Nodes[0].Name, "service_status": services}}
}

// peers returns the guests that share a rule of that affinity with g.
func (w *World) peers(g *Guest, affinity string) []*Guest {
	var peers []*Guest
	for _, rule := range w.Rules {
		members := strings.Split(fmt.Sprint(rule["resources"]), ",")
		if rule["affinity"] != affinity || rule["disable"] != nil || !slices.Contains(members, g.sid()) {
			continue
		}
		for _, other := range w.Guests {
			if other != g && other.managed() && slices.Contains(members, other.sid()) {
				peers = append(peers, other)
			}
		}
	}
	return peers
}

// manage is one round of the HA manager.
func (w *World) manage() {
	pending := w.commands
	w.commands = nil
	for _, c := range pending {
		c.age++
		switch {
		case c.age <= w.HADelay:
			w.commands = append(w.commands, c)
		case !c.taken:
			w.take(c)
		case c.age <= w.HADelay+w.WorkerDelay:
			w.commands = append(w.commands, c)
		default:
			w.begin(c.guest, c.target, true)
		}
	}
}

// take drops in silence a command that it will not obey, and extends one that it will to the guest's companions.
func (w *World) take(c *command) {
	target := w.Node(c.target)
	blocks := func(peer *Guest) bool { return peer.Node == c.target || peer.HA.target == c.target }
	if target.Offline || target.Maintenance || slices.ContainsFunc(w.peers(c.guest, "negative"), blocks) {
		return
	}
	for _, g := range append(w.peers(c.guest, "positive"), c.guest) {
		if g.Node != c.target && g.HA.state() == "started" {
			g.HA.State, g.HA.node, g.HA.target = "migrate", g.Node, c.target
			w.commands = append(w.commands, &command{guest: g, target: c.target, age: c.age, taken: true})
		}
	}
}
