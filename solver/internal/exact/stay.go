package exact

import (
	"iter"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A stay is a time that a VM may spend on a node.
type stay struct {
	vm      spec.VM
	node    spec.Node
	kind    stayKind
	present sat.Lit
	// It lasts from the start of one leg to the end of another. Nil is the start, or the end, of the plan.
	from, until *leg
}

type stayKind uint8

const (
	staying stayKind = iota
	leaving
	stopping
	arriving
)

func (s *stay) final() bool { return s.until == nil }

// size returns what the VM holds during the stay, before any growth in place.
func (s *stay) size(d *spec.Dimension) int64 {
	switch s.kind {
	case leaving:
		return d.Before[s.vm]
	case arriving:
		return d.After[s.vm]
	default:
		return d.Kept(s.vm)
	}
}

func (e *encoding) listStays(v spec.VM, next *transition) {
	t := &e.p.VMs[v]
	add := func(s stay) {
		if s.vm = v; s.present != sat.False {
			next.stays = append(next.stays, s)
		}
	}
	if t.Keeps() {
		add(stay{node: t.Source, kind: staying, present: next.first.happens.Not()})
	}
	if t.Ran() {
		add(stay{node: t.Source, kind: leaving, present: next.first.happens, until: &next.first})
	}
	var arrivals grouped[stay]
	for _, l := range []*leg{&next.first, &next.second} {
		for _, o := range l.options {
			if o.Leg == spec.ToStop {
				arrivals.add(stay{node: o.To, kind: stopping, from: l, until: &next.second}, o.lit)
			} else if o.To != spec.NoNode {
				arrivals.add(stay{node: o.To, kind: arriving, from: l}, o.lit)
			}
		}
	}
	for _, s := range arrivals.keys {
		s.present = e.f.Or(arrivals.lits[s]...)
		add(s)
	}
}

// finalStays yields where a VM may end, each node with the literal that it does.
// A node may come twice.
func (e *encoding) finalStays(v spec.VM) iter.Seq2[spec.Node, sat.Lit] {
	return func(yield func(spec.Node, sat.Lit) bool) {
		for _, s := range e.transition(v).stays {
			if s.final() && !yield(s.node, s.present) {
				return
			}
		}
	}
}

// endsOn returns the literal that holds if a VM ends on a node.
func (e *encoding) endsOn(v spec.VM, n spec.Node) sat.Lit {
	return e.anyStay(v, func(s *stay) bool { return s.final() && s.node == n })
}

func (e *encoding) anyStay(v spec.VM, counts func(*stay) bool) sat.Lit {
	var present []sat.Lit
	stays := e.transition(v).stays
	for i := range stays {
		if counts(&stays[i]) {
			present = append(present, stays[i].present)
		}
	}
	e.f.Spend(len(stays) / sizesPerWork)
	return e.f.Or(present...)
}

// staysOn lists the stays that may be on the nodes. It leaves out held VMs that
// are elsewhere, so more stays must never make a term that reads it easier to meet.
func (e *encoding) staysOn(nodes ...spec.Node) (stays []stay) {
	for _, n := range nodes {
		add := func(v spec.VM) {
			for _, s := range e.transition(v).stays {
				if s.node == n {
					stays = append(stays, s)
				}
			}
		}
		for v := range e.base.users(n) {
			switch free := !e.held(ofVM(v)); {
			case free && e.p.VMs[v].Source != n: // it is among the visitors
			case free || len(e.base.tasksOf(spec.ActorOf(v))) > 0:
				add(v)
			case e.p.VMs[v].Keeps() && !e.base.unplaced(v):
				stays = append(stays, stay{vm: v, node: n, kind: staying, present: sat.True})
			}
		}
		for _, v := range e.visitors[n] {
			add(v)
		}
	}
	e.f.Spend(len(nodes) + len(stays))
	return stays
}

// grouped gathers literals by key, in the order in which the keys first come.
type grouped[K comparable] struct {
	keys []K
	lits map[K][]sat.Lit
}

func (g *grouped[K]) add(key K, l sat.Lit) {
	if g.lits == nil {
		g.lits = map[K][]sat.Lit{}
	}
	if _, known := g.lits[key]; !known {
		g.keys = append(g.keys, key)
	}
	g.lits[key] = append(g.lits[key], l)
}
