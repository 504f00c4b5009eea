package script

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script/internal/syntax"
	"github.com/reseat-go/reseat/view"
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
		return nil, fmt.Errorf("unknown VM %q%s", f.qualify(name), f.quotingHint(name))
	}
	return vm(v), nil
}

// resolveQuoted returns the element that has just that name, or failing that, the one that a script gave it.
func (f *file) resolveQuoted(name *syntax.Quoted) (value, error) {
	if name.IsNode {
		n, err := lookUp(f.nodeNames, "node", name.Text, "@"+name.Text)
		return node(n), err
	}
	v, err := lookUp(f.vmNames, "VM", name.Text, f.qualify(name.Text))
	return vm(v), err
}

func lookUp[E model.Element](names *view.Names[E], noun, name, declared string) (E, error) {
	for _, name := range [...]string{name, declared} {
		if e, ok := names.Lookup(name); ok {
			return e, nil
		}
	}
	return 0, fmt.Errorf("unknown %s %q%s", noun, name, suggest.Hint(name, func(yield func(string) bool) {
		for known := range names.All() {
			if !yield(known) {
				return
			}
		}
	}))
}

// quotingHint points to a name that starts as the unknown one does, and that only quotes can write.
func (f *file) quotingHint(name string) string {
	for known := range f.vmNames.All() {
		if strings.HasPrefix(known, name+"-") {
			return fmt.Sprintf(": a name such as %s needs single quotes", known)
		}
	}
	return ""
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
	defer f.updateMe()
	for _, name := range names {
		if err := f.spend((2+len(attributes))*objectSteps + len(f.script.Namespace)/objectSteps); err != nil {
			return err
		}
		if err := f.declareOne(name, attributes); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) updateMe() {
	f.variables[me] = variable{value: newSet(typ{kind: vmKind}, f.mine), fixed: true}
}

func (f *file) declareOne(name string, attributes []attribute) error {
	switch {
	case name == "" || isVariable(name):
		return errors.New("a template declares VMs and nodes only")
	case isNode(name):
		n, err := f.findOrAddNode(name)
		if err != nil {
			return err
		}
		return applyTemplate(f.model.NodeAttributes(), &f.declaredNodes, n, name, attributes)
	}
	v, err := f.findOrAddVM(name)
	if err == nil {
		err = applyTemplate(f.model.VMAttributes(), &f.declaredVMs, v, name, attributes)
	}
	if err == nil {
		f.mine = append(f.mine, vm(v))
	}
	return err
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

func applyTemplate[E model.Element](table *model.Attributes[E], declared *model.Table[E, bool], e E, name string, attributes []attribute) error {
	if declared.At(e) {
		return fmt.Errorf("%q is already declared", name)
	}
	declared.Set(e, true)
	for _, a := range attributes {
		table.Set(e, a.name, a.value)
	}
	return nil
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
