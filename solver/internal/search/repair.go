package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

const (
	// culpritsTried is how many VMs a step tries to move.
	culpritsTried = 8
	// relaxEvery is the number of steps after which a long repair forgets its weights.
	relaxEvery = 2000
	// chainSteps is how long a chain may first be. Each failure allows a little more.
	chainSteps = 12
)

// A culprit is a VM whose move could help a broken term, and its promise.
type culprit struct {
	vm      spec.VM
	promise float64
}

func (s *State) sortCulprits() {
	slices.SortFunc(s.culprits, func(a, b culprit) int {
		if a.promise != b.promise {
			return cmp.Compare(b.promise, a.promise)
		}
		return int(a.vm - b.vm)
	})
}

// Placed reports whether the placement respects every term.
func (s *State) Placed() bool { return len(s.broken.list) == 0 && len(s.stranded) == 0 }

// Place searches for a placement alone, for about that much work.
func (s *State) Place(work int, stop func() bool) bool { return s.repair(s.Work()+work, stop) }

// repair works on broken terms until none is left or the work reaches limit. A
// chain of steps that has not lowered the harm within its patience is undone,
// which keeps the plan short; the weights that it raised send the next one elsewhere.
func (s *State) repair(limit int, stop func() bool) bool {
	for len(s.broken.list) > 0 && s.Work() < limit && !stop() {
		if s.chain.steps == 0 {
			s.chain.harm = s.totalHarm
		}
		if t := s.repairStep(); s.chain.steps == 0 {
			s.chain.root = t
		}
		if s.step%relaxEvery == 0 {
			s.relax()
		}
		if s.chain.steps++; s.totalHarm < s.chain.harm-times(s.severity(s.chain.root), s.chain.enough())-1e-6 || len(s.broken.list) == 0 {
			s.journal, s.chain = s.journal[:0], chain{}
		} else if s.chain.steps > s.patience() {
			s.rollback(0)
			s.chain.steps = 0
			s.chain.failures++
			s.waive(s.chain.root)
		}
	}
	if s.Placed() {
		s.cancelIdleBoots()
		s.journal, s.chain = s.journal[:0], chain{}
	}
	return s.Placed()
}

// patience is how long the chain may grow. When wish after wish has had to go,
// the next is unlikely to be worth much effort.
func (s *State) patience() int {
	if s.guard(s.chain.root) != spec.True {
		return chainSteps / (1 + s.chain.waived)
	}
	return chainSteps + s.chain.failures/2
}

// waive turns off the guard of a broken term, if that lowers the harm.
func (s *State) waive(t term) {
	if guard, harm := s.guard(t), s.totalHarm; guard != spec.True && s.broken.has(t) {
		if s.apply(toggle(guard.Atom())); s.totalHarm < harm {
			s.chain.failures = 0
			s.chain.waived++
		} else {
			s.apply(toggle(guard.Atom()))
		}
	}
}

// Harm returns about how many VMs must still move for the terms to hold.
func (s *State) Harm() float64 { return s.totalHarm }

// A chain is the steps in the journal.
type chain struct {
	root  term    // the one that its first step worked on
	harm  float64 // before it
	steps int
	// The chains undone, and the guards turned off for it, since one succeeded.
	failures, waived int
}

// enough is the harm that a chain must take off to be kept. Keeping the slightest
// gains would string VMs out in long queues, each waiting for the next.
func (c *chain) enough() float64 { return 0.3 / (1 + times(c.failures, 0.25)) }

// A remedy is the best change found for a broken term.
type remedy struct {
	change
	// energy is what the change adds, and relief what it takes off the term's harm.
	energy, relief float64
}

// repairStep works on one broken term, which it returns.
func (s *State) repairStep() term {
	s.step++
	s.steps += 10
	t := s.nextTerm()
	best := remedy{energy: math.Inf(1)}
	s.culprits, s.toggles = s.culprits[:0], s.toggles[:0]
	s.accuse(t)
	for _, c := range s.toggles {
		s.tryToggle(t, c, &best)
	}
	s.sortCulprits()
	s.culprits = slices.DeleteFunc(s.culprits, func(c culprit) bool { return s.frozen(relocate(c.vm, spot{})) })
	for i := range min(len(s.culprits), culpritsTried) {
		// The most promising may all have nowhere to go, so the last few are drawn by lot.
		if i >= culpritsTried*3/4 {
			s.culprits[i] = s.culprits[i+s.rng.IntN(len(s.culprits)-i)]
		}
		s.tryMove(t, s.culprits[i].vm, &best)
	}
	if best.kind == noChange {
		s.raise(t, baseWeight)
		return t
	}
	if best.energy >= 0 {
		s.raise(t, best.energy/max(best.relief, 0.25)+0.1*baseWeight)
	}
	s.commit(best.change)
	s.freeze(best.change, 2+s.rng.IntN(4))
	if t >= s.firstTogether && t < s.firstSum && s.chain.failures > 0 && s.rng.IntN(8) == 0 {
		s.regroup(s.p.Togethers[t-s.firstTogether].VMs)
	}
	return t
}

// nextTerm mostly follows the chain: it takes the term that the last change broke.
func (s *State) nextTerm() term {
	broken := s.broken.list
	if len(s.journal) == 0 || s.rng.IntN(8) == 0 {
		return broken[s.rng.IntN(len(broken))]
	}
	if last := s.journal[len(s.journal)-1]; last.kind == relocation {
		for _, n := range []spec.Node{s.host[last.vm], last.at.node} {
			if n != spec.NoNode && s.broken.has(term(n)) {
				return term(n)
			}
		}
	}
	return broken[len(broken)-1]
}

// regroup places VMs afresh, which single moves cannot do for those that must be together.
func (s *State) regroup(vms []spec.VM) {
	for _, v := range vms {
		s.pickUp(v)
	}
	s.putBack(4 * baseWeight)
}

func (s *State) tryToggle(t term, c change, best *remedy) {
	if s.frozen(c) {
		return
	}
	energy, harm := s.energy, s.harm[t]
	s.apply(c)
	if added := s.energy - energy; s.harm[t] < harm && added < best.energy {
		*best = remedy{c, added, harm - s.harm[t]}
	}
	s.apply(c)
}

// leastPrice is at most that of any spot for v but the one that it was lifted from.
func (s *State) leastPrice(v spec.VM, from spot) float64 {
	t := &s.p.VMs[v]
	if from != s.home(v) || len(s.p.Carriers) > 0 || t.Methods != spec.Migrate {
		return 0
	}
	return float64(t.Duration) * s.moveWorth
}

func (s *State) tryMove(t term, v spec.VM, best *remedy) {
	energy, harm := s.energy, s.harm[t]
	from := s.lift(v)
	gain := energy - s.energy
	q := s.ask(v)
	q.barred, q.focus, q.allowed, q.price = from.node, t, harm-s.harm[t], best.energy+gain
	// Only an atom can make a spot cost less than nothing.
	if q.price > s.leastPrice(v, from) && q.allowed > 0 || len(s.p.AtomsOf.Of(v)) > 0 {
		if at := s.find(q); at.node != spec.NoNode {
			*best = remedy{relocate(v, at), q.price - gain, 1}
			if q.allowed > 0 {
				best.relief = q.allowed
			}
		}
	}
	s.place(v, from)
}
