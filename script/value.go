package script

import (
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/model"
)

// value is a number, a text, a vm, a node or a *set. Values never change.
type value interface{ typ() typ }

type (
	// number is an integer that is printed in base, or a float if base is 0.
	// A float64 holds every 32-bit integer exactly.
	number struct {
		value float64
		base  int
	}
	text string
	vm   model.VM
	node model.Node
)

type kind uint8

const (
	numberKind kind = iota
	stringKind
	vmKind
	nodeKind
	constraintKind
)

// typ is a kind inside depth sets.
type typ struct {
	kind  kind
	depth int
}

func (number) typ() typ { return typ{kind: numberKind} }
func (text) typ() typ   { return typ{kind: stringKind} }
func (vm) typ() typ     { return typ{kind: vmKind} }
func (node) typ() typ   { return typ{kind: nodeKind} }

func (t typ) String() string {
	name := [...]string{"number", "string", "VM", "node", "constraint"}[t.kind]
	return strings.Repeat("set<", t.depth) + name + strings.Repeat(">", t.depth)
}

func (n number) isInteger() bool { return n.base != 0 }

func (n number) String() string {
	if n.isInteger() {
		return strconv.FormatInt(int64(n.value), n.base)
	}
	return model.Float(n.value).String()
}

func decimal(i int) number { return number{float64(i), 10} }

func truth(holds bool) number {
	if holds {
		return decimal(1)
	}
	return decimal(0)
}

func isTrue(v value) bool {
	n, ok := v.(number)
	return ok && n.value == 1
}

// spell returns the text of anything but a set.
func (r *run) spell(v value) (string, bool) {
	switch v := v.(type) {
	case number:
		return v.String(), true
	case text:
		return string(v), true
	case vm:
		return r.model.VMName(model.VM(v)), true
	case node:
		return r.model.NodeName(model.Node(v)), true
	}
	return "", false
}
