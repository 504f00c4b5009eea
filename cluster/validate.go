package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
)

const maxOvercommit = 1000

// Validate reports, as an [*Error], the first thing about the resources, nodes
// and VMs that makes no sense. Each job calls it, and checks the rules too.
func (c *Cluster) Validate() error { return c.validate(nil, nil) }

// validate takes the lines at which the nodes and VMs were declared, if they were.
func (c *Cluster) validate(nodeLines, vmLines []int) error {
	fault := func(lines []int, i int, noun, name string, err error) error {
		e := &Error{Err: fmt.Errorf("%s %.100q: %w", noun, name, err)}
		if i < len(lines) {
			e.Line = lines[i]
		}
		return e
	}
	switch m := c.Migration; {
	case c.instance != nil: // which has rules of its own for names and amounts
		return nil
	case len(c.Resources) > maxResources:
		return &Error{Err: fmt.Errorf("there are more resources than the limit of %d", maxResources)}
	case m.Bandwidth < 0 || m.PerNode < 0 || m.Total < 0 || c.Quorum < 0:
		return &Error{Err: errors.New("the bandwidth, the limits on migrations and the quorum cannot be negative")}
	}
	for _, name := range c.resourceNames() {
		if err := c.Resources[name].check(name); err != nil {
			return fault(nil, 0, "resource", name, err)
		}
	}
	states := make(map[string]NodeState, len(c.Nodes))
	for i := range c.Nodes {
		n := &c.Nodes[i]
		if err := c.checkNode(n, states); err != nil {
			return fault(nodeLines, i, "node", n.Name, err)
		}
		states[n.Name] = n.State
	}
	for i := range c.VMs {
		if err := c.checkVM(&c.VMs[i], states); err != nil {
			return fault(vmLines, i, "VM", c.VMs[i].Name, err)
		}
	}
	return nil
}

func checkResourceName(name string) error {
	if name == "" || strings.ContainsAny(name, ".,=") || slices.Contains(vmKeys, name) {
		return fmt.Errorf("a resource's name has none of . , = and is none of %s", strings.Join(vmKeys, ", "))
	}
	return nil
}

func (r Resource) check(name string) error {
	if !(r.Overcommit >= 0 && r.Overcommit <= maxOvercommit) || r.Reserve < 0 {
		return fmt.Errorf("its overcommit must be from 0 to %d, and its reserve not negative", maxOvercommit)
	}
	return checkResourceName(name)
}

func (c *Cluster) checkNode(n *Node, earlier map[string]NodeState) error {
	if _, repeated := earlier[n.Name]; repeated {
		return errors.New("another node has that name")
	}
	if int(n.State) >= len(nodeStates) {
		return fmt.Errorf("there is no %v", n.State)
	}
	return c.checkNameAndSize(n.Name, n.Capacity)
}

func (c *Cluster) checkVM(vm *VM, nodes map[string]NodeState) error {
	for _, name := range [...]string{vm.Node, vm.MovingTo} {
		if _, ok := nodes[name]; !ok && name != "" {
			return fmt.Errorf("there is no node %q%s", name, suggest.Hint(name, maps.Keys(nodes)))
		}
	}
	for resource, usage := range vm.Usage {
		if !c.hasResource(resource) || !(usage >= 0) {
			return fmt.Errorf("its usage of %q is negative, or not of a declared resource", resource)
		}
	}
	switch host := nodes[vm.Node]; {
	case int(vm.State) >= len(vmStates):
		return fmt.Errorf("there is no %v", vm.State)
	case vm.LocalDisk < 0:
		return errors.New("its local disk is negative")
	case vm.State == Running && vm.Node == "":
		return errors.New("it needs a node, or the state pending or stopped")
	case vm.State == Running && (host == Off || host == Standby):
		return fmt.Errorf("it cannot run on %s, which is %v: give it the state stopped, or the node the state failed", vm.Node, host)
	case vm.MovingTo == "":
	case vm.State != Running || host == Failed:
		return errors.New("it does not run, so it cannot be moving")
	case vm.MovingTo == vm.Node:
		return fmt.Errorf("it is moving to %s, where it is already", vm.Node)
	case !nodes[vm.MovingTo].Online():
		return fmt.Errorf("it cannot be moving to %s, which is %v", vm.MovingTo, nodes[vm.MovingTo])
	}
	return c.checkNameAndSize(vm.Name, vm.Size)
}

func (c *Cluster) checkNameAndSize(name string, size Size) error {
	if name == "" || len(name) > maxNameBytes {
		return fmt.Errorf("a name has from 1 to %d bytes", maxNameBytes)
	}
	if size.CPU < 0 || size.CPU > maxCount || size.Mem < 0 || size.Mem > maxBytes {
		return errors.New("its cpu or its mem is negative, or too large")
	}
	for resource, amount := range size.Other {
		if _, declared := c.Resources[resource]; !declared || amount < 0 || amount > maxBytes {
			return fmt.Errorf("its amount of %q is negative, too large or not of a declared resource", resource)
		}
	}
	return nil
}
