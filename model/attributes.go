package model

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of an attribute's value.
type Kind uint8

// The kinds of values. The zero Value has kind Unset.
const (
	Unset Kind = iota
	BoolKind
	IntKind
	FloatKind
	StringKind
)

func (k Kind) String() string {
	return [...]string{"unset", "boolean", "integer", "float", "string"}[k]
}

// Value is the value of an attribute. Values compare with ==, and the integer
// 2 is not the float 2.0.
type Value struct {
	text string
	bits uint64
	kind Kind
}

// Bool returns a boolean value.
func Bool(b bool) Value {
	if b {
		return Value{kind: BoolKind, bits: 1}
	}
	return Value{kind: BoolKind}
}

// Int returns an integer value.
func Int(i int) Value { return Value{kind: IntKind, bits: uint64(i)} }

// Float returns a floating-point value.
func Float(f float64) Value { return Value{kind: FloatKind, bits: math.Float64bits(f)} }

// String returns a text value.
func String(s string) Value { return Value{kind: StringKind, text: s} }

// Kind returns the type of the value.
func (v Value) Kind() Kind { return v.kind }

// Bool returns the value, and whether it is a boolean.
func (v Value) Bool() (value, ok bool) { return v.kind == BoolKind && v.bits == 1, v.kind == BoolKind }

// Int returns the value, and whether it is an integer.
func (v Value) Int() (int, bool) {
	if v.kind != IntKind {
		return 0, false
	}
	return int(v.bits), true
}

// Float returns the value, and whether it is a number of either kind.
func (v Value) Float() (float64, bool) {
	if v.kind == FloatKind {
		return math.Float64frombits(v.bits), true
	}
	i, ok := v.Int()
	return float64(i), ok
}

// Text returns the value, and whether it is a string.
func (v Value) Text() (string, bool) { return v.text, v.kind == StringKind }

// String formats the value for a message.
func (v Value) String() string {
	switch v.kind {
	case BoolKind:
		return strconv.FormatBool(v.bits == 1)
	case IntKind:
		return strconv.Itoa(int(v.bits))
	case FloatKind:
		s := strconv.FormatFloat(math.Float64frombits(v.bits), 'g', -1, 64)
		if !strings.ContainsAny(s, ".eIN") {
			s += ".0"
		}
		return s
	case StringKind:
		return strconv.Quote(v.text)
	default:
		return "unset"
	}
}

// Attributes holds named values on elements, a column per name.
type Attributes[E Element] struct {
	columns map[string]*column[E]
}

type column[E Element] struct {
	Table[E, Value]
	// What the column has ever held, which lets Outlier skip a sound one.
	kinds       uint8
	least, most float64
}

// VMAttributes returns the attributes of the VMs.
func (m *Model) VMAttributes() *Attributes[VM] { return &m.vmAttributes }

// NodeAttributes returns the attributes of the nodes.
func (m *Model) NodeAttributes() *Attributes[Node] { return &m.nodeAttributes }

// Get returns an attribute of e, or the zero Value.
func (a *Attributes[E]) Get(e E, name string) Value {
	if c := a.columns[name]; c != nil {
		return c.At(e)
	}
	return Value{}
}

// Set gives e an attribute. The zero Value removes it.
func (a *Attributes[E]) Set(e E, name string, value Value) {
	c := a.columns[name]
	if value.kind == Unset {
		if c != nil {
			if c.Delete(e); c.Len() == 0 {
				delete(a.columns, name)
			}
		}
		return
	}
	if c == nil {
		if a.columns == nil {
			a.columns = map[string]*column[E]{}
		}
		c = &column[E]{least: math.Inf(1), most: math.Inf(-1)}
		a.columns[name] = c
	}
	c.Set(e, value)
	c.kinds |= 1 << value.kind
	if number, ok := value.Float(); ok {
		c.least, c.most = min(c.least, number), max(c.most, number)
	}
}

// Outlier returns the first element whose attribute is of none of the kinds, or
// is a number outside [least, most]. It takes no time if there never was one.
func (a *Attributes[E]) Outlier(name string, least, most float64, kinds ...Kind) (E, bool) {
	var allowed uint8
	for _, kind := range kinds {
		allowed |= 1 << kind
	}
	c := a.columns[name]
	if c == nil || c.kinds&^allowed == 0 && c.least >= least && c.most <= most {
		return 0, false
	}
	for e, value := range c.All() {
		number, numeric := value.Float()
		if within := number >= least && number <= most; allowed&(1<<value.kind) == 0 || numeric && !within {
			return e, true
		}
	}
	return 0, false
}

// AttributeError is an attribute whose value does not suit its use.
type AttributeError struct {
	// OnNode tells whether ID is that of a node or of a VM.
	OnNode bool
	ID     int32
	Name   string
	text   string
}

func (e *AttributeError) Error() string { return e.text }

// BadAttribute returns the error for an attribute of e that is not what it must be.
func BadAttribute[E Element](m *Model, e E, name, must string) error {
	element, value := m.VMName(VM(e)), m.vmAttributes.Get(VM(e), name)
	n, onNode := any(e).(Node)
	if onNode {
		element, value = m.NodeName(n), m.nodeAttributes.Get(n, name)
	}
	return &AttributeError{onNode, int32(e), name, fmt.Sprintf("attribute %s of %s is %s; it must be %s", name, element, value, must)}
}

// Column returns one attribute of every element, for reading many of them
// without looking the name up each time. The caller must not change it.
func (a *Attributes[E]) Column(name string) *Table[E, Value] {
	if c := a.columns[name]; c != nil {
		return &c.Table
	}
	return new(Table[E, Value])
}

// Names returns the names in use, sorted.
func (a *Attributes[E]) Names() []string { return slices.Sorted(maps.Keys(a.columns)) }

// Of yields the attributes of e, sorted by name.
func (a *Attributes[E]) Of(e E) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, name := range a.Names() {
			if value, ok := a.columns[name].Get(e); ok && !yield(name, value) {
				return
			}
		}
	}
}

func (a *Attributes[E]) clone() Attributes[E] {
	columns := make(map[string]*column[E], len(a.columns))
	for name, c := range a.columns {
		columns[name] = &column[E]{c.Clone(), c.kinds, c.least, c.most}
	}
	return Attributes[E]{columns}
}

func (a *Attributes[E]) equal(other *Attributes[E]) bool {
	return maps.EqualFunc(a.columns, other.columns, func(x, y *column[E]) bool {
		return x.EqualFunc(&y.Table, func(v, w Value) bool { return v == w })
	})
}
