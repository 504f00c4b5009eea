package inject

import (
	"math"
	"slices"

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

func minimizeOnlineNodes(p *problem.Problem, _ constraint.MinimizeOnlineNodes) error {
	count := p.NewLevel()
	for node := range p.Nodes() {
		count.Add(node.Online().Times(1))
	}
	p.NewLevel().AddEnds()
	return nil
}

func balance(p *problem.Problem, b constraint.Balance) error {
	var online []model.Node
	for node := range p.Nodes() {
		next, _ := node.Next()
		node.SetNext(next)
		if next {
			online = append(online, node.ID())
		}
	}
	excess := p.NewLevel()
	dimensions := make([]*problem.Dimension, len(b.Resources))
	// thresholds has, for each node, the largest load of each resource that costs nothing.
	thresholds := make([]int64, len(online)*len(dimensions))
	for i, name := range b.Resources {
		r, err := FindResource(p, name)
		if err != nil {
			return err
		}
		dimensions[i] = r.Dimension
		allowance := allowance(p, r.Dimension, online, b.Tolerance)
		for j, node := range online {
			threshold := problem.Unlimited
			if capacity := r.Dimension.Capacity(node); capacity > 0 && capacity <= constraint.BalanceScale {
				price := constraint.BalanceScale / capacity
				excess.AddExcess(r.Dimension, node, price, allowance)
				threshold = allowance / price
			}
			thresholds[j*len(dimensions)+i] = threshold
		}
	}
	for vm := range oversized(p, dimensions, online, thresholds) {
		excess.Add(vm.Moves().Times(constraint.BalanceScale * int64(len(dimensions))))
	}
	p.NewLevel().AddEnds()
	return nil
}

// allowance is the mean utilisation plus the tolerance, in the units of the cost.
func allowance(p *problem.Problem, d *problem.Dimension, online []model.Node, tolerance float64) int64 {
	var load, capacity int64
	for vm := range p.VMs() {
		if vm.Next() == model.Running {
			load += d.NextSize(vm.ID())
		}
	}
	for _, node := range online {
		capacity += d.Capacity(node)
	}
	if load > capacity || capacity == 0 {
		return 0 // there is no plan, or no load
	}
	return int64(math.Ceil(constraint.BalanceScale * (float64(load)/float64(capacity) + tolerance)))
}

// oversized yields the VMs that would pass a threshold of every node on their own.
func oversized(p *problem.Problem, dimensions []*problem.Dimension, online []model.Node, thresholds []int64) func(func(problem.VM) bool) {
	var shapes [][]int64
	for i, shape := range slices.Collect(slices.Chunk(thresholds, len(dimensions))) {
		if slices.ContainsFunc(dimensions, func(d *problem.Dimension) bool { return d.Capacity(online[i]) > 0 }) {
			shapes = append(shapes, shape)
		}
	}
	// The roomiest come first, and suit nearly every VM.
	slices.SortFunc(shapes, func(a, b []int64) int { return slices.Compare(b, a) })
	shapes = slices.CompactFunc(shapes, slices.Equal)
	return func(yield func(problem.VM) bool) {
		for vm := range p.VMs() {
			suits := func(shape []int64) bool {
				for i, d := range dimensions {
					if d.NextSize(vm.ID()) > shape[i] {
						return false
					}
				}
				return true
			}
			if !slices.ContainsFunc(shapes, suits) && !yield(vm) {
				return
			}
		}
	}
}
