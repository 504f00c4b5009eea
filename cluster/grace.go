package cluster

import (
	"context"
	"time"
)

// grace is how long the analysis that a job needs for any answer may outlast the job's context.
const grace = time.Second

// withGrace returns a context that ends a grace after another.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
