package inject

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/problem"
)

func soft(p *problem.Problem, c constraint.SoftRule) error {
	atEnd, continuous := constraint.DiscreteForm(c.Constraint)
	if err := p.Charge(atEnd, c.Weight, 0); err != nil || !continuous {
		return err
	}
	return p.Charge(c.Constraint, c.Weight, p.StartDegree(c.Constraint))
}

func keep(p *problem.Problem, c constraint.KeepRule) error {
	return p.Cap(c.Constraint, p.StartDegree(c.Constraint))
}

func builtInDegrees() []Binding {
	return []Binding{
		Degree(func(p *problem.Problem, c constraint.KeepRule) (problem.Degree, error) {
			degree, err := p.Measure(c.Constraint)
			return degree.Less(p.StartDegree(c.Constraint)), err
		}),
		Degree(resourceCapacityDegree),
		plainDegree(func(p *problem.Problem, c constraint.SpreadRule) problem.Degree {
			return p.ScatterDegree(c.VMs, problem.EachNode(), 1, c.Continuous)
		}),
		plainDegree(func(p *problem.Problem, c constraint.SpreadAcrossRule) problem.Degree {
			return p.ScatterDegree(c.VMs, p.Zones(c.Parts), int(min(c.Max, int64(c.VMs.Len()))), c.Continuous)
		}),
		plainDegree(func(p *problem.Problem, c constraint.LonelyRule) problem.Degree {
			return p.IsolateDegree(c.VMs, c.Continuous)
		}),
		plainDegree(func(p *problem.Problem, c constraint.SplitRule) problem.Degree {
			return p.ApartDegree(c.Groups.Sets(), problem.EachNode(), c.Continuous)
		}),
		plainDegree(func(p *problem.Problem, c constraint.BanRule) problem.Degree { return misplacements(p, c, false) }),
		plainDegree(func(p *problem.Problem, c constraint.FenceRule) problem.Degree {
			return misplacements(p, constraint.BanRule(c), true)
		}),
		plainDegree(func(p *problem.Problem, c constraint.RunningCapacityRule) problem.Degree {
			return p.FinalLoad(p.Count(), c.Nodes).Degree().Less(c.Amount)
		}),
		plainDegree(func(p *problem.Problem, c constraint.DrainRule) problem.Degree {
			return p.FinalLoad(p.Count(), model.SetOf(c.Node)).Degree()
		}),
		plainDegree(func(p *problem.Problem, c constraint.CordonRule) problem.Degree {
			return newcomers(p, c.Node).Degree().Less(int64(len(p.Arriving(c.Node))))
		}),
		plainDegree(func(p *problem.Problem, c constraint.SerializeRule) problem.Degree {
			return p.ShareDegree(0, 1, movesOf(p, c.VMs)...)
		}),
		plainDegree(func(p *problem.Problem, c constraint.MigrationBudgetRule) problem.Degree {
			return sumOf(p, allMoves(p)).Degree().Less(c.Amount)
		}),
		plainDegree(gatherDegree), plainDegree(amongDegree), plainDegree(splitAmongDegree), plainDegree(quarantineDegree),
		plainDegree(maxOnlineDegree), plainDegree(seqDegree), plainDegree(concurrentMigrationsDegree),
	}
}

// plainDegree is Degree for a measure that cannot fail.
func plainDegree[C constraint.Graded](measure func(*problem.Problem, C) problem.Degree) Binding {
	return Degree(func(p *problem.Problem, c C) (problem.Degree, error) { return measure(p, c), nil })
}

func sumOf(p *problem.Problem, lits []problem.Weighted) problem.Quantity {
	addends := make([]problem.Addend, len(lits))
	for i, w := range lits {
		addends[i] = w
	}
	return p.Sum(0, addends...)
}

func gatherDegree(p *problem.Problem, c constraint.GatherRule) problem.Degree {
	// Up to one node beyond the first, the degree is the 1 of any broken constraint.
	if everRunning(p, c.VMs) < 2 || !c.Continuous && c.VMs.Len() <= 2 {
		return problem.Degree{}
	}
	return p.ZonesUsed(c.VMs, problem.EachNode(), c.Continuous).Degree().Less(1)
}

func amongDegree(p *problem.Problem, c constraint.AmongRule) problem.Degree {
	if !c.Parts.Disjoint() {
		return problem.Degree{}
	}
	return p.ZonesUsed(c.VMs, p.Zones(c.Parts), c.Continuous).Degree().Less(1)
}

func splitAmongDegree(p *problem.Problem, c constraint.SplitAmongRule) problem.Degree {
	if !c.Groups.Disjoint() {
		return problem.Degree{}
	}
	sum := []problem.Addend{p.ApartDegree(c.Groups.Sets(), p.Zones(c.Parts), false).Final(p).Times(1)}
	for _, group := range c.Groups.Sets() {
		extra := amongDegree(p, constraint.AmongRule{VMs: group, Parts: c.Parts, Mode: c.Mode})
		sum = append(sum, p.PositivePart(extra.Final(p)).Times(1))
	}
	return p.Sum(0, sum...).Degree()
}

// misplacements counts the stays of a VM on the nodes or, with outside, off them.
func misplacements(p *problem.Problem, c constraint.BanRule, outside bool) problem.Degree {
	if !c.Continuous {
		return problem.Degree{}
	}
	vm := p.VM(c.VM)
	ends, stops := vm.Within(c.Nodes), vm.StopsWithin(c.Nodes)
	var stays []problem.Weighted
	switch {
	case vm.Next() != model.Running:
	case outside:
		stays = append(stays, ends.Not().Times(1), vm.StopsOver().Times(1), stops.Times(-1))
	default:
		stays = append(stays, ends.Times(1), stops.Times(1))
	}
	// A VM that stays has one stay, which the lines above have counted.
	if host, runs := runningOn(p, c.VM); runs && c.Nodes.Contains(host) != outside {
		leaves := problem.Lit{}
		if vm.Keeps() {
			leaves = vm.Moves()
		}
		stays = append(stays, leaves.Times(1))
	}
	return sumOf(p, stays).Degree()
}

// newcomers counts the VMs that end on a node that is not their own.
func newcomers(p *problem.Problem, node model.Node) problem.Quantity {
	sum := []problem.Addend{p.FinalLoad(p.Count(), model.SetOf(node)).Times(1)}
	for vm := range p.Model().Guests(node) {
		sum = append(sum, p.VM(vm).On(node).Times(-1))
	}
	return p.Sum(0, sum...)
}

func quarantineDegree(p *problem.Problem, c constraint.QuarantineRule) problem.Degree {
	sum := []problem.Addend{newcomers(p, c.Node).Times(1)}
	for id := range p.Model().Guests(c.Node) {
		if vm := p.VM(id); vm.Next() == model.Running {
			sum = append(sum, vm.On(c.Node).Not().Times(1))
		}
	}
	return p.Sum(0, sum...).Degree()
}

func resourceCapacityDegree(p *problem.Problem, c constraint.ResourceCapacityRule) (problem.Degree, error) {
	r, err := FindResource(p, c.Resource)
	if err != nil {
		return problem.Degree{}, err
	}
	return p.LimitDegree(r.Dimension, c.Nodes, c.Amount, r.typicalSize(p), c.Continuous), nil
}

func maxOnlineDegree(p *problem.Problem, c constraint.MaxOnlineRule) problem.Degree {
	if c.Continuous {
		powered, switches := switchesOf(p, c.Nodes)
		return p.ShareDegree(powered, c.Amount, switches...)
	}
	return sumOf(p, onlineOf(p, c.Nodes)).Degree().Less(c.Amount)
}

func seqDegree(p *problem.Problem, c constraint.SeqRule) problem.Degree {
	changing := slices.DeleteFunc(slices.Clone(c.VMs), func(vm model.VM) bool { return !p.VM(vm).Changes() })
	var early []problem.Lit
	for i := 1; i < len(changing); i++ {
		waits := p.NewBool()
		p.When(waits).Order(p.VM(changing[i-1]).End(), 0, p.VM(changing[i]).Start())
		early = append(early, waits.Not())
	}
	return problem.Breaches(early...)
}

// concurrentMigrationsDegree has both limits be channels of one carrier, so that they share its slack.
func concurrentMigrationsDegree(p *problem.Problem, c constraint.ConcurrentMigrationsRule) problem.Degree {
	orNone := func(limit int64) int64 {
		if limit == constraint.NoLimit {
			return int64(p.Model().VMCount())
		}
		return limit
	}
	channel := channelOfEachNode(p)
	total := int32(channel.Len())
	limits := append(slices.Repeat([]int64{orNone(c.PerNode)}, channel.Len()), orNone(c.Total))
	return p.CarryDegree(limits, 1, func() problem.Route {
		held := make([]int32, 3)
		return func(_ model.VM, from, to model.Node) (problem.Passage, error) {
			held[0], held[1], held[2] = total, channel.At(from), channel.At(to)
			return problem.Passage{Amount: 1, Channels: held, AtSource: 2}, nil
		}
	})
}
