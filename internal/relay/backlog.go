package relay

import (
	"fmt"
	"sync"
)

// maxBacklog is how many bytes are kept for an output that has stalled.
const maxBacklog = 32 << 20

// backlog is a writer that never waits. It keeps text for one reader, and drops
// what it has no room for.
type backlog struct {
	mu      sync.Mutex
	changed sync.Cond
	text    []byte
	dropped int // bytes, after text
	closed  bool
}

func newBacklog() *backlog {
	b := new(backlog)
	b.changed.L = &b.mu
	return b
}

func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
	case len(b.text) >= maxBacklog:
		b.dropped += len(p)
	default:
		b.text = append(b.text, p...)
		b.changed.Signal()
	}
	return len(p), nil
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Signal()
}

// all yields the text as it comes, until the backlog is closed and empty.
func (b *backlog) all(yield func([]byte) bool) {
	for {
		text := b.take()
		if len(text) == 0 || !yield(text) {
			return
		}
	}
}

func (b *backlog) take() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.text) == 0 && !b.closed {
		b.changed.Wait()
	}
	text := b.text
	if b.dropped > 0 {
		text = fmt.Appendf(text, "\n[%d bytes are left out: the output did not keep up]\n", b.dropped)
	}
	b.text, b.dropped = nil, 0
	return text
}
