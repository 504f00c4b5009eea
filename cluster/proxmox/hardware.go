package proxmox

import (
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// A need is something that only some nodes may have, such as a storage.
type need struct {
	isOn   func(*node) bool
	guests []*guest
}

// needs are by the names that messages give them.
type needs map[string]*need

func (n needs) add(g *guest, name string, isOn func(*node) bool) {
	switch known := n[name]; {
	case known == nil:
		n[name] = &need{isOn, []*guest{g}}
	case known.guests[len(known.guests)-1] != g:
		known.guests = append(known.guests, g)
	}
}

// mapping is a PCI device that has one name on several nodes.
type mapping struct {
	ID      string `json:"id"`
	Devices []text `json:"map"`
	Live    flag   `json:"live-migration-capable"`
}

func (m mapping) isOn(n *node) bool {
	return slices.ContainsFunc(m.Devices, func(device text) bool { return device.properties("")["node"] == n.Name })
}

// heedHardware pins or fences each guest by its configuration. The API can list a
// migration's preconditions, but only to a token that may migrate, and not all of them.
func (s *survey) heedHardware() {
	needs := needs{}
	for _, g := range s.guests {
		if !g.running() {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(g.config)) {
			if v, ok := parseVolume(key, g.config[key]); ok {
				s.heedVolume(g, v, needs)
			} else {
				s.heedDevice(g, key, g.config[key], needs)
			}
		}
		s.heedProcessor(g, needs)
		if targets := s.replicas[g.id]; targets != nil {
			// A migration turns the job around, so the guest can come back.
			nodes := append([]string{g.Node}, targets...)
			slices.Sort(nodes)
			needs.add(g, "replication between "+strings.Join(nodes, ", "), func(n *node) bool { return slices.Contains(nodes, n.Name) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		s.fence(name, needs[name])
	}
}

func (s *survey) fence(name string, need *need) {
	nodes := s.nodesWhere(need.isOn)
	if len(nodes) == len(s.nodes) {
		return
	}
	var fenced []*guest
	for _, g := range need.guests {
		switch {
		case !need.isOn(s.nodeNamed[g.Node]):
			g.pin("it needs %s, which is not available on its own node", name)
		case len(nodes) == 1:
			g.pin("it needs %s, which no other node has", name)
		default:
			fenced = append(fenced, g)
		}
	}
	s.addRule(cluster.Rule{Kind: cluster.Fence, Nodes: nodes, Name: name}, fenced)
}

func (s *survey) heedDevice(g *guest, key string, value text, needs needs) {
	switch strings.TrimRight(key, "0123456789") {
	case "hostpci":
		name := value.properties("host")["mapping"]
		i := slices.IndexFunc(s.mappings, func(m mapping) bool { return m.ID == name })
		if i < 0 || !s.mappings[i].Live {
			g.pin("%s is a PCI device that cannot migrate live", key)
			return
		}
		needs.add(g, "PCI mapping "+name, s.mappings[i].isOn)
	case "usb":
		if !strings.EqualFold(value.properties("host")["host"], "spice") {
			g.pin("%s is a USB device of its node", key)
		}
	case "serial":
		if value != "socket" {
			g.pin("%s is a port of its node", key)
		}
	case "parallel", "dev", "hostusb":
		g.pin("%s is a device of its node", key)
	case "virtiofs", "ivshmem", "amd-sev", "intel-tdx":
		g.pin("%s rules out live migration", key)
	}
}

func (s *survey) heedProcessor(g *guest, needs needs) {
	host := s.nodeNamed[g.Node]
	needs.add(g, "the architecture "+host.arch, func(n *node) bool { return n.arch == host.arch })
	// Nothing stops such a migration, but the VM crashes once it uses an instruction that its new node lacks.
	if kind := g.config["cpu"].properties("cputype")["cputype"]; (kind == "host" || kind == "max") && !s.settings.MixCPUs {
		needs.add(g, "the processor "+host.cpuModel, func(n *node) bool { return n.cpuModel == host.cpuModel || !n.reachable() })
	}
}
