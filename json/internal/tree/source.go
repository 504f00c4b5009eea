package tree

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

const bufferSize = 32 << 10

// source feeds the JSON decoder. It never hands over more than up to the next
// '[', so that when the decoder has just opened an array, the array's content
// is still here, and can be withheld if it is a repeat.
type source struct {
	text   io.Reader
	limits Limits
	err    error // what ended text, or the limit that was passed

	buffer []byte
	unread []byte // the end of buffer
	offset int64  // of unread in the text
	// tokenEnd is where the decoder's last token ended. It buffers all that follows.
	tokenEnd int64
	lines    lines
}

func (s *source) Read(p []byte) (int, error) {
	if s.offset-s.tokenEnd > int64(s.limits.Token) {
		s.unread, s.err = nil, fmt.Errorf("a string, number or blank space is over the limit of %s", size(s.limits.Token))
	}
	if len(s.lines) > s.limits.Lines {
		s.unread, s.err = nil, fmt.Errorf("the file is over the limit of %d lines", s.limits.Lines)
	}
	if len(s.unread) == 0 && !s.fill() {
		return 0, s.err
	}
	piece := s.unread[:min(len(p), len(s.unread))]
	if i := bytes.IndexByte(piece, '['); i >= 0 {
		piece = piece[:i+1]
	}
	s.lines.addEach(piece, s.offset)
	s.advance(len(piece))
	return copy(p, piece), nil
}

func (s *source) advance(n int) { s.unread, s.offset = s.unread[n:], s.offset+int64(n) }

// fill adds to unread, and reports whether it could.
func (s *source) fill() bool {
	kept := len(s.unread)
	if cap(s.unread)-kept < bufferSize/2 {
		s.buffer = slices.Grow(s.buffer[:0], 2*kept+bufferSize)
		s.unread = append(s.buffer, s.unread...)
	}
	for s.err == nil && len(s.unread) == kept {
		var n int
		n, s.err = s.text.Read(s.unread[kept:cap(s.unread)])
		s.unread = s.unread[:kept+n]
		if s.offset+int64(len(s.unread)) > int64(s.limits.Bytes) {
			s.unread, s.err = s.unread[:kept], fmt.Errorf("the file is over the limit of %s of JSON", size(s.limits.Bytes))
		}
	}
	return len(s.unread) > kept
}

// arrayContent guesses, without parsing, the text inside the array that was
// just opened as the value of a key. The guess is right for an array that
// holds no string and no object.
func (s *source) arrayContent() []byte {
	content := s.unread
	for searched := 0; ; content = s.unread {
		if i := bytes.IndexByte(content[searched:], '"'); i >= 0 {
			content = content[:searched+i]
			break
		}
		if searched = len(content); searched > s.limits.Token || !s.fill() {
			content = s.unread
			break
		}
	}
	if i := bytes.IndexByte(content, '}'); i >= 0 {
		content = content[:i]
	}
	return content[:max(0, bytes.LastIndexByte(content, ']'))]
}

// withhold drops the next n bytes, which the decoder never sees.
func (s *source) withhold(n int) {
	s.lines.addLast(s.unread[:n], s.offset)
	s.advance(n)
}

func size(bytes int) string {
	switch {
	case bytes%(1<<30) == 0:
		return fmt.Sprintf("%d GiB", bytes>>30)
	case bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	default:
		return fmt.Sprintf("%d bytes", bytes)
	}
}
