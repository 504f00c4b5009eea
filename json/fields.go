package json

import (
	"errors"
	"fmt"
	"math"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
)

// Fields ties the keys of a JSON object to variables. Each method reads the key
// into the variable or writes it from there, whichever is under way, so one
// list of calls is a whole codec.
//
// On reading, a key is required unless [Fields.Optional] guards it, and VMs and
// nodes must be declared in the model. The first fault ends the reading or
// writing, so the methods return no error.
type Fields struct {
	writer *writer // nil when reading

	reader *reader
	object tree.Value
	// The keys that the codec took, and the optional ones that it did not find.
	asked, absent []string
	askedSpace    [4]string
	// subject is the key that holds the first field of a rule by name, or empty.
	subject string
}

// Reading reports whether the variables are being filled, and not written out.
func (f *Fields) Reading() bool { return f.writer == nil }

// Model returns the model that is being written, or as much of it as has been
// read: its mapping and attributes, and for a constraint or an objective its views.
func (f *Fields) Model() *model.Model {
	if f.Reading() {
		return f.reader.model
	}
	return f.writer.model
}

// Optional reports whether to handle a key that may be left out: on reading,
// whether it is there; on writing, the value of write.
//
//	if f.Optional("limit", c.Limit != 0) {
//		f.Amount("limit", &c.Limit)
//	}
func (f *Fields) Optional(key string, write bool) bool {
	if !f.Reading() {
		return write
	}
	_, found := f.object.Find(f.keyOfRule(key))
	if !found {
		f.absent = append(f.absent, key)
	}
	return found
}

// readFields runs a codec on an object. It keeps a misspelt optional key from
// being ignored like any unknown one.
func (r *reader) readFields(object tree.Value, read func(*Fields)) {
	f := &Fields{reader: r, object: object}
	f.asked = f.askedSpace[:0]
	if read(f); f.absent == nil {
		return
	}
	for key, value := range f.object.Members() {
		if key == "id" || slices.Contains(f.asked, key) {
			continue
		}
		if hint := suggest.Hint(key, slices.Values(f.absent)); hint != "" {
			value.Failf("unknown key %q%s", key, hint)
		}
	}
}

// Failf refuses the value of a key.
func (f *Fields) Failf(key, format string, args ...any) {
	if f.Reading() {
		f.get(key).Failf(format, args...)
	} else {
		f.writer.fail(fmt.Errorf("%s: %w", key, fmt.Errorf(format, args...)))
	}
}

func (f *Fields) fail(err error) {
	if f.Reading() {
		f.object.Failf("%w", err)
	} else {
		f.writer.fail(err)
	}
}

func (f *Fields) get(key string) tree.Value {
	if f.subject != "" {
		key = f.keyOfRule(key)
	}
	f.asked = append(f.asked, key)
	return f.object.Get(key)
}

// Bool handles true or false.
func (f *Fields) Bool(key string, b *bool) {
	if f.Reading() {
		if f.subject == "" || key != "continuous" || f.Optional(key, true) { // a rule by name need not say its mode
			*b = f.get(key).Bool()
		}
	} else {
		f.writer.key(key).bool(*b)
	}
}

// Int handles an integer of either sign.
func (f *Fields) Int(key string, n *int) {
	if f.Reading() {
		*n = int(intWithin(f.get(key), math.MinInt, math.MaxInt))
	} else {
		f.writer.key(key).int(int64(*n))
	}
}

// Amount handles an integer from 0 to view.MaxAmount.
func (f *Fields) Amount(key string, amount *int64) {
	if f.Reading() {
		*amount = f.reader.amount(f.get(key))
	} else {
		f.writer.key(key).int(*amount)
	}
}

// Float handles a number.
func (f *Fields) Float(key string, x *float64) {
	if f.Reading() {
		*x = f.get(key).Float()
	} else {
		f.writer.key(key).float(*x)
	}
}

// Text handles a string.
func (f *Fields) Text(key string, s *string) {
	if f.Reading() {
		*s = f.get(key).Text()
	} else {
		f.writer.key(key).text(*s)
	}
}

// Texts handles an array of strings.
func (f *Fields) Texts(key string, texts *[]string) {
	if f.Reading() {
		*texts = readArray(f.get(key), tree.Value.Text)
	} else {
		writeArray(f.writer.key(key), *texts, f.writer.text)
	}
}

// VM handles the id of a VM.
func (f *Fields) VM(key string, vm *model.VM) {
	if f.Reading() {
		*vm = f.reader.vms.id(f.get(key))
	} else {
		f.writer.key(key).int(int64(*vm))
	}
}

// Node handles the id of a node.
func (f *Fields) Node(key string, n *model.Node) {
	if f.Reading() {
		*n = f.reader.nodes.id(f.get(key))
	} else {
		f.writer.key(key).int(int64(*n))
	}
}

// VMs handles an array of VMs whose order matters.
func (f *Fields) VMs(key string, vms *[]model.VM) {
	if f.Reading() {
		*vms = f.reader.vms.list(f.get(key))
	} else {
		writeIDs(f.writer.key(key), *vms)
	}
}

// VMSet handles an array of VMs.
func (f *Fields) VMSet(key string, vms *model.VMSet) {
	if f.Reading() {
		*vms = f.reader.vms.set(f.get(key))
	} else {
		writeIDs(f.writer.key(key), vms.Elements())
	}
}

// NodeSet handles an array of nodes.
func (f *Fields) NodeSet(key string, nodes *model.NodeSet) {
	if f.Reading() {
		*nodes = f.reader.nodes.set(f.get(key))
	} else {
		writeIDs(f.writer.key(key), nodes.Elements())
	}
}

// VMGroups handles an array of arrays of VMs.
func (f *Fields) VMGroups(key string, groups *model.VMGroups) {
	if f.Reading() {
		*groups = f.reader.vms.groups(f.get(key))
	} else {
		writeGroups(f.writer.key(key), *groups)
	}
}

// NodeGroups handles an array of arrays of nodes.
func (f *Fields) NodeGroups(key string, groups *model.NodeGroups) {
	if f.Reading() {
		*groups = f.reader.nodes.groups(f.get(key))
	} else {
		writeGroups(f.writer.key(key), *groups)
	}
}

// VMAmounts handles an object that gives VMs an amount each, such as {"3": 120}.
// VMs that are no longer in the model are not written.
func (f *Fields) VMAmounts(key string, amounts *model.Table[model.VM, int64]) {
	if f.Reading() {
		f.reader.vms.amounts(f.get(key), amounts.Set)
	} else {
		writeAmounts(f.writer.key(key), amounts.All(), f.writer.hasVM)
	}
}

// NodeAmounts is VMAmounts for nodes.
func (f *Fields) NodeAmounts(key string, amounts *model.Table[model.Node, int64]) {
	if f.Reading() {
		f.reader.nodes.amounts(f.get(key), amounts.Set)
	} else {
		writeAmounts(f.writer.key(key), amounts.All(), f.writer.model.HasNode)
	}
}

// Constraint handles a constraint within another.
func (f *Fields) Constraint(key string, c *constraint.Constraint) {
	if f.Reading() {
		*c = f.reader.registry.constraints.read(f.reader, f.get(key))
	} else {
		f.writer.registry.constraints.write(f.writer.key(key), *c)
	}
}

// Objectives handles an array of objectives within another.
func (f *Fields) Objectives(key string, objectives *[]constraint.Objective) {
	if f.Reading() {
		*objectives = readArray(f.get(key), func(o tree.Value) constraint.Objective { return f.reader.registry.objectives.read(f.reader, o) })
	} else {
		writeArray(f.writer.key(key), *objectives, func(o constraint.Objective) { f.writer.registry.objectives.write(f.writer, o) })
	}
}

// Objects handles an array of objects, each of which has the given fields.
func Objects[T any](f *Fields, key string, items *[]T, fields func(*Fields, *T)) {
	if f.Reading() {
		*items = readArray(f.get(key), func(object tree.Value) (item T) {
			f.reader.readFields(object, func(f *Fields) { fields(f, &item) })
			return item
		})
		return
	}
	writeArray(f.writer.key(key), *items, func(item T) {
		f.writer.open('{')
		fields(f, &item)
		f.writer.close('}')
	})
}

// Value handles what pointer points to, in the form that encoding/json/v2 gives
// it. Ids within it are not checked against the model.
func (f *Fields) Value(key string, pointer any) {
	if !f.Reading() {
		text, err := jsonv2.Marshal(pointer, jsonv2.Deterministic(true))
		if err != nil {
			f.Failf(key, "%w", err)
		}
		f.writer.key(key).raw(text)
		return
	}
	value := f.get(key)
	if err := jsonv2.Unmarshal(value.AppendJSON(nil), pointer); err != nil {
		if mismatch, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
			mismatch.ByteOffset = 0 // it counts in the copy, not in the file
		}
		value.Failf("%w", err)
	}
}
