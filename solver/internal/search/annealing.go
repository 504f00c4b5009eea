package search

import (
	"math"
	"math/rand/v2"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Annealer lowers one level of the placement's cost by random shifts and swaps, with
// no scheduler. It may overload nodes on the way, at a penalty that rises for as long
// as they stay so: that lets a large VM in first, and pushes the small ones out after.
type Annealer struct {
	*Search
	sampler
	regime
	rank spec.Rank
	// unit is what a random exchange changes of the level, and so what temperatures are measured in.
	unit float64
	// unforeseen is the most that an exchange has saved beyond its estimate.
	unforeseen int64
	// allowances are the quantiles of an exponential distribution, which Metropolis's rule draws from.
	allowances [1 << 10]float64

	coolings, finishes int
	// reweighAt is the Work at which the weights are next scaled.
	reweighAt int
}

// A regime says what an exchange may add, and how the weights of the overloads follow them.
type regime struct {
	// perCost and perPenalty turn a cost and a weighted violation into temperatures.
	perCost, perPenalty float64
	// Once in so much work, the weights of the violated terms and of the others are scaled.
	period   int
	up, down float64
}

// NewAnnealer returns one that starts from a solution, with a placement of its own. It
// returns nil if no VM can move.
func (s *Search) NewAnnealer(from *spec.Solution, rank spec.Rank) *Annealer {
	return s.newAnnealer(from, rank, annealingOverflow)
}

func (s *Search) newAnnealer(from *spec.Solution, rank spec.Rank, leastOverflow eval.Violation) *Annealer {
	config := Config{Seed: s.rng.Uint64(), Stop: s.stop, Without: s.without}
	x := &Annealer{Search: newSearch(s.p, s.bound, config, leastOverflow), rank: rank}
	x.adopt(from)
	x.sampler = newSampler(x.Search, rand.NewPCG(config.Seed, 0))
	for i := range x.allowances {
		x.allowances[i] = -math.Log((float64(i) + 0.5) / float64(len(x.allowances)))
	}
	if len(x.lots) == 0 {
		return nil
	}
	return x
}

// Rank returns the level that is annealed.
func (x *Annealer) Rank() spec.Rank { return x.rank }

// Cool anneals for about that much work, at the temperature for a progress from 0 to 1.
// Heat multiplies the temperature at the start.
func (x *Annealer) Cool(progress, heat float64, work int) {
	// What an exchange changes depends on how good the placement is, so the first steps measure it anew.
	x.coolings++
	if x.coolings <= calibrations || progress < calibratedShare {
		x.calibrate()
	}
	hottest := heat * firstTemperature
	temperature := hottest * math.Pow(lastTemperature/hottest, min(1, progress/quenchFrom))
	allWork := float64(work) * float64(x.coolings) / max(progress, 0.005)
	x.regime = regime{
		perPenalty: firstPenalty * math.Pow(hottest/temperature, penaltyGrowth),
		period:     max(int(allWork/reweighings), leastPeriodPerNode*len(x.p.Nodes)), up: weightUp, down: weightDown,
	}
	if progress > quenchFrom {
		// The quench goes on down to a tenth of the least that two costs can differ by.
		depth := (progress - quenchFrom) / (1 - quenchFrom)
		quench := math.Pow(min(1, 0.1/x.unit/lastTemperature), depth*depth)
		temperature *= quench
		x.perPenalty, x.down = x.perPenalty/quench, 1
		x.up = math.Pow(weightUp, 1+eval.Times(4, depth))
	}
	if !x.uses(Overloads) {
		x.perPenalty = 1e9
	}
	x.perCost = 1 / (temperature * x.unit)
	x.run(x.Work()+work, func() bool { return false })
}

// calibrate makes and undoes random exchanges, to see what they change.
func (x *Annealer) calibrate() {
	const samples = 1000
	var total, count float64
	for range samples {
		v := x.drawVM()
		e, _ := x.drawExchange(v, x.drawTargets(v))
		if e.To == x.a.Host(v) {
			continue
		}
		before, estimate := x.a.Cost()[x.rank], x.a.ProbeLoads(e).Cost[x.rank]+x.spotsDelta(e.VM, e.To)+x.spotsDelta(e.Guest, x.a.Host(v))
		if x.exchange(e) {
			change := x.a.Cost()[x.rank] - before
			x.unforeseen = max(x.unforeseen, estimate-change)
			total, count = total+math.Sqrt(math.Abs(float64(change))), count+1
		}
		x.a.Rollback(0)
	}
	// The mean of the roots, since a few large VMs would decide the mean itself.
	x.unit = max(1, total*total/max(1, count*count))
}

// run visits VMs until the Work reaches limit, or until it is done.
func (x *Annealer) run(limit int, done func() bool) {
	const visitsPerPoll = 32
	for x.within(limit) {
		for range visitsPerPoll {
			if x.visit(x.drawVM()) && done() {
				return
			}
		}
		if x.Work() >= x.reweighAt {
			x.reweighAt = x.Work() + x.period
			x.a.ScaleWeights(x.up, x.down)
			x.noteOverloads()
		}
	}
}

// price returns a change in temperatures.
func (x *Annealer) price(d *eval.Delta) float64 {
	return eval.Times(d.Cost[x.rank], x.perCost) + eval.Times(x.a.Penalty(d), x.perPenalty)
}

// spotsDelta returns what it would add of the separable costs that v, unless it is NoVM, go to n.
func (x *Annealer) spotsDelta(v spec.VM, n spec.Node) int64 {
	if v == spec.NoVM {
		return 0
	}
	return x.a.SpotCost(v, n, x.rank) - x.a.SpotCost(v, x.a.Host(v), x.rank)
}

// visit draws exchanges for v until it keeps one, and reports whether it did. Most add
// more for v alone, where it would go, than its leaving could save. They go no further.
func (x *Annealer) visit(v spec.VM) bool {
	a, from, nodes := x.a, x.a.Host(v), x.drawTargets(v)
	if len(nodes) == 1 && nodes[0] == from {
		a.Work += 2
		return false
	}
	here := a.SpotCost(v, from, x.rank)
	saved := eval.Times(x.unforeseen+here, x.perCost) - x.price(a.ProbeNode(from, spec.NoVM, v))
	for range min(x.draws, 2*len(nodes)) {
		a.Work += 2
		e, bits := x.drawExchange(v, nodes)
		if e.To == from {
			continue
		}
		allowed := x.allowances[bits%uint64(len(x.allowances))]
		left := allowed + saved - x.price(a.ProbeNode(e.To, v, e.Guest))
		if left < 0 {
			continue
		}
		there := a.SpotCost(v, e.To, x.rank)
		if eval.Times(there, x.perCost) <= left && x.trial(e, there-here, allowed) {
			return true
		}
	}
	return false
}

// trial keeps an exchange if it adds at most so many temperatures. It makes it only if
// its estimate allows, of which the VM's own separable costs are known.
func (x *Annealer) trial(e eval.Exchange, known int64, allowed float64) bool {
	a := x.a
	estimate := known + x.spotsDelta(e.Guest, a.Host(e.VM))
	d := a.ProbeLoads(e)
	estimate += d.Cost[x.rank]
	allowed -= eval.Times(a.Penalty(d), x.perPenalty)
	if eval.Times(estimate-x.unforeseen, x.perCost) > allowed {
		return false
	}
	before, overloads := a.Cost(), a.TotalRemaining()+a.Adds(d)
	if !x.exchange(e) {
		return false
	}
	after := a.Cost()
	change := after[x.rank] - before[x.rank]
	x.unforeseen = max(x.unforeseen, estimate-change)
	// Only the terms about loads may be violated on the way, and no level before this one may rise.
	if a.TotalRemaining() > overloads || before.Compare(&after, x.rank-1) < 0 || eval.Times(change, x.perCost) > allowed {
		a.Rollback(0)
		return false
	}
	a.Keep()
	return true
}

// Finish ends the annealing, with about that much work: it takes off the last overloads,
// and times the placement. It returns a plan if it finds one that might be cheaper than
// best, and reports whether it is done.
func (x *Annealer) Finish(best *spec.Solution, work int) (solution *spec.Solution, done bool) {
	x.finishes++
	if !x.a.Valid() && x.finishes <= finishSteps/2 {
		x.Cool(1, 1, work)
		if !x.a.Valid() {
			return nil, false
		}
	}
	if cost := x.a.Cost(); !cost.Less(&best.Cost) {
		return nil, true
	}
	x.a.ResetWeights()
	x.goHome()
	partial := x.withoutStuckMoves()
	if solution = x.First(work, best.Cost[spec.StopOvers] > 0); solution != nil && (partial == nil || solution.Cost.Less(&partial.Cost)) {
		return solution, true
	}
	return partial, solution != nil || x.finishes >= finishSteps
}

// withoutStuckMoves returns the plan of those moves that can run, if others cannot and it
// is valid. Deadlocks that are never broken then cost a part of the gain, and not all of it.
func (s *Search) withoutStuckMoves() *spec.Solution {
	if !s.a.Valid() || s.schedule().Stuck == 0 {
		return nil
	}
	defer s.a.Rollback(s.a.Mark())
	for _, i := range s.timing.scheduler.Faulty() {
		if t := &s.timing.tasks[i]; t.VM != spec.NoVM && t.Start == spec.Unscheduled && s.mayStay(t.VM) {
			s.a.Commit(eval.Move(t.VM, s.a.Home(t.VM)))
		}
	}
	if !s.a.Valid() || !s.schedule().Valid() {
		return nil
	}
	return s.snapshot()
}
