package problem

import (
	"errors"
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Evaluator is a plugin's own measure of where some VMs end, kept up to date as the
// solver places and removes them. It starts at 0, with no VM placed. Its value is
// the sum of the deltas of the VMs that are placed, and must not depend on their order.
type Evaluator interface {
	// Delta returns what placing vm, which has no host, on the node would add. It changes nothing.
	Delta(vm model.VM, node model.Node) int64
	// Place gives a host to vm, which has none.
	Place(vm model.VM, node model.Node)
	// Remove takes vm off the node on which it was placed.
	Remove(vm model.VM, node model.Node)
}

var errTooLarge = errors.New("one of its quantities could pass ±2⁶⁰")

// Evaluate returns what an evaluator makes of those of the VMs that end running.
// Once all are placed, that must be from 0 to most. Each goroutine of the solver calls
// newEvaluator for one of its own.
//
// It is for what no other term can say. The search uses it like any other, but the
// exact engine can only try placements and ask, so it proves little beyond tiny instances.
func (p *Problem) Evaluate(vms model.VMSet, most int64, newEvaluator func() Evaluator) Quantity {
	name, out := p.injecting(), p.out
	group := &spec.Group{VMs: p.endRunning(vms)}
	p.countOn(group.VMs)
	return p.derive(spec.Quantity{
		Kind: spec.Evaluated, Group: group, Most: p.amount(most),
		NewEvaluator: func() spec.Evaluator {
			defer spec.NamePanic(name)
			return &pluginEvaluator{newEvaluator(), name, out, most}
		},
	})
}

// pluginEvaluator translates indexes to ids, and has a panic name the plugin.
type pluginEvaluator struct {
	own  Evaluator
	name string
	p    *spec.Problem
	most int64
}

func (e *pluginEvaluator) Delta(v spec.VM, n spec.Node) int64 {
	defer spec.NamePanic(e.name)
	return e.own.Delta(e.p.VMIDs[v], e.p.NodeIDs[n])
}

func (e *pluginEvaluator) Place(v spec.VM, n spec.Node) {
	defer spec.NamePanic(e.name)
	e.own.Place(e.p.VMIDs[v], e.p.NodeIDs[n])
}

func (e *pluginEvaluator) Remove(v spec.VM, n spec.Node) {
	defer spec.NamePanic(e.name)
	e.own.Remove(e.p.VMIDs[v], e.p.NodeIDs[n])
}

func (e *pluginEvaluator) CheckRange(value int64) {
	if value < 0 || value > e.most {
		panic(&spec.Fault{Name: e.name, Err: fmt.Errorf("its evaluator gives a placement %d, which is not from 0 to %d", value, e.most)})
	}
}
