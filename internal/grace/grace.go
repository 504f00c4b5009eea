// Package grace lets the work that any answer needs go on for a moment after its time is up.
package grace

import (
	"context"
	"sync"
	"time"
)

// Period is how long that moment is.
const Period = time.Second

// A term is the time of one job.
type term struct {
	ctx context.Context
	// ended is when that was first seen to be up, or else its deadline.
	ended func() time.Time
}

type key struct{}

func termOf(ctx context.Context) *term {
	if t, ok := ctx.Value(key{}).(*term); ok {
		return t
	}
	return &term{ctx, sync.OnceValue(func() time.Time {
		if deadline, ok := ctx.Deadline(); ok && deadline.Before(time.Now()) {
			return deadline
		}
		return time.Now()
	})}
}

// Share returns the context of a job that has one grace, for all its parts and whatever their own contexts.
func Share(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, termOf(ctx)) }

// After returns a context that ends a Period after another, or after the job that it is a part of.
func After(ctx context.Context) (context.Context, context.CancelFunc) {
	t := termOf(ctx)
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	left := func() time.Duration { return time.Until(t.ended().Add(Period)) }
	if t.ctx.Err() != nil && left() <= 0 {
		cancel()
	}
	stop := context.AfterFunc(t.ctx, func() { time.AfterFunc(left(), cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
