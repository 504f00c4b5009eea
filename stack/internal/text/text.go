// Package text reads lines and words as people save and type them.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns r as UTF-8 with no byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Lines reads a text line by line, whatever its byte-order mark and line ends.
type Lines struct {
	scanner *bufio.Scanner
	name    string
	number  int
	afterCR bool
}

// NewLines returns the lines of r, which errors call name.
func NewLines(name string, r io.Reader) *Lines {
	l := &Lines{scanner: bufio.NewScanner(Decode(r)), name: name}
	l.scanner.Split(l.split)
	return l
}

// split ends a line at LF, CRLF or CR. It never waits to see what follows a CR,
// since the writer of a pipe may be waiting for the answer to that line.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if l.afterCR && bytes.HasPrefix(data, []byte("\n")) {
		advance, data = 1, data[1:]
	}
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		l.afterCR = data[end] == '\r'
		return advance + end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return advance + len(data), data, nil
	}
	return 0, nil, nil
}

// Next moves to the next line, and reports whether there is one.
func (l *Lines) Next() bool {
	l.number++
	return l.scanner.Scan()
}

// Text returns the current line.
func (l *Lines) Text() string { return l.scanner.Text() }

// Number returns the number of the current line, from 1.
func (l *Lines) Number() int { return l.number }

// Err returns what stopped Next, unless it was the end of the text.
func (l *Lines) Err() error {
	err := l.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than %d KB", l.name, l.number, bufio.MaxScanTokenSize/1024)
	}
	return err
}

// Unprintable reports whether r is invisible, a control or the trace of a byte that is not UTF-8.
func Unprintable(r rune) bool { return !strconv.IsPrint(r) || r == utf8.RuneError }

// Dashes are the hyphen and what word processors make of it.
const Dashes = "-‐‑‒–—―−"
