package inject

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/problem"
)

func spread(p *problem.Problem, c constraint.SpreadRule) error {
	p.Scatter(c.VMs, problem.EachNode(), 1, c.Continuous)
	return nil
}

func spreadAcross(p *problem.Problem, c constraint.SpreadAcrossRule) error {
	p.Scatter(c.VMs, p.Zones(c.Parts), int(min(c.Max, int64(c.VMs.Len()))), c.Continuous)
	return nil
}

func lonely(p *problem.Problem, c constraint.LonelyRule) error {
	p.Isolate(c.VMs, c.Continuous)
	return nil
}

func split(p *problem.Problem, c constraint.SplitRule) error {
	p.Apart(c.Groups.Sets(), problem.EachNode(), c.Continuous)
	return nil
}

func gather(p *problem.Problem, c constraint.GatherRule) error {
	hosts := appendHosts(nil, p, c.VMs)
	if !c.Continuous || len(hosts) == 0 {
		p.Together(c.VMs, problem.EachNode(), 1)
		return nil
	}
	if only := model.SetOf(hosts...); only.Len() > 1 {
		p.RefuteStart()
	} else if everRunning(p, c.VMs) > 1 {
		restrictAll(p, c.VMs, only)
	}
	return nil
}

// everRunning counts the VMs that run at the start or at the end.
func everRunning(p *problem.Problem, vms model.VMSet) (count int) {
	for _, id := range vms.Elements() {
		if vm := p.VM(id); vm.State() == model.Running || vm.Next() == model.Running {
			count++
		}
	}
	return count
}

func among(p *problem.Problem, c constraint.AmongRule) error {
	switch {
	case !c.Parts.Disjoint():
		amongOverlapping(p, c)
	case !c.Continuous || keepPart(p, c.VMs, c.Parts) < 0:
		p.Together(c.VMs, p.Zones(c.Parts), 1)
	}
	return nil
}

// amongOverlapping chooses the part with a variable each, since zones cannot overlap.
func amongOverlapping(p *problem.Problem, c constraint.AmongRule) {
	var hosts []model.Node
	if c.Continuous {
		hosts = appendHosts(nil, p, c.VMs)
	}
	var choices []problem.Lit
	for _, part := range c.Parts.Sets() {
		if slices.ContainsFunc(hosts, func(n model.Node) bool { return !part.Contains(n) }) {
			continue
		}
		choices = append(choices, p.NewBool())
		chosen := p.When(choices[len(choices)-1])
		for _, vm := range c.VMs.Elements() {
			if c.Continuous {
				chosen.Restrict(vm, part)
			} else if p.VM(vm).Next() == model.Running {
				chosen.Require(p.VM(vm).Within(part))
			}
		}
	}
	if len(choices) == 0 {
		p.RefuteStart()
		return
	}
	p.Require(choices...)
}

func splitAmong(p *problem.Problem, c constraint.SplitAmongRule) error {
	for i, group := range c.Groups.Sets() {
		for _, vm := range group.Elements() {
			if c.Groups.IndexOf(vm) != i && p.VM(vm).Next() == model.Running {
				p.Refute("cannot hold: " + p.Model().VMName(vm) + " is in two of its groups")
				return nil
			}
		}
	}
	zones := p.Zones(c.Parts)
	var undecided []model.VMSet
	kept := make([]bool, c.Parts.Len())
	for _, group := range c.Groups.Sets() {
		part := -1
		if c.Continuous {
			part = keepPart(p, group, c.Parts)
		}
		switch {
		case part < 0:
			undecided = append(undecided, group)
		case kept[part]:
			p.RefuteStart()
		default:
			kept[part] = true
		}
	}
	var taken []model.Node
	for i, part := range c.Parts.Sets() {
		if kept[i] {
			taken = append(taken, part.Elements()...)
		}
	}
	closed := model.SetOf(taken...)
	for _, group := range undecided {
		p.Together(group, zones, 1)
		for _, vm := range group.Elements() {
			p.Exclude(vm, closed)
		}
	}
	p.Apart(undecided, zones, false)
	return nil
}

// keepPart holds the VMs to the part in which they run at the start, and returns
// its index: -1 if there is none.
func keepPart(p *problem.Problem, vms model.VMSet, parts model.NodeGroups) int {
	var buffer [32]model.Node
	hosts := appendHosts(buffer[:0], p, vms)
	if len(hosts) == 0 {
		return -1
	}
	i := parts.IndexOf(hosts[0])
	if i < 0 || slices.ContainsFunc(hosts, func(n model.Node) bool { return parts.IndexOf(n) != i }) {
		p.RefuteStart()
		return -1
	}
	restrictAll(p, vms, parts.Sets()[i])
	return i
}

func appendHosts(hosts []model.Node, p *problem.Problem, vms model.VMSet) []model.Node {
	for _, vm := range vms.Elements() {
		if host, runs := runningOn(p, vm); runs {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func restrictAll(p *problem.Problem, vms model.VMSet, nodes model.NodeSet) {
	for _, vm := range vms.Elements() {
		p.Restrict(vm, nodes)
	}
}
