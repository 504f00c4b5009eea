package grace_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/internal/grace"
)

func outlast(ctx context.Context) {
	later, release := grace.After(ctx)
	defer release()
	<-later.Done()
}

func TestGracesAfterADeadlineDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		outlast(ctx)
		outlast(ctx)
		assert.Equal(t, time.Minute+grace.Period, time.Since(start))
	})
}

func TestThePartsOfAJobShareOneGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		time.AfterFunc(time.Minute, cancel)
		job := grace.Share(ctx)
		part, release := context.WithTimeout(job, time.Second)
		defer release()
		outlast(part)
		outlast(job)
		outlast(context.WithoutCancel(job))
		assert.Equal(t, time.Minute+grace.Period, time.Since(start))
	})
}
