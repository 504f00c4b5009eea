package cluster

import (
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// ruleKeys has, for each kind that has fields of its own in Rule, its keys besides name and weight.
var ruleKeys = map[string][]string{
	Spread: {"across", "max"},
	Gather: {},
	Fence:  {"nodes"},
	Ban:    {"nodes"},
}

func decodeRule(s Section) Rule {
	r := Rule{Line: s.line()}
	for key := range s.Members() {
		if _, ok := ruleKeys[key]; ok && r.Kind == "" {
			r.Kind = key
		}
	}
	keys, common := ruleKeys[r.Kind]
	var fields []byte
	for key, value := range s.Members() {
		switch {
		case key == "weight":
			r.Weight = value.count(1)
		case key == "name":
			r.Name = value.scalar("a name")
		case !common:
			// Only the codecs can tell which key is the kind. It is mostly the first.
			if r.Kind == "" {
				r.Kind = key
			}
			fields = appendMember(fields, key, value)
		case key == r.Kind:
			r.VMs = value.selection()
		case !slices.Contains(keys, key):
			value.unknownKey(slices.Concat([]string{r.Kind, "weight", "name"}, keys)...)
		case key == "nodes":
			r.Nodes = value.selection()
		case key == "across":
			r.Across = value.scalar("the name of a label")
		case key == "max":
			r.Max = value.count(1)
		}
	}
	switch {
	case r.Kind == "":
		s.failf("the rule has no kind, such as spread")
	case !common:
		r.Fields = closeObject(fields)
	case r.Nodes == nil && slices.Contains(keys, "nodes"):
		s.check(errors.New(`the key "nodes" is missing`))
	}
	return r
}

// appendMember adds a member to a JSON object that is still open, or not yet begun.
func appendMember(object []byte, key string, value Section) []byte {
	separator := byte(',')
	if len(object) == 0 {
		separator = '{'
	}
	return appendJSON(append(appendQuoted(append(object, separator), key), ':'), value)
}

func closeObject(object []byte) []byte {
	if len(object) == 0 {
		return []byte("{}")
	}
	return append(object, '}')
}

// appendJSON appends a value as JSON. A scalar is a string, unless JSON would
// write it in just the same way, so that a name such as 007 keeps its text.
func appendJSON(text []byte, s Section) []byte {
	n := resolved(s.node)
	switch n.Kind {
	case yaml.MappingNode:
		var object []byte
		for key, value := range s.Members() {
			object = appendMember(object, key, value)
		}
		return append(text, closeObject(object)...)
	case yaml.SequenceNode:
		text = append(text, '[')
		start := len(text)
		for item := range s.items() {
			if len(text) > start {
				text = append(text, ',')
			}
			text = appendJSON(text, item)
		}
		return append(text, ']')
	default:
		_, notNumber := strconv.ParseFloat(n.Value, 64)
		switch {
		case s.blank():
			return append(text, "null"...)
		case n.Style == 0 && (n.Tag == "!!bool" || notNumber == nil) && jsontext.Value(n.Value).IsValid():
			return append(text, n.Value...)
		}
		return appendQuoted(text, n.Value)
	}
}

func appendQuoted(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // it fails only to tell that it mended bad UTF-8
	return text
}
