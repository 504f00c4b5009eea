package search

import (
	"iter"
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// An insertion is the search for the best spot of one unplaced VM.
type insertion struct {
	vm spec.VM
	// nodes, unless nil, are the only ones to try. barred is never tried.
	nodes  []spec.Node
	barred spec.Node
	// sizes is the room to look for: the VM's own, or that of a group that it leads.
	sizes []int64
	// The spot must add less than allowed to the violation of the focus.
	focus   eval.Term
	allowed eval.Violation
	// mayOverload admits the nodes that lack the room.
	mayOverload bool
	// valid refuses the spots that violate a term, home aside.
	valid bool
	// noise is the most that chance adds to the price of a spot.
	noise float64
	// effort is how many hosts a scan may price.
	effort int

	best  eval.Spot
	price float64 // the penalised cost that best adds; to begin with, the most that is of interest

	floor float64
	// An ideal host costs nothing but the move. A queued one costs only a wait for a channel too.
	ideals, queued, priced int
	// costly lists hosts that have the room, but not for free.
	costly []spec.Node
}

// negligible is the most by which two sums of the same prices differ.
const negligible = 1e-9

// newInsertion starts one with no conditions, for the caller to adjust.
func (s *Search) newInsertion(v spec.VM) *insertion {
	s.insertion = insertion{
		vm: v, barred: spec.NoNode, sizes: s.a.Sizes(v), focus: eval.NoTerm, mayOverload: true,
		effort: scanEffort * (1 + s.chain.failures), best: eval.Nowhere(), price: math.Inf(1),
		floor: s.a.Floor(v), costly: s.insertion.costly[:0],
	}
	return &s.insertion
}

// bestSpot ends an insertion. It tries ever less promising nodes until one is
// ideal, and reports false if none would do.
func (s *Search) bestSpot(q *insertion) (eval.Spot, bool) {
	source := s.p.VMs[q.vm].Source
	if source != spec.NoNode && (q.nodes == nil || slices.Contains(q.nodes, source)) && (q.mayOverload || s.a.HasRoom(source, q.sizes)) {
		s.consider(q, source)
	}
	if q.ideals > 0 && q.noise == 0 {
		return q.best, true
	}
	s.eachNodeList(q, s.scan)
	for i := 0; i < len(q.costly) && q.ideals == 0; i++ {
		s.consider(q, q.costly[i])
	}
	if q.ideals == 0 && q.mayOverload {
		s.eachNodeList(q, s.sampleFull)
	}
	return q.best, q.best.Node != spec.NoNode
}

// eachNodeList visits the nodes that attract the VM and then, unless one was ideal, all that it may use.
func (s *Search) eachNodeList(q *insertion, visit func(*insertion, []spec.Node)) {
	if q.nodes != nil {
		visit(q, q.nodes)
		return
	}
	if s.uses(Attraction) {
		s.a.Attract(q.vm, func(nodes []spec.Node) { visit(q, nodes) })
	}
	if q.ideals == 0 {
		visit(q, s.p.NearbyNodes(q.vm))
	}
	if q.ideals == 0 && q.queued < enoughQueued {
		visit(q, s.p.Candidates(q.vm))
	}
}

// blocks yields all the nodes, a few at a time. It starts anywhere and leaps
// about, since neighbours tend to be alike: in one rack, or all still booting.
func (s *Search) blocks(nodes []spec.Node) iter.Seq[[]spec.Node] {
	const size, leap = 8, 1_000_003 // a prime above any count of blocks, so each comes once
	return func(yield func([]spec.Node) bool) {
		count := (len(nodes) + size - 1) / size
		if count == 0 {
			return
		}
		block, stride := s.rng.IntN(count), leap%count
		for range count {
			s.a.Work += 3
			if !yield(nodes[block*size : min(len(nodes), (block+1)*size)]) {
				return
			}
			if block += stride; block >= count {
				block -= count
			}
		}
	}
}

// scan considers the nodes that have the room for free. In a roomy cluster it soon
// has enough. In a crowded one it never does, and so finds the best fit of all.
func (s *Search) scan(q *insertion, nodes []spec.Node) {
	limit := q.priced + q.effort
	for block := range s.blocks(nodes) {
		for _, n := range block {
			switch {
			case q.ideals >= enoughIdeal:
				return
			case !s.a.HasRoom(n, q.sizes):
			case s.a.HasFreeRoom(n, q.sizes):
				s.consider(q, n)
			case len(q.costly) < sampleSize && s.p.Nodes[n].MayBeOn && (s.a.Online(n) || len(q.costly) < sampleSize/4):
				q.costly = append(q.costly, n)
			}
		}
		if q.ideals >= enoughIdeal || q.queued >= enoughQueued || q.priced >= limit {
			return
		}
	}
}

// sampleFull considers some of the nodes that lack the room.
func (s *Search) sampleFull(q *insertion, nodes []spec.Node) {
	sampled := 0
	for block := range s.blocks(nodes) {
		for _, n := range block {
			if !s.p.Nodes[n].MayBeOn || s.a.HasRoom(n, q.sizes) {
				continue
			}
			sampled++
			if q.floor+s.a.OverloadPenalty(n, s.a.Sizes(q.vm)) < q.price {
				s.consider(q, n)
			}
		}
		if sampled >= sampleSize {
			return
		}
	}
}

// consider prices one node, the cheap parts first, and keeps it if it is the best so far.
func (s *Search) consider(q *insertion, n spec.Node) {
	a, v := s.a, q.vm
	if n == q.barred || !s.p.Allows(v, n) || !a.Online(n) && s.tabu.holdsVariable(a.Idle(n)) {
		return
	}
	q.priced++
	atHome, d := n == s.p.VMs[v].Home(), a.Probe(v, n)
	price := a.Price(d)
	if price >= q.price || q.focus != eval.NoTerm && d.Of(q.focus) >= q.allowed || q.valid && !atHome && a.Worsens(d, eval.NoTerm) {
		return
	}
	at, free := a.Home(v), price <= q.floor+negligible
	var arrival eval.Arrival
	if !atHome {
		var possible bool
		arrival, possible = a.Arrive(v, n, (q.price-price)/a.WaitWorth)
		if !possible {
			return
		}
		at = eval.Direct(n, arrival.Way)
		price += s.arrivalPrice(v, &arrival) + s.fitPrice(n, q.sizes)
	}
	switch {
	case !free:
	case arrival.Wait == 0:
		q.ideals++
	case arrival.Queue > 0:
		q.queued++
	}
	if q.noise > 0 {
		price += eval.Times(q.noise, s.rng.Float64())
	}
	if price < q.price {
		q.best, q.price = at, price
	}
}

// arrivalPrice returns what a move costs, with the delays that it suffers and causes.
func (s *Search) arrivalPrice(v spec.VM, arrival *eval.Arrival) float64 {
	price, wait := eval.Times(arrival.Way.Time(), s.a.MoveWorth), arrival.Wait
	switch t := &s.p.VMs[v]; {
	case !s.uses(WaitEstimates):
		return price
	case math.IsInf(wait, 1):
		return price + deadlockPrice // the estimate can be wrong, so this is no ban
	case t.Keeps() && s.a.Congested(t.Source):
		wait += wait + float64(arrival.Way.Time()) // another VM waits for this one's room
	}
	return price + eval.Times(wait, s.a.WaitWorth)
}

// fitPrice has the fullest host win among equals, which keeps room for large VMs.
func (s *Search) fitPrice(n spec.Node, sizes []int64) float64 {
	if !s.uses(BestFit) {
		return 0
	}
	slack := s.a.Slack(n, sizes)
	return fitWorth * slack / (slack + 4)
}
