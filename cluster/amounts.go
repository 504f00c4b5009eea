package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const defaultCPUOvercommit = 4

// overcommit returns the ratio of a resource, with its default worked out.
func (c *Cluster) overcommit(resource string) float64 {
	r := c.Resources[resource]
	switch {
	case r.Overcommit != 0:
		return r.Overcommit
	case resource != CPU:
		return 1
	}
	allocated := make(map[string]int64, len(c.Nodes))
	for i := range c.VMs {
		if vm := &c.VMs[i]; vm.State == Running {
			allocated[vm.Node] += vm.Size.CPU
			if vm.MovingTo != "" {
				allocated[vm.MovingTo] += vm.Size.CPU
			}
		}
	}
	ratio := float64(defaultCPUOvercommit)
	for _, n := range c.Nodes {
		if cores := n.Capacity.CPU - r.Reserve; cores > 0 && n.State.Online() {
			ratio = max(ratio, float64(allocated[n.Name])/float64(cores))
		}
	}
	return min(ratio, maxOvercommit)
}

// amount words an amount of the model, such as "8 GiB of mem" or "4 cpu".
func (p *problem) amount(resource string, amount int64) string {
	if p.cluster.inBytes(resource) {
		return RoundBytes(min(amount, maxBytes/MiB)*MiB) + " of " + resource
	}
	return fmt.Sprint(amount, " ", resource)
}

// bareAmount matches an amount as constraints and the solver word it, who know no units.
var bareAmount = regexp.MustCompile(`\d of ([^\s,;]+)`)

// withUnit adds the unit to a sentence of theirs that has sizes.
func (p *problem) withUnit(sentence string) string {
	if found := bareAmount.FindStringSubmatch(sentence); found != nil && p.cluster.inBytes(found[1]) {
		return sentence + " (in MiB)"
	}
	return sentence
}

// Copied returns the bytes that a migration of a VM copies. It is 0 for the VM of
// an instance, whose amounts have no unit.
func (c *Cluster) Copied(vm *VM) int64 {
	switch {
	case c.instance != nil:
		return 0
	case vm.Restarts:
		return vm.LocalDisk
	}
	return vm.Size.Mem + vm.LocalDisk
}

// FormatSize returns the size of a VM for people, such as "4 cpu, 8 GiB".
func (c *Cluster) FormatSize(vm *VM) string {
	var parts []string
	var stored int64
	for _, resource := range c.resourceNames() {
		switch amount := vm.Size.Of(resource); {
		case amount == 0:
		case !c.inBytes(resource):
			parts = append(parts, fmt.Sprint(amount, " ", resource))
		case resource == Mem:
			parts = append(parts, RoundBytes(amount))
		default:
			parts, stored = append(parts, RoundBytes(amount)+" "+resource), stored+amount
		}
	}
	// A platform may count the same disks as resources too, one for each storage.
	if vm.LocalDisk > 0 && vm.LocalDisk != stored && !slices.Contains(slices.Collect(maps.Values(vm.Size.Other)), vm.LocalDisk) {
		parts = append(parts, RoundBytes(vm.LocalDisk)+" local disk")
	}
	return strings.Join(parts, ", ")
}
