package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/reseat-go/reseat/cluster"
)

// stageLine shows how far a long job has come on one line of a terminal.
type stageLine struct {
	progressLine
	shown time.Duration
}

func newStageLine(out io.Writer) *stageLine {
	return &stageLine{progressLine: progressLine{out: out, began: time.Now()}}
}

func (l *stageLine) show(p cluster.Headway) {
	const interval = 250 * time.Millisecond // so that a quick job shows nothing
	if elapsed := time.Since(l.began); elapsed >= l.shown+interval {
		l.shown = elapsed
		l.print(fmt.Sprintf("%.1f s: %d of %d %s", elapsed.Seconds(), p.Done, p.Total, p.Stage))
	}
}
