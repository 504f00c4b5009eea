package json

import (
	"encoding/binary"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// reader builds values from one parsed document.
type reader struct {
	registry *Registry
	doc      *tree.Document
	root     tree.Value
	model    *model.Model
	vms      elements[model.VM]
	nodes    elements[model.Node]
	named    *named // nil unless a constraint is being read by name
}

func parse(text io.Reader, registry *Registry) (*reader, error) {
	doc, err := tree.Parse(text, tree.Limits{
		Bytes: maxBytes, Token: maxTokenBytes, Strings: maxStringBytes, Values: maxValues, Lines: maxLines, Depth: maxDepth,
	})
	if err != nil {
		return nil, err
	}
	m := model.New()
	return &reader{
		registry: registry, doc: doc, root: doc.Root(), model: m,
		vms:   newElements("VM", func(vm model.VM) bool { return m.State(vm) != model.Killed }),
		nodes: newElements("node", m.HasNode),
	}, nil
}

// A document is told by the key that holds its model or its mapping.
type document struct{ noun, key string }

const (
	instanceKey = "model"
	planKey     = "origin"
	modelKey    = "mapping"
)

// expect refuses a document of another kind than the one that has the key.
func (r *reader) expect(key string) {
	documents := []document{{"an instance", instanceKey}, {"a plan", planKey}, {"a model", modelKey}}
	wanted := documents[slices.IndexFunc(documents, func(d document) bool { return d.key == key })]
	if r.root.Kind() != tree.Object {
		r.root.Expected(wanted.noun + ", which is an object")
	}
	if _, ok := r.root.Find(key); ok {
		return
	}
	for _, other := range documents {
		if _, ok := r.root.Find(other.key); ok {
			r.root.Failf("this is %s, where %s belongs", other.noun, wanted.noun)
		}
	}
}

// declareVMs accepts the VMs that the mapping lacks and that the key "vm" names
// in the objects of list with one of the ids. Most documents have none, so it
// looks only when it meets an undeclared VM.
func (r *reader) declareVMs(list tree.Value, ids ...string) {
	var declared map[model.VM]bool
	inMapping := r.vms.declared
	r.vms.declared = func(vm model.VM) bool {
		if inMapping(vm) {
			return true
		}
		if declared == nil {
			declared = map[model.VM]bool{}
			for object := range list.Elements() {
				if slices.Contains(ids, object.Get("id").Text()) {
					declared[r.vms.newID(object.Get("vm"))] = true
				}
			}
		}
		r.model.Reserve(vm)
		return declared[vm]
	}
}

// elements reads the ids of VMs or of nodes, and stores equal sets of them once.
type elements[E model.Element] struct {
	noun     string
	declared func(E) bool
	// byName is nil unless selections stand in place of ids.
	byName *selector[E]

	sets       memo[model.Set[E]]
	groupLists memo[model.Groups[E]]
	serials    map[model.Set[E]]uint32
	ids        []E
	key        []byte
}

// memo finds a value by the array that it came from, or else by its content.
type memo[V any] struct {
	byArray   map[uint32]V
	byContent map[string]V
}

func newMemo[V any]() memo[V] { return memo[V]{map[uint32]V{}, map[string]V{}} }

func (m memo[V]) intern(array tree.Value, content []byte, build func() V) V {
	value, ok := m.byContent[string(content)]
	if !ok {
		value = build()
		m.byContent[string(content)] = value
	}
	m.byArray[array.Identity()] = value
	return value
}

func newElements[E model.Element](noun string, declared func(E) bool) elements[E] {
	return elements[E]{
		noun: noun, declared: declared,
		sets: newMemo[model.Set[E]](), groupLists: newMemo[model.Groups[E]](), serials: map[model.Set[E]]uint32{},
	}
}

// newID reads an id that need not be declared.
func (e *elements[E]) newID(v tree.Value) E {
	if v.Kind() != tree.Integer {
		v.Expected("a " + e.noun + " id, which is an integer")
	}
	return e.inRange(v, v.Int())
}

func (e *elements[E]) inRange(at tree.Value, id int64) E {
	if id < 0 || id > math.MaxInt32 {
		at.Failf("%s id %d is not from 0 to %d", e.noun, id, math.MaxInt32)
		return 0
	}
	return E(id)
}

// newKey reads an id that is the key of the value at.
func (e *elements[E]) newKey(at tree.Value, key string) E {
	id, err := strconv.ParseInt(key, 10, 64)
	if err != nil {
		at.Failf("expected a %s id as the key, found %.40q", e.noun, key)
	}
	return e.inRange(at, id)
}

func (e *elements[E]) known(at tree.Value, id E) E {
	if !e.declared(id) {
		at.Failf("%s %d is not declared in the mapping", e.noun, id)
	}
	return id
}

func (e *elements[E]) id(v tree.Value) E {
	if e.byName != nil {
		return e.byName.one(v)
	}
	return e.known(v, e.newID(v))
}

func (e *elements[E]) list(array tree.Value) []E {
	if e.byName != nil {
		return e.byName.all(array)
	}
	return readArray(array, e.id)
}

func (e *elements[E]) idOfKey(at tree.Value, key string) E {
	if e.byName != nil {
		return e.byName.only(at, key)
	}
	return e.known(at, e.newKey(at, key))
}

// keyed yields the members of an object whose keys are ids.
func (e *elements[E]) keyed(object tree.Value) iter.Seq2[E, tree.Value] {
	return func(yield func(E, tree.Value) bool) {
		var seen model.Table[E, struct{}]
		for key, value := range object.Members() {
			id := e.idOfKey(value, key)
			before := seen.Len()
			if seen.Set(id, struct{}{}); seen.Len() == before {
				value.Duplicate()
			}
			if !yield(id, value) {
				return
			}
		}
	}
}

func (e *elements[E]) amounts(object tree.Value, set func(E, int64)) {
	if object.Kind() == tree.Null {
		return
	}
	for id, value := range e.keyed(object) {
		set(id, checkedAmount(value, decimal(value)))
	}
}

func (e *elements[E]) set(array tree.Value) model.Set[E] {
	if e.byName != nil {
		return e.byName.set(array)
	}
	if set, ok := e.sets.byArray[array.Identity()]; ok {
		return set
	}
	e.ids, e.key = e.ids[:0], e.key[:0]
	for element := range array.Elements() {
		e.ids = append(e.ids, e.id(element))
	}
	slices.Sort(e.ids)
	e.ids = slices.Compact(e.ids)
	for _, id := range e.ids {
		e.key = binary.LittleEndian.AppendUint32(e.key, uint32(id))
	}
	return e.sets.intern(array, e.key, func() model.Set[E] { return model.SetOf(e.ids...) })
}

func (e *elements[E]) groups(array tree.Value) model.Groups[E] {
	if e.byName != nil {
		return model.GroupsOf(readArray(array, e.set)...)
	}
	if groups, ok := e.groupLists.byArray[array.Identity()]; ok {
		return groups
	}
	sets := readArray(array, e.set)
	e.key = e.key[:0]
	for _, set := range sets {
		if _, ok := e.serials[set]; !ok {
			e.serials[set] = uint32(len(e.serials))
		}
		e.key = binary.LittleEndian.AppendUint32(e.key, e.serials[set])
	}
	return e.groupLists.intern(array, e.key, func() model.Groups[E] { return model.GroupsOf(sets...) })
}

func readArray[T any](array tree.Value, read func(tree.Value) T) []T {
	var values []T
	for element := range array.Elements() {
		values = append(values, read(element))
	}
	return values
}

// decimal reads an integer, which BtrPlace allows in quotes in a few places.
func decimal(v tree.Value) int64 {
	if v.Kind() == tree.String {
		if n, err := strconv.ParseInt(v.Text(), 10, 64); err == nil {
			return n
		}
	}
	return v.Int()
}

func intWithin(v tree.Value, least, most int64) int64 {
	n := v.Int()
	if n < least || n > most {
		v.Failf("%d is not from %d to %d", n, least, most)
		return least
	}
	return n
}

func checkedAmount(at tree.Value, amount int64) int64 {
	if amount < 0 {
		at.Failf("the amount %d is negative", amount)
	} else if err := view.CheckAmount(amount); err != nil {
		at.Failf("the amount %w", err)
	}
	return amount
}
