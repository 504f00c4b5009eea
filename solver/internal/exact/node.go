package exact

import (
	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A power is a node's switch, and its final state.
type power struct {
	online sat.Lit
	leg
}

func (e *encoding) power(n spec.Node) *power {
	held := e.held(ofNode(n))
	if w := e.powers[n]; w != nil {
		return w
	}
	node, w := &e.p.Nodes[n], &power{}
	switch {
	case held:
		w.hold(e.base.tasksOf(spec.NodeActor(n)))
	case node.Free():
		w.happens = e.f.Var()
	default:
		w.happens = sat.Const(node.Default() != node.Online)
	}
	if !held && w.happens != sat.False {
		w.options = []option{{e.p.Switch(n), w.happens}}
	}
	if w.online = w.happens; node.Online {
		w.online = w.happens.Not()
	}
	e.powers[n] = w
	return w
}

// addNodes adds a rule for each node: its power and its capacities.
func (c *encoder) addNodes() {
	for i, n := range c.p.AllNodes {
		c.addRule(rule{encode: func(e *encoding, relaxation []sat.Lit) { e.node(n, relaxation) }}, subject{nodes: c.p.AllNodes[i : i+1]})
	}
}

func (e *encoding) node(n spec.Node, relaxation []sat.Lit) {
	w, stays := e.power(n), e.staysOn(n)
	if node := &e.p.Nodes[n]; !node.Free() && w.online != sat.Const(node.Default()) {
		e.f.AddUnless(relaxation) // the base has switched a node that it may not
	}
	for _, s := range stays {
		if w.online != sat.True && !e.frees(ofVM(s.vm)) {
			e.requirePower(s, relaxation)
		}
	}
	for _, d := range e.p.Dimensions {
		if e.f.Void() {
			return
		}
		e.limitFinalLoad(stays, d, d.Final[n], relaxation)
		e.limitLoad(stays, d, d.Capacity[n], nil, relaxation)
	}
	if e.timed && w.start != nil {
		e.orderPower(n, stays, relaxation)
	}
}

// requirePower has the node of a stay end online, if the stay needs that. A node
// that boots for a stop-over cannot shut down again.
func (e *encoding) requirePower(s stay, relaxation []sat.Lit) {
	if s.final() || !e.p.Nodes[s.node].Online {
		e.f.AddUnless(relaxation, s.present.Not(), e.power(s.node).online)
	}
}

// orderPower has VMs arrive after their node's boot, and leave before its shutdown.
func (e *encoding) orderPower(n spec.Node, stays []stay, relaxation []sat.Lit) {
	w := e.power(n)
	for _, v := range e.p.Residents.Of(n) {
		if e.p.VMs[v].Ran() {
			continue
		}
		if t := e.transition(v); t.first.end != nil {
			stays = append(stays, stay{vm: v, present: sat.True, until: &t.first}) // it sleeps there until then
		}
	}
	for _, s := range stays {
		unless := []sat.Lit{s.present.Not(), w.happens.Not()}
		if !e.frees(ofVM(s.vm)) {
			unless = append(unless, relaxation...)
		}
		if !e.p.Nodes[n].Online {
			e.precede(precedence{w.end, 0, s.from.start}, unless...)
		} else if s.until != nil {
			e.precede(precedence{s.until.end, 0, w.start}, unless...)
		}
	}
}
