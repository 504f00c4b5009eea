package inject

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/problem"
)

func seq(p *problem.Problem, c constraint.SeqRule) error {
	var previous problem.Instant // the zero Instant never happens
	for _, id := range c.VMs {
		if vm := p.VM(id); vm.Changes() {
			p.Order(previous, 0, vm.Start())
			previous = vm.End()
		}
	}
	return nil
}

func noDelay(p *problem.Problem, c constraint.NoDelayRule) error {
	vm := p.VM(c.VM)
	p.Order(vm.Start(), 0, problem.Origin())
	return nil
}

func precedence(p *problem.Problem, c constraint.PrecedenceRule) error {
	if first, second := p.VM(c.First), p.VM(c.Second); first.Keeps() && second.Keeps() {
		p.Order(first.End(), 0, second.Start())
	}
	return nil
}

func serialize(p *problem.Problem, c constraint.SerializeRule) error {
	p.Share(0, 1, movesOf(p, c.VMs)...)
	return nil
}

// movesOf has each of the VMs count 1 while it moves.
func movesOf(p *problem.Problem, vms model.VMSet) (moves []problem.Use) {
	for _, id := range vms.Elements() {
		if vm := p.VM(id); vm.Keeps() {
			moves = append(moves, problem.Use{By: vm, Raise: 1, Lower: 1})
		}
	}
	return moves
}

func synchronize(p *problem.Problem, c constraint.SyncRule) error {
	var switchOvers []problem.Instant
	for _, id := range c.VMs.Elements() {
		switch vm := p.VM(id); {
		case !vm.Keeps():
		case p.Model().VMAttributes().Get(id, "postCopy") == model.Bool(true):
			switchOvers = append(switchOvers, vm.Start())
		default:
			switchOvers = append(switchOvers, vm.End())
		}
	}
	p.Sync(switchOvers...)
	return nil
}

func deadline(p *problem.Problem, c constraint.DeadlineRule) error {
	seconds, err := c.Seconds(p.Now())
	if vm := p.VM(c.VM); err == nil && vm.Keeps() {
		p.Order(vm.End(), -seconds, problem.Origin())
	}
	return err
}

func concurrentMigrations(p *problem.Problem, c constraint.ConcurrentMigrationsRule) error {
	if c.Total != constraint.NoLimit {
		passage := problem.Passage{Amount: 1, Channels: []int32{0}, AtSource: 1}
		p.Carry([]int64{c.Total}, func() problem.Route {
			return func(model.VM, model.Node, model.Node) (problem.Passage, error) { return passage, nil }
		})
	}
	if c.PerNode != constraint.NoLimit {
		channel := channelOfEachNode(p)
		p.Carry(slices.Repeat([]int64{c.PerNode}, channel.Len()), func() problem.Route {
			ends := make([]int32, 2)
			return func(_ model.VM, from, to model.Node) (problem.Passage, error) {
				ends[0], ends[1] = channel.At(from), channel.At(to)
				return problem.Passage{Amount: 1, Channels: ends, AtSource: 1}, nil
			}
		})
	}
	return nil
}

func channelOfEachNode(p *problem.Problem) *model.Table[model.Node, int32] {
	var channel model.Table[model.Node, int32]
	for node := range p.Nodes() {
		channel.Set(node.ID(), int32(channel.Len()))
	}
	return &channel
}

func migrationBudget(p *problem.Problem, c constraint.MigrationBudgetRule) error {
	p.AtMost(c.Amount, allMoves(p)...)
	return nil
}

func allMoves(p *problem.Problem) []problem.Weighted {
	moves, never := make([]problem.Weighted, 0, p.Model().VMCount()), problem.Lit{}.Not()
	for vm := range p.VMs() {
		moves = append(moves, vm.Moves().Times(1))
		if again := vm.StopsOver(); again != never {
			moves = append(moves, again.Times(1))
		}
	}
	return moves
}
