package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/cluster"
)

func TestProgressGoesOnWhileAJobSaysNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		line := newProgressLine(&terminal, "searching")
		time.Sleep(600 * time.Millisecond)
		line.setHeadway(cluster.Headway{Stage: "waves", Done: 1, Total: 9})
		time.Sleep(200 * time.Millisecond)
		line.erase()
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"", "0.2 s: searching", "0.5 s: searching", "0.8 s: 1 of 9 waves", strings.Repeat(" ", 21), ""}, strings.Split(terminal.String(), "\r"))
	})
}

func TestAQuickRunShowsNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		line := newProgressLine(&terminal, "searching")
		time.Sleep(200 * time.Millisecond)
		line.erase()
		assert.Empty(t, terminal.String())
	})
}
