package cluster

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reseat-go/reseat/internal/suggest"
)

// Error is a fault of a cluster, or of its file.
type Error struct {
	// Line counts from 1. It is 0 for a cluster that came from no file.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Section is a value in a cluster file.
//
// Scalars are read from their text, by what belongs in their place, and never by
// what YAML would guess: 007 and no stay names. The first fault is kept, and
// ends every iteration.
type Section struct {
	node  *yaml.Node // may be an alias
	key   *yaml.Node // nil for the root, and for an item of a list
	fault *error
}

// Errorf returns an [*Error] at the section's line.
func (s Section) Errorf(format string, args ...any) error {
	return &Error{s.line(), fmt.Errorf(format, args...)}
}

func (s Section) line() int {
	if s.key != nil {
		return s.key.Line
	}
	return s.node.Line
}

func (s Section) failf(format string, args ...any) {
	if *s.fault == nil {
		*s.fault = s.Errorf(format, args...)
	}
}

// check fails with the key of the section, if there is an error.
func (s Section) check(err error) {
	switch {
	case err != nil && s.key != nil:
		s.failf("%s: %w", resolved(s.key).Value, err)
	case err != nil:
		s.failf("%w", err)
	}
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (s Section) is(kind yaml.Kind) bool { return resolved(s.node).Kind == kind }

// blank reports whether no value was written, or null. Such a map or list is empty.
func (s Section) blank() bool { return resolved(s.node).Tag == "!!null" }

func (s Section) expected(what string) {
	found := fmt.Sprintf("%.40q", resolved(s.node).Value)
	switch {
	case s.is(yaml.MappingNode):
		found = "a map"
	case s.is(yaml.SequenceNode):
		found = "a list"
	case found == `""`:
		found = "nothing"
	}
	s.check(fmt.Errorf("expected %s, found %s", what, found))
}

// Members yields the keys and values of a map, with those that << merges in.
func (s Section) Members() iter.Seq2[string, Section] {
	return func(yield func(string, Section) bool) {
		pairs := s.pairs()
		for i := 0; i < len(pairs) && *s.fault == nil; i += 2 {
			if !yield(resolved(pairs[i]).Value, Section{pairs[i+1], pairs[i], s.fault}) {
				return
			}
		}
	}
}

// pairs returns the keys and values of a map in turn, each key once.
func (s Section) pairs() []*yaml.Node {
	if !s.is(yaml.MappingNode) {
		if !s.blank() {
			s.expected("a map of keys and values")
		}
		return nil
	}
	pairs := resolved(s.node).Content
	merge := s.checkKeys(pairs)
	if merge < 0 {
		return pairs
	}
	bases := []Section{{pairs[merge+1], pairs[merge], s.fault}}
	if bases[0].is(yaml.SequenceNode) {
		bases = slices.Collect(bases[0].items())
	}
	pairs = slices.Concat(pairs[:merge], pairs[merge+2:])
	taken := map[string]bool{}
	for i := 0; i < len(pairs); i += 2 {
		taken[resolved(pairs[i]).Value] = true
	}
	for _, base := range bases {
		for key, value := range base.Members() {
			if !taken[key] {
				taken[key], pairs = true, append(pairs, value.key, value.node)
			}
		}
	}
	return pairs
}

// checkKeys refuses a repeated key, and returns the index of <<, or -1.
func (s Section) checkKeys(pairs []*yaml.Node) (merge int) {
	lines := make(map[string]int) // on the stack while it is small
	if len(pairs) > 16 {
		lines = make(map[string]int, len(pairs)/2)
	}
	merge = -1
	for i := 0; i < len(pairs); i += 2 {
		key, at := resolved(pairs[i]), Section{node: pairs[i], fault: s.fault}
		if key.Kind != yaml.ScalarNode {
			at.expected("a name as the key")
		} else if line, repeated := lines[key.Value]; repeated {
			at.failf("%q is here twice: the first is on line %d", key.Value, line)
		}
		lines[key.Value] = pairs[i].Line
		if key.Tag == "!!merge" {
			merge = i
		}
	}
	return merge
}

// find returns the value of a key.
func (s Section) find(key string) (Section, bool) {
	for name, value := range s.Members() {
		if name == key {
			return value, true
		}
	}
	return Section{}, false
}

func (s Section) items() iter.Seq[Section] {
	return func(yield func(Section) bool) {
		if !s.is(yaml.SequenceNode) && !s.blank() {
			s.expected("a list")
		}
		for _, item := range resolved(s.node).Content {
			if *s.fault != nil || !yield(Section{node: item, fault: s.fault}) {
				return
			}
		}
	}
}

// unknownKey refuses the section's key.
func (s Section) unknownKey(known ...string) {
	key := resolved(s.key).Value
	hint := suggest.Hint(key, slices.Values(known))
	if before, _, found := strings.Cut(strings.Replace(key, "=", ":", 1), ":"); found && slices.Contains(known, before) {
		hint = fmt.Sprintf(": write %q with a colon and a space after it", before)
	} else if hint == "" {
		hint = ": the keys here are " + strings.Join(known, ", ")
	}
	s.failf("unknown key %q%s", key, hint)
}

// scalar returns the text of what should be a single value.
func (s Section) scalar(what string) string {
	n := resolved(s.node)
	if n.Kind != yaml.ScalarNode || n.Value == "" {
		s.expected(what)
	}
	return n.Value
}

func (s Section) bool() bool {
	switch strings.ToLower(s.scalar("true or false")) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		s.expected("true or false")
	}
	return false
}

func (s Section) number() float64 {
	x, err := strconv.ParseFloat(s.scalar("a number"), 64)
	if err != nil || !(x >= 0) || math.IsInf(x, 0) {
		s.expected("a number from 0 up")
		return 0
	}
	return x
}

// maxCount keeps a count, once it is overcommitted, within view.MaxAmount.
const maxCount = 1_000_000_000

func (s Section) count(least int64) int64 {
	x, err := strconv.ParseFloat(s.scalar("a whole number"), 64)
	if err != nil || x != math.Floor(x) || x < float64(least) || x > maxCount {
		s.expected(fmt.Sprintf("a whole number from %d to %d", least, maxCount))
		return least
	}
	return int64(x)
}

func (s Section) bytes() int64 {
	bytes, err := ParseBytes(s.scalar("a size such as 8GiB"))
	s.check(err)
	return bytes
}

func (s Section) selection() Selection {
	const what = "a name, a glob, label=value or a list of those"
	if !s.is(yaml.SequenceNode) {
		return Selection{s.scalar(what)}
	}
	terms := make(Selection, 0, len(resolved(s.node).Content))
	for item := range s.items() {
		terms = append(terms, item.scalar(what))
	}
	if len(terms) == 0 {
		s.check(fmt.Errorf("expected %s, found an empty list", what))
	}
	return terms
}

// Decode fills the value that pointer points to, by its yaml tags. A key that
// no field of a struct has is an [*Error], with the nearest one.
func (s Section) Decode(pointer any) error {
	s.fault = new(error)
	s.refuseUnknownKeys(reflect.TypeOf(pointer))
	if *s.fault != nil {
		return *s.fault
	}
	if err := s.node.Decode(pointer); err != nil {
		return yamlError(err, nil)
	}
	return nil
}

func (s Section) refuseUnknownKeys(t reflect.Type) {
	if (t.Kind() == reflect.Map || t.Kind() == reflect.Struct) && s.is(yaml.ScalarNode) && !s.blank() {
		// The value is not shown, since an address may have a password.
		s.check(errors.New("expected keys and values, each key with a colon and a plain space after it"))
	}
	switch t.Kind() {
	case reflect.Pointer:
		s.refuseUnknownKeys(t.Elem())
	case reflect.Map:
		for _, value := range s.Members() {
			value.refuseUnknownKeys(t.Elem())
		}
	case reflect.Struct:
		var keys []string
		types := map[string]reflect.Type{}
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
				keys, types[key] = append(keys, key), field.Type
			}
		}
		for key, value := range s.Members() {
			if types[key] == nil {
				value.unknownKey(keys...)
			} else {
				value.refuseUnknownKeys(types[key])
			}
		}
	default:
	}
}
