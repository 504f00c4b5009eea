package draft

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// firstThatWorks makes some tries side by side, and returns the index of the first that
// works, or count. That does not depend on the number of cores: a try is cancelled only
// once an earlier one has worked.
func firstThatWorks(ctx context.Context, count int, try func(ctx context.Context, i int) bool) int {
	contexts, cancels := make([]context.Context, count+1), make([]context.CancelFunc, count+1)
	for i := range contexts { // each ends with the one before
		ctx, cancels[i] = context.WithCancel(ctx)
		contexts[i] = ctx
	}
	defer cancels[0]()
	var (
		next    atomic.Int64
		workers sync.WaitGroup
		worked  = make([]bool, count)
	)
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && contexts[i].Err() == nil; i = int(next.Add(1)) - 1 {
				if worked[i] = try(contexts[i], i); worked[i] {
					cancels[i+1]()
				}
			}
		})
	}
	workers.Wait()
	return slices.Index(append(worked, true), true)
}
