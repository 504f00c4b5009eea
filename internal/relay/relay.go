// Package relay stands between a program's output and those who write to it, the
// program's children included. Their writes succeed and do not wait, whether the
// output is closed, full or stalled, and even after the program has been killed.
package relay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"syscall"
	"time"
)

// closeDelay is how long Close waits for children that still have a pipe open.
const closeDelay = time.Second

// Relay passes on what is written to its two pipes.
type Relay struct {
	// Stdout and Stderr are one pipe if they lead to one place, which keeps lines in order.
	Stdout, Stderr *os.File

	streams []*stream
}

// Start returns a relay to a program's outputs. It calls readerGone, perhaps
// several times and from any goroutine, if one is a pipe that has been closed.
func Start(stdout, stderr io.Writer, readerGone func()) (*Relay, error) {
	outputs := []io.Writer{stdout, stderr}
	if sameOutput(stdout, stderr) {
		outputs = outputs[:1]
	}
	r := new(Relay)
	for _, output := range outputs {
		s, err := startStream(output, readerGone)
		if err != nil {
			r.Close()
			return nil, fmt.Errorf("opening a pipe for the output: %w", err)
		}
		r.streams = append(r.streams, s)
	}
	r.Stdout, r.Stderr = r.streams[0].input, r.streams[len(r.streams)-1].input
	return r, nil
}

// Close returns once the outputs have taken, or refused, what was written.
func (r *Relay) Close() {
	for _, s := range r.streams {
		s.close()
	}
}

func sameOutput(a, b io.Writer) bool {
	fileA, okA := a.(*os.File)
	fileB, okB := b.(*os.File)
	if !okA || !okB {
		return reflect.ValueOf(a).Comparable() && a == b
	}
	infoA, errA := fileA.Stat()
	infoB, errB := fileB.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// stream is one pipe on its way to one output.
type stream struct {
	input     *os.File
	backlog   *backlog
	standby   *standby
	collected chan struct{} // closed once every writer has closed the pipe
	delivered chan struct{} // closed once the backlog is closed and empty
}

func startStream(output io.Writer, readerGone func()) (*stream, error) {
	pipe, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{
		input: input, backlog: newBacklog(), standby: startStandby(pipe, output),
		collected: make(chan struct{}), delivered: make(chan struct{}),
	}
	go func() {
		defer close(s.collected)
		_, _ = io.Copy(s.backlog, pipe) // neither side has a way to fail
		_ = pipe.Close()
	}()
	go func() {
		defer close(s.delivered)
		for text := range s.backlog.all {
			if _, err := output.Write(text); errors.Is(err, syscall.EPIPE) {
				readerGone()
			}
		}
	}()
	return s, nil
}

func (s *stream) close() {
	_ = s.input.Close() // a pipe loses nothing by it
	select {
	case <-s.collected:
	case <-time.After(closeDelay):
	}
	s.backlog.close()
	<-s.delivered
	s.standby.release()
}
