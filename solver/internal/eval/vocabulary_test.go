package eval

import (
	"math/rand/v2"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// vocabulary posts, at random, the kinds of terms and costs that no built-in constraint does.
type vocabulary struct {
	constraint.MinimizeMTTR
	seed uint64
}

// collisions counts the pairs of VMs on nodes of the same parity.
type collisions [2]int64

func (c *collisions) Delta(_ model.VM, n model.Node) int64 { return c[n%2] }
func (c *collisions) Place(_ model.VM, n model.Node)       { c[n%2]++ }
func (c *collisions) Remove(_ model.VM, n model.Node)      { c[n%2]-- }

func injectVocabulary(p *problem.Problem, o vocabulary) error {
	rng := rand.New(rand.NewPCG(o.seed, 2))
	cpu, err := inject.FindResource(p, "cpu")
	if err != nil {
		return err
	}
	nodes, vms := p.Model().NodeCount(), p.Model().VMCount()
	node := func() model.Node { return model.Node(rng.IntN(nodes)) }
	vm := func() model.VM { return model.VM(rng.IntN(vms)) }
	group := func() model.VMSet { return model.SetOf(vm(), vm(), vm(), vm()) }
	signed := func() int64 { return rng.Int64N(9) - 4 }
	racks := make([][]model.Node, 3)
	for n := range nodes {
		racks[n%3] = append(racks[n%3], model.Node(n))
	}
	all := p.Zones(model.GroupsOf(model.SetOf(racks[0]...), model.SetOf(racks[1]...), model.SetOf(racks[2]...)))
	level := p.NewLevel()
	for _, zones := range []problem.Zones{problem.EachNode(), all, p.Zones(model.GroupsOf(model.SetOf(racks[0]...), model.SetOf(racks[1]...)))} {
		leaders, wish := group(), p.Wish(2)
		wish.Span(leaders, zones, 2)
		p.Follow(group(), leaders, zones)
		wish.Follow(leaders, group(), zones)
		wish.LimitArrivals(cpu.Dimension, node(), rng.Int64N(4))
		level.AddLoadCost(node(), signed(), problem.UnitPrice{Dimension: cpu.Dimension, Price: signed()}, problem.UnitPrice{Dimension: p.Count(), Price: signed()})

		fullest, load := p.Max(p.CountByZone(group(), zones)...), p.FinalLoad(cpu.Dimension, model.SetOf(node(), node()))
		own := p.Evaluate(group(), 6, func() problem.Evaluator { return new(collisions) })
		sum := p.Sum(signed(), fullest.Times(signed()), load.Times(signed()), own.Times(signed()),
			p.VM(vm()).Moves().Times(signed()), p.Node(node()).Online().Times(signed()), p.NewBool().Times(signed()))
		wish.Bound(sum, signed())
		level.AddQuantity(p.PositivePart(sum).Times(signed()), load.Times(1))
	}
	level.AddMoveCost(func(vm model.VM, from, to model.Node) int64 { return int64(vm) + 3*int64(from^to) })
	level.AddPairCosts(all, func(a, b int) int64 { return int64(1 + a*b) },
		problem.Pair{A: vm(), B: vm(), Weight: 2}, problem.Pair{A: 0, B: vm(), Weight: 3}, problem.Pair{A: vm(), B: 0, Weight: 1})
	return nil
}
