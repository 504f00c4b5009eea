package inject

import (
	"math"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/problem"
)

func minimizeMTTR[O constraint.Objective](p *problem.Problem, _ O) error {
	p.NewLevel().AddEnds()
	return nil
}

func minimizeMigrations(p *problem.Problem, _ constraint.MinimizeMigrations) error {
	p.NewLevel().AddMoveTimes()
	return nil
}

func minimizeMoves(p *problem.Problem, o constraint.MinimizeMoves) error {
	chargeMoves(p, p.NewLevel(), 1, o.Except)
	return nil
}

func chargeMoves(p *problem.Problem, level problem.Level, fee int64, except model.VMSet) {
	fees := make([]problem.Weighted, 0, p.Model().VMCount())
	for vm := range p.VMs() {
		if vm.Keeps() && vm.Methods() != 0 && !except.Contains(vm.ID()) {
			fees = append(fees, vm.Moves().Times(fee))
		}
	}
	level.Add(fees...)
}

func wishes(p *problem.Problem, _ constraint.Wishes) error {
	p.NewLevel().AddWishes()
	return nil
}

func inOrder(p *problem.Problem, o constraint.Ordered) error {
	for i, part := range o.Objectives {
		var err error
		switch part := part.(type) {
		case constraint.Balance:
			err = imbalance(p, part)
		case constraint.MinimizeOnlineNodes:
			err = onlineNodes(p, part)
		default:
			if err := p.InjectObjective(part); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		if i == len(o.Objectives)-1 {
			p.NewLevel().AddEnds()
		}
	}
	return nil
}

// thenTime returns the injector of an objective that has time for a last level.
func thenTime[O constraint.Objective](inject func(*problem.Problem, O) error) func(*problem.Problem, O) error {
	return func(p *problem.Problem, o O) error {
		if err := inject(p, o); err != nil {
			return err
		}
		p.NewLevel().AddEnds()
		return nil
	}
}

func onlineNodes(p *problem.Problem, _ constraint.MinimizeOnlineNodes) error {
	count := p.NewLevel()
	for node := range p.Nodes() {
		count.Add(node.Online().Times(1))
	}
	return nil
}

func imbalance(p *problem.Problem, b constraint.Balance) error {
	var nodes []model.Node
	for node := range p.Nodes() {
		next, _ := node.Next()
		node.SetNext(next)
		if next && !b.Except.Contains(node.ID()) {
			nodes = append(nodes, node.ID())
		}
	}
	level := p.NewLevel()
	for i, name := range b.Resources {
		r, err := FindResource(p, name)
		if err != nil {
			return err
		}
		var load, capacity int64
		for vm := range p.VMs() {
			if vm.Next() == model.Running && !b.Except.Contains(vm.Source()) {
				load += r.Dimension.NextSize(vm.ID())
			}
		}
		for _, node := range nodes {
			capacity += r.Capacity(node)
		}
		mean := float64(load) / float64(capacity)
		for _, node := range nodes {
			if own := float64(r.Capacity(node)); own > 0 {
				level.AddImbalance(r.Dimension, node, problem.Imbalance{
					Centre: mean * own, Tolerance: b.Tolerance * own, Farthest: constraint.BalanceReach * own,
					Price: constraint.BalanceScale * b.Share(i) / own / float64(capacity),
				})
			}
		}
	}
	if fee := math.Round(constraint.BalanceScale * b.LeastGain * b.LeastGain / float64(max(1, len(nodes)))); fee > 0 {
		chargeMoves(p, level, int64(fee), model.VMSet{})
	}
	return nil
}
