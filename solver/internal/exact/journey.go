package exact

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A journey is all that a VM may do. Its second leg is that from a stop-over.
type journey struct {
	first, second leg
	stays         []stay
}

// A leg is a task that happens in one of its options, or not at all.
type leg struct {
	happens    sat.Lit
	options    []option
	start, end *clock // in a timed encoding, if it may happen
}

type option struct {
	spec.Task
	lit sat.Lit
}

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

type power struct {
	online sat.Lit
	leg
}

func (e *encoding) power(n spec.Node) *power {
	if e.powers[n] != nil {
		return e.powers[n]
	}
	node, w := &e.p.Nodes[n], &power{}
	task := e.p.Switch(n)
	switch tasks := e.baseTasks[task.Actor]; {
	case !e.freeNode[n]:
		e.hold(&w.leg, tasks)
	case node.Free():
		w.happens = e.f.Var()
	default:
		w.happens = sat.Const(node.Default() != node.Online)
	}
	if e.freeNode[n] && w.happens != sat.False {
		w.options = []option{{task, w.happens}}
	}
	if w.online = w.happens; node.Online {
		w.online = w.happens.Not()
	}
	e.powers[n] = w
	return w
}

// hold fixes a leg to the first of the tasks, or to not happening.
func (e *encoding) hold(l *leg, tasks []spec.Task) {
	if l.happens = sat.Const(len(tasks) > 0); len(tasks) > 0 {
		l.options = []option{{tasks[0], sat.True}}
		l.start, l.end = fixed(tasks[0].Start), fixed(tasks[0].End())
	}
}

// journey returns that of a free VM, or makes that of a held one.
func (e *encoding) journey(v spec.VM) *journey {
	if e.journeys[v] == nil {
		j, tasks := &journey{}, e.baseTasks[spec.ActorOf(v)]
		e.hold(&j.first, tasks)
		e.hold(&j.second, tasks[min(1, len(tasks)):])
		e.listStays(v, j)
	}
	return e.journeys[v]
}

func (e *encoding) chooseJourneys() {
	for _, v := range e.vms {
		if e.f.Void() {
			return
		}
		j := e.chooseJourney(v)
		e.listStays(v, j)
		for _, s := range j.stays {
			// A node that boots for a stop-over cannot shut down again.
			if e.visit(v, s.node); s.final() || !e.p.Nodes[s.node].Online {
				e.f.Add(s.present.Not(), e.power(s.node).online)
			}
		}
	}
}

func (e *encoding) chooseJourney(v spec.VM) *journey {
	p, t := e.p, &e.p.VMs[v]
	j := &journey{first: leg{happens: sat.Const(t.Changes())}, second: leg{happens: sat.False}}
	task := spec.Task{Actor: spec.ActorOf(v), From: t.Source, To: spec.NoNode, Way: p.Change(v)}
	if !t.Runs() {
		if t.Changes() {
			j.first.options = []option{{task, sat.True}}
		}
		return j
	}
	nodes := p.Candidates(v)
	if len(e.nodes) < len(p.Nodes) && (t.Changes() || t.Methods != 0) {
		e.confined = e.confined || slices.ContainsFunc(nodes, func(n spec.Node) bool { return !e.freeNode[n] })
		nodes = e.nodes
	}
	for _, n := range nodes {
		if task.To = n; n == t.Home() || !p.Allows(v, n) || !e.fits(v, n) {
			continue
		}
		if t.Changes() {
			e.offer(&j.first, task)
			continue
		}
		e.offerMigration(&j.first, task)
		if way, possible := p.Copy(v); possible {
			task.Way = way
			e.offer(&j.first, task)
		}
	}
	if t.Keeps() && e.stopOvers {
		e.offerStopOvers(j, task, nodes)
	}
	if t.Keeps() {
		j.first.happens = sat.True
		if p.Allows(v, t.Source) {
			j.first.happens = e.f.Or(lits(j.first.options)...)
		}
	}
	e.f.AtMostOne(lits(j.first.options))
	e.f.Add(append(lits(j.first.options), j.first.happens.Not())...)
	if len(j.first.options) == 0 {
		j.first.happens = sat.False // if it had to, the formula is now unsatisfiable
	}
	return j
}

func (e *encoding) fits(v spec.VM, n spec.Node) bool {
	return !slices.ContainsFunc(e.p.Dimensions, func(d *spec.Dimension) bool { return d.After[v] > d.Final[n] })
}

func (e *encoding) offer(l *leg, task spec.Task) {
	l.options = append(l.options, option{task, e.f.Var()})
}

func (e *encoding) offerMigration(l *leg, task spec.Task) {
	if way, err := e.ways.Migration(task.VM, task.From, task.To); err == nil {
		task.Way = way
		e.offer(l, task)
	}
}

func (e *encoding) offerStopOvers(j *journey, task spec.Task, nodes []spec.Node) {
	p, v, source := e.p, task.VM, task.From
	for _, via := range nodes {
		if via == source || !p.Admits(v, via) || !p.Nodes[via].Online && !p.Nodes[via].MayBeOn || e.f.Void() {
			continue
		}
		first, second := len(j.first.options), len(j.second.options)
		task.From, task.To, task.Leg = source, via, spec.ToStop
		if e.offerMigration(&j.first, task); len(j.first.options) == first {
			continue
		}
		for _, n := range nodes {
			if task.From, task.To, task.Leg = via, n, spec.FromStop; n != via && p.Allows(v, n) && e.fits(v, n) {
				e.offerMigration(&j.second, task)
			}
		}
		if len(j.second.options) == second {
			e.f.Add(j.first.options[first].lit.Not())
			j.first.options = j.first.options[:first]
			continue
		}
		stops, onward := j.first.options[first].lit, e.f.Or(lits(j.second.options[second:])...)
		e.f.Add(stops.Not(), onward)
		e.f.Add(stops, onward.Not())
	}
	e.f.AtMostOne(lits(j.second.options))
	j.second.happens = e.f.Or(lits(j.second.options)...)
}

func lits(options []option) []sat.Lit {
	lits := make([]sat.Lit, len(options))
	for i, o := range options {
		lits[i] = o.lit
	}
	return lits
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

func (e *encoding) listStays(v spec.VM, j *journey) {
	t := &e.p.VMs[v]
	add := func(s stay) {
		if s.vm = v; s.present != sat.False {
			j.stays = append(j.stays, s)
		}
	}
	if t.Keeps() {
		add(stay{node: t.Source, kind: staying, present: j.first.happens.Not()})
	}
	if t.Ran() {
		add(stay{node: t.Source, kind: leaving, present: j.first.happens, until: &j.first})
	}
	var arrivals grouped[stay]
	for _, l := range []*leg{&j.first, &j.second} {
		for _, o := range l.options {
			if o.Leg == spec.ToStop {
				arrivals.add(stay{node: o.To, kind: stopping, from: l, until: &j.second}, o.lit)
			} else if o.To != spec.NoNode {
				arrivals.add(stay{node: o.To, kind: arriving, from: l}, o.lit)
			}
		}
	}
	for _, s := range arrivals.keys {
		s.present = e.f.Or(arrivals.lits[s]...)
		add(s)
	}
	e.journeys[v] = j
}

// staysOn lists the stays that may be on the nodes, and whose they are.
func (e *encoding) staysOn(nodes ...spec.Node) (stays []stay, actors []spec.Actor) {
	for _, n := range nodes {
		for _, v := range slices.Concat(e.p.Residents.Of(n), e.visitors[n]) {
			for _, s := range e.journey(v).stays {
				if s.node == n {
					stays = append(stays, s)
				}
			}
			actors = append(actors, spec.ActorOf(v))
		}
	}
	return stays, actors
}
