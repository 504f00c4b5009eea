package balancer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is the longest line of requests, in bytes. A real one has a few hundred.
const maxLine = 64 << 10

var errTooLong = fmt.Errorf("longer than %d bytes: each request goes on a line of its own", maxLine)

// LineError is a bad request in a stream.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Consume submits the requests of a stream of JSON Lines, each as it arrives,
// until the stream ends. It passes each bad one to reject, and goes on. It
// returns an error if the stream cannot be read, if the load balancer is closed,
// or if ctx ends; a Read may then still be under way.
func (lb *LoadBalancer) Consume(ctx context.Context, r io.Reader, reject func(*LineError)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Parsing runs ahead on a goroutine of its own, which a silent stream may block.
	batches := make(chan []parsedLine, 4)
	var readErr error
	go func() {
		defer close(batches)
		readErr = parseStream(ctx, r, batches)
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case batch, more := <-batches:
			if !more {
				return readErr
			}
			if err := lb.submitAll(batch, reject); err != nil {
				return err
			}
		}
	}
}

func (lb *LoadBalancer) submitAll(batch []parsedLine, reject func(*LineError)) error {
	for _, line := range batch {
		if line.err == nil {
			line.err = lb.Submit(line.request)
		}
		if errors.Is(line.err, ErrClosed) {
			return line.err
		} else if line.err != nil {
			reject(&LineError{line.number, line.err})
		}
	}
	return nil
}

type parsedLine struct {
	number  int
	request Request
	err     error
}

// parseStream sends a batch whenever it has used up the whole lines at hand.
func parseStream(ctx context.Context, r io.Reader, batches chan<- []parsedLine) error {
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxLine)
	var parser requestParser
	var batch []parsedLine
	for number := 1; ; number++ {
		line, tooLong, err := readLine(text)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("reading requests: %w", err)
		case tooLong:
			batch = append(batch, parsedLine{number: number, err: errTooLong})
		case len(line) > 0:
			request, err := parser.parse(line)
			batch = append(batch, parsedLine{number, request, err})
		}
		if rest, _ := text.Peek(text.Buffered()); bytes.IndexByte(rest, '\n') >= 0 {
			continue
		}
		select {
		case batches <- batch:
			batch = make([]parsedLine, 0, len(batch)+1)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

// readLine returns a line without the space around it. Unlike a bufio.Scanner,
// it can go on after one that is too long.
func readLine(text *bufio.Reader) (line []byte, tooLong bool, err error) {
	line, err = text.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) {
		line, tooLong = nil, true
		_, err = text.ReadSlice('\n')
	}
	return bytes.TrimSpace(line), tooLong, err
}
