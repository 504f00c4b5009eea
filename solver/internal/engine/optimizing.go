package engine

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/reseat-go/reseat/solver/internal/search"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// optimizing is the phase in which workers run side by side until the optimum is proved.
type optimizing struct {
	*run
	workers  []worker
	stepWork int
}

// optimize returns the phase that follows the prover's own. The prover may be nil.
func (r *run) optimize(prover worker) phase {
	if r.Goal != BestPlan || r.optimal() {
		return tidying{r}
	}
	o := &optimizing{run: r, stepWork: 4 * firstStep}
	if prover != nil {
		o.workers = append(o.workers, scaled{prover, len(temperatures())})
	}
	for i, temperature := range temperatures() {
		s := &searcher{run: r, number: i + 1, temperature: temperature}
		o.workers, r.closers = append(o.workers, s), append(r.closers, s.trace)
	}
	return o
}

// work merges the workers' findings in their order, whichever ended first.
func (o *optimizing) work() (merged finding) {
	for _, found := range o.inParallel() {
		merged.proved = merged.proved || found.proved
		if found.solution != nil && (merged.solution == nil || found.solution.Cost.Less(&merged.solution.Cost)) {
			merged.solution = found.solution
		}
	}
	return merged
}

// inParallel runs the workers on every core, and begins none once the run has stopped.
func (o *optimizing) inParallel() []finding {
	var (
		group sync.WaitGroup
		next  atomic.Int32
	)
	found, errs := make([]finding, len(o.workers)), make([]error, min(len(o.workers), runtime.GOMAXPROCS(0)))
	for core := range errs {
		group.Go(func() {
			defer spec.RecoverNamed(&errs[core])
			for i := next.Add(1) - 1; int(i) < len(o.workers) && !o.stop(); i = next.Add(1) - 1 {
				found[i] = o.workers[i].Step(o.stepWork)
			}
		})
	}
	group.Wait()
	if fault, failed := errors.AsType[*spec.Fault](errors.Join(errs...)); failed {
		panic(fault) // for Run to recover, as if this goroutine had called the plugin
	}
	return found
}

func (o *optimizing) accept(found finding) phase {
	rank := o.openRank()
	o.adopt(found.solution, "searched")
	if found.proved {
		o.adoptProof(rank)
	}
	if o.optimal() {
		return tidying{o.run}
	}
	o.stepWork = min(2*o.stepWork, largestStep)
	return o
}

// scaled gives a worker a multiple of the others' work.
type scaled struct {
	worker
	factor int
}

func (s scaled) Step(work int) finding { return s.worker.Step(s.factor * work) }

// searcher is a local search of its own, which goes on from the best plan of all.
type searcher struct {
	*run
	number      int
	temperature float64
	own         *search.Search
}

func (s *searcher) Step(work int) finding {
	if s.own == nil {
		s.own = s.newSearch(uint64(s.number))
	}
	return finding{solution: s.own.Improve(s.Solution, &s.Bound, work, s.temperature)}
}

func (s *searcher) trace() {
	if s.own != nil {
		s.traceOperators(s.number, s.own)
	}
}
