// Package grace lets the work that any answer needs go on for a moment after its time is up.
package grace

import (
	"context"
	"time"
)

// Period is how long that moment is.
const Period = time.Second

// After returns a context that ends a Period after another. It counts from that one's
// deadline, so the graces of work that follows other work do not add up.
func After(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	left := func() time.Duration {
		if deadline, ok := ctx.Deadline(); ok {
			return min(Period, Period+time.Until(deadline))
		}
		return Period
	}
	if left() <= 0 {
		cancel()
	}
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(left(), cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
