package json

import (
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/model"
)

const flushSize = 64 << 10

// writer emits compact JSON and puts in the commas. It keeps its first error.
type writer struct {
	out    io.Writer
	buffer []byte
	comma  bool // whether one must precede the next key or value
	err    error

	registry *Registry
	fields   Fields
	model    *model.Model
	toForge  map[model.VM]bool
}

func newWriter(out io.Writer, registry *Registry, m *model.Model) *writer {
	w := &writer{out: out, registry: registry, model: m, toForge: map[model.VM]bool{}}
	w.fields.writer = w
	return w
}

// hasVM reports whether a reader of the document will know the VM.
func (w *writer) hasVM(vm model.VM) bool { return w.model.State(vm) != model.Killed || w.toForge[vm] }

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}

func (w *writer) finish() error {
	w.buffer = append(w.buffer, '\n')
	w.flush()
	return w.err
}

// begin makes way for a key or a value.
func (w *writer) begin() {
	if w.comma {
		w.buffer = append(w.buffer, ',')
	}
	w.comma = true
	if len(w.buffer) >= flushSize {
		w.flush()
	}
}

// line starts a line, so that files compare well and faults have a useful line number.
func (w *writer) line() *writer {
	w.begin()
	w.buffer, w.comma = append(w.buffer, '\n'), false
	return w
}

func (w *writer) open(bracket byte) {
	w.begin()
	w.buffer, w.comma = append(w.buffer, bracket), false
}

func (w *writer) close(bracket byte) { w.buffer, w.comma = append(w.buffer, bracket), true }

func (w *writer) key(name string) *writer {
	w.text(name)
	w.buffer, w.comma = append(w.buffer, ':'), false
	return w
}

func (w *writer) idKey(id int32) *writer {
	w.open('"')
	w.buffer = append(strconv.AppendInt(w.buffer, int64(id), 10), '"', ':')
	return w
}

func (w *writer) raw(text []byte) {
	w.begin()
	w.buffer = append(w.buffer, text...)
}

func (w *writer) text(s string) {
	w.begin()
	var err error
	if w.buffer, err = jsontext.AppendQuote(w.buffer, s); err != nil {
		w.fail(fmt.Errorf("the text %.60q is not UTF-8", s))
	}
}

func (w *writer) bool(b bool) {
	w.begin()
	w.buffer = strconv.AppendBool(w.buffer, b)
}

func (w *writer) int(n int64) {
	w.begin()
	w.buffer = strconv.AppendInt(w.buffer, n, 10)
}

// float writes a whole number as 2.0, so that it is read back as a float.
func (w *writer) float(x float64) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		w.fail(fmt.Errorf("JSON cannot hold the number %v", x))
	}
	w.begin()
	w.buffer = append(w.buffer, model.Float(x).String()...)
}

func writeArray[T any](w *writer, values []T, write func(T)) {
	w.open('[')
	for _, value := range values {
		write(value)
	}
	w.close(']')
}

func writeIDs[E model.Element](w *writer, ids []E) {
	writeArray(w, ids, func(id E) { w.int(int64(id)) })
}

func writeGroups[E model.Element](w *writer, groups model.Groups[E]) {
	writeArray(w, groups.Sets(), func(set model.Set[E]) { writeIDs(w, set.Elements()) })
}

func writeAmounts[E model.Element](w *writer, amounts iter.Seq2[E, int64], keep func(E) bool) {
	w.open('{')
	for id, amount := range amounts {
		if keep(id) {
			w.idKey(int32(id)).int(amount)
		}
	}
	w.close('}')
}
