package script

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

// Param is the type of a call's parameter. A set given for one is never empty.
type Param uint8

// The types of parameters. Args has a method of the same name for each.
const (
	VMs         Param = iota // a set of VMs, or one VM
	Nodes                    // a set of nodes, or one node
	VMGroups                 // a set of sets of VMs
	NodeGroups               // a set of sets of nodes
	Integer                  // not negative
	Number                   // an integer or a float
	String                   // not empty
	Constraints              // another call
)

func (p Param) typ() typ {
	return [...]typ{
		VMs: {vmKind, 1}, Nodes: {nodeKind, 1}, VMGroups: {vmKind, 2}, NodeGroups: {nodeKind, 2},
		Integer: {numberKind, 0}, Number: {numberKind, 0}, String: {stringKind, 0}, Constraints: {constraintKind, 0},
	}[p]
}

func (p Param) String() string {
	if p == Integer {
		return "integer"
	}
	return p.typ().String()
}

func (p Param) accepts(v value) bool {
	given, wanted := v.typ(), p.typ()
	return given == wanted || wanted.depth == 1 && given == typ{wanted.kind, 0}
}

// check says what is wrong with an argument of the right type.
func (p Param) check(v value) error {
	switch v := v.(type) {
	case number:
		if p == Integer && (!v.isInteger() || v.value < 0) {
			return fmt.Errorf("must be an integer that is not negative, not %s", v)
		}
	case text:
		if v == "" {
			return errors.New("is an empty string")
		}
	case *set:
		if len(v.members) == 0 {
			return errors.New("is an empty set")
		}
		if v.of.depth > 0 && slices.ContainsFunc(v.members, func(group value) bool { return len(group.(*set).members) == 0 }) {
			return errors.New("has an empty set in it")
		}
	}
	return nil
}

// Args holds the arguments of a call. Its methods take the place of an
// argument, from 0, and panic if the parameter there is of another type.
type Args struct {
	// Continuous is false if the call has the marker ">>".
	Continuous bool

	values []value
	run    *run
}

// VMs returns a set of VMs. Equal sets share their storage.
func (a Args) VMs(i int) model.VMSet { return a.run.vmSets.set(a.run, a.as(i, VMs)) }

// VMList returns the VMs of a set in the script's order, with any repeats.
func (a Args) VMList(i int) []model.VM { return elements[model.VM](a.run, a.as(i, VMs)) }

// Nodes returns a set of nodes. Equal sets share their storage.
func (a Args) Nodes(i int) model.NodeSet { return a.run.nodeSets.set(a.run, a.as(i, Nodes)) }

// VMGroups returns groups of VMs, which may overlap.
func (a Args) VMGroups(i int) model.VMGroups { return a.run.vmSets.groups(a.run, a.as(i, VMGroups)) }

// NodeGroups returns groups of nodes, which may overlap.
func (a Args) NodeGroups(i int) model.NodeGroups {
	return a.run.nodeSets.groups(a.run, a.as(i, NodeGroups))
}

// Integer returns an integer.
func (a Args) Integer(i int) int64 { return int64(a.Number(i)) }

// Number returns a number.
func (a Args) Number(i int) float64 { return a.values[i].(number).value }

// String returns a string.
func (a Args) String(i int) string { return string(a.values[i].(text)) }

// Constraints returns the constraints of another call.
func (a Args) Constraints(i int) []constraint.Constraint { return a.values[i].(constraints) }

// as returns an argument as a set, even if it is one element.
func (a Args) as(i int, p Param) *set {
	if !p.accepts(a.values[i]) {
		panic(fmt.Sprintf("script: argument %d is a %s, not a %s", i, a.values[i].typ(), p))
	}
	if s, ok := a.values[i].(*set); ok {
		return s
	}
	return newSet(a.values[i].typ(), a.values[i:i+1])
}

// converter turns a script's sets into the model's, once for all that are equal.
type converter[E model.Element] struct {
	knownSets   map[identity]model.Set[E]
	knownGroups map[identity]model.Groups[E]
}

func newConverter[E model.Element]() converter[E] {
	return converter[E]{map[identity]model.Set[E]{}, map[identity]model.Groups[E]{}}
}

func (c converter[E]) set(r *run, s *set) model.Set[E] {
	converted, known := c.knownSets[r.identify(s)]
	if !known {
		converted = model.SetOf(elements[E](r, s)...)
		c.knownSets[r.identify(s)] = converted
	}
	return converted
}

func (c converter[E]) groups(r *run, s *set) model.Groups[E] {
	converted, known := c.knownGroups[r.identify(s)]
	if known {
		return converted
	}
	var sets []model.Set[E]
	for _, member := range s.members {
		sets = append(sets, c.set(r, member.(*set)))
	}
	converted = model.GroupsOf(sets...)
	c.knownGroups[r.identify(s)] = converted
	return converted
}

func elements[E model.Element](r *run, s *set) []E {
	r.steps += len(s.members)
	list := make([]E, len(s.members))
	for i, member := range s.members {
		list[i] = E(r.identify(member))
	}
	return list
}
