package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// resources answers from statistics, which lag, and drops in silence what the token may not see.
func (s *Server) resources(r *http.Request) any {
	w, rows := s.world, []Object{}
	offline := map[string]bool{}
	for _, n := range w.Nodes {
		offline[n.Name] = n.Offline
	}
	for _, g := range w.Guests {
		if w.Rights.allowGuest(g, "VM.Audit") {
			rows = append(rows, guestRow(g, g.NoStatistics || offline[g.Node]))
		}
	}
	if r.FormValue("type") == "vm" {
		return rows
	}
	for _, n := range w.Nodes {
		rows = append(rows, w.nodeRow(n), Object{"id": "network/" + n.Name + "/zone/localnetwork", "type": "network", "node": n.Name, "status": "ok"})
		for _, store := range w.Storages {
			if store.isOn(n.Name) && w.Rights.allow("/storage/"+store.Name, "Datastore.Audit") {
				rows = append(rows, storageRow(store, n))
			}
		}
	}
	return rows
}

func guestRow(g *Guest, unknown bool) Object {
	row := Object{"id": fmt.Sprintf("%s/%d", g.kind(), g.ID), "type": g.kind(), "vmid": g.ID, "node": g.Node, "status": "unknown"}
	setText(row, "lock", g.Lock)
	setText(row, "tags", g.Tags)
	setText(row, "pool", g.Pool)
	if g.HA != nil {
		row["hastate"] = g.HA.state()
	}
	if !unknown {
		maps.Copy(row, Object{
			"name": g.Name, "status": cmp.Or(g.ReportedStatus, g.status()), "template": flag(g.Template),
			"maxcpu": g.CPUs, "cpu": g.Busy, "maxmem": g.Mem, "mem": g.MemUsed, "memhost": g.MemHost,
		})
	}
	return row
}

func (w *World) nodeRow(n *Node) Object {
	row := Object{"id": "node/" + n.Name, "type": "node", "node": n.Name, "status": either(n.Offline, "offline", "online")}
	setText(row, "host-arch", n.Arch)
	if !n.Offline && w.Rights.allow("/nodes/"+n.Name, "Sys.Audit") {
		row["maxcpu"], row["maxmem"] = n.CPUs, n.Mem
	}
	if !w.Release8 {
		row["hastate"] = either(n.Maintenance, "maintenance", "online")
	}
	return row
}

func storageRow(store *Storage, n *Node) Object {
	row := Object{
		"id": "storage/" + n.Name + "/" + store.Name, "type": "storage", "node": n.Name, "storage": store.Name,
		"plugintype": store.Type, "shared": flag(store.Shared), "status": "unknown",
	}
	if !n.Offline && !slices.Contains(store.Inactive, n.Name) {
		row["status"], row["maxdisk"], row["disk"] = "available", store.free(n.Name)+100*GiB, 100*GiB
	}
	return row
}

func setText(o Object, key, value string) {
	if value != "" {
		o[key] = value
	}
}

func (s *Server) clusterStatus(*http.Request) any {
	w, rows := s.world, []Object{}
	if !w.Standalone {
		rows = append(rows, Object{"type": "cluster", "id": "cluster", "name": "lab", "nodes": len(w.Nodes), "quorate": flag(!w.NoQuorum)})
	}
	for _, n := range w.Nodes {
		rows = append(rows, Object{"type": "node", "id": "node/" + n.Name, "name": n.Name, "online": flag(!n.Offline)})
	}
	return rows
}

// members gives corosync's values, which are all text.
func (s *Server) members(*http.Request) any {
	rows := []Object{}
	if !s.world.Standalone {
		for _, n := range s.world.Nodes {
			rows = append(rows, Object{"node": n.Name, "name": n.Name, "quorum_votes": strconv.Itoa(cmp.Or(n.Votes, 1))})
		}
	}
	return rows
}

func (s *Server) options(*http.Request) any {
	if s.world.AutoRebalance {
		return Object{"keyboard": "en-us", "crs": Object{"ha": "dynamic", "ha-auto-rebalance": "1"}}
	}
	return Object{"keyboard": "en-us"}
}

func (s *Server) replication(*http.Request) any {
	jobs := []Object{}
	for _, g := range s.world.Guests {
		for i, target := range g.Replicas {
			jobs = append(jobs, Object{"id": fmt.Sprintf("%d-%d", g.ID, i), "type": "local", "guest": g.ID, "target": target})
		}
	}
	return jobs
}

func (s *Server) mappings(r *http.Request) any {
	if s.world.Mappings == nil {
		return notImplemented(r) // as before release 8
	}
	return s.world.Mappings
}

func (s *Server) nodeStatus(r *http.Request) any {
	n, used := s.world.Node(r.PathValue("node")), int64(GiB)
	for _, g := range s.byNode[n.Name] {
		used += either(g.Stopped, 0, cmp.Or(g.MemHost, g.Mem))
	}
	return Object{
		"cpuinfo":    Object{"cpus": n.CPUs, "cores": n.CPUs / 2, "sockets": 1, "model": cmp.Or(n.Model, "Common x86"), "mhz": "2400.000"},
		"memory":     Object{"total": n.Mem, "used": used, "free": n.Mem - used},
		"pveversion": "pve-manager/" + cmp.Or(n.Version, "9.2.11") + "/14a22df3",
	}
}

// guestList looks at the node itself, so it never lags.
func (s *Server) guestList(kind string) endpoint {
	return func(r *http.Request) any {
		rows := []Object{}
		for _, g := range s.byNode[r.PathValue("node")] {
			if g.kind() != kind || !s.world.Rights.allowGuest(g, "VM.Audit") {
				continue
			}
			row := Object{"vmid": g.ID, "name": g.Name, "status": g.status(), "cpus": g.CPUs, "maxmem": g.Mem}
			if g.Container && s.world.Release8 {
				row["vmid"] = strconv.Itoa(g.ID) // Perl does not keep numbers and text apart
			}
			if !g.Container && r.FormValue("full") == "1" {
				row["qmpstatus"] = either(g.Paused, "paused", g.status())
			}
			if g.Template {
				row["template"] = 1
			}
			setText(row, "lock", g.Lock)
			setText(row, "tags", g.Tags)
			rows = append(rows, row)
		}
		return rows
	}
}

// config shows changes that wait for a restart, unless it is asked for the current values.
func config(r *http.Request, g *Guest) any {
	values := Object{"digest": "5f1d", "cores": g.CPUs, "memory": strconv.FormatInt(g.Mem>>20, 10)}
	if g.Container {
		values["lxc"] = [][]string{{"lxc.apparmor.profile", "generated"}}
	}
	if r.FormValue("current") == "1" {
		maps.Copy(values, g.Config)
	}
	return values
}

func snapshots(_ *http.Request, g *Guest) any {
	rows := []Object{{"name": "current", "description": "You are here!"}}
	for _, name := range g.Snapshots {
		rows = append(rows, Object{"name": name, "snaptime": 1700000000})
	}
	return rows
}
