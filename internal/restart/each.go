package restart

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/reseat-go/reseat/internal/placement"
)

// A worker needs a copy of the placement, which is worth it for the restarts of a share of its VMs.
const shareOfAWorker, leastOfAWorker = 1.0 / 16, 500

// Each visits the index of each domain, on as many cores as their VMs are worth. A visit has
// a Search to itself, which it must leave as it was. Once one returns false, no later domain
// is begun, and every earlier one is still finished.
func (s *Search) Each(domains [][]node, visit func(s *Search, d int) (more bool)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	work := func(own *Search) {
		for d := next.Add(1) - 1; d < int64(len(domains)); d = next.Add(1) - 1 {
			if !visit(own, int(d)) {
				next.Store(int64(len(domains)))
			}
		}
	}
	for range s.workersFor(domains) - 1 {
		own := s.clone()
		workers.Go(func() { work(own) })
	}
	work(s)
	workers.Wait()
}

func (s *Search) workersFor(domains [][]node) int {
	most := min(runtime.GOMAXPROCS(0), len(domains))
	if s.Foreign { // whose rules a visit may well ask, which takes far longer
		return most
	}
	return min(most, s.guestsOf(domains)/max(leastOfAWorker, int(shareOfAWorker*float64(len(s.VMIDs)))))
}

func (s *Search) guestsOf(domains [][]node) (count int) {
	for _, domain := range domains {
		for _, n := range domain {
			count += len(s.Guests(n))
		}
	}
	return count
}

// Survived returns those of the domains whose loss is.
func (s *Search) Survived(domains [][]node) (survived [][]placement.Node) {
	verdicts := make([]Verdict, len(domains))
	s.Each(domains, func(own *Search, d int) bool {
		verdicts[d] = own.Lose(domains[d], Thorough).Verdict
		return s.ctx.Err() == nil
	})
	for d, verdict := range verdicts {
		if verdict == Survived {
			survived = append(survived, domains[d])
		}
	}
	return survived
}

// Survives reports whether a quick search finds restarts for each of the domains.
func (s *Search) Survives(domains [][]node) bool { return s.firstFailing(domains) < 0 }

// FirstFatal returns the first domain whose loss is proved fatal, with the proof in words, or nil.
func (s *Search) FirstFatal(domains [][]node, words Wording) (domain []placement.Node, why string) {
	proofs := make([]string, len(domains))
	s.Each(domains, func(own *Search, d int) bool {
		if o := own.Lose(domains[d], Thorough); o.Verdict == Fatal {
			proofs[d] = own.Explain(domains[d], o.Proof, words)
		}
		return proofs[d] == "" && s.ctx.Err() == nil
	})
	for d, proof := range proofs {
		if proof != "" {
			return domains[d], proof
		}
	}
	return nil, ""
}
