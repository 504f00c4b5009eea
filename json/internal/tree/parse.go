// Package tree parses a stream of JSON into a compact tree, whose keys can be
// read in any order and whose values know their place in the file.
//
// Real instances are mostly one long list of ids, written thousands of times.
// Such a repeat is recognised by its bytes, and neither parsed nor stored.
package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/internal/plaintext"
)

// Limits bound the time and the memory that a document can take.
type Limits struct {
	Bytes   int // of text, after gunzip; under 4 GiB
	Token   int // bytes of one string or number, with the blank space before it
	Strings int // bytes of all strings together, keys included
	Values  int // keys and values; repeats do not count
	Lines   int // likewise
	Depth   int // of nested arrays and objects
}

const (
	shortestRepeat = 96       // bytes, below which parsing an array costs less than remembering it
	mostRemembered = 64 << 20 // bytes of arrays; later ones are parsed each time
)

// Document is parsed JSON. It keeps the first fault that a reader finds in it.
type Document struct {
	// pages holds the tokens in the order of the text. Growing never copies them.
	pages   []*[pageSize]token
	count   uint32
	strings string
	lines   lines
	err     error
}

const pageSize = 1024

// token is a key or a value. The content of an array or object follows it.
type token struct {
	// data is an integer or a boolean; the start and length of a text in
	// Document.strings; the index after an array's or object's content; or the
	// index of the array that a repeat stands for.
	data   uint64
	offset uint32
	kind   Kind
}

func (d *Document) token(i uint32) *token { return &d.pages[i/pageSize][i%pageSize] }

// after returns the index that follows a value and its content.
func (d *Document) after(i uint32) uint32 {
	if t := d.token(i); t.kind == Array || t.kind == Object {
		return uint32(t.data)
	}
	return i + 1
}

func (d *Document) text(i uint32) string {
	data := d.token(i).data
	return d.strings[data>>32:][:uint32(data)]
}

// Root returns the document's one top-level value.
func (d *Document) Root() Value { return Value{doc: d, kind: d.token(0).kind} }

// Err returns the first fault that was found in a value, as an *Error.
func (d *Document) Err() error { return d.err }

// Parse reads one JSON value, which may be gzipped, start with a byte-order
// mark, or be in UTF-16.
func Parse(r io.Reader, limits Limits) (*Document, error) {
	text, err := plaintext.NewReader(r)
	if err != nil {
		return nil, err
	}
	p := parser{source: source{text: text, limits: limits}, arrays: map[string]uint32{}}
	// Readers refuse the duplicate keys that they meet, at less cost.
	p.decoder = jsontext.NewDecoder(&p.source, jsontext.AllowDuplicateNames(true))
	if err := p.document(); err != nil {
		return nil, p.locate(err)
	}
	doc := p.doc
	doc.strings, doc.lines = p.strings.String(), p.source.lines
	return &doc, nil
}

type parser struct {
	source   source
	decoder  *jsontext.Decoder
	withheld int64 // the bytes that the decoder has not seen

	doc        Document
	strings    strings.Builder
	unquoted   []byte
	arrays     map[string]uint32 // the index of each long array, by its content
	remembered int               // the bytes of those keys
}

// offset returns where in the text the last token ended.
func (p *parser) offset() int64 { return p.decoder.InputOffset() + p.withheld }

func (p *parser) document() error {
	if err := p.value(p.decoder.PeekKind(), false); errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	} else if err != nil {
		return err
	}
	switch _, err := p.decoder.ReadToken(); {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil:
		return errors.New("more JSON follows the end of the document")
	default:
		return err
	}
}

func (p *parser) locate(err error) error {
	offset, path := p.offset(), p.decoder.StackPointer()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, path, err = syntax.ByteOffset+p.withheld, syntax.JSONPointer, explain(syntax.Err)
	} else if p.source.err != nil && !errors.Is(p.source.err, io.EOF) {
		err = p.source.err
	}
	return p.source.lines.errorAt(offset, path, err)
}

// value parses the next value, whose kind the caller has peeked.
func (p *parser) value(next jsontext.Kind, ofKey bool) error {
	if int(p.doc.count) >= p.source.limits.Values {
		return fmt.Errorf("the file is over the limit of %d keys and values", p.source.limits.Values)
	}
	if next == '{' || next == '[' {
		return p.container(next, ofKey)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	if p.strings.Len()+len(raw) > p.source.limits.Strings {
		return fmt.Errorf("the file is over the limit of %s of keys and strings", size(p.source.limits.Strings))
	}
	switch next {
	case '"':
		text := raw[1 : len(raw)-1]
		if bytes.IndexByte(text, '\\') >= 0 {
			if p.unquoted, err = jsontext.AppendUnquote(p.unquoted[:0], raw); err != nil {
				return err
			}
			text = p.unquoted
		}
		p.add(String, p.keep(text), len(raw))
	case '0':
		if n, ok := integer(raw); ok {
			p.add(Integer, uint64(n), len(raw))
		} else {
			p.add(Number, p.keep(raw), len(raw))
		}
	case 't':
		p.add(Bool, 1, len(raw))
	case 'f':
		p.add(Bool, 0, len(raw))
	default:
		p.add(Null, 0, len(raw))
	}
	return nil
}

// integer parses a valid JSON number, if it has no fraction or exponent and fits.
func integer(raw []byte) (int64, bool) {
	const safeDigits = 18
	var n int64
	for _, c := range raw {
		if c < '0' || c > '9' || len(raw) > safeDigits {
			n, err := strconv.ParseInt(string(raw), 10, 64)
			return n, err == nil
		}
		n = 10*n + int64(c-'0')
	}
	return n, true
}

func (p *parser) container(opening jsontext.Kind, ofKey bool) error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	if p.decoder.StackDepth() > p.source.limits.Depth {
		return fmt.Errorf("arrays and objects nest deeper than the limit of %d", p.source.limits.Depth)
	}
	index := p.doc.count
	if opening == '{' {
		p.add(Object, 0, 1)
		return p.content(index, '}')
	}
	p.add(Array, 0, 1)
	if !ofKey || p.offset() != p.source.offset {
		return p.content(index, ']')
	}
	content := p.source.arrayContent()
	if len(content) < shortestRepeat {
		return p.content(index, ']')
	}
	if original, seen := p.arrays[string(content)]; seen {
		t := p.doc.token(index)
		t.kind, t.data = repeat, uint64(original)
		p.source.withhold(len(content))
		p.withheld += int64(len(content))
		p.source.tokenEnd = p.offset()
		_, err := p.decoder.ReadToken()
		return err
	}
	if p.remembered > mostRemembered {
		return p.content(index, ']')
	}
	key, end := string(content), p.offset()+int64(len(content))+1
	err := p.content(index, ']')
	if p.offset() == end {
		p.arrays[key] = index
		p.remembered += len(key)
	}
	return err
}

// content parses up to the end of the array or object at index.
func (p *parser) content(index uint32, closing jsontext.Kind) error {
	for next := p.decoder.PeekKind(); next != closing; next = p.decoder.PeekKind() {
		if err := p.value(next, closing == '}'); err != nil {
			return err
		}
	}
	p.doc.token(index).data = uint64(p.doc.count)
	_, err := p.decoder.ReadToken()
	return err
}

// add appends the token that the decoder has just read, in so many bytes.
func (p *parser) add(kind Kind, data uint64, length int) {
	d := &p.doc
	if d.count%pageSize == 0 {
		d.pages = append(d.pages, new([pageSize]token))
	}
	p.source.tokenEnd = p.offset()
	*d.token(d.count) = token{data, uint32(p.source.tokenEnd) - uint32(length), kind}
	d.count++
}

func (p *parser) keep(text []byte) uint64 {
	start := p.strings.Len()
	p.strings.Grow(len(text)) // which doubles, unlike Write
	p.strings.Write(text)
	return uint64(start)<<32 | uint64(len(text))
}
