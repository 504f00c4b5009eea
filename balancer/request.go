package balancer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Request asks a LoadBalancer to add or remove a front end or a back end.
type Request = ChangeRequest[Endpoint]

// maxLine is the longest line of requests, in bytes. A real one has a few hundred.
const maxLine = 64 << 10

// LineError is a bad request in a stream.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Consume submits the requests of a stream of JSON Lines, each as it arrives,
// until the stream ends. It passes each bad one to reject, and goes on. It
// returns an error if the stream cannot be read, or ErrClosed.
func (lb *LoadBalancer) Consume(r io.Reader, reject func(*LineError)) error {
	var parser requestParser
	number := 0
	for line, err := range lines(r) {
		number++
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			reject(&LineError{number, fmt.Errorf("longer than %d bytes: each request goes on a line of its own", maxLine)})
			continue
		case err != nil:
			return fmt.Errorf("reading requests: %w", err)
		case len(line) == 0:
			continue
		}
		request, err := parser.parse(line)
		if err == nil {
			err = lb.Submit(request)
		}
		if errors.Is(err, ErrClosed) {
			return err
		} else if err != nil {
			reject(&LineError{number, err})
		}
	}
	return nil
}

// lines yields each line of a text without the space around it. Unlike a
// bufio.Scanner it survives a line that is too long, for which it yields
// bufio.ErrBufferFull.
func lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxLine)
		for {
			line, err := text.ReadSlice('\n')
			var tooLong error
			for errors.Is(err, bufio.ErrBufferFull) {
				line, tooLong = nil, err
				_, err = text.ReadSlice('\n')
			}
			if err != nil && err != io.EOF {
				yield(nil, err)
				return
			}
			if !yield(bytes.TrimSpace(line), tooLong) || err == io.EOF {
				return
			}
		}
	}
}
