package engine

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/reseat-go/reseat/solver/internal/exact"
	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

func (r *run) improve() error {
	if r.polish(); r.optimal() || r.cut || r.settled {
		return nil
	}
	largest := settleSize
	if r.Goal == BestPlan {
		largest = proofSize
	}
	prover := exact.NewProver(r.p, largest, r.stopped)
	if prover != nil {
		defer prover.Close()
	}
	if r.Goal == BestPlan {
		return r.optimize(prover)
	}
	// A plan that is not the best by its wishes or its balance invites churn: the
	// next solve would move more VMs. A small problem is worth settling for good.
	for range settleSteps {
		if prover == nil || r.openRank() >= min(r.timeRank(), r.p.Objective.Last+1) || !r.mayStep() {
			break
		}
		r.prove(prover, settleWork)
	}
	return nil
}

// conclude takes what is needless out of the plan.
func (r *run) conclude() {
	if (len(r.p.Objective.Excesses) > 0 || r.Solution.Cost[spec.StopOvers] > 0) && !r.cut && r.mayStep() {
		if solution := r.search.Settle(r.Solution, r.stopped); r.completed() {
			r.Solution = solution
			return
		}
	}
	if r.cut {
		r.search = search.New(r.p, r.analysis, r.Seed, 0) // half a step must leave no trace
	}
	r.Solution = r.search.Tidy(r.Solution)
}

func (r *run) timeRank() spec.Rank {
	if o := &r.p.Objective; o.MoveTime != 0 {
		return min(o.MoveTime, o.Ends)
	}
	return r.p.Objective.Ends
}

const (
	// A step of polish has polishWork, and taskWork more for each task.
	polishWork = 40_000
	taskWork   = 150
	// The shares of a level that work must save to count as paying.
	timeGain, upperGain = 0.004, 0.0005
	// The work that may go unpaid: at least, for each fee, and at most.
	polishPatience, feePatience, longestPatience = 80_000, 60_000, 12 * largestStep

	// The largest problems, in pairs of a VM and a node, whose optimum the exact
	// engine seeks: when asked to, and to settle their upper levels.
	proofSize, settleSize = 4000, 200
	settleSteps           = 8
	settleWork            = 400_000
)

// polish improves the first plan until it has worked as long in vain as to some avail.
func (r *run) polish() {
	first, mark, time := r.Solution.Cost, r.Solution.Cost, r.timeRank()
	// A long plan this near its bound has nothing to gain that would pay, and a step
	// could try too few of its tasks to close the gap.
	if r.openRank() == time && taskWork*len(r.Solution.Tasks) > largestStep/2 && float64(first[time]-r.Bound[time]) < timeGain*float64(first[time]) {
		return
	}
	for paid, vain := 0, 0; !r.settled && !r.optimal() && vain < r.patience(paid) && r.mayStep(); {
		began, work := r.search.Work(), polishWork+min(taskWork*len(r.Solution.Tasks), largestStep/4)
		if r.openRank() < time {
			work += min(taskWork*len(r.p.Nodes), largestStep)
		}
		solution := r.search.Improve(r.Solution, &r.Bound, work, 0.1, r.stopped)
		if !r.completed() {
			return
		}
		r.adopt(solution, "polished")
		if vain += r.search.Work() - began; r.paysOff(&first, &mark) {
			paid, vain, mark = paid+vain, 0, solution.Cost
		}
	}
}

// paysOff reports whether the plan has gained enough since mark: a share of its
// time, or of what an upper level of the first plan left to gain.
func (r *run) paysOff(first, mark *spec.Cost) bool {
	rank, time := spec.StopOvers, r.timeRank()
	for rank < time && r.Solution.Cost[rank] == mark[rank] {
		rank++
	}
	enough := timeGain * float64(mark[rank]-r.p.Objective.Base[rank])
	if rank < time {
		enough = upperGain * float64(first[rank]-r.floor[rank])
	}
	return float64(mark[rank]-r.Solution.Cost[rank]) > enough
}

// patience is the work that may go unpaid. A plan that was hard to find tends to be
// poor, and each broken wish or other fee of an upper level is worth a few tries.
func (r *run) patience(paid int) int {
	patience := polishPatience + 2*r.toil
	if r.openRank() >= r.timeRank() {
		return min(max(patience, paid), longestPatience/8)
	}
	for _, fee := range r.p.Objective.Fees {
		if fee.Rank < r.timeRank() && fee.Lit.Holds(r.Solution.Truth) {
			patience += feePatience
		}
	}
	return max(min(patience, longestPatience/4), min(paid, longestPatience))
}

func (r *run) adopt(solution *spec.Solution, how string) {
	better := solution.Cost.Less(&r.Solution.Cost)
	if better {
		r.Solution = solution
		r.report()
	}
	r.Trace.Debug(how, "step", r.Steps, "cost", r.Solution.Cost, "better", better)
}

// prove is a step of the exact engine alone.
func (r *run) prove(prover *exact.Prover, work int) {
	rank := r.openRank()
	solution, proved := prover.Step(work/exactShare, r.Solution, rank, r.search.Realize)
	if r.completed() {
		r.adoptProof(solution, rank, proved)
	}
}

func (r *run) adoptProof(solution *spec.Solution, rank spec.Rank, proved bool) {
	if r.adopt(solution, "asked the exact engine"); proved {
		// The bound on later ranks supposed that this one could do better.
		copy(r.Bound[rank:], r.floor[rank:])
		r.Bound[rank] = solution.Cost[rank]
		r.report()
	}
}

// temperatures has one for each searcher. Their number is fixed, so that the
// plan does not depend on the number of cores.
func temperatures() []float64 { return []float64{0.05, 0.15, 0.02, 0.3, 0.08, 0, 0.2} }

// optimize runs the searchers and the prover side by side until the optimum is proved.
func (r *run) optimize(prover *exact.Prover) error {
	for work := firstStep; prover != nil && work <= largestStep/2 && !r.optimal() && r.mayStep(); work *= 4 {
		r.prove(prover, 8*work)
	}
	heats := temperatures()
	searchers, found := make([]*search.State, len(heats)), make([]*spec.Solution, len(heats))
	for work := 4 * firstStep; !r.optimal() && r.mayStep(); work = min(2*work, largestStep) {
		var jobs []func()
		best, rank, proved := r.Solution, r.openRank(), false
		if prover != nil {
			jobs = append(jobs, func() {
				best, proved = prover.Step(len(heats)*work/exactShare, r.Solution, rank, r.search.Realize)
			})
		}
		for i, heat := range heats {
			jobs = append(jobs, func() {
				if searchers[i] == nil {
					searchers[i] = search.New(r.p, r.analysis, r.Seed, uint64(i+1))
				}
				found[i] = searchers[i].Improve(r.Solution, &r.Bound, work, heat, r.stopped)
			})
		}
		if err := r.inParallel(jobs); err != nil || !r.completed() {
			return err
		}
		if prover != nil {
			r.adoptProof(best, rank, proved)
		}
		for _, solution := range found {
			if solution.Cost.Less(&best.Cost) {
				best = solution
			}
		}
		r.adopt(best, "searched")
	}
	return nil
}

// inParallel runs the jobs on every core, and begins none once the run has stopped.
func (r *run) inParallel(jobs []func()) error {
	var (
		group sync.WaitGroup
		next  atomic.Int32
	)
	errs := make([]error, min(len(jobs), runtime.GOMAXPROCS(0)))
	for worker := range errs {
		group.Go(func() {
			defer spec.RecoverNamed(&errs[worker])
			for i := next.Add(1) - 1; int(i) < len(jobs) && !r.stopped(); i = next.Add(1) - 1 {
				jobs[i]()
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}
