package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheGraceStartsWhenTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		later, release := withGrace(ctx)
		defer release()
		<-later.Done()
		assert.Equal(t, time.Minute+grace, time.Since(start))
	})
}
