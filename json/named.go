package json

import (
	"bytes"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
)

// Names gives a meaning to the strings that stand in place of ids and amounts.
type Names struct {
	VMs    func(selection string) ([]model.VM, error)
	Nodes  func(selection string) ([]model.Node, error)
	Amount func(text string) (int64, error)
}

// ConstraintIDs yields the ids of the constraints that the registry knows.
func (reg *Registry) ConstraintIDs() iter.Seq[string] { return maps.Keys(reg.constraints.byID) }

// ReadRule reads the constraint with that id from an object that has selections
// in place of ids. Its first field has the id as its key, "continuous" is false
// unless it is given, and an unknown key is an error:
//
//	{"maxOnline": "rack=a", "amount": 3}
//
// Where one VM or node belongs and several are selected, each gets a constraint.
func (reg *Registry) ReadRule(id string, object []byte, m *model.Model, names Names) ([]constraint.Constraint, error) {
	r, err := parse(bytes.NewReader(object), reg)
	if err != nil {
		return nil, err
	}
	codec, ok := reg.constraints.byID[id]
	if !ok {
		r.root.Failf("unknown rule %q%s", id, suggest.Hint(id, reg.ConstraintIDs()))
	}
	r.model, r.named = m, &named{amount: names.Amount}
	r.vms.byName, r.nodes.byName = newSelector(r.named, names.VMs), newSelector(r.named, names.Nodes)
	var made []constraint.Constraint
	for more := ok; more && r.doc.Err() == nil; more = r.named.next() {
		f := &Fields{reader: r, object: r.root, subject: id}
		c := codec.read(f)
		f.refuseOtherKeys()
		if !slices.ContainsFunc(r.named.choices, func(c choice) bool { return c.of == 0 }) {
			made = append(made, c)
		}
		if len(made) > constraint.MaxElements {
			r.root.Failf("it stands for more than %d constraints", constraint.MaxElements)
		}
	}
	if err := r.doc.Err(); err != nil {
		return nil, errors.Unwrap(err) // its place means nothing to the caller
	}
	return made, nil
}

// keyOfRule returns the subject in place of the first key that a codec takes.
func (f *Fields) keyOfRule(key string) string {
	if f.subject == "" || len(f.asked) > 0 {
		return key
	}
	// A rule may name all its fields instead, as in {"concurrentMigrations": null, "total": 4}.
	if value, _ := f.object.Find(f.subject); value.Kind() == tree.Null {
		return key
	}
	return f.subject
}

func (f *Fields) refuseOtherKeys() {
	known := slices.Concat(f.asked, f.absent)
	for key, value := range f.object.Members() {
		if key != f.subject && !slices.Contains(known, key) {
			value.Failf("unknown key %q%s", key, suggest.Hint(key, slices.Values(known)))
		}
	}
}

func (r *reader) amount(v tree.Value) int64 {
	if r.named == nil || v.Kind() != tree.String {
		return checkedAmount(v, v.Int())
	}
	amount, err := r.named.amount(v.Text())
	if err != nil {
		v.Failf("%w", err)
	}
	return checkedAmount(v, amount)
}

// named counts through the ways to pick one element for each field that takes one.
type named struct {
	amount  func(string) (int64, error)
	choices []choice
	field   int // how many such fields this pass has met
}

type choice struct{ pick, of int }

// next moves on to the next way, and reports whether there is one.
func (n *named) next() bool {
	n.field = 0
	for i := range n.choices {
		c := &n.choices[i]
		if c.pick++; c.pick < c.of {
			return true
		}
		c.pick = 0
	}
	return false
}

// selector reads selections. It remembers them, since each pass meets the same.
type selector[E model.Element] struct {
	*named
	resolve func(string) ([]E, error)
	lists   map[uint32][]E
	sets    map[uint32]model.Set[E]
}

func newSelector[E model.Element](n *named, resolve func(string) ([]E, error)) *selector[E] {
	return &selector[E]{n, resolve, map[uint32][]E{}, map[uint32]model.Set[E]{}}
}

func (s *selector[E]) all(v tree.Value) []E {
	list, known := s.lists[v.Identity()]
	switch {
	case known:
	case v.Kind() == tree.Array:
		list = slices.Concat(readArray(v, s.all)...)
	case v.Kind() == tree.String:
		list = s.term(v, v.Text())
	case v.Kind() == tree.Object, v.Kind() == tree.Null, v.Kind() == tree.Absent:
		v.Expected("a name, a glob, label=value or a list of those")
	default: // a name such as 101
		list = s.term(v, string(v.AppendJSON(nil)))
	}
	s.lists[v.Identity()] = list
	return list
}

func (s *selector[E]) term(at tree.Value, text string) []E {
	list, err := s.resolve(text)
	if err != nil {
		at.Failf("%w", err)
	}
	return list
}

func (s *selector[E]) set(v tree.Value) model.Set[E] {
	set, known := s.sets[v.Identity()]
	if !known {
		set = model.SetOf(s.all(v)...)
		s.sets[v.Identity()] = set
	}
	return set
}

func (s *selector[E]) one(v tree.Value) E {
	list := s.set(v).Elements()
	if s.field == len(s.choices) {
		s.choices = append(s.choices, choice{of: len(list)})
	}
	pick := s.choices[s.field].pick
	if s.field++; pick >= len(list) {
		return 0
	}
	return list[pick]
}

func (s *selector[E]) only(at tree.Value, name string) E {
	list := s.term(at, name)
	if len(list) != 1 {
		at.Failf("%q must pick one element, and picks %d", name, len(list))
		return 0
	}
	return list[0]
}
