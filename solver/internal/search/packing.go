package search

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Packer lowers a level that is paid for online nodes. It empties one, and then fits
// that node's VMs into the others. Unlike the operator that empties a node, it keeps at
// that for as long as it takes.
type Packer struct {
	*Search
	method packingMethod
	rank   spec.Rank
	// target is the level's cost once the VMs fit, which is below that of the best plan.
	target int64
	// An attempt is given up once the work reaches a limit, which is later each time.
	giveUp, attemptWork int
}

// A packingMethod is one way to make VMs fit. Each is far better than the other on some problems.
type packingMethod interface {
	// begin takes over the guests of a node that was just switched off. Online lists the others.
	begin(guests []spec.VM, online []spec.Node)
	// work goes on until the placement is valid, or the search's Work reaches limit.
	work(limit int)
}

// Packing names a packingMethod.
type Packing int

// The ways to pack.
const (
	// ByOverloads puts the VMs anywhere, and anneals the overloads away. It suits nodes of many VMs.
	ByOverloads Packing = iota
	// ByEjections overloads nothing, and trades the VMs that are left over for others. It suits nodes of few.
	ByEjections
)

// NewPacker returns one for a level of the cost, or nil if no VM can move.
func (s *Search) NewPacker(packing Packing, from *spec.Solution, rank spec.Rank) *Packer {
	annealer := s.newAnnealer(from, rank, packingOverflow)
	if annealer == nil {
		return nil
	}
	k := &Packer{Search: annealer.Search, method: overloading{annealer}, rank: rank, target: math.MaxInt64, attemptWork: firstAttemptWork}
	if packing == ByEjections {
		k.method = newEjecting(k.Search)
	}
	return k
}

// Rank returns the level that is lowered.
func (k *Packer) Rank() spec.Rank { return k.rank }

// Pack works about that much, and returns a plan if it finds one. It reports false if
// no node of the best plan can be emptied.
func (k *Packer) Pack(best *spec.Solution, work int) (found *spec.Solution, packing bool) {
	for limit := k.Work() + work; k.within(limit); {
		expired := k.Work() > k.giveUp && k.target < best.Cost[k.rank]
		if expired {
			k.attemptWork += k.attemptWork / 2
		}
		if (expired || k.target >= best.Cost[k.rank]) && !k.begin(best) {
			return found, found != nil
		}
		k.method.work(limit)
		if !k.a.Valid() {
			continue
		}
		k.goHome()
		solution := k.First(work/4, false)
		if solution != nil && solution.Cost.Less(&best.Cost) {
			best, found = solution, solution
		} else {
			k.target = math.MaxInt64
		}
	}
	return found, true
}

// begin switches off a node of the best plan.
func (k *Packer) begin(best *spec.Solution) bool {
	const tries = 8
	a := k.a
	for range tries {
		k.adopt(best)
		k.sampleCost()
		guests, vacated := k.vacate(k.candidates.Nodes)
		k.tabu.clear()
		if vacated && a.Cost()[k.rank] < best.Cost[k.rank] {
			k.target, k.giveUp = a.Cost()[k.rank], k.Work()+k.attemptWork
			k.method.begin(guests, slices.DeleteFunc(slices.Clone(k.p.AllNodes), func(n spec.Node) bool { return !a.Online(n) }))
			a.Keep()
			return true
		}
	}
	k.target = math.MaxInt64
	return false
}

type overloading struct{ *Annealer }

func (o overloading) begin(guests []spec.VM, online []spec.Node) {
	o.online = online
	for _, v := range guests {
		q := o.newInsertion(v)
		q.nodes = online
		if at, found := o.bestSpot(q); found {
			o.a.Commit(eval.Move(v, at))
		}
	}
}

func (o overloading) work(limit int) {
	if len(o.a.Unplaced()) > 0 {
		o.a.Work += limit - o.Work() // some VM may go nowhere, and the attempt runs out
		return
	}
	o.mix, o.regime = packingMix(), packingRegime(len(o.online))
	o.run(limit, o.a.Valid)
}
