package script

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/script/internal/syntax"
)

const (
	me        = "$me"
	extension = ".btrp"
	// anyExtension matches extension in any letter case.
	anyExtension = ".[bB][tT][rR][pP]"
)

var errNoNamespace = errors.New(`a script starts with "namespace NAME;"`)

type variable struct {
	value value // nil if its assignment failed
	fixed bool  // $me, or imported
}

// withLowerExtension spells the extension of a file's name in small letters.
func withLowerExtension(name string) string {
	ext := filepath.Ext(name)
	return strings.TrimSuffix(name, ext) + strings.ToLower(ext)
}

// topLevel runs a statement that is in no block.
func (f *file) topLevel(s *syntax.Statement) error {
	switch {
	case f.script.Namespace == "" && s.Namespace == "":
		f.halted = true
		return errNoNamespace
	case f.script.Namespace == "":
		f.script.Namespace = s.Namespace
		want := s.Namespace[strings.LastIndex(s.Namespace, ".")+1:] + extension
		if f.isFile && withLowerExtension(filepath.Base(f.name)) != want {
			return fmt.Errorf("the script of namespace %s must be in a file named %s", s.Namespace, want)
		}
		return nil
	case s.Import != "" && !f.begun:
		return f.importAll(s.Import)
	}
	f.begun = true
	return f.execute(s)
}

func (f *file) execute(s *syntax.Statement) error {
	switch {
	case s.Definition != nil && s.Definition.Template != "":
		return f.declare(s.Definition)
	case s.Definition != nil:
		return f.assign(s.Definition)
	case s.Call != nil:
		return f.post(s.Call)
	case s.For != nil:
		return f.loop(s.For)
	case s.If != nil:
		return f.choose(s.If)
	case s.Export != nil:
		return f.export(s.Export)
	case s.Import != "":
		return errors.New("imports come right after the namespace")
	}
	return errors.New("a script has one namespace")
}

func (f *file) block(b syntax.Block) {
	for i := 0; i < len(b.Statements) && !f.halted; i++ {
		f.report(b.Statements[i].Pos, cmp.Or(f.execute(&b.Statements[i]), f.spend(1)))
	}
}

// endScope forgets all but the first count variables that the script has created.
func (f *file) endScope(count int) {
	for _, name := range f.locals[count:] {
		delete(f.variables, name)
	}
	f.locals = f.locals[:count]
}

func (f *file) loop(l *syntax.For) error {
	if _, taken := f.variables[l.Variable]; taken {
		return fmt.Errorf("%s already exists: a loop needs a new variable", l.Variable)
	}
	v, err := f.eval(l.Set)
	if err != nil {
		return err
	}
	s, ok := v.(*set)
	if !ok {
		return placed(l.Set.Start(), fmt.Errorf("a loop runs over a set, not a %s", v.typ()))
	}
	defer f.endScope(len(f.locals))
	for i := 0; i < len(s.members) && !f.halted; i++ {
		if err := f.bind(l.Variable, s.members[i]); err != nil {
			return err
		}
		f.block(l.Block)
	}
	return nil
}

func (f *file) choose(choice *syntax.If) error {
	defer f.endScope(len(f.locals))
	for _, branch := range choice.Branches {
		test, err := f.eval(branch.Test)
		if err != nil {
			return err
		}
		if isTrue(test) {
			f.block(branch.Block)
			return nil
		}
	}
	f.block(choice.Else)
	return nil
}

func (f *file) assign(d *syntax.Definition) error {
	name, single := d.Target.(*syntax.Name)
	if d.Operator != "=" {
		if !single || !isVariable(name.Text) {
			return fmt.Errorf("%s applies to one variable", d.Operator)
		}
		v, err := f.eval(name)
		if err == nil {
			v, err = f.operate(d.Operator[:1], v, d.Value)
		}
		if err != nil {
			return err
		}
		return f.bind(name.Text, v)
	}
	names, err := f.variableNames(d.Target)
	if err != nil {
		return err
	}
	v, err := f.eval(d.Value)
	values := []value{v}
	if s, ok := v.(*set); ok && !single {
		values = s.members
	} else if err == nil && !single {
		err = placed(d.Value.Start(), fmt.Errorf("only a set can be handed out to several variables, not a %s", v.typ()))
	}
	if err != nil {
		values = make([]value, len(names)) // so that their uses are not errors of their own
	}
	for i, name := range names[:min(len(names), len(values))] {
		if name == "" {
			continue
		}
		if err := f.bind(name, values[i]); err != nil {
			return err
		}
	}
	return err
}

func (f *file) bind(name string, v value) error {
	old, exists := f.variables[name]
	if old.fixed {
		return fmt.Errorf("%s cannot be assigned", name)
	}
	if !exists {
		f.locals = append(f.locals, name)
	}
	f.variables[name] = variable{value: v}
	return f.spend(3)
}

func (f *file) variable(name string) (value, error) {
	v, known := f.variables[name]
	switch {
	case v.value != nil:
		return v.value, nil
	case known, slices.ContainsFunc(f.faulty, func(prefix string) bool { return strings.HasPrefix(name+".", prefix) }):
		return nil, errReported
	}
	for _, imported := range f.script.Imports {
		if full := "$" + imported.Namespace + "." + name[1:]; f.variables[full].fixed {
			return nil, fmt.Errorf("unknown variable %q: the imported one is %s", name, full)
		}
	}
	return nil, fmt.Errorf("unknown variable %q", name)
}

// variableNames lists the variables of a target, with "" for each "_".
func (f *file) variableNames(target syntax.Expr) ([]string, error) {
	names, err := f.names(target)
	if i := slices.IndexFunc(names, func(name string) bool { return name != "" && !isVariable(name) }); i >= 0 {
		err = fmt.Errorf("%q is not a variable", names[i])
	}
	return names, placed(target.Start(), err)
}

// names lists what a target names, with "" for each "_".
func (f *file) names(target syntax.Expr) ([]string, error) {
	switch target := target.(type) {
	case *syntax.Name:
		return []string{target.Text}, nil
	case *syntax.Enumeration:
		list, err := f.list(target)
		if err == nil {
			err = f.spend(list.steps())
		}
		if err != nil {
			return nil, err
		}
		return slices.AppendSeq(make([]string, 0, list.count), list.names()), nil
	case *syntax.Set:
		names := make([]string, len(target.Members))
		for i, member := range target.Members {
			switch member := member.(type) {
			case *syntax.Name:
				names[i] = member.Text
			case *syntax.Skip:
			default:
				return nil, placed(member.Start(), errors.New("only plain names can be listed here"))
			}
		}
		if len(names) > 0 {
			return names, f.spend(len(names))
		}
	}
	return nil, errors.New("expected a name, an enumeration or a list of names")
}
