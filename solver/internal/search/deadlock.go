package search

import (
	"math"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/schedule"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// deadlocks lists the VMs of each cycle of stuck tasks in the last schedule. Where
// the waits end in no cycle, the last tasks to wait stand for one.
func (s *Search) deadlocks() (cycles [][]spec.VM) {
	scheduler, tasks := s.timing.scheduler, s.timing.tasks
	reachedFrom := make([]int32, len(tasks)) // one more than the task whose waits led here first
	var path []int32
	for _, first := range scheduler.Faulty() {
		path = path[:0]
		task := first
		for ; task >= 0 && reachedFrom[task] == 0 && tasks[task].Start == spec.Unscheduled; task = scheduler.Cause(task) {
			reachedFrom[task], path = first+1, append(path, task)
		}
		switch {
		case len(path) == 0 || task >= 0 && reachedFrom[task] != 0 && reachedFrom[task] != first+1:
			continue // it waits for a cycle that is listed
		case task >= 0 && reachedFrom[task] != 0:
			path = path[slices.Index(path, task):]
		case task >= 0:
			path = append(path[len(path)-1:], task)
		default:
			path = path[len(path)-1:]
		}
		var cycle []spec.VM
		for _, i := range path {
			if t := &tasks[i]; t.To != spec.NoNode {
				cycle = append(cycle, t.VM)
			}
		}
		if len(cycle) > 0 {
			s.rng.Shuffle(len(cycle), func(i, j int) { cycle[i], cycle[j] = cycle[j], cycle[i] })
			cycles = append(cycles, cycle)
		}
	}
	s.a.Work += len(tasks)
	return cycles
}

// breakDeadlocks sends one VM of each cycle elsewhere, whatever that violates: of a
// few, the one for which that costs least.
func (s *Search) breakDeadlocks() {
	const compared = 3
	for _, cycle := range s.deadlocks() {
		best, price := eval.Move(spec.NoVM, eval.Nowhere()), math.Inf(1)
		for _, v := range cycle[:min(len(cycle), compared)] {
			mark, before := s.a.Mark(), s.a.Penalised()
			from := s.a.Unplace(v)
			gain := before - s.a.Penalised()
			q := s.newInsertion(v)
			q.barred, q.noise, q.price = from.Node, 1, price+gain
			if at, found := s.bestSpot(q); found {
				best, price = eval.Move(v, at), q.price-gain
			}
			s.a.Rollback(mark)
		}
		if best.VM == spec.NoVM || s.oneIn(8) {
			s.reorder(cycle[0])
		}
		if best.VM != spec.NoVM {
			s.commitFor(best, 8)
		}
	}
}

// addStopOvers gives one VM of each cycle a stop-over, for as long as that frees tasks.
func (s *Search) addStopOvers(outcome schedule.Outcome, limit int) schedule.Outcome {
	const attempts = 4
	for failures := 0; outcome.Stuck > 0 && failures < attempts && !s.stop(); {
		mark := s.a.Mark()
		for _, cycle := range s.deadlocks() {
			_ = slices.ContainsFunc(cycle, func(v spec.VM) bool { return s.a.Spot(v).Via == spec.NoNode && s.stopOver(v) })
		}
		if next := s.schedule(); next.Stuck < outcome.Stuck {
			outcome = next
			continue
		}
		s.a.Rollback(mark)
		outcome = s.schedule()
		failures++
		if s.Work() >= limit {
			break
		}
	}
	return outcome
}

// stopOver has v wait on a node on its way, if that violates nothing: if possible one
// that is up and has the room at once, and on which no other VM waits.
func (s *Search) stopOver(v spec.VM) bool {
	p, a := s.p, s.a
	if !p.VMs[v].Keeps() {
		return false
	}
	source, now := p.VMs[v].Source, a.Spot(v)
	sizes := make([]int64, len(p.Dimensions))
	for i, d := range p.Dimensions {
		sizes[i] = d.Kept(v)
	}
	best, fewest := now, math.MaxInt
	for block := range s.blocks(p.Candidates(v)) {
		for _, n := range block {
			drawbacks := a.Stops(n)
			if !p.Nodes[n].Online {
				drawbacks += int(float64(p.Nodes[n].Duration) / a.MoveTime)
			}
			if a.MustWait(n, sizes) {
				drawbacks += len(p.VMs)
			}
			if drawbacks >= fewest || n == source || n == now.Node || !p.Admits(v, n) || !p.Nodes[n].Online && !p.Nodes[n].MayBeOn {
				continue
			}
			first, firstErr := s.ways.Migration(v, source, n)
			second, secondErr := s.ways.Migration(v, n, now.Node)
			if firstErr == nil && secondErr == nil {
				best, fewest = eval.Spot{Node: now.Node, Via: n, Way: spec.Way{Length: first.Length + second.Length}}, drawbacks
			}
		}
		if fewest == 0 {
			break
		}
	}
	mark := a.Mark()
	a.Commit(eval.Move(v, best))
	if best == now || !a.Valid() {
		a.Rollback(mark)
		return false
	}
	return true
}
