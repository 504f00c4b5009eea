package engine

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// optimizing is the phase in which workers run side by side until the optimum is proved.
type optimizing struct {
	*run
	workers  []worker
	stepWork int
	// began is the number of steps before the phase, and used the share of the time, if there is a budget.
	began int
	used  float64
	// pacer is nil unless the cycles follow the time.
	pacer *pacer
	cycle cycle
}

// optimize returns the phase that follows the prover's own. The prover may be nil.
func (r *run) optimize(prover worker) phase {
	if r.Goal != BestPlan || r.optimal() {
		return tidying{r}
	}
	o := &optimizing{run: r, stepWork: 4 * firstStep, began: r.Steps, used: r.progress()}
	// Only an upper level gains by a pace. A problem that the prover can take may end in a
	// proof, and should then have the same plan on any machine.
	upperOpen := r.openRank() < r.p.Objective.TimeRank()
	strategies, searchers := strategies(), len(strategies())
	switch {
	case upperOpen && r.Paced.Workers > 0 && prover == nil && o.used < 1:
		searchers, o.pacer = r.Paced.Workers, &pacer{}
	case upperOpen:
		searchers = upperSearchers
	}
	if prover != nil {
		o.workers = append(o.workers, scaled{prover, searchers})
	}
	for i := range searchers {
		s := &searcher{optimizing: o, number: i + 1, strategy: strategies[i%len(strategies)]}
		o.workers, r.closers = append(o.workers, s), append(r.closers, s.trace)
	}
	return o
}

// work merges the workers' findings in their order, whichever ended first.
func (o *optimizing) work() (merged finding) {
	o.cycle = cycleAt(o.Steps - o.began)
	if o.pacer != nil {
		o.cycle = o.pacer.cycle((o.progress()-o.used)/(1-o.used), o.Steps-o.began)
	}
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
