package cluster

import (
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// comparison holds the cluster that a plan expects against the one that there is.
type comparison struct {
	*recheck
	was     *model.Model
	touched map[string]bool // the names of the plan's nodes and VMs
	// near has the changes to what the plan touches, and far the others.
	near, far []string
	// headings has where each VM was going that was migrating already when the plan was made.
	headings map[string]string
}

func (r *recheck) changes() []string {
	c := comparison{recheck: r, touched: map[string]bool{}, headings: map[string]string{}}
	var finished []int
	for i := range r.old.Actions {
		a := r.old.named(i)
		for _, name := range [...]string{a.VM, a.From, a.To, a.Node} {
			c.touched[name] = name != ""
		}
		if r.old.Actions[i].UnderWay {
			c.headings[a.VM] = a.To
		}
		if r.done[i] {
			finished = append(finished, i)
		}
	}
	was, err := r.old.Only(finished).Result()
	c.was = was
	if err != nil {
		c.was = r.old.Origin
	}
	c.compareNodes()
	c.compareVMs()
	return slices.Concat(c.near, c.far)
}

// note records a change that concerns the elements with these names.
func (c *comparison) note(change string, names ...string) {
	if slices.ContainsFunc(names, func(name string) bool { return c.touched[name] }) {
		c.near = append(c.near, change)
	} else {
		c.far = append(c.far, change)
	}
}

func (c *comparison) compareNodes() {
	known := map[string]bool{}
	for old, online := range c.was.Nodes() {
		name := c.was.NodeName(old)
		n, ok := c.nodes.find(name)
		known[name] = true
		if !ok {
			c.note(name+" is gone", name)
			continue
		}
		state, switched := c.old.seen.States[name], online != c.old.Origin.Online(old)
		if !switched && c.old.Job != nil && state != c.node(n).State {
			c.note(fmt.Sprintf("%s, and was %v", c.stateOf(n), state), name)
		}
		for _, r := range c.resources {
			if before, ok := view.FindResource(c.was, r.Name()); ok && before.Capacity(old) != r.Capacity(n) {
				c.note(fmt.Sprintf("%s holds %s, and held %s", name, c.amount(r.Name(), r.Capacity(n)), c.amount(r.Name(), before.Capacity(old))), name)
			}
		}
	}
	for _, n := range c.cluster.Nodes {
		if !known[n.Name] {
			c.note(n.Name + " is new")
		}
	}
}

func (c *comparison) compareVMs() {
	known := model.VMTable[bool](c.Model)
	for old, at := range c.was.VMs() {
		name, from := c.was.VMName(old), ""
		if at.State == model.Running {
			from = c.was.NodeName(at.Host)
		}
		id, ok := c.vms.find(name)
		if !ok {
			c.note(name+" is gone", name)
			continue
		}
		known.Set(id, true)
		c.comparePlaces(c.vm(id), from, c.Model.State(id) == model.Running)
		for _, r := range c.resources {
			if before, ok := view.FindResource(c.was, r.Name()); ok && before.Consumption(old) != r.Consumption(id) {
				c.note(fmt.Sprintf("%s has %s, and had %s", name, c.amount(r.Name(), r.Consumption(id)), c.amount(r.Name(), before.Consumption(old))), name, from)
			}
		}
	}
	for id, at := range c.Model.VMs() {
		if vm := c.vm(id); !known.At(id) && at.State == model.Running {
			c.note(vm.Name+" is new, on "+vm.Node, vm.Node)
		}
	}
}

func (c *comparison) comparePlaces(vm *VM, from string, runs bool) {
	switch {
	case vm.MovingTo != "" && vm.MovingTo != c.headings[vm.Name]:
		c.note(vm.Name+" is migrating to "+vm.MovingTo, vm.Name, vm.MovingTo)
	case !runs && from != "":
		c.note(vm.Name+" no longer runs", vm.Name)
	case runs && from == "":
		c.note(vm.Name+" has started on "+vm.Node, vm.Name, vm.Node)
	case runs && from != vm.Node:
		c.note(fmt.Sprintf("%s has moved from %s to %s", vm.Name, from, vm.Node), vm.Name, vm.Node)
	}
}
