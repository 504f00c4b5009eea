package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/report"
)

// progressInterval is the time between two drawings of the line, and before the first: a quick run shows nothing.
const progressInterval = 250 * time.Millisecond

// progressLine tells, on one line of a terminal, what a long run is doing and for how long it has run.
type progressLine struct {
	began time.Time

	mu    sync.Mutex
	out   io.Writer // nil once the line is erased, and if there is no terminal
	doing string
	width int
	timer *time.Timer
}

// startProgress shows nothing unless out is a terminal.
func startProgress(out io.Writer, doing string) *progressLine {
	if report.StyleOf(out).Width == 0 {
		return &progressLine{}
	}
	return newProgressLine(out, doing)
}

func newProgressLine(out io.Writer, doing string) *progressLine {
	l := &progressLine{began: time.Now(), out: out, doing: doing}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(progressInterval, l.draw)
	return l
}

// shown reports whether there is a terminal.
func (l *progressLine) shown() bool { return l.timer != nil }

// set has the next drawing tell something else.
func (l *progressLine) set(doing string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.doing = doing
}

func (l *progressLine) setHeadway(h cluster.Headway) {
	l.set(fmt.Sprintf("%d of %d %s", h.Done, h.Total, h.Stage))
}

func (l *progressLine) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out == nil {
		return
	}
	text := fmt.Sprintf("%.1f s: %s", time.Since(l.began).Seconds(), l.doing)
	l.width = max(l.width, len(text))
	fmt.Fprintf(l.out, "\r%-*s", l.width, text)
	l.timer.Reset(progressInterval)
}

// erase ends the line for good.
func (l *progressLine) erase() {
	const echo = len("^C")
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out == nil {
		return
	}
	if l.timer.Stop(); l.width > 0 {
		fmt.Fprintf(l.out, "\r%*s\r", l.width+echo, "")
	}
	l.out = nil
}
