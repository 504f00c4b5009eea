package script

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script/internal/syntax"
)

// resolve returns what a name means. The model calls a script's VM "namespace.name" and its
// node "@name"; failing that, the bare name reaches elements that no script has named.
func (f *file) resolve(name string) (value, error) {
	switch {
	case isVariable(name):
		return f.variable(name)
	case isNode(name):
		n, ok := f.nodeNames.Lookup(name)
		if !ok {
			n, ok = f.nodeNames.Lookup(name[1:])
		}
		if !ok {
			return nil, fmt.Errorf("unknown node %q", name)
		}
		return node(n), nil
	}
	v, ok := f.vmNames.Lookup(f.qualify(name))
	if !ok && !strings.Contains(name, ".") { // a dot could reach into another namespace
		v, ok = f.vmNames.Lookup(name)
	}
	if !ok {
		return nil, fmt.Errorf("unknown VM %q", f.qualify(name))
	}
	return vm(v), nil
}

func (f *file) qualify(name string) string { return f.script.Namespace + "." + name }

type attribute struct {
	name  string
	value model.Value
}

func (f *file) declare(d *syntax.Definition) error {
	if f.templates != nil && !slices.Contains(f.templates, d.Template) {
		return fmt.Errorf("unknown template %s: the choices are %s", d.Template, strings.Join(f.templates, ", "))
	}
	names, err := f.names(d.Target)
	if err != nil {
		return err
	}
	attributes := []attribute{{"template", model.String(d.Template)}}
	for _, option := range d.Options {
		attributes = append(attributes, attribute{option.Name, optionValue(option.Value)})
	}
	var vms []value
	for _, name := range names {
		if err := f.spend((2+len(attributes))*objectSteps + len(f.script.Namespace)/objectSteps); err != nil {
			return err
		}
		element, err := f.declareOne(name, attributes)
		if err != nil {
			return err
		}
		if f.declared[element] {
			return fmt.Errorf("%q is already declared", name)
		}
		if f.declared[element] = true; isVM(name) {
			vms = append(vms, element)
		}
	}
	mine := f.union(f.variables[me].value.(*set), vms)
	f.variables[me] = variable{value: mine, fixed: true}
	return checkSize(mine)
}

func (f *file) declareOne(name string, attributes []attribute) (value, error) {
	switch {
	case name == "" || isVariable(name):
		return nil, errors.New("a template declares VMs and nodes only")
	case isNode(name):
		n, err := f.findOrAddNode(name)
		setAttributes(f.model.NodeAttributes(), n, attributes)
		return node(n), err
	default:
		v, err := f.findOrAddVM(name)
		setAttributes(f.model.VMAttributes(), v, attributes)
		return vm(v), err
	}
}

var errNoID = errors.New("the model has no id left for a new element")

func (f *file) findOrAddNode(name string) (model.Node, error) {
	if n, ok := f.nodeNames.Lookup(name); ok {
		return n, nil
	}
	if _, hidden := f.nodeNames.Lookup(name[1:]); hidden {
		clear(f.enumerations)
	}
	n := f.model.AddOfflineNode()
	if n < 0 {
		return n, errNoID
	}
	f.model.Attach(f.nodeNames)
	return n, f.nodeNames.Set(n, name)
}

func (f *file) findOrAddVM(name string) (model.VM, error) {
	qualified := f.qualify(name)
	if v, ok := f.vmNames.Lookup(qualified); ok {
		return v, nil
	}
	if _, hidden := f.vmNames.Lookup(name); hidden {
		clear(f.enumerations)
	}
	v := f.model.AddReadyVM()
	if v < 0 {
		return v, errNoID
	}
	f.model.Attach(f.vmNames)
	return v, f.vmNames.Set(v, qualified)
}

func setAttributes[E model.Element](table *model.Attributes[E], e E, attributes []attribute) {
	for _, a := range attributes {
		table.Set(e, a.name, a.value)
	}
}

// optionValue types the value of an option from its text, quoted or not.
func optionValue(written string) model.Value {
	if written == "" {
		return model.Bool(true)
	}
	if written[0] == '"' {
		written = written[1 : len(written)-1]
	}
	if isTrue := strings.EqualFold(written, "true"); isTrue || strings.EqualFold(written, "false") {
		return model.Bool(isTrue)
	}
	if i, err := strconv.ParseInt(written, 10, 32); err == nil {
		return model.Int(int(i))
	}
	if x, err := strconv.ParseFloat(written, 64); err == nil && !math.IsInf(x, 0) && !strings.ContainsAny(written, "xXnN_") {
		return model.Float(x)
	}
	return model.String(written)
}
