package tree

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/internal/suggest"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of values.
const (
	Absent Kind = iota // what an object has for a key that it lacks
	Null
	Bool
	Integer // a number with no fraction or exponent that fits in 64 bits
	Number  // any other number
	String
	Array
	Object
	repeat // stands for an earlier array; a Value shows it as one
)

// Value is a value in a document. A method that meets a fault records it in the
// document and returns a zero, and iterators stop, so a reader need only check
// Document.Err when it is done.
type Value struct {
	doc   *Document
	index uint32
	// place is the token that faults point at: index, or the repeat that led to it.
	place uint32
	kind  Kind
}

func (v Value) child(index uint32) Value {
	t := v.doc.token(index)
	child := Value{v.doc, index, index, t.kind}
	if t.kind == repeat {
		child.index, child.kind = uint32(t.data), Array
	} else if v.place != v.index {
		child.place = v.place
	}
	return child
}

// Kind returns the type of the value.
func (v Value) Kind() Kind { return v.kind }

// Identity is the same for an array and its repeats, and differs otherwise.
func (v Value) Identity() uint32 { return v.index }

// Failf records a fault in the value, unless the document has one already.
func (v Value) Failf(format string, args ...any) {
	if d := v.doc; d.err == nil {
		d.err = d.lines.errorAt(int64(d.token(v.place).offset), d.pathTo(v.place), fmt.Errorf(format, args...))
	}
}

// Expected records that the value is not what belongs here, such as "a VM id".
func (v Value) Expected(what string) { v.Failf("expected %s, found %s", what, v.describe()) }

func (v Value) describe() string {
	switch v.kind {
	case Bool, Integer, Null:
		return string(v.AppendJSON(nil))
	case Number:
		return fmt.Sprintf("%.40s", v.doc.text(v.index))
	case String:
		return fmt.Sprintf("the string %.40q", v.doc.text(v.index))
	case Array:
		return "an array"
	case Object:
		return "an object"
	default:
		return "nothing"
	}
}

func (v Value) is(kind Kind, what string) bool {
	if v.kind != kind {
		v.Expected(what)
	}
	return v.kind == kind
}

// Bool returns a boolean.
func (v Value) Bool() bool { return v.is(Bool, "true or false") && v.doc.token(v.index).data == 1 }

// Int returns an integer.
func (v Value) Int() int64 {
	if v.IsHugeInteger() {
		v.Failf("%s is too large", v.describe())
	}
	if !v.is(Integer, "an integer") {
		return 0
	}
	return int64(v.doc.token(v.index).data)
}

// IsHugeInteger reports whether the value is an integer beyond 64 bits.
func (v Value) IsHugeInteger() bool {
	return v.kind == Number && !strings.ContainsAny(v.doc.text(v.index), ".eE")
}

// Float returns a number of either kind.
func (v Value) Float() float64 {
	if v.kind == Integer {
		return float64(v.Int())
	}
	if !v.is(Number, "a number") {
		return 0
	}
	f, err := strconv.ParseFloat(v.doc.text(v.index), 64)
	if err != nil {
		v.Failf("%s is too large", v.describe())
		return 0
	}
	return f
}

// Text returns a string.
func (v Value) Text() string {
	if !v.is(String, "a string") {
		return ""
	}
	return v.doc.text(v.index)
}

// Elements yields the values of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.is(Array, "an array") {
			return
		}
		for i, end := v.index+1, v.doc.after(v.index); i < end && v.doc.err == nil; i = v.doc.after(i) {
			if !yield(v.child(i)) {
				return
			}
		}
	}
}

// Members yields the keys and values of an object, duplicates included.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.is(Object, "an object") {
			return
		}
		for i, end := v.index+1, v.doc.after(v.index); i < end && v.doc.err == nil; i = v.doc.after(i + 1) {
			if !yield(v.doc.text(i), v.child(i+1)) {
				return
			}
		}
	}
}

// Len returns the number of members of an object.
func (v Value) Len() (n int) {
	for range v.Members() {
		n++
	}
	return n
}

// Keys yields the keys of an object.
func (v Value) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range v.Members() {
			if !yield(key) {
				return
			}
		}
	}
}

// Find returns the value of a key, and whether the object has it. An absent
// value reports faults at the object.
func (v Value) Find(key string) (Value, bool) {
	found := Value{v.doc, v.index, v.place, Absent}
	for name, member := range v.Members() {
		if name == key {
			if found.kind != Absent {
				member.Duplicate()
			}
			found = member
		}
	}
	return found, found.kind != Absent
}

// Get returns the value of a key that the object must have.
func (v Value) Get(key string) Value {
	found, ok := v.Find(key)
	if !ok && v.doc.err == nil {
		if near, ok := suggest.Nearest(key, v.Keys()); ok {
			v.Failf("the key %q is missing (there is %q)", key, near)
		}
		v.Failf("the key %q is missing", key)
	}
	return found
}

// Duplicate records that the value's key came earlier in the same object.
func (v Value) Duplicate() { v.Failf("duplicate key") }

// AppendJSON appends the value as compact JSON.
func (v Value) AppendJSON(text []byte) []byte {
	start := len(text)
	separate := func() {
		if len(text) > start+1 {
			text = append(text, ',')
		}
	}
	switch v.kind {
	case Bool:
		return strconv.AppendBool(text, v.Bool())
	case Integer:
		return strconv.AppendInt(text, v.Int(), 10)
	case Number:
		return append(text, v.doc.text(v.index)...)
	case String:
		return appendString(text, v.Text())
	case Array:
		text = append(text, '[')
		for element := range v.Elements() {
			separate()
			text = element.AppendJSON(text)
		}
		return append(text, ']')
	case Object:
		text = append(text, '{')
		for key, member := range v.Members() {
			separate()
			text = member.AppendJSON(append(appendString(text, key), ':'))
		}
		return append(text, '}')
	default:
		return append(text, "null"...)
	}
}

func appendString(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // the parser let only valid UTF-8 in
	return text
}
