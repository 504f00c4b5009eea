package libvirt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// assemble makes one cluster of hosts that know nothing of each other.
func assemble(surveys []survey) *cluster.Cluster {
	c := &cluster.Cluster{}
	copies := make(map[string][]guest) // by UUID
	for _, s := range surveys {
		c.Nodes = append(c.Nodes, s.node)
		if s.fault != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("%s is unreachable, so its guests are not known: %v", s.node.Name, s.fault))
		}
		for _, g := range s.guests {
			copies[g.ID] = append(copies[g.ID], g)
			if g.lostAutostart {
				c.Notes = append(c.Notes, fmt.Sprintf("%s lost its autostart flag when it moved to %s: resume that apply, or run `virsh autostart` there", g.Name, g.Node))
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(copies)) {
		vms := reconcile(copies[id])
		if len(vms) > 1 {
			c.Notes = append(c.Notes, fmt.Sprintf("%s is active on both %s and %s: see to it before its disks are ruined",
				copies[id][0].Name, vms[0].Node, vms[1].Node))
		}
		c.VMs = append(c.VMs, vms...)
	}
	separateNamesakes(c, surveys)
	slices.SortFunc(c.VMs, func(a, b cluster.VM) int { return strings.Compare(a.Name, b.Name) })
	return c
}

// reconcile returns the VM that the domains of one UUID stand for. If it is active
// on several hosts and is not migrating, each has a VM, since each holds its memory.
func reconcile(copies []guest) []cluster.VM {
	active := slices.DeleteFunc(slices.Clone(copies), func(g guest) bool { return g.State != cluster.Running })
	switch len(active) {
	case 0:
		return []cluster.VM{copies[0].VM}
	case 1:
		if g := &active[0]; g.leaving || g.arriving {
			g.pin("it is migrating, and the other host is not known")
		}
		return []cluster.VM{active[0].VM}
	case 2:
		source, target := active[0], active[1]
		if source.arriving || target.leaving {
			source, target = target, source
		}
		// The hosts are read at different instants, so only one may know of the migration.
		if source.leaving || target.arriving {
			vm := source.VM
			vm.MovingTo, vm.Paused, vm.Pinned, vm.PinReason = target.Node, false, false, ""
			return []cluster.VM{vm}
		}
	}
	vms := make([]cluster.VM, len(active))
	for i, g := range active {
		g.pin("it is active on several hosts")
		g.Name, g.ID = g.Name+"@"+g.Node, g.ID+"@"+g.Node
		vms[i] = g.VM
	}
	return vms
}

// separateNamesakes gives VMs that share a name the start of their UUID as well. It
// bans each from the hosts that define another of that name, which would refuse it.
func separateNamesakes(c *cluster.Cluster, surveys []survey) {
	definitions := make(map[string][]guest) // by name
	for _, s := range surveys {
		for _, g := range s.guests {
			definitions[g.Name] = append(definitions[g.Name], g)
		}
	}
	for i := range c.VMs {
		vm := &c.VMs[i]
		var taken cluster.Selection
		for _, other := range definitions[vm.Name] {
			if other.ID != vm.ID {
				taken = append(taken, other.Node)
			}
		}
		if len(taken) == 0 {
			continue
		}
		rule := cluster.Rule{Kind: cluster.Ban, Nodes: taken, Name: "that a host has only one guest called " + vm.Name}
		vm.Name += "@" + shortID(vm.ID, definitions[vm.Name])
		rule.VMs = cluster.Selection{vm.Name}
		c.Rules = append(c.Rules, rule)
	}
}

// shortID returns the first group of a UUID, or all of it if a namesake's starts alike.
func shortID(id string, namesakes []guest) string {
	short, _, _ := strings.Cut(id, "-")
	if slices.ContainsFunc(namesakes, func(g guest) bool { return g.ID != id && strings.HasPrefix(g.ID, short) }) {
		return id
	}
	return short
}
