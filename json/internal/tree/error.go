package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Error is a fault at some place in a document.
type Error struct {
	// Line and Column count from 1. The column is in bytes of UTF-8.
	Line, Column int
	// Path is a JSON pointer (RFC 6901), such as "/constraints/3/vm".
	Path string
	// Err is the cause.
	Err error
}

const longestPath = 200

func (e *Error) Error() string {
	place := fmt.Sprintf("line %d, column %d", e.Line, e.Column)
	if e.Path != "" {
		// Keys are the user's text, which must not reach a terminal raw.
		quoted := fmt.Sprintf("%.*q", longestPath, e.Path)
		place += ", at " + quoted[1:len(quoted)-1]
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// lines records where lines start, after the first.
type lines []lineStart

type lineStart struct{ offset, breaksBefore uint32 }

// addEach records each line that starts in text, which is at offset.
func (l *lines) addEach(text []byte, offset int64) {
	for {
		i := bytes.IndexByte(text, '\n')
		if i < 0 {
			return
		}
		text, offset = text[i+1:], offset+int64(i+1)
		l.add(offset, 1)
	}
}

// addLast records only the last line that starts in text, where no fault can be.
func (l *lines) addLast(text []byte, offset int64) {
	if breaks := bytes.Count(text, []byte{'\n'}); breaks > 0 {
		l.add(offset+int64(bytes.LastIndexByte(text, '\n')+1), breaks)
	}
}

func (l *lines) add(offset int64, breaks int) {
	start := lineStart{uint32(offset), uint32(breaks)}
	if n := len(*l); n > 0 {
		start.breaksBefore += (*l)[n-1].breaksBefore
	}
	*l = append(*l, start)
}

func (l lines) errorAt(offset int64, path jsontext.Pointer, err error) *Error {
	var start lineStart
	if i := sort.Search(len(l), func(i int) bool { return int64(l[i].offset) > offset }); i > 0 {
		start = l[i-1]
	}
	return &Error{int(start.breaksBefore) + 1, int(offset) - int(start.offset) + 1, string(path), err}
}

// pathTo returns the path of a value, found by going down from the root.
func (d *Document) pathTo(index uint32) jsontext.Pointer {
	var path jsontext.Pointer
	for at := uint32(0); at != index; {
		inObject := d.token(at).kind == Object
		child, position := at+1, 0
		for ; ; position++ {
			if inObject {
				child++
			}
			if index < d.after(child) {
				break
			}
			child = d.after(child)
		}
		step := strconv.Itoa(position)
		if inObject {
			step = d.text(child - 1)
		}
		path, at = path.AppendToken(step), child
	}
	return path
}

// explain words a syntax error for someone who edits the file by hand.
func explain(err error) error {
	message := err.Error()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file ends in the middle of its JSON")
	case strings.Contains(message, "invalid UTF-8"), strings.Contains(message, `character '\x`):
		return fmt.Errorf("%w: the file must be UTF-8, or UTF-16 with a byte-order mark", err)
	case strings.Contains(message, "character '/'"), strings.Contains(message, "character '#'"):
		return fmt.Errorf("%w: JSON has no comments", err)
	case strings.Contains(message, "character ',' at start of value"):
		return fmt.Errorf("%w: a comma must be followed by another item", err)
	}
	return fmt.Errorf("not valid JSON: %w", err)
}
