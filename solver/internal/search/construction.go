package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Construct places every VM that must go somewhere, the largest first. It also
// moves those that the hint gives a host or, if it is nil, those that the bound expects
// to move. It gives up the wishes that are broken then, and returns how many VMs had to
// give up their room.
func (s *Search) Construct(hint []spec.Node) (ejected int) {
	s.follow(hint)
	s.pending = slices.Grow(s.pending[:0], len(s.a.Unplaced())+len(s.bound.Expected))
	for _, v := range s.a.Unplaced() {
		s.pending = append(s.pending, rankedVM{vm: v})
	}
	for i := 0; i < len(s.bound.Expected) && hint == nil && s.uses(BoundEvictions); i++ {
		s.remove(s.bound.Expected[i])
	}
	hosts := s.hostsToFillEvenly()
	s.cooled = make(map[spec.VM]spec.Node, len(s.pending))
	for s.sortPending(0); len(s.pending) > 0; s.a.Keep() {
		if s.stop() {
			return ejected
		}
		v := s.popPending()
		if hosts != nil && !s.fitsAtHome(v) && s.insertCool(v, hosts) {
			continue
		}
		if s.foreseen[v] && s.mayStay(v) {
			s.evict(v)
		} else {
			ejected += s.insert(v, true, 0)
		}
		if hosts != nil {
			hosts.update(s.a.Host(v))
		}
	}
	s.waived = s.waiveBroken()
	return ejected
}

// AddOptionalMoves follows Construct. It grants the wishes that are easy, leaving the others
// for Improve to win, and evens the loads. It reports whether that lowered the cost.
func (s *Search) AddOptionalMoves() (added bool) {
	before := s.a.Cost()
	if s.uses(Granting) {
		s.grant(s.waived)
	}
	s.even()
	return s.a.Cost() != before
}

// hostsToFillEvenly returns nil unless the pending VMs should go to the coolest hosts.
func (s *Search) hostsToFillEvenly() *heatOrder {
	_, priced := s.a.ImbalanceRank()
	if len(s.pending) > 0 && s.spreadsLoad() && (priced || s.bulks.fill <= roomy && !s.ways.Timed) {
		return s.orderByHeat()
	}
	return nil
}

// fitsAtHome reports whether an unplaced VM could stay for free.
func (s *Search) fitsAtHome(v spec.VM) bool {
	home := s.p.VMs[v].Source
	return s.mayStay(v) && s.a.HasFreeRoom(home, s.a.Sizes(v)) && !s.a.Worsens(s.a.Probe(v, home), eval.NoTerm)
}

// evict places a VM that the bound expects to move. If that would violate a term it
// goes home: another VM of its node may move more easily.
func (s *Search) evict(v spec.VM) {
	q := s.newInsertion(v)
	q.valid, q.mayOverload = true, false
	q.effort *= 16
	at, found := s.bestSpot(q)
	if !found {
		at = s.a.Home(v)
	}
	s.a.Commit(eval.Move(v, at))
}

// insert places an unplaced VM. If it fits nowhere at once, and mayEject is set, it
// may take the room of smaller VMs, which become pending. It returns their number.
func (s *Search) insert(v spec.VM, mayEject bool, noise float64) (ejected int) {
	q := s.newInsertion(v)
	q.noise, q.mayOverload = noise, false
	q.effort *= 4
	at, found := s.bestSpot(q)
	// No ejection shortens the queue on a channel.
	if mayEject && q.ideals+q.queued == 0 && s.uses(Ejection) && s.findEjection(q) {
		at, found, ejected = q.best, true, len(s.ejection.best)
		for _, guest := range s.ejection.best {
			s.eject(guest)
		}
	}
	if !found {
		q = s.newInsertion(v)
		q.noise = noise
		at, found = s.bestSpot(q)
	}
	// A sample of the nodes may miss the few that are possible.
	for nodes := s.p.Candidates(v); !found && len(nodes) > 0; nodes = nodes[1:] {
		s.a.Work++
		at, found = s.spotOn(v, nodes[0])
	}
	if found {
		s.a.Commit(eval.Move(v, at))
	}
	return ejected
}

// remove unplaces a VM, and makes it pending.
func (s *Search) remove(v spec.VM) {
	if s.a.Movable(v) {
		s.a.Unplace(v)
		s.pending = append(s.pending, rankedVM{vm: v})
	}
}

// sortPending puts the largest VMs last, give or take a share of noise.
func (s *Search) sortPending(noise float64) {
	for i := range s.pending {
		s.pending[i].key = s.bulk(s.pending[i].vm) * (1 + eval.Times(noise, s.rng.Float64()))
	}
	sortRanked(s.pending)
}

func (s *Search) popPending() spec.VM {
	last := s.pending[len(s.pending)-1]
	s.pending = s.pending[:len(s.pending)-1]
	return last.vm
}

// reinsert places the pending VMs: at home those that now fit there for free, and
// then the largest first.
func (s *Search) reinsert(noise float64) {
	s.sortPending(noise)
	ejections := 2*len(s.pending) + 8
	for _, p := range slices.Backward(s.pending) {
		if s.fitsAtHome(p.vm) {
			s.a.Commit(eval.Move(p.vm, s.a.Home(p.vm)))
		}
	}
	s.pending = slices.DeleteFunc(s.pending, func(p rankedVM) bool { return s.a.Host(p.vm) != spec.NoNode })
	for turn := 0; len(s.pending) > 0; turn++ {
		s.insert(s.popPending(), turn < ejections, noise)
	}
}

// displace moves a VM to its best other host, whatever that violates, and keeps it there for a while.
func (s *Search) displace(v spec.VM, noise float64) bool {
	from := s.a.Unplace(v)
	q := s.newInsertion(v)
	q.barred, q.noise = from.Node, noise
	at, found := s.bestSpot(q)
	if !found {
		s.a.Rollback(s.a.Mark() - 1)
		return false
	}
	s.commitFor(eval.Move(v, at), 8)
	return true
}

// commitFor makes a change that no repair may undo for so many steps.
func (s *Search) commitFor(c eval.Change, tenure int) {
	s.a.Commit(c)
	s.tabu.forbid(c, tenure)
}

// moveGroup moves VMs at once, the largest first. If it reports false, some are left unplaced.
func (s *Search) moveGroup(g eval.Group, noise float64) bool {
	total := make([]int64, len(s.p.Dimensions))
	for _, v := range g.VMs {
		s.pending = append(s.pending, rankedVM{vm: v})
		for d, size := range s.a.Sizes(v) {
			total[d] += size
		}
	}
	s.sortPending(noise)
	leader := s.pending[len(s.pending)-1].vm
	from := s.a.Host(leader)
	for _, v := range g.VMs {
		s.a.Unplace(v)
	}
	for len(s.pending) > 0 {
		q := s.newInsertion(s.popPending())
		q.nodes, q.noise = g.Nodes, noise
		if g.Nodes == nil && q.vm == leader {
			q.barred, q.sizes = from, total
		}
		at, found := s.bestSpot(q)
		if !found {
			s.pending = s.pending[:0]
			return false
		}
		s.a.Commit(eval.Move(q.vm, at))
	}
	return true
}

// emptyNode switches off the least loaded of the nodes, and finds its guests other
// hosts. If it reports false, some VM still needs the node or is left unplaced.
func (s *Search) emptyNode(nodes []spec.Node) bool {
	guests, vacated := s.vacate(nodes)
	if !vacated {
		return false
	}
	for _, v := range guests {
		s.pending = append(s.pending, rankedVM{vm: v})
	}
	s.reinsert(0)
	return len(s.a.Unplaced()) == 0
}

// vacate unplaces the guests of the least loaded of the nodes, and keeps it off. It
// reports false if some VM needs each of them.
func (s *Search) vacate(nodes []spec.Node) (guests []spec.VM, vacated bool) {
	emptiest, least := spec.NoNode, 0.0
	for _, n := range nodes {
		load := 0.0
		for _, v := range s.a.Guests(n) {
			load += 1 + eval.Times(len(s.p.Dimensions), s.bulk(v))
		}
		s.a.Work += len(s.a.Guests(n))
		movable := !slices.ContainsFunc(s.a.Guests(n), func(v spec.VM) bool { return !s.a.Movable(v) })
		if movable && !s.tabu.holdsVariable(s.a.Idle(n)) && (emptiest == spec.NoNode || load < least) {
			emptiest, least = n, load
		}
	}
	if emptiest == spec.NoNode {
		return nil, false
	}
	idle := eval.Flip(s.a.Idle(emptiest))
	if s.a.IdlesOnline(emptiest) {
		s.a.Commit(idle)
	}
	s.tabu.forbid(idle, untilCleared)
	guests = slices.Clone(s.a.Guests(emptiest))
	for _, v := range guests {
		s.a.Unplace(v)
	}
	return guests, s.a.Empty(emptiest)
}
